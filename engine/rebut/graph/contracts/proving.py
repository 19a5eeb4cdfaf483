"""Decides goals in an order in which none rests on itself."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rebut.explore.interpreter import evaluate
from rebut.explore.limits import Limits
from rebut.graph.contracts.facts import Fact, Goal, Site
from rebut.graph.contracts.goals import Agenda
from rebut.graph.contracts.ranges import Overrun, clamps, needed_ranges
from rebut.graph.contracts.sheets import Sheets
from rebut.graph.elements import Element
from rebut.graph.paths import tangles
from rebut.model import terms as t
from rebut.report.verdicts import Verdict
from rebut.solver.queries import Satisfiable, Undecided, Unsatisfiable, minimal_core, solve


@dataclass(frozen=True)
class Attempt:
    """A `pass` has a `core`, and a `fail` the `values` that refute it. `circle` is what it could not use."""

    verdict: Verdict
    premises: tuple[Fact, ...]
    core: tuple[Fact, ...] = ()
    is_minimal: bool = False
    values: dict[t.Slot, int] | None = None
    doubt: str = ""
    circle: tuple[Fact, ...] = ()


class Prover:
    def __init__(self, sheets: Sheets, limits: Limits) -> None:
        self.agenda, self._limits = Agenda(sheets), limits
        self._near = {goal: self._admissible(goal) for goal in self.agenda.goals}
        self._clamps: dict[Goal, list[Overrun] | Undecided] = {}
        self._attempts: dict[tuple[int, tuple[Fact, ...], bool], Attempt] = {}
        self._settled: dict[Goal, Attempt] = {}

    @cached_property
    def goals(self) -> dict[Element, dict[Element, dict[str, list[Goal]]]]:
        """By owner, other party and text."""
        found: dict[Element, dict[Element, dict[str, list[Goal]]]] = {}
        for goal in self.agenda.goals:
            found.setdefault(goal.owner, {}).setdefault(goal.other, {}).setdefault(goal.text, []).append(goal)
        return found

    def attempt(self, goal: Goal) -> Attempt:
        """It takes as proved the goals that it needs and that do not need it: each answers for itself."""
        if goal not in self._settled:
            self._settle(self._tangles.get(goal, [goal]))
        return self._settled[goal]

    def minimised(self, goal: Goal) -> Attempt:
        proof = self.attempt(goal)
        smaller = self._ask(proof.core, goal.term, minimal=True)
        if smaller.verdict is not Verdict.PASS:
            return proof
        return replace(proof, core=smaller.core, is_minimal=smaller.is_minimal)

    def ranges_under(self, goal: Goal, proof: Attempt) -> tuple[list[t.Slot], bool]:
        return needed_ranges(self.agenda, goal, proof.core, self._limits.deadline)

    def clamps_under(self, goal: Goal) -> list[Overrun] | Undecided:
        if goal not in self._clamps:
            proof = self.attempt(goal)
            self._clamps[goal] = clamps(self.agenda, goal, proof.core, proof.premises, self._limits.deadline)
        return self._clamps[goal]

    def contradiction(self, site: Site, term: t.Term = t.TRUE) -> Attempt:
        """A `pass` if the facts near a site prove falsehood itself."""
        return self._ask(self.agenda.facts_near(site, term), t.FALSE, minimal=True)

    def needed(self, goal: Goal) -> Iterator[Goal]:
        """It, and every goal that its proof rests on."""
        seen, goals = {goal}, [goal]
        for one in goals:
            yield one
            fresh = dict.fromkeys(n for fact in self.attempt(one).core for n in fact.needs if n not in seen)
            seen.update(fresh)
            goals += fresh

    def _admissible(self, goal: Goal) -> list[Fact]:
        near = self.agenda.facts_near(goal.site, goal.term)
        others = (fact for fact in near if (fact.speaker, fact.clause) != (goal.owner, goal.clause))
        return [
            fact for fact in (others if goal.is_a_promise else near) if not self.agenda.usurped(fact, goal)
        ]

    @cached_property
    def _tangles(self) -> dict[Goal, list[Goal]]:
        needs = {
            goal: {one: None for fact in near if goal not in fact.needs for one in fact.needs}
            for goal, near in self._near.items()
        }
        position = {goal: number for number, goal in enumerate(needs)}
        return {goal: group for group in tangles(needs, position.__getitem__) for goal in group}

    def _settle(self, tangle: Sequence[Goal]) -> None:
        pending = dict.fromkeys(tangle)
        while pending:
            tried = {goal: self._without(goal, pending) for goal in pending}
            proved = {goal: attempt for goal, attempt in tried.items() if attempt.verdict is Verdict.PASS}
            done = proved or self._unproved(tried)
            self._settled |= done
            pending = {goal: None for goal in pending if goal not in done}

    def _unproved(self, tried: dict[Goal, Attempt]) -> dict[Goal, Attempt]:
        """Those that fail even if all the others hold are the cause. If there are none, it is the circle."""
        hopeful = {goal: self._without(goal, ()) for goal in tried}
        if refuted := {goal: one for goal, one in hopeful.items() if one.verdict is Verdict.FAIL}:
            return refuted
        return {
            goal: replace(
                attempt, circle=tuple(one for one in hopeful[goal].core if one not in attempt.premises)
            )
            if self.contradiction(goal.site, goal.term).verdict is Verdict.FAIL
            else attempt
            for goal, attempt in tried.items()
        }

    def _without(self, goal: Goal, unproved: Collection[Goal]) -> Attempt:
        usable = [fact for fact in self._near[goal] if not any(one in unproved for one in fact.needs)]
        return self._ask(usable, goal.term)

    def _ask(self, facts: Sequence[Fact], goal: t.Term, minimal: bool = False) -> Attempt:
        premises = tuple(facts)
        if (key := (id(goal), premises, minimal)) not in self._attempts:
            self._attempts[key] = entailment(premises, goal, self._limits, minimal)
        return self._attempts[key]


def entailment(premises: tuple[Fact, ...], goal: t.Term, limits: Limits, minimal: bool = False) -> Attempt:
    if limits.out_of_time:
        return Attempt(Verdict.INCONCLUSIVE, premises, doubt="the time limit")
    conditions = [fact.term for fact in premises]
    if not minimal and goal in conditions:
        return Attempt(Verdict.PASS, premises, (premises[conditions.index(goal)],))
    if goal == t.FALSE and (values := _guess(conditions)) is not None:
        return Attempt(Verdict.FAIL, premises, values=values)
    match (minimal_core if minimal else solve)(conditions, limits.deadline, unmet=goal):
        case Unsatisfiable(core, is_minimal):
            return Attempt(Verdict.PASS, premises, tuple(premises[n] for n in core), is_minimal)
        case Satisfiable(values) if _refutes(values, conditions, goal):
            return Attempt(Verdict.FAIL, premises, values=values)
        case Undecided(reason):
            return Attempt(Verdict.INCONCLUSIVE, premises, doubt=reason)
    return Attempt(Verdict.INCONCLUSIVE, premises, doubt="values that the interpreter rejects")


def _guess(conditions: Sequence[t.Term]) -> dict[t.Slot, int] | None:
    """Most clauses hold together at 0, or with each truth true, which spares a call to the solver."""
    slots = {slot for condition in conditions for slot in t.slots_read(condition)}
    guesses = ({slot: min(max(slot.low, number), slot.high) for slot in slots} for number in (0, 1))
    return next((values for values in guesses if _refutes(values, conditions, t.FALSE)), None)


def _refutes(values: dict[t.Slot, int], conditions: Sequence[t.Term], goal: t.Term) -> bool:
    cells = [0] * (1 + max((slot.index for slot in values), default=0))
    for slot, number in values.items():
        cells[slot.index] = number
    configuration = tuple(cells)
    is_in_range = all(slot.low <= number <= slot.high for slot, number in values.items())
    return (
        is_in_range
        and all(evaluate(one, configuration) for one in conditions)
        and not evaluate(goal, configuration)
    )
