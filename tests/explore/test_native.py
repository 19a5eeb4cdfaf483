"""What generated systems are too small to meet: full batches, many words and repeated widening."""

import itertools

import pytest

from rebut.explore.space import UNDEFINED, Stop
from rebut.model import terms as t
from rebut.model.marks import Doubt, Fired
from rebut.model.programs import Assign, Assume, Branch, Memory, Note, Pick
from rebut.model.system import Rank, Step
from spaces import ENGINES, contents, search, system_of, unbounded

pytest.importorskip("llvmlite")


def agreed(system, **limits):
    plain, native = (search(system, engine, **limits).run() for engine in ENGINES)
    assert contents(native) == contents(plain)
    return native


def bytes_in_state(space):
    return space.configurations._rows[0].nbytes


def test_one_configuration_may_have_more_edges_than_a_batch_holds():
    memory = Memory()
    x, pick = memory.slot("x", 0, 5000), memory.local(1, 5000)
    system = system_of(memory, [Assume(t.apply("<", x, 2)), Pick(pick), Assign(x, pick)])
    assert agreed(system).transitions == 10_000
    assert agreed(system, max_states=3000).expanded == 0


def test_steps_and_ranks_span_several_compiled_functions():
    memory = Memory()
    x = memory.slot("x", 0, 400)
    doubtful = (Assume(t.apply("==", x, 7)), Assume(t.Unknown(Doubt("ready"))))
    sure = (Assume(t.apply("==", x, 9)), Assign(x, t.Const(400)))
    urgent = [Step("urgent", body, rank=Rank.URGENT) for body in [doubtful] * 130 + [sure]]
    moves = [[Assume(t.apply("<", x, 12)), Assign(x, t.Const(value))] for value in range(300)]
    assert len(agreed(system_of(memory, *urgent, *moves))) == 301


@pytest.mark.parametrize(("names", "width"), [("abcdefgh", 1), ("abcdefghi", 2)])
def test_a_label_holds_each_combination_of_marks_in_as_few_bytes_as_will_do(names, width):
    memory = Memory()
    coin = memory.local()
    flips = [part for name in names for part in (Pick(coin), Branch(coin, (Note(Fired(name)),)))]
    space = agreed(system_of(memory, flips))
    assert (len(space.labels), space.edges.labels.itemsize) == (2 ** len(names), width)


def test_a_local_starts_at_zero_in_every_run_even_if_the_guard_read_it():
    memory = Memory()
    x, pick, seen = memory.slot("x", 0, 1), memory.local(0, 3), memory.local()
    body = [Assume(t.negate(seen)), Pick(pick), Assign(x, seen), Assign(seen, t.TRUE)]
    assert len(agreed(system_of(memory, body))) == 1


@pytest.mark.parametrize("stride", [1, -1, 1000, -(2**53), 2**61])
def test_an_int_widens_as_far_as_it_goes(stride):
    memory = Memory()
    x, flag = unbounded(memory, "x"), memory.slot("flag")
    system = system_of(memory, [Assign(x, t.apply("+", x, stride))], [Assign(flag, t.negate(flag))])
    values = agreed(system, max_states=1200).configurations.column(x)
    assert abs(values).max() >= min(500, t.INT_LIMIT // abs(stride)) * abs(stride)


def test_counters_that_grow_in_turn_keep_their_values_through_each_widening():
    memory = Memory()
    turn, counters = memory.slot("turn", 0, 40), [unbounded(memory, f"c{n}") for n in range(40)]
    steps = []
    for number, counter in enumerate(counters):
        mine, grown = Assume(t.apply("==", turn, number)), t.apply("-", t.apply("*", counter, -9), 1)
        steps.append([mine, Assign(counter, grown), Assign(turn, t.Const((number + 1) % 40))])
    assert agreed(system_of(memory, *steps), max_states=100).stop == Stop.STATES


def test_500_places_with_a_token_at_most_take_a_bit_each():
    memory = Memory()
    places = [unbounded(memory, f"p{number}") for number in range(500)]
    moves = [
        [Assume(here), Assign(here, t.apply("-", here, 1)), Assign(there, t.apply("+", there, 1))]
        for here, there in itertools.pairwise(places)
    ]
    space = search(system_of(memory, *moves, start=[Assign(places[0], t.TRUE)]), "native").run()
    assert (len(space), bytes_in_state(space)) == (500, 64)


@pytest.mark.parametrize("operator", ["//", "%", "*"])
def test_arithmetic_is_pythons(operator):
    values = [-t.INT_LIMIT, -(2**32), -7, -2, -1, 1, 2, 7, 2**31, 2**32, t.INT_LIMIT]
    memory = Memory()
    a, b, result = (unbounded(memory, name) for name in ("a", "b", "result"))
    pick, options = memory.local(0, len(values) - 1), [t.Const(value) for value in values]
    start = [Pick(pick), Assign(a, t.select(pick, options)), Pick(pick), Assign(b, t.select(pick, options))]
    space = agreed(system_of(memory, [Assign(result, t.apply(operator, a, b))], start=start))

    exact = [t.OPERATORS[operator](*pair) for pair in itertools.product(values, repeat=2)]
    truths = space.configurations.truth(t.apply(">", t.apply(operator, a, b), 0))[: space.initial]
    assert truths.tolist() == [UNDEFINED if abs(value) > t.INT_LIMIT else value > 0 for value in exact]


def test_optimised_conditions_agree_with_the_interpreter(monkeypatch):
    monkeypatch.setattr("rebut.explore.native.configurations.WORTH_OPTIMISING", 0)
    monkeypatch.setattr("rebut.explore.native.configurations.AT_ONCE", 16)
    memory = Memory()
    x = memory.slot("x", -20, 20)
    space = agreed(system_of(memory, start=[Pick(pick := memory.local(-20, 20)), Assign(x, pick)]))
    condition = t.apply("==", t.apply("%", t.within(x, -9, 9, t.TOO_LARGE), -4), -1)
    expected = [value % -4 == -1 if abs(value) <= 9 else UNDEFINED for value in range(-20, 21)]
    assert space.configurations.truth(condition).tolist() == expected
