"""Why a binding fails, from its formula alone: the shortest path that shows it, and the false part."""

from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import islice, pairwise
from typing import Any

from rebut.graph.elements import Element, Graph
from rebut.graph.terms import WORLD, Env, Loop, Term, binder
from rebut.model import expressions as e
from rebut.model.spelling import spell

MOST_COMPARED = 20  # instances of one quantifier, in the search for the shortest path

Clue = Element | list[Element]
"""An element that a quantifier picked, or a path that a formula found."""


def witness(loops: tuple[Loop, ...], requirement: Term, env: Env) -> list[Element]:
    """A path behind the requirement, else one behind the selection, else the elements that decide it."""
    own, selecting = list(_clues(requirement, env)), list(_loop_clues(loops, env))
    for clues in (own, selecting):
        if paths := [clue for clue in clues if isinstance(clue, list)]:
            return min(paths, key=len)
    bound = [value for loop in loops if isinstance(value := env[loop.key], Element)]
    picked = [clue for clues in (own, selecting) for clue in clues if isinstance(clue, Element)]
    last = next((one for one in picked if one not in bound), None)
    return list(dict.fromkeys([*bound, last] if last else bound))


def _clues(term: Term, env: Env) -> Iterator[Clue]:
    """What gives `term` the value that it has."""
    value = bool(term.run(env))
    if term.path and value and not term.type.is_collection:
        yield term.path(env, None)
    elif term.enter:
        yield from _clues(term.parts[0], term.enter(env))
    elif term.form in ("and", "or"):
        for part in term.parts:
            if bool(part.run(env)) == value:
                yield from _clues(part, env)
    elif term.form == "if":
        yield from _clues(term.parts[1 if term.parts[0].run(env) else 2], env)
    elif term.form in ("any", "all", "for") and value == (term.form != "all"):
        for instance in islice(_instances(term, env), MOST_COMPARED):
            yield from _clues(term.parts[0], instance)
            yield from _loop_clues(term.loops, instance)
    elif term.form in ("in", "not in") and term.parts[1].path and value == (term.form == "in"):
        yield term.parts[1].path(env, term.parts[0].run(env))
    elif term.form == "implies":
        premise, conclusion = term.parts
        found = list(_clues(conclusion, env)) if premise.run(env) else []
        yield from found if any(isinstance(clue, list) for clue in found) else [*found, *_clues(premise, env)]
    elif term.form not in ("any", "all", "for"):
        for part in term.parts:
            yield from _clues(part, env)


def _instances(term: Term, env: Env) -> Iterator[Env]:
    """The bindings that settle a quantifier, or that fill a comprehension."""
    for instance in binder(term.loops)(dict(env)):
        if term.form == "for" or bool(term.parts[0].run(instance)) == (term.form == "any"):
            yield dict(instance)


def _loop_clues(loops: tuple[Loop, ...], env: Env) -> Iterator[Clue]:
    for loop in loops:
        if isinstance(item := env[loop.key], Element):
            yield loop.source.path(env, item) if loop.source.path else item
        if loop.condition:
            yield from _clues(loop.condition, env)


def path_ids(path: list[Element]) -> tuple[str, ...]:
    """A port that only passes a call on is left out: the provider after it says as much."""
    passing = {a for a, _ in pairwise(path[1:]) if a.values.get("direction") == "consumes"}
    return tuple(one.id for one in path if one not in passing)


def false_part(term: Term, env: Env) -> str:
    return spell(_false_part(term, env))


def _false_part(term: Term, env: Env) -> e.Expr:
    if term.form == "and":
        failing = tuple(_false_part(part, env) for part in term.parts if not part.run(env))
        return e.Logic("and", failing, span=term.expr.span) if failing[1:] else failing[0]
    if term.form == "implies":
        return _false_part(term.parts[1], env)
    if term.form == "if":
        return _false_part(term.parts[1 if term.parts[0].run(env) else 2], env)
    if term.form == "all":
        return _false_part(term.parts[0], next(_instances(term, env)))
    if term.enter and term.parts[0].form in ("and", "implies", "all", "if"):
        return _false_part(term.parts[0], term.enter(env))
    values = {key.rstrip("'"): env[key] for key in sorted(term.free)}
    substituted: e.Expr = _with_values(term.expr, values, env[WORLD].graph)
    return substituted


def _with_values(node: Any, values: dict[str, Any], graph: Graph) -> Any:
    if isinstance(node, tuple):
        return tuple(_with_values(item, values, graph) for item in node)
    if isinstance(node, e.Name) and not node.quoted and node.text in values:
        return _literal(values[node.text], node, graph)
    if isinstance(node, e.Comprehension):
        values = {name: value for name, value in values.items() if all(c.name != name for c in node.clauses)}
    if isinstance(node, e.Node):
        parts = {part.name: _with_values(getattr(node, part.name), values, graph) for part in fields(node)}
        return replace(node, **parts)
    return node


def _literal(value: Any, variable: e.Name, graph: Graph) -> e.Expr:
    span = variable.span
    if isinstance(value, Element):
        first, *rest = graph.short_parts(value)
        expr: e.Expr = e.Name(first, span=span)
        for part in rest:
            expr = e.Attribute(expr, part, span=span)
        return expr
    if isinstance(value, str):
        return e.Name(value, quoted=True, span=span)
    return e.Literal(value, span=span) if value is None or isinstance(value, int) else variable
