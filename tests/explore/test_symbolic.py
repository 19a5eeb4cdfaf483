"""The symbolic search finds what the interpreter finds, on raw transition systems."""

import os
from itertools import pairwise, product
from random import Random

import pytest

from rebut.explore.limits import Limits
from rebut.explore.space import Stop
from rebut.explore.symbolic import paths
from rebut.explore.symbolic.diagrams import Budget, Diagrams, Effort
from rebut.explore.symbolic.space import is_seen_to_exceed, search
from rebut.explore.symbolic.words import Arithmetic
from rebut.explore.watch import Stopped
from rebut.model import terms as t
from rebut.model.programs import Assign, Assume, Memory, Pick
from spaces import search as enumerating
from spaces import system_of, unbounded
from system_strategies import SystemMaker

SYSTEMS = int(os.environ.get("REBUT_SYMBOLIC_SEEDS", "20"))


class NarrowSystemMaker(SystemMaker):
    """Few slots, and no large factors: the product of two wide values is beyond any diagram."""

    def __init__(self, random):
        super().__init__(random)
        del self.slots[6:]

    def number(self, depth):
        term = super().number(depth)
        return t.Const(term.value % 300) if isinstance(term, t.Const) and abs(term.value) > 300 else term


def as_set(sets, configurations):
    return sets.diagrams.any(map(sets.encoding.only, configurations))


@pytest.mark.parametrize("operator", t.OPERATORS)
def test_arithmetic_is_pythons(operator):
    diagrams = Diagrams(7, Budget(Effort(10**9, 1 << 16, 1 << 12), Limits()))
    arithmetic, bits = Arithmetic(diagrams), list(map(diagrams.variable, range(7)))
    left = arithmetic.add(arithmetic.unsigned(bits[:4]), arithmetic.constant(-9))
    right = arithmetic.add(arithmetic.unsigned(bits[4:]), arithmetic.constant(-3))
    result = arithmetic.calculate(operator, left, right)

    def value(word, assignment):
        digits = [bit.eval(enumerate(assignment)) for bit in word.bits]
        return sum(digit << place for place, digit in enumerate(digits)) - (digits[-1] << len(digits))

    for assignment in product([False, True], repeat=7):
        one, other, found = (value(word, assignment) for word in (left, right, result))
        if other or operator not in ("//", "%"):
            assert found == t.OPERATORS[operator](one, other)
            assert result.low <= found <= result.high


def test_both_engines_find_the_same_configurations_edges_and_marks():
    compared = 0
    for seed in range(SYSTEMS):
        system, conditions = NarrowSystemMaker(Random(seed)).with_conditions()
        listed = enumerating(system, "interpreter", max_states=60).run()
        if listed.stop or any(abs(value) > 300 for one in listed.configurations for value in one):
            continue
        sets, every = search(system, Limits()), listed.configurations
        compared += len(listed) > 1
        assert (sets.states, sets.transitions) == (len(listed), listed.transitions), seed
        assert sets.reached == as_set(sets, every), seed
        assert sets.initial == as_set(sets, every[: listed.initial]), seed
        marks = {(one.step, mark): runs for one in sets.steps for mark, runs in one.marks.items()}
        found = {pair for pair, runs in marks.items() if (runs & sets.reached).satisfiable()}
        assert found == {(label.step, mark) for label in listed.labels for mark in label.marks}, seed
        for condition in conditions:
            truths = list(zip(every, every.truth(condition), strict=True))
            for truth, where in ((1, sets.where), (2, sets.where_undefined)):
                assert where(condition) == as_set(sets, (one for one, its in truths if its == truth)), seed
    assert compared > SYSTEMS // 8


def counter(limit=None):
    memory = Memory()
    count = unbounded(memory, "count")
    guard = [] if limit is None else [Assume(t.apply(">", count, limit))]
    return system_of(memory, [*guard, Assign(count, t.apply("-", count, 1))])


def test_an_int_is_widened_until_it_has_room():
    assert search(counter(-100), Limits()).states == 101


def test_an_int_that_grows_for_ever_is_given_up():
    with pytest.raises(Stopped) as stopped:
        search(counter(), Limits())
    assert stopped.value.stop is Stop.WORK


def test_the_deadline_stops_a_search():
    with pytest.raises(Stopped) as stopped:
        search(counter(-100), Limits(deadline=0))
    assert stopped.value.stop is Stop.TIME


def free_cells(cells, high):
    """Each cell starts at any value, and may be copied to the next."""
    memory = Memory()
    slots, chosen = [memory.slot(f"v{n}", 0, high) for n in range(cells)], memory.local(0, high)
    copies = ([Assign(to, source)] for source, to in pairwise(slots))
    return system_of(
        memory, *copies, start=[one for slot in slots for one in (Pick(chosen), Assign(slot, chosen))]
    )


@pytest.mark.parametrize(("cells", "high"), [(45, 2), (3, 10**6)])
def test_counts_are_exact_past_what_a_float_holds(cells, high):
    sets = search(free_cells(cells, high), Limits())
    assert (sets.states, sets.transitions) == ((high + 1) ** cells, (cells - 1) * (high + 1) ** cells)


def test_a_space_exceeds_only_what_is_less_than_it():
    assert is_seen_to_exceed(80, free_cells(4, 2), Limits())
    assert not is_seen_to_exceed(81, free_cells(4, 2), Limits())


def test_a_run_goes_straight_to_choices_that_are_too_many_to_count_up_to():
    sets, wanted = search(free_cells(3, 10**6), Limits()), (999_999, 5, 777_777)
    assert paths.begin(sets, sets.starts, sets.encoding.only(wanted)) == wanted
