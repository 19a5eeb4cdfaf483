"""Integers whose bits are diagrams. A result has as many bits as it can need, so nothing wraps."""

from collections.abc import Sequence
from typing import NamedTuple

from rebut.explore.space import Stop
from rebut.explore.symbolic.diagrams import Bdd, Diagrams
from rebut.explore.watch import Stopped

MOST_NODES_IN_A_BIT = 10_000  # the product of two wide values doubles with each bit, under any order


class Word(NamedTuple):
    """Two's complement, lowest bit first. It is within `low..high` wherever its value matters."""

    bits: tuple[Bdd, ...]
    low: int
    high: int

    @property
    def sign(self) -> Bdd:
        return self.bits[-1]

    def sized(self, width: int) -> tuple[Bdd, ...]:
        return (self.bits + (self.sign,) * (width - len(self.bits)))[:width]


def _width(low: int, high: int) -> int:
    return max(low, high, ~low, ~high).bit_length() + 1


class Arithmetic:
    def __init__(self, diagrams: Diagrams) -> None:
        self._diagrams, self._true, self._false = diagrams, diagrams.true, diagrams.false

    def constant(self, value: int) -> Word:
        bits = (self._true if value >> place & 1 else self._false for place in range(_width(value, value)))
        return Word(tuple(bits), value, value)

    def unsigned(self, bits: Sequence[Bdd]) -> Word:
        return Word((*bits, self._false), 0, (1 << len(bits)) - 1)

    def narrowed(self, word: Word, low: int, high: int) -> Word:
        """The same word where it is within `low..high`, and anything elsewhere."""
        low, high = min(max(low, word.low), high), max(min(high, word.high), low)
        bits = word.sized(_width(low, high))
        return Word((*bits[:-1], self._false) if low >= 0 else bits, low, high)

    def choose(self, condition: Bdd, then: Word, otherwise: Word) -> Word:
        if condition.valid() or not condition.satisfiable():
            return then if condition.valid() else otherwise
        pairs = _aligned(then, otherwise)
        bits = tuple(condition.ite(one, other) for one, other in pairs)
        return Word(bits, min(then.low, otherwise.low), max(then.high, otherwise.high))

    def within(self, word: Word, low: int, high: int) -> Bdd:
        return ~(self._less(word, self.constant(low)) | self._less(self.constant(high), word))

    def compare(self, operator: str, left: Word, right: Word) -> Bdd:
        if operator in ("==", "!="):
            equal = self._diagrams.all(one.equiv(other) for one, other in _aligned(left, right))
            return equal if operator == "==" else ~equal
        less = self._less(left, right) if operator in ("<", ">=") else self._less(right, left)
        return less if operator in ("<", ">") else ~less

    def calculate(self, operator: str, left: Word, right: Word) -> Word:
        match operator:
            case "+":
                return self.add(left, right)
            case "-":
                return self.subtract(left, right)
            case "*":
                return self._multiply(left, right)
            case "min":
                return self.choose(self._less(left, right), left, right)
            case "max":
                return self.choose(self._less(left, right), right, left)
            case "//" | "%":
                return self._divide(left, right)[operator == "%"]
        return self.unsigned([self.compare(operator, left, right)])

    def add(self, left: Word, right: Word) -> Word:
        low, high = left.low + right.low, left.high + right.high
        width = _width(low, high)
        return Word(self._sum(left.sized(width), right.sized(width), self._false), low, high)

    def subtract(self, left: Word, right: Word) -> Word:
        low, high = left.low - right.high, left.high - right.low
        width = _width(low, high)
        return Word(self._sum(left.sized(width), [~bit for bit in right.sized(width)], self._true), low, high)

    def _sum(self, left: Sequence[Bdd], right: Sequence[Bdd], carry: Bdd) -> tuple[Bdd, ...]:
        bits = []
        for one, other in zip(left, right, strict=True):
            differ = one ^ other
            bits.append(differ ^ carry)
            carry = differ.ite(carry, one)
            if (size := bits[-1].node_count()) > MOST_NODES_IN_A_BIT:
                raise Stopped(Stop.WORK)
            self._diagrams.spend(size)
        return tuple(bits)

    def _less(self, left: Word, right: Word) -> Bdd:
        if left.high < right.low or left.low >= right.high:
            return self._true if left.high < right.low else self._false
        less = self._false
        for one, other in _aligned(left, right)[:-1]:
            less = (one ^ other).ite(other, less)
        return (left.sign ^ right.sign).ite(left.sign, less)

    def _multiply(self, left: Word, right: Word) -> Word:
        if left.low == left.high:
            left, right = right, left
        corners = [one * other for one in (left.low, left.high) for other in (right.low, right.high)]
        width = _width(min(corners), max(corners))
        product = (self._false,) * width
        for shift, bit in enumerate(right.sized(width)):
            if bit.satisfiable():
                row = [self._false] * shift + [bit & one for one in left.sized(width - shift)]
                product = self._sum(product, row, self._false)
        return Word(product, min(corners), max(corners))

    def _divide(self, left: Word, right: Word) -> tuple[Word, Word]:
        """As Python does: the quotient is rounded down, and the remainder has the sign of the divisor."""
        divisor = self._magnitude(right)
        quotient, rest = self._long_division(self._magnitude(left), divisor)
        negative = left.sign ^ right.sign
        rounded = negative & self._diagrams.any(rest.bits)
        quotient = self.add(quotient, self.unsigned([rounded]))
        rest = self.choose(rounded, self.subtract(divisor, rest), rest)
        return self._negated_where(negative, quotient), self._negated_where(right.sign, rest)

    def _long_division(self, dividend: Word, divisor: Word) -> tuple[Word, Word]:
        digits, rest = [], self.constant(0)
        for bit in reversed(dividend.bits[:-1]):
            rest = Word((bit, *rest.bits), 0, 2 * rest.high + 1)
            digits.append(~self._less(rest, divisor))
            rest = self.choose(digits[-1], self.subtract(rest, divisor), rest)
            rest = self.narrowed(rest, 0, max(divisor.high - 1, 0))
        return self.unsigned(digits[::-1]), rest

    def _magnitude(self, word: Word) -> Word:
        return self.narrowed(self._negated_where(word.sign, word), 0, max(-word.low, word.high))

    def _negated_where(self, condition: Bdd, word: Word) -> Word:
        if not condition.satisfiable():
            return word
        return self.choose(condition, self.subtract(self.constant(0), word), word)


def _aligned(left: Word, right: Word) -> list[tuple[Bdd, Bdd]]:
    width = max(len(left.bits), len(right.bits))
    return list(zip(left.sized(width), right.sized(width), strict=True))
