"""Mistakes that published model checkers have made."""

from dataclasses import replace
from itertools import pairwise

import pytest

from answers import codes, names, verdict, witness
from rebut import api
from rebut.behaviour import liveness


@pytest.mark.parametrize("order", [1, -1])
def test_a_violation_is_found_where_it_joins_a_path_that_has_none(order):
    ways = ["start -> paid; paid -> shipped", "start -> free; free -> gift; gift -> shipped"][::order]
    design = f"machine M {{ initial state start; state paid, free, gift, shipped; {'; '.join(ways)} }}"
    for claim in ("eventually paid", "paid precedes shipped"):
        assert verdict(design, claim) == "fail"
        assert names(witness(design, claim).steps) == ["start->free", "free->gift", "gift->shipped"]


def test_a_violation_is_found_on_a_cycle_although_every_ending_is_good():
    design = "machine M { initial state a; state b; final state done; a -> b; b -> a; b -> done }"
    lasso = witness(design, "eventually done")
    assert sorted(names(lasso.steps[lasso.loop_from :])) == ["a->b", "b->a"]


def test_a_violation_is_found_on_the_edge_that_closes_a_cycle():
    design = "machine M { initial state a; state b; a -> b; b -> a }"
    assert names(witness(design, "at most 1 a").steps) == ["a->b", "b->a"]


def test_a_cycle_is_unfair_although_its_component_takes_the_fair_step():
    design = """
    machine M {
      initial state a
      state b, served
      a -> b; b -> a; served -> a
      serve: b -> served
      assume strongly fair serve
    }"""
    assert verdict(design, "a leadsto served") == "pass"


def test_a_cycle_is_fair_although_its_component_starves_the_fair_step():
    design = """
    machine M {
      initial state a
      state b, door
      final state out
      a -> b; b -> a; b -> door; door -> a
      leave: door -> out
      assume strongly fair leave
    }"""
    lasso = witness(design, "eventually out")
    assert sorted(names(lasso.steps[lasso.loop_from :])) == ["a->b", "b->a"]


def test_a_self_loop_does_not_make_contradictory_claims_pass():
    design = "machine M { initial state a; state b; spin: a -> a; go: a -> b; b -> b }"
    assert (verdict(design, "eventually b"), verdict(design, "never b")) == ("fail", "fail")
    lasso = witness(design, "eventually b")
    assert (names(lasso.steps), lasso.loop_from) == (["spin"], 0)


EIGHT = """
machine M {
  initial state start
  state hub, left, far, right, never_there
  start -> hub; hub -> left; left -> far; far -> hub; hub -> right; right -> hub
  never_there -> hub
  assume strongly fair hub->left, hub->right
}"""


def test_a_lasso_that_must_serve_two_branches_uses_only_edges_that_exist():
    lasso = witness(EIGHT, "eventually never_there")
    visited = ["start", *(step.state[0] for step in lasso.steps)]
    assert names(lasso.steps) == [f"{a}->{b}" for a, b in pairwise(visited)]
    assert all(f"{a} -> {b}" in EIGHT for a, b in pairwise(visited))
    assert visited[lasso.loop_from] == visited[-1]
    assert {"left", "right"} <= set(visited[lasso.loop_from :])


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [(lambda hops: hops[:1] + hops[2:], "does not replay"), (lambda hops: hops[:-1], "does not close")],
)
def test_a_lasso_that_is_no_run_is_never_published(monkeypatch, spoil, complaint):
    close = liveness._close

    def close_badly(*arguments):
        lasso = close(*arguments)
        return replace(lasso, hops=spoil(lasso.hops))

    monkeypatch.setattr(liveness, "_close", close_badly)
    with pytest.raises(AssertionError, match=complaint):
        witness(EIGHT, "eventually never_there")


@pytest.mark.parametrize(("type_", "options"), [("bound 0..3", {}), ("int", {"max_states": 4})])
def test_a_bound_is_not_a_deadlock_a_trap_or_the_end_of_a_run(type_, options):
    design = f"""
    machine M {{
      var n: {type_} = 0
      initial state counting
      final state done
      action count when n < 9 {{ n += 1 }}
      counting -> done when n == 9
    }}"""
    assert not {"machine.deadlock", "machine.trap"} & set(codes(api.reach(source=design, **options)))
    assert verdict(design, "eventually done", **options) == "inconclusive"
    assert verdict(design, "recovery done", **options) == "inconclusive"
