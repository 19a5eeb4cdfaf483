"""A deadlock or a trap that was declared to be meant, rather than given a way out."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.behaviour.stuck import traps
from rebut.model import declarations as d
from rebut.model.expressions import walk
from rebut.model.spelling import spell
from rebut.model.system import StepKind
from rebut.plans.versions import declarations_of
from rebut.plans.weakening.pairs import Pair
from rebut.plans.weakening.signs import Sign


def signs(pair: Pair) -> Iterator[Sign]:
    stuck = [one for one in pair.was.warnings if one.code in ("machine.deadlock", "machine.trap")]
    yield from _marked(pair, {element for one in stuck for element in one.elements})
    if stuck:
        yield from _conditions(pair)
        yield from _recoveries(pair)


def _marked(pair: Pair, stuck: set[str]) -> Iterator[Sign]:
    now = pair.now.exploration
    halts = ~now.graph.left_by(now.graph.edges(lambda label: label.step.kind is not StepKind.FAULT))
    for key, (instance, state) in pair.new_states.items():
        old = pair.old_states[key][1] if key in pair.old_states else state
        if (state.final or state.idle) and not (old.final or old.idle):
            element = instance.element_of(state)
            if (
                any(f"{one}.".startswith(f"{element}.") for one in stuck)
                or (halts & now.where(state.active)).any()
            ):
                marker = "final" if state.final else "idle"
                yield Sign(
                    element, f"{element} is now `{marker}`, so being stuck there does not count.", state.span
                )


def _conditions(pair: Pair) -> Iterator[Sign]:
    before, after = (
        [one for one in walk(declarations_of(pair.name, version.behaviour)) if isinstance(one, d.FinalWhen)]
        for version in (pair.change.before, pair.change.after)
    )
    for ending in (one for one in after if one not in before):
        message = f"{pair.name} may now stop wherever `{spell(ending.condition)}`."
        yield Sign(f"{pair.name}.final when", message, ending.span)


def _recoveries(pair: Pair) -> Iterator[Sign]:
    old = {claim.element for claim in pair.old.claims}
    reported = sum(one.code == "machine.trap" for one in pair.now.warnings)
    for claim in (one for one in pair.new.claims if one.kind == "recovery" and one.element not in old):
        without = replace(pair.new, claims=tuple(one for one in pair.new.claims if one is not claim))
        if len(list(traps(without, pair.now.exploration))) > reported:
            yield Sign(
                claim.element, f"{claim.element} names a trap as its goal, which hides it.", claim.span
            )
