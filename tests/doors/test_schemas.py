import json
import os
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, ValidationError, validate

from rebut.calls import keywords_of
from rebut.report.reports import Report
from rebut_mcp.schemas import output_schema
from rebut_mcp.server import describe
from rebut_mcp.tools import INSTRUCTIONS, TOOLS

SNAPSHOT = Path(__file__).with_name("tools.json")
LISTED = [describe(name, tool).model_dump(by_alias=True, exclude_none=True) for name, tool in TOOLS.items()]


def test_a_change_to_the_tools_is_a_reviewed_diff():
    """After a change that you mean, run this with UPDATE_SNAPSHOTS=1."""
    listed = [tool | {"outputSchema": list(tool["outputSchema"]["properties"])} for tool in LISTED]
    if os.environ.get("UPDATE_SNAPSHOTS"):
        SNAPSHOT.write_text(json.dumps(listed, indent=1) + "\n")
    assert listed == json.loads(SNAPSHOT.read_text())


def test_what_a_model_reads_of_the_tools_is_within_budget():
    read = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in LISTED]
    assert len(json.dumps(read)) <= 10_000
    assert len(INSTRUCTIONS) <= 2000
    assert "as a pass." in INSTRUCTIONS[:512]  # all that some clients keep


@pytest.mark.parametrize("tool", LISTED, ids=list(TOOLS))
def test_schemas_are_valid_and_flat(tool):
    for schema in (tool["inputSchema"], tool["outputSchema"]):
        Draft202012Validator.check_schema(schema)
        assert "$ref" not in json.dumps(schema)


@pytest.mark.parametrize("tool", TOOLS.values(), ids=list(TOOLS))
def test_the_arguments_are_the_keywords_of_the_api(tool):
    assert set(tool.arguments.model_fields) - {"cursor"} == set(keywords_of(tool.function)) - {
        "root",
        "progress",
    }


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
        validate(wrong, output_schema(Report))
