"""What a typed formula says, whatever its variables and relations are called."""

from collections.abc import Hashable, Mapping

from rebut.graph.elements import Graph
from rebut.graph.terms import WORLD, Loop, Term, World
from rebut.model import expressions as e

Gists = Mapping[str, Hashable]


def function_of(term: Term) -> str:
    """The name of the built-in function or method that a term calls, if it calls one."""
    match term.expr:
        case e.Call(e.Name(name) | e.Attribute(_, name)) if term.arguments is None:
            return name
    return ""


def is_constant(term: Term) -> bool:
    """Whether it is a word, or an element by name."""
    is_named = isinstance(term.expr, e.Name | e.Attribute)
    return is_named and not (term.free or term.parts or term.type.is_collection)


def gist(loops: tuple[Loop, ...], body: Term, graph: Graph) -> Hashable:
    """Equal for two formulas only if they mean the same in `graph`, given the same attributes."""
    return _Reader(graph).under(loops, (body,), {"self": "self"}, 0)


class _Reader:
    """A variable goes by the `depth` of its `for`, and a relation by its body."""

    def __init__(self, graph: Graph) -> None:
        self._world = World(graph)

    def under(self, loops: tuple[Loop, ...], parts: tuple[Term, ...], env: Gists, depth: int) -> Hashable:
        if not loops:
            return tuple(self._gist(part, env, depth) for part in parts)
        loop, inner = loops[0], {**env, loops[0].key: depth}
        condition = loop.condition and self._gist(loop.condition, inner, depth + 1)
        return (
            "for",
            self._gist(loop.source, env, depth),
            condition,
            self.under(loops[1:], parts, inner, depth + 1),
        )

    def _gist(self, term: Term, env: Gists, depth: int) -> Hashable:
        if term.arguments is not None:
            arguments = {key: self._gist(one, env, depth) for key, one in term.arguments.items()}
            return self._gist(term.parts[0], arguments, depth)
        if is_constant(term):
            return "constant", term.run({WORLD: self._world})
        if isinstance(term.expr, e.Name) and term.free:
            return env[next(iter(term.free))]
        along = term.along and (
            *term.along.parameters.values(),
            self._gist(term.along.body, dict.fromkeys(term.along.parameters, depth), depth + 1),
        )
        return _label(term), along, self.under(term.loops, term.parts, env, depth)


def _label(term: Term) -> tuple[object, ...]:
    match term.expr:
        case e.Literal(value):
            return (repr(value),)
        case e.Name(name) | e.Attribute(_, name) | e.Unary(name) | e.Binary(name):
            return type(term.expr), name, *(term.attributes or ())
    return type(term.expr), term.form, term.type.kind, function_of(term)
