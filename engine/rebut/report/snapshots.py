"""The report of `graph_snapshot`."""

from dataclasses import dataclass

from rebut.report.manifest import Manifest
from rebut.report.patches import PlanStatus
from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class SnapshotReport(Report):
    """`graph` has a line for each element, much as it is declared, with its full id."""

    focus: str = ""
    modules: tuple[str, ...] = ()
    graph: tuple[str, ...] = ()
    manifest: Manifest | None = None
    plans: tuple[PlanStatus, ...] = ()
    escalated: tuple[str, ...] = ()
