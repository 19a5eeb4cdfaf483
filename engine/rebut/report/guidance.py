"""The report of `guide`."""

from dataclasses import dataclass

from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class GuideReport(Report):
    """`text` is Markdown. The verdict says only whether the topic was found."""

    text: str = ""
