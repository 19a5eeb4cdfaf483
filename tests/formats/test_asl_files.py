"""Definitions as files: their faults of shape, their two syntaxes, and the public corpus."""

import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

from accounting import account
from corpus import CORPUS
from rebut import api
from workflows import (
    ENDS,
    catch,
    choice,
    each_item,
    edge_lines,
    flow,
    parallel,
    retry,
    save,
    state,
    step,
    task,
    verdicts,
)

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures" / "formats" / "asl"
ASL = CORPUS / "asl"
needs_corpus = pytest.mark.skipif(not ASL.is_dir(), reason="the corpus is not at ../shared/corpus")


def reach(file):
    return api.reach(file.name, root=file.parent)


def test_the_fixtures_give_the_answers_that_the_docs_show():
    claims = {ENDS: "pass", "Charge precedes Ship": "pass", "at most 1 Charge": "fail"}
    claims |= {'cover "Large order?"': "covered", "never Refund after Ship": "inconclusive"}
    assert verdicts(FIXTURES / "order.asl.json", claims) == claims
    claims = {ENDS: "pass", "Scan precedes Resize": "pass", "Scan precedes Publish": "fail"}
    assert verdicts(FIXTURES / "thumbnails.asl.yaml", claims) == claims


@pytest.mark.parametrize(("name", "edges"), [("order.asl.json", 15), ("thumbnails.asl.yaml", 8)])
def test_no_edge_of_a_fixture_is_lost(name, edges):
    counts = account(FIXTURES / name, edge_lines(FIXTURES / name))
    assert (counts.total(), counts["refused"]) == (edges, 0)


@pytest.mark.parametrize("name", ["order.asl.json", "thumbnails.asl.yaml"])
def test_a_definition_can_be_taken_over_as_text(name):
    read = api.check(name, root=FIXTURES, claim=ENDS)
    printed = api.check(source=api.export(name, "rebut", root=FIXTURES).text, claim=ENDS)
    assert (printed.verdict, printed.machines) == (read.verdict, read.machines)


def test_a_definition_that_cannot_fail_draws_no_warning(tmp_path):
    assert reach(save(tmp_path, flow(A=step()))).findings == ()


def test_json_and_yaml_give_one_design(tmp_path):
    text = yaml.safe_dump(json.loads((FIXTURES / "order.asl.json").read_text()), sort_keys=False)
    (file := tmp_path / "order.yml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert reach(file).digest == reach(FIXTURES / "order.asl.json").digest


def test_yaml_may_hold_tags_and_numbers_for_names(tmp_path):
    text = "StartAt: 1\nStates:\n  1: {Type: Task, Resource: !GetAtt PayFunction.Arn, End: true}\n"
    (file := tmp_path / "pay.yaml").write_text(text)
    assert verdicts(file, [ENDS, 'cover "1"']) == {ENDS: "pass", 'cover "1"': "covered"}
    assert [(one.code, one.location) for one in reach(file).findings] == [("import.assumed", "pay.yaml:3")]


@pytest.mark.parametrize(
    ("definition", "line", "cause"),
    [
        ({"States": {"A": step()}}, "{", "needs `StartAt`"),
        ({"StartAt": "A", "States": []}, '"States"', "must map names"),
        (flow(A=step("Shipp"), Ship=step()), '"Shipp"', "Did you mean `Ship`"),
        (flow(A={"Type": "Pass"}), '"A": {', "neither `Next` nor `End`"),
        (flow(A=step("A", End=True)), '"End"', "both `Next` and `End`"),
        (flow(A={"Type": "Pass", "End": "true"}), '"End"', "true or false"),
        (flow(A=step("A")), '"States"', "None of these states is an ending"),
        (flow(A=state("task")), '"Type"', "Did you mean `Task`"),
        (flow(A=3), '"A": 3', "must be an object"),
        (flow(A=state("Task")), '"A": {', "needs `Resource`"),
        (flow(A=task(Catchs=[])), '"Catchs"', "Did you mean `Catch`"),
        (flow(A=step(Retry=[retry("E")])), '"Retry"', "not a field of a Pass"),
        (flow(A=task(Retry=retry("E"))), '"Retry"', "must be a list"),
        (flow(A=task(Retry=[retry("E", times=-1)])), '"MaxAttempts"', "whole number"),
        (flow(A=task(Retry=[retry("States.ALL", "E")])), '"ErrorEquals"', "must stand alone"),
        (flow(A=task(Catch=[catch("${Name}", then="A")])), '"ErrorEquals"', "substituted"),
        (flow(A=task(TimeoutSeconds=1, TimeoutSecondsPath="$")), '"TimeoutSecondsPath"', "just one of"),
        (flow(A=task(Retry=[retry("E", times="2")])), '"MaxAttempts"', "without quotes"),
        (flow(A=choice()), '"Choices"', "one entry or more"),
        (flow(A=parallel(flow(B=step("C"))), C=step()), '"Next"', "no state `C` in this part of `A`"),
        (flow(A=each_item(flow(B=step()), "B"), B=step(Comment="x")), '  "B": {', "already a state `B`"),
    ],
)
def test_a_fault_of_shape_is_refused_on_its_line(tmp_path, definition, line, cause):
    report = reach(file := save(tmp_path, definition))
    assert report.verdict.value == "refused"
    (finding,) = (one for one in report.findings if cause in f"{one.message} {one.fix}")
    assert line in file.read_text().splitlines()[int(finding.location.split(":")[1]) - 1]


def test_all_faults_are_reported_at_once(tmp_path):
    definition = flow(A=task("No", Catch=[catch("E", then="Nor")]), B=choice("Neither"), C={})
    assert len(reach(save(tmp_path, definition)).findings) == 4


def test_a_state_that_nothing_leads_to_is_a_warning_of_every_tool(tmp_path):
    report = api.cover(save(tmp_path, flow(A=task(), B=task())).name, "A", root=tmp_path)
    assert [(one.code, one.location) for one in report.findings] == [("import.suspect", "flow.asl.json:9")]


def corpus(valid):
    expected = json.loads((ASL / "expected.json").read_text())
    return [ASL / name for name, answer in expected.items() if answer["valid"] is valid]


@needs_corpus
def test_every_valid_definition_loads_with_all_its_edges():
    counts = [account(file, edge_lines(file)) for file in corpus(True)]
    assert (len(counts), sum(one["refused"] for one in counts)) == (100, 0)


@needs_corpus
def test_invalid_definitions_are_refused_unless_their_shape_is_sound():
    refused = {file.name for file in corpus(False) if reach(file).verdict.value == "refused"}
    shapes = (
        "ob-link",
        "missing",
        "inexistant",
        "dupe-state",
        "next-with-end",
        "branch-type",
        "error-equals",
    )
    assert refused >= {file.name for file in corpus(False) if any(one in file.name for one in shapes)}
    assert (len(refused), len(corpus(False))) == (42, 81)
    codes = {one.code for one in reach(ASL / "asl-validator" / "invalid-unreachable-state.json").findings}
    assert codes >= {"import.suspect", "machine.unreachable_state"}


@needs_corpus
def test_real_workflows_are_searched_whole():
    files = sorted((ASL / "aws-samples").iterdir())
    reports = [reach(file) for file in files]
    assert Counter(report.verdict.value for report in reports) == {"pass": 27, "refused": 1}
    assert max(machine.states for report in reports for machine in report.machines) < 10_000
    assert sum(bool(account(file, edge_lines(file))["refused"]) for file in files) == 1
