"""Text to declarations, with every syntax error reported at once."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput

from rebut.collector import collector_paused
from rebut.lang.syntax.advice import LONGEST_ADVISED, error_position, explain
from rebut.lang.syntax.driver import Driver, Rejected
from rebut.lang.syntax.lines import LineJoiner
from rebut.lang.syntax.mappings import MappingBuilder
from rebut.model.declarations import Declaration, Property
from rebut.model.expressions import Expr
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

MOST_SYNTAX_ERRORS = 20
MOST_REREAD = 400_000  # characters, in search of advice and of further errors


def parse(text: str, file: str) -> tuple[Declaration, ...]:
    if lone := re.search(r"\r[^\r\n]", text):  # a comment would run on past it, and hide what follows
        span = Span(file, text.count("\n", 0, lone.start()) + 1)
        message = "A line ends in a carriage return alone."
        raise Refusal.of("input.encoding", message, span, "Save the file with LF or CRLF line ends.")
    return tuple(_parse(text, file, "file"))


def parse_expression(text: str, origin: str) -> Expr:
    expr: Expr = _parse(text.strip(), origin, "lone_expression")
    return expr


def parse_property(text: str, origin: str) -> Property:
    property_: Property = _parse(text.strip(), origin, "lone_property")
    return property_


def tokens_of(text: str) -> list[Token]:
    """Of a text that parses."""
    return _parser().parse_interactive(text, "file").exhaust_lexer()


@cache
def _parser() -> Lark:
    folder = Path(__file__).parent
    grammar = "\n".join(file.read_text(encoding="utf-8") for file in sorted(folder.glob("grammar/*.lark")))
    # The tables take a second to build, so they are kept beside the bytecode.
    tables = folder / "__pycache__" / "grammar.tables"
    with suppress(OSError):
        tables.parent.mkdir(exist_ok=True)
    return Lark(
        grammar,
        parser="lalr",
        start=["file", "lone_expression", "lone_property"],
        postlex=LineJoiner(),
        cache=str(tables),
    )


@cache
def _driver(start: str) -> Driver:
    return Driver(_parser(), start)


@collector_paused()
def _parse(text: str, file: str, start: str) -> Any:
    builder = MappingBuilder(parse_expression)
    try:
        built = _driver(start).run(text, file, builder)
    except Rejected:
        _syntax_errors(text, file, start).raise_if_any()
        raise
    builder.errors.raise_if_any()
    return built


def _first_error(text: str, start: str) -> UnexpectedInput | None:
    try:
        _parser().parse(text, start)
    except UnexpectedInput as error:
        return error
    return None


def _syntax_errors(text: str, file: str, start: str) -> Errors:
    """Explains an error, blanks what it spoils, and parses again for the next."""
    errors = Errors()
    error, attempts = _first_error(text, start), iter(range(max(MOST_REREAD // (len(text) + 1), 1), 0, -1))
    for _ in range(MOST_SYNTAX_ERRORS):
        if error is None:
            break
        position = error_position(error, text)
        line_start = text.rfind("\n", 0, position) + 1
        before, (line, newline, after) = text[:line_start], text[line_start:].partition("\n")

        def gets_past(rewritten: str, before: str = before, after: str = newline + after) -> bool:
            if not next(attempts, 0):
                return False
            attempt = before + rewritten + after
            later = _first_error(attempt, start)
            return later is None or error_position(later, attempt) > len(before + rewritten)

        errors.add(explain(error, _parser(), text, file, gets_past))
        if len(line) > LONGEST_ADVISED:
            break
        text = before + _blanked(line + newline + after)
        goes_on = start == "file" and after.strip() and next(attempts, 0)
        error = _first_error(text, start) if goes_on else None
        if error and not line_start + len(line) < error_position(error, text) < len(text.rstrip()):
            break  # what is left is an echo of the blanking
    return errors


def _blanked(text: str) -> str:
    """`text` without its first line, nor the rest of any bracket which that line opens."""
    depth, kept = 0, ""
    for token in re.finditer(r'"(?:[^"\\\n]|\\.)*+"?|#.*|[{}\n]', text):
        if token[0] == "\n" and depth == 0:
            return kept + re.sub(r".", " ", text[len(kept) : token.start()]) + text[token.start() :]
        if token[0] == "}" and depth == 0:
            kept += "}"
        else:
            depth += {"{": 1, "}": -1}.get(token[0], 0)
    return ""
