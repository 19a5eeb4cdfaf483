"""Looks for a configuration from which a goal cannot be reached."""

from rebut.behaviour.inquiry import Breach, Inquiry
from rebut.behaviour.views import View
from rebut.explore.space import Mask
from rebut.explore.traces import Run
from rebut.model.spelling import spell
from rebut.report.wording import counted


def seek_stranded(inquiry: Inquiry, view: View) -> Breach | None:
    target, exploration = inquiry.goal.conditions[0], view.exploration
    goals = exploration.where(target.term)
    if view.rule.doubtful_exits:
        goals = goals | exploration.where_undefined(target.term)
    stranded = exploration.where(inquiry.observed.engaged) & cannot_reach(view, goals)
    if not (run := view.run_to(stranded)):
        return None
    number = int((stranded & view.reachable).sum()) if exploration.is_whole else None
    return stranding(inquiry, run, number, _is_cut_off(view, run, goals))


def stranding(inquiry: Inquiry, run: Run, number: int | None, at_bound: bool) -> Breach:
    target = inquiry.goal.conditions[0]
    name = f"`{spell(target.expr)}`" if target.expr else "the goal"
    where = "where this run ends" if number is None else counted(number, "configuration")
    remedy = f"Add a way back to {name} from where this run ends."
    return Breach(run, f"{name} cannot be reached from {where}", remedy, at_bound=at_bound)


def seek_leak(inquiry: Inquiry, view: View) -> Breach | None:
    held = view.exploration.where(inquiry.observed.pending)
    if not (run := view.run_to(cannot_reach(view, ~held))):
        return None
    return leak(run, _is_cut_off(view, run, ~held))


def leak(run: Run, at_bound: bool) -> Breach:
    return Breach(
        run, "what this run opens can never be closed", "Close it on every way out.", at_bound=at_bound
    )


def cannot_reach(view: View, goals: Mask) -> Mask:
    if view.rule.doubtful_exits:
        goals = goals | view.unseen_after(view.exits)
    return ~view.graph.backward(goals, view.exits)


def _is_cut_off(view: View, run: Run, goals: Mask) -> bool:
    onwards = view.graph.forward(
        view.graph.only(run.end), view.graph.edges(lambda label: not label.step.fault)
    )
    return bool((onwards & view.unseen_after(view.exits)).any() and not (onwards & goals).any())
