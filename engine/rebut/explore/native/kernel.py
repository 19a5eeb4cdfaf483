"""The part of the search that is the same for every design with rows of one length.

It makes a batch of records, prefetching the place of each in the table, and then stores them: by that
time the memory has arrived.

The table is open-addressed. An entry of 32 bits is 0 if empty, and otherwise holds a configuration's
number plus one, with spare bits of its hash above that to save most comparisons.
"""

from functools import cache

from rebut.explore.native.arrays import ID_BYTES
from rebut.explore.native.ir import WORD_BYTES, Array, Function, Operand, Value, signed
from rebut.explore.native.jit import Compiled
from rebut.explore.native.protocol import END_OF_EDGES, FIELDS, HASH, LABEL, RECORD_EXTRAS, Status
from rebut.explore.space import NOWHERE
from rebut.model.system import Rank

SEARCH, REINDEX = "search", "reindex"

MULTIPLIER = signed(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
LOOKAHEAD = 16


@cache
def kernel(words: int, label_bytes: int) -> Compiled:
    fill, store, reindex = (_Writer(name, words, label_bytes) for name in ("fill", "store", REINDEX))
    batches = fill.fill_batch(), store.store_batch()
    return Compiled(*batches, _search(*batches), reindex.reindex(), optimise=True)


def _search(fill: Function, store: Function) -> Function:
    """Take batches until there is nothing to expand, or something for Python to do."""
    code = Function(SEARCH, FIELDS)
    fields = code.fields
    with code.loop() as done:
        status = code.call(fill)
        with code.when((stored := code.call(store)).differs(Status.DONE)):
            code.give(stored)
        with code.when(status > Status.PAUSED):
            code.give(status)
        code.leave_if((fields.source >= fields.found) | (fields.source > fields.last_source), done)
        code.leave_if((fields.found > fields.found_room) | (fields.edges > fields.edge_room), done)
        code.leave_if(fields.fuel < 1, done)
    code.give(Status.DONE)
    return code


class _Writer:
    def __init__(self, name: str, words: int, label_bytes: int) -> None:
        self.code = Function(name, FIELDS)
        self.fields, self.own = self.code.fields, self.code.own
        self.words, self.label_bytes = words, label_bytes
        self.record_bytes = (words + RECORD_EXTRAS) * WORD_BYTES
        self.rows = Array(self.fields.rows)
        self.table = Array(self.fields.table, ID_BYTES)
        self.hash_shift = 64 - self.fields.table_bits
        self.last_place = self.code.value(f"lshr i64 -1, {self.hash_shift}")

    def fill_batch(self) -> Function:
        code, fields = self.code, self.fields
        fields.record = fields.batch
        with code.loop() as done:
            code.leave_if((fields.source >= fields.found) | (fields.source > fields.last_source), done)
            fields.current = self.rows.row(fields.source, self.words).address
            with code.loop() as all_called:
                code.leave_if((fields.record >= fields.batch_end) | (fields.fuel < 1), done)
                code.leave_if(fields.part >= fields.part_count, all_called)
                self._call_part()
            end = Array(fields.record)
            end[self.words + LABEL], end[self.words + HASH] = END_OF_EDGES, 0
            fields.record += self.record_bytes
            fields.source += 1
            fields.part = 0
            fields.possible = fields.certain = Rank.ORDINARY
        code.give(Status.DONE)
        return code

    def store_batch(self) -> Function:
        code, fields = self.code, self.fields
        self._prefetch_likely_rows()
        with code.each(fields.batch, fields.record, self.record_bytes) as address:
            record, stored = Array(address), code.block()
            label = record[self.words + LABEL]
            with code.when(label > END_OF_EDGES):
                self._add_edge(label, self._find_or_add(record))
                code.jump(stored)
            with code.when(label < END_OF_EDGES):
                self._add_edge(0 - label, NOWHERE)
                fields.halts += 1
                code.jump(stored)
            self._finish_source()
            code.begin(stored)
        code.give(Status.DONE)
        return code

    def reindex(self) -> Function:
        """Enter every configuration in an empty table."""
        code, found = self.code, self.fields.found
        with code.each(0, found) as number:
            with code.when(number + LOOKAHEAD < found):
                self.table.prefetch(
                    self._hash(self.rows.row(number + LOOKAHEAD, self.words)) >> self.hash_shift
                )
            hashed = self._hash(self.rows.row(number, self.words))
            self.own.place = hashed >> self.hash_shift
            with code.loop() as empty:
                code.leave_if(self.table[self.own.place].equals(0), empty)
                self.own.place = self.own.place + 1 & self.last_place
            self._enter(hashed, number, empty=self.own.place)
        code.give(Status.DONE)
        return code

    def _call_part(self) -> None:
        code, fields = self.code, self.fields
        first = fields.record
        status = code.call(Array(fields.parts)[fields.part])
        with code.each(first, fields.record, self.record_bytes) as address:
            record = Array(address)
            record[self.words + HASH] = hashed = self._hash(record)
            self.table.prefetch(hashed >> self.hash_shift)
        fields.fuel -= 1 + (fields.record - first >> 6)
        with code.when(status.differs(Status.DONE)):
            code.give(status)
        fields.part += 1
        fields.step = 0

    def _prefetch_likely_rows(self) -> None:
        with self.code.each(self.fields.batch, self.fields.record, self.record_bytes) as address:
            entry = self.table[Array(address)[self.words + HASH] >> self.hash_shift]
            self.rows.row((entry & self.last_place) - 1, self.words).prefetch(0)

    def _hash(self, row: Array) -> Value:
        self.own.hash = 0
        with self.code.each(0, self.words) as word:
            mixed = (self.own.hash ^ row[word]) * MULTIPLIER
            self.own.hash = mixed ^ mixed >> 32
        return self.own.hash * MULTIPLIER

    def _tag(self, hashed: Value) -> Value:
        """The bits of an entry that its number leaves free. The top of the hash chose its place."""
        return hashed & (self.last_place ^ 0xFFFFFFFF)

    def _find_or_add(self, record: Array) -> Value:
        code, own, known = self.code, self.own, self.code.block()
        hashed = record[self.words + HASH]
        tag = self._tag(hashed)
        own.place = hashed >> self.hash_shift
        with code.loop() as empty:
            entry = self.table[own.place]
            code.leave_if(entry.equals(0), empty)
            own.number = (entry ^ tag) - 1
            with code.when(own.number < self.last_place):
                code.leave_if(
                    self._difference(record, self.rows.row(own.number, self.words)).equals(0), known
                )
            own.place = own.place + 1 & self.last_place
        own.number = self._add(record)
        self._enter(hashed, own.number, empty=own.place)
        code.begin(known)
        return own.number

    def _enter(self, hashed: Value, number: Value, empty: Value) -> None:
        """Most edges lead to a recent configuration, so the newcomer gets the place that is tried first."""
        first = hashed >> self.hash_shift
        self.table[empty] = self.table[first]
        self.table[first] = self._tag(hashed) | number + 1

    def _difference(self, one: Array, other: Array) -> Value:
        self.own.difference = 0
        with self.code.each(0, self.words) as word:
            self.own.difference |= one[word] ^ other[word]
        return self.own.difference

    def _add(self, record: Array) -> Value:
        number = self.fields.found
        with self.code.when(number >= self.fields.max_states):
            self.code.give(Status.FULL)
        self.rows.row(number, self.words).copy_from(record, self.words)
        Array(self.fields.parents, ID_BYTES)[number] = self.fields.expanded
        self.fields.found = number + 1
        return number

    def _add_edge(self, cell: Value, target: Operand) -> None:
        fields, trie = self.fields, Array(self.fields.trie)
        with self.code.when(trie[cell].equals(0)):
            with self.code.when(fields.labels >= fields.label_room):
                self.code.give(Status.CROWDED)
            use = Array(fields.first_uses).row(fields.labels, 2)
            use[0], use[1] = cell, fields.expanded
            fields.labels = trie[cell] = fields.labels + 1
        with self.code.when(fields.targets.differs(0)):
            Array(fields.targets, ID_BYTES)[fields.edges] = target
            Array(fields.edge_labels, self.label_bytes)[fields.edges] = trie[cell] - 1
        fields.edges += 1

    def _finish_source(self) -> None:
        fields = self.fields
        fields.expanded += 1
        fields.expanded_edges, fields.expanded_halts = fields.edges, fields.halts
        with self.code.when(fields.targets.differs(0)):
            Array(fields.offsets)[fields.expanded] = fields.edges
