"""What the names in a module's formulas mean: attributes, relations, and the design's elements and words."""

from collections.abc import Iterable
from functools import cached_property

from rebut.graph.attributes import reader
from rebut.graph.elements import Element, Graph
from rebut.graph.formulas import Scope
from rebut.graph.functions import FUNCTIONS
from rebut.graph.modules import shipped_names, shipped_vocabulary
from rebut.graph.operators import mistyped
from rebut.graph.settings import dotted
from rebut.graph.terms import WORLD, Env, Term, TypedRelation, compound
from rebut.graph.types import SORTS, TEXT, Type, declared_type, element, fits, join, sort_named
from rebut.graph.vocabulary import Attribute, Vocabulary
from rebut.model import expressions as e
from rebut.model.schemas import SCHEMA_SORTS
from rebut.model.structure import Module, Relation
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean, listing


class Library:
    """The namespaces of some modules. Those of a design stand on the `shipped` ones, which never see it."""

    def __init__(
        self,
        modules: Iterable[Module],
        vocabulary: Vocabulary,
        graph: Graph,
        errors: Errors,
        shipped: "Library | None" = None,
    ) -> None:
        self.vocabulary, self.graph, self.errors, self.shipped = vocabulary, graph, errors, shipped
        self.namespaces = {module.name: Namespace(self, module) for module in modules}
        self._defaults: dict[Attribute, Term | None] = {}

    def default(self, attribute: Attribute) -> Term | None:
        """None while it is being typed: a default may read the same attribute of another element."""
        if self.shipped and attribute.module not in self.namespaces:
            return self.shipped.default(attribute)
        if attribute.default and attribute not in self._defaults:
            self._defaults[attribute] = None
            sorts = [
                sort for sort in SORTS if self.vocabulary.attributes[sort].get(attribute.name) is attribute
            ]
            scope = Scope(self.namespaces[attribute.module or ""]).binding("self", element(*sorts))
            wanted = attribute.type
            with self.errors.collect():
                term = scope.term(attribute.default, wanted.item if wanted.is_collection else wanted)
                if not fits(term.type, wanted):
                    raise mistyped(term, str(wanted))
                self._defaults[attribute] = term
        return self._defaults.get(attribute)

    @cached_property
    def words(self) -> set[str]:
        """The free names that the design uses, such as tenants, roles and topics."""
        values = [value for one in self.graph.elements for value in one.values.values()]
        sets = (value for value in values if isinstance(value, dict))
        texts = (
            *values,
            *(item for items in sets for item in items),
            *(one.name for one in self.graph.elements),
        )
        return {text for text in texts if isinstance(text, str)}


