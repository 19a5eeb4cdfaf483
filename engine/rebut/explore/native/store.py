"""The arrays that the kernel fills, and the room that it needs in them."""

import numpy as np

from rebut.explore.native.arrays import address, with_room
from rebut.explore.native.kernel import REINDEX, kernel
from rebut.explore.native.layout import Layout, Rows
from rebut.explore.native.protocol import RECORD_EXTRAS, STEPS_IN_PART, Registers
from rebut.explore.space import Edges, Ids
from rebut.explore.watch import Watch
from rebut.model.system import Configuration

BATCH = 256
MOST_RECORDS = BATCH + STEPS_IN_PART + 1  # a batch is seen to be full only between parts and choices
REPACKED_AT_ONCE = 1 << 14


class Store:
    def __init__(self, registers: Registers, layout: Layout, blank: Configuration, watch: Watch) -> None:
        self.layout = layout
        self._registers, self._watch = registers, watch
        self._rows = np.array([layout.pack(blank)], np.uint64)  # the blank comes before number 0
        self._parents = np.zeros(0, np.int32)
        self._table = np.zeros(0, np.uint32)
        self._batch = np.zeros((MOST_RECORDS, layout.words + RECORD_EXTRAS), np.uint64)
        self._offsets = np.zeros(1, np.int64)
        self._targets = np.zeros(0, np.int32)
        self._edge_labels = np.zeros(0, np.int32)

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
        if len(self._table) < 2 * needed:
            self._rebuild_table(bits=(2 * needed).bit_length())
        room = min(len(self._rows) - 1, len(self._parents), len(self._table) // 2)
        registers.found_room, registers.edge_room = room - MOST_RECORDS, 2**62
        if keep_edges:
            self._make_room_for_edges(room)

    def widen(self, slot: int, value: int) -> None:
        old, rows = self.layout, self._rows[: 1 + self._registers.found]
        layout = old.widened(rows, old.fields[slot], value)
        self._watch.afford(len(rows) * layout.words * rows.itemsize)
        repacked = np.zeros((len(self._rows), layout.words), np.uint64)
        for first in range(0, len(rows), REPACKED_AT_ONCE):
            self._watch.check_clock()
            some = rows[first : first + REPACKED_AT_ONCE]
            repacked[first : first + len(some)] = layout.repack(some, old)
        self._batch = np.zeros((MOST_RECORDS, layout.words + RECORD_EXTRAS), np.uint64)
        self.layout, self._rows, self._table = layout, repacked, np.zeros(0, np.uint32)

    def _make_room_for_edges(self, found_room: int) -> None:
        registers, watch = self._registers, self._watch
        edges, needed = registers.edges, registers.edges + MOST_RECORDS
        self._offsets = with_room(self._offsets, 1 + registers.expanded, 1 + found_room, watch)
        self._targets = with_room(self._targets, edges, needed, watch)
        self._edge_labels = with_room(self._edge_labels, edges, needed, watch)
        registers.offsets, registers.targets = address(self._offsets), address(self._targets)
        registers.edge_labels = address(self._edge_labels)
        registers.edge_room = len(self._edge_labels) - MOST_RECORDS

    def _rebuild_table(self, bits: int) -> None:
        self._watch.afford((self._table.itemsize << bits) - self._table.nbytes)
        self._table = np.zeros(1 << bits, np.uint32)
        self._registers.table, self._registers.table_bits = address(self._table), bits
        kernel(self.layout.words).call(REINDEX, self._registers)
