"""Passes and walks over a state graph, held to networkx and to their definitions."""

import random
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from rebut.explore import graphs, watch
from rebut.explore.limits import Limits
from rebut.explore.space import NOWHERE, Edges, Space, Stop
from rebut.explore.watch import Stopped
from rebut.model.marks import Halt
from rebut.model.system import Label, Step

LABELS = [*(Label(Step(name, ())) for name in "abcde"), Label(Step("halts", ()), (Halt("range", ""),))]


def random_case(seed, limits):
    """Loops, repeated edges, halts, dead ends and a frontier; with most edges leading on, or not."""
    chance = random.Random(seed)
    size = chance.randint(1, 40)
    expanded, back = chance.choice([size, size, chance.randint(0, size)]), chance.choice([0, 2, size])
    edges = [
        (source, label, chance.randrange(max(0, source - back), size) if label < 5 else NOWHERE)
        for source in range(expanded)
        for label in chance.choices(range(6), k=chance.randint(0, 4))
    ]
    sources, labels, targets = np.array(edges, np.int32).reshape(-1, 3).T.copy()
    stored = Edges(
        np.searchsorted(sources, np.arange(expanded + 1)), targets, labels.astype(f"u{1 + seed % 2}")
    )
    space = Space(None, range(size), None, 1, expanded, 0, LABELS, {}, stored, None)
    graph = graphs.StateGraph(space, limits)
    kept = graph.edges(lambda label: seed % 3 == 0 or chance.random() < 0.8)
    some, others = (np.array([chance.random() < share for _ in range(size)]) for share in (0.1, 0.6))
    chosen = [(number, *edge) for number, edge in enumerate(edges) if kept[number]]
    return SimpleNamespace(graph=graph, kept=kept, chosen=chosen, some=some, others=others)


def members(mask):
    return set(np.flatnonzero(mask).tolist())


@pytest.fixture(autouse=True)
def every_graph_is_large(monkeypatch):
    monkeypatch.setattr(graphs, "LARGE", 0)
    monkeypatch.setattr(watch, "WATCHED", 0)
    monkeypatch.setattr(graphs, "STRETCH", 7)


@pytest.fixture(params=["interpreter", "native"])
def limits(request, monkeypatch):
    if request.param == "native":
        pytest.importorskip("llvmlite")
        monkeypatch.setattr("rebut.explore.native.walks.FUEL", 5)
    return Limits(runner=request.param)


def test_walks_agree_with_networkx(limits):
    for seed in range(200):
        case = random_case(seed, limits)
        graph, some, peer = case.graph, members(case.some), nx.DiGraph()
        peer.add_nodes_from(range(graph.size))
        peer.add_edges_from((source, target) for _, source, _, target in case.chosen if target != NOWHERE)

        components, cyclic = graph.cycles(case.kept)
        for component in nx.strongly_connected_components(peer):
            assert members(components == components[min(component)]) == component
        assert members(cyclic) == {
            edge for edge, source, _, end in case.chosen if end != NOWHERE and nx.has_path(peer, end, source)
        }
        assert members(graph.forward(case.some, case.kept)) == some.union(
            *(nx.descendants(peer, one) for one in some)
        )
        assert members(graph.backward(case.some, case.kept)) == some.union(
            *(nx.ancestors(peer, one) for one in some)
        )
        lengths = [far for one, far in nx.single_source_shortest_path_length(peer, 0).items() if one in some]
        path = graph.path(graph.only(0), case.some, case.kept)
        assert (path and len(path[1])) == min(lengths, default=None)
        assert path == random_case(seed, Limits(runner="interpreter")).graph.path(
            graph.only(0), case.some, case.kept
        )


def test_passes_agree_with_their_definitions(limits):
    contests = [[{LABELS[0], LABELS[1]}, {LABELS[2]}], [{LABELS[3]}, {LABELS[4]}]]
    for seed in range(100):
        case = random_case(seed, limits)
        graph, kept, chosen, region = case.graph, case.kept, case.chosen, members(case.others)
        leaving = {edge for edge, source, _, _ in chosen if source in region}
        entering = {edge for edge, _, _, target in chosen if target in region}
        assert members(graph.leaving(case.others, kept)) == leaving
        assert members(graph.entering(case.others, kept)) == entering
        assert members(graph.among(case.others, kept)) == leaving & entering
        assert members(graph.left_by(kept)) == {source for _, source, _, _ in chosen}
        kinds = [LABELS[first:last] for first in (0, 2) for last in range(7)]
        assert list(map(members, graph.left_by_each(kept, [kind.__contains__ for kind in kinds]))) == [
            {source for _, source, label, _ in chosen if LABELS[label] in kind} for kind in kinds
        ]
        assert graph.labels_on(kept) == {LABELS[label] for _, _, label, _ in chosen}
        offers = [set(map(graph.label, graph.edges_from(source))) for source in range(graph.size)]
        assert graph.contested(contests).tolist() == [
            any(all(side & offered for side in contest) for contest in contests) for offered in offers
        ]


@pytest.mark.parametrize(
    "work",
    [
        lambda case: case.graph.components(case.kept),
        lambda case: case.graph.backward(case.some, case.kept),
        lambda case: case.graph.among(case.others),
    ],
    ids=["components", "backward", "among"],
)
def test_work_on_a_large_graph_stops_once_its_grace_is_over(work, limits, monkeypatch):
    monkeypatch.setattr(watch, "GRACE", -1)
    with pytest.raises(Stopped) as stopped:
        work(random_case(0, Limits(deadline=0, runner=limits.runner)))
    assert stopped.value.stop is Stop.TIME
