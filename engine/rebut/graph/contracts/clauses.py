"""Clauses once they are typed, and which of them a contract or a port inherits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model.contracts import Kind
from rebut.model.expressions import Expr
from rebut.model.spelling import spell, spell_name
from rebut.model.values import Value

_RISES_TO_THE_RIGHT = {"<": True, "<=": True, ">": False, ">=": False}


@dataclass(frozen=True, eq=False)
class Reference:
    """A quantity as a clause reads it. `home` declares it, and `value` has slots that stand in for it.

    It belongs to `place`, a node or another port, or else to the call that the clause is about.
    """

    name: str
    home: Element
    value: Value
    place: Element | None = None
    is_total: bool = False

    @property
    def text(self) -> str:
        return f"total({self.name})" if self.is_total else self.name

    @property
    def is_consumed(self) -> bool:
        return self.place is not None and self.place.values.get("direction") == "consumes"


@dataclass(frozen=True, eq=False)
class Clause:
    """One conjunct of what `holder` writes."""

    holder: Element
    kind: Kind
    label: str
    expr: Expr
    term: t.Term
    reads: tuple[Reference, ...]

    @cached_property
    def text(self) -> str:
        return f"{spell_name(self.label)}: {spell(self.expr)}" if self.label else spell(self.expr)

    @property
    def constants(self) -> list[int]:
        """They tell apart two clauses with the same words, when a `const` has changed."""
        return [part.value for part in t.subterms(self.term) if isinstance(part, t.Const)]

    def quoted(self, speaker: Element) -> str:
        """As `speaker` has it, which may be by inheritance."""
        return f"`{self.text}`" + ("" if speaker is self.holder else f" (inherited from {self.holder.id})")

    def over(self, value_of: Callable[[Reference], Value]) -> t.Term:
        cells: dict[t.Slot | t.Local, t.Term] = {}
        for reference in self.reads:
            pairs = zip(reference.value.cells, value_of(reference).cells, strict=True)
            cells |= {slot: cell for slot, cell in pairs if isinstance(slot, t.Slot)}
        return t.substitute(self.term, cells)

    @cached_property
    def limits(self) -> frozenset[tuple[Element | None, str, bool]]:
        """Each quantity, with whether it is bounded from above. What is no inequality bounds it both ways."""
        above = below = self.term
        if isinstance(self.term, t.Apply) and self.term.operator in _RISES_TO_THE_RIGHT:
            sides = self.term.left, self.term.right
            above, below = sides if _RISES_TO_THE_RIGHT[self.term.operator] else sides[::-1]
        return frozenset(
            (reference.place, reference.text, is_above)
            for is_above, side in ((True, above), (False, below))
            for reference in self.reads
            if not set(t.slots_read(side)).isdisjoint(reference.value.cells)
        )


def subjects(term: t.Term) -> list[tuple[t.Slot, t.Term]]:
    """What a comparison is about: the quantity that stands alone on one side, with the other side."""
    if not isinstance(term, t.Apply) or term.operator not in (*_RISES_TO_THE_RIGHT, "=="):
        return []
    sides = (term.left, term.right), (term.right, term.left)
    alone = [(side, other) for side, other in sides if isinstance(side, t.Slot)]
    return alone if term.operator == "==" else alone[:1]


def of_kind(kind: Kind, clauses: Iterable[Clause]) -> list[Clause]:
    return [clause for clause in clauses if clause.kind == kind]


def in_force(own: Sequence[Clause], inherited: Iterable[Clause]) -> tuple[Clause, ...]:
    """Its own clauses, and the inherited ones that those do not restate."""
    kept = (one for one in dict.fromkeys(inherited) if not _is_restated(one, of_kind(one.kind, own)))
    return (*own, *kept)


def budgets(own: Sequence[Clause]) -> list[Clause]:
    """A port's guarantees that bound outright what its others work out from the ports that it calls."""
    promises = of_kind("guarantee", own)
    worked_out = [one for one in promises if any(reference.is_consumed for reference in one.reads)]
    outright = (one for one in promises if not any(reference.place for reference in one.reads))
    return [one for one in outright if _is_bounded_again(one, worked_out)]


def _is_restated(old: Clause, own: Sequence[Clause]) -> bool:
    return any(one.label == old.label for one in own if one.label) or _is_bounded_again(old, own)


def _is_bounded_again(old: Clause, others: Sequence[Clause]) -> bool:
    """Each of its quantities, and from the same side."""
    again = old.limits & frozenset().union(*(one.limits for one in others))
    return bool(again) and {limit[:2] for limit in again} == {limit[:2] for limit in old.limits}
