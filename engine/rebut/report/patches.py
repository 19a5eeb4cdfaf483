"""The reports of `propose_patch`, and of the commands with which a person decides."""

from dataclasses import dataclass, field
from typing import Literal

from rebut.report.reports import Report


@dataclass(frozen=True, kw_only=True)
class Weakening:
    element: str
    message: str
    justification: str = ""


@dataclass(frozen=True, kw_only=True)
class Obligation:
    """What the code must make true, because the design merely says so."""

    element: str
    requirement: str


@dataclass(frozen=True, kw_only=True)
class ManifestChange:
    """An entry that is new has no `before`, and one that is gone has no `after`.

    `stale` says why a proof no longer stands as it was. `after` is what came of trying it again.
    """

    id: str
    before: str = ""
    after: str = ""
    stale: str = ""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """`digest` is that of the design once the plan is applied."""

    id: str
    fingerprint: str
    class_: Literal["ordinary", "weakening"] = field(metadata={"alias": "class"})
    intent: str = ""
    weakenings: tuple[Weakening, ...] = ()
    obligations: tuple[Obligation, ...] = ()
    manifest: tuple[ManifestChange, ...] = ()
    digest: str = ""
    diff: str = ""


@dataclass(frozen=True, kw_only=True)
class PatchReport(Report):
    """`digest` is the base's. `claims` holds those that the patch changes or means to fix."""

    old_failures: tuple[str, ...] = ()
    plan: Plan | None = None


@dataclass(frozen=True, kw_only=True)
class PlanStatus:
    id: str
    status: Literal["waiting", "approved", "rejected"]
    path: str = ""
    intent: str = ""
    weakens: bool | None = None
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class Escalation:
    """An obligation that an agent has failed at too often, with what each attempt tried and met."""

    obligation: str
    path: str
    attempts: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ReviewReport(Report):
    plans: tuple[PlanStatus, ...] = ()
    escalations: tuple[Escalation, ...] = ()
    written: tuple[str, ...] = ()
