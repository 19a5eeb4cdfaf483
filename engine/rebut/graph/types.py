"""The types of attributes and formulas."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from rebut.graph.elements import EMPTY
from rebut.model import expressions as e
from rebut.model.schemas import SCHEMA_SORTS
from rebut.model.spelling import spell
from rebut.model.structure import ComponentSort
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing

SORTS = (*get_args(ComponentSort), "Port", "Edge", "Effect", "Subscription", "Route", "Grant", "Waiver")
SORTS += SCHEMA_SORTS


@dataclass(frozen=True)
class Type:
    """`options` holds an element's sorts, or an enumeration's words. A `name` is text or an element."""

    kind: Literal["bool", "int", "text", "element", "name", "set", "list", "none"]
    options: tuple[str, ...] = ()
    of: "Type | None" = None
    optional: bool = False
    bounds: range | None = None

    @property
    def item(self) -> "Type":
        return self.of or NONE

    @property
    def is_collection(self) -> bool:
        return self.kind in ("set", "list")

    @property
    def is_nominal(self) -> bool:
        return self.kind in ("text", "element", "name")

    @property
    def or_none(self) -> "Type":
        return self if self.is_collection or self.kind == "bool" else replace(self, optional=True)

    @property
    def absent(self) -> Any:
        """The value of an attribute that nothing sets."""
        return EMPTY if self.is_collection else False if self.kind == "bool" else None

    def __str__(self) -> str:
        if self.is_collection:
            return f"{self.kind} of {self.item}"
        if self.kind == "element":
            return "Element" if len(self.options) == len(SORTS) else listing(self.options, "or")
        return f"{{{', '.join(self.options)}}}" if self.options else self.kind


BOOL, INT, TEXT, NAME = Type("bool"), Type("int"), Type("text"), Type("name")
NONE = Type("none", optional=True)
ELEMENT = Type("element", SORTS)
_NAMED = {"bool": BOOL, "int": INT, "text": TEXT, "Element": ELEMENT} | {
    sort: Type("element", (sort,)) for sort in SORTS
}


def element(*sorts: str) -> Type:
    return Type("element", sorts)


def set_of(item: Type) -> Type:
    return Type("set", of=item)


def sort_named(name: str) -> Type | None:
    return _NAMED[name] if name == "Element" or name in SORTS else None


def join(a: Type, b: Type) -> Type | None:
    """The type that holds the values of both, if there is one."""
    if "none" in (a.kind, b.kind):
        return (b if a.kind == "none" else a).or_none
    optional = a.optional or b.optional
    if a.kind != b.kind:
        return replace(NAME, optional=optional) if a.is_nominal and b.is_nominal else None
    if a.is_collection:
        item = join(a.item, b.item)
        return item and Type(a.kind, of=item)
    options = tuple(dict.fromkeys(a.options + b.options)) if a.options and b.options else ()
    return Type(a.kind, options, optional=optional)


def overlap(a: Type, b: Type) -> bool:
    """Whether a value of one can equal a value of the other."""
    if a.is_collection and b.is_collection:
        return a.kind == b.kind and overlap(a.item, b.item)
    if a.kind == b.kind and a.options and b.options:
        return not set(a.options).isdisjoint(b.options)
    if {a.kind, b.kind} == {"text", "element"} and a.options and b.options:
        return False
    return join(a, b) is not None


def fits(given: Type, wanted: Type) -> bool:
    if given.is_collection and given.kind == wanted.kind:
        return fits(given.item, wanted.item)
    if given.kind == "none":
        return not wanted.is_collection
    return given.kind == wanted.kind and overlap(given, wanted)


def declared_type(expr: e.Expr) -> Type:
    match expr:
        case e.Name(name) if name in _NAMED:
            return _NAMED[name]
        case e.Name(name):
            fix = "Write `text`." if name.lower() in ("str", "string") else did_you_mean(name, _NAMED)
            raise Refusal.of("lang.unknown_name", f"There is no type `{name}`.", expr.span, fix)
        case e.TypeForm("optional", (inner,)):
            return declared_type(inner).or_none
        case e.TypeForm("set", (inner,)) if not (item := declared_type(inner)).is_collection:
            return set_of(item)
        case e.SetLiteral(items) if items and all(isinstance(item, e.Name) for item in items):
            return Type("text", tuple(item.text for item in items if isinstance(item, e.Name)))
        case e.Binary("..", e.Literal(int(low)), e.Literal(int(high))):
            return Type("int", bounds=range(low, high + 1))
        case e.Binary("|", left, right):
            either = join(declared_type(left), declared_type(right))
            if either and either.kind == "element":
                return either
    fix = "Use `bool`, `int`, `lo..hi`, `text`, `{a, b}`, a sort, `Node | Store`, `set of T` or `T?`."
    raise Refusal.of("lang.type", f"`{spell(expr)}` is not a type of the graph.", expr.span, fix)
