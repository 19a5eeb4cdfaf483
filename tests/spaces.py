"""Helpers for tests that compare searches."""

from rebut.explore.limits import Limits
from rebut.explore.search import Search
from rebut.model.system import Step, TransitionSystem
from rebut.model.terms import INT_LIMIT

ENGINES = ["interpreter", "native"]


def search(system, engine, keep_edges=True, **limits):
    return Search(system, Limits(runner=engine, **limits), keep_edges)


def contents(space):
    """All that a space says, as plain data. Arrays keep their types, and `first_use` its order."""
    edges = space.edges
    arrays = [space.parents, *((edges.offsets, edges.targets, edges.labels.astype(int)) if edges else ())]
    return {
        "counts": (len(space), space.initial, space.expanded, space.transitions, space.stop),
        "configurations": [space.configurations[number] for number in range(len(space))],
        "arrays": [(array.dtype, array.tolist()) for array in arrays],
        "labels": list(space.labels),
        "first_use": list(space.first_use.items()),
    }


def unbounded(memory, name):
    return memory.slot(name, -INT_LIMIT, INT_LIMIT)


def system_of(memory, *steps, start=()):
    """Each step is a `Step`, or a list of instructions."""
    steps = [step if isinstance(step, Step) else Step("step", tuple(step)) for step in steps]
    return TransitionSystem(tuple(memory.slots), Step("start", tuple(start)), tuple(steps))
