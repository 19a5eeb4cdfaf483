"""One goal, put to a symbolic exploration."""

from collections.abc import Callable
from dataclasses import dataclass

from rebut.behaviour import liveness, recovery, safety
from rebut.behaviour.certainty import counts_as_enabled
from rebut.behaviour.inquiry import Breach, Inquiry, Seeker
from rebut.behaviour.liveness import Fairness, fairness
from rebut.behaviour.rules import Row, Rule
from rebut.behaviour.symbolic.exploration import SymbolicExploration, SymbolicView
from rebut.behaviour.trial import Trial
from rebut.explore.symbolic.diagrams import Bdd
from rebut.explore.symbolic.relations import Edges
from rebut.explore.traces import Run


@dataclass(frozen=True)
class SymbolicTrial(Trial):
    exploration: SymbolicExploration

    def view(self, rule: Rule) -> SymbolicView:
        return SymbolicView(self.exploration, rule, self.assumptions, self.faults)

    def _seek(self, row: Row, seeker: Seeker, rule: Rule) -> Breach | None:
        return super()._seek(row, lambda inquiry, _: SEEKERS[seeker](inquiry, self.view(rule)), rule)


def _seek_violation(inquiry: Inquiry, view: SymbolicView) -> Breach | None:
    run = view.run_into(view.sets.where(inquiry.observed.broken))
    return safety.violation(inquiry, run) if run else None


def _seek_stranded(inquiry: Inquiry, view: SymbolicView) -> Breach | None:
    target, sets = inquiry.goal.conditions[0].term, view.sets
    goals = sets.where(target)
    if view.rule.doubtful_exits:
        goals |= sets.where_undefined(target)
    stranded = sets.where(inquiry.observed.engaged) & _cannot_reach(view, goals)
    if not (run := view.run_into(stranded)):
        return None
    number = sets.encoding.count(stranded & view.ways.reached) if view.exploration.is_whole else None
    return recovery.stranding(inquiry, run, number, _is_cut_off(view, run, goals))


def _seek_leak(inquiry: Inquiry, view: SymbolicView) -> Breach | None:
    closed = view.sets.reached & ~view.sets.where(inquiry.observed.pending)
    run = view.run_into(_cannot_reach(view, closed))
    return recovery.leak(run, _is_cut_off(view, run, closed)) if run else None


def _cannot_reach(view: SymbolicView, goals: Bdd) -> Bdd:
    if view.rule.doubtful_exits:
        goals |= view.halting(view.ways_out)
    return view.sets.reached & ~view.ways_out.backward(goals, view.sets.reached)


def _is_cut_off(view: SymbolicView, run: Run, goals: Bdd) -> bool:
    if not (unseen := view.halting(view.ways_out)).satisfiable():
        return False
    faultless = view.with_every_mark(lambda label: not label.step.fault, view.sets.edges)
    onwards = faultless.forward(view.exploration.end_of(run), view.sets.diagrams.true)
    return (onwards & unseen).satisfiable() and not (onwards & goals).satisfiable()


def _seek_avoidance(inquiry: Inquiry, view: SymbolicView) -> Breach | None:
    """Only a modality comes of it, so the run that avoids the failure is known to exist but not made."""
    sets, ways, constraints = view.sets, view.ways, fairness(view)
    innocent = ways.edges.forward(ways.starts.image(sets.blank), ~sets.where(inquiry.observed.broken))
    enabled = view.with_every_mark(counts_as_enabled(view), sets.edges)
    fair = view.with_some_mark(lambda label: any(one.covers(label) for one in constraints), enabled)
    avoids = (
        fair.left(innocent) != innocent
        or (not view.rule.doubtful_exits and (innocent & view.halting(ways.edges)).satisfiable())
        or _fair_for_ever(view, innocent, constraints, enabled).satisfiable()
    )
    return Breach(Run(0), "a run avoids it", "") if avoids else None


def _fair_for_ever(view: SymbolicView, region: Bdd, constraints: list[Fairness], enabled: Edges) -> Bdd:
    """Empty unless `region` holds a fair cycle. This is the fixed point of Emerson and Lei."""
    edges, before = view.ways.edges, None
    while region != before:
        before, region = region, edges.preimage(region, region)
        for one in constraints:
            rested = ~view.with_some_mark(one.covers, enabled).left(region & view.sets.where(one.only_where))
            served = view.with_some_mark(one.is_served_by, edges).preimage(region, region)
            if one.strong:
                region &= rested | edges.backward(served, region)
            else:
                region = edges.backward(served | rested, region)
    return region


SEEKERS: dict[Seeker, Callable[[Inquiry, SymbolicView], Breach | None]] = {
    safety.seek_violation: _seek_violation,
    recovery.seek_stranded: _seek_stranded,
    recovery.seek_leak: _seek_leak,
    liveness.seek_avoidance: _seek_avoidance,
}
"""The symbolic twin of each seeker that has one."""
