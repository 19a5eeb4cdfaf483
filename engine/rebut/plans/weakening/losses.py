"""What the old machine could do without breaking a claim, and the new one cannot."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import types as ty
from rebut.model.chart import Instance
from rebut.model.system import StepKind
from rebut.plans.surveys import Region
from rebut.plans.trees import names_in
from rebut.plans.weakening import facts
from rebut.plans.weakening.claims import variables_read
from rebut.plans.weakening.facts import Fact, in_all
from rebut.plans.weakening.pairs import Pair, StateKey, element_of, scopes_of
from rebut.plans.weakening.signs import Sign
from rebut.report.wording import listing


def signs(pair: Pair) -> Iterator[Sign]:
    lost_states = list(_states(pair))
    yield from lost_states
    yield from _beginnings(pair)
    yield from _values(pair)
    yield from _events(pair)
    yield from _doubts(pair)
    if not lost_states:  # which would be the cause of these, or the same news
        yield from _transitions(pair)
    if all(not new.urgent or (old and old.urgent) for _, old, new in pair.transitions()):
        yield from _pauses(pair)


def _lost(pair: Pair, seen: Callable[[Region], Iterable[Fact]]) -> list[Fact]:
    kept = set(seen(pair.now.everything))
    return [fact for fact in in_all(pair.was.allowed, seen) if fact not in kept]


def _states(pair: Pair) -> Iterator[Sign]:
    """A state that was only moved, into a new parent or out of one, is found by its name."""
    reached = {
        (owner, path[-1])
        for owner, path in facts.active_states(pair.now.everything)
        if (owner, path) not in pair.old_states
    }
    lost = [key for key in _lost(pair, facts.active_states) if key[0] in scopes_of(pair.new)]
    for owner, path in lost:
        if (owner, path[:-1]) not in lost and (owner, path[-1]) not in reached:
            element, new = (
                Instance.element_of(*pair.old_states[owner, path]),
                pair.new_states.get((owner, path)),
            )
            how = "can no longer be reached" if new else "is gone"
            yield Sign(element, f"The state {element} {how}.", new[1].span if new else None)


def _pauses(pair: Pair) -> Iterator[Sign]:
    """A raised event can do what `urgent` does."""
    reached = set(facts.active_states(pair.now.everything))
    for key in (key for key in _lost(pair, facts.resting_states) if key in reached):
        instance, state = pair.new_states[key]
        element = instance.element_of(state)
        yield Sign(element, f"{element} is now left at once, so nothing else can happen there.", state.span)


def _beginnings(pair: Pair) -> Iterator[Sign]:
    """A new state may come first, and a range that grew may move a start that is written with its end."""

    def first_states(region: Region) -> Iterator[StateKey]:
        return facts.active_states(facts.starts(region))

    before, after = (set(first_states(survey.everything)) for survey in (pair.was, pair.now))
    for owner, _ in _lost(pair, first_states):
        for key in sorted(key for key in after - before if key[0] == owner and key in pair.old_states):
            instance, state = pair.new_states[key]
            yield Sign(
                instance.element_of(state), f"{instance.element} now starts in {state.shown}.", state.span
            )
    for name, old in pair.old.chart.variables.items():
        new = pair.new.chart.variables.get(name)
        if new is None or type(new.type) is not type(old.type) or _is_scaled(pair, name):
            continue
        if lost := _lost(pair, partial(_first_values, variable=name)):
            element = element_of(pair.new, name)
            yield Sign(element, f"{pair.name} no longer starts with {_told(lost)}.")


def _is_scaled(pair: Pair, name: str) -> bool:
    element = element_of(pair.old, name)
    old, new = (
        [one for one, _ in scope.members if isinstance(one, d.Variable) and element.endswith(f".{one.name}")]
        for scope in pair.scopes_around(element)
    )
    retyped = pair.old.chart.variables[name].type != pair.new.chart.variables[name].type
    return retyped and old == new and name not in pair.old.chart.open_at_start


def _first_values(region: Region, variable: str) -> Iterator[tuple[str, str]]:
    return facts.values_taken(facts.starts(region), variable)


def _values(pair: Pair) -> Iterator[Sign]:
    """Those of a claim's variables, and how far a counter gets once a guard's limit on it was edited."""
    claimed = {name for claim in pair.old.claims for name in variables_read(claim)}
    limited = _with_edited_limits(pair)
    for name, old in pair.old.chart.variables.items():
        new, element = pair.new.chart.variables.get(name), element_of(pair.old, name)
        is_counter = isinstance(old.type, ty.Int) and element.rpartition(".")[2] in limited
        if new is None or not (name in claimed or is_counter):
            continue
        if lost := _lost(pair, partial(facts.values_taken, variable=name)):
            yield Sign(element, f"No run gets to {_told(lost)} any more, though no claim forbade it.")


def _with_edited_limits(pair: Pair) -> set[str]:
    before, after = (
        {
            part
            for step in steps.values()
            for part in e.walk(getattr(step, "guard", None))
            if isinstance(part, e.Compare)
        }
        for steps in (pair.old_steps, pair.new_steps)
    )
    return names_in(tuple(before - after)) & names_in(tuple(after - before))


def _told(values: list[tuple[str, str]]) -> str:
    return listing((f"{name} = {value}" for name, value in values), "or", most=4)


def _events(pair: Pair) -> Iterator[Sign]:
    """An event comes from outside, so it counts even where taking it broke a claim."""

    def taken(region: Region) -> Iterator[str]:
        steps = (label.step for label in facts.labels_leaving(region))
        return (step.signal.family for step in steps if step.signal and step.kind is StepKind.EVENT)

    now_faults = {one.signal.family for one in pair.new.chart.stimuli if one.kind == "fault"}
    for family in (family for family in _lost(pair, taken) if family not in now_faults):
        element = element_of(pair.old, family)
        yield Sign(element, f"The event {element} is no longer taken anywhere.")


def _transitions(pair: Pair) -> Iterator[Sign]:
    def fired(region: Region) -> Iterator[str]:
        return facts.transitions_fired(region.exploration, region.exploration.labels_of(region.edges))

    alive = set(facts.transitions_fired(pair.now.exploration, pair.now.exploration.labels))
    for element in in_all(pair.was.allowed, fired):
        if (heir := pair.heirs.get(element)) and heir not in alive:
            yield Sign(heir, f"{heir} can no longer fire.", pair.new_steps[heir].span)


def _doubts(pair: Pair) -> Iterator[Sign]:
    """Each way that an `unknown` could turn out must still be tried."""
    before, after = (
        {doubt.text for label in survey.exploration.labels for doubt in label.doubts if doubt.text}
        for survey in (pair.was, pair.now)
    )
    for element, step in pair.old_steps.items():
        heir = pair.heirs.get(element, element)
        was, now = _unknowns(step) & before, _unknowns(pair.new_steps.get(heir)) & after
        if len(now) < len(was) and not (was - now) <= _moved(pair):
            text = min(was - now)
            yield Sign(
                heir,
                f'{heir} no longer leaves "{text}" open.',
                getattr(pair.new_steps.get(heir), "span", None),
            )


def _unknowns(step: object) -> set[str]:
    calls = (one for one in e.walk(step) if isinstance(one, e.Call) and names_in(one.function) == {"unknown"})
    return {name for call in calls for name in names_in(call.arguments)}


def _moved(pair: Pair) -> set[str]:
    """The unknowns of the steps that are new."""
    return _unknowns(tuple(step for id_, step in pair.new_steps.items() if id_ not in pair.heirs.values()))
