"""What can be seen to happen in a region of a machine's space, in words that another version shares."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from rebut.behaviour.exploration import Exploration
from rebut.explore.space import Mask
from rebut.model import types as ty
from rebut.model.system import Label
from rebut.model.terms import Slot
from rebut.model.values import Value
from rebut.plans.surveys import Region
from rebut.plans.weakening.pairs import StateKey, states_of

Fact = TypeVar("Fact", bound=Hashable)


def in_all(regions: Sequence[Region], facts: Callable[[Region], Iterable[Fact]]) -> list[Fact]:
    first, *others = (dict.fromkeys(facts(region)) for region in regions)
    return [fact for fact in first if all(fact in other for other in others)]


def active_states(region: Region) -> Iterator[StateKey]:
    exploration = region.exploration
    for key, (_, state) in states_of(exploration.chart).items():
        if state.path and (exploration.where(state.active) & region.configurations).any():
            yield key


def stable(exploration: Exploration) -> Mask:
    """Where nothing urgent is left, so that events, faults and other machines get their turn."""
    graph = exploration.graph
    hurried = graph.edges(lambda label: label.step.is_hurried)
    return ~graph.left_by(hurried) & exploration.expanded


def resting_states(region: Region) -> Iterator[StateKey]:
    return active_states(Region(region.exploration, region.configurations & stable(region.exploration)))


def starts(region: Region) -> Region:
    return Region(region.exploration, region.configurations & region.exploration.initial)


def labels_leaving(region: Region) -> list[Label]:
    exploration = region.exploration
    return exploration.labels_of(region.configurations[exploration.graph.sources])


def transitions_fired(exploration: Exploration, labels: Iterable[Label]) -> Iterator[str]:
    elements = {transition.mark: transition.element for transition in exploration.chart.transitions}
    return (elements[mark] for label in labels for mark in label.fired)


def values_taken(region: Region, variable: str) -> Iterator[tuple[str, str]]:
    """Each part of a variable, such as one cell of an array, with each value that it has."""
    configurations = region.exploration.space.configurations
    for name, part in _parts(variable, region.exploration.chart.variables[variable]):
        columns = [
            configurations.column(cell)[region.configurations]
            for cell in part.cells
            if isinstance(cell, Slot)
        ]
        rows = np.unique(columns[0])[:, None] if len(columns) == 1 else np.unique(np.array(columns).T, axis=0)
        yield from ((name, ty.show(part.type, tuple(row))) for row in rows.tolist())


def _parts(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    match value.type:
        case ty.Array(index):
            names = [f"{name}[{ty.show(index, key)}]" for key in ty.members(index)]
        case ty.Set(element):
            names = [f"({ty.show(element, key)} in {name})" for key in ty.members(element)]
        case ty.Record(fields):
            names = [f"{name}.{field}" for field, _ in fields]
        case ty.Queue():
            names = [f"len({name})"]
        case _:
            yield name, value
            return
    for inner, part in zip(names, value.parts, strict=False):
        yield from _parts(inner, part)
