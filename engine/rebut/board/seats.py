"""Who is speaking, and a seat's life: it is taken, taken again after a restart, and at last retired."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

from rebut.board.items import close
from rebut.plans.approval.records import PERSON, REBUT, Holding, Item, Seat
from rebut.plans.approval.store import Store, reading, writing
from rebut.plans.approval.writing import sole_writer
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing

DEFAULT_ROLE = "agent"
MOST_ROLE_CHARACTERS = 80

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,31}")
_RESERVED = (PERSON, REBUT, "you")  # the board uses each for someone else
_SPEAKER: ContextVar[str] = ContextVar("speaker", default="")


@contextmanager
def seated(name: str) -> Iterator[None]:
    """Within this, the tools speak for a seat that has been taken. None of them has an argument for it."""
    token = _SPEAKER.set(name)
    try:
        yield
    finally:
        _SPEAKER.reset(token)


def speaker() -> str:
    return _SPEAKER.get()


@contextmanager
def changing(root: Path) -> Iterator[Store]:
    """A transaction that no approval overlaps: an objection is either heeded, or refused as too late."""
    with sole_writer(root), writing(root) as store:
        yield store


def take_seat(root: Path, name: str, role: str = "") -> None:
    """A seat that is there already carries on, with its role unless another is given."""
    _require_fit(name, role)
    with changing(root) as store:
        known = next((one for one in store.all(Seat) if one.name.lower() == name.lower()), None)
        if known and known.retired:
            raise _retired(known.name)
        if known and known.name != name:
            message = f"`{name}` is too like the seat `{known.name}`."
            raise Refusal.of("seat.refused", message, fix="Write it as that is, or choose another name.")
        seat = known or Seat(name, DEFAULT_ROLE, 0)
        store.put(seat := replace(seat, role=role or seat.role, seen=time.time()))
        if not known or known.role != seat.role:
            store.log(name, "role" if known else "join", text=seat.role)


def _require_fit(name: str, role: str) -> None:
    if not _NAME.fullmatch(name) or name.lower() in _RESERVED:
        taken = listing(_RESERVED, "or")
        fix = f"Use up to 32 ASCII letters, digits, `-` and `_`, first a letter, but not {taken}."
        raise Refusal.of("input.argument", f"{name!a} cannot name a seat.", fix=fix)
    if len(role) > MOST_ROLE_CHARACTERS or not role.isprintable():
        message = f"A role is one line of up to {MOST_ROLE_CHARACTERS} characters."
        raise Refusal.of("input.argument", message)


def own_seat(store: Store) -> Seat:
    seat = store.one(Seat, name=speaker())
    if not seat:
        fix = "Start the server as `rebut-mcp --seat NAME`."
        raise Refusal.of("seat.refused", "This connection has no seat on this project's board.", fix=fix)
    if seat.retired:
        raise _retired(seat.name)
    return seat


def seat_named(store: Store, name: str) -> Seat:
    seats = store.all(Seat)
    seat = next((one for one in seats if one.name.lower() == name.lower()), None)
    if seat and not seat.retired:
        return seat
    message = f"{seat.name} has retired." if seat else f"There is no seat `{name}`."
    raise Refusal.of(
        "input.argument", message, fix=did_you_mean(name, (x.name for x in seats if not x.retired))
    )


def has_seats(root: Path) -> bool:
    with reading(root) as store:
        return store.one(Seat) is not None


def note_presence(root: Path, name: str) -> None:
    """It is no change of the board, and wakes nobody."""
    with writing(root) as store:
        if seat := store.one(Seat, name=name):
            store.put(replace(seat, seen=time.time()))


def retire(store: Store, seat: Seat, actor: str, why: str) -> int:
    """What it claimed is free, and what it asked is withdrawn. Its plans still wait."""
    for item in store.all(Item, author=seat.name):
        close(store, item, actor, "withdrawn")
    store.drop(Holding, seat=seat.name)
    store.put(replace(seat, retired=True))
    return store.log(actor, "retire", seat.name, why)


def _retired(name: str) -> Refusal:
    message = f"The seat {name} has retired, and its name is never used again."
    return Refusal.of("seat.refused", message, fix="Start the server with another name.")
