"""What is wrong on a board: overlaps, plans that clash or went stale, and items that will not close."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import combinations

from rebut.board.upkeep import Files
from rebut.plans.approval.consent import lies_in
from rebut.plans.approval.records import Check, Dependency, Holding, Item, Proposal
from rebut.report.findings import Finding
from rebut.report.verdicts import Severity
from rebut.report.wording import listing


def overlaps(holdings: list[Holding], files: Files, only: Holding | None = None) -> Iterator[Finding]:
    for pair in combinations(holdings, 2):
        outer, inner = sorted(pair, key=lambda one: len(one.element))
        is_nested = outer.seat != inner.seat and lies_in(inner.element, outer.element)
        if is_nested and only in (None, *pair) and _share_files(outer.path, inner.path, files):
            through = "" if inner.element == outer.element else f", {outer.seat} as part of {outer.element}"
            message = f"{outer.seat} and {inner.seat} both claim {inner.element}{through}."
            fix = "Agree on who releases it. Until then each must sign the other's plans for it."
            yield Finding.of(
                "seat.overlap", message, elements=(inner.element, outer.seat, inner.seat), fix=fix
            )


def _share_files(first: str, second: str, files: Files) -> bool:
    def files_of(path: str) -> set[str]:
        design = files.design(path)
        return {one.span.file for one in design.declarations} if design else set()

    return first == second or bool(files_of(first) & files_of(second))


def absences(holdings: list[Holding], files: Files) -> Iterator[Finding]:
    if not holdings:
        return
    from rebut.board.names import parts_of

    designs = {one.path: files.design(one.path) for one in holdings}
    parts = {path: parts_of(design) for path, design in designs.items() if design}
    for one in holdings:
        if one.path in parts and one.element not in parts[one.path]:
            message = f"{one.seat} claims {one.element}, which `{one.path}` no longer has."
            yield Finding.of("seat.absent", message, elements=(one.element, one.seat))


def staleness(plan: Proposal, check: Check) -> Finding:
    fix = "Its author can `withdraw` it, or a person reject it."
    return _caused(check, "seat.stale", f"Plan {_named(plan)} is stale", (plan.id,), fix)


def clashes(checks: Iterable[Check], plans: Mapping[str, Proposal]) -> Iterator[Finding]:
    for check in checks:
        if check.finding and check.plan in plans and check.other in plans:
            both = f"Plans {_named(plans[check.plan])} and {_named(plans[check.other])}"
            fix = "Agree on which to change: `withdraw` it, and propose another."
            yield _caused(
                check, "seat.clash", f"{both} pass alone, but not together", (check.plan, check.other), fix
            )


def _named(plan: Proposal) -> str:
    return f"{plan.id} ({plan.author})" if plan.author else plan.id


def _caused(check: Check, code: str, lead: str, plans: tuple[str, ...], fix: str) -> Finding:
    """It keeps the invariant, the elements and the witness of the finding that stops the plan."""
    cause = _reader()(check.finding)
    finding = Finding.of(code, f"{lead}: {cause.message}", elements=(*plans, *cause.elements), fix=fix)
    return replace(finding, invariant=cause.invariant, witness=cause.witness)


@cache
def _reader() -> Callable[[str], Finding]:
    from pydantic import TypeAdapter

    return TypeAdapter(Finding).validate_json


def stalls(items: list[Item], before: float, span: str) -> Iterator[Finding]:
    late: dict[str, list[str]] = {}
    for item in items:
        if item.at < before:
            late.setdefault(item.addressee, []).append(item.id)
    for seat, ids in late.items():
        message = f"{seat} has had {listing(ids)} open for over {span}."
        yield Finding.of("seat.stalled", message, elements=(seat, *ids))


def waits_on_absent(awaited: Mapping[str, list[str]], absent: Mapping[str, str]) -> Iterator[Finding]:
    """`awaited` has the items and plans that wait on each seat, and `absent` why a seat will not come."""
    for seat, why in absent.items():
        if ids := awaited.get(seat):
            message = f"{listing(ids)} {'wait' if ids[1:] else 'waits'} on {seat}, which {why}."
            fix = "Ask another seat, or tell a person, who can overrule the seat or retire it."
            yield Finding.of("seat.inactive", message, elements=(seat, *ids), fix=fix)


def cycles(items: list[Item], dependencies: list[Dependency]) -> Iterator[Finding]:
    """Of items that were deferred to each other, and then of seats that have asked each other."""
    ids = {one.number: one.id for one in items}
    knotted = _knots([(ids[one.item], ids[one.needs], ids[one.item]) for one in dependencies])
    for members, _ in knotted:
        message = f"Items {listing(members)} wait on each other in a cycle."
        yield Finding.of("seat.cycle", message, elements=members, fix="Close or withdraw one of them.")
    told = {item for members, _ in knotted for item in members}
    asked = [(x.author, x.addressee, x.id) for x in items if x.author != x.addressee and x.id not in told]
    for seats, links in _knots(asked):
        message = f"{listing(seats)} wait on each other in a cycle, through {listing(links)}."
        fix = "Answer what you were asked before you wait for your own answer."
        yield Finding.of("seat.cycle", message, severity=Severity.WARNING, elements=links, fix=fix)


def _knots(edges: list[tuple[str, str, str]]) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """The nodes of each strongly connected part, with the labels of its edges, in the order given."""
    if len(edges) < 2:
        return []
    import networkx

    graph = networkx.DiGraph([(source, target) for source, target, _ in edges])
    part_of = {
        node: n for n, part in enumerate(networkx.strongly_connected_components(graph)) for node in part
    }
    inside: dict[int, list[tuple[str, str]]] = {}
    for source, target, label in edges:
        if part_of[source] == part_of[target]:
            inside.setdefault(part_of[source], []).append((source, label))
    return [
        (tuple(dict.fromkeys(node for node, _ in part)), tuple(label for _, label in part))
        for part in inside.values()
    ]
