"""What `rebut export` wrote."""

from dataclasses import dataclass

from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class ExportReport(Report):
    """Its verdict says only that there is a `text`: nothing was checked. Findings say what that lacks."""

    format: str = ""
    text: str = ""
