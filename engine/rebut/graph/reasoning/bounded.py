"""Every design with at most so many elements of each sort, in which each name means one element.

Any values of the free functions make such a design, so there are no side conditions. A part is made when a
rule first reads it, and `parts` keeps it for writing the design down.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import count, product
from typing import Any

from rebut.graph.building import ON_A_STORE
from rebut.graph.elements import Element
from rebut.graph.reasoning import values as v
from rebut.graph.reasoning.mentions import Mentions
from rebut.graph.reasoning.universes import Connection, Steps, Universe, holders_of, needs_a_holder
from rebut.graph.reasoning.values import Inexpressible, Option, Value
from rebut.graph.types import TEXT as ANY_TEXT
from rebut.graph.types import Type
from rebut.graph.vocabulary import Attribute
from rebut.model import logic as f
from rebut.model import structure as s
from rebut.model.logic import Formula, Node
from rebut.report.findings import Span

COMPONENTS = ("Partition", "Contract", "Store", "Principal", "Layer", "Environment", "Scope", "Node")
NAMED = (*COMPONENTS, "Port", "Route")
MODELLED = (*NAMED, "Effect", "Subscription", "Edge", "Grant")
REFERENCES: dict[str, dict[str, tuple[str, ...]]] = {
    "Port": {"contract": ("Contract",)},
    "Edge": {"provider": ("Port",), "consumer": ("Port",)},
    "Grant": {"holder": ("Node", "Port", "Route", "Scope", "Principal")},
}

Atom = tuple[str, int]
"""A place for an element: its sort and number."""


def atom_of(option: Option) -> Atom:
    assert not isinstance(option.code, Node)
    return option.sort, option.code


class Bounded(Universe):
    """`gaps` names what a rule reads of which it covers only some values."""

    sorts: Sequence[str] = MODELLED

    def __init__(self, scope: int, mentions: Mentions) -> None:
        super().__init__()
        self.gaps: set[str] = set()
        self.atoms: dict[str, Value] = {}
        self.parts: dict[tuple[Atom, str], Value] = {}
        self.settings: dict[tuple[Atom, str], tuple[Formula, Value, Type]] = {}
        self._scope, self._mentions = scope, mentions
        self._cells: dict[str, Formula] = {}
        self._taken: dict[str, Formula] = {one.name: True for one in mentions.elements}
        self._pinned: dict[Atom, Element] = {}
        for element in mentions.elements:
            if element.sort not in NAMED:
                raise Inexpressible(f"`{element.id}` by name")
            self._pinned[element.sort, sum(sort == element.sort for sort, _ in self._pinned)] = element
        for word in mentions.words:
            self.word(word)

    def elements(self, sort: str) -> Value:
        if sort == "Element":
            return self._of_sorts(self.sorts)
        if sort not in MODELLED:
            raise Inexpressible(f"the sort {sort}")
        if sort not in self.atoms:
            self.atoms[sort] = ()  # a scope lies only in those before it
            size = self._scope + sum(one == sort for one, _ in self._pinned) if sort in self.sorts else 0
            for place in (Option(True, sort, number) for number in range(size)):
                self.atoms[sort] += (place.given(self._is_there(place)),)
        return self.atoms[sort]

    def _of_sorts(self, sorts: Iterable[str]) -> Value:
        return tuple(one for sort in sorts for one in self.elements(sort))

    def _is_there(self, place: Option) -> Formula:
        needs = [*REFERENCES.get(place.sort, ()), *["parent"] * needs_a_holder(place.sort)]
        is_whole = f.every([v.any_of(self.part(place, field)) for field in needs])
        if place.sort in ("Effect", "Grant"):
            is_aimed = f.either(
                v.any_of(self.part(place, "target")), self._is_of_kind(place, *s.UNAIMED_KINDS)
            )
            is_whole = f.both(is_whole, is_aimed)
        if atom_of(place) in self._pinned:
            self.facts.append(is_whole)
            for field in ("name", "parent"):
                self.part(place, field)  # which must be written, though no rule reads it
            return True
        return f.both(self.cell(f.test, place, "there"), is_whole)

    def constant(self, element: Element) -> Value:
        self.elements(element.sort)
        return v.single(*next(atom for atom, one in self._pinned.items() if one is element))

    def cell(self, free: Callable[..., Formula], holder: Option, field: str) -> Formula:
        name = f"{holder.sort} {holder.code}.{field}"
        return self._cells.setdefault(name, free(name))

    def reference(self, holder: Option, field: str, sorts: Iterable[str]) -> Value:
        return self._pick(holder, field, self._of_sorts(sort for sort in sorts if sort in MODELLED))

    def _pick(self, holder: Option, field: str, candidates: Value) -> Value:
        """One of them, or none."""
        chosen = self.cell(f.number, holder, field)
        return tuple(one.given(f.equal(chosen, number)) for number, one in enumerate(candidates, 1))

    def collection(self, holder: Option, field: str, item: Type) -> Value:
        if item.kind == "element":
            candidates = self._of_sorts(sort for sort in item.options if sort in MODELLED)
        elif item.options:
            candidates = tuple(one for word in item.options for one in self.text(word))
        else:
            places = range(self._scope)
            candidates = tuple(one for n in places for one in self.typed(holder, f"{field} {n}", item))
        return tuple(
            one.given(self.cell(f.test, holder, f"{field} has {n}")) for n, one in enumerate(candidates)
        )

    def setting(self, holder: Option, attribute: Attribute) -> tuple[Formula, Value]:
        if holder.sort == "Grant":
            return False, ()  # it has no block to set anything in
        is_set, value = super().setting(holder, attribute)
        self.settings.setdefault((atom_of(holder), attribute.name), (is_set, value, attribute.type))
        return is_set, value

    def circular(self, holder: Option, attribute: Attribute) -> None:
        return None

    def structure(self, holder: Option, attribute: Attribute) -> Value:
        name = attribute.name
        if name == "sort":
            return self.text(holder.sort)
        if name in ("unresolved", "redeclares"):
            return ()
        if name in ("evidence", "behaviour", "extends"):
            self.gaps.add(f"`{name}`")
            return ()
        if name in ("name", "method", "path", "shape") and holder.sort in NAMED:
            self.gaps.add(f"`{name}`")
            return v.gathered(self.part(holder, "name"), lambda one: self._derived(one, attribute))
        if name == "handler":
            return self._handler(holder)
        return self.part(holder, name)

    def _derived(self, name: Option, attribute: Attribute) -> Value:
        assert attribute.derive
        text = self.spelt(name.code)
        value = attribute.derive(Element(s.Route(text, span=Span("")), None, text))
        return () if value is None else self.text(value)

    def spelt(self, code: Formula) -> str:
        assert not isinstance(code, Node)
        return self.spellings[code]

    def _handler(self, route: Option) -> Value:
        """A route in a node is handled by the node, unless it says what it does."""
        named = self.part(route, "handler")
        acts = v.any_of(self.elements("Effect"), lambda one: v.holding(self.part(one, "parent"), route))
        around = tuple(one for one in self.part(route, "parent") if one.sort == "Node")
        return v.merged(named + v.guarded(f.negate(f.either(v.any_of(named), acts)), around))

    def part(self, holder: Option, field: str) -> Value:
        """One part of an element's declaration."""
        if (key := (atom_of(holder), field)) not in self.parts:
            self.parts[key] = self._part(holder, field)
        return self.parts[key]

    def _part(self, holder: Option, field: str) -> Value:
        pinned = self._pinned.get(atom_of(holder))
        match holder.sort, field:
            case _, "parent" if pinned:
                return self.constant(pinned.container) if pinned.container else ()
            case _, "parent":
                return self._pick(holder, field, self._holders(holder))
            case sort, "name" if sort in NAMED:
                return self.text(pinned.name) if pinned else self._name(holder)
            case sort, _ if field in REFERENCES.get(sort, ()):
                return self.reference(holder, field, REFERENCES[sort][field])
            case "Route", "handler":
                return self._providing(self.reference(holder, field, ("Node", "Port")))
            case "Port", "direction":
                return self.one_of(self.cell(f.number, holder, field), ("provides", "consumes"))
            case "Subscription", "topic":
                topic = self.typed(holder, field, ANY_TEXT)
                return topic + self.text(self.own_name(holder), f.negate(v.any_of(topic)))
            case "Effect" | "Grant", "kind":
                return self.one_of(self.cell(f.number, holder, field), ("clock", *s.EFFECT_KINDS))
            case "Effect" | "Grant", "store":
                return v.guarded(
                    self._is_of_kind(holder, *ON_A_STORE), self.reference(holder, field, ["Store"])
                )
            case "Effect" | "Grant", "target":
                text = v.guarded(
                    f.negate(self._is_of_kind(holder, *ON_A_STORE)), self.typed(holder, field, ANY_TEXT)
                )
                return self.part(holder, "store") + text
            case "Effect", "assumption":
                is_block = f.both(self._is_of_kind(holder, "opaque"), v.any_of(self.part(holder, "target")))
                return v.guarded(is_block, self.typed(holder, field, ANY_TEXT))
        raise Inexpressible(f"the `{field}` of a {holder.sort}")

    def _is_of_kind(self, effect: Option, *kinds: str) -> Formula:
        return v.any_of(self.part(effect, "kind"), lambda kind: self.spelt(kind.code) in kinds)

    def _holders(self, held: Option) -> Value:
        holders = self._of_sorts(sort for sort in holders_of(held.sort) if sort in MODELLED)
        return self._providing(holders[: atom_of(held)[1]] if held.sort == "Scope" else holders)

    def _providing(self, elements: Value) -> Value:
        """Without the ports that consume."""
        return tuple(
            one.given(one.sort != "Port" or self.part(one, "direction")[0].guard) for one in elements
        )

    def own_name(self, holder: Option) -> str:
        """One that no rule mentions."""
        sort, number = atom_of(holder)
        stem = {"Route": "GET /path", "Subscription": "topic"}.get(sort, sort)
        stem = stem.lower() if sort in ("Port", "Store", "Scope", "Partition") else stem
        names = (f"{stem}{number + 1}{'_' * more}" for more in count())
        return next(name for name in names if name not in self._mentions.words and name not in self._taken)

    def _name(self, holder: Option) -> Value:
        """A word of the rules that no other element has taken, or else a name of its own."""
        own, words = self.own_name(holder), list(self._mentions.words)
        if holder.sort == "Route":
            methods = ["GET", "POST", "PUT", *(word for word in words if word.isupper())]
            paths = [own.split()[1], *(word for word in words if word.startswith("/"))]
            words = [word for word in words if word not in (*methods, *paths)]
            words += [name for pair in product(methods, paths) if (name := " ".join(pair)) != own]
        words = [word for word in dict.fromkeys(words) if word]
        free = (self.text(word, f.negate(self._taken.get(word, False))) for word in words)
        names = self._pick(holder, "name", tuple(one for value in free for one in value))
        for one in names:
            self._taken[self.spelt(one.code)] = f.either(
                self._taken.get(self.spelt(one.code), False), one.guard
            )
        return names + self.text(own, f.negate(v.any_of(names)))

    def answers_to(self, element: Option, text: Formula) -> Formula:
        def ends_in_it(name: Option) -> Formula:
            words = self.spelt(name.code).split(".")
            return f.some(f.equal(text, self.word(".".join(words[n:]))) for n in range(len(words)))

        return v.any_of(self.part(element, "name"), ends_in_it)

    def on_text(self, name: str, function: Callable[..., Any], *texts: Formula) -> Formula:
        self.gaps.add(f"`{name}` on text")
        known = list(self.words)
        ways = (
            [(f.equal(code, self.word(word)), word) for word in known]
            if isinstance(code, Node)
            else [(True, self.spelt(code))]
            for code in texts
        )
        cases: dict[int, list[Formula]] = {}
        for way in product(*ways):
            guards, words = zip(*way, strict=True)
            cases.setdefault(int(function(*words)), []).append(f.every(guards))
        result: Formula = int(function(*(f"x{n + 1}" for n in range(len(texts)))))  # for made-up text
        for value, matching in cases.items():
            result = f.choose(f.some(matching), value, result)
        return result

    def aggregate(self, word: str, items: Value) -> Formula:
        return v.aggregate(word, items)

    def closure(self, steps: Steps, not_through: Value) -> Connection:
        sources = self._of_sorts(sort for sort in steps if sort in MODELLED)
        onward = {atom_of(x): {atom_of(y): y.guard for y in steps[x.sort](x)} for x in sources}
        for middle in sources:  # Warshall's algorithm
            is_open = f.negate(v.holding(not_through, middle))
            beyond = list(onward[atom_of(middle)].items())
            for found in onward.values():
                if (arrives := f.both(found.get(atom_of(middle), False), is_open)) is not False:
                    found |= {end: f.either(found.get(end, False), f.both(arrives, on)) for end, on in beyond}
        return lambda a, b: onward.get(atom_of(a), {}).get(atom_of(b), False)
