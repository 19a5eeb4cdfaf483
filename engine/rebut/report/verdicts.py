"""The verdicts, and how those of the parts give that of the whole."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """Listed from worst to best."""

    REFUSED = "refused"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    VACUOUS = "vacuous"
    NOT_COVERED = "not-covered"
    PASS = "pass"
    COVERED = "covered"

    @property
    def holds(self) -> bool:
        return self in (Verdict.PASS, Verdict.COVERED)


class Severity(StrEnum):
    """Listed from worst to best."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict of a whole. Having checked nothing is never a pass."""
    return min(verdicts, key=list(Verdict).index, default=Verdict.INCONCLUSIVE)
