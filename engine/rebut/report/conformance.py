"""The report of `conform`."""

from dataclasses import dataclass, field
from enum import StrEnum

from rebut.report.manifest import Manifest
from rebut.report.reports import Report
from rebut.report.verdicts import Verdict

EVIDENCE_SCOPE = "Agreement on this corpus only, not equal behaviour. Liveness is not judged."


class TraceVerdict(StrEnum):
    """A trace gets the first that applies."""

    FORBIDDEN = "forbidden"
    UNSUPPORTED = "unsupported"
    UNDERSPECIFIED = "underspecified"
    UNKNOWN = "unknown"
    PERMITTED = "permitted"

    def precedes(self, other: "TraceVerdict") -> bool:
        return _ORDER[self] < _ORDER[other]

    @property
    def fails(self) -> bool:
        return self.precedes(TraceVerdict.UNDERSPECIFIED)


_ORDER = {verdict: place for place, verdict in enumerate(TraceVerdict)}


@dataclass(frozen=True, kw_only=True, slots=True)
class Record:
    """`matched_prefix` counts the steps before the first that diverged."""

    scenario_id: str
    verdict: TraceVerdict
    reason: str
    evaluated_claim_ids: tuple[str, ...] = field(metadata={"keep_empty": True})
    closed_world: bool
    matched_prefix: int | None = None
    false_guard: str = ""
    possible: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ConformReport(Report):
    """Each finding is one cause, with its shortest example. A refused report has none of these fields."""

    report_schema_version: int | None = None
    closed_world: bool | None = None
    complete: bool | None = None
    counts: dict[str, int] = field(default_factory=dict)
    evidence_scope: str = ""
    scope_sha256: str = ""
    unexercised: tuple[str, ...] = ()
    unread_fields: tuple[str, ...] = ()
    manifest: Manifest | None = None
    records: tuple[Record, ...] | None = field(default=None, metadata={"keep_empty": True})

    @property
    def exit_code(self) -> int:
        """A search that was cut short leaves its traces `unknown`, and those do not fail the run."""
        return 0 if self.verdict is Verdict.INCONCLUSIVE else super().exit_code
