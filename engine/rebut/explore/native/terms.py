"""Terms as IR: the counterpart of the interpreter's `Run.value`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from rebut.explore.native.ir import COMPARISONS, Array, Block, Function, Operand, Value
from rebut.explore.native.layout import Layout
from rebut.model import terms as t
from rebut.model.marks import Doubt, Halt

INT64_MAX = 2**63 - 1


class TermWriter(ABC):
    """Writes the code for terms over the packed configuration in `row`."""

    def __init__(self, code: Function, layout: Layout, row: Array) -> None:
        self.code, self.layout, self.row = code, layout, row

    @abstractmethod
    def halt(self, halt: Halt) -> None:
        """Write what happens when a term has no value. It must end in a jump."""

    @abstractmethod
    def unknown(self, doubt: Doubt) -> Operand: ...

    def value(self, term: t.Term) -> Operand:
        match term:
            case t.Const(value):
                return int(value)
            case t.Slot():
                field = self.layout.fields[term.index]
                return (self.row[field.word] >> field.shift & field.mask) + field.base
            case t.Local():
                local: Value = getattr(self.code.own, f"local{term.index}")
                return local
            case t.Apply(operator, left, right):
                return self._apply(operator, self.value(left), self.value(right))
            case t.Not(operand):
                return 1 - self.value(operand)
            case t.And() | t.Or():
                return self._merge(self._jump_to_option(term, (t.FALSE, t.TRUE)))
            case t.Select(index, options):
                return self._merge(self._jump_to_option(index, options))
            case t.Within():
                return self._within(term)
            case t.Fail(halt):
                self.halt(halt)
                return 0
            case t.Unknown(doubt):
                return self.unknown(doubt)

    def branch(self, term: t.Term, then: Block, otherwise: Block) -> None:
        """Jump on a condition, evaluating only what decides it."""
        match term:
            case t.Not(operand):
                self.branch(operand, otherwise, then)
            case t.And(operands):
                for operand in operands:
                    self.branch(operand, rest := self.code.block(), otherwise)
                    self.code.begin(rest)
                self.code.jump(then)
            case t.Or(operands):
                for operand in operands:
                    self.branch(operand, then, rest := self.code.block())
                    self.code.begin(rest)
                self.code.jump(otherwise)
            case t.Apply(operator, left, right) if operator in COMPARISONS:
                flag = self.code.compare(operator, self.value(left), self.value(right))
                self.code.branch(flag, then, otherwise)
            case _:
                self.code.branch(self.code.compare("!=", self.value(term), 0), then, otherwise)

    def _jump_to_option(self, index: t.Term, options: Sequence[t.Term]) -> dict[Block, t.Term]:
        blocks = [self.code.block() for _ in options]
        if len(blocks) == 2:
            self.branch(index, blocks[1], blocks[0])
        else:
            self.code.switch(self.value(index), blocks)
        return dict(zip(blocks, options, strict=True))

    def _merge(self, options: dict[Block, t.Term]) -> Value:
        after = self.code.block()
        for block, option in options.items():
            self.code.begin(block)
            self.code.own.merged = self.value(option)
            self.code.jump(after)
        self.code.begin(after)
        return self.code.own.merged

    def _within(self, term: t.Within) -> Operand:
        value = self.value(term.term)
        below = self.code.compare("<", value, max(term.low, -INT64_MAX))
        with self.code.when(below | self.code.compare(">", value, min(term.high, INT64_MAX))):
            self.halt(term.halt)
        return value

    def _apply(self, operator: str, left: Operand, right: Operand) -> Operand:
        match operator:
            case "+":
                return left + right
            case "-":
                return left - right
            case "*":
                # A product that saturates is past `INT_LIMIT`, so the `Within` around it halts.
                return self.code.value(f"call i64 @llvm.smul.fix.sat.i64(i64 {left}, i64 {right}, i32 0)")
            case "//" | "%":
                quotient, remainder = self._divide(left, right)
                return quotient if operator == "//" else remainder
            case "min" | "max":
                return self.code.compare("<" if operator == "min" else ">", left, right).select(left, right)
        return self.code.compare(operator, left, right).as_number()

    def _divide(self, left: Operand, right: Operand) -> tuple[Value, Value]:
        """Python's `divmod`, which rounds down where the processor rounds towards zero."""
        quotient = self.code.value(f"sdiv i64 {left}, {right}")
        remainder = left - quotient * right
        rounded_up = remainder.differs(0) & (remainder ^ right < 0)
        return quotient - rounded_up.as_number(), remainder + rounded_up.select(right, 0)
