"""Runs lark's parse tables straight into a builder.

Lark's own loop makes an object for each token and a tree for each rule, which on a large design takes longer
than all the checks together. This one only accepts or rejects: lark still explains a rejection.
"""

import re
from bisect import bisect_right
from functools import cache
from typing import Any
from unicodedata import normalize

from rebut.lang.syntax.lines import Lines
from rebut.lang.syntax.tables import Reduction, tables
from rebut.model.limits import MAX_DEPTH, too_deep
from rebut.report.findings import Span

_MOST_PENDING = 50 * MAX_DEPTH  # no rule is as long as 50, so this many unfinished parts lie too deep
_END, _NOTHING = "$END", "nothing"

Item = tuple[Any, int, int, int]
"""What has been built, where its text starts and ends, and how deeply it is nested."""


class Rejected(Exception):
    pass


def run(start_symbol: str, text: str, file: str, builder: object) -> Any:
    (first, last), lines = tables().ends[start_symbol], Lines()
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    stack = [_state(first)]
    items: list[Item] = []
    end = 0
    while True:
        actions, scan, literals = stack[-1]
        match = scan(text, end)
        start, end = match.start("_"), match.end()
        token = text[start:end]
        kind = literals[token] if (group := match.lastgroup) == "_" else group
        if kind == "NAME":
            kind, token = literals.get(token, kind), normalize("NFC", token)
        elif kind == _NOTHING and end == len(text):
            kind = _END
        if lines.drops(token, kind):
            continue
        while type(action := actions.get(kind)) is Reduction:
            if action.size:
                del stack[-action.size :]
            if not action.passes_through:
                _reduce(action, items, builder, file, line_starts)
            number = stack[-1][0][action.origin]
            if number == last and kind == _END:
                return items[-1][0]
            stack.append(_state(number))
            actions = stack[-1][0]
        if action is None:
            raise Rejected
        if len(items) > _MOST_PENDING:
            raise too_deep(Span(file, bisect_right(line_starts, start)))
        stack.append(_state(action))
        items.append((token, start, end, 0))


def _reduce(rule: Reduction, items: list[Item], builder: object, file: str, line_starts: list[int]) -> None:
    """Replaces the items that `rule` covers by one. An item without text ends at 0."""
    if rule.wraps_one:
        built, start, end, depth = items[-1]
        items[-1] = [built], start, end, depth
        return
    first = len(items) - rule.size
    _, start, end, depth = items[first] if rule.size else (None, 0, 0, 0)
    for _, item_start, item_end, item_depth in items[first + 1 :]:
        if item_end:
            start, end = start if end else item_start, item_end
            depth = item_depth if item_depth > depth else depth
    children: list[Any] = []
    for pick in rule.picks:
        if pick is None:
            children.append(None)
        elif not pick[1]:
            children.append(items[first + pick[0]][0])
        elif children:
            children += items[first + pick[0]][0]
        else:
            children = items[first + pick[0]][0]  # a repetition grows in place
    built = children
    if rule.inlines_one and len(children) == 1:
        built = children[0]
    elif rule.method:
        line = bisect_right(line_starts, start)
        span = Span(file, line, start - line_starts[line - 1] + 1, start, end)
        if (depth := depth + 1) > MAX_DEPTH:
            raise too_deep(span)
        built = getattr(builder, rule.method)(span, *children)
    items[first:] = ((built, start, end, depth),)


@cache
def _state(number: int) -> tuple[dict[str, Any], Any, dict[str, str]]:
    """Its actions, and the scanner for what it accepts."""
    row = tables().rows[number]
    return row, *_scanner(frozenset(name for name in (*row, *tables().always_accepted) if name.isupper()))


@cache
def _scanner(accepted: frozenset[str]) -> tuple[Any, dict[str, str]]:
    """Matches the next token as lark's contextual lexer would. A literal has no group, so it is looked up."""
    terminals = [one for one in tables().terminals if one.name in accepted]
    tokens = "|".join(
        one.pattern if one.literal else f"(?P<{one.name}>{one.pattern})"
        for one in terminals
        if not (one.literal.isidentifier() and "NAME" in accepted)
    )
    # The last alternative always matches, so no token is ever sought inside a comment.
    pattern = re.compile(rf"(?:{tables().ignored})*(?P<_>)(?:{tokens}|(?P<{_NOTHING}>))")
    return pattern.match, {one.literal: one.name for one in terminals if one.literal}
