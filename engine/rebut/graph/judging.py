"""Runs a rule over every binding, and applies the waivers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rebut.graph.answers import Answer
from rebut.graph.elements import Element
from rebut.graph.rules import Rule, TypedCase
from rebut.graph.terms import WORLD, Env, OutOfTime, World, binder
from rebut.graph.violations import Violation
from rebut.model.structure import Waiver
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict

MOST_VIOLATIONS = 200_000  # of one rule


@dataclass
class Outcome:
    """`selected` counts the bindings, and `tested` tells whether the premise of an `implies` held for any."""

    rule: Rule
    selected: int = 0
    tested: bool = False
    finished: bool = True
    violations: list[Violation] = field(default_factory=list)
    waived: list[tuple[Violation, Element]] = field(default_factory=list)
    unsettled: dict[Answer, tuple[Element, ...]] = field(default_factory=dict)
    """The answers that are `inconclusive` or `vacuous`, each with the first binding that met it."""
    proofs: dict[Answer, None] = field(default_factory=dict)
    """The passes that have more to say."""

    @property
    def is_decided(self) -> bool:
        return self.finished and not self.unsettled


def judge(rule: Rule, world: World) -> Outcome:
    outcome = Outcome(rule)
    waivers = _waivers_by_subject(rule, world)
    world.take_heard()
    try:
        for case in rule.cases:
            for violation in _violations(case, world, outcome):
                _record(violation, outcome, waivers)
    except OutOfTime:
        outcome.finished = False
    outcome.violations.sort(key=lambda violation: violation.key)
    return outcome


def _violations(case: TypedCase, world: World, outcome: Outcome) -> Iterator[Violation]:
    rule, premises, holds = outcome.rule, [premise.run for premise in case.premises], case.conclusion.run
    for env in binder(case.loops)({WORLD: world}):
        outcome.selected += 1
        fails, refutation = False, None
        for premise in premises:
            if not premise(env):
                break
        else:
            outcome.tested, fails = True, not holds(env)
        if world.heard:
            is_settled, refutation = _weigh(world, Violation(rule, case, env).elements, outcome)
            fails &= is_settled
        if fails:
            yield Violation(rule, case, dict(env), refutation)
    _weigh(world, (), outcome)  # what a `for` line asked of a binding that it left out


def _weigh(world: World, elements: tuple[Element, ...], outcome: Outcome) -> tuple[bool, Answer | None]:
    """Whether the solver settled all that a binding asked of it, and the last thing that it refuted."""
    heard = world.take_heard()
    outcome.proofs |= {answer: None for answer in heard if answer.verdict is Verdict.PASS}
    heard = [answer for answer in heard if answer.verdict is not Verdict.PASS]
    unsettled = [answer for answer in heard if answer.verdict is not Verdict.FAIL]
    for answer in unsettled:
        outcome.unsettled.setdefault(answer, elements)
    return not unsettled, heard[-1] if heard else None


def tested_bindings(rule: Rule, world: World) -> Iterator[tuple[TypedCase, Env]]:
    """The bindings that do not pass merely because their premise is false."""
    for case in rule.cases:
        for env in binder(case.loops)({WORLD: world}):
            if all(premise.run(env) for premise in case.premises):
                yield case, env


def passed_over(rule: Rule, world: World) -> Iterator[Element]:
    """The effects that a `for` line goes through, whether or not it selects them."""
    for case in rule.cases:
        for depth, loop in enumerate(case.loops):
            if loop.source.type.item.options == ("Effect",):
                for env in binder(case.loops[:depth])({WORLD: world}):
                    yield from loop.source.run(env)


def _waivers_by_subject(rule: Rule, world: World) -> dict[Element, Element]:
    return {
        waiver.values["subject"]: waiver
        for waiver in reversed(list(world.graph.of_sort("Waiver")))
        if isinstance(waiver.declaration, Waiver) and waiver.declaration.invariant == rule.id
    }


def _record(violation: Violation, outcome: Outcome, waivers: dict[Element, Element]) -> None:
    """A waiver covers its subject and whatever is declared in it."""
    around = (outer for element in violation.elements for outer in element.lineage())
    if waiver := next((waivers[outer] for outer in around if outer in waivers), None):
        outcome.waived.append((violation, waiver))
    else:
        outcome.violations.append(violation)
    if len(outcome.violations) > MOST_VIOLATIONS:
        message = f"{outcome.rule.id} fails for more than the limit of {MOST_VIOLATIONS:,} bindings."
        raise Refusal.of("input.limit", message, outcome.rule.declaration.span, "Narrow its `for` lines.")
