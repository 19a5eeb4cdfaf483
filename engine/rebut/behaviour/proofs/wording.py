"""The clauses of an invariant, as expressions of the language."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rebut.behaviour.proofs.names import Reading
from rebut.explore.interpreter import evaluate
from rebut.lang.parser import parse_expression
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model.spelling import spell
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.solver.decoding import opposite

_ARITHMETIC = ("+", "-", "*", "//", "%")
_DENIALS: dict[tuple[str, ...], str] = {("==",): "!=", ("!=",): "==", ("in",): "not in"}


class Wording:
    def __init__(self, readings: Mapping[t.Slot, Reading], span: Span) -> None:
        self._readings, self._span = readings, span

    def clauses(self, terms: Iterable[t.Term]) -> list[str]:
        """Each can stand beside `and`. One that says only that a machine is in some state is left out."""
        said, always = map(self._clause, terms), e.Literal(True, span=self._span)
        conjuncts = (e.Logic("and", (one,), span=self._span) for one in said if one != always)
        return list(dict.fromkeys(map(spell, conjuncts)))

    def _clause(self, term: t.Term) -> e.Expr:
        """What a disjunction says of states and flags is a premise, if it also speaks of numbers."""
        operands = term.operands if isinstance(term, t.Or) else ()
        numeric = [one for one in operands if any(self._readings[slot].number for slot in t.slots_read(one))]
        if not 0 < len(numeric) < len(operands):
            return self._truth(term)
        premise = t.conjoin(opposite(one) for one in operands if one not in numeric)
        return e.Binary("implies", self._truth(premise), self._truth(t.disjoin(numeric)), span=self._span)

    def _truth(self, term: t.Term) -> e.Expr:
        if slot := self._only_subject(term):
            return self._among(slot, [one for one in self._readings[slot].values if _value(term, slot, one)])
        match term:
            case t.Const(value):
                return e.Literal(bool(value), span=self._span)
            case t.Not(operand):
                return self._not(self._truth(operand))
            case t.And() | t.Or():
                operator = "and" if isinstance(term, t.And) else "or"
                return self._joined(operator, list(map(self._truth, self._gathered(term))))
            case t.Apply("==", left, right) if self._is_truth(left) and self._is_truth(right):
                return e.Compare(("==",), (self._truth(left), self._truth(right)), span=self._span)
            case t.Apply(operator, left, right):
                return e.Compare((operator,), (self._number(left), self._number(right)), span=self._span)
        return self._truth(t.Apply("!=", term, t.FALSE))

    def _number(self, term: t.Term) -> e.Expr:
        match term:
            case t.Const(value):
                return e.Literal(value, span=self._span)
            case t.Slot() if number := self._readings[term].number:
                return self._parsed(number)
            case t.Slot():
                first, *others = self._readings[term].values
                value_of_it = self._number(t.Const(first))
                for other in others:
                    value_of_it = self._either(self._among(term, [other]), t.Const(other), value_of_it)
                return value_of_it
            case t.Apply(operator, left, right) if operator in _ARITHMETIC:
                return e.Binary(operator, self._number(left), self._number(right), span=self._span)
            case t.Select(condition, (otherwise, then)):
                return self._either(self._truth(condition), then, self._number(otherwise))
        return self._either(self._truth(term), t.TRUE, self._number(t.FALSE))

    def _is_truth(self, term: t.Term) -> bool:
        return self._only_subject(term) is not None and t.interval(term) == (0, 1)

    def _only_subject(self, term: t.Term) -> t.Slot | None:
        """The state, flag or enum that is all that a term reads."""
        slots = t.slots_read(term)
        return slots[0] if len(slots) == 1 and not self._readings[slots[0]].number else None

    def _gathered(self, term: t.And | t.Or) -> Iterator[t.Term]:
        groups: dict[t.Term, list[t.Term]] = {}
        for operand in term.operands:
            groups.setdefault(self._only_subject(operand) or operand, []).append(operand)
        return map(t.conjoin if isinstance(term, t.And) else t.disjoin, groups.values())

    def _among(self, slot: t.Slot, values: Sequence[int]) -> e.Expr:
        tests = self._readings[slot].tests
        others = [value for value in self._readings[slot].values if value not in values]
        if not values or not others:
            return e.Literal(bool(values), span=self._span)
        told = min((side for side in (values, others) if set(side) <= tests.keys()), key=len)
        any_of_them = self._joined("or", [self._parsed(tests[value]) for value in told])
        return any_of_them if told is values else self._not(any_of_them)

    def _not(self, expr: e.Expr) -> e.Expr:
        if isinstance(expr, e.Compare) and expr.operators in _DENIALS:
            return e.Compare((_DENIALS[expr.operators],), expr.operands, span=self._span)
        return e.Unary("not", expr, span=self._span)

    def _joined(self, operator: str, operands: Sequence[e.Expr]) -> e.Expr:
        nested = (
            one.operands if isinstance(one, e.Logic) and one.operator == operator else (one,)
            for one in operands
        )
        flat = tuple(dict.fromkeys(one for group in nested for one in group))
        return e.Logic(operator, flat, span=self._span) if len(flat) > 1 else flat[0]

    def _either(self, condition: e.Expr, then: t.Term, otherwise: e.Expr) -> e.Expr:
        return e.Conditional(self._number(then), condition, otherwise, span=self._span)

    def _parsed(self, text: str) -> e.Expr:
        try:
            return parse_expression(text, "<invariant>")
        except Refusal:  # an imported name inside an index, say
            return e.Name(text, quoted=True, span=self._span)


def _value(term: t.Term, slot: t.Slot, value: int) -> int | None:
    return evaluate(t.substitute(term, {slot: t.Const(value)}), ())
