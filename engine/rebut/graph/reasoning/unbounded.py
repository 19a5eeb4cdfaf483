"""Graphs of any size, for proofs.

It says less of a graph than is true, and nothing that is false. So what has no model here holds of every
graph, and a model means nothing.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from rebut.graph.building import ON_A_STORE
from rebut.graph.elements import Element, Graph
from rebut.graph.reasoning import values as v
from rebut.graph.reasoning.universes import Connection, Steps, Universe, holders_of, needs_a_holder
from rebut.graph.reasoning.values import INT, TEXT, Inexpressible, Option, Value
from rebut.graph.types import SORTS, Type
from rebut.graph.vocabulary import Attribute
from rebut.model import logic as f
from rebut.model.logic import Formula, Node


class Unbounded(Universe):
    """Each of its graphs has those elements of `graph` that the rules name."""

    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self._graph = graph
        self._constants: dict[Element, int] = {}
        self._affixes: dict[tuple[str, int], Callable[[str, str], bool]] = {}
        self._shapes = f.Shapes()
        self._counted: dict[str, tuple[tuple[Node, ...], Value]] = {}

    def elements(self, sort: str) -> Value:
        if sort == "Element":
            return tuple(one for each in SORTS for one in self.elements(each))
        code = f.variable()
        return (Option(self._is_there(sort, code), sort, code, (code,)),)

    def _is_there(self, sort: str, code: Formula) -> Formula:
        is_held = not needs_a_holder(sort) or v.any_of(self._parent(Option(True, sort, code)))
        return f.both(f.test(sort, code), is_held)

    def _parent(self, holder: Option) -> Value:
        return self.reference(holder, "parent", holders_of(holder.sort))

    def constant(self, element: Element) -> Value:
        if element not in self._graph.elements:
            raise Inexpressible(f"`{element.id}`, which is gone")
        code = self._constants.setdefault(element, len(self._constants))
        self.facts.append(self._is_there(element.sort, code))
        return v.single(element.sort, code)

    def cell(self, free: Callable[..., Formula], holder: Option, field: str) -> Formula:
        return free(f"{holder.sort}.{field}", holder.code)

    def reference(self, holder: Option, field: str, sorts: Iterable[str]) -> Value:
        code, chosen = self.cell(f.number, holder, field), self.cell(f.number, holder, f"{field} sort")
        guards = ((f.both(f.equal(chosen, self.word(s)), self._is_there(s, code)), s) for s in sorts)
        return tuple(Option(guard, sort, code) for guard, sort in guards)

    def collection(self, holder: Option, field: str, item: Type) -> Value:
        code = f.variable()
        if item.kind == "element":
            candidates = tuple(one for sort in item.options for one in self.elements(sort))
        elif item.options:
            candidates = tuple(one for word in item.options for one in self.text(word))
        else:
            candidates = (Option(True, INT if item.kind == "int" else TEXT, code, (code,)),)
        name = f"{holder.sort}.{field}"
        return tuple(one.given(f.test(f"{name} has {one.sort}", holder.code, one.code)) for one in candidates)

    def structure(self, holder: Option, attribute: Attribute) -> Value:
        name, type_ = attribute.name, attribute.type
        if name == "sort":
            return self.text(holder.sort)
        if name == "parent":
            return self._parent(holder)
        if name in ("store", "target") and holder.sort in ("Effect", "Grant"):
            kind = self.cell(f.number, holder, "kind")
            is_access = f.some(f.equal(kind, self.word(one)) for one in ON_A_STORE)
            store = v.guarded(is_access, self.reference(holder, "store", ["Store"]))
            if name == "store":
                return store
            is_text = f.both(f.negate(v.any_of(store)), self.cell(f.test, holder, "target is text"))
            return store + v.single(TEXT, self.cell(f.number, holder, name), is_text)
        if type_.kind == "text" and not type_.options:
            is_given = not type_.optional or self.cell(f.test, holder, f"{name} given")
            return v.single(TEXT, self.cell(f.number, holder, name), is_given)
        return self.typed(holder, name, type_)

    def circular(self, holder: Option, attribute: Attribute) -> Value:
        if attribute.type.kind == "element":
            return self.reference(holder, f"{attribute.name} again", attribute.type.options)
        wider = Type(attribute.type.kind, of=attribute.type.of, optional=True)
        is_given = wider.is_collection or self.cell(f.test, holder, f"{attribute.name} given again")
        return v.guarded(is_given, self.typed(holder, f"{attribute.name} again", wider))

    def answers_to(self, element: Option, text: Formula) -> Formula:
        if not isinstance(text, Node) and "." not in self.spellings[text]:
            return f.equal(self.cell(f.number, element, "last word"), text)
        return f.test(f"{element.sort} answers to", element.code, text)

    def on_text(self, name: str, function: Callable[..., Any], *texts: Formula) -> Formula:
        known = [self.spellings[code] for code in texts if not isinstance(code, Node)]
        if len(known) == len(texts):
            return int(function(*known))
        if name in ("startswith", "endswith") and not isinstance(texts[1], Node):
            self._affixes[name, texts[1]] = function
        return f.number(f"{name}()", *texts)

    def conditions(self) -> Iterator[Formula]:
        """What starts with `/admin/` starts with `/admin`."""
        yield from self.facts
        for (name, short), test in self._affixes.items():
            for word, code in self.words.items():
                passes = f.equal(f.number(f"{name}()", code, short), 1)
                yield f.equal(passes, test(word, self.spellings[short]))
                if (name, code) in self._affixes:
                    text = f.variable()
                    longer, shorter = (f.equal(f.number(f"{name}()", text, x), 1) for x in (code, short))
                    yield f.forall([text], f.implies(f.both(passes, longer), shorter))

    def closure(self, steps: Steps, not_through: Value) -> Connection:
        sources = (one for sort in steps for one in self.elements(sort))
        pairs = [
            found._replace(binding=(*one.identity, *found.identity)).given(True, one.over)
            for one in sources
            for found in v.each(steps[one.sort](one))
        ]
        names = [self._name("leads", pairs), *[self._name("avoids", pairs, not_through)] * bool(not_through)]

        def leads(a: Option, b: Option) -> Formula:
            if a.sort not in steps:
                return False
            far = (f.test(f"{name} {a.sort} {b.sort}", a.code, b.code, *free) for name, free in names)
            return f.either(v.holding(steps[a.sort](a), b._replace(binding=())), f.every(far))

        return leads

    def aggregate(self, word: str, items: Value) -> Formula:
        if not any(one.over for one in items):
            return v.aggregate(word, items)
        if word == "sum" and all(one.sort == v.BOOL or one.code == 1 for one in items):
            word, items = "len", tuple(one.given(one.sort == INT or one.code) for one in items)
        name, free = self._name(word, items)
        if word == "len" and name not in self._counted:
            self._counted[name] = free, items
            self.facts += self._laws_of_size(name)
        return f.number(name, *free)

    def _laws_of_size(self, name: str) -> Iterator[Formula]:
        free, size, items = self._size(name)
        yield f.forall(free, f.apply(">=", size, 0))
        yield f.forall(free, f.equal(f.apply(">", size, 0), v.any_of(items)))
        is_lone = v.all_of(items, lambda a: v.all_of(items, lambda b: v.identical(a, b)))
        yield f.forall(free, f.equal(f.apply("<=", size, 1), is_lone))
        for other in list(self._counted)[:-1]:
            for pair in ((name, other), (other, name)):
                yield self._no_larger(*pair)

    def _no_larger(self, part: str, whole: str) -> Formula:
        (these, fewer, some), (those, more, all_) = self._size(part), self._size(whole)
        is_within = v.all_of(some, lambda one: v.holding(all_, one))
        return f.forall((*these, *those), f.implies(is_within, f.apply("<=", fewer, more)))

    def _size(self, name: str) -> tuple[tuple[Node, ...], Formula, Value]:
        free, items = self._counted[name]
        rename = f.Renaming(free)
        return rename.fresh, f.number(name, *rename.fresh), tuple(one.renamed(rename) for one in items)

    def _name(self, word: str, *values: Sequence[Option]) -> tuple[str, tuple[Node, ...]]:
        """The name and arguments of a free function that stands for something worked out from `values`."""
        parts: list[Formula | str] = []
        for value in values:
            parts.append("value")
            for one in value:
                parts += ["option", one.guard, one.sort, one.code, *(x for pair in one.binding for x in pair)]
        shape, free = self._shapes.of(parts, (x for value in values for one in value for x in one.over))
        return f"{word} #{shape}", free

    def is_waived(self, item: Option) -> Formula:
        """A waiver covers its subject and whatever is declared in it."""
        if item.sort not in SORTS:
            return False
        is_inherited = needs_a_holder(item.sort) and v.any_of(self._parent(item), self.is_waived)
        return f.either(self.cell(f.test, item, "is waived"), is_inherited)
