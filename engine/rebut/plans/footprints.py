"""What a plan touches: the declarations that it edits, and the verdicts that it changes.

Like weakening, this compares two designs, so it does not matter how the operations were put.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rebut.explore.limits import Limits
from rebut.graph.elements import Element, Graph
from rebut.graph.vocabulary import ancestors
from rebut.model import declarations as d
from rebut.model import structure as s
from rebut.model.design import Design
from rebut.model.expressions import Name, walk
from rebut.model.mappings import Mapping
from rebut.plans.approval.records import Touch
from rebut.plans.deriving import Derivation, design_at, version_of
from rebut.plans.editing.addresses import Address, Parts, addresses
from rebut.plans.trees import names_in
from rebut.plans.versions import Version
from rebut.project.files import Project
from rebut.report.refusals import Refusal

Effects = Iterator[tuple[str, str]]
"""The id of an element, and what happens to it."""

_ENDS = ("provider", "consumer", "holder", "subject", "handler", "store")
_SHARED_SORTS = ("Contract", "Store", "Partition", "Principal", "Layer", "Environment")
_DEFINITION = d.Constant | d.TypeAlias | d.Variable | d.Channel | d.Event
_REMARK = d.Extension | d.Claim | d.Assumption | d.FinalWhen | Mapping


def footprint(derivation: Derivation, path: str, watched: Iterable[str], limits: Limits) -> list[Touch]:
    """On each `watched` design. A plan for another `path`, such as one of its files, may bear on it too."""
    assert derivation.report.plan
    change = derivation.judgement.change
    before, after = change.base.checked.project, change.after.checked.project
    edited = replace(after, overlay={**after.overlay, **derivation.files})
    touches: list[Touch] = []
    for other in sorted(set(watched)):
        base, effects = (
            ("", list(_effects(change.base, change.after)))
            if other == after.name(path)
            else _effects_elsewhere(before, edited, other, limits)
        )
        touches += (Touch(derivation.report.plan.id, other, *one, base) for one in dict.fromkeys(effects))
    return touches


def _effects_elsewhere(
    before: Project, after: Project, path: str, limits: Limits
) -> tuple[str, list[tuple[str, str]]]:
    """With the digest of the design that they are effects on, which the plan's fingerprint does not cover."""
    try:
        old, new = (design_at(project, path) or Design(()) for project in (before, after))
        if old.digest == new.digest:
            return old.digest, []
        base = version_of(old, before, limits)
        return old.digest, list(_effects(base, base.revised(new, after)))
    except Refusal:
        return "unreadable", [("", f"cannot be checked against `{path}`, which would have errors")]


def _effects(base: Version, after: Version) -> Effects:
    old, new = (addresses(version.checked.design.declarations) for version in (base, after))
    known, edited = [*old, *new], _edited(old, new)
    outer = {".".join(one.parts[:length]) for one in edited for length in range(1, len(one.parts))}
    innermost = [one for one in edited if one.id not in outer]
    indirect = list(_through_definitions(edited, known))
    yield from ((one.id, f"touches {one.id}") for one in innermost)
    yield from indirect
    changed = {one.id for one in edited} | {reader for reader, _ in indirect}
    for graph in (base.checked.graph, after.checked.graph):
        yield from _through_links({one.id for one in edited}, graph)
        yield from _through_scopes(innermost, graph)
        yield from _through_shared_elements(changed, graph)
    yield from _rebindings(base.checked.graph, after.checked.graph)
    yield from _verdicts(base, after, known)
    yield from _violations(base, after)


def _edited(old: list[Address], new: list[Address]) -> list[Address]:
    said: dict[str, tuple[list[d.Declaration], list[d.Declaration]]] = defaultdict(lambda: ([], []))
    for side, known in enumerate((old, new)):
        for one in known:
            said[one.id][side].append(one.declaration)
    return [one for one in (*old, *new) if said[one.id][0] != said[one.id][1]]


def _through_links(edited: set[str], graph: Graph) -> Effects:
    """An edge, grant, waiver, route or effect touches what it names, wherever it is declared."""
    for link in (one for one in graph.elements if one.id in edited):
        ends = (link.values.get(name) for name in _ENDS)
        yield from ((end.id, f"touches {link.id}") for end in ends if isinstance(end, Element))


def _through_scopes(edited: list[Address], graph: Graph) -> Effects:
    """`parent` puts an element in a scope that it is not written in. A scope's settings reach all inside."""
    for one in edited:
        ids = (".".join(one.parts[:length]) for length in range(len(one.parts), 0, -1))
        if element := next(filter(None, map(graph.by_id.get, ids)), None):
            reached = list(ancestors(element))
            if element.sort == "Scope" and isinstance(one.declaration, s.Setting):
                reached += (inner for inner in graph.of_sort("Scope") if element in ancestors(inner))
            yield from ((scope.id, f"touches {one.id}") for scope in reached)


