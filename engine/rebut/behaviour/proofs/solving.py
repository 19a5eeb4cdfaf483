"""Puts one goal to the solver, and makes a trial of what comes back."""

from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Literal

from rebut.behaviour.exploration import GLANCE, Exploration, Explorer
from rebut.behaviour.proofs.growth import is_int, sample
from rebut.behaviour.proofs.names import readings
from rebut.behaviour.proofs.runs import replayed
from rebut.behaviour.proofs.solved import Proof, Solved
from rebut.behaviour.proofs.wording import Wording
from rebut.behaviour.trial import Trial
from rebut.explore.interpreter import evaluate
from rebut.model import terms as t
from rebut.report.verdicts import Verdict
from rebut.solver.bounded import NoRun, find_run
from rebut.solver.induction import Hints, Invariant, prove
from rebut.solver.transitions import Target

MOST_QUANTITIES = 150


class Solving:
    """The solver is asked each thing once, with the `first` trial to go by."""

    def __init__(self, explorer: Explorer, first: Trial) -> None:
        self._explorer, self._first, self._seen = explorer, first, first.exploration
        self._observed, self._deadline = first.inquiry.observed, explorer.limits.deadline
        self._readings = readings(self._seen.chart, first.inquiry.goal, self._observed.system.slots)
        self._harm = Target(self._observed.broken, errors=True)

    def trial(self, latest: Trial) -> Solved:
        """`latest` is the furthest search, which did not decide the goal."""
        plain = self._on(latest.exploration)
        if self.invariant and not _is_harmed(plain):
            return self._proved(plain, self.invariant)
        if isinstance(harmed := self._harmed, NoRun):
            cleared = "no run" if harmed.steps is None else f"no run of up to {harmed.steps} steps"
            verb = "gets there" if latest.inquiry.goal.kind == "cover" else "breaks it"
            found = f"{cleared} {verb}, but the solver found no invariant that rules out a longer one"
            return replace(plain, shortfall=found if harmed.steps else "the solver found no run and no proof")
        if harmed.judgement.verdict is Verdict.FAIL:
            return replace(harmed, known_modality=self._modality())
        if self._never_surely_broken:
            return harmed
        harmed = plain if _is_harmed(plain) else harmed
        return replace(
            harmed, shortfall="the solver neither found nor ruled out a run that surely decides it"
        )

    def _invariant_against(self, target: Target) -> Invariant | None:
        """The interpreter has a say too: what it has seen must lie within the invariant."""
        invariant = prove(self._observed.system, target, self._hints, self._deadline)
        seen = self._hints.configurations if target.doubtful else ()
        if invariant and not all(evaluate(clause, one) for clause in invariant.clauses for one in seen):
            raise AssertionError("an invariant leaves out a reachable configuration")
        return invariant

    def _proved(self, plain: Solved, invariant: Invariant) -> Solved:
        arises = plain.exploration.where(self._observed.engaged).any() or self._premise_arises
        if arises is None:
            return replace(
                plain, shortfall="no run breaks it, but none was found in which its premise arises"
            )
        clauses = Wording(self._readings, self._seen.chart.span).clauses(invariant.clauses)
        bounds = tuple(sorted({halt.message for halt in invariant.bounds}))
        return replace(plain, proof=Proof(tuple(clauses), invariant.is_minimal, bounds, not arises))

    @cached_property
    def invariant(self) -> Invariant | None:
        return None if _is_harmed(self._first) else self._invariant_against(self._harm)

    @cached_property
    def _premise_arises(self) -> bool | None:
        premise = Target(self._observed.engaged)
        if self._invariant_against(premise):
            return False
        found = self._run_to(premise)
        return (
            True if isinstance(found, Solved) and found.exploration.where(premise.condition).any() else None
        )

    @cached_property
    def _harmed(self) -> Solved | NoRun:
        """A run that surely breaks the goal, or else one that may, or that ends in an error."""
        found = self._on(self._seen) if _is_harmed(self._first) else self._run_to(self._harm)
        if isinstance(found, NoRun) or found.judgement.verdict is Verdict.FAIL:
            return found
        sure = self._run_to(Target(self._observed.broken, doubtful=False))
        return sure if isinstance(sure, Solved) and sure.judgement.verdict is Verdict.FAIL else found

    @cached_property
    def _never_surely_broken(self) -> bool:
        return self._invariant_against(Target(self._observed.broken, doubtful=False)) is not None

    def _run_to(self, target: Target) -> Solved | NoRun:
        run = find_run(self._observed.system, target, self._deadline)
        if isinstance(run, NoRun):
            return run
        exploration = replayed(self._seen, run)
        return replace(self._on(exploration), is_one_run=True) if exploration else NoRun(None)

    def _on(self, exploration: Exploration) -> Solved:
        return Solved(self._first.inquiry, exploration, self._first.assumptions)

    def _modality(self) -> Literal["guaranteed", "potential"] | None:
        """The start of the search may hold a run that avoids the failure."""
        if self._first.inquiry.goal.kind == "cover" or len(self._seen.space) > GLANCE:
            return None
        return replace(self._first, exploration=self._explorer.with_edges(self._seen)).modality

    @cached_property
    def _hints(self) -> Hints:
        """States and enums count as 1 while they hold, which lets an equation say "one more while waiting"."""
        space, quantities = self._seen.space, list[t.Term]()
        for slot in sorted(space.system.slots, key=lambda slot: not is_int(slot)):
            reading = self._readings[slot]
            is_number = reading.number or slot.high == 1
            quantities += [slot] if is_number else (t.Apply("==", slot, t.Const(n)) for n in reading.tests)
        quantities = list(islice(quantities, MOST_QUANTITIES))
        return Hints(
            [space.configurations[number] for number in sample(space)],
            quantities,
            lambda configuration: [evaluate(one, configuration) or 0 for one in quantities],
        )


def _is_harmed(trial: Trial) -> bool:
    """Whether what was seen already keeps the goal from passing."""
    exploration = trial.exploration
    errors = [halt for halt in exploration.halts("range", "limit") if halt is not t.TOO_LARGE]
    return bool(errors or trial.undefined_condition or exploration.where(trial.inquiry.observed.broken).any())
