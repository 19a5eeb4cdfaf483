"""Puts one goal to the solver, and makes a trial of what comes back."""

import time
from dataclasses import replace
from functools import cache, cached_property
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

# Spacer's work: before a bounded search, before the rest of the enumeration, and after it.
BRIEFLY, FOR_A_WHILE, AT_LENGTH = 700_000, 4_000_000, 20_000_000


class Solving:
    """The solver is asked each thing once, with the `first` trial to go by."""

    def __init__(self, explorer: Explorer, first: Trial) -> None:
        self._explorer, self._first, self._seen = explorer, first, first.exploration
        self._observed, self._deadline = first.inquiry.observed, explorer.limits.deadline
        self._readings = readings(self._seen.chart, self._observed.system.slots, first.inquiry.goal)
        self._harm = Target(self._observed.broken, errors=True)
        self._failure = Target(self._observed.broken, doubtful=False)
        self._invariants: dict[tuple[Target, int], Invariant | None] = {}

    def trial(self, latest: Trial, is_last: bool = False) -> Solved:
        """`latest` is the furthest search, which did not decide the goal. After the last, it tries harder."""
        # Half of the time that is left, while there is a search to go back to.
        deadline = self._explorer.limits.deadline
        self._deadline = deadline if is_last or deadline is None else (deadline + time.monotonic()) / 2
        plain = self._on(latest.exploration)
        may_hold = not _is_harmed(plain)
        if may_hold and (invariant := self._invariant_against(self._harm, BRIEFLY)):
            return self._proved(plain, invariant)
        if not isinstance(harmed := self._harmed, NoRun):
            return self._with_harm(plain, harmed)
        if may_hold and (
            invariant := self._invariant_against(self._harm, AT_LENGTH if is_last else FOR_A_WHILE)
        ):
            return self._proved(plain, invariant)
        if not harmed.steps:
            return replace(plain, shortfall="the solver found neither a run that decides it nor a proof")
        verb = "gets there" if latest.inquiry.goal.kind == "cover" else "breaks it"
        cleared = f"no run of up to {harmed.steps} steps {verb}"
        return replace(plain, shortfall=f"{cleared}, but the solver found no proof for longer ones")

    def rules_out_errors(self) -> bool:
        return self._invariant_against(self._harm, FOR_A_WHILE) is not None

    def _with_harm(self, plain: Solved, harmed: Solved) -> Solved:
        if harmed.judgement.verdict is Verdict.FAIL:
            return replace(harmed, known_modality=self._modality())
        if any(self._invariant_against(self._failure, work) for work in (BRIEFLY, FOR_A_WHILE)):
            return harmed
        shortfall = "the solver neither found nor ruled out a run that surely decides it"
        return replace(plain if _is_harmed(plain) else harmed, shortfall=shortfall)

    def _invariant_against(self, target: Target, work: int) -> Invariant | None:
        if (target, work) not in self._invariants:
            self._invariants[target, work] = self._seek_invariant(target, work)
        return self._invariants[target, work]

    def _seek_invariant(self, target: Target, work: int) -> Invariant | None:
        """The interpreter has a say too: what it has seen must lie within the invariant."""
        if self._is_late:
            return None
        invariant = prove(self._observed.system, target, self._hints, work, self._deadline)
        seen = self._hints.configurations if target.doubtful else ()
        if invariant and not all(evaluate(clause, one) for clause in invariant.clauses for one in seen):
            raise AssertionError("an invariant leaves out a reachable configuration")
        return invariant

    def _proved(self, plain: Solved, invariant: Invariant) -> Solved:
        arises = plain.exploration.is_ever(self._observed.engaged) or self._premise_arises
        if arises is None:
            return replace(
                plain, shortfall="no run breaks it, but none was found in which its premise arises"
            )
        clauses = Wording(self._readings, self._seen.chart.span).clauses(invariant.clauses)
        bounds = tuple(sorted({halt.message for halt in invariant.bounds}))
        return replace(plain, proof=Proof(tuple(clauses), invariant.is_minimal, bounds, not arises))

    @cached_property
    def _premise_arises(self) -> bool | None:
        premise = Target(self._observed.engaged)
        if self._invariant_against(premise, BRIEFLY):
            return False
        found = self._run_to(premise)
        if isinstance(found, Solved) and found.exploration.is_ever(premise.condition):
            return True
        return False if self._invariant_against(premise, FOR_A_WHILE) else None

    @cached_property
    def _harmed(self) -> Solved | NoRun:
        """A run that surely breaks the goal, or else one that may, or that ends in an error."""
        found = self._on(self._seen) if _is_harmed(self._first) else self._run_to(self._harm)
        if isinstance(found, NoRun) or found.judgement.verdict is Verdict.FAIL:
            return found
        sure = None if self._invariant_against(self._failure, BRIEFLY) else self._run_to(self._failure)
        return sure if isinstance(sure, Solved) and sure.judgement.verdict is Verdict.FAIL else found

    def _run_to(self, target: Target) -> Solved | NoRun:
        run = NoRun(None) if self._is_late else find_run(self._observed.system, target, self._deadline)
        if isinstance(run, NoRun):
            return run
        exploration = replayed(self._seen, run)
        return replace(self._on(exploration), is_one_run=True) if exploration else NoRun(None)

    @property
    def _is_late(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def _on(self, exploration: Exploration) -> Solved:
        return Solved(self._first.inquiry, exploration, self._first.assumptions)

    def _modality(self) -> Literal["guaranteed", "potential"] | None:
        """The start of the search may hold a run that avoids the failure."""
        if self._first.inquiry.goal.kind == "cover" or len(self._seen.space) > GLANCE:
            return None
        return replace(self._first, exploration=self._explorer.with_edges(self._seen)).modality

    @cached_property
    def _hints(self) -> Hints:
        """A state counts as 1 while it is active, which lets an equation say "one more while waiting"."""
        space, quantities = self._seen.space, list[t.Term]()
        for slot in sorted(space.system.slots, key=lambda slot: not is_int(slot)):
            reading = self._readings[slot]
            is_number = reading.number or slot.high == 1
            quantities += [slot] if is_number else (t.Apply("==", slot, t.Const(n)) for n in reading.tests)
        quantities = list(islice(quantities, MOST_QUANTITIES))
        return Hints(
            [space.configurations[number] for number in sample(space)],
            quantities,
            cache(lambda configuration: [evaluate(one, configuration) or 0 for one in quantities]),
        )


def _is_harmed(trial: Trial) -> bool:
    """Whether what was seen already keeps the goal from passing."""
    exploration = trial.exploration
    errors = [halt for halt in exploration.halts("range", "limit") if halt is not t.TOO_LARGE]
    return bool(errors or trial.undefined_condition or exploration.is_ever(trial.inquiry.observed.broken))
