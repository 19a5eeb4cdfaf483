"""The part of the search that is the same for every design with rows of one length.

It makes a batch of records, prefetching the place of each in the table, and then stores them: by that
time the memory has arrived.

The table is open-addressed, in buckets that one instruction can search. An entry of 32 bits is 0 if empty,
and otherwise holds a configuration's number plus one, with spare bits of its hash above that to save most
comparisons.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from rebut.explore.native.arrays import ID_BYTES
from rebut.explore.native.ir import WORD_BYTES, Array, Function, Operand, Value, signed
from rebut.explore.native.jit import Compiled, Effort
from rebut.explore.native.protocol import END_OF_EDGES, FIELDS, HASH, LABEL, RECORD_EXTRAS, Status
from rebut.explore.space import NOWHERE
from rebut.model.system import Rank

SEARCH, REINDEX = "search", "reindex"

MULTIPLIER = signed(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
LOOKAHEAD = 32
MOST_UNROLLED = 8  # words
BUCKET = 8  # entries


@cache
def kernel(words: int, label_bytes: int) -> Compiled:
    fill, store, reindex = (_Writer(name, words, label_bytes) for name in ("fill", "store", REINDEX))
    batches = fill.fill_batch(), store.store_batch()
    return Compiled(*batches, _search(*batches), reindex.reindex(), effort=Effort.REGISTERS)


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
        self.tag_mask = self.last_place ^ 0xFFFFFFFF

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
                self.table.prefetch(self._home(self._hash(self.rows.row(number + LOOKAHEAD, self.words))))
            hashed = self._hash(self.rows.row(number, self.words))
            with self._probing(hashed):
                pass
            self._enter(hashed, number)
        code.give(Status.DONE)
        return code

    def _call_part(self) -> None:
        code, fields = self.code, self.fields
        first = fields.record
        status = code.call(Array(fields.parts)[fields.part])
        with code.each(first, fields.record, self.record_bytes) as address:
            record = Array(address)
            record[self.words + HASH] = hashed = self._hash(record)
            self.table.prefetch(self._home(hashed))
        fields.fuel -= 1 + (fields.record - first >> 6)
        with code.when(status.differs(Status.DONE)):
            code.give(status)
        fields.part += 1
        fields.step = 0

    def _prefetch_likely_rows(self) -> None:
        with self.code.each(self.fields.batch, self.fields.record, self.record_bytes) as address:
            hashed = Array(address)[self.words + HASH]
            bucket = self.table.row(self._home(hashed), 1)
            entry = bucket[self._candidates(bucket, hashed).lowest_bit() & BUCKET - 1]
            self.rows.row((entry & self.last_place) - 1, self.words).prefetch(0)

    def _each_word(self) -> Iterator[Operand]:
        if self.words <= MOST_UNROLLED:
            yield from range(self.words)
        else:
            with self.code.each(0, self.words) as word:
                yield word

    def _hash(self, row: Array) -> Value:
        self.own.hash = 0
        for word in self._each_word():
            mixed = (self.own.hash ^ row[word]) * MULTIPLIER
            self.own.hash = mixed ^ mixed >> 32
        return self.own.hash * MULTIPLIER

    def _home(self, hashed: Value) -> Value:
        """The top of a hash chooses the bucket, and its bottom gives the tag."""
        return hashed >> self.hash_shift & -BUCKET

    def _candidates(self, bucket: Array, hashed: Value) -> Value:
        return bucket.matches(BUCKET, hashed & self.tag_mask, self.tag_mask)

    @contextmanager
    def _probing(self, hashed: Value) -> Iterator[Array]:
        """Each bucket up to the first with an empty entry, at which it leaves `own.place`."""
        own = self.own
        own.place = self._home(hashed)
        with self.code.loop() as has_room:
            yield (bucket := self.table.row(own.place, 1))
            empty = bucket.matches(BUCKET, 0)
            self.code.leave_if(empty.differs(0), has_room)
            own.place = own.place + BUCKET & self.last_place
        own.place += empty.lowest_bit()

    def _find_or_add(self, record: Array) -> Value:
        code, own, known = self.code, self.own, self.code.block()
        hashed = record[self.words + HASH]
        with self._probing(hashed) as bucket:
            own.untried = self._candidates(bucket, hashed)
            with code.loop() as tried:
                code.leave_if(own.untried.equals(0), tried)
                own.number = (bucket[own.untried.lowest_bit()] & self.last_place) - 1
                is_same = self._difference(record, self.rows.row(own.number, self.words)).equals(0)
                code.leave_if(is_same & (own.number >= 0), known)  # an empty entry has the tag 0
                own.untried &= own.untried - 1
        own.number = self._add(record)
        self._enter(hashed, own.number)
        code.begin(known)
        return own.number

    def _enter(self, hashed: Value, number: Value) -> None:
        self.table[self.own.place] = hashed & self.tag_mask | number + 1

    def _difference(self, one: Array, other: Array) -> Value:
        self.own.difference = 0
        for word in self._each_word():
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
