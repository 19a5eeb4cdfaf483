"""Lark's parser for the grammar: the source of the tables, and what explains an error."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from lark import Lark, Token
from lark.grammar import Rule
from lark.lark import PostLex
from lark.lexer import PatternStr, TerminalDef

from rebut.lang.syntax.lines import Lines
from rebut.lang.syntax.tables import CACHE, Reduction, Row, Tables, Terminal, grammar

STARTS = ("file", "lone_expression", "lone_property")


class _LineJoiner(PostLex):
    always_accept = ("_SEP",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        lines = Lines()
        return (token for token in stream if not lines.drops(token.value, token.type))


@cache
def lark_parser() -> Lark:
    with suppress(OSError):
        CACHE.mkdir(exist_ok=True)
    kept = str(CACHE / "lark.pickle")
    return Lark(grammar(), parser="lalr", start=list(STARTS), postlex=_LineJoiner(), cache=kept)


def tokens_of(text: str) -> list[Token]:
    """Of a text that parses."""
    return lark_parser().parse_interactive(text, "file").exhaust_lexer()


def generate() -> Tables:
    parser = lark_parser()
    runs = {start: parser.parse_interactive("", start).parser_state.parse_conf for start in STARTS}
    rows: dict[int, Row] = {
        number: {str(name): _reduction(to) if isinstance(to, Rule) else to for name, (_, to) in row.items()}
        for number, row in runs["file"].states.items()
    }
    in_order = sorted(
        parser.terminals, key=lambda t: (-t.priority, -t.pattern.max_width, -len(t.pattern.value), t.name)
    )
    terminals = [_terminal(one) for one in in_order]
    return Tables(
        rows=rows,
        ends={start: (one.start_state, one.end_state) for start, one in runs.items()},
        terminals=terminals,
        ignored="|".join(one.pattern for one in terminals if one.name in parser.lexer_conf.ignore),
        always_accepted=_LineJoiner.always_accept,
    )


def _terminal(terminal: TerminalDef) -> Terminal:
    pattern = terminal.pattern
    literal = pattern.value if isinstance(pattern, PatternStr) else ""
    return Terminal(str(terminal.name), pattern.to_regexp(), literal)


@cache
def _reduction(rule: Rule) -> Reduction:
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
    return Reduction(origin, size, method, tuple(picks), inlines_one, passes_through, wraps_one)
