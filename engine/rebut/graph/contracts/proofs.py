"""The proof of a goal, as a plan compares it with its next version."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from rebut.graph.contracts.facts import Fact, Goal
from rebut.graph.contracts.proving import Prover
from rebut.graph.proofs import Grounds, Renamed


@dataclass(frozen=True)
class GoalProof:
    prover: Prover
    goal: Goal

    def __str__(self) -> str:
        return str(self.goal)

    @property
    def key(self) -> tuple[str, ...]:
        return self.goal.key

    @property
    def was_needed(self) -> bool:
        return self.prover.attempt(self.goal).verdict.holds

    @property
    def consistency(self) -> Hashable:
        return self.prover.contradiction(self.goal.site, self.goal.term).verdict

    def statement(self, renamed: Renamed) -> Hashable:
        return self.prover.agenda.shape(self.goal.term, renamed)

    def usable(self, renamed: Renamed) -> Grounds:
        return self._grounds(self.prover.attempt(self.goal).premises, renamed)

    def core(self, renamed: Renamed, minimal: bool) -> Grounds:
        attempt = self.prover.minimised(self.goal) if minimal else self.prover.attempt(self.goal)
        return self._grounds(attempt.core, renamed)

    def _grounds(self, facts: Iterable[Fact], renamed: Renamed) -> Grounds:
        """A fact's meaning includes all that it is conditional on."""
        shape, attempt = self.prover.agenda.shape, self.prover.attempt
        found: Grounds = {}
        for fact in facts:
            needs = frozenset((shape(one.term, renamed), attempt(one).verdict) for one in fact.needs)
            found[shape(fact.term, renamed), bool(fact.trust), needs] = str(fact)
        return found
