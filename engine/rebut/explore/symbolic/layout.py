"""Which variables hold the bits of each slot, and of each choice that a step makes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

from rebut.explore.symbolic.conservation import with_fewer_open_sums
from rebut.explore.symbolic.order import Relatedness, good_order
from rebut.model import terms as t
from rebut.model.programs import Assign, Instruction, Note, Pick, Program, instructions, terms_of
from rebut.model.system import TransitionSystem, resting_value
from rebut.model.terms import Slot

MOST_FIXED_BITS = 8  # a slot with a wider range gets only the bits that its values have needed
MOST_BITS_APART = 6  # wider slots that are compared or copied have their bits interleaved


class Window(NamedTuple):
    """The values that a slot has room for. Its bits hold the value less `low`."""

    low: int
    high: int

    @classmethod
    def first(cls, slot: Slot) -> Self:
        whole, rest = cls(slot.low, slot.high), resting_value(slot.low, slot.high)
        return whole if whole.width <= MOST_FIXED_BITS else cls(rest, rest).at_least(1, slot)

    @property
    def width(self) -> int:
        return (self.high - self.low).bit_length()

    def at_least(self, width: int, slot: Slot) -> Self:
        return type(self)(self.low, max(self.high, min(slot.high, self.low + (1 << width) - 1)))

    def stretched(self, value: int, slot: Slot) -> Self:
        """With room for `value`, and half as many bits again, so that a slot is widened seldom."""
        width = self.width + max(1, self.width // 2)
        if value < self.low:
            return type(self)(max(slot.low, min(value, self.high + 1 - (1 << width))), self.high)
        return self.at_least(max(width, (value - self.low).bit_length()), slot)


@dataclass(frozen=True)
class Field:
    """The variables of a slot, lowest bit first. Each is followed by its value after a step.

    A lane holds one choice of a step, and lies among the bits of the slot that the choice goes into.
    """

    window: Window
    variables: list[int]
    lanes: list[list[int]]


NO_SLOT = Slot(-1, 0, 0, "")
"""Has the lanes of the choices that no assignment follows."""


class Layout:
    """What is settled once for a system, however wide its slots turn out to be."""

    def __init__(self, system: TransitionSystem) -> None:
        related = Relatedness(system)
        order = with_fewer_open_sums(good_order(len(system.slots), [*related.ties]), system)
        self._order = [NO_SLOT, *(system.slots[index] for index in order)]
        self._flows = [[system.slots[index] for index in flow] for flow in related.flows if len(flow) > 1]
        self._lanes: Counter[Slot] = Counter()
        self._lane_width: dict[Slot, int] = {}
        self.anchors: dict[int, Slot] = {}
        """By the identity of an instruction that chooses: the slot whose lanes it uses."""
        for step in (system.start, *system.steps):
            self._lanes |= Counter(self._anchor_choices(step.body, system.has_unknowns))

    def upside_down(self) -> "Layout":
        turned = copy(self)
        turned._order = [NO_SLOT, *reversed(self._order[1:])]
        return turned

    def _anchor_choices(self, program: Program, has_unknowns: bool) -> Iterator[Slot]:
        next_written, goes_into = NO_SLOT, dict[t.Term, Slot]()
        for instruction in reversed(list(instructions(program))):
            if isinstance(instruction, Assign):
                target = instruction.target
                if isinstance(target, Slot):
                    next_written = goes_into[target] = target
                if target in goes_into:
                    read = (one for one in t.subterms(instruction.value) if isinstance(one, t.Local))
                    goes_into |= dict.fromkeys(read, goes_into[target])
            for width in _choice_widths(instruction, has_unknowns):
                near = goes_into.get(instruction.target) if isinstance(instruction, Pick) else None
                anchor = self.anchors.setdefault(id(instruction), near or next_written)
                self._lane_width[anchor] = max(width, self._lane_width.get(anchor, 0))
                yield anchor

    def fields(self, windows: Mapping[Slot, Window]) -> tuple[dict[Slot, Field], int]:
        """The field of each slot from the top down, and how many variables they take."""
        windows = {NO_SLOT: Window(0, 0), **windows}
        fields, numbers = dict[Slot, Field](), count()
        for group in self._interleaved(windows):
            fields |= {one: Field(windows[one], [], [[] for _ in range(self._lanes[one])]) for one in group}
            height = max(max(windows[slot].width, self._lane_width.get(slot, 0)) for slot in group)
            for bit, slot in ((bit, slot) for bit in reversed(range(height)) for slot in group):
                for lane in fields[slot].lanes if bit < self._lane_width.get(slot, 0) else ():
                    lane.insert(0, next(numbers))
                if bit < windows[slot].width:
                    fields[slot].variables.insert(0, next(numbers))
                    next(numbers)
        return fields, next(numbers)

    def _interleaved(self, windows: Mapping[Slot, Window]) -> list[list[Slot]]:
        companions = {slot: frozenset([slot]) for slot in self._order}
        for flow in self._flows:
            wide = [companions[slot] for slot in flow if windows[slot].width > MOST_BITS_APART]
            joined = frozenset[Slot]().union(*wide)
            companions |= dict.fromkeys(joined, joined)
        groups: dict[frozenset[Slot], list[Slot]] = {}
        for slot in self._order:
            groups.setdefault(companions[slot], []).append(slot)
        return list(groups.values())


def _choice_widths(instruction: Instruction, has_unknowns: bool) -> list[int]:
    if isinstance(instruction, Pick):
        return [Window(instruction.target.low, instruction.target.high).width]
    if isinstance(instruction, Note) or not has_unknowns:
        return []
    return [1 for part in t.subterms(next(terms_of((instruction,)))) if isinstance(part, t.Unknown)]
