"""What `rebut init` wrote."""

from dataclasses import dataclass

from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class InitReport(Report):
    """Its verdict is that of the new design. `left_out` gives what stands in it as a comment, and why."""

    written: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
