"""Mermaid's `stateDiagram` and `stateDiagram-v2`."""

import html
import re
from collections.abc import Iterator

from rebut.formats.diagrams.diagram import Kind, Vertex, refused
from rebut.formats.diagrams.lines import Line, lines_of, machine_names, skip_block
from rebut.formats.diagrams.sketch import Mention, Sketch
from rebut.formats.diagrams.translation import translate
from rebut.model.declarations import Declaration
from rebut.report.findings import Span
from rebut.report.refusals import Errors

# What `rebut export` writes: on a final state that has a name, and in a diagram that must not be checked.
FINAL_CLASS = "rebut_final"
PICTURE_ONLY = "%% Picture only, not to be checked by Rebut"

_KINDS: dict[str, Kind] = {"choice": "choice", "fork": "fork", "join": "join"}

_WORD = r'(?:(?!%%)[^\s:;{}"<>-])++'
_ID = rf"{_WORD}(?:-{_WORD})*+"
_CLASS = r"(?::::[\w-]+)?"
# A semicolon inside a label is part of it, unless an arrow follows.
_END = r"\s*+(?:;?\s*+(?:%%.*)?$|;(?=[^;:]*-->))"
_BREAK = rf"(?:{_END}|\s*;|\s*(?=[{{}}]))"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_HEADER = _pattern(r"stateDiagram(?:-v2)?(?:\s*;|\s|$)")
_ARROW = _pattern(
    rf"(?P<source>{_ID}){_CLASS}\s*-->\s*(?P<target>{_ID}){_CLASS}(?:\s*:(?P<text>.*?)(?<!\s){_END}|{_BREAK})"
)
_STATE = _pattern(
    rf'state\s+(?:"[^"]*"\s*as\s+)?(?P<name>(?:(?!\[\[)[^\s:;{{}}"<>%])++){_CLASS}(?:\s+as\s+"[^"]*")?'
    rf"(?:\s*(?:<<|\[\[)(?P<kind>\w+)(?:>>|\]\]))?(?:\s*:(?P<text>.*?)(?<!\s){_END}|{_BREAK})"
)
_DESCRIPTION = _pattern(rf"(?P<name>{_ID}){_CLASS}(?:\s*:(?P<text>.*?)(?<!\s){_END}|{_BREAK})")
_NOTE = _pattern(rf"note\s+(?:left|right) of\s+(?P<name>{_ID})\s*(?P<text>:.*)?")
_DECORATION = _pattern(
    r"(?:%%|#|acc(?:Title|Descr)\s*:|(?:classDef|class|style|click)\s++(?!-->|:)|note\s+\").*"
    rf"|(?:direction\s+(?:TB|TD|BT|LR|RL)|hide empty description|scale\s+\d+\s+width){_BREAK}"
)


def read(data: bytes, file: str) -> list[Declaration]:
    lines = lines_of(data, file)
    if not is_state_diagram(lines):
        first = next(_after_preamble(lines), Line("", Span(file)))
        raise refused(f"`{file}` is not a state diagram.", first.span, "Begin it with `stateDiagram-v2`.")
    return read_diagram(lines, *machine_names(file, 1))


def is_state_diagram(lines: list[Line]) -> bool:
    first = next(_after_preamble(lines), None)
    return bool(first and _HEADER.match(first.text))


def read_diagram(lines: list[Line], name: str) -> list[Declaration]:
    if marked := next((line for line in lines if line.text.startswith(PICTURE_ONLY)), None):
        message = "This diagram is marked as a picture of a design that means more."
        raise refused(message, marked.span, "Check the design that it was exported from.")
    body = _after_preamble(lines)
    header, errors = next(body), Errors()
    reader = _Reader(Sketch(name, header.span), body)
    with errors.collect():
        reader.read(header.rest(len(header.text.split(";")[0].split()[0])))
    for line in body:
        with errors.collect():
            reader.read(line)
    errors.raise_if_any()
    return translate(reader.sketch.finish(reader.home))


