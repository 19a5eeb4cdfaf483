"""The reports of `board` and `post`. Each `note`, `intent`, `text` and `answer` was written by a seat."""

from dataclasses import dataclass
from typing import Literal

from rebut.report.patches import Plan
from rebut.report.reports import Report

STALL_MINUTES = 30.0


@dataclass(frozen=True, kw_only=True)
class SeatView:
    name: str
    role: str
    status: Literal["inactive", "retired"] | None = None
    claims: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class PlanView:
    """Only one that is `ready` waits for nothing but a person. `needs` has those who have not answered."""

    id: str
    status: Literal["ready", "open", "objected", "stale", "unchecked"]
    author: str = ""
    intent: str = ""
    needs: tuple[str, ...] = ()
    signed: tuple[str, ...] = ()
    objected: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ItemView:
    """`until` is the claim whose passing closes it, and `status` how that claim fares, or how it closed."""

    id: str
    author: str
    to: str
    text: str = ""
    until: str = ""
    status: str = ""
    waits_on: tuple[str, ...] = ()
    answer: str = ""


@dataclass(frozen=True, kw_only=True)
class ChangeView:
    id: int
    by: str
    action: str
    target: str = ""
    text: str = ""


@dataclass(frozen=True, kw_only=True)
class BoardReport(Report):
    """The summary is one line, and quotes no seat. `cursor` asks for the changes that follow."""

    you: str = ""
    cursor: str = ""
    changes: tuple[ChangeView, ...] = ()
    seats: tuple[SeatView, ...] = ()
    plans: tuple[PlanView, ...] = ()
    items: tuple[ItemView, ...] = ()
    closed: tuple[ItemView, ...] = ()
    plan: Plan | None = None


@dataclass(frozen=True, kw_only=True)
class PostReport(Report):
    """`change` is the id that the ledger gave the write, and `item` that of an item which it opened."""

    change: int | None = None
    item: str = ""
