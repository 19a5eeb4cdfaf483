"""What it takes for some clauses to be an inductive invariant that rules a target out."""

from collections.abc import Iterator, Sequence
from functools import cache

import z3

from rebut.model.system import Configuration
from rebut.model.terms import Term
from rebut.solver.effort import Effort
from rebut.solver.encoding import Formula
from rebut.solver.transitions import Relation, Target, configuration_in, ranges

WORK = 5_000_000

Clauses = Sequence[Term]


class Obligations:
    """The ranges of the types go with any clauses. An answer is None where the work did not suffice."""

    def __init__(self, relation: Relation, target: Target, deadline: float | None) -> None:
        self._relation, self._effort = relation, Effort(relation.context, WORK, deadline)
        self._next = relation.variables("next")
        self._before = relation.reading(relation.now)
        self._after = cache(relation.reading(self._next).holds)
        self._ranges = list(ranges(relation.system.slots))
        self._switches: dict[Term, Formula] = {}
        errors = [error for effect in relation.steps for error in effect.errors if target.errors]
        self._starts = self._named(relation.leads(relation.start, self._next))
        self._each_step = [self._named(relation.leads(one, self._next)) for one in relation.steps]
        self._steps = self._named(relation.any(self._each_step))
        self._fails_to_start = self._named(relation.any(relation.start.errors if target.errors else ()))
        self._fails = self._named(relation.any([relation.meets(target, relation.now), *errors]))
        self._effort.solver.add(*map(self._before.holds, self._ranges))

    def are_met(self, clauses: Clauses) -> bool | None:
        """Initiation and consecution, and that neither the target nor an error is within the clauses."""
        flaw = next((found for found in self._flaws(clauses) if found is not False), False)
        return None if flaw is None else not flaw

    def _flaws(self, clauses: Clauses) -> Iterator[bool | None]:
        yield self._effort.check(self._fails_to_start)
        yield self.may_fail(clauses)
        yield self.may_start_outside([*self._ranges, *clauses])
        yield self.may_step_outside(clauses, [*self._ranges, *clauses])

    def may_fail(self, assumed: Clauses) -> bool | None:
        return self.allow(assumed, self._fails)

    def may_start_outside(self, kept: Clauses) -> bool | None:
        return self._effort.check(self._starts, self._broken(kept))

    def may_step_outside(self, assumed: Clauses, kept: Clauses) -> bool | None:
        return self.allow(assumed, self._steps, self._broken(kept))

    def moves(self, assumed: Clauses) -> Iterator[tuple[Configuration, Configuration]]:
        """An example of each step."""
        return ((self.inside, self.outside) for step in self._each_step if self.allow(assumed, step))

    def allow(self, assumed: Clauses, *facts: Formula) -> bool | None:
        return self._effort.check(*facts, *map(self._switch, assumed))

    @property
    def inside(self) -> Configuration:
        """Where the last failure or step was."""
        return configuration_in(self._effort.solver.model(), self._relation.now)

    @property
    def outside(self) -> Configuration:
        """Where the last start or step got to."""
        return configuration_in(self._effort.solver.model(), self._next)

    def used(self, assumed: Clauses) -> list[Term]:
        """Those of `assumed` that the last "no" needed."""
        core = {switch.get_id() for switch in self._effort.solver.unsat_core()}
        return [clause for clause in assumed if self._switch(clause).get_id() in core]

    def _switch(self, clause: Term) -> Formula:
        if clause not in self._switches:
            self._switches[clause] = self._named(self._before.holds(clause))
        return self._switches[clause]

    def _broken(self, clauses: Clauses) -> Formula:
        return self._named(z3.Not(self._relation.all(map(self._after, clauses))))

    def _named(self, formula: Formula) -> Formula:
        name = z3.FreshBool("on", self._relation.context)
        self._effort.solver.add(z3.Implies(name, formula))
        return name
