"""Takes one goal from engine to engine, and no further than it takes to know all that will be reported."""

from dataclasses import replace

from rebut.behaviour import proofs
from rebut.behaviour.engines import Symbolic
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.inquiry import GaveUp, Inquiry
from rebut.behaviour.outcomes import Outcome, given_up
from rebut.behaviour.reductions import Reducer
from rebut.behaviour.table import needs_edges
from rebut.behaviour.trial import Trial
from rebut.behaviour.turns import Expense, Work
from rebut.explore.watch import memory_as_a_limit
from rebut.model.chart import Assumption
from rebut.model.claims import Claim, Goal
from rebut.report.verdicts import Verdict


class Hearing:
    """Enumeration leads. Wherever it stops short, the solver and then the symbolic engine may step in."""

    def __init__(
        self,
        explorer: Reducer,
        symbolic: Symbolic,
        claim: Claim,
        goal: Goal,
        assumptions: tuple[Assumption, ...],
    ) -> None:
        self._explorer, self._symbolic = explorer, symbolic
        self._claim, self._assumptions = claim, assumptions
        self._inquiry = Inquiry.of(explorer.machine, claim, goal)
        self._trials = explorer.trials(claim, self._inquiry, assumptions)

    def outcome(self) -> Work[Outcome]:
        try:
            with memory_as_a_limit():
                return self._symbolically(None) or (yield from self._decided())
        except GaveUp as reason:
            return given_up(self._claim, reason)

    def is_enough(self, trial: Trial) -> bool:
        """Whether to look no further, although the goal has not failed."""
        return False

    def _decided(self) -> Work[Outcome]:
        solver, latest = proofs.Attempt(self._explorer), None
        search = Expense.SEARCH_WITH_EDGES if needs_edges(self._claim.kind) else Expense.SEARCH
        while trial := (yield from self._next_trial(search)):
            if _fails(trial) and self._claim.kind != "cover":
                return (yield from self._explained(trial))
            if _fails(trial) or self.is_enough(trial):
                return self._reported(trial)
            if trial.exploration.is_a_glance:
                yield Expense.SHORTCUT
            if solved := solver.early(trial):
                return self._reported(solved)
            if decided := self._symbolically(trial.exploration):
                return decided
            latest = trial
        assert latest
        return self._reported(solver.last(latest))

    def _explained(self, failure: Trial) -> Work[Outcome]:
        """Looks on for modality and cut sets. Whatever stops that, the failure stands."""
        trial: Trial | None = failure
        while trial and trial.is_affordable:
            if _fails(trial):
                if not (detailed := self._with_edges(trial)):
                    break
                failure = detailed
                if _lacks_no_detail(failure) or proofs.is_seen_enough(trial.exploration):
                    break
            if trial.exploration.is_a_glance:
                yield Expense.DETAIL
            if decided := self._symbolically(trial.exploration):
                return decided
            trial = yield from self._next_trial(Expense.DETAIL)
        return self._reported(failure)

    def _next_trial(self, full_search: Expense) -> Work[Trial | None]:
        for trial in self._trials:
            if trial:
                return trial
            yield full_search
        return None

    def _with_edges(self, failure: Trial) -> Trial | None:
        """None if time or memory runs out before a second search gets as far."""
        if failure.exploration.is_overdue:
            return None
        searched = self._explorer.with_edges(failure.exploration)
        again = failure if searched is failure.exploration else replace(failure, exploration=searched)
        return again if again.is_affordable and _fails(again) else None

    def _symbolically(self, so_far: Exploration | None) -> Outcome | None:
        return self._symbolic.decide(self._claim, self._inquiry, self._assumptions, so_far)

    def _reported(self, trial: Trial) -> Outcome:
        return proofs.reported(self._claim, trial)


def _fails(trial: Trial) -> bool:
    return trial.judgement.verdict is Verdict.FAIL


def _lacks_no_detail(failure: Trial) -> bool:
    return not failure.fault_kinds and (not failure.has_modality or failure.modality is not None)
