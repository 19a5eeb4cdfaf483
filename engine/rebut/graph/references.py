"""Resolves the names in a graph. One that means nothing is recorded on its element, for a rule to report."""

from collections.abc import Collection

from rebut.graph.elements import Element, Graph
from rebut.graph.types import SORTS
from rebut.report.wording import did_you_mean, listing

MOST_HINTS = 25  # each one is a search through every name


class Resolver:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._hints = 0

    def resolve(self, holder: Element, text: str, sorts: Collection[str]) -> Element | None:
        """What is declared nearest to `holder` wins. Beyond that, any unambiguous suffix of an id will do."""
        by_id = self._graph.by_id
        outer = holder.container
        while outer:
            if (near := by_id.get(f"{outer.id}.{text}")) and near.sort in sorts:
                return near
            outer = outer.container
        if (top := by_id.get(text)) and top.sort in sorts:
            return top
        named = self._graph.by_suffix.get(text) or self._graph.named(text)
        fitting = [element for element in named if element.sort in sorts]
        if len(fitting) == 1:
            return fitting[0]
        holder.include("unresolved", self._complaint(text, sorts, fitting, named))
        return None

    def _complaint(
        self, text: str, sorts: Collection[str], fitting: list[Element], named: list[Element]
    ) -> str:
        if fitting:
            return f"`{text}` could be {listing((f'`{element.id}`' for element in fitting), 'or')}."
        wanted = "element" if len(sorts) == len(SORTS) else listing(map(str.lower, sorts), "or")
        if named:
            return f"`{text}` is no {wanted}, but the {named[0].sort.lower()} `{named[0].id}`."
        self._hints += 1
        hint = ""
        if self._hints <= MOST_HINTS:
            length = text.count(".") + 1
            names = {
                ".".join(element.parts[-max(length, 2 if element.sort == "Port" else 1) :])
                for sort in sorts
                for element in self._graph.of_sort(sort)
            }
            hint = did_you_mean(text, names)
        return f"No {wanted} is named `{text}`. {hint}".strip()
