"""The symbolic engine gives the reports that enumeration gives, and takes over where that cannot finish.

`REBUT_SYMBOLIC_SEEDS=500` tries more random designs than the usual few.
"""

import json
import os
import re
from pathlib import Path
from random import Random

import pytest

from contest import FOLDER, answers, expected_answers, nets
from machine_strategies import DesignMaker
from oracle.designs import random_design
from rebut import api
from rebut.behaviour import engines, exploration, stuck
from rebut.explore.symbolic import diagrams, paths, space
from rebut.explore.symbolic.relations import Edges
from rebut.explore.symbolic.space import FULL_EFFORT
from rebut.render.phrases import extent, postscript

FIXTURES = Path(__file__).parents[2] / "fixtures"
SEEDS = range(int(os.environ.get("REBUT_SYMBOLIC_SEEDS", "3")))
TWO_PHASE = (FIXTURES / "cases" / "two_phase.rebut").read_text()


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(space, "FULL_EFFORT", FULL_EFFORT._replace(cache=1 << 14))
    monkeypatch.setattr(exploration, "GLANCE", 300)
    monkeypatch.setattr(engines, "MIDDLING", 600)
    monkeypatch.setattr(stuck, "MOST_TRAPS_TRIED", 300)  # past it, the engines try different ones


def two_phase(managers, more=""):
    return TWO_PHASE.replace("const N = 3", f"const N = {managers}\n{more}")


def comparable(report):
    """Findings, and the names in a sentence, come in the order in which each engine meets them."""

    def unordered(data):
        if isinstance(data, dict):
            return {key: item if key == "witness" else unordered(item) for key, item in data.items()}
        if isinstance(data, list):
            return sorted(map(unordered, data), key=json.dumps)
        return sorted(re.findall(r"\w+", data)) if isinstance(data, str) else data

    data = report.to_json()
    for machine in data["machines"]:
        machine.pop("engine", None)
    for finding in data.get("findings", []):
        if finding["code"] == "machine.guard_undetermined":
            del finding["location"]  # of the first unknown that was met
    return unordered(data)


def assert_engines_agree(ask, most=300, **question):
    listed = ask(**question, max_states=most)
    if any(machine.stopped for machine in listed.machines):
        return
    symbolic = ask(**question, engine="symbolic")
    assert {machine.engine for machine in symbolic.machines} == {"symbolic"}
    assert comparable(symbolic) == comparable(listed)


@pytest.mark.parametrize("file", sorted((FIXTURES / "semantics").glob("*.rebut")), ids=lambda file: file.stem)
def test_the_engines_agree_on_each_construct(file):
    assert_engines_agree(api.check, path=file.name, root=file.parent)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_engines_agree_on_random_machines(seed):
    design = DesignMaker(Random(seed)).design()
    assert_engines_agree(api.reach, source=design.text)
    assert_engines_agree(api.check, source=design.text)
    assert_engines_agree(api.recovery, source=design.text, expr=design.condition)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_engines_agree_under_scopes_faults_and_fairness(seed):
    assert_engines_agree(api.check, most=100_000, source=str(random_design(seed, claims=6)))


def test_the_engines_agree_on_every_kind_of_flaw():
    design = """machine M {
      var n: 0..1 = 0
      event go
      initial state a
      state stuck, ping, pong, spin, unseen
      a -> stuck on go
      a -> ping on go
      a -> spin when unknown("late")
      ping -> pong
      pong -> ping
      a -> spin on go
      urgent spin -> spin
      unseen -> a
      action count when a { n += 1 }
    }"""
    assert_engines_agree(api.reach, source=design)
    found = {finding.code for finding in api.reach(source=design, engine="symbolic").findings}
    kinds = ("range", "deadlock", "trap", "livelock", "choice", "guard_undetermined")
    assert found == {f"machine.{kind}" for kind in kinds}


def test_auto_turns_symbolic_where_enumeration_would_not_finish():
    report = api.check(source=two_phase(10))
    (machine,) = report.machines
    assert (machine.engine, machine.exhaustive, machine.states) == ("symbolic", True, 6**10 + 4**10 + 2**10)
    assert [claim.verdict.value for claim in report.claims] == ["pass", "covered"]
    assert "symbolically" in extent(machine)


def test_an_array_that_starts_at_any_value_is_counted():
    design = "machine M { var a: array[0..69] of bool = any; action flip { a[0] = not a[0] } }"
    assert api.reach(source=design, engine="symbolic").machines[0].states == 2**70


def test_an_observer_of_every_variable_does_not_spoil_the_order(monkeypatch):
    monkeypatch.setattr(space, "FULL_EFFORT", space.FULL_EFFORT._replace(work=5_000_000))
    claim = "never any(rm[r] == aborted for r in RM) after any(rm[r] == committed for r in RM)"
    report = api.check(source=two_phase(10), claim=claim, engine="symbolic")
    assert (report.verdict.value, report.machines[0].engine) == ("pass", "symbolic")


def test_auto_enumerates_what_it_can():
    (machine,) = api.reach(source=two_phase(4, "var idle: 0..1000000 = 0")).machines
    assert (machine.engine, machine.states) == (None, 1568)


def test_a_given_limit_on_states_means_enumeration():
    report = api.reach(source=two_phase(12), max_states=400)
    assert (report.verdict.value, report.machines[0].engine) == ("inconclusive", None)


def test_a_witness_that_may_not_be_shortest_says_so(monkeypatch):
    def witness():
        return api.check(source=two_phase(3), claim="COMMITS", engine="symbolic").claims[0].witness

    assert (witness().shortest, len(witness().steps)) == (None, 10)
    monkeypatch.setattr(paths, "WORK_FOR_A_SHORTEST_RUN", 0)
    assert (witness().shortest, postscript(witness())) == (False, "there may be a shorter run")
    assert witness().steps[-1].step.startswith("obeyCommit")


@pytest.mark.parametrize("limit", ["work", "nodes", "variables"])
def test_enumeration_answers_when_the_diagrams_blow_up(monkeypatch, limit):
    if limit == "variables":
        monkeypatch.setattr(diagrams, "MOST_VARIABLES", 4)
    else:
        monkeypatch.setattr(space, "FULL_EFFORT", space.FULL_EFFORT._replace(**{limit: 200}))
    assert api.check(source=two_phase(3), engine="symbolic") == api.check(source=two_phase(3))


def test_reach_names_what_it_could_not_look_for(monkeypatch):
    def out_of_memory(*_):
        raise MemoryError

    monkeypatch.setattr(Edges, "backward", out_of_memory)
    report = api.reach(source=two_phase(3), engine="symbolic")
    assert report.verdict.value == "inconclusive"
    assert [finding.message for finding in report.findings] == [
        "The search of TwoPhase for traps stopped at the memory limit."
    ]


@pytest.mark.skipif(not nets(), reason="the corpus is not at ../shared/corpus")
@pytest.mark.parametrize("net", ["CircularTrains-PT-012.pnml", "FMS-PT-00002.pnml"])
def test_nets_get_the_answers_of_the_contest(net):
    report = api.reach(net, root=FOLDER, engine="symbolic").to_json()
    assert (answers(report), report["machines"][0]["engine"]) == (expected_answers(net), "symbolic")
