"""Text to declarations, with every syntax error reported at once."""

import re
from typing import Any

from rebut.collector import collector_paused
from rebut.lang.syntax.driver import Rejected, run
from rebut.lang.syntax.mappings import MappingBuilder
from rebut.model.declarations import Declaration, Property
from rebut.model.expressions import Expr
from rebut.report.findings import Span
from rebut.report.refusals import Refusal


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


@collector_paused()
def _parse(text: str, file: str, start: str) -> Any:
    builder = MappingBuilder(parse_expression)
    try:
        built = run(start, text, file, builder)
    except Rejected:
        from rebut.lang.syntax.errors import syntax_errors

        syntax_errors(text, file, start).raise_if_any()
        raise
    builder.errors.raise_if_any()
    return built
