"""A machine's constants and variables, and the expressions over them."""

from rebut.formats.charts import phrases
from rebut.formats.sysml import expressions
from rebut.formats.sysml.actions import Assign
from rebut.formats.sysml.elements import Element, Token, Words
from rebut.formats.sysml.expressions import BOOL, INT, Typed
from rebut.formats.sysml.model import Model
from rebut.formats.sysml.states import Gathered
from rebut.formats.sysml.tracking import assigns_of, own_attributes, tracked
from rebut.model import declarations as d
from rebut.model import expressions as e

MAX_CHAIN = 10


class Data:
    """An attribute with no value, or that is assigned what cannot be evaluated, cannot be read."""

    def __init__(self, model: Model, machine: Element, found: Gathered) -> None:
        assigns = assigns_of(found)
        self._model, self._machine, self._shadowing = model, machine, found.shadowing
        self._attributes = tracked(model, machine, found)
        self._assigned = {assign.target[-1] for assign in assigns}
        self._initial: dict[str, Typed | None] = {}
        self._enums: dict[str, Element] = {}
        self._used = dict.fromkeys(own_attributes(model, machine))
        self._pending: list[str] = []
        while spoilt := self._attributes.keys() & {
            one.target[-1] for one in assigns if not self.statement(one)
        }:
            self._attributes = {name: one for name, one in self._attributes.items() if name not in spoilt}
            self._initial.clear()

    def guard(self, words: Words, hidden: str = "") -> e.Expr:
        return expressions.guard(words, lambda name, word: self._resolve(name, word, hidden))

    def exact(self, words: Words, hidden: str = "") -> Typed | None:
        return expressions.exact(words, lambda name, word: self._resolve(name, word, hidden))

    def statement(self, assign: Assign) -> d.Assignment | None:
        name, span = assign.target[-1], assign.element.span
        old, new = (
            self._resolve((name,), assign.element.tokens[0], ""),
            self.exact(assign.value, assign.hidden),
        )
        if old and new and old.type == new.type:
            return d.Assignment(phrases.name(name, span), new.expr, span=span)
        return None

    def declarations(self) -> list[d.Declaration]:
        """The machine's own attributes, and those around it that it has used."""
        starts = {name: self._start_of(name) for name in list(self._used)}
        attributes = (self._declare(name, start) for name, start in starts.items() if start)
        return [*map(self._enum_type, self._enums.values()), *attributes]

    def _declare(self, name: str, start: Typed) -> d.Declaration:
        span = self._attributes[name].span
        if name not in self._assigned:
            return d.Constant(name, start.expr, span=span)
        type_ = phrases.name({BOOL: "bool", INT: "int"}.get(start.type, start.type), span)
        return d.Variable(name, type_, start.expr, span=span)

    def _enum_type(self, enum: Element) -> d.TypeAlias:
        values = tuple(phrases.name(value.name, value.span) for value in enum.body if value.name)
        return d.TypeAlias(enum.name, e.SetLiteral(values, span=enum.span), span=enum.span)

    def _resolve(self, name: tuple[str, ...], word: Token, hidden: str) -> Typed | None:
        if name[0] == hidden:
            return None
        if len(name) > 1:
            return self._enum_value(name, word)
        # A value that is worked out from a variable follows it, or depends on when it was read.
        if not (start := self._start_of(name[0])) or (self._pending and name[0] in self._assigned):
            return None
        self._used[name[0]] = None
        return Typed(phrases.name(name[0], word.span), start.type)

    def _enum_value(self, name: tuple[str, ...], word: Token) -> Typed | None:
        enum = self._model.find(name[:-1], self._machine, "enum")
        if not (enum and enum.is_definition and name[-1] in (value.name for value in enum.body)):
            return None
        is_taken = enum.name in self._attributes or enum.name in self._shadowing
        if is_taken or self._enums.setdefault(enum.name, enum) is not enum:
            return None
        return Typed(e.Attribute(phrases.name(enum.name, word.span), name[-1], span=word.span), enum.name)

    def _start_of(self, name: str) -> Typed | None:
        if name not in self._attributes or len(self._pending) > MAX_CHAIN:
            return None
        if name not in self._initial:
            self._initial[name] = None
            self._pending.append(name)
            self._initial[name] = self.exact(self._attributes[name].value)
            self._pending.pop()
        return self._initial[name]
