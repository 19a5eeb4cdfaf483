"""Invariants once their formulas are typed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from rebut.graph.elements import Element, Graph
from rebut.graph.formulas import Scope
from rebut.graph.modules import Modules, shipped_invariants, shipped_module, shipped_names, vocabulary_of
from rebut.graph.namespaces import Library
from rebut.graph.operators import mistyped, truth
from rebut.graph.terms import WORLD, Env, Loop, Term
from rebut.graph.vocabulary import Vocabulary
from rebut.model import structure as s
from rebut.model.spelling import spell_name
from rebut.report.catalogue import catalogue
from rebut.report.findings import Span
from rebut.report.manifest import Level
from rebut.report.refusals import Errors, Refusal
from rebut.report.verdicts import Severity
from rebut.report.wording import did_you_mean, listing

DEFAULT_CODE = "invariant.violated"


@dataclass(frozen=True)
class Text:
    """A template, typed."""

    parts: tuple[str | Term, ...]

    def prose(self, env: Env) -> str:
        return self._filled(env, as_source=False)

    def source(self, env: Env) -> str:
        """With each value written as a design would write it."""
        return self._filled(env, as_source=True)

    def _filled(self, env: Env, as_source: bool) -> str:
        graph = env[WORLD].graph
        return "".join(
            part if isinstance(part, str) else _written(part.run(env), graph, as_source)
            for part in self.parts
        )


def _written(value: object, graph: Graph, as_source: bool) -> str:
    if isinstance(value, Element):
        return graph.spelling(value) if as_source else graph.short_name(value)
    if isinstance(value, str):
        return spell_name(value) if as_source else value
    if value is None or isinstance(value, int):
        return str(value).lower()
    items = sorted(_written(item, graph, as_source) for item in value)  # type: ignore[attr-defined]
    return f"{{{', '.join(items)}}}" if as_source else listing(items) or "none"


@dataclass(frozen=True)
class TypedRepair:
    declaration: s.Repair
    requirement: Text
    condition: Term | None
    loops: tuple[Loop, ...]
    edits: tuple[tuple[Term, Text | None], ...]


@dataclass(frozen=True)
class TypedCase:
    loops: tuple[Loop, ...]
    requirement: Term
    message: Text | None
    missing: Text | None
    repairs: tuple[TypedRepair, ...]

    @cached_property
    def reads(self) -> frozenset[str]:
        selectors = (term for loop in self.loops for term in (loop.source, loop.condition) if term)
        return self.requirement.reads.union(*(term.reads for term in selectors))

    @cached_property
    def premises(self) -> tuple[Term, ...]:
        """What stands before each `implies` at the top of the requirement."""
        return tuple(term.parts[0] for term in self._implications[:-1])

    @property
    def conclusion(self) -> Term:
        """What is left of the requirement after its `premises`."""
        return self._implications[-1]

    @cached_property
    def _implications(self) -> list[Term]:
        terms = [self.requirement]
        while terms[-1].form == "implies":
            terms.append(terms[-1].parts[1])
        return terms


@dataclass(frozen=True, eq=False)
class Rule:
    declaration: s.Invariant
    module: str
    cases: tuple[TypedCase, ...]

    @property
    def id(self) -> str:
        return self.declaration.name

    @property
    def code(self) -> str:
        return self.declaration.code or DEFAULT_CODE

    @property
    def severity(self) -> Severity:
        return Severity(self.declaration.severity)

    @property
    def is_shipped(self) -> bool:
        return self.module in shipped_names()

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset[str]().union(*(case.reads for case in self.cases))


@dataclass(frozen=True)
class Rulebook:
    modules: Modules
    vocabulary: Vocabulary
    rules: tuple[Rule, ...]
    library: Library


def compile_rules(modules: Modules, vocabulary: Vocabulary, graph: Graph, errors: Errors) -> Rulebook:
    shipped, shipped_rules = _shipped(tuple(module.name for module in modules.shipped))
    library = Library(modules.own, vocabulary, graph, errors, shipped)
    return Rulebook(modules, vocabulary, (*shipped_rules, *_rules_of(library)), library)


@lru_cache(maxsize=32)
def _shipped(names: tuple[str, ...]) -> tuple[Library, tuple[Rule, ...]]:
    """Typed once, with no design in sight, so no name of a user's can change what a shipped rule means."""
    modules, errors = [shipped_module(name) for name in names], Errors()
    library = Library(modules, vocabulary_of(modules, errors), Graph(), errors)
    rules = _rules_of(library)
    errors.raise_if_any()
    return library, rules