class Namespace:
    def __init__(self, library: Library, module: Module) -> None:
        self.module = module
        self._library = library
        self._declared: dict[str, Relation] = {}
        self._typed: dict[str, TypedRelation | None] = {}
        self._open: set[str] = set()
        for member in module.members:
            if isinstance(member, Relation):
                if member.name in self._declared or member.name in FUNCTIONS:
                    message = f"There is already a relation or function `{member.name}`."
                    library.errors.add(Refusal.of("lang.duplicate", message, member.span))
                self._declared.setdefault(member.name, member)

    @property
    def _fallbacks(self) -> list[list["Namespace"]]:
        """Where a relation is sought that this module lacks, nearest first."""
        return [list(one.namespaces.values()) for one in (self._library, self._library.shipped) if one]

    def check_relations(self) -> None:
        for relation in self._declared.values():
            with self._library.errors.collect():
                self.relation(e.Name(relation.name, span=relation.span))

    def sort(self, name: str) -> Type | None:
        """In a design's own rules, its `node Migration` is still that node."""
        may_be_taken = name in SCHEMA_SORTS and self.module.name not in shipped_names()
        return None if may_be_taken and name in self._library.graph.by_suffix else sort_named(name)

    def relation_names(self) -> list[str]:
        return [name for group in self._fallbacks for namespace in group for name in namespace._declared]

    def relation(self, name: e.Name) -> TypedRelation | None:
        for group in [[self], *self._fallbacks]:
            owners = [namespace for namespace in group if name.text in namespace._declared]
            if owners[1:]:
                modules = listing(f"`{owner.module.name or 'the design'}`" for owner in owners)
                message = f"`{name.text}` is a relation of both {modules}."
                raise Refusal.of("lang.unknown_name", message, name.span, "Rename one of them.")
            if owners:
                return owners[0]._own_relation(name)
        return None

    def _own_relation(self, name: e.Name) -> TypedRelation:
        if name.text in self._open:
            fix = "For a closure, use `leads(relation, from, to)`."
            raise Refusal.of("lang.invalid", f"`{name.text}` is defined by itself.", name.span, fix)
        if name.text not in self._typed:
            self._open.add(name.text)
            typed = None
            with self._library.errors.collect():
                typed = self._type(self._declared[name.text])
            self._typed[name.text] = typed
            self._open.remove(name.text)
        if relation := self._typed[name.text]:
            return relation
        raise Refusal

    def _type(self, relation: Relation) -> TypedRelation:
        scope = Scope(self)
        for parameter in relation.parameters:
            scope = scope.binding(parameter.name, declared_type(parameter.type))
        if len(scope.variables) < len(relation.parameters):
            raise Refusal.of("lang.duplicate", "This relation has a parameter twice.", relation.span)
        return TypedRelation(dict(scope.variables.values()), scope.term(relation.body))

    def attribute(self, expr: e.Attribute, base: Term) -> Term:
        if base.type.kind != "element":
            fixes = {
                "name": "For the store of an effect, write `.store`.",
                "set": "Go through it with `for`.",
            }
            raise mistyped(base, "an element", fixes.get(base.type.kind, ""))
        library, name, sorts = self._library, expr.name, base.type.options
        found = library.vocabulary.lookup(sorts, name)
        if not found:
            fix = did_you_mean(name, {one for sort in sorts for one in library.vocabulary.attributes[sort]})
            for unused in shipped_vocabulary().lookup(sorts, name).values():
                fix = f"Add `use {unused.module}`, which declares it."
            raise Refusal.of("lang.unknown_name", f"{base.type} has no attribute `{name}`.", expr.span, fix)
        type_, *others = (one.type for one in found.values())
        for other in others:
            if (either := join(type_, other)) is None:
                raise Refusal.of("lang.type", f"`{name}` has different types in {listing(found)}.", expr.span)
            type_ = either
        if base.type.optional or len(found) < len(sorts):
            type_ = type_.or_none
        defaults = filter(None, map(library.default, dict.fromkeys(found.values())))
        reads = {name}.union(*(default.reads for default in defaults))
        run = reader(base, found, type_.absent, library.default)
        return compound(expr, type_, run, base, reads=reads, form=".", attributes=found)

    def constant(self, expr: e.Expr, hint: Type, variables: list[str]) -> Term:
        """A word of an enumeration, an element of the design, or text."""
        text, graph = dotted(expr) or "", self._library.graph
        quoted = isinstance(expr, e.Name) and expr.quoted
        if hint.kind == "text" and hint.options:
            if text in hint.options:
                return Term(expr, Type("text", (text,)), lambda _: text)
            message = f"`{text}` is not one of {hint}."
            raise Refusal.of("lang.unknown_name", message, expr.span, did_you_mean(text, hint.options))
        wants_text = hint.kind in ("text", "name")
        if (quoted and hint.kind != "element") or (wants_text and text in self._library.words):
            return Term(expr, TEXT, lambda _: text)
        sorts = hint.options if hint.kind == "element" else SORTS
        exact = [one for one in graph.named(text) if one.sort in sorts]
        named = exact or [one for one in graph.by_suffix.get(text, ()) if one.sort in sorts]
        if len(named) == 1:
            return _element(expr, named[0], text)
        if named:
            message = f"`{text}` could be {listing((f'`{one.id}`' for one in named), 'or')}."
            raise Refusal.of("lang.unknown_name", message, expr.span)
        known = [*variables, *SORTS] if hint.kind != "element" else variables
        fix = did_you_mean(text, [*known, *(one.name for sort in sorts for one in graph.of_sort(sort))])
        if wants_text:
            fix = f'{did_you_mean(text, self._library.words)} For other text, write `"{text}"`.'.strip()
        raise Refusal.of("lang.unknown_name", f"Nothing here is named `{text}`.", expr.span, fix)


def _element(expr: e.Expr, original: Element, text: str) -> Term:
    """A rule is also run on other graphs. Where one lacks the element, nothing in it equals the original."""

    def run(env: Env) -> Element:
        graph = env[WORLD].graph
        named = graph.named(original.id) or graph.named(text)
        return next((one for one in named if one.sort == original.sort), original)

    return compound(expr, element(original.sort), run)
