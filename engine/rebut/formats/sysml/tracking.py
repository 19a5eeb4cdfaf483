"""Which attributes a machine can keep track of. Wherever this is in doubt, it cannot."""

from collections.abc import Iterator
from itertools import combinations

from rebut.formats.diagrams.diagram import Vertex
from rebut.formats.sysml.actions import Assign
from rebut.formats.sysml.elements import Element
from rebut.formats.sysml.model import Model, is_attribute
from rebut.formats.sysml.states import Gathered


def assigns_of(found: Gathered) -> list[Assign]:
    """Those that run as part of a step."""
    hooks = (assigns for _, assigns in (*found.entries, *found.exits))
    return [assign for assigns in (*hooks, *(edge.assigns for edge in found.edges)) for assign in assigns]


def own_attributes(model: Model, machine: Element) -> dict[str, Element]:
    return {one.name: one for one in model.members(machine) if is_attribute(one)}


def tracked(model: Model, machine: Element, found: Gathered) -> dict[str, Element]:
    """The attributes whose names can mean nothing else, and that only the machine's own steps change."""
    own, assigns = own_attributes(model, machine), assigns_of(found)
    visible = _around(model, machine) | own
    assigned = {assign.target[-1] for assign in assigns}
    accounted = {*(assign.element for assign in assigns), *visible.values()}
    lost = {
        *found.shadowing,
        *_meant_otherwise(model, machine, found, visible),
        *(name for element, names in model.writes if element not in accounted for name in names),
        *(one.target[-1] for one in assigns if len(one.target) > 1 or one.target[0] == one.hidden),
        *_raced(model, found),
    }

    def is_safe(name: str, attribute: Element) -> bool:
        is_bound = attribute.has("=", "constant") and not attribute.has("default") and name not in assigned
        neighbours = attribute.parent.body if attribute.parent and name not in own else []
        is_shared = any(one.keyword in ("perform", "action") and not one.is_definition for one in neighbours)
        return is_bound or not (found.unread or is_shared or attribute.has("in", "inout"))

    return {name: one for name, one in visible.items() if name not in lost and is_safe(name, one)}


def _around(model: Model, state: Element) -> dict[str, Element]:
    """Further out than the state's owner, something inherited may hide a name that is not unique."""
    return {
        one.name: one
        for holder in [*state.outwards()][:0:-1]
        for one in holder.body
        if is_attribute(one) and (holder is state.parent or model.is_unique(one.name))
    }


def _meant_otherwise(
    model: Model, machine: Element, found: Gathered, visible: dict[str, Element]
) -> Iterator[str]:
    """What is inherited was written elsewhere, where a name may stand for another attribute."""
    own = own_attributes(model, machine)
    for holder in {one.parent for one in found.members if one.parent and machine not in one.outwards()}:
        there = _around(model, holder)
        for name, attribute in visible.items():
            if there.get(name) is not (None if name in own else attribute):
                yield name


def _raced(model: Model, found: Gathered) -> Iterator[str]:
    """What two regions may write in one step, in an order that SysML leaves open."""
    places: list[tuple[Vertex, set[str] | None, Assign]] = [
        (state, None, assign) for state, assigns in (*found.entries, *found.exits) for assign in assigns
    ]
    for edge in found.edges:
        signals = model.kinds_of(edge.written.signal[0]) if edge.written.is_on_signal else set()
        places += (
            (edge.source, None if edge.source.kind == "start" else signals, one) for one in edge.assigns
        )
    places = [place for place in places if any(outer.parallel for outer in place[0].outwards())]
    for (here, signals_here, a), (there, signals_there, b) in combinations(places, 2):
        coincide = signals_here is None or signals_there is None or signals_here & signals_there
        if coincide and a.conflicts(b) and here.parallel_between(there):
            yield from (a.target[-1], b.target[-1])
