"""The graph in few words: a line for each element, for all of them or for those around a focus."""

from collections.abc import Collection, Iterable, Iterator

from rebut.graph.elements import Element, Graph
from rebut.model.schemas import SCHEMA_SORTS
from rebut.model.structure import Component, ElementDeclaration
from rebut.model.structure_spelling import spell_bases, spell_block, spell_heading
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing

_INSIDE_A_LINE = ("Port", "Effect", "Subscription", *SCHEMA_SORTS)
_JOINTS = ("Edge", "Grant", "Waiver")


def lines(graph: Graph, elements: Iterable[Element]) -> tuple[str, ...]:
    return tuple(_line(graph, element) for element in elements if element.sort not in _INSIDE_A_LINE)


def _line(graph: Graph, element: Element) -> str:
    declaration = element.declaration
    own = tuple(
        member
        for member in declaration.members
        if not isinstance(member, ElementDeclaration) or member.sort in _INSIDE_A_LINE
    )
    if isinstance(declaration, Component):
        heading = f"{element.sort.lower()} {element.id}{spell_bases(declaration)}"
        return heading + spell_block(own) + _inherited(graph, element)
    ambiguous = element.container and len(graph.by_suffix.get(element.name, ())) > 1
    place = f" # in {element.container.id}" if element.container and ambiguous else ""
    return spell_heading(declaration) + spell_block(own) + place


def _inherited(graph: Graph, element: Element) -> str:
    clauses = graph.sheets.in_force(element) if graph.sheets and element.sort == "Contract" else ()
    notes = [f"{one.kind} {one.text} from {one.holder.id}" for one in clauses if one.holder is not element]
    return f" # inherited: {'; '.join(notes)}" if notes else ""


def focused(graph: Graph, focus: str, machines: Collection[str]) -> dict[Element, None]:
    """The element that `focus` names and all that is in it, or the nodes that behave as that machine."""
    named = graph.named(focus)
    if len(named) > 1:
        message = f"`{focus}` could be {listing((f'`{element.id}`' for element in named), 'or')}."
        raise Refusal.of("input.argument", message)
    if not named and focus not in machines:
        names = [*machines, *(one.name for one in graph.elements if one.sort not in _JOINTS)]
        raise Refusal.of("input.argument", f"Nothing is named `{focus}`.", fix=did_you_mean(focus, names))
    tops = set(named or (node for node in graph.of_sort("Node") if node.values.get("behaviour") == focus))
    return {element: None for element in graph.elements if not tops.isdisjoint(element.lineage())}


def neighbourhood(graph: Graph, centre: Collection[Element]) -> list[Element]:
    """The lines of `centre`, of what it refers to and of what refers to it. An edge brings both its ends."""
    near = {*centre, *(other for element in centre for other in _mentioned(element))}
    near |= {one for one in graph.elements if any(other in centre for other in _mentioned(one, sets=False))}
    near |= {other for one in near if one.sort in _JOINTS for other in _mentioned(one)}
    tops = {next(outer for outer in one.lineage() if outer.sort not in _INSIDE_A_LINE) for one in near}
    return [element for element in graph.elements if element in tops]


def _mentioned(element: Element, sets: bool = True) -> Iterator[Element]:
    for name, value in element.values.items():
        if isinstance(value, Element) and name != "parent":
            yield value
        elif sets and isinstance(value, dict):
            yield from (item for item in value if isinstance(item, Element))
