"""A statechart whose states are objects and not yet names."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from rebut.formats.charts.phrases import TRUE
from rebut.model.declarations import Statement
from rebut.model.expressions import Expr
from rebut.report.findings import Span

Kind = Literal["state", "parallel", "final", "shallow", "deep"]


@dataclass(eq=False)
class Node:
    """A state or a history. `start` is its initial or default transition, and `edges` go by priority."""

    name: str
    span: Span
    parent: "Node | None" = None
    kind: Kind = "state"
    members: list["Node"] = field(default_factory=list)
    start: "Edge | None" = None
    entry: list[Statement] = field(default_factory=list)
    exit: list[Statement] = field(default_factory=list)
    edges: list["Edge"] = field(default_factory=list)

    @property
    def is_history(self) -> bool:
        return self.kind in ("shallow", "deep")

    @property
    def children(self) -> list["Node"]:
        return [member for member in self.members if not member.is_history]

    @property
    def can_complete(self) -> bool:
        if self.kind == "parallel":
            return bool(self.children) and all(child.can_complete for child in self.children)
        return any(child.kind == "final" for child in self.children)

    def walk(self) -> Iterator["Node"]:
        yield self
        for member in self.members:
            yield from member.walk()

    def ancestors(self) -> list["Node"]:
        return [self.parent, *self.parent.ancestors()] if self.parent else []

    def holds(self, other: "Node") -> bool:
        """Whether `other` lies strictly inside this state."""
        return self in other.ancestors()

    def down_to(self, other: "Node") -> list["Node"]:
        """The states from one of its members down to `other`, which it holds."""
        line = [other, *other.ancestors()]
        return line[: line.index(self)][::-1]


@dataclass(frozen=True, eq=False)
class Edge:
    """`after` is in milliseconds. `label` names an edge that has no targets to be named after."""

    span: Span
    targets: tuple[Node, ...] = ()
    triggers: tuple[Expr, ...] = ()
    guard: Expr = TRUE
    body: tuple[Statement, ...] = ()
    after: int | None = None
    urgent: bool = False
    internal: bool = False
    label: str = ""


@dataclass(frozen=True)
class Active(Expr):
    """A state in an expression. How it is spelt depends on where the expression comes to stand."""

    state: Node
