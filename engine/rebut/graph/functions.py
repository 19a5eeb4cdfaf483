"""The built-in functions of formulas."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import count
from typing import Any

from rebut.graph.answers import HOLDS, Answer
from rebut.graph.contracts import asking
from rebut.graph.elements import Element, Set
from rebut.graph.operators import mistyped, truth
from rebut.graph.paths import Paths, tangles
from rebut.graph.terms import WORLD, Env, OutOfTime, Term, World, binder, compound
from rebut.graph.types import BOOL, ELEMENT, INT, TEXT, Type, element, fits, set_of
from rebut.graph.vocabulary import callers
from rebut.model.expressions import Expr
from rebut.report.verdicts import Verdict


@dataclass(frozen=True)
class Function:
    """With `along`, its first argument is the name of a relation from an element to a set of them."""

    usage: str
    counts: tuple[int, ...]
    build: Callable[..., Term]
    along: bool = False


def question(usage: str, ask: Callable[..., Answer], *parameters: Type) -> Function:
    """A test that a solver answers, once. `ask` is given the world and the elements, and never `none`."""

    def build(expr: Expr, *arguments: Term) -> Term:
        _require_types(arguments, parameters)

        def run(env: Env) -> bool:
            world, elements = env[WORLD], [argument.run(env) for argument in arguments]
            if None in elements:
                return False
            if (key := (ask, *elements)) not in world.answers:
                if world.limits.out_of_time:
                    raise OutOfTime
                world.answers[key] = ask(world, *elements)
            if (answer := world.answers[key]) != HOLDS:
                world.heard.append(answer)
            return answer.verdict is not Verdict.FAIL

        return compound(expr, BOOL, run, *arguments)

    return Function(usage, (len(parameters),), build)


def _collection(usage: str, collect: Callable[..., Set], item: Type, *parameters: Type) -> Function:
    """A set that is worked out from the world and some elements. It is empty if one of them is `none`."""

    def build(expr: Expr, *arguments: Term) -> Term:
        _require_types(arguments, parameters)

        def run(env: Env) -> Set:
            elements = [argument.run(env) for argument in arguments]
            return {} if None in elements else collect(env[WORLD], *elements)

        return compound(expr, set_of(item), run, *arguments)

    return Function(usage, (len(parameters),), build)


def _require_types(arguments: Iterable[Term], parameters: Iterable[Type]) -> None:
    for argument, wanted in zip(arguments, parameters, strict=True):
        if not fits(argument.type, wanted):
            raise mistyped(argument, str(wanted))


def _quantifier(word: str, combine: Callable[[Iterable[Any]], bool]) -> Function:
    def build(expr: Expr, items: Term) -> Term:
        if items.form != "for":
            raise mistyped(items, "a generator", f"Write `{word}(… for x in …)`.")
        bind, test = binder(items.loops), truth(items.parts[0]).run

        def run(env: Env) -> bool:
            return combine(map(test, bind(env)))

        return compound(expr, BOOL, run, *items.parts, loops=items.loops, form=word)

    return Function(f"{word}(p for x in set)", (1,), build)


def _aggregate(word: str, combine: Callable[[list[int]], int | None]) -> Function:
    def build(expr: Expr, *arguments: Term) -> Term:
        several = not arguments[0].type.is_collection or len(arguments) > 1
        for argument in arguments:
            if (argument.type if several else argument.type.item).kind not in ("int", "bool"):
                raise mistyped(argument, "int" if several else "a collection of numbers")

        def run(env: Env) -> int | None:
            numbers = [argument.run(env) for argument in arguments] if several else arguments[0].run(env)
            return combine([number for number in numbers if number is not None])

        return compound(expr, INT, run, *arguments)

    return Function(f"{word}(n for x in set)", (1, 2), build)


def _len(expr: Expr, items: Term) -> Term:
    if not items.type.is_collection and items.type.kind != "text":
        raise mistyped(items, "a set")
    run = items.run
    return compound(expr, INT, lambda env: len(run(env) or ()), items, form="len")


def _abs(expr: Expr, number: Term) -> Term:
    if number.type.kind != "int":
        raise mistyped(number, "int")
    return compound(expr, INT, lambda env: (value := number.run(env)) and abs(value), number)


def _text_test(usage: str, test: Callable[[str, str], bool]) -> Function:
    def build(expr: Expr, text: Term, pattern: Term) -> Term:
        for term in (text, pattern):
            if term.type.kind not in ("text", "name"):
                raise mistyped(term, "text")

        def run(env: Env) -> bool:
            a, b = (
                value.name if isinstance(value, Element) else value
                for value in (text.run(env), pattern.run(env))
            )
            return a is not None and b is not None and test(a, b)

        return compound(expr, BOOL, run, text, pattern)

    return Function(usage, (2,), build)


def _require_elements(*terms: Term) -> None:
    for term in terms:
        type_ = term.type.item if term.type.is_collection else term.type
        if type_.kind not in ("element", "none"):
            raise mistyped(term, "an element or a set of elements")


def _connection(
    expr: Expr, paths: Callable[[World], Paths], ends: tuple[Term, ...], reads: Iterable[str]
) -> Term:
    _require_elements(*ends)
    runs, target = [end.run for end in ends], ends[1]
    if not target.free and not target.type.is_collection:  # as a set, one search from it serves every source
        runs[1] = compound(expr, set_of(target.type), lambda env: [target.run(env)]).run
    first, last, avoided = runs[0], runs[1], runs[2] if runs[2:] else lambda _: None
    return compound(
        expr,
        BOOL,
        lambda env: paths(env[WORLD]).exists(first(env), last(env), avoided(env)),
        *ends,
        reads=reads,
        path=lambda env, _: paths(env[WORLD]).shortest(first(env), last(env), avoided(env)),
    )


def _reaches(expr: Expr, *ends: Term) -> Term:
    return _connection(expr, lambda world: world.calls, ends, ["reaches"])


def _reached(expr: Expr, start: Term) -> Term:
    _require_elements(start)

    def run(env: Env) -> Set:
        found = dict.fromkeys(env[WORLD].calls.onward(start.run(env)))
        ports = [one for one in found if one.values.get("direction") == "provides"]
        whole = [port for one in found if one.sort == "Node" for port in one.all("provides")]
        return found | dict.fromkeys([*(port.values["node"] for port in ports), *whole])

    def path(env: Env, item: Element) -> Any:
        return env[WORLD].calls.shortest(start.run(env), item)

    sorts = element("Node", "Port", "Effect", "Subscription")
    return compound(expr, set_of(sorts), run, start, reads=["reaches"], path=path)


def _paths_along(relation: Term) -> Callable[[World], Paths]:
    """`relation` evaluates to the steps themselves, which are worked out once."""

    def paths(world: World) -> Paths:
        key = Paths, relation.form
        if key not in world.known:
            world.known[key] = Paths(relation.run({WORLD: world}))
        found: Paths = world.known[key]
        return found

    return paths


def _leads(expr: Expr, relation: Term, *ends: Term) -> Term:
    return replace(_connection(expr, _paths_along(relation), ends, relation.reads), along=relation.along)


def _starts_cycle(expr: Expr, relation: Term, start: Term) -> Term:
    if start.type.kind != "element":
        raise mistyped(start, "an element")
    paths, run = _paths_along(relation), start.run
    return compound(
        expr,
        BOOL,
        lambda env: run(env) in paths(env[WORLD]).cycle_heads,
        start,
        reads=relation.reads,
        path=lambda env, _: paths(env[WORLD]).shortest(run(env), run(env)),
        along=relation.along,
    )


def _uncalled(expr: Expr) -> Term:
    def run(env: Env) -> Set:
        called_by = {node: callers(node) for node in env[WORLD].graph.of_sort("Node")}
        found = {node: None for node, others in called_by.items() if not others}
        for group in tangles(called_by):
            inside = dict.fromkeys(group)
            if all(caller in inside for node in group for caller in called_by.get(node, (None,))):
                found |= inside
        return found

    return compound(expr, set_of(element("Node")), run, reads=["reaches"])


def _fresh(expr: Expr, container: Term, name: Term) -> Term:
    if container.type.kind != "element" or name.type.kind != "text":
        raise mistyped(container, str(ELEMENT)) if name.type.kind == "text" else mistyped(name, "text")

    def run(env: Env) -> str:
        outer, stem, taken = container.run(env), name.run(env), env[WORLD].graph.by_id
        names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        return next(one for one in names if (f"{outer.id}.{one}" if outer else one) not in taken)

    return compound(expr, TEXT, run, container, name)


def _of_rows(name: str, **parameters: Type) -> dict[str, Function]:
    def ask(world: World, *elements: Element) -> Answer:
        from rebut.graph.migrations import questions  # and with it the solver

        answer: Answer = getattr(questions, name)(world, *elements)
        return answer

    return {name: question(f"{name}({', '.join(parameters)})", ask, *parameters.values())}


_MIGRATION, _FIELD = element("Migration"), element("Field")
_HOLDER = element("Contract", "Node", "Port", "Route")
FUNCTIONS = {
    "all": _quantifier("all", all),
    "any": _quantifier("any", any),
    "sum": _aggregate("sum", sum),
    "min": _aggregate("min", lambda numbers: min(numbers, default=None)),
    "max": _aggregate("max", lambda numbers: max(numbers, default=None)),
    "len": Function("len(set)", (1,), _len),
    "abs": Function("abs(n)", (1,), _abs),
    "matches": _text_test('matches(text, "pattern*")', fnmatchcase),
    "reaches": Function("reaches(from, to)` or `reaches(from, to, avoided)", (2, 3), _reaches),
    "reached": Function("reached(from)", (1,), _reached),
    "uncalled": Function("uncalled()", (0,), _uncalled),
    "leads": Function(
        "leads(relation, from, to)` or `leads(relation, from, to, not_through)", (3, 4), _leads, along=True
    ),
    "starts_cycle": Function("starts_cycle(relation, element)", (2,), _starts_cycle, along=True),
    "fresh": Function('fresh(container, "name")', (2,), _fresh),
    "clause_holders": _collection("clause_holders()", asking.clause_holders, _HOLDER),
    "clause_parties": _collection("clause_parties(element)", asking.clause_parties, _HOLDER, ELEMENT),
    "clauses_due": _collection("clauses_due(element, party)", asking.clauses_due, TEXT, ELEMENT, ELEMENT),
    "clause_follows": question(
        "clause_follows(element, party, clause)", asking.clause_follows, ELEMENT, ELEMENT, TEXT
    ),
    "clauses_agree": question("clauses_agree(element)", asking.clauses_agree, ELEMENT),
    **_of_rows("admits_rows", schema=element("Store", "Version")),
    **_of_rows("admits_none", field=_FIELD),
    **_of_rows("keeps_valid", migration=_MIGRATION, demand=element("Field", "Constraint")),
    **_of_rows("keeps_unique", migration=_MIGRATION, key=element("Field", "Constraint")),
    **_of_rows("keeps_reference", migration=_MIGRATION, field=_FIELD),
    **_of_rows("keeps_value", migration=_MIGRATION, field=_FIELD),
    **_of_rows("rolls_back", migration=_MIGRATION, field=_FIELD),
}
METHODS = {
    "startswith": _text_test('text.startswith("start")', str.startswith),
    "endswith": _text_test('text.endswith("end")', str.endswith),
}
