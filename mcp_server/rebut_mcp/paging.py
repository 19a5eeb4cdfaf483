"""Cuts any report into pages that fit an agent's context, without knowing what is in it.

A report is a tree, and its pieces are the largest subtrees that are small enough to keep whole. A page is
a run of pieces, inside as much of the tree as holds them. An object that is cut repeats its short fields
on every page, so each page has the verdict, and each part of a long witness has its finding's code.
"""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

from rebut.report.refusals import Refusal
from rebut.report.reports import to_json

MOST_REPLY_BYTES = 8000
MOST_PIECE_BYTES = 2500
MOST_REPEATED_BYTES = 1000
TEXT_PIECE = 200  # characters, of up to 12 bytes each once escaped
REPORTS_KEPT = 8
LEAST_SAVED_BYTES = 150  # it takes about 80 to say what is left out

Json = dict[str, Any]
Route = tuple[Any, ...]
"""The keys and indices that lead to a piece. In a long text, the last is where the piece starts."""


@dataclass(frozen=True)
class Page:
    """`totals` counts the report's lists. `partial` says, by JSON pointer, what is shown only in part."""

    totals: dict[str, int]
    partial: dict[str, str]
    next: str = ""


@dataclass(frozen=True)
class Abridgement:
    """What a reply leaves out, and the `cursor` that gives the whole report."""

    left_out: str
    cursor: str


class Pager:
    """Keeps the latest long reports, so that turning a page does not repeat a search."""

    def __init__(self) -> None:
        self._kept: dict[str, _Book] = {}

    def first_page(self, report: Json) -> Json:
        return report if size(report) <= MOST_REPLY_BYTES else self._keep(report).page(0)

    def abridged(self, report: Json) -> Json:
        """Without the runs that show covers to hold: they are good news, and most of a passing report."""
        if "claims" not in report:
            return report
        claims = [
            {key: value for key, value in claim.items() if (key, claim["verdict"]) != ("witness", "covered")}
            for claim in report["claims"]
        ]
        if size(report["claims"]) - size(claims) < LEAST_SAVED_BYTES:
            return report
        note = Abridgement("witnesses of covered claims", f"{self._keep(report).name}-0")
        return {**report, "claims": claims, "abridged": to_json(note)}

    def _keep(self, report: Json) -> "_Book":
        book = _Book(report)
        self._kept.pop(book.name, None)
        self._kept = dict([*self._kept.items(), (book.name, book)][-REPORTS_KEPT:])
        return book

    def holds(self, cursor: str) -> bool:
        return cursor.partition("-")[0] in self._kept

    def page_at(self, cursor: str) -> Json:
        name, _, start = cursor.partition("-")
        book = self._kept.get(name)
        if book is None or not start.isdecimal() or not int(start[:18]) < len(book.routes):
            message = "The cursor is not one of this report's. The design may have changed."
            raise Refusal.of("input.argument", message, fix="Call again without `cursor`.")
        return book.page(int(start[:18]))


def size(value: Any) -> int:
    """Measured with spaces and escapes, so that it holds however a client writes the JSON again."""
    return len(json.dumps(value))


class _Book:
    def __init__(self, report: Json) -> None:
        self.report = report
        self.name = hashlib.sha256(json.dumps(report).encode()).hexdigest()[:10]
        self.routes = list(_routes(report))
        self._repeats: dict[int, set[str]] = {}

    def page(self, start: int) -> Json:
        ends = range(start + 1, min(len(self.routes), start + MOST_REPLY_BYTES // 3) + 1)
        fitting = bisect_right(ends, MOST_REPLY_BYTES, key=lambda end: size(self._between(start, end)))
        return self._between(start, start + max(fitting, 1))

    def _between(self, start: int, end: int) -> Json:
        partial: dict[str, str] = {}
        shown = self._part(self.report, self.routes[start:end], "", partial)
        totals = {key: len(value) for key, value in self.report.items() if isinstance(value, list)}
        cursor = f"{self.name}-{end}" if end < len(self.routes) else ""
        return {**shown, "page": to_json(Page(totals, dict(sorted(partial.items())), cursor))}

    def _part(self, value: Any, routes: list[Route], pointer: str, partial: dict[str, str]) -> Any:
        """As much of `value` as the routes lead to, noting in `partial` where that is not all."""
        if routes == [()]:
            return value
        first, last = routes[0][0], routes[-1][0]
        if isinstance(value, str):
            shown: Any = value[first : last + TEXT_PIECE]
        else:
            parts = {
                key: self._part(value[key], [route[1:] for route in group], f"{pointer}/{key}", partial)
                for key, group in groupby(routes, key=lambda route: route[0])
            }
            if isinstance(value, list):
                shown = list(parts.values())
            else:
                if id(value) not in self._repeats:
                    self._repeats[id(value)] = _repeated(value)
                parts = {key: value[key] for key in self._repeats[id(value)]} | parts
                shown = {key: parts[key] for key in value if key in parts}
        if len(shown) < len(value) and pointer:
            extent = f"{len(shown)} fields" if isinstance(value, dict) else f"[{first}:{first + len(shown)}]"
            partial[pointer] = f"{extent} of {len(value)}"
        return shown


def _routes(value: Any, route: Route = ()) -> Iterator[Route]:
    if not isinstance(value, str | list | dict) or size(value) <= MOST_PIECE_BYTES:
        yield route
    elif isinstance(value, str):
        yield from ((*route, start) for start in range(0, len(value), TEXT_PIECE))
    else:
        keys: Iterable[Any] = range(len(value)) if isinstance(value, list) else _reading_order(value)
        for key in keys:
            yield from _routes(value[key], (*route, key))


def _reading_order(fields: Json) -> list[str]:
    """Small fields, then findings, then the rest by size: `missing` should not wait behind a witness."""

    def rank(key: str) -> int:
        return min(size(fields[key]), MOST_REPEATED_BYTES) if key == "findings" else size(fields[key])

    return sorted(fields, key=rank)


def _repeated(fields: Json) -> set[str]:
    sizes = {key: len(key) + size(v) for key, v in fields.items() if not isinstance(v, list | dict)}
    shortest = sorted(sizes, key=sizes.__getitem__)
    totals = accumulate(sizes[key] for key in shortest)
    return {key for key, total in zip(shortest, totals, strict=True) if total <= MOST_REPEATED_BYTES}
