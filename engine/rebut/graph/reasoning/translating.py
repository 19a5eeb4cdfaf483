"""A typed formula as logic over a universe. It says again what `graph.operators` and `functions` compute."""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

from rebut.explore.limits import Limits
from rebut.graph.elements import Element, Graph
from rebut.graph.namespaces import Library, Namespace
from rebut.graph.reasoning import values as v
from rebut.graph.reasoning.reading import function_of, is_constant
from rebut.graph.reasoning.universes import Connection, Universe
from rebut.graph.reasoning.values import BOOL, INT, NONE, TEXT, Inexpressible, Option, Value
from rebut.graph.rules import TypedCase
from rebut.graph.terms import WORLD, Loop, OutOfTime, Term, TypedRelation, World
from rebut.graph.types import Type
from rebut.graph.vocabulary import Attribute, Vocabulary
from rebut.lang.parser import parse
from rebut.model import expressions as e
from rebut.model import logic as f
from rebut.model.logic import Formula, Node
from rebut.model.spelling import spell
from rebut.model.structure import Module
from rebut.report.findings import Span
from rebut.report.refusals import Errors

MOST_TERMS = 60_000  # in one translation

TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "matches": fnmatchcase,
    "startswith": str.startswith,
    "endswith": str.endswith,
}
Env = Mapping[str, Value]


class Binding(NamedTuple):
    """One round of some loops, or with variables to range `over`, many."""

    env: Env
    guard: Formula = True
    over: tuple[Node, ...] = ()
    items: tuple[Option, ...] = ()

    def exists(self, body: Formula) -> Formula:
        return f.exists(self.over, f.both(self.guard, body))


@cache
def _structure() -> Namespace:
    text = (files(__package__) / "structure.rebut").read_text(encoding="utf-8")
    (module,) = parse(text, "<structure>")
    assert isinstance(module, Module)
    return Library([module], Vocabulary(), Graph(), Errors()).namespaces[module.name]


def _definition(name: str) -> TypedRelation | None:
    return _structure().relation(e.Name(name, span=Span("")))


