"""Small designs in which a name may mean nothing, or be declared twice: what the `graph` module is about.

A reference is here one word, which is looked up as `graph.references` does it.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations

from rebut.graph.reasoning import values as v
from rebut.graph.reasoning.bounded import NAMED, REFERENCES, Atom, Bounded, atom_of
from rebut.graph.reasoning.mentions import Mentions
from rebut.graph.reasoning.universes import needs_a_holder
from rebut.graph.reasoning.values import TEXT, Option, Value
from rebut.graph.types import TEXT as ANY_TEXT
from rebut.graph.vocabulary import Attribute
from rebut.model import logic as f
from rebut.model.logic import Formula

MOVABLE = ("Scope", "Node")


class Loose(Bounded):
    """The only attribute that it sets is `parent`, as no other bears on the `graph` module's rules."""

    sorts = ("Contract", "Scope", "Node", "Port", "Route", "Edge")  # as they are written

    def __init__(self, scope: int) -> None:
        super().__init__(scope, Mentions())

    def _is_there(self, place: Option) -> Formula:
        for field in REFERENCES.get(place.sort, ()):
            self.part(place, field)  # which must be written, though no rule reads it
        is_at_top = not needs_a_holder(place.sort) and f.equal(self.cell(f.number, place, "parent"), 0)
        return f.both(self.is_declared(place), f.either(is_at_top, v.any_of(self.part(place, "parent"))))

    def is_declared(self, place: Option) -> Formula:
        return self.cell(f.test, place, "there")

    def _part(self, holder: Option, field: str) -> Value:
        """A name or a reference is text."""
        is_mandatory = field == "name" or field in REFERENCES.get(holder.sort, ())
        if not is_mandatory and field != "handler":
            return super()._part(holder, field)
        code = self.cell(f.number, holder, field)
        if field == "handler":
            return v.single(TEXT, code, f.negate(f.equal(code, 0)))
        otherwise = self.own_name(holder) if field == "name" else "x"
        return v.single(TEXT, f.choose(f.equal(code, 0), self.word(otherwise), code))

    def structure(self, holder: Option, attribute: Attribute) -> Value:
        name = attribute.name
        if name == "redeclares":
            return self._first_with_its_id[atom_of(holder)]
        if name == "unresolved":
            return self.text("unresolved", f.some(self._dangling(holder)))
        if name == "parent" and holder.sort in MOVABLE:
            moved = self._moved(holder)
            lexical = v.guarded(f.negate(v.any_of(moved)), self.part(holder, name))
            return v.merged(self._resolved(holder, moved, ["Scope"]) + lexical)
        if name in (references := REFERENCES.get(holder.sort, {})):
            return self._resolved(holder, self.part(holder, name), references[name])
        return super().structure(holder, attribute)

    def _moved(self, holder: Option) -> Value:
        text = self.typed(holder, "set parent", ANY_TEXT)
        self.settings.setdefault((atom_of(holder), "parent"), (v.any_of(text), text, ANY_TEXT))
        return text

    def _dangling(self, holder: Option) -> Iterator[Formula]:
        references = [(self.part(holder, k), sorts) for k, sorts in REFERENCES.get(holder.sort, {}).items()]
        references += [(self._moved(holder), ("Scope",))] if holder.sort in MOVABLE else []
        for text, sorts in references:
            yield f.both(v.any_of(text), f.negate(v.any_of(self._resolved(holder, text, sorts))))
        if holder.sort == "Route":
            text = self.part(holder, "handler")
            handler = self._providing(self._resolved(holder, text, ("Node", "Port")))
            yield f.both(v.any_of(text), f.negate(v.any_of(handler)))

    def _resolved(self, holder: Option, text: Value, sorts: Iterable[str]) -> Value:
        """The nearest element of that name, or else the only one."""
        fitting = tuple(
            one.given(f.both(v.holding(text, self.part(one, "name")[0]), f.negate(self._is_second(one))))
            for one in self._of_sorts(sorts)
        )
        around = self._around(holder)
        near = tuple(
            one.given(v.all_of(self.part(one, "parent"), lambda x: v.holding(around, x))) for one in fitting
        )

        def wins(one: Option, is_near: Formula) -> Formula:
            others = [[other for other in some if atom_of(other) != atom_of(one)] for some in (fitting, near)]
            is_only = f.negate(v.any_of(tuple(others[0])))
            is_shadowed = v.any_of(tuple(others[1]), lambda other: self._is_deeper(other, one))
            return f.either(is_only, f.both(is_near, f.negate(is_shadowed)))

        return tuple(one.given(wins(one, close.guard)) for one, close in zip(fitting, near, strict=True))

    def _around(self, held: Option) -> Value:
        """All that it is declared in."""
        if (key := (atom_of(held), "around")) not in self.parts:
            self.parts[key] = v.gathered(self.part(held, "parent"), lambda x: x.alone + self._around(x))
        return self.parts[key]

    def _is_deeper(self, a: Option, b: Option) -> Formula:
        return v.any_of(self.part(a, "parent"), lambda outer: f.negate(v.holding(self._around(b), outer)))

    def are_namesakes(self, a: Option, b: Option) -> Formula:
        """Whether two have one name in one container. An edge is named by its ends."""
        here, there = (v.or_none(self.part(one, "parent")) for one in (a, b))
        fields = REFERENCES["Edge"] if a.sort == b.sort == "Edge" else ["name"]
        is_named_alike = f.every(v.identical(self.part(a, one)[0], self.part(b, one)[0]) for one in fields)
        return f.both(is_named_alike, v.any_of(here, lambda outer: v.holding(there, outer)))

    @cached_property
    def _first_with_its_id(self) -> dict[Atom, Value]:
        found = {atom_of(one): v.Value() for one in self.elements("Element")}
        named = self._of_sorts(sort for sort in self.sorts if sort in NAMED)
        for index, one in enumerate(named):
            earlier = [(other, found[atom_of(other)]) for other in named[:index]]
            found[atom_of(one)] = tuple(
                other.given(f.both(self.are_namesakes(one, other), f.negate(v.any_of(before))))
                for other, before in earlier
            )
        return found

    def _is_second(self, element: Option) -> Formula:
        return v.any_of(self._first_with_its_id[atom_of(element)])

    def conditions(self) -> Iterator[Formula]:
        """It leaves out a scope written in two blocks, and anything inside a second declaration."""
        for a, b in combinations(self.elements("Scope"), 2):
            yield f.negate(f.both(a.guard, b.guard, self.are_namesakes(a, b)))
        for one in self.elements("Element"):
            yield f.negate(f.both(one.guard, v.any_of(self.part(one, "parent"), self._is_second)))
