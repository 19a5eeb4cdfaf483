"""Rebut and the naive oracle agree on random systems, and every witness is a run that shows its point.

`REBUT_ORACLE_SEEDS=5000` tries more designs than the usual few.
"""

import os
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from oracle.designs import PROPERTIES, SCOPES, random_design
from oracle.semantics import TIME, Semantics
from oracle.verdicts import Judge, distances, stuck
from rebut import api
from rebut.behaviour import exploration
from rebut.explore import graphs

SEEDS = range(int(os.environ.get("REBUT_ORACLE_SEEDS", "70")))


def replay(semantics, witness):
    """The start and the steps of a witness, and where its loop begins, with time one tick at a step."""
    x = witness.initial.values["x"] if witness.initial else 0
    [start] = [at for at in semantics.starts if at["x"] == x]
    at, steps, loop_from = start, [], None
    for index, told in enumerate(witness.steps):
        if index == witness.loop_from:
            loop_from = len(steps)
        before = at
        for _ in range(int(told.elapsed.removesuffix("s")) // semantics.tick if told.step == TIME else 1):
            [step] = [step for step in semantics.steps(at) if step.name == told.step]
            steps.append(step)
            at = step.target
        assert (told.event, told.fault) == (step.event, step.fault)
        assert told.changed == {name: at[name] for name in "xy" if at[name] != before[name]}
        assert all(semantics.holds(state, at) for state in told.state)
    return start, steps, loop_from


def follow(judge, start, steps):
    nodes = [node for node in judge.starts if node.at == start]
    for step in steps:
        nodes.append(dict(judge.moves(nodes[-1]))[step])
    return nodes


def assert_refutes(judge, witness):
    start, steps, loop_from = replay(judge.semantics, witness)
    assert not any(step.doubtful for step in steps)
    last = follow(judge, start, steps)[-1]
    if judge.claim.kind == "recovery":
        assert judge.is_stranded(last.at)
    elif loop_from is not None:
        loop = steps[loop_from:]
        assert last.at == follow(judge, start, steps[:loop_from])[-1].at
        assert judge.is_fair([step.target for step in loop], loop, surely=True)
        lap = follow(judge, start, steps + loop)[-len(loop) :]
        assert all(node.monitor.owes or node.monitor.broken for node in lap)
    elif last.monitor.broken:
        assert len(witness.steps) <= judge.shortest_breach()  # shorter only by merging ticks
    else:
        assert last.monitor.owes
        assert not judge.owed(last.at, surely=True)


def witness_of(result, findings):
    [finding] = [finding for finding in findings if finding.invariant == result.id]
    return finding.witness


def cut_sets(judge, result):
    return judge.cut_sets(result.cut_set_order or len(judge.semantics.faults))


def assert_agrees(judge, result, findings):
    assert result.verdict.value == judge.verdict
    if result.verdict.value == "covered":
        assert_refutes(judge, result.witness)
    if result.verdict.value != "fail":
        return
    assert_refutes(judge, witness_of(result, findings))
    if result.modality or judge.claim.kind in ("always", "never", "at most", "precedes"):
        assert result.modality == judge.modality()
    assert sorted(map(sorted, result.cut_sets)) == cut_sets(judge, result)


@cache
def judged(seed):
    """A design, and a judge for each of its claims. Of the many vacuous ones that chance gives, one stays."""
    design = random_design(seed)
    semantics = Semantics(design)
    judges = [Judge(semantics, claim) for claim in design.claims]
    vacuous = [judge for judge in judges if judge.verdict == "vacuous"]
    judges = [judge for judge in judges if judge not in vacuous[1:]]
    semantics.design = replace(design, claims=tuple(judge.claim for judge in judges))
    return semantics, judges


def checked(seed, **options):
    """Each claim's judge, with Rebut's result and findings. A test that fails shows what this prints."""
    semantics, judges = judged(seed)
    print(semantics.design)
    report = api.check(source=str(semantics.design), **options)
    assert len(report.claims) == len(judges), report.summary
    for judge, result in zip(judges, report.claims, strict=True):
        print(result)
        yield judge, result, report.findings


@pytest.mark.parametrize("seed", SEEDS)
def test_claims_get_the_verdicts_of_the_oracle(seed):
    for judge, result, findings in checked(seed):
        assert_agrees(judge, result, findings)


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_so_do_they_on_the_paths_meant_for_large_spaces(seed, monkeypatch):
    monkeypatch.setattr(graphs, "LARGE", 0)
    monkeypatch.setattr(exploration, "GLANCE", 1 + seed % 11)
    for judge, result, findings in checked(seed):
        assert_agrees(judge, result, findings)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_search_cut_short_says_less_but_nothing_false(seed):
    for judge, result, findings in checked(seed, max_states=1 + seed % 17):
        assert result.verdict.value in (judge.verdict, "inconclusive")
        if result.verdict.value == "fail":
            assert_refutes(judge, witness_of(result, findings))
            assert result.modality in (None, judge.modality())
            assert not result.cut_sets or sorted(map(sorted, result.cut_sets)) == cut_sets(judge, result)


@pytest.mark.parametrize("seed", SEEDS)
def test_reach_finds_what_the_oracle_finds(seed):
    semantics, _ = judged(seed)
    print(semantics.design)
    report = api.reach(source=str(semantics.design))
    whole = distances(semantics.starts, lambda at: [step.target for step in semantics.steps(at)])
    # Rebut may skip the ticks in which nothing can happen.
    assert report.machines[0].states in (range(1, len(whole) + 1) if semantics.tick else [len(whole)])
    for code, expected in zip(("machine.deadlock", "machine.trap"), stuck(semantics), strict=True):
        findings = [finding for finding in report.findings if finding.code == code]
        assert bool(findings) == bool(expected), code
        for finding in findings:
            start, steps, _ = replay(semantics, finding.witness)
            assert not any(step.doubtful for step in steps)
            assert (steps[-1].target if steps else start) in expected


def test_the_designs_call_for_every_verdict():
    judges = [judge for seed in SEEDS for judge in judged(seed)[1]]
    by_kind = Counter((judge.claim.kind, judge.verdict) for judge in judges)
    by_scope = Counter((judge.claim.scope, judge.verdict) for judge in judges)
    assert min(by_kind["cover", verdict] for verdict in ("covered", "not-covered", "inconclusive")) > 0
    for verdict in ("pass", "fail", "inconclusive"):
        assert min(by_kind[kind, verdict] for kind in PROPERTIES.keys() - {"cover"}) > 0
        assert min(by_scope[scope, verdict] for scope in SCOPES) > 0
