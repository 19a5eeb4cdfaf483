"""Can a rule fail, can it hold, and do some rules imply another?"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from rebut.explore.limits import Limits
from rebut.graph.building import build_graph
from rebut.graph.elements import Graph
from rebut.graph.judging import Outcome, judge
from rebut.graph.modules import ALWAYS
from rebut.graph.reasoning.bounded import Bounded
from rebut.graph.reasoning.loose import Loose
from rebut.graph.reasoning.mentions import Mentions
from rebut.graph.reasoning.scopes import DEFAULT_SCOPE, LARGEST_SCOPE
from rebut.graph.reasoning.searching import Posed, Result, search
from rebut.graph.reasoning.translating import Translation
from rebut.graph.reasoning.unbounded import Unbounded
from rebut.graph.reasoning.universes import Universe
from rebut.graph.reasoning.values import Inexpressible
from rebut.graph.reasoning.writing import Writer
from rebut.graph.rules import Rule, Rulebook, TypedCase
from rebut.graph.terms import OutOfTime, World
from rebut.lang.parser import parse
from rebut.model import logic as f
from rebut.model.logic import Formula
from rebut.model.structure import Waiver
from rebut.report.refusals import Errors
from rebut.solver.first_order import satisfy
from rebut.solver.queries import Unsatisfiable

PROOF_WORK, SEARCH_WORK = 1_000_000, 5_000_000  # a proof comes early or never
_OF_NAMES = {"unresolved", "redeclares", "parent"}


@dataclass(frozen=True)
class Rules:
    """Some rules of a rulebook. `graph` has the elements that they name."""

    rules: Sequence[Rule]
    rulebook: Rulebook
    graph: Graph
    limits: Limits

    @property
    def cases(self) -> list[TypedCase]:
        return [case for rule in self.rules for case in rule.cases]

    @property
    def are_about_names(self) -> bool:
        """Whether they are among those that a design must keep before any other can be decided."""
        return all(rule.module == ALWAYS and rule.reads & _OF_NAMES for rule in self.rules)

    def over(self, universe: Universe) -> Translation:
        return Translation(universe, self.rulebook.library, self.graph, self.limits)

    def fail(self, universe: Universe) -> Formula:
        return f.some(map(self.over(universe).fails, self.cases))

    def hold(self, universe: Universe) -> Formula:
        """With something to check."""
        translation = self.over(universe)
        is_tested = f.some(map(translation.is_tested, self.cases))
        return f.both(is_tested, f.negate(f.some(map(translation.fails, self.cases))))

    def judged(self, design: str) -> list[Outcome]:
        """By the exact pass. There are none where it could not decide, or the design is malformed."""
        unknown_to_them = Errors()
        graph = build_graph(parse(design, "<design>"), self.rulebook.vocabulary, (), unknown_to_them)
        outcomes = [judge(rule, World(graph, self.limits)) for rule in self.rules]
        is_sound = graph.is_whole or all(rule.module == ALWAYS for rule in self.rules)
        return outcomes if is_sound and all(outcome.is_decided for outcome in outcomes) else []

    def reject(self, design: str) -> bool:
        return any(outcome.violations for outcome in self.judged(design))

    def accept(self, design: str, after_a_test: bool = False) -> bool:
        outcomes = self.judged(design)
        is_checked = any(outcome.tested or not after_a_test for outcome in outcomes)
        return is_checked and not any(outcome.violations for outcome in outcomes)


def mentions_of(*groups: Rules) -> Mentions:
    mentions = Mentions()
    for group in groups:
        for rule in group.rules:
            mentions.add(rule, group.rulebook.library, group.graph)
    return mentions


def design_that(fails: bool, rules: Rules, scope: int) -> Result:
    """One that fails the rules, or else one that gives them something to check, and passes."""
    goal = rules.fail if fails else rules.hold
    confirms = rules.reject if fails else lambda design: rules.accept(design, after_a_test=True)
    return _design(goal, confirms, scope, rules)


def none_that(fails: bool, rules: Rules) -> bool:
    """Whether it is proved that there is no such design, of any size."""
    return _is_impossible(rules.fail if fails else rules.hold, rules)


def loosening(old: Rules, new: Rules) -> Result:
    """A design that the old rules reject and the new accept, in a scope past what the old ones count to."""
    mentions = mentions_of(old)
    passing = (number + 1 for number in mentions.numbers if mentions.counts and number < LARGEST_SCOPE)
    return _design(
        lambda universe: f.both(old.fail(universe), f.negate(new.fail(universe))),
        lambda design: old.reject(design) and new.accept(design),
        max([DEFAULT_SCOPE, *passing]),
        old,
        new,
    )


def implies(new: Rules, old: Rules, case: TypedCase) -> bool:
    """Whether it is proved that every graph which fails one case of the old rules fails the new.

    A waiver excuses each binding that has its subject, so to bind one more element can be to loosen.
    """
    ids = {rule.id for rule in (*old.rules, *new.rules)}
    waivers = (one.declaration for one in new.graph.of_sort("Waiver"))
    has_waivers = any(isinstance(one, Waiver) and one.invariant in ids for one in waivers)

    def counterexample(universe: Unbounded) -> Formula:
        excuse = universe.is_waived if has_waivers else None

        def premises() -> Iterator[Formula]:
            translation = new.over(universe)
            for one in new.cases:
                with suppress(Inexpressible):  # a proof may do without it
                    yield f.negate(translation.fails(one, excuse))

        return f.both(old.over(universe).fails(case, excuse), *premises())

    return _is_impossible(counterexample, new)


def _design(
    goal: Callable[[Universe], Formula], confirms: Callable[[str], bool], scope: int, *groups: Rules
) -> Result:
    def pose(size: int) -> Posed:
        universe = Loose(size) if groups[0].are_about_names else Bounded(size, mentions_of(*groups))
        formula = f.both(goal(universe), *universe.conditions())
        return Posed(
            formula,
            tuple(one for atoms in universe.atoms.values() for one in atoms),
            lambda values: {"design": Writer(universe, values).design()},
            confirms,
            universe.gaps,
        )

    return search(pose, scope, groups[0].limits, SEARCH_WORK)


def _is_impossible(goal: Callable[[Unbounded], Formula], rules: Rules) -> bool:
    universe = Unbounded(rules.graph)
    try:
        formula = f.both(goal(universe), *universe.conditions())
        return isinstance(satisfy(formula, rules.limits.deadline, PROOF_WORK), Unsatisfiable)
    except (Inexpressible, OutOfTime, RecursionError):
        return False
