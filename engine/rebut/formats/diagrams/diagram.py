"""A state machine as UML draws it: a tree of vertices, and arrows between them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from rebut.model import expressions as e
from rebut.model.declarations import Remark, Statement
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import counted

MAX_DEPTH = 40

Kind = Literal["state", "start", "end", "choice", "fork", "join", "point", "history", "deep history"]
HISTORIES = ("history", "deep history")


@dataclass(eq=False)
class Vertex:
    """The children of a `parallel` vertex are its regions. A `point` is on the border of a composite."""

    name: str
    span: Span
    kind: Kind = "state"
    parallel: bool = False
    parent: "Vertex | None" = None
    children: list["Vertex"] = field(default_factory=list)
    entry: tuple[Statement, ...] = ()
    exit: tuple[Statement, ...] = ()

    def adopt(self, child: "Vertex") -> "Vertex":
        if child.parent:
            child.parent.children.remove(child)
        child.parent = self
        self.children.append(child)
        return child

    def outwards(self) -> Iterator["Vertex"]:
        vertex: Vertex | None = self
        while vertex:
            yield vertex
            vertex = vertex.parent

    def inwards(self) -> Iterator["Vertex"]:
        yield self
        for child in self.children:
            yield from child.inwards()

    def child_towards(self, inner: "Vertex") -> "Vertex | None":
        return next((vertex for vertex in inner.outwards() if vertex.parent is self), None)

    def parallel_between(self, other: "Vertex") -> "Vertex | None":
        """The parallel state that has the two in different regions."""
        around = set(other.outwards())
        meeting = next(vertex for vertex in self.outwards() if vertex in around)
        return meeting if meeting.parallel and meeting not in (self, other) else None


@dataclass(eq=False)
class Arrow:
    """Without `targets` it is an internal transition. One `on_completion` waits for its source to end."""

    source: Vertex
    targets: tuple[Vertex, ...]
    span: Span
    events: tuple[str, ...] = ()
    after: int | None = None
    guard: e.Expr | None = None
    on_completion: bool = False
    body: tuple[Statement, ...] = ()
    name: str = ""
    joins: tuple["Arrow", ...] = ()

    @property
    def is_triggered(self) -> bool:
        return bool(self.events) or self.after is not None


@dataclass
class Diagram:
    """`start_syntax` is how the format marks a start, with `{}` for the state."""

    root: Vertex
    start_syntax: str
    arrows: list[Arrow] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, code: str, message: str, span: Span, fix: str = "") -> None:
        self.remarks.append(Remark(f"import.{code}", message, fix, span=span))

    def remark_on_unread(self, places: list[Span], noun: str, verb: str) -> None:
        if places:
            what = f"{counted(len(places), noun)} that Rebut does not {verb}"
            first = min(places, key=lambda span: span.line)
            self.remark("unread", f"`{self.root.name}` has {what}, from this line on.", first)


def all_of(conditions: Iterable[e.Expr | None], span: Span) -> e.Expr | None:
    present = tuple(filter(None, conditions))
    return e.Logic("and", present, span=span) if len(present) > 1 else next(iter(present), None)


def refused(message: str, span: Span, fix: str = "") -> Refusal:
    return Refusal.of("input.format", message, span, fix)
