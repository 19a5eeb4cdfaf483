"""The arrays that the kernel fills, and the room that it needs in them."""

import numpy as np

from rebut.explore.native.arrays import address, roomy, with_room
from rebut.explore.native.jit import Compiled
from rebut.explore.native.kernel import BUCKET, REINDEX, kernel
from rebut.explore.native.layout import Layout, Rows
from rebut.explore.native.protocol import RECORD_EXTRAS, STEPS_IN_PART, Registers
from rebut.explore.space import Edges, Ids, LabelNumbers
from rebut.explore.watch import Watch
from rebut.model.system import Configuration

BATCH = 256
MOST_RECORDS = BATCH + STEPS_IN_PART + 1  # a batch is seen to be full only between parts and choices
REPACKED_AT_ONCE = 1 << 14
FULLEST = 0.7  # of the table
UNLIMITED = 2**62


class Store:
    def __init__(self, registers: Registers, layout: Layout, blank: Configuration, watch: Watch) -> None:
        self.layout = layout
        self._registers, self._watch = registers, watch
        self._rows = np.array([layout.pack(blank)], np.uint64)  # the blank comes before number 0
        self._parents = np.zeros(0, np.int32)
        self.drop_table()
        self._batch = np.zeros((MOST_RECORDS, layout.words + RECORD_EXTRAS), np.uint64)
        self._offsets = np.zeros(1, np.int64)
        self._targets = np.zeros(0, np.int32)
        self._edge_labels: LabelNumbers = np.zeros(0, np.uint8)

    @property
    def kernel(self) -> Compiled:
        return kernel(self.layout.words, self._edge_labels.itemsize)

    @property
    def rows(self) -> Rows:
        return self._rows[1 : 1 + self._registers.found]

    @property
    def parents(self) -> Ids:
        return self._parents[: self._registers.found]

    @property
    def edges(self) -> Edges:
        count = self._registers.expanded_edges
        offsets = self._offsets[: max(self._registers.expanded, 0) + 1]
        return Edges(offsets, self._targets[:count], self._edge_labels[:count])

    def make_room(self, keep_edges: bool) -> None:
        """Leave room for a batch at least, and tell the kernel where everything is."""
        registers, watch = self._registers, self._watch
        found, needed = registers.found, registers.found + MOST_RECORDS
        self._rows = with_room(self._rows, 1 + found, 1 + needed, watch)
        self._parents = with_room(self._parents, found, needed, watch)
        registers.rows, registers.parents = address(self._rows[1:]), address(self._parents)
        registers.batch, registers.batch_end = address(self._batch), address(self._batch[BATCH:])
        if self._table_room < needed:
            self._rebuild_table(bits=int(needed / FULLEST).bit_length())
        room = min(len(self._rows) - 1, len(self._parents), self._table_room)
        registers.found_room = room - MOST_RECORDS
        registers.edge_room = registers.label_room = UNLIMITED
        if keep_edges:
            self._make_room_for_edges()

    def widen(self, slot: int, value: int) -> None:
        old, rows = self.layout, self._rows[: 1 + self._registers.found]
        layout = old.widened(rows, old.fields[slot], value)
        self._watch.afford(len(rows) * layout.words * rows.itemsize)
        repacked = roomy((len(rows), layout.words), rows.dtype, self._watch)
        for first in range(0, len(rows), REPACKED_AT_ONCE):
            self._watch.check_clock()
            some = rows[first : first + REPACKED_AT_ONCE]
            repacked[first : first + len(some)] = layout.repack(some, old)
        self._batch = np.zeros((MOST_RECORDS, layout.words + RECORD_EXTRAS), np.uint64)
        self.layout, self._rows, self._table_room = layout, repacked, 0

    def widen_labels(self) -> None:
        labels = self.edges.labels
        self._watch.afford(2 * labels.nbytes)
        wider = roomy((len(labels),), np.dtype(f"u{2 * labels.itemsize}"), self._watch)
        wider[: len(labels)] = labels
        self._edge_labels = wider

    def drop_table(self) -> None:
        """Only the search needs it, and it is made again if the search goes on."""
        self._table, self._table_room = np.zeros(0, np.uint32), 0

    def _make_room_for_edges(self) -> None:
        registers, watch = self._registers, self._watch
        edges, needed = registers.edges, registers.edges + MOST_RECORDS
        self._offsets = with_room(
            self._offsets, 1 + registers.expanded, 1 + registers.found + MOST_RECORDS, watch
        )
        self._targets = with_room(self._targets, edges, needed, watch)
        self._edge_labels = with_room(self._edge_labels, edges, needed, watch)
        registers.offsets, registers.targets = address(self._offsets), address(self._targets)
        registers.edge_labels = address(self._edge_labels)
        registers.found_room = min(registers.found_room, len(self._offsets) - 1 - MOST_RECORDS)
        registers.edge_room = min(len(self._targets), len(self._edge_labels)) - MOST_RECORDS
        registers.label_room = 1 << 8 * self._edge_labels.itemsize

    def _rebuild_table(self, bits: int) -> None:
        """In the pages that it already has, where it can be."""
        registers, size = self._registers, 1 << bits
        self._watch.afford(size * self._table.itemsize)
        if size <= len(self._table):
            self._table[: 1 << registers.table_bits] = 0
        else:
            self.drop_table()
            table = roomy((size + BUCKET,), self._table.dtype, self._watch)
            self._table = table[-address(table) // table.itemsize % BUCKET :]  # no bucket across cache lines
        registers.table, registers.table_bits, self._table_room = (
            address(self._table),
            bits,
            int(size * FULLEST),
        )
        self.kernel.call(REINDEX, registers)
