"""`post`: all that a seat may write. Each action is one transaction, on the disk before it is answered."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from rebut.board.items import close, is_item_id, item_named
from rebut.board.seats import changing, own_seat, retire, seat_named
from rebut.board.texts import MOST_CHARACTERS, one_line
from rebut.board.troubles import overlaps
from rebut.board.upkeep import Upkeep
from rebut.model.design import Design
from rebut.plans.approval.consent import Say, hindrance, says_in, take_stance
from rebut.plans.approval.ledger import conclude, plan_meant
from rebut.plans.approval.records import (
    Check,
    ClosedItem,
    Dependency,
    Holding,
    Item,
    Position,
    Proposal,
    Seat,
)
from rebut.plans.approval.store import Store, reading
from rebut.project.files import DEFAULT_PATH
from rebut.report.board import PostReport
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict
from rebut.report.wording import did_you_mean


@dataclass(frozen=True)
class Post:
    action: str
    target: str
    text: str
    until: str
    path: str | None


def post(upkeep: Upkeep, given: Post) -> PostReport:
    if complaints := list(_complaints(given)):
        raise Refusal(*complaints)
    tidied = replace(given, target=given.target.strip(), text=one_line(given.text), until=given.until.strip())
    return ACTIONS[given.action].do(upkeep, tidied)


def _complaints(given: Post) -> Iterator[Finding]:
    if given.action not in ACTIONS:
        yield _wrong(f"There is no action `{given.action}`.", did_you_mean(given.action, ACTIONS))
        return
    action = ACTIONS[given.action]
    for name, needed in (("target", action.target), ("text", action.text), ("until", action.until)):
        value = getattr(given, name)
        if not isinstance(value, str) or re.search("[\ud800-\udfff]", value):
            yield _wrong(f"`{name}` must be text.")
        elif len(value) > MOST_CHARACTERS:
            message = f"`{name}` is over the limit of {MOST_CHARACTERS:,} characters."
            yield Finding.of("input.limit", message, fix="Put the rest in a file, and name that.")
        elif needed and not value.strip() and not (given.action == "ask" and name == "until"):
            yield _wrong(f"`{given.action}` needs `{name}`.", f"Give {needed}.")
        elif value.strip() and not needed and name != "text":
            yield _wrong(f"`{given.action}` takes no `{name}`.", "Leave it out.")


def _wrong(message: str, fix: str = "") -> Finding:
    return Finding.of("input.argument", message, fix=fix)


def _not_yours(message: str, fix: str = "") -> Refusal:
    return Refusal.of("seat.refused", message, fix=fix)


def _done(change: int, summary: str) -> PostReport:
    return PostReport(verdict=Verdict.PASS, summary=summary, change=change)


def _design(upkeep: Upkeep, given: Post) -> tuple[str, Design]:
    from rebut.project.loading import load

    path = upkeep.project.name(given.path or DEFAULT_PATH)
    try:
        return path, load(upkeep.project, path)
    except Refusal as refusal:
        if upkeep.project.design_files(path):
            raise
        raise Refusal(
            replace(refusal.findings[0], fix="Give the design's file or folder as `path`.")
        ) from None


def _claim(upkeep: Upkeep, given: Post) -> PostReport:
    from rebut.board.names import meant, parts_of

    path, design = _design(upkeep, given)
    element = meant(given.target, parts_of(design), f"scope or machine of `{path}`")
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        store.put(holding := Holding(seat.name, path, element))
        change, holdings = store.log(seat.name, "claim", element, given.text), store.all(Holding)
    report = _done(change, f"You claim {element}. Another's plan that touches it now needs your signature.")
    return replace(report, findings=tuple(overlaps(holdings, upkeep.files, holding)))


def _release(upkeep: Upkeep, given: Post) -> PostReport:
    from rebut.board.names import meant

    where = {"path": upkeep.project.name(given.path)} if given.path else {}
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        held = {one.element for one in store.all(Holding, seat=seat.name, **where)}
        element = meant(given.target, held, "claim of yours")
        store.drop(Holding, seat=seat.name, element=element, **where)
        return _done(store.log(seat.name, "release", element, given.text), f"You no longer claim {element}.")


def _note(upkeep: Upkeep, given: Post) -> PostReport:
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        store.put(replace(seat, note=given.text))
        return _done(store.log(seat.name, "note", text=given.text), "Your note is on the board.")


def _retire(upkeep: Upkeep, given: Post) -> PostReport:
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        return _done(
            retire(store, seat, seat.name, given.text), f"The seat {seat.name} has retired for good."
        )


def _answer_plan(upkeep: Upkeep, given: Post) -> PostReport:
    stance: Position = "signed" if given.action == "sign" else "objected"
    upkeep.catch_up()
    with changing(upkeep.project.root) as store:
        seat, plan = own_seat(store), _waiting_plan(store, given.target)
        take_stance(store, plan, _own_say(upkeep, store, seat, plan), stance, given.text)
        standing = hindrance(says_in(store, plan)) or "now waits only for a person"
        return _done(store.log(seat.name, given.action, plan.id, given.text), f"Plan {plan.id} {standing}.")


def _waiting_plan(store: Store, target: str) -> Proposal:
    if is_item_id(target) and not target.isdecimal():
        raise Refusal(_wrong(f"`{target}` is an item, not a plan.", "Answer it with the action `close`."))
    plan = plan_meant(store, target)
    if plan.id not in target:  # the start of an id may come to mean a plan that the seat has not read
        raise Refusal(_wrong(f"`{target}` is only the start of a plan's id.", f"Did you mean `{plan.id}`?"))
    if plan.status != "waiting":
        raise Refusal.of("patch.conflict", f"Plan {plan.id} has already been {plan.status}.")
    return plan


def _own_say(upkeep: Upkeep, store: Store, seat: Seat, plan: Proposal) -> Say:
    if plan.author == seat.name:
        fix = "It needs only the seats whose claims it touches. To take it back, use `withdraw`."
        raise _not_yours(f"Plan {plan.id} is your own, and nobody signs or objects to their own plan.", fix)
    if not upkeep.is_checked(store, plan):
        message = f"Plan {plan.id} has not yet been checked against the design as it is now."
        raise Refusal.of("patch.conflict", message, fix="Read `board`, and post again.")
    if not store.one(Check, plan=plan.id, other="", finding=""):
        message = f"Plan {plan.id} is stale: it no longer passes on the design as it is now."
        raise Refusal.of("patch.conflict", message, fix="Wait for its author to propose another.")
    if say := next((one for one in says_in(store, plan) if one.seat == seat.name), None):
        return say
    fix = "`claim` what it touches, or `ask` its author."
    raise _not_yours(f"Plan {plan.id} touches nothing that you claim, so you have no say in it.", fix)


def _withdraw(upkeep: Upkeep, given: Post) -> PostReport:
    if not is_item_id(given.target):
        upkeep.catch_up()
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        if is_item_id(given.target):
            item = item_named(store, given.target)
            if item.author != seat.name:
                raise _not_yours(f"Only {item.author}, who asked it, can withdraw item {item.id}.")
            return _done(close(store, item, seat.name, "withdrawn", given.text), f"{item.id} is withdrawn.")
        plan = _waiting_plan(store, given.target)
        if plan.author != seat.name:
            raise _not_yours(f"Plan {plan.id} is not yours.", "`object` to it, or ask a person to reject it.")
        conclude(store, replace(plan, status="withdrawn"))
        return _done(store.log(seat.name, "withdraw", plan.id, given.text), f"Plan {plan.id} is withdrawn.")


def _ask(upkeep: Upkeep, given: Post) -> PostReport:
    claim, path, wording = _wanted_claim(upkeep, given) if given.until else ("", "", "")
    with changing(upkeep.project.root) as store:
        seat, addressee = own_seat(store), seat_named(store, given.target).name
        item = Item(store.cursor() + 1, seat.name, addressee, given.text, time.time(), claim, path, wording)
        store.put(item)
        change = store.log(seat.name, "ask", f"{item.id} {addressee}", given.text)
    fate = f"It closes when {claim} passes." if claim else f"It is for {addressee} to close."
    if claim and _closes_at_once(upkeep, item):
        fate = f"{claim} already passes, so it is closed."
    return replace(_done(change, f"Item {item.id} is posted. {fate}"), item=item.id)


def _wanted_claim(upkeep: Upkeep, given: Post) -> tuple[str, str, str]:
    from rebut.board.names import Wordings, meant
    from rebut.checking import compile_design

    path, design = _design(upkeep, given)
    wordings = Wordings(compile_design(design, upkeep.project))
    claim = meant(given.until, wordings.ids, f"claim or invariant of `{path}` that can be checked")
    return claim, path, wordings.of(claim)


def _closes_at_once(upkeep: Upkeep, item: Item) -> bool:
    with suppress(Refusal):  # the item is stored, so nothing may now say that it was refused
        upkeep.catch_up()
        with reading(upkeep.project.root) as store:
            return bool(store.one(ClosedItem, number=item.number, outcome="passed"))
    return False


def _own_item(store: Store, seat: Seat, given: Post) -> Item:
    item = item_named(store, given.target)
    if item.addressee != seat.name:
        fix = "To take it back, use `withdraw`." if item.author == seat.name else ""
        raise _not_yours(f"Item {item.id} is for {item.addressee} to {given.action}.", fix)
    return item


def _close(upkeep: Upkeep, given: Post) -> PostReport:
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        item = _own_item(store, seat, given)
        if item.claim:
            fix = f"Propose a patch that fixes it, or `ask` {item.author} to withdraw the item."
            raise _not_yours(f"Item {item.id} closes only by itself, when {item.claim} passes.", fix)
        return _done(close(store, item, seat.name, "answered", given.text), f"Item {item.id} is closed.")


def _defer(upkeep: Upkeep, given: Post) -> PostReport:
    with changing(upkeep.project.root) as store:
        seat = own_seat(store)
        item, needed = _own_item(store, seat, given), item_named(store, given.until)
        if item == needed:
            raise Refusal(_wrong("An item cannot wait on itself.", "Give another item's id as `until`."))
        store.put(Dependency(item.number, needed.number))
        change = store.log(seat.name, "defer", f"{item.id} {needed.id}", given.text)
        return _done(change, f"Item {item.id} waits on {needed.id}.")


class Action(NamedTuple):
    """Each argument that it needs, as the refusal for leaving that out describes it."""

    do: Callable[[Upkeep, Post], PostReport]
    target: str = ""
    text: str = ""
    until: str = ""


ACTIONS = {
    "claim": Action(_claim, "the name of one scope or machine"),
    "release": Action(_release, "a scope or machine that you claim"),
    "sign": Action(_answer_plan, "a plan's id, from `board`"),
    "object": Action(_answer_plan, "a plan's id, from `board`", "your reason"),
    "withdraw": Action(_withdraw, "the id of a plan or an item of yours"),
    "ask": Action(_ask, "the name of the seat to ask", "what you ask", "a claim's id, if it is to pass"),
    "close": Action(_close, "the id of an item that is addressed to you", "your answer"),
    "defer": Action(_defer, "the id of an item that is addressed to you", until="the item that it waits on"),
    "note": Action(_note, text="what you are doing"),
    "retire": Action(_retire),
}
