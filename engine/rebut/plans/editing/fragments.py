"""The text of one operation, parsed on its own so that it can say nothing about its surroundings."""

import re
from dataclasses import replace
from textwrap import dedent

from rebut.lang.parser import parse
from rebut.model import declarations as d
from rebut.model import structure as s
from rebut.plans.editing.addresses import members_of
from rebut.plans.editing.splices import TOKEN
from rebut.report.findings import Finding, Span
from rebut.report.refusals import Refusal


def origin(number: int) -> str:
    """What stands for a file's name in a place within an operation's text."""
    return f"<op {number}>"


def place_in(text: str, position: int, file: str) -> Span:
    return Span(file, text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position))


def tidied(text: str) -> str:
    return dedent(text.replace("\r\n", "\n")).strip()


def parse_fragment(text: str, container: d.Declaration | None, number: int) -> list[d.Declaration]:
    """What `text` declares when it stands in `container`, or without one in a file."""
    file = origin(number)
    if container is None:
        return list(parse(text, file))
    _require_balance(text, file)
    keyword = "module" if isinstance(container, s.Module) else "machine"
    try:
        (block,) = parse(
            f"{'node' if isinstance(container, s.ElementDeclaration) else keyword} _ {{\n{text}\n}}", file
        )
    except Refusal as refusal:
        raise Refusal(*(_one_line_up(finding, text) for finding in refusal.findings)) from None
    return list(members_of(block))


def _require_balance(text: str, file: str) -> None:
    opened: list[int] = []
    for token in TOKEN.finditer(text):
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            opened.pop()
        elif token[0] == "}":
            message = "This `}` would close the container, which an operation's text cannot leave."
            fix = "Use one operation for each container."
            raise Refusal.of("patch.precondition", message, place_in(text, token.start(), file), fix)
    if opened:
        raise Refusal.of(
            "lang.syntax", "This `{` is never closed.", place_in(text, opened[-1], file), "Add `}`."
        )


def _one_line_up(finding: Finding, text: str) -> Finding:
    """The first and last lines that were parsed are not the operation's."""
    place = re.fullmatch(r"(.*):([0-9]+):([0-9]+)", finding.location)
    if not place:
        return finding
    span = Span(place[1], max(int(place[2]) - 1, 1), int(place[3]))
    if span.line > text.rstrip().count("\n") + 1:
        span = place_in(text, len(text.rstrip()), span.file)
        finding = replace(finding, message="The text ends in the middle of a declaration.")
    return replace(finding, location=f"{span}:{span.column}")
