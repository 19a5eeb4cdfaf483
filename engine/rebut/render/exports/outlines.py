"""What there is to draw of the application graph. Arrows run the way that calls do."""

from collections.abc import Iterator
from dataclasses import dataclass

from rebut.graph.elements import Element, Graph

_BOXED = ("Scope", "Node", "Route", "Store")


@dataclass(frozen=True)
class Box:
    """Without a `sort` it is a topic, or something else outside that an effect names."""

    id: str
    name: str
    sort: str = ""
    inside: tuple["Box", ...] = ()


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    label: str = ""
    is_effect: bool = False


class Outline:
    def __init__(self, graph: Graph) -> None:
        boxed = [element for element in graph.elements if element.sort in _BOXED]
        self._ids = {element: f"n{number}" for number, element in enumerate(boxed, 1)}
        self._outside: dict[str, Box] = {}
        self._held: dict[Element | None, list[Element]] = {}
        for element in boxed:
            scopes = (outer for outer in element.lineage() if outer.sort == "Scope" and outer is not element)
            self._held.setdefault(next(scopes, None), []).append(element)
        links = (link for element in graph.elements for link in self._links(element))
        self.links = [link for link in dict.fromkeys(links) if link.source and link.target]
        self.boxes = [*self._boxes(None), *self._outside.values()]

    def _boxes(self, scope: Element | None) -> tuple[Box, ...]:
        held = self._held.get(scope, ())
        return tuple(Box(self._ids[one], one.name, one.sort, self._boxes(one)) for one in held)

    def _links(self, element: Element) -> Iterator[Link]:
        values = element.values
        match element.sort:
            case "Route":
                yield Link(self._id(element), self._id(values.get("handler")))
            case "Edge" if provider := values.get("provider"):
                yield Link(self._id(values.get("consumer")), self._id(provider), provider.name)
            case "Node":
                yield from (Link(self._id(element), self._id(used)) for used in element.all("depends"))
            case "Effect" if target := values.get("target"):
                yield Link(self._id(element), self._id(target), values["kind"], is_effect=True)
            case "Subscription":
                yield Link(self._id(values["topic"]), self._id(element), "on", is_effect=True)

    def _id(self, end: Element | str | None) -> str:
        """Of the box that holds `end`."""
        if isinstance(end, str):
            return self._outside.setdefault(end, Box(f"x{len(self._outside) + 1}", end)).id
        holders = (outer for outer in (end.lineage() if end else ()) if outer.sort != "Scope")
        return next((self._ids[outer] for outer in holders if outer in self._ids), "")
