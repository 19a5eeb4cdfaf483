"""Clauses once they are typed, and which of them a contract or a port inherits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rebut.graph.contracts.bounds import readings
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model.contracts import Kind
from rebut.model.expressions import Expr
from rebut.model.spelling import spell, spell_name
from rebut.model.values import Value

Cell = tuple[Element | None, str, int]
"""A cell of a quantity, as any clause of one holder would read it."""
Limit = tuple[t.Term, Cell, int]
"""When a cell is bounded, and from which side."""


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
    def cells(self) -> dict[t.Slot, Cell]:
        read = set(t.slots_read(self.term))
        return {
            slot: (reference.place, reference.text, position)
            for reference in self.reads
            for position, slot in enumerate(reference.value.cells)
            if isinstance(slot, t.Slot) and slot in read
        }

    @cached_property
    def limits(self) -> set[Limit]:
        bounds = (one for reading in readings(self.term) for one in reading.bounds)
        return {(one.when, self.cells[one.slot], side) for one in bounds for side in one.sides}

    @cached_property
    def plain_limits(self) -> set[Limit]:
        """Those on a quantity that stands alone, and first, or that is all that a claim reads."""
        options = (reading.bounds for reading in readings(self.term))
        plain = (first for first, *rest in options if first.limit or not rest)
        return {(one.when, self.cells[one.slot], side) for one in plain for side in one.sides}

    @property
    def is_a_formula(self) -> bool:
        """Whether it is a guarantee over other ports, beside which `budgets.py` has a budget proved."""
        return self.kind == "guarantee" and any(one.place and one.place.sort == "Port" for one in self.reads)


def of_kind(kind: Kind, clauses: Iterable[Clause]) -> list[Clause]:
    return [clause for clause in clauses if clause.kind == kind]


def in_force(own: Sequence[Clause], inherited: Iterable[Clause]) -> tuple[Clause, ...]:
    """Its own clauses, and the inherited ones that those do not restate."""
    kept = (one for one in dict.fromkeys(inherited) if not _is_restated(one, of_kind(one.kind, own)))
    return (*own, *kept)


def _is_restated(old: Clause, own: Sequence[Clause]) -> bool:
    """By its name, or by bounding each of its quantities from the same side, under the same premise."""
    if any(one.label == old.label for one in own if one.label):
        return True
    again: set[Limit] = set()
    for one in (one for one in own if not one.is_a_formula):
        is_alike = set(one.cells.values()) == set(old.cells.values())
        again |= old.limits & (one.limits if is_alike else one.plain_limits)
    return bool(again) and {limit[:2] for limit in again} == {limit[:2] for limit in old.limits}


def parameters(offer: Sequence[Clause]) -> dict[Clause, set[str]]:
    """For each assumption, what the provider settles before any call, as `server` in `client <= server`.

    It guarantees such a quantity by itself, and the assumption holds its callers' quantities against it.
    """
    lone = (one.reads[0] for one in of_kind("guarantee", offer) if len(one.reads) == 1)
    settled = {one.name for one in lone if not one.place}
    read = {one: _of_the_call(one) for one in of_kind("assume", offer)}
    return {one: names & settled if names - settled else set() for one, names in read.items()}


def asked(offer: Sequence[Clause]) -> set[str]:
    """The quantities that a provider's assumptions show to be its callers'."""
    return {name for one, settled in parameters(offer).items() for name in _of_the_call(one) - settled}


def _of_the_call(clause: Clause) -> set[str]:
    return {one.name for one in clause.reads if not one.place}
