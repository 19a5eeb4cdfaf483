"""Runs lark's parse tables straight into a builder.

Lark's own loop makes an object for each token and a tree for each rule, which on a large design takes longer
than all the checks together. This one only accepts or rejects: lark still explains a rejection.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from typing import Any
from unicodedata import normalize

from lark import Lark
from lark.grammar import Rule
from lark.lexer import PatternStr

from rebut.lang.syntax.lines import LineJoiner, Lines
from rebut.model.limits import MAX_DEPTH, too_deep
from rebut.report.findings import Span

_MOST_PENDING = 50 * MAX_DEPTH  # no rule is as long as 50, so this many unfinished parts lie too deep
_END, _NOTHING = "$END", "nothing"

Item = tuple[Any, int, int, int]
"""What has been built, where its text starts and ends, and how deeply it is nested."""


class Rejected(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Reduction:
    """`picks` holds the position of each child and whether it is a list to splice in, or None for a gap.

    A rule without a `method` gives its children to the rule around it.
    """

    origin: str
    size: int
    method: str
    picks: tuple[tuple[int, bool] | None, ...]
    inlines_one: bool
    passes_through: bool
    wraps_one: bool


@cache
def _reduction(rule: Rule) -> _Reduction:
    options, symbols = rule.options, iter(enumerate(rule.expansion))
    picks: list[tuple[int, bool] | None] = []
    for is_gap in options.empty_indices or [False] * len(rule.expansion):
        position, symbol = (0, None) if is_gap else next(symbols)
        if symbol is None:
            picks.append(None)
        elif options.keep_all_tokens or not getattr(symbol, "filter_out", False):
            picks.append((position, not symbol.is_term and symbol.name.startswith("_")))
    origin, size = str(rule.origin.name), len(rule.expansion)
    method = "" if origin.startswith("_") else str(rule.alias or origin)
    inlines_one = options.expand1 and not rule.alias
    passes_through = size == 1 and picks == [(0, not method)] and (inlines_one or not method)
    wraps_one = size == 1 and picks == [(0, False)] and not method
    return _Reduction(origin, size, method, tuple(picks), inlines_one, passes_through, wraps_one)


class Driver:
    def __init__(self, parser: Lark, start: str) -> None:
        self._parser = parser
        self._table = parser.parse_interactive("", start).parser_state.parse_conf
        self._states: dict[int, tuple[dict[str, Any], Any, dict[str, str]]] = {}

    def _state(self, number: int) -> tuple[dict[str, Any], Any, dict[str, str]]:
        """Its actions, which are states to go to or reductions, and the scanner for what it accepts."""
        row = self._table.states[number]
        actions = {str(name): _reduction(to) if isinstance(to, Rule) else to for name, (_, to) in row.items()}
        accepted = frozenset(name for name in (*actions, *LineJoiner.always_accept) if name.isupper())
        self._states[number] = state = (actions, *_scanner(self._parser, accepted))
        return state

    def run(self, text: str, file: str, builder: object) -> Any:
        states, lines = self._states, Lines()
        line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        stack = [self._state(self._table.start_state)]
        items: list[Item] = []
        end = 0
        while True:
            actions, scan, keywords = stack[-1]
            match = scan(text, end)
            start, end = match.span(kind := match.lastgroup)
            token = text[start:end]
            if kind == "NAME":
                kind, token = keywords.get(token, kind), normalize("NFC", token)
            elif kind == _NOTHING and end == len(text):
                kind = _END
            if lines.drops(token, kind):
                continue
            while type(action := actions.get(kind)) is _Reduction:
                if action.size:
                    del stack[-action.size :]
                if not action.passes_through:
                    _reduce(action, items, builder, file, line_starts)
                number = stack[-1][0][action.origin]
                if number == self._table.end_state and kind == _END:
                    return items[-1][0]
                stack.append(states.get(number) or self._state(number))
                actions = stack[-1][0]
            if action is None:
                raise Rejected
            if len(items) > _MOST_PENDING:
                raise too_deep(Span(file, bisect_right(line_starts, start)))
            stack.append(states.get(action) or self._state(action))
            items.append((token, start, end, 0))


def _reduce(rule: _Reduction, items: list[Item], builder: object, file: str, line_starts: list[int]) -> None:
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
def _scanner(parser: Lark, accepted: frozenset[str]) -> tuple[Any, dict[str, str]]:
    """Matches the next token as lark's contextual lexer would, and lists the keywords among names."""
    in_order = sorted(
        parser.terminals, key=lambda t: (-t.priority, -t.pattern.max_width, -len(t.pattern.value), t.name)
    )
    terminals = [terminal for terminal in in_order if terminal.name in accepted]
    words = (t for t in terminals if isinstance(t.pattern, PatternStr) and t.pattern.value.isidentifier())
    keywords = {t.pattern.value: t.name for t in words} if "NAME" in accepted else {}
    tokens = (f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in terminals if t.name not in keywords.values())
    ignored = (t.pattern.to_regexp() for t in in_order if t.name in parser.lexer_conf.ignore)
    # The last alternative always matches, so no token is ever sought inside a comment.
    return re.compile(rf"(?:{'|'.join(ignored)})*(?:{'|'.join(tokens)}|(?P<{_NOTHING}>))").match, keywords
