"""Labels as nodes of a trie, so that compiled code names a step and its marks by one number.

A node is the place of its row in `cells`. The row starts with two cells for the kernel, which numbers
labels as they are first used: one for the node's own label, and one for the same label `OUTRANKED`.
Then, for each mark that the step can leave, comes the node that it leads to, or 0 until it is needed.
"""

from collections.abc import Iterator

import numpy as np

from rebut.explore.native.arrays import with_room
from rebut.explore.watch import Watch
from rebut.model.marks import OUTRANKED, Mark
from rebut.model.programs import Note, Program, instructions, terms_of
from rebut.model.system import Label, Step
from rebut.model.terms import Fail, Unknown, Within, subterms

NUMBER_CELLS = 2


class LabelTrie:
    def __init__(self, watch: Watch) -> None:
        self.cells = np.zeros(256, np.int64)
        self._watch = watch
        self._size = 1  # no node is 0
        self._labels: dict[int, Label] = {}
        self._roots: dict[Step, int] = {}
        self._columns: dict[Step, dict[Mark, int]] = {}

    @property
    def most_labels(self) -> int:
        return NUMBER_CELLS * len(self._labels)

    def root(self, step: Step) -> int:
        if step not in self._roots:
            marks = dict.fromkeys(_marks(step.body))
            self._columns[step] = {mark: column for column, mark in enumerate(marks, NUMBER_CELLS)}
            self._roots[step] = self._add(Label(step))
        return self._roots[step]

    def column(self, step: Step, mark: Mark) -> int:
        return self._columns[step][mark]

    def child(self, node: int, column: int) -> int:
        if not self.cells[node + column]:
            label = self._labels[node]
            mark = list(self._columns[label.step])[column - NUMBER_CELLS]
            child = self._add(Label(label.step, (*label.marks, mark)))
            self.cells[node + column] = child
        return int(self.cells[node + column])

    def label(self, cell: int) -> Label:
        """The label whose number is kept in `cell`."""
        if cell in self._labels:
            return self._labels[cell]
        label = self._labels[cell - 1]
        return Label(label.step, (OUTRANKED, *label.marks))

    def _add(self, label: Label) -> int:
        node, length = self._size, NUMBER_CELLS + len(self._columns[label.step])
        self.cells = with_room(self.cells, node, node + length, self._watch)
        self._size += length
        self._labels[node] = label
        return node


def _marks(program: Program) -> Iterator[Mark]:
    yield from (note.mark for note in instructions(program) if isinstance(note, Note))
    for term in terms_of(program):
        for part in subterms(term):
            if isinstance(part, Unknown):
                yield part.doubt
            elif isinstance(part, Within | Fail):
                yield part.halt
