"""The Mermaid and PlantUML state diagrams that are fenced in a Markdown file."""

from collections.abc import Iterator

from markdown_it import MarkdownIt

from rebut.formats import mermaid, plantuml
from rebut.formats.diagrams.diagram import refused
from rebut.formats.diagrams.lines import Line, machine_names, raw_lines, trimmed
from rebut.formats.files import Files
from rebut.model.declarations import Declaration
from rebut.report.findings import Span
from rebut.report.refusals import each

Fence = tuple[str, list[Line]]


def read(data: bytes, file: str, files: Files) -> list[Declaration]:
    fences = [fence for fence in _fences(raw_lines(data, file), file) if _is_state_diagram(*fence)]
    if not fences:
        fix = "Rebut reads a fence marked `mermaid` that holds a `stateDiagram`, or one marked `plantuml`."
        raise refused(f"`{file}` has no state diagram.", Span(file), fix)

    def read_fence(named: tuple[str, Fence]) -> list[Declaration]:
        name, (language, lines) = named
        if language == "mermaid":
            return mermaid.read_diagram(lines, name)
        return plantuml.read_diagrams(lines, name, files)

    machines = each(read_fence, zip(machine_names(file, len(fences)), fences, strict=True))
    return [declaration for machine in machines for declaration in machine]


def _is_state_diagram(language: str, lines: list[Line]) -> bool:
    if language == "mermaid":
        return mermaid.is_state_diagram(lines)
    return language in ("plantuml", "puml") and plantuml.is_state_diagram(lines)


def _fences(source: list[str], file: str) -> Iterator[Fence]:
    # Indented code is off, because documentation sites indent their fences under tabs and admonitions.
    for token in MarkdownIt().disable(["code", "inline"]).parse("\n".join(source)):
        if token.type == "fence" and token.map and (words := token.info.lower().split()):
            lines = []
            for index, text in enumerate(token.content.removesuffix("\n").split("\n"), token.map[0] + 1):
                margin = source[index].rfind(text.strip()) if text.strip() else 0
                lines.append(trimmed(text.strip(), Span(file, index + 1, max(margin, 0) + 1)))
            yield words[0].strip("{.}"), lines
