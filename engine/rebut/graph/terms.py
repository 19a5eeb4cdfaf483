"""Formulas once they are typed, and the setting in which they are evaluated."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rebut.explore.limits import Limits
from rebut.graph.answers import Answer
from rebut.graph.elements import Element, Graph
from rebut.graph.paths import Calls
from rebut.graph.types import Type
from rebut.graph.vocabulary import Attribute
from rebut.model.expressions import Expr

if TYPE_CHECKING:
    from rebut.graph.contracts.proving import Prover

Env = dict[str, Any]
"""The values of the variables in scope, and the `World` under the key `WORLD`."""
Run = Callable[[Env], Any]
WORLD = ""
_BINDINGS_BETWEEN_LOOKS = 20_000  # at the clock


class OutOfTime(Exception):
    pass


@dataclass(eq=False)
class World:
    """A graph, and what has been worked out about it. A `doubted` attribute reads as if it were not set."""

    graph: Graph
    limits: Limits = field(default_factory=Limits)
    evidence: Mapping[Element, str] = field(default_factory=dict)
    doubted: str = ""
    known: dict[Any, Any] = field(default_factory=dict)
    answers: dict[Any, Answer] = field(default_factory=dict)
    heard: list[Answer] = field(default_factory=list)
    """The answers other than a bare pass that formulas have read, since `take_heard`."""
    prover: "Prover | None" = None
    _spent: int = 0

    def take_heard(self) -> list[Answer]:
        heard, self.heard = self.heard, []
        if heard:
            self.known.clear()  # so that whatever rests on one of them reads it again
        return heard

    def spend(self, bindings: int) -> None:
        self._spent += bindings
        if self._spent > _BINDINGS_BETWEEN_LOOKS:
            self._spent = 0
            if self.limits.out_of_time:
                raise OutOfTime

    @cached_property
    def calls(self) -> Calls:
        return Calls(self.graph)

    def doubting(self, attribute: str) -> "World":
        other = World(self.graph, self.limits, self.evidence, attribute, answers=self.answers)
        other.calls = self.calls
        return other


@dataclass(frozen=True, eq=False)
class Loop:
    """`for key in source if condition`."""

    key: str
    source: "Term"
    condition: "Term | None"


@dataclass(frozen=True, eq=False)
class Term:
    """`run` evaluates it. The other fields keep its shape, from which a failure is explained.

    `form` is the operator or function, `free` the variables that it reads, and `reads` the attributes, sorts
    and functions. `enter` gives the variables for a relation's body, and `path` the path behind a value.
    The rest is for reasoning about it: a relation's `arguments` by key, the `attributes` that a `.` reads by
    sort, and the relation that a path goes `along`.
    """

    expr: Expr
    type: Type
    run: Run
    form: str = ""
    parts: tuple["Term", ...] = ()
    loops: tuple[Loop, ...] = ()
    free: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    enter: Callable[[Env], Env] | None = None
    path: Callable[[Env, Any], list[Element]] | None = None
    arguments: Mapping[str, "Term"] | None = None
    attributes: Mapping[str, Attribute] | None = None
    along: "TypedRelation | None" = None


@dataclass(frozen=True, eq=False)
class TypedRelation:
    parameters: dict[str, Type]
    body: Term


def compound(expr: Expr, type_: Type, run: Run, *parts: Term, form: str = "", **more: Any) -> Term:
    """A term that reads whatever its parts and loops read."""
    loops: tuple[Loop, ...] = more.get("loops", ())
    inner = [*parts, *(term for loop in loops for term in (loop.source, loop.condition) if term)]
    free = frozenset[str]().union(*(term.free for term in inner)) - {loop.key for loop in loops}
    reads = frozenset[str](more.pop("reads", ())).union(*(term.reads for term in inner))
    return Term(expr, type_, run if free else _once(run), form, parts, free=free, reads=reads, **more)


def _once(run: Run) -> Run:
    def remembered(env: Env) -> Any:
        known = env[WORLD].known
        if run not in known:
            known[run] = run(env)
        return known[run]

    return remembered


def binder(loops: tuple[Loop, ...]) -> Callable[[Env], Iterator[Env]]:
    """Gives a function that puts each binding of `loops` into an environment in turn."""
    if not loops:
        return lambda env: iter((env,))
    key, source, condition = loops[0].key, loops[0].source.run, loops[0].condition
    selects = condition.run if condition else None
    inner = binder(loops[1:]) if loops[1:] else None

    def bind(env: Env) -> Iterator[Env]:
        items = source(env)
        if items:
            env[WORLD].spend(len(items))
        for env[key] in items:
            if selects is None or selects(env):
                if inner:
                    yield from inner(env)
                else:
                    yield env

    return bind
