"""The configurations that a native search found, left packed."""

import ctypes

import numpy as np
from numpy.typing import NDArray

from rebut.explore.native.arrays import address
from rebut.explore.native.ir import Array, Function, Operand
from rebut.explore.native.jit import Compiled, Effort
from rebut.explore.native.layout import Layout, Rows
from rebut.explore.native.terms import TermWriter
from rebut.explore.space import ALL, UNDEFINED
from rebut.explore.watch import Watch
from rebut.model.marks import Doubt, Halt
from rebut.model.system import Configuration
from rebut.model.terms import Slot, Term

FIELDS = ("rows", "count", "truths")
WORTH_OPTIMISING = 2_000_000  # configurations
AT_ONCE = 1 << 17


class PackedConfigurations:
    def __init__(self, rows: Rows, layout: Layout, watch: Watch) -> None:
        self._rows, self._layout, self._watch = rows, layout, watch

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int, /) -> Configuration:
        return self._layout.unpack(self._rows[number].tolist())

    def column(self, slot: Slot, some: slice = ALL) -> NDArray[np.int64]:
        return self._layout.fields[slot.index].read(self._rows[some])

    def truth(self, condition: Term) -> NDArray[np.int8]:
        self._watch.check_clock()
        truths = np.empty(len(self), np.int8)
        code = _write_truths(condition, self._layout)
        effort = Effort.FULL if len(self) >= WORTH_OPTIMISING else Effort.NONE
        compiled = Compiled(code, effort=effort)
        for first in range(0, len(self), AT_ONCE):
            self._watch.check_clock()
            rows = self._rows[first : first + AT_ONCE]
            compiled.call(code.name, _Arguments(address(rows), len(rows), address(truths[first:])))
        return truths


class _Arguments(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in FIELDS)


class _ConditionWriter(TermWriter):
    def write(self, condition: Term) -> Operand:
        self._decided = self.code.block()
        self.code.own.truth = self.value(condition)
        self.code.begin(self._decided)
        return self.code.own.truth

    def halt(self, halt: Halt) -> None:
        self.code.own.truth = UNDEFINED
        self.code.jump(self._decided)

    def unknown(self, doubt: Doubt) -> Operand:
        raise ValueError("A condition on configurations cannot read an unknown.")


def _write_truths(condition: Term, layout: Layout) -> Function:
    code = Function("truths", FIELDS)
    rows, truths = Array(code.fields.rows), Array(code.fields.truths, size=1)
    with code.each(0, code.fields.count) as number:
        truths[number] = _ConditionWriter(code, layout, rows.row(number, layout.words)).write(condition)
    code.give(0)
    return code
