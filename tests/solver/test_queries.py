"""The interpreter judges the solver's reading of terms."""

import time
from random import Random

from rebut.explore.interpreter import Halted, Run
from rebut.model import terms as t
from rebut.model.programs import Memory
from rebut.solver.queries import Satisfiable, Undecided, Unsatisfiable, minimal_core, solve
from system_strategies import SystemMaker

memory = Memory()
X, Y, Z = (memory.slot(name, -1000, 1000) for name in "xyz")


def test_a_term_has_the_value_that_the_interpreter_gives_it_and_halts_where_that_does():
    outcomes = set()
    for seed in range(120):
        maker = SystemMaker(random := Random(seed))
        maker.locals, maker.doubts = [], []
        term = maker.number(3) if seed % 2 else maker.condition(3)
        values = tuple(random.randint(max(s.low, -20), max(s.low, min(s.high, 20))) for s in maker.slots)
        pinned = [t.apply("==", slot, value) for slot, value in zip(maker.slots, values, strict=True)]
        try:
            expected = Run(values, []).value(term)
        except Halted as halted:
            if halted.halt is not t.TOO_LARGE:
                assert isinstance(solve([*pinned, t.Apply("==", term, term)]), Unsatisfiable), seed
                outcomes.add("halts")
            continue
        assert isinstance(solve(pinned, unmet=t.Apply("==", term, t.Const(expected))), Unsatisfiable), seed
        outcomes.add("has a value")
    assert outcomes == {"halts", "has a value"}


def test_a_model_keeps_to_the_ranges():
    assert solve([t.apply(">", X, 999)]) == Satisfiable({X: 1000})
    assert solve([t.apply(">", X, 1000)]) == Unsatisfiable((0,))


def test_a_goal_that_is_undefined_somewhere_is_not_proved():
    index = t.within(X, 0, 1000, t.Halt("range", "no such index"))
    assert solve([t.apply(">=", X, -1)], unmet=t.apply(">=", index, -5)) == Satisfiable({X: -1})


def test_a_minimal_core_has_no_member_to_spare():
    conditions = [t.apply("<", X, Y), t.apply("<", Z, 7), t.apply("<", Y, 3), t.apply("<", X, 500)]
    assert minimal_core(conditions, unmet=t.apply("<", X, 2)) == Unsatisfiable((0, 2), is_minimal=True)


def test_too_little_work_or_time_decides_nothing():
    cubes = [t.apply("*", slot, t.apply("*", slot, slot)) for slot in (X, Y, Z)]
    fermat = [t.apply("==", t.apply("+", *cubes[:2]), cubes[2]), *(t.apply(">", s, 0) for s in (X, Y))]
    assert solve(fermat, work=100) == Undecided("the solver's limit on work")
    assert solve(fermat, time.monotonic() - 1) == Undecided("the time limit")
