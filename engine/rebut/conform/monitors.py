"""The claims that follow a run: those that it can break, and those that merely cover it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rebut.explore.interpreter import Halted, Run, evaluate
from rebut.explore.traces import Move
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.claims import EXTERNAL, PROSE, Claim, Goal
from rebut.model.conditions import decided, estimate
from rebut.model.lowering.observers import Observed, observe
from rebut.model.programs import Program
from rebut.model.system import Configuration, Label, Signal, Step, TransitionSystem

Memory = tuple[int, ...]
"""A 1 and then the observer's slots, or `RETIRED` once the claim no longer applies."""
RETIRED: Memory = ()

Status = Literal["holds", "broken", "undecided"]


@dataclass(frozen=True)
class Monitor:
    """One goal of a claim. `bodies` has, for each step of the machine, that step with the observer."""

    claim: Claim
    goal: Goal
    broken: t.Term
    blank: Memory
    opening: Program
    bodies: dict[Step, Program]

    @property
    def remembers(self) -> bool:
        return len(self.blank) > 1

    def begin(self, configuration: Configuration) -> tuple[Memory, Status]:
        return self._run(self.opening, configuration, self.blank, ())

    def follow(self, move: Move, memory: Memory) -> tuple[Memory, Status]:
        assert move.after is not None
        if memory == RETIRED:
            return RETIRED, "holds"
        if not self.remembers:
            return self.begin(move.after)
        return self._run(self.bodies[move.label.step], move.before, memory, move.choices)

    def _run(
        self, body: Program, configuration: Configuration, memory: Memory, choices: tuple[int, ...]
    ) -> tuple[Memory, Status]:
        run = Run(configuration + memory[1:], list(choices))
        try:
            if not run.execute(body):
                return RETIRED, "holds"  # one kind of fault more than the claim tolerates
            broken = run.value(self.broken)
        except Halted:
            return RETIRED, "undecided"
        if len(run.choices) > len(choices):  # the claim itself consulted an unknown
            return RETIRED if self.remembers else memory, "undecided"
        return (1, *run.slots[len(configuration) :]), "broken" if broken else "holds"


@dataclass(frozen=True)
class Meter:
    """Adds up what a run costs, after the memory of a monitor that says whether the claim still applies."""

    claim: Claim
    goal: Goal
    tolerance: Monitor
    remembers = True

    def begin(self, configuration: Configuration) -> tuple[Memory, Status]:
        return self._charged(self.tolerance.begin(configuration)[0], 0)

    def follow(self, move: Move, memory: Memory) -> tuple[Memory, Status]:
        if memory == RETIRED:
            return RETIRED, "holds"
        price = sum(mark.cost for mark in move.label.fired)
        return self._charged(self.tolerance.follow(move, memory[:-1])[0], memory[-1] + price)

    def _charged(self, memory: Memory, total: int) -> tuple[Memory, Status]:
        assert self.goal.limit is not None
        if memory == RETIRED:
            return RETIRED, "holds"
        within = total < self.goal.limit if self.goal.comparison == "<" else total <= self.goal.limit
        return (*memory, total), "holds" if within else "broken"


def monitors(chart: Chart, system: TransitionSystem, claims: Sequence[Claim]) -> Iterator[Monitor | Meter]:
    for claim in claims:
        for goal in filter(_a_finite_run_can_break, claim.goals):
            observed = observe(chart, system, goal)
            if goal.kind in ("paired", "atomic"):  # what is open at the very end can never be closed
                leaked = t.conjoin([observed.pending, *(instance.finished for instance in chart.instances)])
                observed = replace(observed, broken=t.disjoin([observed.broken, leaked]))
            if goal.kind == "cost":
                yield Meter(claim, goal, _monitor(claim, goal, system, observed))
            elif observed.broken != t.FALSE:
                yield _monitor(claim, goal, system, observed)


def _a_finite_run_can_break(goal: Goal) -> bool:
    if goal.kind in ("eventually", "leadsto"):
        return goal.limit is not None or goal.closes is not None
    return goal.kind not in ("cover", "recovery")


def _monitor(claim: Claim, goal: Goal, system: TransitionSystem, observed: Observed) -> Monitor:
    return Monitor(
        claim,
        goal,
        decided(observed.broken),
        (1, *observed.system.blank[len(system.slots) :]),
        observed.system.start.body[len(system.start.body) :],
        {own: step.body for own, step in zip(system.steps, observed.system.steps, strict=True)},
    )


class Covers:
    """The prose and external claims. A set of them is a bit mask, in which external ones weigh most."""

    def __init__(self, claims: Sequence[Claim]) -> None:
        unchecked = [claim for kind in (PROSE, EXTERNAL) for claim in claims if claim.kind == kind]
        self._bits = {claim: 1 << place for place, claim in enumerate(unchecked)}

    def claims(self, mask: int) -> list[Claim]:
        """External ones first."""
        return [claim for claim, bit in reversed(self._bits.items()) if mask & bit]

    def touched(self, configuration: Configuration, label: Label | None = None) -> int:
        return sum(bit for claim, bit in self._bits.items() if _touches(claim, configuration, label))

    def about(self, signals: frozenset[Signal]) -> int:
        """Those about an event itself, which a trace touches even where no transition takes it."""
        bits = self._bits.items()
        return sum(bit for claim, bit in bits if any(one.signals & signals for one in claim.about or ()))


def _touches(claim: Claim, configuration: Configuration, label: Label | None) -> bool:
    if claim.about is None:
        movers = (mark.instance for mark in label.fired) if label else ()
        return not claim.instances or any(mover in claim.instances for mover in movers)
    if label and any(subject.matches(label) for subject in claim.about):
        return True
    return any(evaluate(estimate(state.term, True), configuration) for state in claim.about_states)
