"""The words, numbers and elements that rules mention. A small design is made of these."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rebut.graph.elements import Element, Graph
from rebut.graph.namespaces import Library
from rebut.graph.reasoning.reading import function_of, is_constant
from rebut.graph.reasoning.translating import TEXT_TESTS
from rebut.graph.rules import Rule
from rebut.graph.terms import WORLD, Loop, Term, World
from rebut.model.expressions import Literal


@dataclass
class Mentions:
    """An element comes after those that it is declared in."""

    words: dict[str, None] = field(default_factory=dict)
    numbers: set[int] = field(default_factory=set)
    elements: dict[Element, None] = field(default_factory=dict)
    counts: bool = False

    def add(self, rule: Rule, library: Library, graph: Graph) -> None:
        roots = [term for case in rule.cases for term in (case.requirement, *_in_loops(case.loops))]
        for term in _under(roots, library):
            self.counts |= function_of(term) in ("len", "sum")
            if isinstance(term.expr, Literal) and type(term.expr.value) is int:
                self.numbers.add(term.expr.value)
            elif is_constant(term):
                self._add_constant(term, graph)
            elif function_of(term) in TEXT_TESTS and is_constant(term.parts[1]):
                pattern = term.parts[1].run({WORLD: World(graph)})
                self.words |= dict.fromkeys(_matching(function_of(term), str(pattern)))

    def _add_constant(self, term: Term, graph: Graph) -> None:
        value = term.run({WORLD: World(graph)})
        if isinstance(value, Element):
            self.elements |= dict.fromkeys(reversed(list(value.lineage())))
        elif not term.type.options:
            self.words[value] = None


def _in_loops(loops: Iterable[Loop]) -> list[Term]:
    return [term for loop in loops for term in (loop.source, loop.condition) if term]


def _under(roots: list[Term], library: Library) -> Iterator[Term]:
    seen, pending = set[Term](), list(roots)
    for term in pending:
        if term not in seen:
            seen.add(term)
            yield term
            pending += [*term.parts, *_in_loops(term.loops), *(term.arguments or {}).values()]
            pending += filter(None, map(library.default, (term.attributes or {}).values()))
            pending += [term.along.body] if term.along else []


def _matching(test: str, pattern: str) -> list[str]:
    """Texts that pass a test, and are not just its pattern."""
    if test == "matches":
        return [re.sub(r"[*?]", "x", re.sub(r"\[([^!\]])[^\]]*\]", r"\1", pattern))]
    return [f"{pattern}x"] if test == "startswith" else [f"x{pattern}", f"/x{pattern}"]
