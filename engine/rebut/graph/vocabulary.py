"""The attributes of each sort: those that the structure gives, and those that modules declare."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from rebut.graph.elements import Element
from rebut.graph.types import (
    BOOL,
    ELEMENT,
    INT,
    NAME,
    SORTS,
    TEXT,
    Type,
    declared_type,
    element,
    set_of,
    sort_named,
)
from rebut.model.expressions import Expr
from rebut.model.routes import shape
from rebut.model.structure import EFFECT_KINDS, AttributeDeclaration
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean


@dataclass(frozen=True, eq=False)
class Attribute:
    """One that the structure gives has no `module`, and may be worked out from the others by `derive`."""

    name: str
    type: Type
    settable: bool = False
    default: Expr | None = None
    module: str | None = None
    assumed: bool = False
    derive: Callable[[Element], Any] | None = None


def ancestors(start: Element) -> dict[Element, None]:
    found: dict[Element, None] = {}
    outer = start.values["parent"]
    while outer and outer not in found:
        found[outer] = None
        outer = outer.values["parent"]
    return found


def callers(node: Element) -> dict[Element, None]:
    found = dict(node.all("routes"))
    for port in node.all("provides"):
        for edge in port.all("edges"):
            provider, consumer = edge.values["provider"], edge.values["consumer"]
            if provider is port and consumer and consumer.values["direction"] == "consumes":
                found[consumer.values["node"]] = None
    for subscription in node.all("subscriptions"):
        for emit in subscription.all("emitters"):
            found[emit.values["node"] or emit.values["parent"]] = None
    return found


def _route_part(route: Element, index: int) -> str | None:
    method, _, path = route.name.partition(" ")
    return (method.upper(), path.strip())[index] if path else (None, method)[index]


def _many(name: str, *sorts: str) -> Attribute:
    return Attribute(name, set_of(element(*sorts)))


def _maybe(name: str, *sorts: str) -> Attribute:
    return Attribute(name, element(*sorts).or_none)


_KIND = Attribute("kind", Type("text", EFFECT_KINDS))
_TARGET = Attribute("target", NAME.or_none)
_MOVABLE = Attribute("parent", element("Scope").or_none, settable=True)
_SCHEMA = [_many("fields", "Field"), _many("constraints", "Constraint")]
_STORE, _UNIQUE = _maybe("store", "Store"), Attribute("unique", BOOL)
_NUMBER = Attribute("number", INT, derive=attrgetter("declaration.number"))
_OF_EVERY_SORT = [
    Attribute("id", TEXT, derive=attrgetter("id")),
    Attribute("name", TEXT, derive=attrgetter("name")),
    Attribute("sort", Type("text", SORTS), derive=attrgetter("sort")),
    Attribute("parent", ELEMENT.or_none),
    Attribute("ancestors", set_of(ELEMENT), derive=ancestors),
    Attribute("unresolved", set_of(TEXT)),
    Attribute("redeclares", ELEMENT.or_none),
]
_OF_ONE_SORT = {
    "Scope": [_MOVABLE, _many("nodes", "Node"), _many("grants", "Grant")],
    "Node": [
        _MOVABLE,
        _maybe("node", "Node"),
        *(_many(name, "Port") for name in ("ports", "provides", "consumes")),
        _many("effects", "Effect"),
        _many("subscriptions", "Subscription"),
        _many("routes", "Route"),
        _many("grants", "Grant"),
        Attribute("callers", set_of(element("Node", "Route")), derive=callers),
        Attribute("behaviour", TEXT.or_none, settable=True),
        Attribute("evidence", Type("text", ("holds", "refuted"), optional=True)),
    ],
    "Port": [
        Attribute("direction", Type("text", ("provides", "consumes"))),
        _maybe("contract", "Contract"),
        _maybe("node", "Node"),
        _many("effects", "Effect"),
        _many("edges", "Edge"),
        _many("routes", "Route"),
        _many("subscriptions", "Subscription"),
        _many("grants", "Grant"),
    ],
    "Edge": [_maybe("provider", "Port"), _maybe("consumer", "Port")],
    "Contract": [_many("ports", "Port"), _many("extends", "Contract")],
    "Store": [
        _many("effects", "Effect"),
        *_SCHEMA,
        _many("versions", "Version"),
        _many("migrations", "Migration"),
    ],
    "Version": [_STORE, *_SCHEMA, _NUMBER, _maybe("migration", "Migration")],
    "Field": [
        _STORE,
        _UNIQUE,
        Attribute("optional", BOOL),
        _maybe("references", "Field"),
        _maybe("latest", "Field"),
    ],
    "Constraint": [_STORE, _UNIQUE],
    "Migration": [
        _STORE,
        _NUMBER,
        _maybe("before", "Version"),
        _maybe("after", "Version", "Store"),
        *(_many(name, "Field") for name in ("fills", "reads", "drops", "restores", "referrers")),
    ],
    "Principal": [_many("grants", "Grant")],
    "Effect": [
        _KIND,
        _TARGET,
        _maybe("store", "Store"),
        _maybe("node", "Node"),
        _many("subscribers", "Subscription"),
        Attribute("assumption", TEXT.or_none),
    ],
    "Subscription": [Attribute("topic", TEXT), _maybe("node", "Node"), _many("emitters", "Effect")],
    "Route": [
        _maybe("handler", "Node", "Port"),
        _maybe("node", "Node"),
        _many("effects", "Effect"),
        _many("grants", "Grant"),
        Attribute("method", TEXT.or_none, derive=lambda route: _route_part(route, 0)),
        Attribute("path", TEXT, derive=lambda route: _route_part(route, 1)),
        Attribute("shape", TEXT, derive=lambda route: shape(route.name)),
    ],
    "Grant": [
        _KIND,
        _TARGET,
        _maybe("store", "Store"),
        _maybe("holder", "Node", "Port", "Route", "Scope", "Principal"),
    ],
    "Waiver": [Attribute("subject", ELEMENT.or_none)],
}


def declared_attribute(declaration: AttributeDeclaration, module: str) -> tuple[Type, Attribute]:
    """The sorts that have it, and the attribute."""
    sorts = sort_named(declaration.sort)
    if sorts is None:
        message, fix = f"There is no sort `{declaration.sort}`.", did_you_mean(declaration.sort, SORTS)
        raise Refusal.of("lang.unknown_name", message, declaration.span, fix)
    type_, default = declared_type(declaration.type), declaration.default
    return sorts, Attribute(
        declaration.name, type_ if default else type_.or_none, True, default, module, declaration.assumed
    )


class Vocabulary:
    def __init__(self) -> None:
        self.attributes: dict[str, dict[str, Attribute]] = {
            sort: {one.name: one for one in (*_OF_EVERY_SORT, *_OF_ONE_SORT.get(sort, ()))} for sort in SORTS
        }

    def add(self, sorts: Type, attribute: Attribute, span: Span) -> None:
        name = attribute.name
        for sort in sorts.options:
            earlier = self.attributes[sort].setdefault(name, attribute)
            if earlier is not attribute:
                origin = f", from the module `{earlier.module}`" if earlier.module else ""
                message = f"{sort} already has the attribute `{name}`{origin}."
                raise Refusal.of("lang.duplicate", message, span, "Use that one, or choose another name.")

    def lookup(self, sorts: Iterable[str], name: str) -> dict[str, Attribute]:
        """The attribute by sort, for those of `sorts` that have it."""
        return {sort: self.attributes[sort][name] for sort in sorts if name in self.attributes[sort]}

    def settable(self, sort: str) -> list[str]:
        return [name for name, attribute in self.attributes[sort].items() if attribute.settable]

    @property
    def assumed(self) -> set[str]:
        return {
            one.name for attributes in self.attributes.values() for one in attributes.values() if one.assumed
        }
