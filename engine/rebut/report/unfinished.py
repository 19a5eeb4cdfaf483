"""The report of a call that ended without an answer."""

from typing import TypeVar

from rebut.report.findings import Finding
from rebut.report.reports import Report
from rebut.report.verdicts import Verdict

R = TypeVar("R", bound=Report)


def unfinished(code: str, message: str, fix: str) -> Report:
    finding = Finding.of(code, message, fix=fix)
    return Report(
        verdict=Verdict.INCONCLUSIVE, summary=f"{message} Nothing was decided.", findings=(finding,)
    )


def abandoned(kind: type[R], reason: Exception) -> R:
    """For a search that met a limit where no part of the answer could stand without it."""
    report = unfinished(
        "search.incomplete", f"The call stopped: {reason}.", "Make the design smaller, or allow it more."
    )
    return kind(verdict=report.verdict, summary=report.summary, findings=report.findings)


def crashed(error: BaseException) -> Report:
    if isinstance(error, MemoryError):
        return unfinished("run.died", "The call ran out of memory.", "Lower `max_states` or a constant.")
    fix = "This is a fault in Rebut, not in the design. Please report it, with the traceback on stderr."
    return unfinished("run.crashed", f"Rebut failed with {type(error).__name__}.", fix)
