"""The elements of a graph, and the ways to name them."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from rebut.model.contracts import Stipulation
from rebut.model.spelling import spell_path
from rebut.model.structure import ElementDeclaration
from rebut.report.findings import Span

if TYPE_CHECKING:
    from rebut.graph.contracts.sheets import Sheets

Set = Mapping[Any, None]
"""A set is the keys of a dict, so that its order never depends on a hash."""
EMPTY: Set = MappingProxyType({})


class Element:
    """`values` holds what formulas read: the structure, and the attributes that are set."""

    __slots__ = ("container", "declaration", "id", "name", "sort", "values")

    def __init__(self, declaration: ElementDeclaration, container: "Element | None", name: str) -> None:
        self.declaration = declaration
        self.container = container
        self.sort: str = declaration.sort
        self.name = name
        self.id: str = f"{container.id}.{name}" if container else name
        self.values: dict[str, Any] = {"parent": container}

    def __repr__(self) -> str:
        return f"<{self.sort} {self.id}>"

    @property
    def span(self) -> Span:
        return self.declaration.span

    @property
    def parts(self) -> tuple[str, ...]:
        return (*self.container.parts, self.name) if self.container else (self.name,)

    def all(self, attribute: str) -> Mapping["Element", None]:
        found: Set = self.values.get(attribute) or EMPTY
        return found

    def include(self, attribute: str, item: Any) -> None:
        self.values.setdefault(attribute, {})[item] = None

    def lineage(self) -> Iterator["Element"]:
        """Itself, and then whatever it is declared in."""
        element: Element | None = self
        while element:
            yield element
            element = element.container

    def answers_to(self, text: str) -> bool:
        return self.id == text or self.id.endswith(f".{text}")


def spellings(text: str) -> tuple[str, str, str]:
    """An id as it was given, without quotes or space around arrows, and without its keyword too."""
    bare = re.sub(r"\s*->\s*", "->", text.strip().replace('"', ""))
    return text, bare, re.sub(r"(^|\.)(effect|route|edge) +", r"\1", bare)


class Graph:
    def __init__(self) -> None:
        self.elements: dict[Element, None] = {}
        self.by_id: dict[str, Element] = {}
        self.by_sort: dict[str, dict[Element, None]] = {}
        self.stipulations: dict[Element, list[Stipulation]] = {}
        self.sheets: Sheets | None = None  # the same, typed, if there are any and the graph is whole

    def add(self, element: Element) -> None:
        self.elements[element] = None
        self.by_sort.setdefault(element.sort, {})[element] = None
        first = self.by_id.setdefault(element.id, element)
        if first is not element:
            element.values["redeclares"] = first

    def of_sort(self, sort: str) -> Mapping[Element, None]:
        return self.elements if sort == "Element" else self.by_sort.get(sort, EMPTY)

    @cached_property
    def by_suffix(self) -> dict[str, list[Element]]:
        """To be read only once every element is there."""
        index: dict[str, list[Element]] = {}
        for element in self.by_id.values():
            suffix, outer = element.name, element.container
            index.setdefault(suffix, []).append(element)
            while outer:
                suffix, outer = f"{outer.name}.{suffix}", outer.container
                index.setdefault(suffix, []).append(element)
        return index

    def named(self, text: str) -> list[Element]:
        """What `text` may mean: an id or a suffix of one, or an element as its declaration begins."""
        for spelling in spellings(text):
            if spelling in self.by_id:
                return [self.by_id[spelling]]
            if spelling in self.by_suffix:
                return self.by_suffix[spelling]
        return []

    def short_parts(self, element: Element) -> tuple[str, ...]:
        """The shortest suffix that names it alone. What lies in a node keeps the node's name."""
        parts = element.parts
        inside = [outer for outer in element.lineage() if outer.sort != "Scope"]
        for length in range(max(len(inside), 1), len(parts)):
            if len(self.by_suffix.get(".".join(parts[-length:]), ())) == 1:
                return parts[-length:]
        return parts

    def short_name(self, element: Element) -> str:
        return ".".join(self.short_parts(element))

    def spelling(self, element: Element) -> str:
        """How a design would name it."""
        return spell_path(self.short_parts(element))

    @cached_property
    def is_whole(self) -> bool:
        """Whether each name means one element. If not, the graph may lack what its author meant."""
        return len(self.by_id) == len(self.elements) and not any(
            "unresolved" in element.values for element in self.elements
        )
