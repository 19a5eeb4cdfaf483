"""Finds the modules that apply to a design: the shipped ones that it uses, and all of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from rebut.graph.vocabulary import Vocabulary, declared_attribute
from rebut.lang.parser import parse
from rebut.model.declarations import Declaration
from rebut.model.schemas import Field
from rebut.model.structure import (
    AttributeDeclaration,
    Component,
    ElementDeclaration,
    Invariant,
    Module,
    Relation,
    Use,
)
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean
from rebut.shipped import shipped

ALWAYS = "graph"
CONTRACTS = "contracts"  # applies wherever there are clauses
SCHEMA = "schema"  # applies wherever there are fields, so that no migration goes unchecked


@dataclass(frozen=True)
class Modules:
    """Rules that stand outside any module of the design are in one without a name."""

    shipped: tuple[Module, ...]
    own: tuple[Module, ...]

    def including(self, name: str) -> "Modules":
        """With one more shipped module, which must declare no attribute."""
        used = {module.name: module for module in (*self.shipped, shipped_module(name))}
        return Modules(tuple(used[one] for one in sorted(used)), self.own)


@cache
def shipped_names() -> tuple[str, ...]:
    return tuple(sorted(file.stem for file in shipped("specs").glob("*.rebut")))


@cache
def shipped_module(name: str) -> Module:
    text = (shipped("specs") / f"{name}.rebut").read_text(encoding="utf-8")
    (module,) = parse(text, f"<specs/{name}.rebut>")
    assert isinstance(module, Module)
    return module


def shipped_invariants() -> dict[str, tuple[str, Invariant]]:
    """Each shipped invariant by its id, after the name of its module."""
    return {
        member.name: (name, member)
        for name in shipped_names()
        for member in shipped_module(name).members
        if isinstance(member, Invariant)
    }


@cache
def shipped_vocabulary() -> Vocabulary:
    return vocabulary_of(map(shipped_module, shipped_names()), Errors())


# The same object in every design, since the shipped rules that read it are typed only once.
_shipped_attribute = cache(declared_attribute)


def vocabulary_of(modules: Iterable[Module], errors: Errors) -> Vocabulary:
    vocabulary = Vocabulary()
    for module in modules:
        attribute = _shipped_attribute if module.name in shipped_names() else declared_attribute
        for member in module.members:
            if isinstance(member, AttributeDeclaration):
                with errors.collect():
                    vocabulary.add(*attribute(member, module.name), member.span)
    return vocabulary


def _declares_fields(declarations: tuple[Declaration, ...]) -> bool:
    holders = (one for one in declarations if isinstance(one, Component) and one.sort in ("Scope", "Store"))
    return any(isinstance(one, Field) for one in declarations) or any(
        _declares_fields(holder.members) for holder in holders
    )


def modules_of(declarations: tuple[Declaration, ...], errors: Errors) -> Modules:
    loose = tuple(d for d in declarations if isinstance(d, Use | AttributeDeclaration | Relation | Invariant))
    own = {"": Module("", loose, span=Span(""))}
    for module in declarations:
        if isinstance(module, Module):
            if module.name in own or module.name in shipped_names():
                which = "is declared twice" if module.name in own else "ships with Rebut"
                message = f"The module `{module.name}` {which}."
                errors.add(Refusal.of("lang.duplicate", message, module.span, "Choose another name."))
            else:
                own[module.name] = module
    has_graph = loose or any(isinstance(one, ElementDeclaration | Module) for one in declarations)
    used = {ALWAYS: shipped_module(ALWAYS)} if has_graph else {}
    if _declares_fields(declarations):
        used[SCHEMA] = shipped_module(SCHEMA)
    pending = list(own.values())
    for module in pending:
        for use in module.members:
            if not isinstance(use, Use) or use.module in used or use.module in own:
                continue
            if use.module in shipped_names():
                pending.append(used.setdefault(use.module, shipped_module(use.module)))
            else:
                fix = did_you_mean(use.module, filter(None, [*shipped_names(), *own]))
                message = f"There is no module `{use.module}`."
                errors.add(Refusal.of("lang.unknown_name", message, use.span, fix))
    return Modules(tuple(used[name] for name in sorted(used)), tuple(own.values()))
