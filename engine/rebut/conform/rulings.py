"""Why a trace gets its verdict, in the design's own words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rebut.conform.data import spelled, whole_number
from rebut.conform.names import Expectation, UnknownName
from rebut.conform.stepping import Edge, Point, Stepper
from rebut.conform.wanted import Wanted
from rebut.explore.interpreter import evaluate
from rebut.explore.reasons import obstacle, why
from rebut.explore.traces import tell_step
from rebut.model import types as ty
from rebut.model.chart import Chart, Transition
from rebut.model.claims import EXTERNAL
from rebut.model.spelling import spell
from rebut.model.system import Configuration, StepKind
from rebut.report.conformance import TraceVerdict
from rebut.report.wording import listing

MOST_POSSIBLE = 12
MOST_SHOWN = 3


@dataclass(frozen=True)
class Ruling:
    """Traces whose rulings have the same `code` and `subject` diverge for the same cause."""

    verdict: TraceVerdict
    code: str
    subject: str
    reason: str
    claims: tuple[str, ...] = ()
    elements: tuple[str, ...] = ()
    location: str = ""
    guard: str = ""
    possible: tuple[str, ...] = ()
    fix: str = ""


PERMITTED = Ruling(TraceVerdict.PERMITTED, "", "", "The design explains it.")


def unknown_name(error: UnknownName) -> Ruling:
    return Ruling(
        TraceVerdict.UNDERSPECIFIED, "conform.unknown_name", error.name, error.message, fix=error.fix
    )


def cut_short(limit: str, fix: str = "") -> Ruling:
    return Ruling(
        TraceVerdict.UNKNOWN, "conform.cut_short", limit, f"The search stopped at {limit}.", fix=fix
    )


ENDLESS = cut_short("steps that never come to rest")


def burdened(stepper: Stepper, point: Point) -> Ruling:
    """The ruling on a trace whose best explanation ends at `point`."""
    if point.broken:
        return _broken(stepper, point)
    if covering := stepper.covers.claims(point.covers):
        claim = covering[0]
        external = claim.kind == EXTERNAL
        return Ruling(
            TraceVerdict.UNSUPPORTED if external else TraceVerdict.UNKNOWN,
            f"conform.{claim.kind}",
            claim.id,
            f"{claim.id} covers it, and is {'external code that Rebut cannot run' if external else 'prose'}.",
            tuple(one.id for one in covering),
            (claim.element,),
            str(claim.span),
        )
    if point.doubt:
        return Ruling(TraceVerdict.UNKNOWN, "conform.doubtful", point.doubt, f"It rests on {point.doubt}.")
    return PERMITTED


def _broken(stepper: Stepper, point: Point) -> Ruling:
    claim = stepper.monitors[point.broken - 1].claim
    reason = f"Every explanation breaks {claim.id}: {breach(stepper, point)}."
    code, place = "conform.claim_broken", str(claim.span)
    return Ruling(TraceVerdict.FORBIDDEN, code, claim.id, reason, (claim.id,), (claim.element,), place)


def breach(stepper: Stepper, point: Point) -> str:
    """What is false, if it still is, and otherwise what the claim says."""
    monitor = stepper.monitors[point.broken - 1]
    still = not monitor.remembers and monitor.begin(point.configuration)[1] == "broken"
    said = why(stepper.chart, monitor.goal.conditions[0], point.configuration) if still else ""
    return said or monitor.claim.text.rstrip(".")


def halted(chart: Chart, edge: Edge) -> Ruling:
    halt = edge.move.label.halt
    assert halt
    reason, place = f"{tell_step(chart, edge.move).error}.", str(halt.span or "")
    if halt.kind == "range":
        return Ruling(TraceVerdict.FORBIDDEN, "conform.out_of_range", halt.message, reason, location=place)
    reason = f"The search stopped where {reason}"
    return Ruling(TraceVerdict.UNKNOWN, "conform.cut_short", halt.message, reason, location=place)


def gap(chart: Chart, halts: Iterable[tuple[Point, Edge]]) -> Ruling | None:
    """The ruling on the first bound or limit that kept a sound run from going on."""
    for point, edge in halts:
        if not point.broken and (halt := edge.move.label.halt) and halt.kind != "range":
            return halted(chart, edge)
    return None


def impossible_setup(given: Sequence[Expectation]) -> Ruling:
    for one in given:
        if one.variable and not one.options:
            type_, number = one.variable.type, whole_number(one.data)
            if isinstance(type_, ty.Int) and type_.bound and number is not None and number > type_.high:
                return cut_short(f"the bound of `{one.name}`, which is {type_.high}")
            reason = f"`{one.name}` is {one.variable.type}, so it cannot be {spelled(one.data)}."
            return Ruling(TraceVerdict.FORBIDDEN, "conform.out_of_range", one.name, reason)
    states = listing(f"`{one.data}`" for one in given if not one.variable)
    return Ruling(TraceVerdict.FORBIDDEN, "conform.out_of_range", "state", f"{states} exclude one another.")


def wrong_result(
    chart: Chart,
    action: str,
    results: Sequence[tuple[Point, Sequence[Expectation]]],
    fired: Sequence[Transition],
) -> Ruling:
    """Blames the first wrong observation of the result that comes nearest."""
    misses = [[one for one in given if not one.holds(point.configuration)] for point, given in results]
    nearest = min(misses, key=len)
    wrong = nearest[0]
    rivals = (point for (point, _), missed in zip(results, misses, strict=True) if missed == nearest)
    found = dict.fromkeys(wrong.actual(chart, point.configuration) for point in rivals)
    reason = f"`{wrong.name}` is {spelled(wrong.data)}, where the design has {listing(found, 'or', 4)}."
    ruling = Ruling(TraceVerdict.FORBIDDEN, "conform.wrong_result", f"{action} {wrong.name}", reason)
    return _blaming(ruling, fired)


def not_taken(chart: Chart, action: str, wanted: Wanted, points: Sequence[Point]) -> Ruling:
    """Why no step that `action` names can be taken from any of the points."""
    finished = {instance.name: instance.finished for instance in chart.instances}
    for configuration in (point.configuration for point in points):
        running = [
            one for one in wanted.transitions if not evaluate(finished[one.mark.instance], configuration)
        ]
        if ready := [one for one in running if one.source.is_active(configuration)]:
            return _blocked(chart, action, ready, configuration)
    places = dict.fromkeys(", ".join(chart.state_names(point.configuration)) for point in points)
    here = listing((f"`{place}`" for place in places), "or", MOST_SHOWN) if any(places) else "here"
    if wanted.signals or wanted.fault:
        reason = f"No transition takes `{action}` from {here}."
        return Ruling(TraceVerdict.UNDERSPECIFIED, "conform.no_transition", reason, reason)
    sources = listing(
        dict.fromkeys(f"`{one.source.shown}`" for one in wanted.transitions if one.source.shown), "or"
    )
    reason = f"`{action}` needs {sources or 'a machine that has not ended'}, but the state is {here}."
    return _blaming(
        Ruling(TraceVerdict.FORBIDDEN, "conform.wrong_source", action, reason), wanted.transitions
    )


def _blocked(chart: Chart, action: str, ready: Sequence[Transition], configuration: Configuration) -> Ruling:
    obstacles = dict.fromkeys(_obstacle(chart, one, configuration) for one in ready)
    false = (one.guard for one in ready if evaluate(one.guard.term, configuration) == 0)
    guard = next((spell(one.expr) for one in false if one.expr), "")
    reason = f"`{action}` cannot be taken: {'; '.join(list(obstacles)[:MOST_SHOWN])}."
    return _blaming(Ruling(TraceVerdict.FORBIDDEN, "conform.guard_false", action, reason, guard=guard), ready)


def _obstacle(chart: Chart, transition: Transition, configuration: Configuration) -> str:
    for stimulus in chart.stimuli:
        strikes = stimulus.strikes
        if stimulus.signal == transition.trigger and strikes and configuration[strikes.index] == strikes.high:
            return f"its budget of {strikes.high} is spent"
    return obstacle(chart, transition, configuration)


def _blaming(ruling: Ruling, transitions: Sequence[Transition]) -> Ruling:
    """A declared transition counts as a claim."""
    if not transitions:
        return ruling
    elements = tuple(dict.fromkeys(one.element for one in transitions))
    return replace(ruling, claims=elements, elements=elements, location=str(transitions[0].span))


def possible(edges: Iterable[Edge], own: bool) -> tuple[str, ...]:
    """The events that could have come instead, and the own steps if asked for or if there is nothing else."""
    events: set[str] = set()
    steps: set[str] = set()
    for edge in edges:
        if edge.step.kind is StepKind.EVENT:
            events.add(edge.step.name)
        elif edge.step.kind is StepKind.OWN:
            steps.update(map(str, edge.move.label.fired))
    return tuple(sorted(events | steps if own or not events else events)[:MOST_POSSIBLE])
