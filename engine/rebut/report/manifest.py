"""How far each claim can be trusted, and what that trust rests on."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Level(StrEnum):
    """Listed from least to most. Nothing gives the last three yet."""

    UNVERIFIED = "unverified"
    OPAQUE = "opaque"
    TYPE_ENFORCED = "type-enforced"
    RUNTIME_CHECKED = "runtime-checked"
    PROPERTY_TESTED = "property-tested"
    BOUNDED_MODEL_CHECKED = "bounded-model-checked"
    MECHANICALLY_PROVED = "mechanically-proved"
    CONCURRENCY_TESTED = "concurrency-tested"
    TRANSLATION_VALIDATED = "translation-validated"
    OPERATIONALLY_ATTESTED = "operationally-attested"

    def is_at_least(self, other: "Level") -> bool:
        return list(Level).index(self) >= list(Level).index(other)


@dataclass(frozen=True, kw_only=True)
class Assurance:
    id: str
    level: Level
    required: Level | None = None
    bounds: tuple[str, ...] = ()
    assumes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class OpaqueElement:
    """A block of which nothing is known, or without `block` an element that opacity has spread to."""

    element: str
    block: bool | None = None
    assumption: str = ""


@dataclass(frozen=True, kw_only=True)
class AppliedWaiver:
    invariant: str
    element: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Tie:
    """`unapproved`: the code is there, and no approval has recorded its hash."""

    element: str
    source: str
    status: Literal["approved", "unapproved", "changed", "missing"]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    digest: str
    claims: tuple[Assurance, ...] = ()
    not_applicable: tuple[str, ...] = ()
    opaque: tuple[OpaqueElement, ...] = ()
    waivers: tuple[AppliedWaiver, ...] = ()
    trusted_base: tuple[str, ...] = ()
    tied_to_code: tuple[Tie, ...] = ()
    untied_nodes: int | None = None