class Translation:
    """`library` gives the defaults of attributes, and `graph` the elements that formulas name."""

    def __init__(self, universe: Universe, library: Library, graph: Graph, limits: Limits) -> None:
        self._universe, self._library, self._world = universe, library, World(graph)
        self._limits = limits
        self._known: dict[Hashable, Value] = {}
        self._closures: dict[Hashable, Connection] = {}
        self._defaulting: frozenset[Hashable] = frozenset()

    def fails(self, case: TypedCase, is_waived: Callable[[Option], Formula] | None = None) -> Formula:
        def is_violation(one: Binding) -> Formula:
            excuses = map(is_waived, one.items) if is_waived else ()
            return one.exists(f.negate(f.either(self._holds(case.requirement, one.env), *excuses)))

        return f.some(map(is_violation, self._bindings(case.loops, Binding({}))))

    def is_tested(self, case: TypedCase) -> Formula:
        return f.some(
            one.exists(f.every(self._holds(premise, one.env) for premise in case.premises))
            for one in self._bindings(case.loops, Binding({}))
        )

    def _bindings(self, loops: tuple[Loop, ...], outer: Binding) -> Iterator[Binding]:
        if not loops:
            yield outer
            return
        loop = loops[0]
        for item in v.each(self._value(loop.source, outer.env)):
            env = {**outer.env, loop.key: item.alone}
            guard = f.both(
                outer.guard, item.guard, self._holds(loop.condition, env) if loop.condition else True
            )
            if guard is not False:
                inner = Binding(env, guard, (*outer.over, *item.over), (*outer.items, item))
                yield from self._bindings(loops[1:], inner)

    def _holds(self, term: Term, env: Env) -> Formula:
        value = self._value(term, env)
        return v.any_of(value) if term.type.is_collection else v.any_of(value, _is_truthy)

    def _value(self, term: Term, env: Env) -> Value:
        key = term, self._defaulting, *(env[name] for name in sorted(term.free))
        if key not in self._known:
            if len(self._known) > MOST_TERMS:
                raise Inexpressible("a rule this large")
            if self._limits.out_of_time:
                raise OutOfTime
            self._known[key] = self._translate(term, env)
        return self._known[key]

    def _translate(self, term: Term, env: Env) -> Value:
        parts = (self._value(part, env) for part in term.parts)
        match term.expr:
            case _ if term.form in ("and", "or", "not", "implies", "any", "all"):
                return v.single(BOOL, self._logic(term, env))
            case _ if term.arguments is not None:
                return self._value(term.parts[0], {k: self._value(x, env) for k, x in term.arguments.items()})
            case _ if term.attributes is not None:
                return v.gathered(v.or_none(next(parts)), partial(self._read, term))
            case _ if is_constant(term):
                return self._constant(term.run({WORLD: self._world}))
            case e.Literal(value):
                return self._constant(value)
            case e.Name(text):
                return env[next(iter(term.free))] if term.free else self._universe.elements(text)
            case e.Compare():
                return v.single(
                    BOOL, self._compare(term.form, term.parts[0].type, term.parts[1].type, *parts)
                )
            case e.Binary(word):
                return (
                    self._set_operation(word, *parts) if term.type.is_collection else _calculate(word, *parts)
                )
            case e.Unary():
                return _calculate("-", v.single(INT, 0), *parts)
            case e.Conditional():
                return self._conditional(term, env)
            case e.SetLiteral() | e.ListLiteral():
                return v.merged(option for part in parts for option in part)
            case e.Comprehension():
                return v.merged(self._comprehension(term, env))
        return self._call(term, *parts)

    def _constant(self, value: Any) -> Value:
        if isinstance(value, Element):
            return self._universe.constant(value)
        if isinstance(value, str):
            return self._universe.text(value)
        return () if value is None else v.single(BOOL if isinstance(value, bool) else INT, value)

    def _logic(self, term: Term, env: Env) -> Formula:
        truths = (self._holds(part, env) for part in term.parts)
        match term.form:
            case "and":
                return f.every(truths)
            case "or":
                return f.some(truths)
            case "not":
                return f.negate(next(truths))
            case "implies":
                return f.implies(*truths)
        sign: Callable[[Formula], Formula] = f.negate if term.form == "all" else f.both
        rounds = self._bindings(term.loops, Binding(env))
        return sign(f.some(one.exists(sign(self._holds(term.parts[0], one.env))) for one in rounds))

    def _conditional(self, term: Term, env: Env) -> Value:
        condition = self._holds(term.parts[0], env)
        ways = zip((condition, f.negate(condition)), term.parts[1:], strict=True)
        taken = (v.guarded(guard, self._value(part, env)) for guard, part in ways if guard is not False)
        return v.merged(option for value in taken for option in value)

    def _comprehension(self, term: Term, env: Env) -> Iterator[Option]:
        if term.type.item.is_collection:
            raise Inexpressible("a list of sets")
        for one in self._bindings(term.loops, Binding(env)):
            item = self._value(term.parts[0], one.env)
            if term.type.kind == "list":
                binding = tuple(part for source in one.items for part in source.identity)
                item = tuple(option._replace(binding=binding) for option in v.or_none(item))
            yield from (option.given(one.guard, one.over) for option in item)

    def _read(self, term: Term, holder: Option) -> Value:
        assert term.attributes is not None
        if holder.sort not in (NONE, *term.parts[0].type.options):
            raise Inexpressible(f"`{spell(term.expr)}` of a {holder.sort}")
        if (attribute := term.attributes.get(holder.sort)) is None:
            return _absent(term.type)
        if attribute.module is not None:
            return self._declared(holder, attribute, _absent(term.type))
        defined = _definition(attribute.name)
        if defined and holder.sort in defined.parameters["x"].options:
            return self._defined(attribute.name, holder.alone)
        return self._universe.structure(holder, attribute)

    def _declared(self, holder: Option, attribute: Attribute, absent: Value) -> Value:
        reading = attribute, holder.sort, None if isinstance(holder.code, Node) else holder.code
        if reading in self._defaulting:
            again = self._universe.circular(holder, attribute)
            return absent if again is None else again
        is_set, value = self._universe.setting(holder, attribute)
        otherwise, outer = absent, self._defaulting
        if default := self._library.default(attribute):
            self._defaulting = outer | {reading} if default.free else outer
            try:
                otherwise = self._value(default, {"self": holder.alone})
            finally:
                self._defaulting = outer
        return v.guarded(is_set, value) + v.guarded(f.negate(is_set), otherwise)

    def _defined(self, name: str, *arguments: Value) -> Value:
        relation = _definition(name)
        assert relation
        return self._value(relation.body, dict(zip(relation.parameters, arguments, strict=True)))

    def _same(self, a: Option, b: Option) -> Formula:
        if a.sort == b.sort:
            return f.equal(a.code, b.code)
        element, text = (a, b) if b.sort == TEXT else (b, a)
        return text.sort == TEXT and element.sort != NONE and self._universe.answers_to(element, text.code)

    def _has(self, items: Value, item: Option) -> Formula:
        return v.any_of(items, partial(self._same, item))

    def _compare(self, word: str, first: Type, second: Type, a: Value, b: Value) -> Formula:
        if word in ("!=", "not in"):
            return f.negate(self._compare("==" if word == "!=" else "in", first, second, a, b))
        if first.kind == second.kind == "set" and word != "in":
            within, around = v.all_of(a, partial(self._has, b)), v.all_of(b, partial(self._has, a))
            strictly = {"<": f.both(within, f.negate(around)), ">": f.both(around, f.negate(within))}
            return {"<=": within, ">=": around, "==": f.both(within, around), **strictly}[word]
        if first.is_collection:
            raise Inexpressible("a comparison of lists")
        if word == "==" or second.is_collection:
            return v.any_of(v.or_none(a), partial(self._has, v.or_none(b) if word == "==" else b))
        if word == "in":
            return self._text_test("in", operator.contains, b, a)
        return f.both(v.any_of(a), v.any_of(b), f.apply(word, v.number_of(a), v.number_of(b)))

    def _set_operation(self, word: str, a: Value, b: Value) -> Value:
        if word == "|":
            return v.merged(a + b)
        sign: Callable[[Formula], Formula] = f.negate if word == "-" else f.both
        return v.merged(one.given(sign(self._has(b, one))) for one in v.each(a))

    def _call(self, term: Term, *arguments: Value) -> Value:
        match name := function_of(term), arguments:
            case "len", [text] if term.parts[0].type.kind == "text":
                lengths = (Option(x.guard, INT, self._universe.on_text(name, len, x.code)) for x in text)
                return (*lengths, *v.single(INT, 0, f.negate(v.any_of(text))))
            case "len", [items]:
                return v.single(INT, self._universe.aggregate(name, items))
            case "sum" | "min" | "max", _:
                return self._aggregate(name, *arguments)
            case "abs", [value]:
                number = v.number_of(value)
                size = f.choose(f.apply("<", number, 0), f.apply("-", 0, number), number)
                return v.single(INT, size, v.any_of(value))
            case "reaches", _:
                return v.single(BOOL, self._reaches(*arguments))
            case "reached", [start]:
                return self._defined("called_from", start)
            case "uncalled", _:
                return self._defined("never_called")
            case "leads", [sources, targets, *not_through]:
                leads = self._closure(term.along, *not_through)
                return v.single(BOOL, v.any_of(sources, lambda x: v.any_of(targets, partial(leads, x))))
            case "starts_cycle", [start]:
                return v.single(BOOL, v.any_of(start, partial(self._heads_cycle, term.along)))
            case _, [text, pattern] if name in TEXT_TESTS:
                return v.single(BOOL, self._text_test(name, TEXT_TESTS[name], text, pattern))
        raise Inexpressible(f"`{name or spell(term.expr)}`")

    def _aggregate(self, word: str, *arguments: Value) -> Value:
        if len(arguments) > 1:
            arguments = tuple(
                tuple(one._replace(binding=((INT, place),)) for one in value)
                for place, value in enumerate(arguments)
            )
        items = tuple(one for value in arguments for one in value if one.sort != NONE)
        return v.single(INT, self._universe.aggregate(word, items), word == "sum" or v.any_of(items))

    def _text_test(self, name: str, test: Callable[[str, str], bool], *operands: Value) -> Formula:
        def named(one: Option) -> Value:
            attributes = self._library.vocabulary.attributes
            return (
                one.alone if one.sort == TEXT else self._universe.structure(one, attributes[one.sort]["name"])
            )

        def passes(a: Option, b: Option) -> Formula:
            return f.equal(self._universe.on_text(name, test, a.code, b.code), 1)

        texts, patterns = (v.gathered(operand, named) for operand in operands)
        return v.any_of(texts, lambda text: v.any_of(patterns, partial(passes, text)))

    def _closure(self, relation: TypedRelation | None, not_through: Value = ()) -> Connection:
        assert relation
        if (key := (relation, not_through, self._defaulting)) not in self._closures:
            ((name, domain),) = relation.parameters.items()

            def step(start: Option) -> Value:
                return v.as_set(self._value(relation.body, {name: start.alone}))

            steps = dict.fromkeys(domain.options, step)
            self._closures[key] = self._universe.closure(steps, v.as_set(not_through))
        return self._closures[key]

    def _reaches(self, sources: Value, targets: Value, avoided: Value = ()) -> Formula:
        barred = self._defined("barred", avoided)
        flows = self._closure(_definition("calls"), barred)
        places = v.gathered(targets, lambda target: self._defined("places", target.alone))
        starts, ends = (self._set_operation("-", some, barred) for some in (sources, places))
        return v.any_of(starts, lambda start: v.any_of(ends, partial(flows, start)))

    def _heads_cycle(self, relation: TypedRelation | None, start: Option) -> Formula:
        """The exact pass takes the first by id. Here any order may be that of the ids."""
        assert relation
        leads = self._closure(relation)

        def outranks(other: Option) -> Formula:
            ranks = (self._universe.cell(f.number, one, "rank") for one in (other, start))
            is_earlier = (
                f.apply("<", other.code, start.code) if other.sort == start.sort else other.sort < start.sort
            )
            gap = f.apply("-", *ranks)
            is_before = f.either(f.apply("<", gap, 0), f.both(f.equal(gap, 0), is_earlier))
            return f.both(is_before, leads(start, other), leads(other, start))

        (domain,) = relation.parameters.values()
        rivals = tuple(one for sort in domain.options for one in self._universe.elements(sort))
        return f.both(leads(start, start), f.negate(v.any_of(rivals, outranks)))


def _is_truthy(option: Option) -> Formula:
    return option.code if option.sort == BOOL else option.sort != TEXT or f.negate(f.equal(option.code, 0))


def _absent(type_: Type) -> Value:
    return v.single(BOOL, False) if type_.kind == "bool" else ()


def _calculate(word: str, a: Value, b: Value) -> Value:
    left, right = v.number_of(a), v.number_of(b)
    if word in ("//", "%") and (isinstance(right, Node) or right <= 0):
        raise Inexpressible(f"`{word}` by anything but a positive number")
    return v.single(INT, f.apply(word, left, right), f.both(v.any_of(a), v.any_of(b)))
