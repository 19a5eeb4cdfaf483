"""What a machine declares but never gets to, or gets to only in doubt."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from rebut.behaviour.advice import guards_to_define
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.rules import SAFETY, Rule, judge
from rebut.behaviour.stuck import doubtful_dead_ends
from rebut.explore.space import Configurations, Mask
from rebut.model.chart import State
from rebut.model.system import Label
from rebut.model.terms import Slot
from rebut.report.findings import Finding, Missing, Span
from rebut.report.verdicts import Verdict
from rebut.report.wording import listing

AT_ONCE = 1 << 16

Elements = dict[str, Span]


class Use(NamedTuple):
    """The states that runs under one rule enter, and the labels of the edges that they take."""

    states: Iterable[State]
    labels: Iterable[Label]


def unused(exploration: Exploration) -> Iterator[Finding]:
    uses = {rule: Use(_entered(exploration, rule), _taken(exploration, rule)) for rule in SAFETY}
    yield from not_among(exploration, uses, partial(doubtful_dead_ends, exploration))


def never_fired(exploration: Exploration) -> tuple[str, ...]:
    """The dead transitions, by their short names. It needs no edges."""
    dead = _never_taken(exploration, dict.fromkeys(SAFETY, exploration.labels))[Verdict.PASS]
    return tuple(element.removeprefix(f"{exploration.chart.name}.") for element in dead)


def not_among(
    exploration: Exploration, uses: dict[Rule, Use], dead_ends: Callable[[], list[str]]
) -> Iterator[Finding]:
    chart = exploration.chart
    states = {state: one.element_of(state) for one in chart.instances for state in one.root.descendants()}
    entered = {rule: {states[state] for state in use.states} for rule, use in uses.items()}
    by_state = _never(exploration, {element: state.span for state, element in states.items()}, entered)
    by_transition = _never_taken(exploration, {rule: use.labels for rule, use in uses.items()})
    if unreachable := by_state[Verdict.PASS]:
        remedy = "Add a way in, or remove it."
        yield _listed(exploration, "machine.unreachable_state", unreachable, "never enters", remedy)
    if dead := by_transition[Verdict.PASS]:
        remedy = "Check its guard, what outranks it and whether its source is entered, or remove it."
        yield _listed(exploration, "machine.dead_transition", dead, "never takes", remedy)
    if silent := _dead_syncs(exploration):
        remedy = "Bring every machine that names it into a state that takes it, at the same time."
        yield _listed(exploration, "machine.dead_sync", silent, "can never agree on", remedy)
    doubtful = [*by_state[Verdict.INCONCLUSIVE], *by_transition[Verdict.INCONCLUSIVE]]
    yield from _undetermined(exploration, doubtful if exploration.is_whole else [], dead_ends)


def _never(
    exploration: Exploration, declared: Elements, seen: dict[Rule, set[str]]
) -> dict[Verdict, Elements]:
    """The declared elements by the verdict of "this never happens"."""
    verdicts: dict[Verdict, Elements] = {verdict: {} for verdict in Verdict}

    def sighting(element: str, rule: Rule) -> str | None:
        return element if element in seen[rule] else None

    for element, span in declared.items():
        if exploration.chart.is_written(span):
            judgement = judge([(SAFETY, partial(sighting, element))], exploration.is_whole)
            verdicts[judgement.verdict][element] = span
    return verdicts


def _never_taken(exploration: Exploration, taken: Mapping[Rule, Iterable[Label]]) -> dict[Verdict, Elements]:
    transitions = {transition.mark: transition for transition in exploration.chart.transitions}
    fired = {
        rule: {transitions[mark].element for label in labels for mark in label.fired}
        for rule, labels in taken.items()
    }
    return _never(exploration, {one.element: one.span for one in transitions.values()}, fired)


def _entered(exploration: Exploration, rule: Rule) -> list[State]:
    states = [state for one in exploration.chart.instances for state in one.root.descendants()]
    reachable, configurations = exploration.view(rule).reachable, exploration.space.configurations
    slots = {state.slot for state in states if state.slot}
    numbers = {slot: _values(configurations, slot, reachable) for slot in slots}
    return [state for state in states if state.slot and state.number in numbers[state.slot]]


def _values(configurations: Configurations, slot: Slot, among: Mask) -> set[int]:
    """Most slots have taken all their values long before the last configuration."""
    values: set[int] = set()
    for first in range(0, len(among), AT_ONCE):
        some = slice(first, first + AT_ONCE)
        values.update(np.flatnonzero(np.bincount(configurations.column(slot, some)[among[some]])).tolist())
        if len(values) > slot.high - slot.low:
            break
    return values


def _taken(exploration: Exploration, rule: Rule) -> list[Label]:
    view, labels = exploration.view(rule), exploration.labels
    if not view.takes_everything:
        labels = exploration.labels_of(view.graph.leaving(view.reachable, view.taken))
    return labels


def _dead_syncs(exploration: Exploration) -> Elements:
    chart = exploration.chart
    taken = {label.step.signal.family for label in exploration.labels if label.step.signal}
    syncs = (one for one in chart.stimuli if one.kind == "sync" and one.signal.name not in taken)
    return {f"{chart.name}.{one.signal.name}": one.span for one in syncs} if exploration.is_whole else {}


def _listed(exploration: Exploration, code: str, elements: Elements, verb: str, remedy: str) -> Finding:
    name, bounds = exploration.chart.name, exploration.bounds
    short = listing(f"`{element.removeprefix(name + '.')}`" for element in elements)
    return Finding.of(
        code,
        f"{name} {verb} {short}{f', with {listing(bounds)}' if bounds else ''}.",
        elements=tuple(elements),
        location=str(next(iter(elements.values()))),
        missing=(Missing(remedy),),
    )


def _undetermined(
    exploration: Exploration, dependent: list[str], dead_ends: Callable[[], list[str]]
) -> Iterator[Finding]:
    chart = exploration.chart
    doubts = [doubt for label in exploration.labels for doubt in label.doubts if doubt.text]
    doubts += exploration.start_doubts
    if doubts:
        stuck = dead_ends()
        texts = listing(dict.fromkeys(f"`{doubt.text}`" for doubt in doubts))
        yield Finding.of(
            "machine.guard_undetermined",
            f"{chart.name} depends on {texts}, which nobody can evaluate: a defect may hide there.",
            elements=tuple(dependent) or (chart.name,),
            location=str(doubts[0].span or chart.span),
            because=(f"a doubtful run gets stuck in {listing(stuck)}",) if stuck else (),
            missing=tuple(guards_to_define(doubts)),
        )
