"""`board`: the same for every seat and for a person, but for what it says is for you."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rebut.board import troubles
from rebut.board.seats import speaker
from rebut.board.texts import MOST_CHARACTERS, one_line
from rebut.board.upkeep import Upkeep
from rebut.plans.approval.consent import Say, blocking, says_in
from rebut.plans.approval.ledger import patch_of
from rebut.plans.approval.records import Check, ClosedItem, Dependency, Holding, Item, Proposal, Seat
from rebut.plans.approval.store import Store, reading
from rebut.project.files import DEFAULT_PATH
from rebut.report.board import BoardReport, ChangeView, ItemView, PlanView, SeatView
from rebut.report.findings import Finding, worst_first
from rebut.report.refusals import Refusal
from rebut.report.reports import has_errors
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted, listing

MOST_CLOSED = 5
_COUNTED = {
    "seat.clash": "clashing pair",
    "seat.cycle": "cycle",
    "seat.overlap": "overlap",
    "seat.stalled": "stalled seat",
    "seat.inactive": "inactive seat",
}


def latest_change(root: Path) -> int:
    with reading(root) as store:
        return store.cursor()


def view(upkeep: Upkeep, cursor: str | None, plan: str | None, stall_after: float) -> BoardReport:
    if not stall_after >= 0:
        raise Refusal.of("input.argument", "`stall_after` must be a number of minutes, from 0.")
    is_current = upkeep.catch_up()
    with reading(upkeep.project.root) as store:
        board = Board(store, upkeep, stall_after)
        since = _since(cursor, board.cursor)
        changes = [] if since is None else store.changes_after(since)
        closed = store.all(ClosedItem)
    if since is None:
        closed = [one for one in closed if speaker() in ("", one.author, one.addressee)]
    closed = sorted((one for one in closed if one.change > (since or 0)), key=lambda one: one.change)
    report = replace(
        board.report(is_current),
        changes=tuple(
            ChangeView(id=x.id, by=x.actor, action=x.action, target=x.subject, text=x.text) for x in changes
        ),
        closed=tuple(map(_closed_view, closed[-MOST_CLOSED:] if since is None else closed)),
    )
    return _with_plan(report, upkeep, plan) if plan else report


def _since(cursor: str | None, latest: int) -> int | None:
    if cursor is None:
        return None
    if cursor.isdecimal() and len(cursor) < 19 and int(cursor) <= latest:
        return int(cursor)
    message = f"`{cursor}` is no cursor of this board, whose latest is {latest}."
    raise Refusal.of("input.argument", message, fix="Call again without `cursor`, or with 0 for all changes.")


def _with_plan(report: BoardReport, upkeep: Upkeep, prefix: str) -> BoardReport:
    """Only that plan, and what is found about it."""
    from rebut.plans.approval import deciding

    shown = deciding.show(upkeep.project, prefix)
    assert shown.plan
    plan = shown.plan.id
    findings = tuple(one for one in report.findings if plan in one.elements)
    own = tuple(one for one in shown.findings if not one.code.startswith("seat."))
    return BoardReport(
        verdict=Verdict.FAIL if has_errors(findings) else Verdict.PASS,
        summary=shown.summary,
        claims=shown.claims,
        findings=worst_first([*findings, *own]),
        you=report.you,
        plans=tuple(one for one in report.plans if one.id == plan),
        plan=shown.plan,
    )


def _closed_view(item: ClosedItem) -> ItemView:
    asked = ItemView(id=item.id, author=item.author, to=item.addressee, text=item.text, until=item.claim)
    return replace(asked, status=item.outcome, answer=item.answer)


class Board:
    """One moment of a board. A plan is `sound` if it is known to pass on the design as it is now."""

    def __init__(self, store: Store, upkeep: Upkeep, stall_after: float = 0) -> None:
        self.cursor = store.cursor()
        self._files = upkeep.files
        self._seats, self._holdings = store.all(Seat), store.all(Holding)
        self._items, self._dependencies = store.all(Item), store.all(Dependency)
        self._plans = store.all(Proposal, status="waiting") if self._seats else []
        self._checks = store.all(Check)
        checked = {one.id for one in self._plans if upkeep.is_checked(store, one)}
        self._stale = {x.plan: x for x in self._checks if x.plan in checked and x.finding and not x.other}
        self._sound = {one.id: one for one in self._plans if one.id in checked - self._stale.keys()}
        self.says: dict[str, list[Say]] = {name: says_in(store, one) for name, one in self._sound.items()}
        self._long_ago = time.time() - 60 * stall_after
        self._span = f"{stall_after:g} minute{'' if stall_after == 1 else 's'}"

    def clashes(self) -> list[Finding]:
        return list(troubles.clashes(self._checks, self._sound))

    def report(self, is_current: bool) -> BoardReport:
        behind = [] if is_current else [Finding.of("seat.behind", "Not everything has been checked yet.")]
        findings = worst_first([*self._findings(), *behind])
        at_best = Verdict.PASS if is_current else Verdict.INCONCLUSIVE
        return BoardReport(
            verdict=Verdict.FAIL if has_errors(findings) else at_best,
            summary=self._line(findings),
            findings=findings,
            you=speaker(),
            cursor=str(self.cursor),
            seats=tuple(self._seat_view(one) for one in self._seats),
            plans=self._plan_views,
            items=tuple(map(self._item_view, sorted(self._items, key=lambda x: x.addressee != speaker()))),
        )

    def _findings(self) -> Iterator[Finding]:
        for plan, says in self.says.items():
            for say in says:
                is_yours = say.seat == speaker() and say.stance == "unsigned"
                fix = f"Read it with board(plan={plan}), then `post` sign or object." if is_yours else ""
                yield from blocking(plan, [say], fix=fix)
        yield from self.clashes()
        yield from (troubles.staleness(x, self._stale[x.id]) for x in self._plans if x.id in self._stale)
        yield from troubles.cycles(self._items, self._dependencies)
        yield from troubles.waits_on_absent(self._awaited, self._absent)
        attended = [one for one in self._items if one.addressee not in self._absent]
        yield from troubles.stalls(attended, self._long_ago, self._span)
        yield from troubles.overlaps(self._holdings, self._files)
        yield from troubles.absences(self._holdings, self._files)

    @cached_property
    def _awaited(self) -> dict[str, list[str]]:
        awaited: dict[str, list[str]] = {}
        for plan in self._plan_views:
            for seat in plan.needs:
                awaited.setdefault(seat, []).append(plan.id)
        for item in self._items:
            awaited.setdefault(item.addressee, []).append(item.id)
        return awaited

    @cached_property
    def _absent(self) -> dict[str, str]:
        return {
            one.name: "has retired" if one.retired else f"has made no call for over {self._span}"
            for one in self._seats
            if one.retired or (one.seen < self._long_ago and one.name != speaker())
        }

    def _seat_view(self, seat: Seat) -> SeatView:
        held = (one for one in self._holdings if one.seat == seat.name)
        return SeatView(
            name=seat.name,
            role=seat.role,
            status="retired" if seat.retired else "inactive" if seat.name in self._absent else None,
            claims=tuple(x.element if x.path == DEFAULT_PATH else f"{x.element} in {x.path}" for x in held),
            note="" if seat.retired else seat.note,
        )

    @cached_property
    def _plan_views(self) -> tuple[PlanView, ...]:
        return tuple(map(self._plan_view, self._plans))

    def _plan_view(self, plan: Proposal) -> PlanView:
        intent = one_line(patch_of(plan).intent[:MOST_CHARACTERS])
        shown = PlanView(id=plan.id, status="unchecked", author=plan.author, intent=intent)
        if plan.id not in self._sound:
            return replace(shown, status="stale") if plan.id in self._stale else shown
        needs, signed, objected = (
            tuple(one.seat for one in self.says[plan.id] if one.stance == stance)
            for stance in ("unsigned", "signed", "objected")
        )
        shown = replace(shown, status="objected" if objected else "open" if needs else "ready")
        return replace(shown, needs=needs, signed=signed, objected=objected)

    def _item_view(self, item: Item) -> ItemView:
        return ItemView(
            id=item.id,
            author=item.author,
            to=item.addressee,
            text=item.text,
            until=item.claim,
            status=item.verdict,
            waits_on=tuple(f"i{one.needs}" for one in self._dependencies if one.item == item.number),
        )

    def _line(self, findings: tuple[Finding, ...]) -> str:
        """Only names and ids, so that it can go into another agent's prompt as it is."""
        if not self._seats:
            return "This project has no seats. Start an agent's server as `rebut-mcp --seat NAME`."
        statuses, codes = Counter(one.status for one in self._plan_views), Counter(x.code for x in findings)
        plans = ", ".join(f"{number} {status}" for status, number in sorted(statuses.items()))
        waits = (
            f"{'you' if seat == speaker() else seat} ({listing(ids, most=3)})"
            for seat, ids in sorted(self._awaited.items(), key=lambda pair: (pair[0] != speaker(), pair[0]))
        )
        parts = [
            counted(sum(not one.retired for one in self._seats), "seat"),
            counted(len(self._plans), "plan") + (f" ({plans})" if plans else ""),
            counted(len(self._items), "open item"),
            *(counted(codes[x], noun) for x, noun in _COUNTED.items() if codes[x]),
        ]
        waiting = f" Waiting on {listing(waits, most=5)}." if self._awaited else ""
        return f"Board at cursor {self.cursor}: {', '.join(parts)}.{waiting}"
