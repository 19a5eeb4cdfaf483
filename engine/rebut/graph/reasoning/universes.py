"""What the translation of a rule asks of the graphs that it ranges over."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rebut.graph.building import MAY_HOLD
from rebut.graph.elements import Element
from rebut.graph.reasoning.values import BOOL, INT, TEXT, Inexpressible, Option, Value, guarded, single
from rebut.graph.types import Type
from rebut.graph.vocabulary import Attribute
from rebut.model import logic as f
from rebut.model.logic import Formula

Steps = Mapping[str, Callable[[Option], Value]]
"""A relation, by the sort of the element that it starts from."""
Connection = Callable[[Option, Option], Formula]


def holders_of(sort: str) -> list[str]:
    return [outer for outer, held in MAY_HOLD.items() if outer and sort in held]


def needs_a_holder(sort: str) -> bool:
    return sort not in MAY_HOLD[""]


class Universe(ABC):
    """Graphs, as the values of free functions. `facts` are true of them all."""

    def __init__(self) -> None:
        self.words = {"": 0}
        self.spellings = {0: ""}
        self.facts: list[Formula] = []

    def conditions(self) -> Iterable[Formula]:
        """To be asked for last, since reading a part may add to them."""
        return self.facts

    def word(self, text: str) -> int:
        """Codes lie far apart, so that a solver which is free to choose comes to text of its own."""
        code = self.words.setdefault(text, len(self.words) * 1000)
        self.spellings[code] = text
        return code

    def text(self, text: str, guard: Formula = True) -> Value:
        return single(TEXT, self.word(text), guard)

    @abstractmethod
    def elements(self, sort: str) -> Value:
        """All of one sort, or of every sort for `Element`."""

    @abstractmethod
    def constant(self, element: Element) -> Value:
        """An element that a rule names."""

    @abstractmethod
    def structure(self, holder: Option, attribute: Attribute) -> Value:
        """An attribute that follows straight from a declaration."""

    @abstractmethod
    def answers_to(self, element: Option, text: Formula) -> Formula: ...

    @abstractmethod
    def closure(self, steps: Steps, not_through: Value) -> Connection:
        """Whether one step or more lead from an element to another."""

    @abstractmethod
    def aggregate(self, word: str, items: Value) -> Formula:
        """`len`, `sum`, `min` or `max`. The last two mean nothing where there are no items."""

    @abstractmethod
    def on_text(self, name: str, function: Callable[..., Any], *texts: Formula) -> Formula:
        """A function from text to a whole number."""

    @abstractmethod
    def circular(self, holder: Option, attribute: Attribute) -> Value | None:
        """An attribute that its own default comes back to. None if it is then absent."""

    @abstractmethod
    def cell(self, free: Callable[..., Formula], holder: Option, field: str) -> Formula:
        """A free `test` or `number` that belongs to an element."""

    @abstractmethod
    def reference(self, holder: Option, field: str, sorts: Iterable[str]) -> Value: ...

    @abstractmethod
    def collection(self, holder: Option, field: str, item: Type) -> Value: ...

    def setting(self, holder: Option, attribute: Attribute) -> tuple[Formula, Value]:
        """Whether the design sets an attribute, and to what."""
        field = f"{attribute.name}: {attribute.type.kind}"
        return self.cell(f.test, holder, f"{field} set"), self.typed(holder, field, attribute.type)

    def typed(self, holder: Option, field: str, type_: Type) -> Value:
        """Any value of a type."""
        if type_.is_collection:
            if type_.item.kind not in ("element", "text", "int"):
                raise Inexpressible(f"a {type_}")
            return self.collection(holder, field, type_.item)
        if type_.kind == "element":
            return self.reference(holder, field, type_.options)
        if type_.kind == "bool":
            return single(BOOL, self.cell(f.test, holder, f"{field} true"))
        code = self.cell(f.number, holder, field)
        if type_.kind == "text" and not type_.options:
            return single(TEXT, code, f.negate(f.equal(code, 0)))
        if type_.kind not in ("text", "int"):
            raise Inexpressible(f"a {type_}")
        is_none = type_.optional and self.cell(f.test, holder, f"{field} none")
        value = self.one_of(code, type_.options) if type_.options else single(INT, _within(code, type_))
        return guarded(f.negate(is_none), value)

    def one_of(self, code: Formula, words: Iterable[str]) -> Value:
        """The word with that code, or else the first."""
        first, *rest = map(self.word, dict.fromkeys(words))
        others = tuple(Option(f.equal(code, word), TEXT, word) for word in rest)
        return (Option(f.negate(f.some(one.guard for one in others)), TEXT, first), *others)


def _within(number: Formula, type_: Type) -> Formula:
    if not (bounds := type_.bounds):
        return number
    fits = f.both(f.apply("<=", bounds[0], number), f.apply("<=", number, bounds[-1]))
    return f.choose(fits, number, bounds[0])