def _rules_of(library: Library) -> tuple[Rule, ...]:
    errors = library.errors
    for attributes in library.vocabulary.attributes.values():
        for attribute in attributes.values():
            library.default(attribute)
    rules: dict[str, Rule] = {}
    for name, namespace in library.namespaces.items():
        namespace.check_relations()
        for invariant in namespace.module.members:
            if isinstance(invariant, s.Invariant):
                with errors.collect():
                    _check_heading(invariant, name, rules)
                cases = tuple(_case(case, Scope(namespace), errors) for case in invariant.cases)
                rules.setdefault(invariant.name, Rule(invariant, name, tuple(filter(None, cases))))
    return tuple(rules.values())


def _check_heading(invariant: s.Invariant, module: str, earlier: dict[str, Rule]) -> None:
    name, span = invariant.name, invariant.span
    if module not in shipped_names() and name in shipped_invariants():
        message = f"`{name}` is an invariant of the shipped module `{shipped_invariants()[name][0]}`."
        raise Refusal.of("lang.duplicate", message, span, "Choose another id.")
    if name in earlier:
        raise Refusal.of("lang.duplicate", f"The invariant `{name}` is declared twice.", span)
    if invariant.code in catalogue():
        raise Refusal.of("lang.duplicate", f"`{invariant.code}` is a built-in code.", span, "Choose another.")
    _check_word("severity", invariant.severity, list(Severity), span)
    if invariant.required:
        _check_word(
            "level", invariant.required, [level for level in Level if level is not Level.UNVERIFIED], span
        )


def _check_word(kind: str, word: str, options: list[str], span: Span) -> None:
    if word not in options:
        raise Refusal.of(
            "lang.unknown_name", f"There is no {kind} `{word}`.", span, did_you_mean(word, options)
        )


def _case(case: s.Case, outer: Scope, errors: Errors) -> TypedCase | None:
    with errors.collect():
        loops, scope = outer.loops(case.clauses)
        texts = [_text(one, scope, errors) if one else None for one in (case.message, case.missing)]
        repairs = tuple(filter(None, (_repair(repair, scope, errors) for repair in case.repairs)))
        return TypedCase(loops, truth(scope.term(case.requirement)), texts[0], texts[1], repairs)
    return None


def _repair(repair: s.Repair, outer: Scope, errors: Errors) -> TypedRepair | None:
    with errors.collect():
        loops, scope = outer.loops(repair.clauses)
        edits = []
        for edit in repair.edits:
            target = scope.term(edit.target)
            if target.type.kind not in ("element", "none"):
                raise mistyped(target, "an element")
            edits.append((target, _text(edit.text, scope, errors) if edit.text else None))
        condition = truth(outer.term(repair.condition)) if repair.condition else None
        return TypedRepair(repair, _text(repair.requirement, scope, errors), condition, loops, tuple(edits))
    return None


def _text(template: s.Template, scope: Scope, errors: Errors) -> Text:
    try:
        return Text(tuple(part if isinstance(part, str) else scope.term(part) for part in template.parts))
    except Refusal as refusal:
        for finding in refusal.findings:  # what is inside quoted text has no place of its own
            errors.add(Refusal.of(finding.code, finding.message, template.span, finding.fix))
        return Text(())
