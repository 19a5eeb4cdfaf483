"""What may be claimed. Every verdict about a machine comes out of `judge`, under one of these rules.

Adding steps makes some statements easier and others harder, so each reads its own set of them.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from rebut.report.verdicts import Verdict

Evidence = TypeVar("Evidence")


@dataclass(frozen=True)
class Rule:
    """Which steps a search for a counterexample reads. A fault may be in a run, and is never a way out.

    `doubtful_runs`: a run may take doubtful steps.
    `doubtful_exits`: a doubtful step counts as enabled and as a way out, and so does what was not seen.
    `every_event`: any event is a way out, not only one that is assumed to be available.
    `untimed_waits`: where no timer runs, the next step may be any time in coming.
    """

    says: str
    doubtful_runs: bool
    doubtful_exits: bool
    every_event: bool = True
    untimed_waits: bool = False


CAN_HAPPEN = Rule("it can happen", doubtful_runs=False, doubtful_exits=True)
NEVER_HAPPENS = Rule("it never happens", doubtful_runs=True, doubtful_exits=False)
STUCK = Rule("it is stuck", doubtful_runs=False, doubtful_exits=True)
NEVER_STUCK = Rule("it is never stuck", doubtful_runs=True, doubtful_exits=False)
RECOVERS = Rule("it recovers", doubtful_runs=True, doubtful_exits=False, every_event=False)
NEED_NOT_HAPPEN = Rule("it need not happen", doubtful_runs=False, doubtful_exits=True)
MUST_HAPPEN = Rule("it must happen", doubtful_runs=True, doubtful_exits=False)
IN_TIME = Rule("it is never late", doubtful_runs=True, doubtful_exits=False, untimed_waits=True)


class Row(NamedTuple):
    """One counterexample under `to_fail` refutes. To pass takes none under `to_pass`, in the whole space."""

    to_fail: Rule
    to_pass: Rule


SAFETY = Row(CAN_HAPPEN, NEVER_HAPPENS)
RECOVERY = Row(STUCK, RECOVERS)
POSSIBILITY = Row(STUCK, NEVER_STUCK)
DEADLINE = Row(CAN_HAPPEN, IN_TIME)
LIVENESS = Row(NEED_NOT_HAPPEN, MUST_HAPPEN)


@dataclass(frozen=True)
class Judgement(Generic[Evidence]):
    """An inconclusive one has evidence if a doubtful run is to blame, and none if the search is."""

    verdict: Verdict
    row: Row | None = None
    evidence: Evidence | None = None


def judge(
    seekers: Iterable[tuple[Row, Callable[[Rule], Evidence | None]]], whole_space: bool
) -> Judgement[Evidence]:
    """Each seeker looks for one kind of counterexample, under the rule that it is given."""
    seekers = list(seekers)
    for row, seek in seekers:
        if (evidence := seek(row.to_fail)) is not None:
            return Judgement(Verdict.FAIL, row, evidence)
    if not whole_space or not seekers:
        return Judgement(Verdict.INCONCLUSIVE)
    for row, seek in seekers:
        if (evidence := seek(row.to_pass)) is not None:
            return Judgement(Verdict.INCONCLUSIVE, row, evidence)
    return Judgement(Verdict.PASS)
