"""What the ledger holds. Each class is a table, whose rows belong to one project."""

from dataclasses import dataclass
from typing import ClassVar, Literal

PERSON = "person"
REBUT = "rebut"
"""The two that act on a board without a seat. No seat may take their names."""
UNSEATED = "(no seat)"
"""Whoever proposes from the command line or a server without a seat, who may well be an agent."""

Position = Literal["signed", "objected", "overruled"]


@dataclass(frozen=True)
class Record:
    table: ClassVar[str]
    key: ClassVar[tuple[str, ...]] = ()


@dataclass(frozen=True)
class Proposal(Record):
    """`author` is the seat that proposed it, if any. One that is `replaced` has its successor as `why`."""

    table = "plans"
    key = ("id",)
    id: str
    path: str
    fingerprint: str
    weakens: bool
    patch: str
    status: Literal["waiting", "approved", "rejected", "withdrawn", "replaced"] = "waiting"
    why: str = ""
    author: str = ""


@dataclass(frozen=True)
class Attempt(Record):
    table = "attempts"
    path: str
    obligation: str
    declared: bool
    account: str


@dataclass(frozen=True)
class Change(Record):
    """One step of a board's history. Its id is also the cursor after it."""

    table = "changes"
    id: int
    actor: str
    action: str
    subject: str
    text: str
    at: float


@dataclass(frozen=True)
class Seat(Record):
    """Never deleted, so that a name is given out once."""

    table = "seats"
    key = ("name",)
    name: str
    role: str
    seen: float
    note: str = ""
    retired: bool = False


@dataclass(frozen=True)
class Holding(Record):
    """A seat's claim on a scope or a machine of the design at `path`."""

    table = "holdings"
    key = ("seat", "path", "element")
    seat: str
    path: str
    element: str


@dataclass(frozen=True)
class Touch(Record):
    """What a plan does to the design at `path`. With no `element`, it leaves that design unreadable.

    `base` is that design's digest, unless it is the plan's own and so part of the fingerprint.
    """

    table = "touches"
    plan: str
    path: str
    element: str
    account: str
    base: str


@dataclass(frozen=True)
class Stance(Record):
    """It holds for one fingerprint, and for the `bases` of the touches that the seat had before it."""

    table = "stances"
    key = ("fingerprint", "seat")
    fingerprint: str
    seat: str
    stance: Position
    why: str
    bases: str


@dataclass(frozen=True)
class Check(Record):
    """The last check of a plan, alone or with an `other`: the `finding` that stops it, as JSON, if any."""

    table = "checks"
    key = ("plan", "other")
    plan: str
    other: str
    stamp: str
    finding: str


@dataclass(frozen=True)
class Item(Record):
    """With a `claim`: `wording` is what it said at first, and `verdict` how it fared at `stamp`."""

    table = "items"
    key = ("number",)
    number: int
    author: str
    addressee: str
    text: str
    at: float
    claim: str = ""
    path: str = ""
    wording: str = ""
    stamp: str = ""
    verdict: str = ""

    @property
    def id(self) -> str:
        return f"i{self.number}"


@dataclass(frozen=True)
class ClosedItem(Record):
    table = "closed_items"
    number: int
    author: str
    addressee: str
    text: str
    claim: str
    outcome: Literal["answered", "passed", "withdrawn"]
    answer: str
    change: int

    @property
    def id(self) -> str:
        return f"i{self.number}"


@dataclass(frozen=True)
class Dependency(Record):
    """One open item cannot be dealt with until another is."""

    table = "dependencies"
    key = ("item", "needs")
    item: int
    needs: int
