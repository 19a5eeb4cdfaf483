"""A condition that remembers how it was written, so that a verdict can say which part was false."""

from dataclasses import dataclass
from typing import Literal

from rebut.model import terms as t
from rebut.model.expressions import Expr
from rebut.model.terms import Term
from rebut.model.values import Value


@dataclass(frozen=True)
class Condition:
    """`bindings` are the values of the quantified names and parameters at this point of the text."""

    term: Term
    expr: Expr | None = None
    bindings: tuple[tuple[str, Value], ...] = ()
    form: Literal["atom", "all", "any", "not", "implies"] = "atom"
    parts: tuple["Condition", ...] = ()

    @property
    def premise(self) -> Term:
        """Where the condition says anything: elsewhere it holds only because an `implies` is idle."""
        if self.form == "implies":
            return t.conjoin([self.parts[0].term, self.parts[1].premise])
        return t.disjoin(part.premise for part in self.parts) if self.form == "all" else t.TRUE


ALWAYS = Condition(t.TRUE)


def decided(term: Term) -> Term:
    """The same condition, but consulting an unknown only where the rest leaves the answer open."""
    if not t.is_doubtful(term) or t.can_halt(term):
        return term
    return t.disjoin([estimate(term, False), t.conjoin([estimate(term, True), term])])


def estimate(term: Term, hopeful: bool) -> Term:
    """True wherever `term` may be (if hopeful), or only where it must be. It never halts."""
    match term:
        case t.And(operands):
            return t.conjoin(estimate(operand, hopeful) for operand in operands)
        case t.Or(operands):
            return t.disjoin(estimate(operand, hopeful) for operand in operands)
        case t.Not(operand):
            return t.negate(estimate(operand, not hopeful))
    opaque = any(isinstance(part, t.Unknown | t.Within | t.Fail) for part in t.subterms(term))
    return t.Const(int(hopeful)) if opaque else term
