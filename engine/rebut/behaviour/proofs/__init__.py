"""Safety and cover where an `int` keeps a search from ending: when to ask the solver, and what to report.

It is asked at once where the start of the search shows that it will not end, and otherwise only after
the search has given up. So a design that can be enumerated never loads it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from rebut.behaviour.exploration import Exploration, Explorer
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.outcomes import GoalReport, Outcome
from rebut.behaviour.proofs.growth import has_ints, is_endless, is_small_enough
from rebut.behaviour.proofs.solved import Solved
from rebut.behaviour.table import needs_edges
from rebut.behaviour.trial import Trial
from rebut.model import terms as t
from rebut.model.claims import Claim, Goal
from rebut.model.lowering.observers import Observed
from rebut.report.reports import ClaimResult
from rebut.report.verdicts import Verdict

if TYPE_CHECKING:
    from rebut.behaviour.proofs.solving import Solving

_GAVE_UP = {"search.incomplete", "claim.unproved"}


class Attempt:
    """The solver's part in one goal. It is shown each trial that did not end in a failure."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._first: Trial | None = None

    def early(self, trial: Trial) -> Trial | None:
        """An answer that no more of a search would change."""
        if (
            trial.exploration.reductions
            or trial.exploration.limits.out_of_time
            or not _is_for_the_solver(trial)
        ):
            return None
        self._first = self._first or trial
        if not is_endless(trial.exploration):
            return None
        solved = self._solving.trial(trial)
        return None if solved.shortfall else solved

    def last(self, trial: Trial) -> Trial:
        return (
            self._solving.trial(trial, is_last=True) if self._first and _is_for_the_solver(trial) else trial
        )

    @cached_property
    def _solving(self) -> "Solving":
        assert self._first
        return _solving(self._explorer, self._first)


def is_seen_enough(exploration: Exploration) -> bool:
    """Whether to make do with the start of a search, since there is no whole to be had."""
    return exploration.limits.engine != "explicit" and not exploration.reductions and is_endless(exploration)


def spares_the_search(explorer: Explorer, outcomes: Sequence[Outcome]) -> bool:
    """Whether the machine's own search, which would only be for range errors, can stop at a glance."""
    codes = {finding.code for one in outcomes for finding in one.findings}
    if codes & _GAVE_UP or explorer.own(glance=True).space.stop is None:
        return False
    if "machine.range" in codes:
        return is_seen_enough(explorer.own_rounds.glance())
    return needs_no_search_for_errors(explorer)


def needs_no_search_for_errors(explorer: Explorer) -> bool:
    """Whether the machine is endless, and a range error is either in sight or ruled out."""
    glance, machine = explorer.own_rounds.glance(), explorer.machine
    if not is_seen_enough(glance):
        return False
    if glance.halts("range"):
        return True
    trial = Trial(Inquiry(Goal("never", machine.chart.memory), Observed(machine.system)), glance, ())
    return _is_for_the_solver(trial) and _solving(explorer, trial).rules_out_errors()


def reported(claim: Claim, trial: Trial) -> Outcome:
    report = GoalReport(claim, trial)
    return trial.amended(report) if isinstance(trial, Solved) else report.outcome()


def with_all_proofs(result: ClaimResult, of_goals: Sequence[ClaimResult]) -> ClaimResult:
    """A claim that holds is proved only if each of its goals is."""
    if result.verdict is not Verdict.PASS or not any(one.inductive_invariant for one in of_goals):
        return result
    invariants = dict.fromkeys(one.inductive_invariant for one in of_goals)
    whole = "" if "" in invariants else " and ".join(one for one in invariants if one != "true") or "true"
    return replace(result, inductive_invariant=whole, why=tuple(why for one in of_goals for why in one.why))


def _is_for_the_solver(trial: Trial) -> bool:
    exploration, limits = trial.exploration, trial.exploration.limits
    system = exploration.space.system
    if limits.engine == "explicit" or needs_edges(trial.inquiry.goal.kind):
        return False
    is_cut_short = exploration.space.stop is not None or t.TOO_LARGE in exploration.halts("limit")
    is_in_reach = len(exploration.space) > 0 and has_ints(system)
    return is_cut_short and is_in_reach and is_small_enough(system)


def _solving(explorer: Explorer, trial: Trial) -> "Solving":
    from rebut.behaviour.proofs.solving import Solving

    return Solving(explorer, trial)