def _through_shared_elements(changed: set[str], graph: Graph) -> Effects:
    """A contract, a store or the like touches whatever names it, or names another that does."""
    causes = {x: x.id for sort in _SHARED_SORTS for x in graph.of_sort(sort) if x.id in changed}
    users: dict[Element, list[Element]] = defaultdict(list)
    for user in graph.elements if causes else ():
        for named in _named_by(user):
            users[named].append(user)
    for shared in (pending := list(causes)):
        for user in users[shared]:
            yield user.id, f"touches {causes[shared]}"
            if user.sort in _SHARED_SORTS and user not in causes:
                causes[user] = causes[shared]
                pending.append(user)


def _rebindings(old: Graph, new: Graph) -> Effects:
    """A new declaration may capture a name, in text that has not changed."""
    for name, element in new.by_id.items():
        if (earlier := old.by_id.get(name)) and earlier.declaration == element.declaration:
            meant = {one.id for one in _named_by(earlier)}
            yield from ((name, f"binds {name} to {x.id}") for x in _named_by(element) if x.id not in meant)


def _named_by(element: Element) -> list[Element]:
    """Its other sets hold what names it."""
    return [*(one for one in element.values.values() if isinstance(one, Element)), *element.all("extends")]


def _through_definitions(edited: list[Address], known: list[Address]) -> Effects:
    """A machine is touched by a definition that it reads, and by what others declare about it."""
    machines = {one.parts for one in known if isinstance(one.declaration, d.Machine)}
    for one in edited:
        if isinstance(one.declaration, _REMARK) and not isinstance(one.outer, d.Machine):
            yield from ((name, f"touches {one.id}") for name in _machines_named(one, known))
        elif isinstance(one.declaration, _DEFINITION):
            yield from ((reader, f"touches {one.id}") for reader in _readers(one, known, machines))


def _machines_named(remark: Address, known: list[Address]) -> list[str]:
    """In a system, a machine's state or event may be named without the machine."""
    match remark.declaration:
        case d.Extension(target):
            names = {target.parts[-1]}
        case Mapping(machine=machine):
            names = {machine}
        case other:
            names = names_in(other)
    bare = {node.text for node in walk(remark.declaration) if isinstance(node, Name)}
    machines = (one.id for one in known if isinstance(one.declaration, d.Machine | d.System))
    inside = (one for one in known if one.machine[:-1] and one.machine[:-1] == remark.machine)
    return [
        *(machine for machine in machines if any(f".{machine}".endswith(f".{name}") for name in names)),
        *(one.id for one in inside if one.parts[-1] in bare),
    ]


def _readers(definition: Address, known: list[Address], machines: set[Parts]) -> list[str]:
    """What names it, or names another definition that does. A machine's own is named after the machine."""

    def spelling(one: Address) -> frozenset[str]:
        return frozenset(one.parts[-2:] if one.machine in machines else one.parts[-1:])

    visible = (one for one in known if not definition.machine or one.parts[:1] == definition.parts[:1])
    kinds = _DEFINITION | d.Machine | d.System | d.Claim | s.Component | s.Route
    reads = [
        (one, names_in(one.declaration) | set(one.machine[-1:]))
        for one in visible
        if isinstance(one.declaration, kinds)
    ]
    spellings = {spelling(definition)}
    while True:
        readers = [one for one, read in reads if any(names <= read for names in spellings)]
        further = {spelling(one) for one in readers if isinstance(one.declaration, _DEFINITION)}
        if further <= spellings:
            return [one.id for one in readers]
        spellings |= further


def _verdicts(base: Version, after: Version, known: list[Address]) -> Effects:
    declared = {x.parts[-1]: x for x in known if isinstance(x.declaration, s.Invariant)}
    declared |= {x.id: x for x in known if isinstance(x.declaration, d.Claim)}
    for name, old in base.claims.items():
        if (new := after.claims.get(name)) and new.verdict is not old.verdict:
            one, account = declared.get(name), f"turns {name} from {old.verdict} to {new.verdict}"
            yield one.id if one else name, account
            if one and isinstance(one.declaration, d.Claim) and not isinstance(one.outer, d.Machine):
                yield from ((machine, account) for machine in _machines_named(one, known))


def _violations(base: Version, after: Version) -> Effects:
    """An invariant's verdict is the whole graph's, so it is followed element by element."""
    old, new = (
        {(one.rule.id, element): None for one in found for element in one.finding.elements}
        for found in (version.examination.graph.violations for version in (base, after))
    )
    yield from (
        (element, f"clears {element} of {rule}") for rule, element in old if (rule, element) not in new
    )
    yield from (
        (element, f"has {element} break {rule}") for rule, element in new if (rule, element) not in old
    )
