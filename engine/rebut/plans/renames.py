"""Finds what a change renamed in the machines, so that the base can be compared under the new names.

A name is replaced everywhere, and only by one that the base did not have. So the renamed base behaves just
as the base does, and a wrong guess cannot make a weaker design look equal to it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.structure import Setting
from rebut.plans.editing.addresses import members_of
from rebut.plans.trees import Tree, rewritten
from rebut.plans.versions import BEHAVIOUR, Declarations, declarations_of

LEAST_LIKENESS = 0.5

Company = Counter[tuple[object, ...]]


def aligned(base: Declarations, result: Declarations) -> tuple[Declarations, dict[str, str]]:
    """All of the base's declarations under the names of `result`, and each old name with its new one."""
    old = tuple(one for one in base if isinstance(one, BEHAVIOUR))
    renames = _pairs(old, result, {getattr(one, "name", "") for one in old})
    if renames:
        base = tuple(
            _renamed(one, renames) if isinstance(one, BEHAVIOUR) else _retied(one, renames) for one in base
        )
    for name in (name for name in _machines(base) if name in _machines(result)):
        own = _own(name, tuple(one for one in base if isinstance(one, BEHAVIOUR)))
        if inner := _pairs(own, _own(name, result), None):
            base = tuple(_renamed(one, inner) if any(one is mine for mine in own) else one for one in base)
            renames |= inner
    return base, renames


def _machines(declarations: Declarations) -> list[str]:
    return [one.name for one in declarations if isinstance(one, d.Machine | d.System)]


def _own(machine: str, behaviour: Declarations) -> Declarations:
    shared = d.Constant | d.TypeAlias
    return tuple(one for one in declarations_of(machine, behaviour) if not isinstance(one, shared))


def _pairs(old: Declarations, new: Declarations, among: set[str] | None) -> dict[str, str]:
    before, after = set(_names(old)), set(_names(new))
    gone = {name: kind for name, kind in _declared(old) if name not in after and name in (among or before)}
    fresh = {name: kind for name, kind in _declared(new) if name not in before}
    if not (gone and fresh):
        return {}
    was, now = _company(old, before - after), _company(new, after - before)
    likeness = {
        (one, other): (was[one] & now[other]).total() / max(was[one].total(), 1)
        for one, other in product(gone, fresh)
        if gone[one] == fresh[other]
    }
    pairs: dict[str, str] = {}
    for one, other in sorted(likeness, key=lambda pair: -likeness[pair]):
        if likeness[one, other] >= LEAST_LIKENESS and one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs


def _declared(declarations: Declarations) -> Iterator[tuple[str, object]]:
    for node in e.walk(declarations):
        if isinstance(node, d.Declaration) and (name := getattr(node, "name", "")):
            yield name, type(node)
        if isinstance(node, d.Variable | d.TypeAlias):
            enums = (part for part in e.walk(node.type) if isinstance(part, e.SetLiteral))
            yield from ((name, e.SetLiteral) for enum in enums for name in _names(enum))


def _names(tree: object) -> Iterator[str]:
    for node in e.walk(tree):
        if isinstance(node, d.Path):
            yield from node.parts
        elif name := node.text if isinstance(node, e.Name) else getattr(node, "name", ""):
            yield name


def _company(declarations: Declarations, changed: set[str]) -> dict[str, Company]:
    """For each changed name, the names that stand before and after it in the lines that have it."""
    company: dict[str, Company] = defaultdict(Counter)
    for node in e.walk(declarations):
        if not isinstance(node, d.Declaration):
            continue
        inside = (getattr(member, "name", "") for member in members_of(node))
        names = [getattr(node, "name", ""), *inside] if members_of(node) else list(_names(node))
        for index, name in enumerate(names):
            if name in changed:
                company[name][type(node), getattr(node, "markers", ())] += 1
                company[name].update(
                    (type(node), place < index, "" if other in changed else other)
                    for place, other in enumerate(names)
                    if place != index
                )
    return company


def _renamed(tree: Tree, renames: Mapping[str, str]) -> Tree:
    def rename(node: Any) -> Any:
        if isinstance(node, d.Path):
            return replace(node, parts=tuple(renames.get(part, part) for part in node.parts))
        if isinstance(node, e.Name):
            return replace(node, text=renames.get(node.text, node.text))
        if getattr(node, "name", None) in renames:
            return replace(node, name=renames[node.name])
        return node

    return rewritten(tree, rename)


def _retied(declaration: d.Declaration, renames: Mapping[str, str]) -> d.Declaration:
    def retie(node: e.Node) -> e.Node:
        if isinstance(node, Setting) and node.name == "behaviour":
            return replace(node, value=_renamed(node.value, renames))
        return node

    return rewritten(declaration, retie)