def _after_preamble(lines: list[Line]) -> Iterator[Line]:
    """The lines but for front matter, comments and directives."""
    remaining, is_first = (line for line in lines if line.text), True
    for line in remaining:
        if is_first and line.text == "---":
            skip_block(line, remaining, "^---$")
        elif line.text.startswith("%%{") and "}%%" not in line.text:
            skip_block(line, remaining, "}%%")
        elif not line.text.startswith("%%"):
            is_first = False
            yield line


class _Reader:
    def __init__(self, sketch: Sketch, lines: Iterator[Line]) -> None:
        self.sketch, self._lines = sketch, lines
        self._declared = ""

    def read(self, line: Line) -> None:
        line.check_length()
        while line.text:
            line = self._statement(line)

    def home(self, vertex: Vertex, mentions: list[Mention]) -> Mention:
        """Mermaid draws a state in a composite that names it, even if the top level names it too.

        Its versions disagree where several do, so one that declares it or starts in it is preferred.
        """
        inner = [one for one in mentions if not one.is_at_top] or mentions[:1]
        home = next((one for one in inner if one.role != "named"), inner[-1])
        if other := next((one for one in inner if one.region is not home.region), None):
            message = f"`{vertex.name}` is one state, and lies {home.place}, not here."
            fix = "Give each state its own id, and draw an arrow in the state that holds both ends."
            self.sketch.remark("suspect", message, other.span, fix)
        return home

    def _statement(self, line: Line) -> Line:
        """Reads one statement, and gives what is left of the line."""
        text, span = line.text, line.span
        declared, self._declared = self._declared, ""
        if found := re.fullmatch(rf"class\s+({_ID})\s+{FINAL_CLASS};?", text):
            self.sketch.state(found[1], span, kind="end")
        elif found := _DECORATION.match(text):
            pass
        elif re.match(r"accDescr\s*\{", text):
            return skip_block(line, iter([line]) if "}" in text else self._lines, "}")
        elif found := _ARROW.match(text):
            self.sketch.arrow(found["source"], found["target"], _plain(found["text"]), span)
        elif found := _NOTE.fullmatch(text):
            if not found["text"]:
                return skip_block(line, self._lines, "^end note")
        elif found := _STATE.match(text) or _DESCRIPTION.match(text):
            self._state(found, line)
        elif text[0] == "{" and declared:
            self.sketch.open(declared, span)
        elif text[0] == "}":
            self.sketch.close(span)
        elif found := re.match(r"--(?:\s|$)", text):
            self.sketch.divide(span)
        elif text[0] != ";":
            raise line.not_understood("Mermaid", _advice(text))
        return line.rest(found.end() if found else 1)

    def _state(self, found: re.Match[str], line: Line) -> None:
        name, kind = found["name"], found.groupdict().get("kind") or ""
        if name == "[*]" or _HEADER.fullmatch(name) or (kind and kind.lower() not in _KINDS):
            raise line.not_understood(
                "Mermaid", "Mermaid has `<<choice>>`, `<<fork>>` and `<<join>>`." * bool(kind)
            )
        is_declaration = found.re is _STATE
        vertex = self.sketch.state(
            name, line.span, "declared" if is_declaration else "named", _KINDS.get(kind.lower())
        )
        self._declared = name * is_declaration
        if found["text"]:
            self.sketch.describe(vertex, _plain(found["text"]), line.span)


def _plain(text: str | None) -> str:
    """A label without its line breaks, entity codes and quotes."""
    text = re.sub(r"<br\s*/?>|\\n", " ", text or "", flags=re.IGNORECASE)
    text = re.sub(
        r"[#&](#?)(\w+);", lambda code: html.unescape(f"&{'#' * code[2].isdigit()}{code[2]};"), text
    )
    return re.sub(r'^"([^"]*)"$', r"\1", text.strip())


def _advice(text: str) -> str:
    if "-->" in text:
        return 'Write `a --> b: label`. An id has no spaces: declare `state "Long name" as id`.'
    return "An arrow is written `-->`." if re.search(r"[-=.]>|<-|→", text) else ""
