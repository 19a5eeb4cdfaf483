"""Parts of a graph that were lost, or led somewhere else so that a rule no longer sees them."""

from collections.abc import Iterator, Sequence

from rebut.graph.elements import Element
from rebut.graph.paths import Calls
from rebut.graph.violations import Violation
from rebut.model.routes import shape
from rebut.model.schemas import SCHEMA_SORTS
from rebut.plans.changes import Change
from rebut.plans.weakening.signs import Sign
from rebut.report.verdicts import Severity

_WHICH_ROUTE = {"Route", "id", "name", "method", "path", "shape", "parent", "ancestors"}


def signs(change: Change) -> Iterator[Sign]:
    violations = change.before.examination.graph.violations
    errors = [one for one in violations if one.rule.severity is Severity.ERROR]
    yield from _lost_routes(change, errors)
    yield from _opened_routes(change)
    yield from _lost_constraints(change, errors)
    yield from _diverted(change, errors)
    yield from _shadowed(change)


def _lost_routes(change: Change, errors: list[Violation]) -> Iterator[Sign]:
    forbidden = {route for one in errors for route in _forbidden_by(one)}
    kept = {shape(route.name) for route in change.after.checked.graph.of_sort("Route")}
    for route in change.before.checked.graph.of_sort("Route"):
        if shape(route.name) not in kept and route not in forbidden:
            yield Sign(route.id, f"The route {route.name} is gone.")


def _opened_routes(change: Change) -> Iterator[Sign]:
    """No rule need object to a public route, so only the comparison shows that more is now exposed."""
    for old, new in change.counterparts.items():
        if old.sort != "Route" or new.values.get("auth", "public") != "public":
            continue
        if old.values.get("auth", "public") != "public":
            yield Sign(new.id, f"{new.id} no longer needs a login.", new.span)
        elif old.values.get("reason") and new.values.get("reason") and _leads_elsewhere(old, new, change):
            yield Sign(new.id, f"The `reason` of {new.id} now excuses another handler.", new.span)


def _forbidden_by(violation: Violation) -> Sequence[Element]:
    """A route, if nothing that it could declare or lead to would meet the rule."""
    blamed = (violation.elements or violation.path) if violation.case.reads <= _WHICH_ROUTE else ()
    return blamed if len(blamed) == 1 else ()


def _lost_constraints(change: Change, errors: list[Violation]) -> Iterator[Sign]:
    """A layer is a rule written as an element, and so is an environment that the design fails in."""
    graph, blamed = change.before.checked.graph, {element for one in errors for element in one.elements}
    layers = (one for one in graph.of_sort("Layer") if one.declaration.members)
    for old in (*layers, *(one for one in graph.of_sort("Environment") if one in blamed)):
        if old not in change.counterparts:
            yield Sign(old.id, f"The {old.sort.lower()} {old.id} is gone, with what it demanded.")


def _diverted(change: Change, errors: list[Violation]) -> Iterator[Sign]:
    """An offending path whose two ends are still there, cut by another handler or topic."""
    pairs = change.counterparts
    on_a_path = (one for violation in errors for one in violation.path if one in pairs)
    turned = {old for old in on_a_path if _leads_elsewhere(old, pairs[old], change)}
    if not turned:
        return
    calls = Calls(change.after.checked.graph)
    standing = {one.key for one in change.after.examination.graph.violations}
    for violation in (one for one in errors if change.carried(one.key) not in standing):
        path = violation.path
        start, end = (pairs.get(path[0]), pairs.get(path[-1])) if path[1:] else (None, None)
        if start and end and "reaches" in violation.case.reads and not calls.exists(start, end):
            for new in (pairs[one] for one in path if one in turned):
                message = f"Leading {new.id} elsewhere silences {violation.rule.id}:"
                yield Sign(new.id, f"{message} {violation.finding.message}", new.span)


def _leads_elsewhere(old: Element, new: Element, change: Change) -> bool:
    """Naming one port of the same handler only says more exactly where a route leads."""
    if old.sort == "Route":
        handler = change.counterparts.get(old.values.get("handler") or old)
        now = new.values.get("handler")
        return bool(now and handler not in (now, now.container))
    topic = "target" if old.values.get("kind") == "emit" else "topic"
    return old.values.get(topic) != new.values.get(topic)


def _shadowed(change: Change) -> Iterator[Sign]:
    """A nearer namesake takes the place of an element, and of its attributes, with no edit to its users."""
    pairs, survivors = change.counterparts, change.forebears
    names = {(one.sort, one.name) for one in survivors}
    namesakes = {
        one
        for one in change.after.checked.graph.elements
        if one not in survivors and (one.sort, one.name) in names and one.sort not in SCHEMA_SORTS
    }
    for old, new in pairs.items() if namesakes else ():
        for name, now in new.values.items():
            was = old.values.get(name) if isinstance(now, Element) and now in namesakes else None
            if was in pairs and old.declaration == new.declaration and name not in ("parent", "node"):
                yield Sign(now.id, f"In {new.id}, `{now.name}` now means {now.id}, not {was.id}.", now.span)
