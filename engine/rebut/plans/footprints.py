"""What a plan touches: the declarations that it edits, and the verdicts that it changes.

Like weakening, this compares two designs, so it does not matter how the operations were put.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rebut.explore.limits import Limits
from rebut.graph.elements import Element
from rebut.model import declarations as d
from rebut.model.design import Design
from rebut.model.structure import Invariant
from rebut.plans.approval.records import Touch
from rebut.plans.deriving import Derivation, design_at, version_of
from rebut.plans.editing.addresses import Address, addresses
from rebut.plans.trees import names_in
from rebut.plans.versions import Version
from rebut.project.files import Project
from rebut.report.refusals import Refusal

Effects = Iterator[tuple[str, str]]
"""The id of an element, and what happens to it."""

_ENDS = ("provider", "consumer", "holder", "subject", "handler")  # of an edge, grant, waiver or route
_DEFINITION = d.Constant | d.TypeAlias | d.Variable | d.Channel | d.Event


def footprint(derivation: Derivation, path: str, watched: Iterable[str], limits: Limits) -> list[Touch]:
    """On each `watched` design. A plan for another `path`, such as one of its files, may bear on it too."""
    assert derivation.report.plan
    change = derivation.judgement.change
    before, after = change.base.checked.project, change.after.checked.project
    edited = replace(after, overlay={**after.overlay, **derivation.files})
    return [
        Touch(derivation.report.plan.id, other, element, account)
        for other in sorted(set(watched))
        for element, account in dict.fromkeys(
            _effects(change.base, change.after)
            if other == after.name(path)
            else _effects_elsewhere(before, edited, other, limits)
        )
    ]


def _effects_elsewhere(before: Project, after: Project, path: str, limits: Limits) -> Effects:
    try:
        old, new = (design_at(project, path) or Design(()) for project in (before, after))
        if old.digest != new.digest:
            base = version_of(old, before, limits)
            yield from _effects(base, base.revised(new, after))
    except Refusal:
        yield "", f"cannot be checked against `{path}`, which would have errors"


def _effects(base: Version, after: Version) -> Effects:
    old, new = (addresses(version.checked.design.declarations) for version in (base, after))
    edited = _edited(old, new)
    outer = {".".join(one.parts[:length]) for one in edited for length in range(1, len(one.parts))}
    yield from ((one.id, f"touches {one.id}") for one in edited if one.id not in outer)
    yield from _through_links({one.id for one in edited}, (base, after))
    yield from _through_definitions(edited, [*old, *new])
    yield from _verdicts(base, after, [*old, *new])
    yield from _violations(base, after)


def _edited(old: list[Address], new: list[Address]) -> list[Address]:
    said: dict[str, tuple[list[d.Declaration], list[d.Declaration]]] = defaultdict(lambda: ([], []))
    for side, known in enumerate((old, new)):
        for one in known:
            said[one.id][side].append(one.declaration)
    return [one for one in (*old, *new) if said[one.id][0] != said[one.id][1]]


def _through_links(edited: set[str], versions: Iterable[Version]) -> Effects:
    """An edge, grant, waiver or route touches what it names, wherever it is declared."""
    for link in (one for version in versions for one in version.checked.graph.elements if one.id in edited):
        ends = (link.values.get(name) for name in _ENDS)
        yield from ((end.id, f"touches {link.id}") for end in ends if isinstance(end, Element))


def _through_definitions(edited: list[Address], known: list[Address]) -> Effects:
    """A machine is touched by a shared definition that it reads, and by what others declare about it."""
    for one in edited:
        if isinstance(one.declaration, d.Extension | d.Claim | d.Assumption) and _is_shared(one):
            yield from ((name, f"touches {one.id}") for name in _machines_named(one.declaration, known))
        elif isinstance(one.declaration, _DEFINITION) and _is_shared(one):
            yield from ((reader, f"touches {one.id}") for reader in _readers(one, known))


def _is_shared(one: Address) -> bool:
    return one.outer is None or isinstance(one.outer, d.System)


def _machines_named(declaration: d.Declaration, known: list[Address]) -> list[str]:
    names = declaration.target.parts[-1:] if isinstance(declaration, d.Extension) else names_in(declaration)
    machines = (one.id for one in known if isinstance(one.declaration, d.Machine | d.System))
    return [machine for machine in machines if any(f".{machine}".endswith(f".{name}") for name in names)]


def _readers(definition: Address, known: list[Address]) -> list[str]:
    """The machines and claims that name it, or name another definition that does."""
    visible = [one for one in known if definition.outer is None or one.machine[:1] == definition.parts[:1]]
    kinds = _DEFINITION | d.Machine | d.System | d.Claim
    reads = [(one, names_in(one.declaration)) for one in visible if isinstance(one.declaration, kinds)]
    shared = [
        (one, read) for one, read in reads if isinstance(one.declaration, _DEFINITION) and _is_shared(one)
    ]
    names = {definition.parts[-1]}
    while more := {one.parts[-1] for one, read in shared if read & names} - names:
        names |= more
    return [one.id for one, read in reads if read & names]


def _verdicts(base: Version, after: Version, known: list[Address]) -> Effects:
    declared = {x.parts[-1]: x for x in known if isinstance(x.declaration, Invariant)}
    declared |= {x.id: x for x in known if isinstance(x.declaration, d.Claim)}
    for name, old in base.claims.items():
        if (new := after.claims.get(name)) and new.verdict is not old.verdict:
            one, account = declared.get(name), f"turns {name} from {old.verdict} to {new.verdict}"
            yield one.id if one else name, account
            if one and isinstance(one.declaration, d.Claim) and _is_shared(one):
                yield from ((machine, account) for machine in _machines_named(one.declaration, known))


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
