"""The SCXML and XState files of the corpus, held to their answers."""

import json
import re

import pytest

from accounting import account
from rebut import api
from statecharts import (
    CORPUS,
    answers,
    as_text,
    scxml_outcome,
    scxml_tests,
    simulated,
    states_of,
    transition_lines,
)

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not at ../shared/corpus")

SCXML, XSTATE = scxml_tests(), answers("xstate")
AGAINST_THE_W3C = "more-parallel/test10b.scxml"


@pytest.mark.parametrize("name", sorted(SCXML.keys() - {AGAINST_THE_W3C}))
def test_an_scxml_test_is_never_wrong(name):
    file, answer = CORPUS / "scxml" / name, SCXML[name]
    outcome = scxml_outcome(name, answer)
    assert outcome == "right" if answer["tier"] in ("structure", "simple-data") else outcome != "wrong"
    assert account(file, lines := transition_lines(file)).total() == len(lines)
    if outcome == "doubtful" and answer.get("w3c"):
        doubted = api.cover(file.name, "pass", root=file.parent, max_states=500)
        assert doubted.verdict in ("covered", "inconclusive")
    if outcome != "refused":
        printed = api.simulate(source=as_text(file), events=[], max_states=500)
        assert printed.initial == simulated(file, [], max_states=500).initial


def test_the_one_script_that_contradicts_the_w3c_gets_the_w3cs_answer():
    """It expects a region that targets itself to stay in its parallel state. That is no compound state."""
    report = simulated(CORPUS / "scxml" / AGAINST_THE_W3C, ["t1"])
    assert report.steps[0].changed == {"x": 6}


def leaves(value, path=()):
    if isinstance(value, str):
        return [".".join((*path, value))]
    return [leaf for key, inner in value.items() for leaf in leaves(inner, (*path, key))] or [".".join(path)]


def with_guards_fixed(value, truth):
    """The same configuration without guards, or without the transitions that have one."""
    if isinstance(value, list):
        return [one for one in (with_guards_fixed(item, truth) for item in value) if one != []]
    if not isinstance(value, dict):
        return value
    if not truth and {"guard", "cond"} & value.keys():
        return []
    return {k: with_guards_fixed(v, truth) for k, v in value.items() if k not in ("guard", "cond")}


@pytest.mark.parametrize(
    ("name", "walk"), [(name, walk) for name, answer in XSTATE.items() for walk in answer.get("walks", [])]
)
def test_an_xstate_walk_matches(name, walk, tmp_path):
    file = CORPUS / "xstate" / name
    if walk["all_guards"] is not None:
        config = with_guards_fixed(json.loads(file.read_text("utf-8")), walk["all_guards"])
        (file := tmp_path / "fixed.json").write_text(json.dumps(config))
    report = simulated(file, [step["event"] for step in walk["steps"]])
    wanted = [walk["initial"], *(step["value"] for step in walk["steps"])]
    assert report.verdict == "pass"
    for found, value in zip(states_of(report), wanted, strict=True):
        assert len(found) == len(leaves(value))
        assert all(any(f".{leaf}".endswith(f".{state}") for leaf in leaves(value)) for state in found)


def edge_lines(file):
    """Found by giving every key of the raw text its line, and then walking plain JSON."""
    lines = file.read_text("utf-8").splitlines()
    keyed = (re.sub(r'"([^"]*)"(\s*):(?=[\s{\["])', rf'"\1@{n}"\2:', line) for n, line in enumerate(lines, 1))
    return list(edges_in(json.loads("\n".join(keyed))))


def edges_in(state):
    parts = {key.rpartition("@")[0]: (key, value) for key, value in state.items()}
    groups = [parts[key] for key in ("always", "onDone", "onError") if key in parts]
    groups += [pair for key in ("on", "after") if key in parts for pair in parts[key][1].items()]
    for key, value in groups:
        firsts = [next(iter(one)) for one in value] if isinstance(value, list) else []
        yield from [int(first.rpartition("@")[2]) - 1 for first in firsts] or [int(key.rpartition("@")[2])]
    actors = parts.get("invoke", ("", []))[1]
    for inner in [
        *(actors if isinstance(actors, list) else [actors]),
        *parts.get("states", ("", {}))[1].values(),
    ]:
        yield from edges_in(inner)


@pytest.mark.parametrize("name", XSTATE)
def test_an_xstate_file_loads_if_xstate_loads_it_and_loses_no_edge(name):
    file, loads = CORPUS / "xstate" / name, XSTATE[name]["loads"]
    tally = account(file, edge_lines(file))
    assert tally.total() and loads in (None, "refused" not in tally)
    if loads:
        original, printed = api.reach(file.name, root=file.parent), api.reach(source=as_text(file))
        assert printed.machines == original.machines
