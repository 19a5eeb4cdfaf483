"""What would settle a goal that did not pass: the events to assume, the fairness, or the guard to define."""

from collections.abc import Iterable
from dataclasses import replace

from rebut.behaviour.exploration import Exploration
from rebut.behaviour.inquiry import Breach
from rebut.behaviour.rules import DEADLINE, LIVENESS, RECOVERY
from rebut.behaviour.trial import Trial
from rebut.model.chart import Assumption, Chart, Happening
from rebut.model.marks import Doubt, Fired, qualified
from rebut.model.spelling import quote, spell_name
from rebut.model.system import Signal, StepKind
from rebut.report.findings import Missing, Operation
from rebut.report.verdicts import Verdict
from rebut.report.wording import listing

MOST_EDGE_VISITS = 20_000_000
"""What the search for the fewest assumptions may cost. Past it, they are named but not re-checked."""


def what_is_missing(trial: Trial) -> tuple[Missing, ...]:
    judgement = trial.judgement
    breach = judgement.evidence
    assert breach
    if breach.at_bound and (bounds := listing(trial.exploration.bounds)):
        return (Missing(f"The search stops at {bounds} with this still open. Let it wrap, or stop it."),)
    if judgement.row is DEADLINE:
        return (Missing(breach.remedy),)
    missing = [Missing(breach.remedy)] if judgement.verdict is Verdict.FAIL else []
    if judgement.row is RECOVERY and judgement.verdict is Verdict.INCONCLUSIVE:
        missing += _availability(trial)
    if judgement.row is LIVENESS:
        missing += _fairness(trial, breach)
    if judgement.verdict is Verdict.INCONCLUSIVE and not (missing and judgement.row is RECOVERY):
        missing[:0] = guards_to_define(_doubts_near(trial.exploration, breach))
    return tuple(missing)


def guards_to_define(doubts: Iterable[Doubt]) -> list[Missing]:
    places = dict.fromkeys(f"unknown({quote(doubt.text)}) at {doubt.span}" for doubt in doubts if doubt.text)
    return [Missing(f"Replace {listing(places)} with a condition that can be evaluated.")] if places else []


def _doubts_near(exploration: Exploration, breach: Breach) -> list[Doubt]:
    """Those that the run depends on, or failing that those on the ways onward from it."""
    on_the_run = [doubt for hop in breach.run.hops if hop.label for doubt in hop.label.doubts]
    if not exploration.space.system.has_unknowns or (on_the_run and all(doubt.text for doubt in on_the_run)):
        return on_the_run
    nearby = exploration.labels_near(breach.run)
    return [doubt for label in nearby for doubt in label.doubts] or exploration.start_doubts


def events_of(chart: Chart) -> list[Happening]:
    families: dict[str, set[Signal]] = {}
    for stimulus in chart.stimuli:
        if stimulus.kind != "fault":
            families.setdefault(stimulus.signal.family, set()).add(stimulus.signal)
    return [Happening(name, frozenset(signals)) for name, signals in families.items()]


def _availability(trial: Trial) -> list[Missing]:
    candidates = [Assumption("available", event) for event in events_of(trial.exploration.chart)]
    needed = _fewest(trial, candidates)
    if not needed:
        return []
    events = listing(f"`{one.subject.name}`" for one in needed)
    option = ",".join(one.subject.name for one in needed)
    requirement = (
        f"The way back needs {events}, which may never come. If it can be had on demand, assume `{option}`."
    )
    return [Missing(requirement, _operations(trial.exploration.chart, needed), weakens=True)]


def _fairness(trial: Trial, breach: Breach) -> list[Missing]:
    """The assumption under which the claim holds, or else one that at least excludes this run."""
    candidates = [Assumption("strongly fair", subject) for subject in _fair_subjects(trial.exploration)]
    if needed := _fewest(trial, candidates):
        for index, one in enumerate(needed):
            weaker = [*needed[:index], replace(one, kind="fair"), *needed[index + 1 :]]
            needed = weaker if _passes(trial, weaker) else needed
        assumptions = listing(f"`assume {one}`" for one in needed)
        subject = "this case of the claim" if trial.inquiry.goal.binding else "the claim"
        requirement = f"The run is only unfair: {subject} holds with {assumptions}, if that is really so."
        return [Missing(requirement, _operations(trial.exploration.chart, needed), weakens=True)]
    starved = [one for one in candidates if _starves(trial, breach, one.subject)]
    if not starved:
        return []
    return [Missing(f"`assume {starved[0]}` would exclude this run, but was not shown to settle the claim.")]


def _fair_subjects(exploration: Exploration) -> list[Happening]:
    """The events, and the transitions that fire without a fault."""
    marks: dict[str, set[Fired]] = {}
    for label in exploration.labels:
        for mark in label.fired if label.step.kind is not StepKind.FAULT else ():
            marks.setdefault(qualified(mark.instance, mark.transition), set()).add(mark)
    transitions = [Happening(name, fired=frozenset(fired)) for name, fired in marks.items()]
    events = events_of(exploration.chart)
    return [one for one in transitions if one.name not in {event.name for event in events}] + events


def _starves(trial: Trial, breach: Breach, subject: Happening) -> bool:
    run, graph = breach.run, trial.exploration.graph
    loop = run.hops[run.loop_from :] if run.loop_from is not None else ()
    visited = {run.end, *(hop.target for hop in loop)}
    offered = (graph.label(edge) for here in visited for edge in graph.edges_from(here))
    taken = any(hop.label and subject.matches(hop.label) for hop in loop)
    return not taken and any(
        subject.matches(label) and not label.doubts and not label.step.fault for label in offered
    )


def _passes(trial: Trial, more: list[Assumption]) -> bool:
    assuming = replace(trial, assumptions=(*trial.assumptions, *more))
    return assuming.is_affordable and assuming.judgement.verdict is Verdict.PASS


def _fewest(trial: Trial, candidates: list[Assumption]) -> list[Assumption]:
    """A set of candidates under which the goal passes, from which none can be dropped."""
    exploration = trial.exploration
    passes_a_trial = len(candidates) if trial.judgement.row is LIVENESS else 1
    cost = exploration.space.transitions * len(candidates) * passes_a_trial
    if not candidates or cost > MOST_EDGE_VISITS or not _passes(trial, candidates):
        return []
    needed = candidates
    for candidate in candidates:
        fewer = [one for one in needed if one is not candidate]
        if not exploration.limits.out_of_time and _passes(trial, fewer):
            needed = fewer
    return needed


def _operations(chart: Chart, assumptions: list[Assumption]) -> tuple[Operation, ...]:
    if not chart.span.end:
        return ()  # an imported machine has no text to add to
    lines = (f"assume {one.kind} {_spelt(one.subject)}" for one in assumptions)
    return (Operation("add", chart.name, "\n".join(lines)),)


def _spelt(subject: Happening) -> str:
    if signal := next(iter(subject.signals), None):
        return qualified(signal.owner, spell_name(signal.name))
    mark = next(iter(subject.fired))
    return qualified(mark.instance, spell_name(mark.transition))
