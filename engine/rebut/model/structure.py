"""The application graph and its rules as they are written. Every reader of a format gives these.

`members` holds an element's settings and the elements inside it. Each element has a `sort`, and a `name`
that is the last part of its id.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

from rebut.model.declarations import Declaration, Parameter, Path
from rebut.model.expressions import Clause, Expr, Node
from rebut.model.schemas import SchemaDeclaration

Members = tuple[Declaration, ...]
ComponentSort = Literal[
    "Scope", "Node", "Contract", "Principal", "Store", "Partition", "Layer", "Environment"
]
EFFECT_KINDS = ("read", "write", "call", "emit", "secret", "timer", "clock", "random", "spawn", "opaque")
UNAIMED_KINDS = ("timer", "clock", "random", "spawn", "opaque")  # which need no target


@dataclass(frozen=True)
class Setting(Declaration):
    """`name = value`. Text is a quoted `Name`, and an element is named by `Name`s and `Attribute`s."""

    name: str
    value: Expr


@dataclass(frozen=True)
class Component(Declaration):
    """An element that is declared by a keyword and a name, such as `node Messages`.

    Only a contract has `bases`, which it extends.
    """

    sort: ComponentSort
    name: str
    members: Members = ()
    bases: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Port(Declaration):
    sort: ClassVar[str] = "Port"
    direction: Literal["provides", "consumes"]
    name: str
    contract: Path
    members: Members = ()


@dataclass(frozen=True)
class Effect(Declaration):
    """`opaque "text" assumes A` is an effect of the kind `opaque`, whose target is the text."""

    sort: ClassVar[str] = "Effect"
    kind: str
    target: Path | None = None
    members: Members = ()
    assumption: str = ""

    @property
    def name(self) -> str:
        return f"{self.kind} {self.target}" if self.target else self.kind


@dataclass(frozen=True)
class Subscription(Declaration):
    sort: ClassVar[str] = "Subscription"
    topic: str
    members: Members = ()

    @property
    def name(self) -> str:
        return f"on {self.topic}"


@dataclass(frozen=True)
class Route(Declaration):
    """Nothing is known of what a route does if it has neither a `handler` nor effects of its own."""

    sort: ClassVar[str] = "Route"
    name: str
    handler: Path | None = None
    members: Members = ()


@dataclass(frozen=True)
class Edge(Declaration):
    sort: ClassVar[str] = "Edge"
    provider: Path
    consumer: Path
    members: Members = ()

    @property
    def name(self) -> str:
        return f"{self.provider}->{self.consumer}"


@dataclass(frozen=True)
class Grant(Declaration):
    """One permission. Those that one line gives share its span."""

    sort: ClassVar[str] = "Grant"
    members: ClassVar[Members] = ()
    holder: Path
    kind: str
    target: Path | None = None

    @property
    def name(self) -> str:
        return f"grant {self.holder}: {self.kind} {self.target or ''}".rstrip()


@dataclass(frozen=True)
class Waiver(Declaration):
    sort: ClassVar[str] = "Waiver"
    members: ClassVar[Members] = ()
    invariant: str
    subject: Path
    reason: str

    @property
    def name(self) -> str:
        return f"waive {self.invariant} for {self.subject}"


ElementDeclaration = (
    Component | Port | Effect | Subscription | Route | Edge | Grant | Waiver | SchemaDeclaration
)


@dataclass(frozen=True)
class Use(Declaration):
    module: str


@dataclass(frozen=True)
class AttributeDeclaration(Declaration):
    """`default` may read `self`. Nothing can check an `assumed` attribute, so what rests on it is opaque."""

    sort: str
    name: str
    type: Expr
    default: Expr | None = None
    assumed: bool = False


@dataclass(frozen=True)
class Relation(Declaration):
    name: str
    parameters: tuple[Parameter, ...]
    body: Expr


@dataclass(frozen=True)
class Template(Node):
    """Text with `{expressions}` in it."""

    parts: tuple[str | Expr, ...]


@dataclass(frozen=True)
class Edit(Node):
    """The pattern of one operation of a patch."""

    op: Literal["add", "replace", "remove", "set"]
    target: Expr
    text: Template | None = None


@dataclass(frozen=True)
class Repair(Node):
    """Where its `condition` holds, it gives one candidate for each binding of its `clauses`."""

    requirement: Template
    condition: Expr | None
    clauses: tuple[Clause, ...]
    edits: tuple[Edit, ...]
    weakens: bool = False


@dataclass(frozen=True)
class Case(Node):
    """A run of `for` lines, and what is required of each of their bindings."""

    clauses: tuple[Clause, ...]
    requirement: Expr
    message: Template | None = None
    missing: Template | None = None
    repairs: tuple[Repair, ...] = ()


@dataclass(frozen=True)
class Example(Node):
    fails: bool
    members: Members


@dataclass(frozen=True)
class Invariant(Declaration):
    """`required` is the lowest level of the manifest that will do."""

    name: str
    sentence: str
    cases: tuple[Case, ...]
    code: str = ""
    severity: str = "error"
    required: str = ""
    examples: tuple[Example, ...] = ()


@dataclass(frozen=True)
class Module(Declaration):
    name: str
    members: Members
