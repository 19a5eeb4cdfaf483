"""Programs that rename a configuration so that the values of each index are sorted by what they have.

They only ever swap two values, so they never leave a class, and how well they sort is a matter of speed
alone. Each class gets one member, unless a cell relates two indices and ties are left.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

from rebut.explore.reductions.cells import Cell, Cells, Index, Renaming
from rebut.model import terms as t
from rebut.model.marks import Fired, Mark
from rebut.model.programs import Assign, Instruction, Note, Program, when
from rebut.model.terms import Slot, Term

_SMALL = 2**32


class Sorter:
    """For one block of interchangeable values. Its scratch starts at `first_local`."""

    def __init__(self, cells: Cells, block: Sequence[Index], first_local: int) -> None:
        self._cells, self._block, self._first_local = cells, block, first_local
        self.swaps: dict[Mark, Renaming] = {Fired(a.value, b.value): {a: b, b: a} for a, b in pairwise(block)}
        images = [cells.images(swap) for swap in self.swaps.values()]
        self._exchanges = list(map(self._exchange, images))
        profiles = list(map(self._profile, block))
        self._is_after = [
            _is_greater([*((a[key], b[key]) for key in a), *self._ties(image)])
            for (a, b), image in zip(pairwise(profiles), images, strict=True)
        ]

    def program(self, written: set[Slot] | None, noting: bool = False) -> Program:
        """Sorts again once `written` have changed, or from nothing. If `noting`, it marks each of `swaps`."""
        marks = [mark for mark in self.swaps if isinstance(mark, Fired)]

        def bubble(position: int, direction: int, otherwise: Program = ()) -> Program:
            if not 0 <= position < len(marks):
                return otherwise
            notes = [Note(marks[position])] * noting
            swap = (*notes, *self._exchanges[position], *bubble(position + direction, direction))
            return when(self._is_after[position], swap, otherwise)

        moved = [n for n, index in enumerate(self._block) if written is None or self._touches(written, index)]
        if len(moved) == 1:
            return bubble(moved[0], 1, otherwise=bubble(moved[0] - 1, -1))
        return tuple(one for position in range(len(marks)) if moved for one in bubble(position, -1))

    def _touches(self, written: set[Slot], index: Index) -> bool:
        cells = (self._cells.all[slot.index] for slot in written)
        return any(index in cell.path or index in dict(cell.codes) for cell in cells)

    def _exchange(self, images: list[Term]) -> Program:
        changes = [
            (cell.slot, new) for cell, new in zip(self._cells.all, images, strict=True) if new != cell.slot
        ]
        held = [t.Local(self._first_local + n, slot.low, slot.high) for n, (slot, _) in enumerate(changes)]
        reads: list[Instruction] = [Assign(local, new) for local, (_, new) in zip(held, changes, strict=True)]
        return (*reads, *(Assign(slot, local) for local, (slot, _) in zip(held, changes, strict=True)))

    def _profile(self, index: Index) -> dict[Hashable, Term]:
        """What a value has and where it is held, told so that no renaming of the others changes it."""
        columns: dict[Hashable, list[Term]] = defaultdict(list)
        for cell in self._cells.all:
            column = tuple(part == index if isinstance(part, Index) else part for part in cell.path)
            if (code := dict(cell.codes).get(index)) is not None:
                columns[column].append(t.conjoin([cell.in_use, t.apply("==", cell.slot, code)]))
            elif index in cell.path and not cell.codes:
                columns[column].append(cell.slot)
        return {
            column: t.fold("+" if max(map(abs, t.interval(terms[0]))) < _SMALL else "max", terms)
            for column, terms in columns.items()
        }

    def _ties(self, images: list[Term]) -> list[tuple[Term, Term]]:
        pairs = zip(self._cells.all, images, strict=True)
        return [(cell.slot, image) for cell, image in pairs if _is_relation(cell) and image != cell.slot]


def _is_relation(cell: Cell) -> bool:
    return sum(isinstance(part, Index) for part in cell.path) + bool(cell.codes) > 1


def _is_greater(pairs: Sequence[tuple[Term, Term]]) -> Term:
    """Whether the left sides come after the right sides, as words do in a dictionary."""
    if len(pairs) < 2:
        return t.apply(">", *pairs[0]) if pairs else t.FALSE
    first, rest = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
    return t.ite(t.conjoin(t.apply("==", *pair) for pair in first), _is_greater(rest), _is_greater(first))
