"""Runs every case of every fixtures/**/expected.toml. A new test is a design and a row.

A row has `run`, a command line run in that file's folder, and any of the keys of EQUALS, CONTAINS and OMITS.
"""

import json
import shlex
import tomllib
from pathlib import Path

import pytest
from jsonschema import validate

from rebut.calls import report_type
from rebut_mcp.schemas import output_schema
from rebut_mcp.tools import TOOLS

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOOL_OF_COMMAND = {"snapshot": "graph_snapshot", "propose": "propose_patch"}


def errors(report):
    return [finding for finding in report.get("findings", []) if finding["severity"] == "error"]


def codes(report):
    return [finding["code"] for finding in report.get("findings", [])]


def blamed(report):
    """The errors' elements, each under every suffix of its id."""
    ids = [element.split(".") for finding in errors(report) for element in finding.get("elements", [])]
    return {".".join(parts[start:]) for parts in ids for start in range(len(parts))}


def first(key, report):
    return next(item[key] for item in report.get("findings", []) + report.get("claims", []) if key in item)


def states(report):
    (machine,) = report["machines"]
    return machine["states"]


EQUALS = {
    "verdict": lambda report: report["verdict"],
    "states": states,
    "steps": lambda report: len(first("witness", report)["steps"]),
    "introduced_by": lambda report: first("introduced_by", report),
    "cut_sets": lambda report: first("cut_sets", report),
    "records": lambda report: [record["verdict"] for record in report["records"]],
    "invariants": lambda report: sorted({finding["invariant"] for finding in errors(report)}),
}
CONTAINS = {
    "has": codes,
    "blames": blamed,
    "mentions": lambda report: json.dumps(report, ensure_ascii=False),
    "claims": lambda report: [(claim["id"], claim["verdict"]) for claim in report.get("claims", [])],
}
OMITS = {"lacks": codes, "spares": blamed}


def cases():
    for file in sorted(FIXTURES.rglob("expected.toml")):
        for case in tomllib.loads(file.read_text(encoding="utf-8"))["case"]:
            yield pytest.param(file.parent, case, id=f"{file.parent.relative_to(FIXTURES)}: {case['run']}")


@pytest.mark.parametrize(("folder", "case"), list(cases()))
def test_case(folder, case, rebut, monkeypatch):
    assert {"run"} < case.keys() <= {"run", "exit", *EQUALS, *CONTAINS, *OMITS}
    monkeypatch.chdir(folder)
    command, *arguments = shlex.split(case["run"])
    outcome = rebut(command, *arguments, "--json")
    report = outcome.report

    assert outcome.exit == case.get("exit", outcome.exit), report["summary"]
    assert report["verdict"] != "refused" or case.get("verdict") == "refused", report["summary"]
    for key, expected in case.items():
        if key in EQUALS:
            assert EQUALS[key](report) == expected, key
        elif key in CONTAINS:
            for item in expected.items() if isinstance(expected, dict) else expected:
                assert item in CONTAINS[key](report), key
        elif key in OMITS:
            assert not set(expected) & set(OMITS[key](report)), key
    if tool := TOOLS.get(TOOL_OF_COMMAND.get(command, command)):
        validate(report, output_schema(report_type(tool.function)))
