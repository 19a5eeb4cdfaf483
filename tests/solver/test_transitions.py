"""The interpreter judges the formulas of a step, on transition systems that no design need lower to."""

import os
from random import Random

import pytest
import z3

from rebut.explore import interpreter
from rebut.model.terms import TOO_LARGE
from rebut.solver.transitions import Relation, configuration_in
from spaces import search
from system_strategies import SystemMaker

SEEDS = int(os.environ.get("REBUT_SOLVER_SEEDS", "8"))


def by_the_interpreter(successors, doubtful):
    edges = (one for one in successors if doubtful or not one.label.doubts)
    return {(label.step.name, after if after is not None else label.halt) for label, after, _ in edges}


def by_the_solver(relation, effects, configuration):
    found, solver = set(), z3.SimpleSolver(ctx=relation.context)
    solver.add(*(a == b for a, b in zip(relation.now, relation.constants(configuration), strict=True)))
    for effect in effects:
        name, others = effect.step.name, []
        found |= {(name, halt) for halt, where in effect.halts.items() if solver.check(where) == z3.sat}
        while solver.check(effect.taken, *others) == z3.sat:
            after = configuration_in(solver.model(), effect.after)
            found.add((name, after))
            others.append(z3.Not(relation.leads(effect, relation.constants(after))))
    return found


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_step_has_the_same_outcomes(seed):
    system, _ = SystemMaker(Random(seed)).with_conditions()
    seen = search(system, "interpreter", max_states=30).run().configurations
    doubtful = seed % 2 == 0
    relation = Relation(system, doubtful)
    cases = [([relation.start], system.blank, list(interpreter.initial(system)))]
    cases += [(relation.steps, one, list(interpreter.successors(system, one))) for one in list(seen)[::10]]

    for effects, configuration, successors in cases:
        if all(one.label.halt is not TOO_LARGE for one in successors):  # where the solver goes on
            assert by_the_solver(relation, effects, configuration) == by_the_interpreter(successors, doubtful)
