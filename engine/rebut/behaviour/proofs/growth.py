"""Tells, from the start of a search, that there is no point in waiting for its end.

This only picks the engine. No verdict rests on it.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import gcd

from rebut.behaviour.exploration import Exploration
from rebut.explore import interpreter
from rebut.explore.space import NOWHERE, Space
from rebut.explore.traces import Hop, Run
from rebut.model.programs import terms_of
from rebut.model.system import Configuration, TransitionSystem
from rebut.model.terms import INT_LIMIT, TOO_LARGE, Slot, subterms

SAMPLE = 200
LONGEST_LOOP = 1000
EARLIER_VISITS = 32
MOST_LOOPS = 16
MOST_TERMS = 30_000


def is_int(slot: Slot) -> bool:
    return max(-slot.low, slot.high) >= INT_LIMIT


def has_ints(system: TransitionSystem) -> bool:
    return any(map(is_int, system.slots))


def is_small_enough(system: TransitionSystem) -> bool:
    """For the solver: to write down more would take longer than solving may."""
    terms = (part for step in system.steps for term in terms_of(step.body) for part in subterms(term))
    return not any(islice(terms, MOST_TERMS, None))


def sample(space: Space) -> list[int]:
    """The numbers of the first configurations, and of some from all over the rest."""
    spread = range(len(space) - 1, 0, -(len(space) // SAMPLE + 1))
    return sorted({*range(min(len(space), SAMPLE)), *spread})


def is_endless(exploration: Exploration) -> bool:
    """Whether an `int` has overflowed, or a loop that moves one can turn more often than states are kept."""
    space = exploration.space
    if not has_ints(space.system) or not len(space):
        return False
    if TOO_LARGE in exploration.halts("limit"):
        return True
    if space.stop is None:
        return False
    ints = [slot.index for slot in space.system.slots if is_int(slot)]

    def growth(number: int) -> tuple[int, int]:
        first, this = space.configurations[0], space.configurations[number]
        return max(abs(this[index] - first[index]) for index in ints), number

    laps, ends = exploration.limits.max_states, (max(sample(space), key=growth), len(space) - 1)
    loops = (loop for end in dict.fromkeys(ends) for loop in islice(_loops(space, end, laps), MOST_LOOPS))
    return any(_still_turns(exploration, loop, laps) for loop in loops)


def _loops(space: Space, end: int, laps: int) -> Iterator[Run]:
    """Stretches of the way to `end` that change nothing but `int`s, and use none up: one a direction."""
    way = [end]
    while len(way) < LONGEST_LOOP and space.parents[way[-1]] != NOWHERE:
        way.append(int(space.parents[way[-1]]))
    finite = [slot.index for slot in space.system.slots if not is_int(slot)]
    passed, visits = [space.configurations[number] for number in way], dict[Configuration, list[int]]()
    directions: set[tuple[int, ...]] = set()
    for earlier, before in enumerate(passed):
        alike = visits.setdefault(tuple(before[index] for index in finite), [])
        for later in (one for one in reversed(alike[-EARLIER_VISITS:]) if _lasts(before, passed[one], laps)):
            stride = _difference(passed[later], before)
            common = gcd(*stride)
            if (direction := tuple(step // common for step in stride)) not in directions:
                directions.add(direction)
                yield Run(way[earlier], tuple(Hop(None, number) for number in reversed(way[later:earlier])))
        alike.append(earlier)


def _lasts(before: Configuration, after: Configuration, laps: int) -> bool:
    pairs = zip(before, after, strict=True)
    return all(abs(new) >= abs(old) or abs(new) > laps * abs(new - old) for old, new in pairs)


def _still_turns(exploration: Exploration, loop: Run, laps: int) -> bool:
    """Whether the loop would go on in the same direction, were it to have turned `laps` times."""
    first, last = (exploration.space.configurations[number] for number in (loop.start, loop.end))
    stride = _difference(last, first)
    here = far = tuple(value + laps * step for value, step in zip(last, stride, strict=True))
    for move in exploration.moves(loop):
        run = interpreter.Run(here, list(move.choices))
        try:
            if not run.execute(move.label.step.body):
                return False
        except interpreter.Halted:
            return False
        here = tuple(run.slots)
    return sum(step * again for step, again in zip(stride, _difference(here, far), strict=True)) > 0


def _difference(after: Sequence[int], before: Sequence[int]) -> list[int]:
    return [new - old for new, old in zip(after, before, strict=True)]
