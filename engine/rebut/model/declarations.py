"""Machines as they are written, before any name is resolved. Every reader of a format gives these."""

from dataclasses import dataclass
from typing import Literal

from rebut.model.expressions import Clause, Expr, Node


class Declaration(Node):
    """Where one line declares several names, their declarations share its span."""


class Statement(Node):
    pass


@dataclass(frozen=True)
class Assignment(Statement):
    target: Expr
    value: Expr
    operator: Literal["=", "+=", "-=", "*="] = "="


@dataclass(frozen=True)
class If(Statement):
    condition: Expr
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class For(Statement):
    name: str
    source: Expr
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Choose(Statement):
    name: str
    source: Expr
    condition: Expr | None = None


@dataclass(frozen=True)
class Raise(Statement):
    event: Expr


@dataclass(frozen=True)
class Send(Statement):
    message: Expr


@dataclass(frozen=True)
class Mutation(Statement):
    """A method call that changes a set or a queue, such as `s.add(v)`."""

    call: Expr


@dataclass(frozen=True)
class Parameter(Node):
    name: str
    type: Expr


@dataclass(frozen=True)
class Path(Node):
    """A dotted name. Any unambiguous suffix of an element's id names it."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join(self.parts)


@dataclass(frozen=True)
class Import(Declaration):
    path: str
    alias: str = ""


@dataclass(frozen=True)
class Remark(Declaration):
    """What a reader assumed or could not read. It stands at the top level, and every tool reports it.

    `code` is one of `report/codes/import.toml`. It changes no verdict, so doubt also needs an `unknown`.
    """

    code: str
    message: str
    fix: str = ""


@dataclass(frozen=True)
class Constant(Declaration):
    name: str
    value: Expr
    type: Expr | None = None


@dataclass(frozen=True)
class TypeAlias(Declaration):
    name: str
    type: Expr


@dataclass(frozen=True)
class Variable(Declaration):
    name: str
    type: Expr
    initial: Expr
    ghost: bool = False


@dataclass(frozen=True)
class Event(Declaration):
    name: str
    parameters: tuple[Parameter, ...] = ()
    kind: Literal["event", "sync", "fault"] = "event"
    budget: Expr | None = None


@dataclass(frozen=True)
class Channel(Declaration):
    name: str
    type: Expr
    index: Parameter | None = None
    properties: tuple[str, ...] = ()


@dataclass(frozen=True)
class State(Declaration):
    """`markers` holds any of `initial`, `final` and `idle`."""

    name: str
    markers: tuple[str, ...] = ()
    parallel: bool = False
    members: tuple[Declaration, ...] = ()


@dataclass(frozen=True)
class History(Declaration):
    """Until it has been visited it enters its `default`, or without one the initial states."""

    name: str
    deep: bool = False
    default: tuple[Path, ...] = ()
    body: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Start(Declaration):
    """`initial -> a, b { }`: a start that a marker on one child cannot express."""

    targets: tuple[Path, ...]
    body: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Hook(Declaration):
    moment: Literal["entry", "exit"]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Transition(Declaration):
    """With no `sources` and no `targets` it is an action of the state or machine that holds it."""

    name: str = ""
    sources: tuple[Path, ...] = ()
    targets: tuple[Path, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    triggers: tuple[Expr, ...] = ()
    after: Expr | None = None
    within: Expr | None = None
    guard: Expr | None = None
    cost: Expr | None = None
    weight: Expr | None = None
    body: tuple[Statement, ...] = ()
    urgent: bool = False
    internal: bool = False


@dataclass(frozen=True)
class FinalWhen(Declaration):
    condition: Expr


class Ordered(Declaration):
    """`ordered`: ties between transitions go to the one written first, as in SCXML."""


@dataclass(frozen=True)
class Assumption(Declaration):
    """With `each`, it holds apart for every value of the subject's parameters."""

    kind: Literal["fair", "strongly fair", "available"]
    subject: Expr
    each: bool = False


@dataclass(frozen=True)
class Property(Node):
    """`kind` is the property's keyword. `operands` are in written order, and `limit` is its number."""

    kind: str
    operands: tuple[Expr, ...] = ()
    limit: Expr | None = None
    comparison: str = ""
    opens: Expr | None = None
    closes: Expr | None = None
    scope: Literal["", "before", "after", "between", "until"] = ""
    tolerating: Expr | None = None


@dataclass(frozen=True)
class Claim(Declaration):
    """Without a `property` it is prose."""

    name: str
    sentence: str = ""
    property: Property | None = None
    clauses: tuple[Clause, ...] = ()
    about: tuple[Expr, ...] = ()
    known: str = ""


@dataclass(frozen=True)
class Machine(Declaration):
    name: str
    members: tuple[Declaration, ...]
    parameters: tuple[Parameter, ...] = ()


@dataclass(frozen=True)
class System(Declaration):
    name: str
    members: tuple[Declaration, ...]


@dataclass(frozen=True)
class Extension(Declaration):
    target: Path
    members: tuple[Declaration, ...]
