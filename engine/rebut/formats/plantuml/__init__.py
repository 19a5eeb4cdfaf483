"""PlantUML's state diagrams."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rebut.formats.diagrams.diagram import Kind, Vertex, refused
from rebut.formats.diagrams.lines import Line, lines_of, machine_names, skip_block
from rebut.formats.diagrams.sketch import Mention, Sketch
from rebut.formats.diagrams.translation import translate
from rebut.formats.files import Files
from rebut.formats.plantuml.preprocessor import Preprocessor, blocks
from rebut.model.declarations import Declaration
from rebut.report.findings import Span
from rebut.report.refusals import Errors, each

_POINTS = ("entrypoint", "exitpoint", "inputpin", "outputpin", "expansioninput", "expansionoutput")
_KINDS: dict[str, Kind] = {
    "start": "start",
    "end": "end",
    "choice": "choice",
    "junction": "choice",
    "fork": "fork",
    "join": "join",
    "history": "history",
    "history*": "deep history",
    **dict.fromkeys(_POINTS, "point"),
}
# Any other stereotype only selects a style.
_UNREAD_KINDS = ("terminate", "parent_alias")


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_ID = r'(?:\w++(?:\.\w++)*+|"[^"]++")'
_END = rf"\[\*\]|{_ID}?\[H\*?\]|==+\w+==+|{_ID}"
_LOOK = r"(?:\s*+(?:<<[^<>]*+>>|\[\[.*?\]\]|##(?:\[\w+\])?\w*+|#[\w$#|/\\.-]++(?:[:;][\w#.]++)*+;?|\$\w++))*+"
_SHAFT = r"-++(?:\[[^\]]*\])?(?:(?:left|right|up|down|le?|ri?|do?|u)(?=[-\[<>]))?(?:\[[^\]]*\])?-*+"
_TEXT = r"\s*(?::(?P<text>.*))?"
_ARROW = _pattern(
    rf"(?P<left>{_END})(?P<left_look>{_LOOK})\s*(?P<arrow>x?{_SHAFT}>(?:o(?=\s))?|o?<{_SHAFT}(?:x(?=\s))?)"
    rf"\s*(?P<right>{_END})(?P<right_look>{_LOOK}){_TEXT}"
)
_STATE = _pattern(
    rf"state\s+(?P<first>{_ID})(?:\s+as\s+(?P<second>{_ID}))?(?P<look>{_LOOK})"
    rf"(?:\s*(?P<opens>\{{|begin)\s*(?P<closes>\}})?|{_TEXT})"
)
_DESCRIPTION = _pattern(rf"(?P<name>{_ID})\s*:(?P<text>.*)")
_NOTE_NAME = _pattern(r'note\s+(?:".*"\s+)?as\s+(\w+).*')
_NOTE_LINK = _pattern(r"(\w++)\s*+<?[.-]++(?:\w*+(?:\[[^\]]*\])?[.-]++)?>?\s*+(\w+)")
_ALIGNED = r"(?:(?:left|right|center)\s+)?"
_DECORATION = _pattern(
    rf"(?:skinparam|skin|scale|hide|show|title|caption|mainframe|set\s+separator|{_ALIGNED}(?:header|footer))\s.*"
    r'|(?:left to right|top to bottom) direction|note\s+".*|note\s[^:]*:.*|<style>.*</style>'
)
_BLOCKS = {
    _pattern(r'note\s[^:"]*\{'): r"^\}$",
    _pattern(r'note\s[^:"]*'): r"^end ?note$",
    _pattern(r"legend(?:\s+(?:top|bottom|left|right|center))*"): r"^end ?legend$",
    _pattern(rf"title|{_ALIGNED}(?:header|footer)"): r"^end ?(?:title|header|footer)$",
    _pattern(r"<style>(?!.*</style>).*"): r"</style>$",
}
_MARKUP = _pattern(r"\\[nlrt]|</?(?:[biusw]|color|size|font|back)(?:[: ][^<>]*)?>|<&[\w-]+>|\*\*")


def read(data: bytes, file: str, files: Files) -> list[Declaration]:
    return read_diagrams(lines_of(data, file), machine_names(file, 1)[0], files)


def is_state_diagram(lines: list[Line]) -> bool:
    return any(re.match(r"state\s|\[\*\]|[^:']*>\s*\[\*\]", line.text[:200], re.IGNORECASE) for line in lines)


def read_diagrams(lines: list[Line], name: str, files: Files) -> list[Declaration]:
    """A diagram is named by its `@startuml`, or else by `name`."""
    found = list(blocks(lines))

    def read_block(numbered: tuple[int, list[Line]]) -> list[Declaration]:
        number, block = numbered
        title = re.fullmatch(r'@startuml(?:\s+"?|\(id=)([^"()]+)[")]?', block[0].text)
        return _read_diagram(block, title[1] if title else name + f"_{number}" * (len(found) > 1), files)

    return [declaration for machine in each(read_block, enumerate(found, 1)) for declaration in machine]


def _read_diagram(block: list[Line], name: str, files: Files) -> list[Declaration]:
    errors, sketch = Errors(), Sketch(name, block[0].span)
    lines = list(Preprocessor(files, errors).expand(block))
    errors.raise_if_any()
    reader = _Reader(sketch, remaining := iter(lines))
    for line in remaining:
        with errors.collect():
            reader.read(line)
    errors.raise_if_any()
    if not is_state_diagram(lines):
        message = "With no `[*]` and no `state`, PlantUML draws this as a sequence diagram."
        sketch.remark("suspect", message, block[0].span)
    return translate(sketch.finish(_home))


def _home(vertex: Vertex, mentions: list[Mention]) -> Mention:
    """A state lies where it is first declared, or else where it is first named."""
    declared = [one for one in mentions if one.role in ("declared", "opened")]
    for other in declared:
        if other.region is not declared[0].region and not other.is_at_top:
            message = (
                f"`{vertex.name}` is declared here, and in another place on line {declared[0].span.line}."
            )
            raise refused(message, other.span, 'Give each its own id: `state "Name" as id`.')
    return (declared or mentions)[0]


class _Reader:
    def __init__(self, sketch: Sketch, lines: Iterator[Line]) -> None:
        self._sketch, self._lines = sketch, lines
        self._notes: set[str] = set()

    def read(self, line: Line) -> None:
        text, span = line.text, line.span
        if (link := _NOTE_LINK.fullmatch(text)) and self._notes.intersection(link.groups()):
            return
        if found := _ARROW.fullmatch(text):
            self._arrow(found, span)
        elif found := _STATE.fullmatch(text):
            self._state(found, span)
        elif found := _DESCRIPTION.fullmatch(text):
            vertex = self._sketch.state(self._id(found["name"], span), span)
            self._describe(vertex, found["text"], span)
        elif re.fullmatch(r"\}|end ?state", text, re.IGNORECASE):
            self._sketch.close(span)
        elif re.fullmatch(r"--+|\|\|+", text):
            self._sketch.divide(span)
        elif text:
            self._skip_decoration(line)

    def _skip_decoration(self, line: Line) -> None:
        if note := _NOTE_NAME.fullmatch(line.text):
            self._notes.add(note[1])
        if closing := next((end for start, end in _BLOCKS.items() if start.fullmatch(line.text)), None):
            skip_block(line, self._lines, closing)
        elif re.fullmatch(r"skinparam\b.*\{", line.text, re.IGNORECASE):
            depth = 1
            while depth and (inner := next(self._lines, None)):
                depth += inner.text.count("{") - inner.text.count("}")
            if depth:
                raise refused("This `skinparam` is never closed.", line.span)
        elif not _DECORATION.fullmatch(line.text):
            raise line.not_understood("PlantUML")

    def _arrow(self, found: re.Match[str], span: Span) -> None:
        ends = [self._id(found[side], span) for side in ("left", "right")]
        is_layout = "hidden" in found["arrow"].lower()
        if not is_layout:
            source, target = ends[::-1] if "<" in found["arrow"] else ends
            self._sketch.arrow(source, target, _MARKUP.sub(" ", found["text"] or ""), span)
        for name, side in zip(ends, ("left", "right"), strict=True):
            kind = "fork" if found[side].startswith("==") else _kind(found[f"{side}_look"], span)
            if (kind or is_layout) and not name.endswith("]"):
                self._sketch.state(name, span, kind=kind)

    def _state(self, found: re.Match[str], span: Span) -> None:
        first, second = found["first"], found["second"]
        written, shown = (second, first) if second and not second.startswith('"') else (first, second or "")
        if shown.startswith('"$'):
            raise refused(f"Rebut does not read the special state {shown}.", span)
        name = self._id(written, span)
        vertex = self._sketch.state(name, span, "declared", _kind(found["look"], span))
        self._describe(vertex, found["text"] or "", span)
        if found["opens"] and not found["closes"]:
            self._sketch.open(name, span)

    def _describe(self, vertex: Vertex, text: str, span: Span) -> None:
        for row in filter(None, text.split("\\n")):
            self._sketch.describe(vertex, _MARKUP.sub(" ", row).strip(), span)

    def _id(self, written: str, span: Span) -> str:
        """`A.B` is the state `B`, declared inside `A`."""
        if written.startswith('"'):
            return written.replace('"', "")
        parts = written.strip("=").split(".")
        for outer, inner in pairwise(parts):
            self._sketch.nest(outer, inner.partition("[")[0], span)
        return parts[-1]


def _kind(look: str, span: Span) -> Kind | None:
    stereotypes = [one.strip().lower() for one in re.findall(r"<<([^<>]*)>>", look)]
    if unread := next((one for one in stereotypes if one in _UNREAD_KINDS), None):
        raise refused(f"Rebut does not read `<<{unread}>>`, which changes what the machine does.", span)
    return next((_KINDS[one] for one in stereotypes if one in _KINDS), None)
