"""Follows the elements of a graph into its next version, through renames and moves."""

from collections import defaultdict
from collections.abc import Callable, Hashable

from rebut.graph.elements import Element, Graph
from rebut.model import structure as s
from rebut.plans.editing.addresses import name_of

Pairs = dict[Element, Element]

_LINKS = {"Edge": ("provider", "consumer"), "Grant": ("holder", "kind", "target"), "Waiver": ("subject",)}


def counterparts(old: Graph, new: Graph) -> Pairs:
    """Each element of `old` that is still there, with what it has become."""
    same = ((one, new.by_id.get(one.id)) for one in old.by_id.values())
    pairs = {one: other for one, other in same if other and other.sort == one.sort}
    gone = [one for one in old.by_id.values() if one not in pairs]
    if not gone:
        return pairs
    kept = set(pairs.values())
    fresh = [one for one in new.by_id.values() if one not in kept]

    def now(value: object) -> object:
        return pairs.get(value, value) if isinstance(value, Element) else value

    def by_place(one: Element) -> Hashable:
        if one.sort in _LINKS:
            return getattr(one.declaration, "invariant", ""), *(
                now(one.values.get(x)) for x in _LINKS[one.sort]
            )
        return now(one.container), one.name

    def by_name(one: Element) -> Hashable:
        return one.name if isinstance(one.declaration, s.Component | s.Route) else one

    def by_content(one: Element) -> Hashable:
        inside = (name_of(part) for part in one.declaration.members if not isinstance(part, s.Setting))
        return frozenset(inside) if isinstance(one.declaration, s.Component) else one

    def by_elimination(one: Element) -> Hashable:
        if one.sort in _LINKS:
            return one
        return now(one.container), *(now(one.values.get(name)) for name in ("kind", "direction", "handler"))

    def by_target(one: Element) -> Hashable:
        return (now(one.container), now(one.values.get("target"))) if one.sort == "Effect" else one

    clues = (by_place, by_name, by_content, by_elimination, by_target)
    while found := next(filter(None, (_matched(gone, fresh, clue) for clue in clues)), None):
        pairs |= found
        kept.update(found.values())
        gone, fresh = [one for one in gone if one not in pairs], [one for one in fresh if one not in kept]
    return pairs


def _matched(gone: list[Element], fresh: list[Element], clue: Callable[[Element], Hashable]) -> Pairs:
    """Those that the clue pairs off beyond doubt."""
    groups: dict[Hashable, tuple[list[Element], list[Element]]] = defaultdict(lambda: ([], []))
    for side, elements in enumerate((gone, fresh)):
        for one in elements:
            groups[one.sort, clue(one)][side].append(one)
    return {old[0]: new[0] for old, new in groups.values() if len(old) == len(new) == 1}
