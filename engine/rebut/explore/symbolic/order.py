"""An order of the slots that keeps together those that steps relate. The size of a diagram hangs on it."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean, median

from rebut.model import terms as t
from rebut.model.programs import Assign, Assume, Branch, Program
from rebut.model.system import TransitionSystem

Tie = frozenset[int]
"""The indices of slots that belong together."""

HUB = 8  # a slot with this many times the usual number of ties belongs with no other in particular
LARGEST_TIE = 24
ROUNDS_OF_FORCE = 20


class Relatedness:
    """`ties` join what a step writes to all that this depends on, and `flows` only to what it is made of."""

    def __init__(self, system: TransitionSystem) -> None:
        self.ties: dict[Tie, None] = {}
        self.flows: dict[Tie, None] = {}
        self._leaves: dict[int, tuple[Tie, list[t.Local]]] = {}
        # What ends every step is an observer's. It is followed once, or it would tie everything together.
        uses = Counter(id(instruction) for step in system.steps for instruction in step.body)
        shared = {key for key, count in uses.items() if count >= max(len(system.steps), 2)}
        own = [tuple(one for one in step.body if id(one) not in shared) for step in system.steps]
        once = [tuple(one for one in step.body if id(one) in shared) for step in system.steps[:1]]
        for program in (system.start.body, *own, *once):
            self._locals: dict[t.Local, Tie] = {}
            self._follow(program, frozenset())

    def _follow(self, program: Program, control: Tie) -> None:
        for instruction in program:
            match instruction:
                case Assume(condition):
                    control |= self._sources(condition)
                    self.ties[control] = None
                case Branch(condition, then, otherwise):
                    for branch in (then, otherwise):
                        self._follow(branch, control | self._sources(condition))
                case Assign(t.Local() as local, value):
                    self._locals[local] = self._locals.get(local, frozenset()) | self._sources(value)
                case Assign(slot, value):
                    flow = self._sources(value) | {slot.index}
                    self.flows[flow] = self.ties[flow] = self.ties[flow | control] = None

    def _sources(self, term: t.Term) -> Tie:
        if id(term) not in self._leaves:  # every step shares the terms of an observer
            parts = list(t.subterms(term))
            self._leaves[id(term)] = _indices(parts), [part for part in parts if isinstance(part, t.Local)]
            for part in parts:
                if isinstance(part, t.Apply) and t.parts(part.left) == t.parts(part.right) == ():
                    self.flows[_indices([part.left, part.right])] = None
        slots, locals_ = self._leaves[id(term)]
        return slots.union(*(self._locals.get(local, ()) for local in locals_))


def _indices(terms: list[t.Term]) -> Tie:
    return frozenset(term.index for term in terms if isinstance(term, t.Slot))


def good_order(slots: int, every_tie: list[Tie]) -> list[int]:
    """The hubs, and then the rest in whichever of a few orders stretches the ties least."""
    degrees = Counter(slot for tie in every_tie if len(tie) > 1 for slot in tie)
    usual = median(degrees.values()) if degrees else 0
    hubs = [slot for slot in range(slots) if degrees[slot] > HUB * usual]
    without_hubs = dict.fromkeys(tie.difference(hubs) for tie in every_tie)
    ties = [sorted(tie) for tie in without_hubs if 1 < len(tie) <= LARGEST_TIE]
    declared = sorted(set(range(slots)).difference(hubs))
    candidates = (one for start in (declared, _grown(declared, ties)) for one in _forced(start, ties))
    return hubs + min(candidates, key=lambda order: _stretch(order, ties))


def _stretch(order: list[int], ties: list[list[int]]) -> int:
    place = {slot: number for number, slot in enumerate(order)}.__getitem__
    return sum(max(map(place, tie)) - min(map(place, tie)) for tie in ties)


def _grown(slots: list[int], ties: list[list[int]]) -> list[int]:
    """Next comes always the slot whose ties are most nearly complete."""
    ties_of = defaultdict(list)
    for tie in ties:
        for slot in tie:
            ties_of[slot].append(tie)
    pull = dict.fromkeys(slots, 0.0)
    waiting = [(0.0, slot) for slot in slots]
    order = []
    while waiting:
        if pull.pop(slot := heapq.heappop(waiting)[1], None) is None:
            continue
        order.append(slot)
        for tie in ties_of[slot]:
            for other in filter(pull.__contains__, tie):
                pull[other] += 1 / (len(tie) - 1) / len(ties_of[other])
                heapq.heappush(waiting, (-pull[other], other))
    return order


def _forced(order: list[int], ties: list[list[int]]) -> Iterator[list[int]]:
    """FORCE (Aloul, Markov and Sakallah): each slot moves to the mean of the centres of its ties."""
    for _ in range(ROUNDS_OF_FORCE):
        yield order
        place = {slot: number for number, slot in enumerate(order)}
        centres = defaultdict(list)
        for tie in ties:
            centre = sum(map(place.__getitem__, tie)) / len(tie)
            for slot in tie:
                centres[slot].append(centre)
        wanted = {slot: fmean(centres.get(slot) or [place[slot]]) for slot in order}
        if order == (order := sorted(order, key=wanted.__getitem__)):
            return
