"""A run that the solver gave, taken again on the interpreter and kept as a search that saw nothing else."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, pairwise

import numpy as np

from rebut.behaviour.exploration import Exploration
from rebut.explore import interpreter
from rebut.explore.plain import PlainConfigurations
from rebut.explore.space import NOWHERE, Edges, Space, Stop
from rebut.model.system import Configuration, Label, TransitionSystem

MOST_RUNS = 300_000  # of steps, since the interpreter counts its way to a choice


class _DoesNotReplay(Exception):
    """It may pass 2^62, or make a choice that is too far to count to."""


def replayed(like: Exploration, run: Sequence[Configuration]) -> Exploration | None:
    """With the steps that halt where it ends. None unless the interpreter takes every step."""
    system, runs = like.space.system, count()

    def pulse() -> None:
        if next(runs) > MOST_RUNS:
            raise _DoesNotReplay

    try:
        _way_to(run[0], interpreter.initial(system, pulse))
        labels = [_way_to(to, interpreter.successors(system, here, pulse)) for here, to in pairwise(run)]
    except _DoesNotReplay:
        return None
    halting: dict[Label, None] = {}
    with suppress(_DoesNotReplay):
        for label, after, _ in interpreter.successors(system, run[-1], pulse):
            if after is None:
                halting[label] = None
    return Exploration(like.chart, _chain(system, run, labels, list(halting)), (), like.limits)


def _way_to(wanted: Configuration, successors: Iterable[interpreter.Successor]) -> Label:
    """One without doubt, if there is one."""
    doubtful = []
    for label in (label for label, after, _ in successors if after == wanted):
        if not label.doubts:
            return label
        doubtful.append(label)
    if not doubtful:
        raise _DoesNotReplay
    return doubtful[0]


def _chain(
    system: TransitionSystem, run: Sequence[Configuration], labels: list[Label], halting: list[Label]
) -> Space:
    first_use: dict[Label, int] = {}
    for position, label in enumerate(labels + halting):
        first_use.setdefault(label, min(position, len(labels)))
    used = list(first_use)
    edges = Edges(
        offsets=np.array([*range(len(run)), len(labels) + len(halting)], np.int64),
        targets=np.array([*range(1, len(run)), *[NOWHERE] * len(halting)], np.int32),
        labels=np.array([used.index(label) for label in labels + halting], np.int32),
    )
    return Space(
        system=system,
        configurations=PlainConfigurations(run),
        parents=np.arange(NOWHERE, len(labels), dtype=np.int32),
        initial=1,
        expanded=len(run),
        transitions=len(labels),
        labels=used,
        first_use=first_use,
        edges=edges,
        stop=Stop.STATES,
    )
