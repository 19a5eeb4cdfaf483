"""The expression tree that guards, claims, types and graph invariants share."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from fractions import Fraction

from rebut.report.findings import Span


@dataclass(frozen=True)
class Node:
    """Anything written in a design. Two nodes that say the same are equal wherever they stand."""

    span: Span = field(compare=False, repr=False, kw_only=True)


class Expr(Node):
    pass


@dataclass(frozen=True)
class Literal(Expr):
    value: bool | int | Fraction | None


@dataclass(frozen=True)
class Duration(Expr):
    milliseconds: int


@dataclass(frozen=True)
class Name(Expr):
    """Quoted text is a name in a machine, and a string in the application graph."""

    text: str
    quoted: bool = False


@dataclass(frozen=True)
class Attribute(Expr):
    base: Expr
    name: str


@dataclass(frozen=True)
class Index(Expr):
    base: Expr
    index: Expr


@dataclass(frozen=True)
class Call(Expr):
    function: Expr
    arguments: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Unary(Expr):
    """`not` or `-`."""

    operator: str
    operand: Expr


@dataclass(frozen=True)
class Binary(Expr):
    """`+ - * // %`, the set operators `|` and `&`, the range `..`, or `implies`."""

    operator: str
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Logic(Expr):
    """`and` or `or`, over two operands or more."""

    operator: str
    operands: tuple[Expr, ...]


@dataclass(frozen=True)
class Compare(Expr):
    """A chain of `== != < <= > >= in` and `not in`, with one operator between each two operands."""

    operators: tuple[str, ...]
    operands: tuple[Expr, ...]


@dataclass(frozen=True)
class Conditional(Expr):
    then: Expr
    condition: Expr
    otherwise: Expr


@dataclass(frozen=True)
class SetLiteral(Expr):
    items: tuple[Expr, ...]


@dataclass(frozen=True)
class ListLiteral(Expr):
    items: tuple[Expr, ...]


@dataclass(frozen=True)
class RecordLiteral(Expr):
    fields: tuple[tuple[str, Expr], ...]


@dataclass(frozen=True)
class Clause(Node):
    """`for name in source if condition`."""

    name: str
    source: Expr
    condition: Expr | None = None


@dataclass(frozen=True)
class Comprehension(Expr):
    """A generator, a set or a list, as its `brackets` say: `()`, `{}` or `[]`."""

    element: Expr
    clauses: tuple[Clause, ...]
    brackets: str = "()"


@dataclass(frozen=True)
class TypeForm(Expr):
    """`array[a] of b`, `set of a`, `queue[a] of b`, `record a`, `bound a`, or `optional` for `a?`."""

    form: str
    arguments: tuple[Expr, ...]


def walk(node: object) -> Iterator[Node]:
    """Every node in or under `node`, which may be a tuple of nodes, parents first."""
    if isinstance(node, tuple):
        for item in node:
            yield from walk(item)
    elif isinstance(node, Node):
        yield node
        for part in fields(node):
            yield from walk(getattr(node, part.name))
