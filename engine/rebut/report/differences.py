"""The report of `rebut diff`."""

from dataclasses import dataclass

from rebut.report.reports import Report
from rebut.report.verdicts import Severity


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A finding in brief. `why` says what its place in the comparison rests on, where that is not plain."""

    code: str
    severity: Severity
    invariant: str
    elements: tuple[str, ...] = ()
    message: str
    location: str = ""
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class DiffReport(Report):
    """`unconfirmed` findings are absent from the second report, which does not show them to be mended."""

    new: tuple[Mention, ...] = ()
    unconfirmed: tuple[Mention, ...] = ()
    mended: tuple[Mention, ...] = ()
    unchanged: tuple[Mention, ...] = ()

    @property
    def groups(self) -> dict[str, tuple[Mention, ...]]:
        """Those that are not empty, worst first."""
        names = ("new", "unconfirmed", "mended", "unchanged")
        return {name: getattr(self, name) for name in names if getattr(self, name)}
