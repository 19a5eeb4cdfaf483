"""From declarations to a graph: ids, links between elements, and the values of attributes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from rebut.graph.contracts.lineage import inherit
from rebut.graph.elements import Element, Graph
from rebut.graph.references import Resolver
from rebut.graph.settings import settable_attribute, value_of
from rebut.graph.types import SORTS
from rebut.graph.vocabulary import Vocabulary, ancestors
from rebut.model import structure as s
from rebut.model.contracts import Stipulation
from rebut.model.declarations import Constant, Declaration, Path, TypeAlias
from rebut.model.schemas import SCHEMA_SORTS, Drop, Fill
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean, listing

_IN_A_SCOPE = set(SORTS) - {"Port", "Effect", "Subscription", *SCHEMA_SORTS}
MAY_HOLD = {
    "": _IN_A_SCOPE,
    "Scope": _IN_A_SCOPE,
    "Node": {"Port", "Effect", "Subscription", "Edge", "Route", "Grant", "Waiver"},
    "Port": {"Effect", "Subscription"},
    "Route": {"Effect"},
    "Store": set(SCHEMA_SORTS),
    "Version": {"Field", "Constraint"},
}
_REPEATABLE = {"Effect", "Subscription", "Edge", "Grant", "Waiver"}
ON_A_STORE = ("read", "write")


def build_graph(
    declarations: Collection[Declaration], vocabulary: Vocabulary, machines: Collection[str], errors: Errors
) -> Graph:
    builder = _Builder(vocabulary, machines, errors)
    builder.declare(declarations, None)
    builder.join_scopes()
    builder.link()
    if any(map(builder.graph.of_sort, SCHEMA_SORTS)):
        from rebut.graph.migrations.linking import link_schemas

        link_schemas(builder.graph, declarations, errors)
    if builder.graph.stipulations and builder.graph.is_whole:
        from rebut.graph.contracts.sheets import Sheets

        builder.graph.sheets = Sheets(builder.graph, declarations, errors)
    return builder.graph


class _Builder:
    def __init__(self, vocabulary: Vocabulary, machines: Collection[str], errors: Errors) -> None:
        self.graph = Graph()
        self._vocabulary = vocabulary
        self._machines = machines
        self._errors = errors
        self._resolver = Resolver(self.graph)
        self._settings: list[tuple[Element, s.Setting]] = []
        self._copies: dict[str, int] = {}
        self._continued: dict[Element, list[Declaration]] = {}

    def declare(self, declarations: Iterable[Declaration], container: Element | None) -> None:
        for declaration in declarations:
            if isinstance(declaration, s.ElementDeclaration):
                if self._may_hold(container, declaration):
                    element = self._element(declaration, container)
                    if declaration.members:
                        self.declare(declaration.members, element)
            elif container:
                self._describe(container, declaration)

    def _describe(self, element: Element, declaration: Declaration) -> None:
        if isinstance(declaration, s.Setting):
            self._settings.append((element, declaration))
        elif isinstance(declaration, Stipulation):
            self._stipulate(element, declaration)
        elif isinstance(declaration, Fill | Drop) and element.sort != "Migration":
            fix = "Move it into `migration from N { … }`."
            self._errors.add(
                Refusal.of("lang.invalid", "This belongs in a migration.", declaration.span, fix)
            )

    def _stipulate(self, holder: Element, declaration: Stipulation) -> None:
        is_shared = holder.sort == "Scope" and isinstance(declaration, Constant | TypeAlias)
        if is_shared or holder.sort in ("Contract", "Port", "Node", "Route"):
            self.graph.stipulations.setdefault(holder, []).append(declaration)
        else:
            message = f"This cannot stand directly in this {holder.sort.lower()}."
            fix = "Move it into a contract, a port, a node or a route."
            if isinstance(declaration, Constant | TypeAlias):
                fix = "Move it to the top of the file."
            self._errors.add(Refusal.of("lang.invalid", message, declaration.span, fix))

    def _may_hold(self, container: Element | None, declaration: s.ElementDeclaration) -> bool:
        sort, outer = declaration.sort, container.sort if container else ""
        if container and outer == "Port" and container.values["direction"] == "consumes":
            message, fix = "A port that consumes holds only attributes.", "Move this into the node."
        elif sort in MAY_HOLD.get(outer, ()):
            return True
        else:
            places = [f"a {place.lower() or 'file'}" for place, held in MAY_HOLD.items() if sort in held]
            message = f"This {sort.lower()} cannot stand directly in this {outer.lower() or 'file'}."
            fix = f"Move it into {listing(places, 'or')}."
        self._errors.add(Refusal.of("lang.invalid", message, declaration.span, fix))
        return False

    def _element(self, declaration: s.ElementDeclaration, container: Element | None) -> Element:
        element = Element(declaration, container, declaration.name)
        earlier = self.graph.by_id.get(element.id)
        if earlier and earlier.sort == element.sort == "Scope":
            self._continued.setdefault(earlier, []).extend(declaration.members)
            return earlier
        if earlier and element.sort in _REPEATABLE:
            self._copies[element.id] = number = self._copies.get(element.id, 1) + 1
            element = Element(declaration, container, f"{declaration.name} #{number}")
        if isinstance(declaration, s.Port):
            element.values["direction"] = declaration.direction
        self.graph.add(element)
        return element

    def join_scopes(self) -> None:
        """A scope may go on in another block or file. Whoever reads its declaration must see all of it."""
        for scope, members in self._continued.items():
            assert isinstance(scope.declaration, s.Component)
            scope.declaration = replace(scope.declaration, members=(*scope.declaration.members, *members))

    def link(self) -> None:
        for sort, link in [
            ("Node", self._node),
            ("Port", self._port),
            ("Subscription", self._subscription),
            ("Effect", self._effect),
            ("Edge", self._edge),
            ("Route", self._route),
            ("Grant", self._grant),
            ("Waiver", self._waiver),
        ]:
            for element in self.graph.of_sort(sort):
                link(element, element.declaration)  # type: ignore[operator]
        self._connect_topics()
        self._apply_settings()
        try:
            inherit(dict(self._bases()), self._vocabulary.settable("Contract"))
        except Refusal as refusal:
            self._errors.add(refusal)
            self.graph.stipulations.clear()  # their errors would only follow from this one
        for node in self.graph.of_sort("Node"):
            for scope in ancestors(node):
                scope.include("nodes", node)

    def _refer(self, holder: Element, attribute: str, path: Path, *sorts: str) -> Element | None:
        holder.values[attribute] = target = self._resolver.resolve(holder, ".".join(path.parts), sorts)
        return target

    def _bases(self) -> Iterator[tuple[Element, list[Element]]]:
        for contract in self.graph.of_sort("Contract"):
            if isinstance(contract.declaration, s.Component) and (paths := contract.declaration.bases):
                found = (self._resolver.resolve(contract, str(path), ["Contract"]) for path in paths)
                yield contract, list(filter(None, found))

    def _node(self, node: Element, _: s.Component) -> None:
        node.values["node"] = node

    def _port(self, port: Element, declaration: s.Port) -> None:
        self._lodge(port, "ports")
        self._lodge(port, declaration.direction)
        if contract := self._refer(port, "contract", declaration.contract, "Contract"):
            contract.include("ports", port)

    def _lodge(self, element: Element, attribute: str) -> None:
        """Lists it in what holds it, and in the node around that."""
        assert element.container
        element.container.include(attribute, element)
        element.values["node"] = node = element.container.values.get("node")
        if node and node is not element.container:
            node.include(attribute, element)

    def _subscription(self, subscription: Element, declaration: s.Subscription) -> None:
        self._lodge(subscription, "subscriptions")
        subscription.values["topic"] = declaration.topic

    def _effect(self, effect: Element, declaration: s.Effect) -> None:
        self._lodge(effect, "effects")
        if declaration.assumption:
            effect.values["assumption"] = declaration.assumption
        if store := self._aim(effect, declaration):
            store.include("effects", effect)

    def _aim(self, element: Element, declaration: s.Effect | s.Grant) -> Element | None:
        element.values["kind"] = declaration.kind
        if declaration.target is None:
            return None
        on_a_store = declaration.kind in ON_A_STORE
        store = self._refer(element, "store", declaration.target, "Store") if on_a_store else None
        element.values["target"] = store or str(declaration.target)
        return store

    def _edge(self, edge: Element, declaration: s.Edge) -> None:
        for end, path in (("provider", declaration.provider), ("consumer", declaration.consumer)):
            if port := self._refer(edge, end, path, "Port"):
                port.include("edges", edge)

    def _route(self, route: Element, declaration: s.Route) -> None:
        handler = declaration.handler and self._refer(route, "handler", declaration.handler, "Node", "Port")
        if not (declaration.handler or route.all("effects")) and route.container:
            handler = route.values["handler"] = route.container.values.get("node")
        if handler and handler.values.get("direction") == "consumes":
            route.values["handler"] = None
            route.include("unresolved", f"`{handler.id}` consumes. Name a node, or a port that provides.")
        elif handler:
            route.values["node"] = handler.values["node"]
            handler.include("routes", route)
            handler.values["node"].include("routes", route)

    def _grant(self, grant: Element, declaration: s.Grant) -> None:
        self._aim(grant, declaration)
        sorts = self._vocabulary.attributes["Grant"]["holder"].type.options
        if holder := self._refer(grant, "holder", declaration.holder, *sorts):
            holder.include("grants", grant)

    def _waiver(self, waiver: Element, declaration: s.Waiver) -> None:
        self._refer(waiver, "subject", declaration.subject, *SORTS)

    def _connect_topics(self) -> None:
        emitters: dict[str, dict[Element, None]] = {}
        subscribers: dict[str, dict[Element, None]] = {}
        for subscription in self.graph.of_sort("Subscription"):
            topic = subscription.values["topic"]
            subscribers.setdefault(topic, {})[subscription] = None
            subscription.values["emitters"] = emitters.setdefault(topic, {})
        for effect in self.graph.of_sort("Effect"):
            if effect.values["kind"] == "emit" and (topic := effect.values.get("target")) in subscribers:
                emitters[topic][effect] = None
                effect.values["subscribers"] = subscribers[topic]

    def _apply_settings(self) -> None:
        done: set[tuple[Element, str]] = set()
        for element, setting in self._settings:
            try:
                if (element, setting.name) in done:
                    raise Refusal.of("lang.duplicate", f"`{setting.name}` is set twice.", setting.span)
                done.add((element, setting.name))
                self._apply(element, setting)
            except Refusal as refusal:
                self._errors.add(refusal)

    def _apply(self, element: Element, setting: s.Setting) -> None:
        name = setting.name
        type_ = settable_attribute(self._vocabulary, element.sort, setting).type
        element.values[name] = value = value_of(setting.value, type_, name, element, self._resolver)
        if name == "behaviour" and element.sort == "Node" and value and value not in self._machines:
            hint = did_you_mean(value, self._machines)
            element.include("unresolved", f"No machine is named `{value}`. {hint}".strip())
