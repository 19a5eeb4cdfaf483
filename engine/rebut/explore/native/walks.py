"""The counterpart of `PlainWalks`. It reads the edges where the search left them, and copies none."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rebut.explore.native.arrays import ID_BYTES, address
from rebut.explore.native.ir import Array, Block, Function, Value
from rebut.explore.native.jit import Compiled, Effort
from rebut.explore.native.protocol import Status
from rebut.explore.space import NOWHERE, Edges, Ids, Mask
from rebut.explore.walks import Bits, Tour
from rebut.explore.watch import Watch

FUEL = 1 << 17  # configurations between looks at the clock

# In a depth-first walk a configuration's mark is one of these, or else a place on the stack, from 1.
UNSEEN = 0
CLOSED = 1 << 31  # plus the configuration that stands for its component
REACHING = (1 << 32) - 1

NO_TARGET = NOWHERE % (1 << 8 * ID_BYTES)

# A frame is a configuration on the path: its place on the stack, the lowest place that it is known to
# reach, and how many of its edges are done.
PLACE, LOWEST, DONE_EDGES, FRAME_LENGTH = 0, 1, 2, 3

FIELDS = (
    *("offsets", "targets", "labels", "kept", "kept_stride", "fuel"),
    *("table", "latest", "results"),  # a sweep, which goes from `head` to `tail`
    *("seen", "goals", "order", "came_from", "head", "tail"),  # breadth first
    *("marks", "stack", "frames", "height", "depth", "root"),  # depth first
)

Walk = Callable[[int], Function]
"""Writes the code of a walk, for labels of so many bytes."""


class _Registers(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in FIELDS)


class NativeWalks:
    def __init__(self, edges: Edges, kept: Mask, watch: Watch) -> None:
        self._edges, self._kept, self._watch = edges, kept, watch
        self._size = len(edges.offsets) - 1

    def union(self, bits: Bits) -> Bits:
        union = np.empty(self._size, np.uint8)
        self._run(_union, _Registers(tail=self._size), table=bits, results=union)
        return union

    def contested(self, contests: Ids, sides: Ids) -> Mask:
        contested, latest = np.empty(self._size, bool), np.full((contests.max(initial=0) + 1, 2), NOWHERE)
        table = np.column_stack([contests, sides]).astype(np.int64)
        self._run(_contested, _Registers(tail=self._size), table=table, latest=latest, results=contested)
        return contested

    def breadth_first(self, starts: Mask, goals: Mask) -> Tour:
        roots = np.flatnonzero(starts)
        order, came_from = np.empty((2, self._size), np.int32)
        order[: len(roots)], came_from[: len(roots)] = roots, NOWHERE
        arrays = {"seen": starts.copy(), "goals": np.ascontiguousarray(goals), "order": order}
        end = self._run(_breadth_first, _Registers(tail=len(roots)), came_from=came_from, **arrays)
        arrived = end.head < end.tail
        return Tour(order[: end.head + arrived], came_from, arrived)

    def reaching(self, goals: Mask) -> Mask:
        return np.asarray(self._depth_first(_reaching, goals * np.uint32(REACHING)) == REACHING)

    def components(self) -> Ids:
        marks = self._depth_first(_components, np.zeros(self._size, np.uint32))
        marks -= CLOSED
        return marks.view(np.int32)

    def _depth_first(self, walk: Walk, marks: NDArray[np.uint32]) -> NDArray[np.uint32]:
        stack, frames = np.empty(1 + self._size, np.uint32), np.empty((self._size, FRAME_LENGTH), np.uint32)
        self._run(walk, _Registers(root=self._size), marks=marks, stack=stack, frames=frames)
        return marks

    def _run(self, walk: Walk, registers: _Registers, **arrays: NDArray[np.generic]) -> _Registers:
        arrays |= vars(self._edges) | {"kept": self._kept}
        for name, array in arrays.items():
            setattr(registers, name, address(array))
        registers.kept_stride = self._kept.strides[0]
        while True:
            self._watch.check_clock()
            registers.fuel = FUEL
            if _compiled(walk, self._edges.labels.itemsize).call("walk", registers) == Status.DONE:
                return registers


@cache
def _compiled(walk: Walk, label_bytes: int) -> Compiled:
    return Compiled(walk(label_bytes), effort=Effort.REGISTERS)


class _Writer:
    def __init__(self, label_bytes: int) -> None:
        self.code = Function("walk", FIELDS)
        self.fields, self.own = self.code.fields, self.code.own
        self.offsets, self.targets = Array(self.fields.offsets), Array(self.fields.targets, ID_BYTES)
        self.labels = Array(self.fields.labels, label_bytes)
        self.kept, self.kept_stride = Array(self.fields.kept, 1), self.fields.kept_stride

    def spend_fuel(self) -> None:
        with self.code.when(self.fields.fuel < 1):
            self.code.give(Status.PAUSED)
        self.fields.fuel -= 1

    @contextmanager
    def sweep(self) -> Iterator[Value]:
        """Each configuration, whose result is what is left in `own.result`."""
        fields, results = self.fields, Array(self.fields.results, 1)
        with self.code.each(fields.head, fields.tail) as source:
            fields.head = source
            self.spend_fuel()
            self.own.result = 0
            yield source
            results[source] = self.own.result
        self.code.give(Status.DONE)

    @contextmanager
    def each_label(self, source: Value) -> Iterator[tuple[Value, Value]]:
        """The label of each edge, and 1 if the edge is kept. A branch on that would be hard to predict."""
        with self.code.each(self.offsets[source], self.offsets[source + 1]) as edge:
            yield self.labels[edge], self.kept[edge * self.kept_stride]

    @contextmanager
    def each_edge(self, source: Value, skipped: Value | int = 0) -> Iterator[tuple[Value, Value]]:
        """Those that are kept and lead somewhere, with their targets."""
        with self.code.each(self.offsets[source] + skipped, self.offsets[source + 1]) as edge:
            target = self.targets[edge]
            with self.code.when(self.kept[edge * self.kept_stride].differs(0) & target.differs(NO_TARGET)):
                yield edge, target


def _union(label_bytes: int) -> Function:
    writer = _Writer(label_bytes)
    bits = Array(writer.fields.table, 1)
    with writer.sweep() as source, writer.each_label(source) as (label, kept):
        writer.own.result |= bits[label] * kept
    return writer.code


def _contested(label_bytes: int) -> Function:
    """`latest` has, for each contest, the last configuration to offer it and the side that was offered."""
    writer = _Writer(label_bytes)
    table, latest = Array(writer.fields.table), Array(writer.fields.latest)
    with writer.sweep() as source, writer.each_label(source) as (label, kept):
        entry = table.row(label, 2)
        contest, side = entry[0] * kept, entry[1]
        last = latest.row(contest, 2)
        writer.own.result |= (contest.differs(0) & last[0].equals(source) & last[1].differs(side)).as_number()
        last[0], last[1] = source, side
    return writer.code


def _breadth_first(label_bytes: int) -> Function:
    writer = _Writer(label_bytes)
    code, fields = writer.code, writer.fields
    seen, goals = Array(fields.seen, 1), Array(fields.goals, 1)
    order, came_from = Array(fields.order, ID_BYTES), Array(fields.came_from, ID_BYTES)
    with code.loop() as done:
        writer.spend_fuel()
        code.leave_if(fields.head >= fields.tail, done)
        source = order[fields.head]
        code.leave_if(goals[source].differs(0), done)
        with writer.each_edge(source) as (_, target), code.when(seen[target].equals(0)):
            seen[target], order[fields.tail], came_from[fields.tail] = 1, target, fields.head
            fields.tail += 1
        fields.head += 1
    code.give(Status.DONE)
    return code


def _components(label_bytes: int) -> Function:
    return _Tarjan(label_bytes, seeking=False).write()


def _reaching(label_bytes: int) -> Function:
    return _Tarjan(label_bytes, seeking=True).write()


class _Tarjan(_Writer):
    """Tarjan's algorithm. Most edges lead to a later configuration, so with the roots taken from the last
    the walk is mostly one sweep through memory.

    If `seeking`, it finds what reaches the goals without reversing any edge: all that is on the stack
    reaches the end of the path, so one edge from there to a goal settles it all.
    """

    def __init__(self, label_bytes: int, seeking: bool) -> None:
        super().__init__(label_bytes)
        self._seeking = seeking
        self.marks, self.stack = Array(self.fields.marks, ID_BYTES), Array(self.fields.stack, ID_BYTES)
        self.frames = Array(self.fields.frames, ID_BYTES)

    def write(self) -> Function:
        code, fields = self.code, self.fields
        again, enter = code.block(), code.block()
        code.begin(again)
        self.spend_fuel()
        with code.when(fields.depth.equals(0)):
            with code.when(fields.root.equals(0)):
                code.give(Status.DONE)
            self.own.next = fields.root = fields.root - 1
            code.branch(self.marks[self.own.next].equals(UNSEEN), enter, again)
        self._go_on(enter, again)
        code.begin(enter)
        self._enter(self.own.next, again)
        return code

    def _enter(self, node: Value, again: Block) -> None:
        fields = self.fields
        fields.height = place = fields.height + 1
        self.stack[place], self.marks[node] = node, place
        frame = self.frames.row(fields.depth, FRAME_LENGTH)
        frame[PLACE], frame[LOWEST], frame[DONE_EDGES] = place, place, 0
        fields.depth += 1
        if self._seeking:
            # Nothing comes to reach a goal while this is on the stack, so one look at its edges is enough.
            with self.each_edge(node) as (_, target), self.code.when(self.marks[target].equals(REACHING)):
                self._pop(1, REACHING)
                fields.depth = 0
                self.code.jump(again)
        self.code.jump(again)

    def _go_on(self, enter: Block, again: Block) -> None:
        """Go down the next edge to something unseen, or else back up. That edge is read again afterwards."""
        code, own = self.code, self.own
        frame = self.frames.row(self.fields.depth - 1, FRAME_LENGTH)
        place = frame[PLACE]
        node, own.lowest = self.stack[place], frame[LOWEST]
        with self.each_edge(node, skipped=frame[DONE_EDGES]) as (edge, target):
            mark = self.marks[target]
            with code.when(mark.equals(UNSEEN)):
                frame[LOWEST], frame[DONE_EDGES], own.next = own.lowest, edge - self.offsets[node], target
                code.jump(enter)
            own.lowest = (mark < own.lowest).select(mark, own.lowest)
        self.fields.depth -= 1
        self.marks[node] = own.lowest
        with code.when(own.lowest.equals(place)):
            self._pop(place, node + CLOSED)
        code.jump(again)

    def _pop(self, place: Value | int, mark: Value | int) -> None:
        with self.code.each(place, self.fields.height + 1) as member:
            self.marks[self.stack[member]] = mark
        self.fields.height = place - 1
