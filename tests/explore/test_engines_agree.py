"""The interpreter judges the native search, on transition systems that no design need lower to."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spaces import ENGINES, contents, search
from system_strategies import systems_with_conditions

pytest.importorskip("llvmlite")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(systems_with_conditions(), st.lists(st.integers(1, 60), max_size=2), st.booleans())
def test_both_engines_give_the_same_space_at_every_stop(case, pauses, keep_edges):
    system, conditions = case
    searches = [search(system, engine, keep_edges, max_states=120) for engine in ENGINES]
    stops = [[each.run(limit) for each in searches] for limit in [*pauses, None]]

    assert list(searches[1].start_halts) == list(searches[0].start_halts)
    for plain, native in stops:  # only now, to show that going further left the earlier spaces whole
        assert contents(native) == contents(plain)
    plain, native = (space.configurations for space in stops[-1])
    assert type(native) is not type(plain)
    for slot in system.slots:
        assert native.column(slot).tolist() == plain.column(slot).tolist()
    for condition in conditions:
        assert native.truth(condition).tolist() == plain.truth(condition).tolist()
