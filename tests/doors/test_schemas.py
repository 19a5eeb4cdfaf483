import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError

from rebut.calls import keywords_of
from rebut.report.reports import Report
from rebut_mcp.schemas import outline, output_schema
from rebut_mcp.server import describe
from rebut_mcp.tools import TOOLS
from serving import validator

SNAPSHOT = Path(__file__).with_name("tools.json")
LISTED = [describe(name, tool).model_dump(by_alias=True, exclude_none=True) for name, tool in TOOLS.items()]


def test_a_change_to_the_tools_is_a_reviewed_diff():
    """After a change that you mean, run this with UPDATE_SNAPSHOTS=1."""
    listed = [tool | {"outputSchema": list(tool["outputSchema"]["properties"])} for tool in LISTED]
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(json.dumps(listed, indent=1) + "\n")
    assert listed == json.loads(SNAPSHOT.read_text())


@pytest.mark.parametrize("tool", LISTED, ids=list(TOOLS))
def test_schemas_are_valid_and_flat(tool):
    for schema in (tool["inputSchema"], tool["outputSchema"]):
        Draft202012Validator.check_schema(schema)
        assert "$ref" not in json.dumps(schema)


@pytest.mark.parametrize("tool", TOOLS.values(), ids=list(TOOLS))
def test_the_arguments_are_the_keywords_of_the_api(tool):
    withheld = {"root", "progress", "executor", "jobs", "sweep"}
    assert set(tool.arguments.model_fields) - {"cursor"} == set(keywords_of(tool.function)) - withheld


@pytest.mark.parametrize(
    "wrong",
    [
        {"summary": "No verdict."},
        {"verdict": "ok"},
        {"verdict": "pass", "ok": True},
        {
            "verdict": "pass",
            "machines": [{"name": "M", "states": "many", "transitions": 1, "exhaustive": True}],
        },
        {"verdict": "fail", "findings": [{"severity": "error", "witness": {"kind": "trace", "path": ["a"]}}]},
    ],
)
def test_the_output_schema_rejects_what_is_no_report(wrong):
    with pytest.raises(ValidationError):
        validator(Report).validate(wrong)


def test_the_listed_schema_names_the_fields_of_a_finding_and_stops_there():
    finding = outline(output_schema(Report))["properties"]["findings"]["items"]["properties"]
    assert finding["severity"]["enum"] == ["error", "warning", "note"]
    assert finding["witness"] == finding["missing"]["items"] == {"type": "object"}
