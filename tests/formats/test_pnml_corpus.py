"""Nets of the Model Checking Contest, held to its answers. The largest are in benchmarks/nets.py."""

import pytest

from contest import FOLDER, answers, expected_answers, nets
from corpus import CORPUS
from rebut import api

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the corpus is not at ../shared/corpus")

QUICK = 1_000_000


@pytest.mark.parametrize("net", [net for net, states in nets().items() if states <= QUICK])
def test_a_net_gives_the_contests_answers(net):
    assert answers(api.reach(net, root=FOLDER).to_json()) == expected_answers(net)


@pytest.mark.parametrize("net", [net for net, states in nets().items() if states > QUICK])
def test_a_net_that_is_cut_short_is_inconclusive(net):
    report = api.reach(net, root=FOLDER, max_states=20_000).to_json()
    assert (report["verdict"], report["machines"][0]["exhaustive"]) == ("inconclusive", False)
    assert not answers(report)["dead_transition"]
    assert answers(report)["deadlock"] <= expected_answers(net)["deadlock"]


@pytest.mark.parametrize("net", ["running-example.pnml", "receipt.pnml", "receipt_imf_prom.pnml"])
def test_a_mined_workflow_net_runs_to_its_end_and_uses_every_transition(net):
    found = answers(api.reach(net, root=CORPUS / "eventlog").to_json())
    assert not found["deadlock"] and not found["dead_transition"]
