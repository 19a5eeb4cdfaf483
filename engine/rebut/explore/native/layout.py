"""How a configuration is packed into 64-bit words, and how the packing widens as values grow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rebut.model.system import Configuration
from rebut.model.terms import Slot

Rows = NDArray[np.uint64]
"""Packed configurations, one a row."""

WORD_BITS = 64
MOST_FIXED_BITS = 16  # a slot with a wider range gets only the bits that its values have needed
PATIENCE = 8  # when this many slots have outgrown their fields, the rest are expected to


@dataclass(frozen=True, slots=True)
class Field:
    """Holds a slot's value, less `base`, in `width` bits of one word."""

    slot: Slot
    word: int
    shift: int
    width: int
    base: int

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def can_overflow(self) -> bool:
        return self.base > self.slot.low or self.base + self.mask < self.slot.high

    def read(self, rows: Rows) -> NDArray[np.int64]:
        values = rows[:, self.word] >> np.uint64(self.shift)
        values &= np.uint64(self.mask)
        column = values.view(np.int64)
        column += self.base
        return column


@dataclass(frozen=True, slots=True)
class Window:
    """The values that a slot must have room for."""

    low: int
    high: int

    @property
    def width(self) -> int:
        return (self.high - self.low).bit_length()

    def stretched(self, value: int, slot: Slot) -> "Window":
        """With room for `value`, and half as many bits again, so that a slot is widened seldom."""
        room = (1 << 3 * self.width // 2 + 1) - 1
        if value < self.low:
            return Window(max(slot.low, min(value, self.high - room)), self.high)
        return Window(self.low, min(slot.high, max(value, self.low + room)))


class Layout:
    def __init__(self, windows: Mapping[Slot, Window], outgrown: frozenset[Slot] = frozenset()) -> None:
        """Bits that would be left over go to the narrowest of the fields that can overflow."""
        self._windows, self._outgrown = windows, outgrown
        self.fields = _place(windows, least_width=1)
        self.words = _words(self.fields)
        for least_width in range(2, WORD_BITS if any(field.can_overflow for field in self.fields) else 0):
            if _words(roomier := _place(windows, least_width)) > self.words:
                break
            self.fields = roomier

    @classmethod
    def fitting(cls, slots: Sequence[Slot], samples: Iterable[Configuration]) -> Self:
        windows = {
            slot: Window(min(values), max(values)) if _is_wide(slot) else Window(slot.low, slot.high)
            for slot, values in zip(slots, zip(*samples, strict=True), strict=True)
        }
        return cls(windows)

    def widened(self, rows: Rows, overflowing: Field, value: int) -> "Layout":
        """A layout that holds all of `rows`, and `value` in the slot whose field was too narrow."""
        slot, bits_in_use = overflowing.slot, _union(rows)
        windows = {}
        for field in self.fields:
            used = field.base + (bits_in_use[field.word] >> field.shift & field.mask)
            window = self._windows[field.slot]
            windows[field.slot] = Window(window.low, min(field.slot.high, max(window.high, used)))
        windows[slot] = windows[slot].stretched(value, slot)
        outgrown = self._outgrown | {slot}
        if slot not in self._outgrown and len(outgrown) % PATIENCE == 0:
            for field in self.fields:
                if field.can_overflow and field.slot not in outgrown and field.width <= overflowing.width:
                    window = windows[field.slot]
                    windows[field.slot] = window.stretched(window.high, field.slot)
        return Layout(windows, outgrown)

    def pack(self, configuration: Configuration) -> list[int]:
        words = [0] * self.words
        for field, value in zip(self.fields, configuration, strict=True):
            words[field.word] |= (value - field.base) << field.shift
        return words

    def unpack(self, words: Sequence[int]) -> Configuration:
        return tuple(field.base + (words[field.word] >> field.shift & field.mask) for field in self.fields)

    def repack(self, rows: Rows, old: "Layout") -> Rows:
        rows, repacked = np.asfortranarray(rows), np.zeros((len(rows), self.words), np.uint64, order="F")
        for field, old_field in zip(self.fields, old.fields, strict=True):
            values = old_field.read(rows) - field.base
            repacked[:, field.word] |= values.view(np.uint64) << np.uint64(field.shift)
        return repacked


def _union(rows: Rows) -> list[int]:
    """For each word, the bits that are set in any row."""
    return [int(np.bitwise_or.reduce(column)) for column in rows.T]


def _is_wide(slot: Slot) -> bool:
    return Window(slot.low, slot.high).width > MOST_FIXED_BITS


def _place(windows: Mapping[Slot, Window], least_width: int) -> list[Field]:
    """Fields in the order of their slots. None lies across two words."""
    fields, word, shift = [], 0, 0
    for slot, window in windows.items():
        width = min(max(window.width, least_width), Window(window.low, slot.high).width)
        if shift + width > WORD_BITS:
            word, shift = word + 1, 0
        fields.append(Field(slot, word, shift if width else 0, width, window.low))
        shift += width
    return fields


def _words(fields: Sequence[Field]) -> int:
    return fields[-1].word + 1 if fields else 1
