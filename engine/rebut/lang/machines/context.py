"""Where an expression stands: its scope, the names bound around it, and what it may speak of."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

from rebut.lang.machines.scopes import Scope
from rebut.model import types as ty
from rebut.model.chart import State, Watches
from rebut.model.expressions import Expr, Node
from rebut.model.programs import Memory
from rebut.model.stores import allocate
from rebut.model.values import MAX_CELLS, Mismatch, Site, Value
from rebut.report.refusals import Refusal


@dataclass(frozen=True)
class Observer:
    """Where a claim keeps the slots behind `fired` and the like, apart from the machine's own."""

    memory: Memory
    watches: Watches = field(default_factory=Watches)
    sees_steps: bool = True


@dataclass(frozen=True)
class Context:
    """Only a claim has an `observer`, and only the design itself may use `unknown`.

    A name that ranges over a machine's instances is bound to a token, which `instances` looks up.
    `functions` are those that mean something, or something else, only here, and `hints` tell what to write
    for names that mean nothing here.
    """

    scope: Scope
    state: State | None = None
    bindings: Mapping[str, Value] = field(default_factory=dict)
    observer: Observer | None = None
    instances: Mapping[Value, Scope] = field(default_factory=dict)
    functions: Mapping[str, Callable[["Context", Expr], Value]] = field(default_factory=dict)
    hints: Mapping[str, str] = field(default_factory=dict)
    has_text: bool = False
    """Whether what is quoted is text, as in a store's schema, rather than a name."""

    @property
    def memory(self) -> Memory:
        return self.observer.memory if self.observer else self.scope.chart.memory

    def binding(self, name: str, value: Value) -> Self:
        return replace(self, bindings={**self.bindings, name: value})

    def allocate(self, name: str, type_: ty.Type, node: Node) -> Value:
        chart = self.scope.chart
        if len(chart.memory.slots) + ty.width(type_) > MAX_CELLS:
            message = f"A configuration of `{chart.name}` takes more than the limit of {MAX_CELLS:,} cells."
            raise Refusal.of("input.limit", message, node.span)
        return allocate(chart.memory, name, type_)

    def site(self, expr: Expr) -> Site:
        return Site(expr, expr.span)


def type_error(message: str, node: Node, fix: str = "") -> Refusal:
    return Refusal.of("lang.type", message, node.span, fix)


def invalid(message: str, node: Node, fix: str = "") -> Refusal:
    return Refusal.of("lang.invalid", message, node.span, fix)


@contextmanager
def typed(node: Node) -> Iterator[None]:
    """Gives a mismatch of types its place."""
    try:
        yield
    except Mismatch as mismatch:
        raise mismatch.at(node.span) from None
