"""The report of one question, asked for several values of some constants."""

from dataclasses import dataclass

from rebut.report.reports import Report
from rebut.report.verdicts import Verdict


@dataclass(frozen=True, kw_only=True)
class SweepPoint:
    constants: dict[str, str]
    verdict: Verdict
    states: int
    summary: str


@dataclass(frozen=True, kw_only=True)
class SweepReport(Report):
    """Apart from `sweep` and the summary, it is the report for `constants`: the first of the worst."""

    constants: dict[str, str]
    sweep: tuple[SweepPoint, ...]
