"""Typed values whose cells are terms, and what can be computed from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.expressions import Expr
from rebut.model.limits import MAX_DEPTH
from rebut.model.marks import Halt
from rebut.model.spelling import spell
from rebut.model.terms import Const, Term
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MAX_CELLS = 20_000
MAX_TERMS = 10_000_000


class Mismatch(Exception):
    """Types that do not fit together. The checker adds the place."""

    def at(self, span: Span) -> Refusal:
        return Refusal.of("lang.type", str(self), span)


class TooLarge(Mismatch):
    def at(self, span: Span) -> Refusal:
        return Refusal.of("input.limit", str(self), span, "Use smaller ranges.")


@dataclass(frozen=True)
class Value:
    type: ty.Type
    cells: tuple[Term, ...]

    @property
    def term(self) -> Term:
        """The first cell: all of a scalar, the length of a queue, or whether an optional is there."""
        return self.cells[0]

    @property
    def parts(self) -> list["Value"]:
        return [Value(*piece) for piece in ty.split(self.type, self.cells)]

    @property
    def constant(self) -> ty.Cells | None:
        known = tuple(cell.value for cell in self.cells if isinstance(cell, Const))
        return known if len(known) == len(self.cells) else None

    def __str__(self) -> str:
        return "…" if self.constant is None else ty.show(self.type, self.constant)


@dataclass(frozen=True)
class Site:
    """What a value is for and where, to word the error if it does not fit."""

    subject: Expr | str = ""
    span: Span | None = None

    @property
    def name(self) -> str:
        return self.subject if isinstance(self.subject, str) else spell(self.subject)

    def error(self, complaint: str) -> Halt:
        return Halt("range", f"`{self.name}` {complaint}", self.span)


NONE = Value(ty.Optional(ty.Nothing()), (t.FALSE,))
_ALWAYS_FITS = Site()


def constant(type_: ty.Type, cells: Iterable[int]) -> Value:
    return Value(type_, tuple(map(Const, cells)))


def boolean(term: Term) -> Value:
    return Value(ty.Bool(), (term,))


def integer(term: Term) -> Value:
    return Value(ty.Int(*t.interval(term)), (term,))


def compose(type_: ty.Type, parts: Iterable[Value]) -> Value:
    return Value(type_, tuple(cell for part in parts for cell in part.cells))


def bounded(type_: ty.Type) -> ty.Type:
    """The type, if its values are small enough to lay out."""
    if ty.depth(type_) > MAX_DEPTH:
        raise TooLarge(f"This type is nested past the limit of {MAX_DEPTH} levels.")
    if ty.width(type_) > MAX_CELLS:
        raise TooLarge(f"A value of this type takes more than the limit of {MAX_CELLS:,} cells.")
    return type_


def members(type_: ty.Type) -> list[Value]:
    return [constant(type_, cells) for cells in ty.members(type_)]


def unify(a: ty.Type, b: ty.Type) -> ty.Type:
    """The smallest type that holds the values of both."""
    match a, b:
        case (ty.Nothing(), other) | (other, ty.Nothing()):
            return other
        case ty.Int() as x, ty.Int() as y:
            return ty.Int(min(x.low, y.low), max(x.high, y.high))
        case ty.Enum() as x, ty.Enum() as y:
            larger, smaller = (x, y) if len(x.names) >= len(y.names) else (y, x)
            added = tuple(name for name in smaller.names if name not in larger.places)
            return ty.Enum(larger.names + added) if added else larger
        case ty.Optional(element), ty.Optional(other):
            return ty.Optional(unify(element, other))
        case (ty.Optional(element), other) | (other, ty.Optional(element)):
            return ty.Optional(unify(element, other))
        case ty.Set(element), ty.Set(other):
            return set_type(unify(element, other))
        case ty.Queue(capacity, element), ty.Queue(length, other):
            return ty.Queue(max(capacity, length), unify(element, other))
        case ty.Array(index, element), ty.Array(keys, other) if index == keys:
            return ty.Array(index, unify(element, other))
        case (ty.Array(index, element), ty.Queue(_, other)) | (ty.Queue(_, other), ty.Array(index, element)):
            return ty.Array(index, unify(element, other))
        case ty.Record(fields), ty.Record(others) if dict(fields).keys() == dict(others).keys():
            return ty.Record(tuple((name, unify(field, dict(others)[name])) for name, field in fields))
    if a != b:
        raise Mismatch(f"Cannot mix {_kind(a)} and {_kind(b)}.")
    return a


def common_type(values: Iterable[Value]) -> ty.Type:
    nothing: ty.Type = ty.Nothing()
    return reduce(unify, (value.type for value in values), nothing)


def set_type(element: ty.Type) -> ty.Set:
    if ty.count(element) > MAX_CELLS:
        raise TooLarge(f"A set of {element} could have more than the limit of {MAX_CELLS:,} members.")
    if ty.count(element) * ty.width(element) > MAX_TERMS:
        raise TooLarge(f"The members of a set of {element} are past the limit of {MAX_TERMS:,} terms.")
    return ty.Set(element)


def coerce(value: Value, target: ty.Type, site: Site = _ALWAYS_FITS) -> Value:
    """`value` as one of type `target`. Whether it fits is checked when it is evaluated."""
    if value.type == target:
        return value
    match value.type, target:
        case (ty.Nothing(), _) | (ty.Set(ty.Nothing()), ty.Queue()):
            return constant(target, ty.resting(target))
        case ty.Int(), ty.Int() as range_:
            return Value(target, (_fit(value.term, range_, site),))
        case ty.Enum(names), ty.Enum() as enum if any(name in enum.places for name in names):
            return Value(target, (t.select(value.term, _renumbered(names, enum, site)),))
        case ty.Optional(), ty.Optional(element):
            there, inner = value.parts
            return compose(target, [there, _or_resting(there.term, coerce(inner, element, site))])
        case ty.Optional(element), _ if element != ty.Nothing():
            return coerce(unwrap(value, Site(f"the value for {site.name}", site.span)), target, site)
        case _, ty.Optional(element):
            return compose(target, [boolean(t.TRUE), coerce(value, element, site)])
        case ty.Set(), ty.Set(element):
            return _coerce_set(value, ty.Set(element), site)
        case ty.Queue(), ty.Queue(capacity, element):
            length = t.within(value.term, 0, capacity, site.error(f"holds at most {capacity}"))
            kept = [
                _or_resting(there, coerce(item, element, site)) for item, there in items(value)[:capacity]
            ]
            spare = [constant(element, ty.resting(element))] * (capacity - len(kept))
            return compose(target, [integer(length), *kept, *spare])
        case ty.Queue(), ty.Array(index, element) if value.term == Const(ty.count(index)):
            return compose(target, (coerce(item, element, site) for item in value.parts[1:]))
        case ty.Array(keys), ty.Array(index, element) if keys == index:
            return compose(target, (coerce(item, element, site) for item in value.parts))
        case ty.Record(given), ty.Record(fields) if dict(given).keys() == dict(fields).keys():
            pairs = zip(value.parts, fields, strict=True)
            return compose(target, (coerce(part, field, site) for part, (_, field) in pairs))
    raise Mismatch(f"Expected {target}, but this is {_kind(value.type)}.")


def _renumbered(names: Sequence[str], target: ty.Enum, site: Site) -> list[Term]:
    known: dict[str, Term] = {name: Const(target.places[name]) for name in names if name in target.places}
    if len(known) < len(names):
        known = dict.fromkeys(names, t.Fail(site.error(f"must be one of {target}"))) | known
    return [known[name] for name in names]


def _kind(type_: ty.Type) -> str:
    return "a number" if isinstance(type_, ty.Int) else str(type_)


def fill(value: Value, target: ty.Type, site: Site) -> Value:
    """As `coerce`, but a single value also goes into every cell of an array or a record."""
    try:
        return coerce(value, target, site)
    except Mismatch:
        is_scalar = not ty.components(value.type)
        if not isinstance(target, ty.Array) and not (isinstance(target, ty.Record) and is_scalar):
            raise
    components = ty.components(target)
    filled = {component: fill(value, component, site) for component in dict.fromkeys(components)}
    return compose(target, (filled[component] for component in components))


def _fit(term: Term, range_: ty.Int, site: Site) -> Term:
    if range_.bound:
        stop = Halt("bound", f"{site.name} up to {range_.high}")
        term = t.within(term, -t.INT_LIMIT, range_.high, stop)
    return t.within(term, range_.low, range_.high, site.error(f"leaves its range {range_}"))


def _coerce_set(value: Value, target: ty.Set, site: Site) -> Value:
    assert isinstance(value.type, ty.Set)
    both = unify(value.type.element, target.element)
    held = {coerce(member, both).cells: there for member, there in items(value)}
    cells = [held.pop(coerce(member, both).cells, t.FALSE) for member in members(target.element)]
    strays = t.Fail(site.error(f"holds only members of {target.element}"))
    return Value(target, (t.ite(t.disjoin(held.values()), strays, cells[0]), *cells[1:]))


def _or_resting(there: Term, value: Value) -> Value:
    return pick(there, [constant(value.type, ty.resting(value.type)), value])


def unwrap(value: Value, site: Site) -> Value:
    """What an optional holds; any other value as it is."""
    if not isinstance(value.type, ty.Optional):
        return value
    there, inner = value.parts
    absent = t.Fail(site.error("is none"))
    return Value(inner.type, tuple(t.ite(there.term, cell, absent) for cell in inner.cells))


def pick(index: Term, options: Sequence[Value]) -> Value:
    type_ = options[0].type if len({option.type for option in options}) == 1 else common_type(options)
    rows = [coerce(option, type_).cells for option in options]
    if isinstance(index, t.Fail):
        return Value(type_, (index,) * len(rows[0]))
    return Value(type_, tuple(t.select(index, column) for column in zip(*rows, strict=True)))


def position(key: Value, index: ty.Type, site: Site) -> Term:
    """Where `key` comes among the values of the scalar type `index`."""
    if isinstance(index, ty.Int):
        return t.apply("-", coerce(key, ty.Int(index.low, index.high), site).term, index.low)
    return coerce(key, index, site).term


def element_at(container: Value, key: Value, site: Site) -> Value:
    match container.type:
        case ty.Array(index, element):
            place = position(key, index, site)
            if isinstance(place, Const):  # the common case, which must not cost the whole array
                size = ty.width(element)
                return Value(element, container.cells[place.value * size : (place.value + 1) * size])
            return pick(place, container.parts)
        case ty.Queue(capacity) if capacity:
            place = position(key, ty.Int(0, capacity - 1), site)
            beyond = t.Fail(site.error("is past the end of the queue"))
            return pick(t.ite(t.apply("<", place, container.term), place, beyond), container.parts[1:])
    raise Mismatch(f"Only an array or a queue has an index, and this is {container.type}.")


def items(container: Value) -> list[tuple[Value, Term]]:
    """What a container could hold, each with the condition under which it does."""
    match container.type:
        case ty.Set(element):
            return list(zip(members(element), container.cells, strict=True))
        case ty.Array():
            return [(part, t.TRUE) for part in container.parts]
        case ty.Queue():
            return [(part, t.apply(">", container.term, n)) for n, part in enumerate(container.parts[1:])]
    raise Mismatch(f"Expected a set, a queue, an array or a type, but this is {container.type}.")


def equal(a: Value, b: Value) -> Term:
    _require_overlap(a.type, b.type)
    if NONE in (a, b) and isinstance(a.type, ty.Optional) and isinstance(b.type, ty.Optional):
        return t.apply("==", a.term, b.term)
    both = unify(a.type, b.type)
    pairs = zip(coerce(a, both).cells, coerce(b, both).cells, strict=True)
    return t.conjoin(t.apply("==", left, right) for left, right in pairs)


def _require_overlap(a: ty.Type, b: ty.Type) -> None:
    match a, b:
        case (ty.Enum((name,)), ty.Enum() as enum) | (ty.Enum() as enum, ty.Enum((name,))):
            if len(enum.names) > 1 and name not in enum.places:
                raise Mismatch(f"{a} and {b} have no value in common.")
        case (ty.Optional(element), other) | (other, ty.Optional(element)):
            _require_overlap(element, other)


def set_of(candidates: Sequence[tuple[Value, Term]]) -> Value:
    element = common_type(value for value, _ in candidates)
    type_ = set_type(element)
    ways: dict[tuple[Term, ...], list[Term]] = {member.cells: [] for member in members(element)}
    for candidate, there in candidates:
        value = coerce(candidate, element)
        for cells in [value.cells] if value.cells in ways else ways:
            ways[cells].append(t.conjoin([there, equal(value, Value(element, cells))]))
    return Value(type_, tuple(map(t.disjoin, ways.values())))


def combine_sets(operator: str, a: Value, b: Value) -> Value:
    both = unify(a.type, b.type)
    left, right = coerce(a, both).cells, coerce(b, both).cells
    right = tuple(map(t.negate, right)) if operator == "-" else right
    join = t.disjoin if operator in "|+" else t.conjoin
    return Value(both, tuple(map(join, zip(left, right, strict=True))))


def appended(queue: Value, item: Value, overflow: Halt) -> Value:
    """The item already has the queue's element type."""
    assert isinstance(queue.type, ty.Queue)
    length = t.within(t.apply("+", queue.term, 1), 0, queue.type.capacity, overflow)
    places = [pick(t.apply("==", queue.term, n), [old, item]) for n, old in enumerate(queue.parts[1:])]
    return compose(queue.type, [integer(length), *places])


def without(queue: Value, place: Term) -> Value:
    """The queue less the item at `place`, which is there."""
    assert isinstance(queue.type, ty.Queue)
    held = queue.parts[1:]
    following = [*held[1:], constant(queue.type.element, ty.resting(queue.type.element))]
    places = [pick(t.apply("<=", place, n), pair) for n, pair in enumerate(zip(held, following, strict=True))]
    return compose(queue.type, [integer(t.apply("max", t.apply("-", queue.term, 1), 0)), *places])
