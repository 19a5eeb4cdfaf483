"""Writes LLVM IR from Python that reads like the code it writes. Every number and address is an i64.

It writes text directly: `llvmlite.ir` would take longer to build a large design than LLVM to compile it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NewType

Block = NewType("Block", str)

WORD_BYTES = 8

INTRINSICS = """
declare i64 @llvm.smul.fix.sat.i64(i64, i64, i32)
declare i64 @llvm.cttz.i64(i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
"""

COMPARISONS = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge"}


class Flag:
    """The result of a comparison."""

    def __init__(self, code: "Function", name: str) -> None:
        self._code, self._name = code, name

    def __str__(self) -> str:
        return self._name

    def __and__(self, other: "Flag") -> "Flag":
        return Flag(self._code, self._code.define(f"and i1 {self}, {other}"))

    def __or__(self, other: "Flag") -> "Flag":
        return Flag(self._code, self._code.define(f"or i1 {self}, {other}"))

    def select(self, then: "Operand", otherwise: "Operand") -> "Value":
        return self._code.value(f"select i1 {self}, i64 {then}, i64 {otherwise}")

    def as_number(self) -> "Value":
        return self._code.value(f"zext i1 {self} to i64")


def _arithmetic(instruction: str, neutral: int) -> Callable[["Value", "Operand"], "Value"]:
    def operate(self: "Value", other: "Operand") -> "Value":
        return self if other == neutral else self.code.value(f"{instruction} i64 {self}, {other}")

    return operate


class Value:
    """A 64-bit integer. Arithmetic wraps, `>>` brings in zeros, and comparisons are signed."""

    def __init__(self, code: "Function", name: str) -> None:
        self.code, self._name = code, name

    def __str__(self) -> str:
        return self._name

    __add__ = __radd__ = _arithmetic("add", 0)
    __sub__ = _arithmetic("sub", 0)
    __mul__ = _arithmetic("mul", 1)
    __and__ = _arithmetic("and", -1)
    __or__ = _arithmetic("or", 0)
    __xor__ = _arithmetic("xor", 0)
    __lshift__ = _arithmetic("shl", 0)
    __rshift__ = _arithmetic("lshr", 0)

    def __rsub__(self, other: int) -> "Value":
        return self.code.value(f"sub i64 {other}, {self}")

    def __lt__(self, other: "Operand") -> Flag:
        return self.code.compare("<", self, other)

    def __gt__(self, other: "Operand") -> Flag:
        return self.code.compare(">", self, other)

    def __ge__(self, other: "Operand") -> Flag:
        return self.code.compare(">=", self, other)

    def lowest_bit(self) -> "Value":
        """The place of the lowest bit that is set."""
        return self.code.value(f"call i64 @llvm.cttz.i64(i64 {self}, i1 false)")

    def equals(self, other: "Operand") -> Flag:
        return self.code.compare("==", self, other)

    def differs(self, other: "Operand") -> Flag:
        return self.code.compare("!=", self, other)


Operand = Value | int


def signed(bits: int) -> int:
    """A pattern of 64 bits, as IR spells it."""
    return (bits + 2**63) % 2**64 - 2**63


class Array:
    """Unsigned integers of `size` bytes each, from an address on."""

    def __init__(self, address: Value, size: int = WORD_BYTES) -> None:
        self.address = address
        self._code, self._size, self._type = address.code, size, f"i{8 * size}"

    def __getitem__(self, index: Operand) -> Value:
        item = self._code.value(f"load {self._type}, ptr {self._pointer(index)}")
        return item if self._size == WORD_BYTES else self._code.value(f"zext {self._type} {item} to i64")

    def __setitem__(self, index: Operand, item: Operand) -> None:
        if self._size != WORD_BYTES:
            item = self._code.value(f"trunc i64 {item} to {self._type}")
        self._code.write(f"store {self._type} {item}, ptr {self._pointer(index)}")

    def row(self, index: Operand, length: int) -> "Array":
        return Array(self.address + index * (length * self._size), self._size)

    def matches(self, length: int, value: Operand, mask: Operand = -1) -> Value:
        """A bit for each of the first `length` items that is `value` under `mask`, all compared at once."""
        code, vector = self._code, f"<{length} x {self._type}>"

        def repeated(operand: Operand) -> str:
            item = code.define(f"trunc i64 {operand} to {self._type}")
            first = code.define(f"insertelement {vector} poison, {self._type} {item}, i32 0")
            return code.define(
                f"shufflevector {vector} {first}, {vector} poison, <{length} x i32> zeroinitializer"
            )

        items = code.define(f"load {vector}, ptr {self._pointer(0)}, align {self._size}")
        masked = code.define(f"and {vector} {items}, {repeated(mask)}")
        flags = code.define(f"icmp eq {vector} {masked}, {repeated(value)}")
        bits = code.define(f"bitcast <{length} x i1> {flags} to i{length}")
        return code.value(f"zext i{length} {bits} to i64")

    def prefetch(self, index: Operand) -> None:
        self._code.write(f"call void @llvm.prefetch.p0(ptr {self._pointer(index)}, i32 0, i32 3, i32 1)")

    def copy_from(self, source: "Array", length: int) -> None:
        pointers = f"ptr {self._pointer(0)}, ptr {source._pointer(0)}"
        self._code.write(f"call void @llvm.memcpy.p0.p0.i64({pointers}, i64 {length * self._size}, i1 false)")

    def _pointer(self, index: Operand) -> str:
        base = self._code.define(f"inttoptr i64 {self.address} to ptr")
        if index == 0:
            return base
        return self._code.define(f"getelementptr {self._type}, ptr {base}, i64 {index}")


class Cells:
    """Named integers in memory: reading an attribute writes a load, and assigning one writes a store."""

    _code: "Function"
    _locate: Callable[[str], str]

    def __init__(self, code: "Function", locate: Callable[[str], str]) -> None:
        vars(self).update(_code=code, _locate=locate)

    def __getattr__(self, name: str) -> Value:
        return self._code.value(f"load i64, ptr {self._locate(name)}")

    def __setattr__(self, name: str, value: Operand) -> None:
        self._code.write(f"store i64 {value}, ptr {self._locate(name)}")


class Function:
    """A function of a pointer to its `fields`, which returns a number. `own` holds its variables."""

    def __init__(self, name: str, fields: Sequence[str]) -> None:
        self.name = name
        self.fields = Cells(
            self, lambda field: self.define(f"getelementptr i64, ptr %fields, i64 {fields.index(field)}")
        )
        self.own = Cells(self, self._variable)
        self._variables: dict[str, None] = {}
        self._lines: list[str] = []
        self._numbers = count()
        self._block: Block | None = Block("entry")

    def __str__(self) -> str:
        head = [f"define i64 @{self.name}(ptr noalias %fields) nounwind {{", "entry:"]
        variables = [f"%own.{name} = alloca i64" for name in self._variables]
        return "\n".join([*head, *variables, *self._lines, "unreachable" if self._block else "", "}"])

    def write(self, instruction: str) -> None:
        if self._block is None:
            self.begin(self.block())  # what follows a jump is never run, but must stand in a block
        self._lines.append(instruction)

    def define(self, instruction: str) -> str:
        name = f"%v{next(self._numbers)}"
        self.write(f"{name} = {instruction}")
        return name

    def value(self, instruction: str) -> Value:
        return Value(self, self.define(instruction))

    def compare(self, operator: str, left: Operand, right: Operand) -> Flag:
        return Flag(self, self.define(f"icmp {COMPARISONS[operator]} i64 {left}, {right}"))

    def call(self, function: "Function | Value") -> Value:
        """Call a function of this module, or the one at an address, on the same fields."""
        if isinstance(function, Function):
            return self.value(f"call i64 @{function.name}(ptr %fields) noinline")
        return self.value(f"call i64 {self.define(f'inttoptr i64 {function} to ptr')}(ptr %fields)")

    def block(self) -> Block:
        return Block(f"b{next(self._numbers)}")

    def begin(self, block: Block) -> None:
        """Go on in `block`, falling into it from the code before."""
        self.jump(block)
        self._lines.append(f"{block}:")
        self._block = block

    def jump(self, block: Block) -> None:
        if self._block:
            self._end(f"br label %{block}")

    def branch(self, flag: Flag, then: Block, otherwise: Block) -> None:
        self._end(f"br i1 {flag}, label %{then}, label %{otherwise}")

    def leave_if(self, flag: Flag, block: Block) -> None:
        self.branch(flag, block, rest := self.block())
        self.begin(rest)

    def switch(self, index: Operand, blocks: Sequence[Block]) -> None:
        cases = " ".join(f"i64 {number}, label %{block}" for number, block in enumerate(blocks) if number)
        self._end(f"switch i64 {index}, label %{blocks[0]} [{cases}]")

    def give(self, result: Operand) -> None:
        self._end(f"ret i64 {result}")

    @contextmanager
    def when(self, flag: Flag) -> Iterator[None]:
        self.branch(flag, then := self.block(), after := self.block())
        self.begin(then)
        yield
        self.begin(after)

    @contextmanager
    def loop(self) -> Iterator[Block]:
        """Repeat until a jump to the block that this gives."""
        self.begin(again := self.block())
        yield (after := self.block())
        self.jump(again)
        self.begin(after)

    @contextmanager
    def each(self, start: Operand, stop: Operand, step: int = 1) -> Iterator[Value]:
        counter = self.block()
        setattr(self.own, counter, start)
        with self.loop() as done:
            current: Value = getattr(self.own, counter)
            self.leave_if(current >= stop, done)
            setattr(self.own, counter, current + step)
            yield current

    def _end(self, instruction: str) -> None:
        self.write(instruction)
        self._block = None

    def _variable(self, name: str) -> str:
        self._variables[name] = None
        return f"%own.{name}"
