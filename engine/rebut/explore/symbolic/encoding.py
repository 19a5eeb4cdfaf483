"""Configurations as assignments to the variables of diagrams."""

from collections.abc import Mapping, Sequence

from rebut.explore.symbolic.diagrams import Bdd, Budget, Diagrams
from rebut.explore.symbolic.layout import Layout, Window
from rebut.explore.symbolic.words import Arithmetic, Word
from rebut.model.system import Configuration
from rebut.model.terms import Slot


class Encoding:
    def __init__(self, layout: Layout, windows: Mapping[Slot, Window], budget: Budget) -> None:
        self.slots, self.anchors = list(windows), layout.anchors
        self.fields, variables = layout.fields(windows)
        self.diagrams = Diagrams(variables, budget)
        self.arithmetic = Arithmetic(self.diagrams)
        self.width = sum(window.width for window in windows.values())
        self.bits = {slot: self.variables(field.variables) for slot, field in self.fields.items()}

    def variables(self, numbers: Sequence[int]) -> tuple[Bdd, ...]:
        return tuple(map(self.diagrams.variable, numbers))

    def decode(self, window: Window, bits: Sequence[Bdd]) -> Word:
        word = self.arithmetic.narrowed(self.arithmetic.unsigned(bits), 0, window.high - window.low)
        return self.arithmetic.add(word, self.arithmetic.constant(window.low)) if window.low else word

    def encode(self, window: Window, word: Word) -> tuple[Bdd, ...]:
        offset = self.arithmetic.subtract(word, self.arithmetic.constant(window.low)) if window.low else word
        return offset.sized(window.width)

    def only(self, configuration: Configuration) -> Bdd:
        """The set of one configuration. It is empty if a value is outside its window."""
        cube = self.diagrams.true
        for slot, field in reversed(self.fields.items()):
            offset = configuration[slot.index] - field.window.low if slot.index >= 0 else 0
            if not 0 <= offset <= field.window.high - field.window.low:
                return self.diagrams.false
            for place, bit in enumerate(self.bits[slot]):
                cube &= bit if offset >> place & 1 else ~bit
        return cube

    def one_of(self, configurations: Bdd) -> Configuration:
        """A member of a set that is not empty, and always the same one."""
        assignment = configurations.pick_cube()
        assert assignment is not None
        return tuple(
            field.window.low + sum(1 << place for place, one in enumerate(field.variables) if assignment[one])
            for field in map(self.fields.__getitem__, self.slots)
        )

    def count(self, configurations: Bdd) -> int:
        return self.diagrams.count(configurations, self.width)
