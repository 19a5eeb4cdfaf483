"""Safety and cover where an `int` keeps a search from ending: when to ask the solver, and what to report.

It is asked at once where the start of the search shows that it will not end, and otherwise only after
the search has given up. So a design that can be enumerated never loads it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from rebut.behaviour.exploration import Exploration, Explorer
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.outcomes import GoalReport, Outcome
from rebut.behaviour.proofs.growth import has_ints, is_endless
from rebut.behaviour.proofs.solved import Solved
from rebut.behaviour.table import needs_edges
from rebut.behaviour.trial import Trial
from rebut.model import terms as t
from rebut.model.claims import Claim, Goal
from rebut.model.lowering.observers import Observed
from rebut.model.programs import terms_of
from rebut.report.reports import ClaimResult
from rebut.report.verdicts import Verdict

if TYPE_CHECKING:
    from rebut.behaviour.proofs.solving import Solving

MOST_TERMS = 30_000
"""In the steps of a machine. Writing more of them down for the solver would take longer than solving may."""


class Attempt:
    """The solver's part in one goal. It is shown each trial that did not end in a failure."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer
        self._solving: Solving | None = None

    def early(self, trial: Trial) -> Trial | None:
        """An answer that no more of a search would change."""
        if not _is_for_the_solver(trial) or not is_endless(trial.exploration):
            return None
        solved = self._solved(trial, is_last=False)
        return None if solved.shortfall else solved

    def last(self, trial: Trial) -> Trial:
        return self._solved(trial, is_last=True) if _is_for_the_solver(trial) else trial

    def _solved(self, trial: Trial, is_last: bool) -> Solved:
        self._solving = self._solving or _solving(self._explorer, trial)
        return self._solving.trial(trial, is_last)


def is_seen_enough(exploration: Exploration) -> bool:
    """Whether to make do with the start of a search, since there is no whole to be had."""
    return exploration.limits.engine != "explicit" and is_endless(exploration)


def spares_the_search(explorer: Explorer, outcomes: Sequence[Outcome]) -> bool:
    """Whether the machine's own search, which would only be for range errors, can stop at a glance."""
    glance = explorer.own(glance=True)
    gave_up = any(finding.code in _GAVE_UP for one in outcomes for finding in one.findings)
    if gave_up or glance.space.stop is None or not is_seen_enough(glance):
        return False
    if glance.halts("range"):
        return True
    nothing = Inquiry(Goal("never", explorer.machine.chart.memory), Observed(explorer.machine.system))
    trial = Trial(nothing, glance, ())
    return _is_for_the_solver(trial) and _solving(explorer, trial).rules_out_errors()


_GAVE_UP = ("search.incomplete", "claim.unproved")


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
    if limits.engine == "explicit" or limits.out_of_time or needs_edges(trial.inquiry.goal.kind):
        return False
    is_cut_short = exploration.space.stop is not None or t.TOO_LARGE in exploration.halts("limit")
    terms = (part for step in system.steps for term in terms_of(step.body) for part in t.subterms(term))
    is_in_reach = len(exploration.space) > 0 and has_ints(system) and not exploration.reductions
    return is_cut_short and is_in_reach and not any(islice(terms, MOST_TERMS, None))


def _solving(explorer: Explorer, trial: Trial) -> "Solving":
    from rebut.behaviour.proofs.solving import Solving

    return Solving(explorer, trial)
