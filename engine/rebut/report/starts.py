"""What `rebut init` wrote."""

from dataclasses import dataclass

from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class InitReport(Report):
    """Its verdict is that of the new design, or without one says only that the client is set up.

    `left_out` gives what stands in the design as a comment, and `kept` what was not touched, with reasons.
    """

    written: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    imported: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
