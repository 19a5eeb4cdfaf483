"""The report of `rebut fmt`."""

from dataclasses import dataclass

from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class FormatReport(Report):
    """Its verdict is about layout alone: no claim was checked."""

    written: tuple[str, ...] = ()
