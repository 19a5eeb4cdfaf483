"""Looks for a configuration from which a goal cannot be reached."""

from rebut.behaviour.exploration import View
from rebut.behaviour.inquiry import Breach, Inquiry
from rebut.explore.space import Mask
from rebut.explore.traces import Run
from rebut.model.spelling import spell
from rebut.report.wording import counted


def seek_stranded(inquiry: Inquiry, view: View) -> Breach | None:
    target, exploration = inquiry.goal.conditions[0], view.exploration
    goals = exploration.where(target.term)
    if view.rule.doubtful_exits:
        goals = goals | exploration.where_undefined(target.term)
    name = f"`{spell(target.expr)}`" if target.expr else "the goal"
    stranded = exploration.where(inquiry.observed.engaged) & cannot_reach(view, goals)
    if not (run := view.run_to(stranded)):
        return None
    number = counted(int((stranded & view.reachable).sum()), "configuration")
    how = f"{name} cannot be reached from {number if exploration.is_whole else 'where this run ends'}"
    return _stranding(view, run, goals, how, f"Add a way back to {name} from where this run ends.")


def seek_leak(inquiry: Inquiry, view: View) -> Breach | None:
    held = view.exploration.where(inquiry.observed.pending)
    if not (run := view.run_to(cannot_reach(view, ~held))):
        return None
    return _stranding(
        view, run, ~held, "what this run opens can never be closed", "Close it on every way out."
    )


def cannot_reach(view: View, goals: Mask) -> Mask:
    if view.rule.doubtful_exits:
        goals = goals | view.unseen_after(view.exits)
    return ~view.graph.backward(goals, view.exits)


def _stranding(view: View, run: Run, goals: Mask, how: str, remedy: str) -> Breach:
    onwards = view.graph.forward(
        view.graph.only(run.end), view.graph.edges(lambda label: not label.step.fault)
    )
    cut_off = (onwards & view.unseen_after(view.exits)).any() and not (onwards & goals).any()
    return Breach(run, how, remedy, at_bound=bool(cut_off))
