"""A failure that was moved past a `bound`, where the search stops without complaint."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.behaviour import questions
from rebut.lang.machines import check_machines
from rebut.lang.parser import parse_expression
from rebut.model import expressions as e
from rebut.model import types as ty
from rebut.model.design import Design
from rebut.plans.bodies import written_by
from rebut.plans.trees import rewritten, substituted
from rebut.plans.weakening.pairs import Pair, element_of
from rebut.plans.weakening.signs import Sign
from rebut.report.refusals import Refusal

MOST_STATES = 500_000


def signs(pair: Pair) -> Iterator[Sign]:
    if not (pair.mended and pair.now.exploration.bounds):
        return
    for name, variable in pair.new.chart.variables.items():
        element = element_of(pair.new, name)
        is_new_bound = (
            isinstance(variable.type, ty.Int) and variable.type.bound and name not in pair.old.chart.variables
        )
        if is_new_bound and not _is_read(pair, element.rpartition(".")[2]):
            yield Sign(element, f"Nothing reads {element}, so all that its `bound` does is end the search.")
    yield from _further_out(pair)


def _is_read(pair: Pair, name: str) -> bool:
    """Other than to update itself."""
    steps = tuple(pair.new_steps.values())
    updates = tuple(one for one in e.walk(steps) if written_by(one) == name)
    uses = (
        sum(isinstance(one, e.Name) and one.text == name for one in e.walk(part)) for part in (steps, updates)
    )
    return next(uses) > next(uses)


def _further_out(pair: Pair) -> Iterator[Sign]:
    """Checks what was mended again, with each bound more than twice as far."""
    after = pair.change.after
    limits = replace(after.limits, max_states=min(after.limits.max_states, MOST_STATES))
    try:
        machines = check_machines(Design(rewritten(after.behaviour, _widened)))
    except Refusal:
        return
    for claim in pair.mended:
        for finding in questions.check(machines, pair.name, claim, limits).findings:
            if finding.code == "claim.refuted":
                yield Sign(
                    claim,
                    f"{claim} holds only because the search stops at a `bound`.",
                    witness=finding.witness,
                )


def _widened(node: e.Node) -> e.Node:
    match node:
        case e.TypeForm("bound", (e.Binary("..", low, high),)):
            further = substituted(
                parse_expression("low..2 * high + 2", "<bound>"), {"low": low, "high": high}
            )
            return replace(node, arguments=(further,))
    return node
