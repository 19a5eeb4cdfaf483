"""The product of an observer with a kept graph is the very space that a search finds."""

from random import Random

import pytest

from machine_strategies import DesignMaker
from rebut import api
from rebut.behaviour import exploration, questions
from rebut.behaviour.reductions import sharing
from rebut.explore.limits import Limits
from rebut.explore.products import product
from rebut.explore.search import Search
from rebut.model.lowering.observers import observe
from reducing import CrowdMaker, machines_of, seeds

LIMITS = Limits(max_states=120, engine="explicit")
KINDS = ("eventually", "at most 1", "at most 0", "fired(first) leadsto", "received(go) precedes", "never")


def whole(space):
    edges, count = space.edges, len(space)
    return (
        [space.configurations[number] for number in range(count)],
        [array.tolist() for array in (space.parents, edges.offsets, edges.targets)],
        [space.labels[number] for number in edges.labels],
        (space.initial, space.expanded, space.transitions, space.first_use, space.stop),
    )


@pytest.mark.parametrize("seed", seeds(8))
def test_sharing_changes_no_space_and_no_report(seed, monkeypatch):
    random = Random(seed)
    machines = machines_of(
        DesignMaker(random, KINDS).design().text if seed % 4 else CrowdMaker(random).text()
    )
    [machine] = machines.all
    own = Search(machine.system, LIMITS, keep_edges=True).run()
    for goal in (claim.goals[0] for claim in machine.claims if not own.stop):
        observed = observe(machine.chart, machine.system, goal)
        if made := product(own, observed, goal.watches, LIMITS.max_states):
            assert whole(made) == whole(Search(observed.system, LIMITS, keep_edges=True).run())
    shared = questions.check(machines, None, None, LIMITS)
    monkeypatch.setattr(sharing.Sharing, "_graph", None)
    assert shared == questions.check(machines, None, None, LIMITS)


def test_many_observers_take_two_searches(monkeypatch):
    searched = []
    monkeypatch.setattr(exploration, "Search", lambda *given: searched.append(given) or Search(*given))
    design = """system S {
      machine W[i: 0..2] { initial state a; state b; final state c; up: a -> b; b -> c }
      claim ENDS for i in 0..2: eventually W[i].c
      claim ONCE for i in 0..2: at most 1 fired(W[i].up)
      claim ORDER for i in 0..2: W[i].b precedes W[i].c
    }"""
    assert api.check(source=design).verdict == "pass"
    assert len(searched) == 2
