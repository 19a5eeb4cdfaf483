"""The report of a call that ended without an answer."""

from rebut.report.findings import Finding
from rebut.report.reports import Report
from rebut.report.verdicts import Verdict


def unfinished(code: str, message: str, fix: str) -> Report:
    finding = Finding.of(code, message, fix=fix)
    return Report(
        verdict=Verdict.INCONCLUSIVE, summary=f"{message} Nothing was decided.", findings=(finding,)
    )


def crashed(error: Exception) -> Report:
    if isinstance(error, MemoryError):
        return unfinished("run.died", "The call ran out of memory.", "Lower `max_states` or a constant.")
    fix = "This is a fault in Rebut, not in the design. Please report it, with the traceback on stderr."
    return unfinished("run.crashed", f"Rebut failed with {type(error).__name__}.", fix)
