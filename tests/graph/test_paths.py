"""Paths among elements, held to networkx, and the way that calls flow."""

import random

import networkx as nx
import pytest

from graphs import compiled
from rebut.graph.paths import Calls, Paths, tangles

SYSTEM = """contract C
node A { consumes q: C; effect emit t }
node B { provides p: C { effect call x }; provides r: C { effect call y }; effect call z; consumes q: C }
node D { provides p: C { effect call w } }
node E { on t; effect call v }
edge B.p -> A.q; edge D.p -> B.q
route "GET /" -> A { effect clock }
route "GET /b" -> B
"""


def test_paths_agree_with_networkx():
    nodes = list(compiled("node A, B, C, D, E, F").graph.of_sort("Node"))
    for seed in range(60):
        chance = random.Random(seed)
        steps = {one: chance.sample(nodes, chance.randint(0, 2)) for one in nodes}
        paths, peer = Paths(steps), nx.DiGraph(steps)
        groups = [group for group in nx.strongly_connected_components(peer) if peer.subgraph(group).edges]
        assert set(paths.cycle_heads) == {min(group, key=lambda one: one.id) for group in groups}
        assert all(group in map(set, tangles(steps)) for group in groups)
        for _ in range(4):
            sides = [chance.sample(nodes, chance.randint(0, 3)) for _ in range(3)]
            starts, ends, avoided = sides
            inner = nx.DiGraph({one: steps[one] if one not in avoided else [] for one in nodes})
            inner.add_edges_from(("start", target) for one in starts for target in steps[one])
            inner.add_node("start")
            lengths = nx.single_source_shortest_path_length(inner, "start")
            least = min((lengths[one] for one in ends if one in lengths), default=None)
            asked = [side[0] if len(side) == 1 else side for side in sides]
            path = paths.shortest(*asked)
            assert (paths.exists(*asked), len(path) - 1 if path else None) == (least is not None, least)
            assert not path or (path[0] in starts and path[-1] in ends and nx.is_path(peer, path))


@pytest.fixture(scope="module")
def graph():
    return compiled(SYSTEM).graph


@pytest.mark.parametrize(
    ("start", "avoided", "reached"),
    [
        ("GET /", None, "clock t v w x z"),
        ("GET /b", None, "w x y z"),
        ("B.r", None, "w y z"),
        ("A", "B", "t v"),
        ("A", "A", ""),
    ],
)
def test_calls_flow_to_these_effects(graph, start, avoided, reached):
    calls, source, avoided = Calls(graph), graph.by_id[start], graph.by_id.get(avoided)
    for wrapped in (lambda one: one, lambda one: [one]):  # which are searched from opposite ends
        found = (one for one in graph.of_sort("Effect") if calls.exists(source, wrapped(one), avoided))
        assert sorted(one.name.split()[-1] for one in found) == reached.split()


def test_an_edge_that_is_written_backwards_still_carries_calls():
    graph = compiled(SYSTEM.replace("edge B.p -> A.q", "edge A.q -> B.p")).graph
    assert Calls(graph).exists(graph.by_id["A"], graph.by_id["B"])


def test_what_leads_to_an_element_is_found_backwards(graph):
    assert graph.by_id["GET /"] in Calls(graph).leading_to(graph.by_id["D"])


@pytest.mark.parametrize(("start", "end"), [("A", "B"), ("A", "D"), ("GET /b", "B.r")])
def test_a_call_to_a_port_reaches_its_node_and_one_to_a_node_its_ports(graph, start, end):
    calls, source, target = Calls(graph), graph.by_id[start], graph.by_id[end]
    assert calls.exists(source, target) and calls.exists(source, [target])
