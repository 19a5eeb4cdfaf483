"""What an agent pays, in bytes. Sizes are those of JSON with spaces and escapes, the most a client shows."""

from pathlib import Path

import pytest

from rebut import api, guide
from rebut_mcp.paging import Pager, size
from rebut_mcp.server import describe
from rebut_mcp.tools import INSTRUCTIONS, TOOLS

FIXTURES = Path(__file__).parents[2] / "fixtures"
DESIGNS = sorted([*FIXTURES.glob("cases/*.rebut"), *FIXTURES.glob("recipes/*/*.rebut")])
LISTED = [describe(name, tool).model_dump(by_alias=True, exclude_none=True) for name, tool in TOOLS.items()]


@pytest.fixture(scope="module")
def reports():
    asked = [(api.check, design) for design in DESIGNS]
    asked += [(api.reach, design) for design in DESIGNS if design.stem != "mended"]  # those have no finding
    return [tool(design.name, root=design.parent).to_json() for tool, design in asked]


def test_what_a_model_reads_of_the_tools_is_within_10_kb():
    assert (
        size([{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in LISTED])
        <= 10_000
    )
    assert len(INSTRUCTIONS) <= 2000
    assert "as a pass." in INSTRUCTIONS[:512]  # all that some clients keep


def test_the_whole_list_of_tools_is_within_36_kb():
    assert size(LISTED) <= 36_000


def test_a_counterexample_is_within_2_5_kb(reports):
    findings = [finding for report in reports for finding in report.get("findings", [])]
    sizes = [size(finding) for finding in findings if "witness" in finding]
    assert len(sizes) >= 25
    assert max(sizes) <= 2500


def test_a_default_reply_is_within_8_kb(reports):
    large = api.cover("modes.rebut", "n == 300", machine="Counter", root=FIXTURES / "cases").to_json()
    assert size(large) > 8000
    pager = Pager()
    assert max(size(pager.first_page(pager.abridged(report))) for report in (*reports, large)) <= 8000


def test_nothing_in_the_guide_needs_a_second_page():
    names = ["", *guide.KINDS, *(entry.name for entry in (*guide.topics(), *guide.recipes()))]
    assert [name for name in names if size(api.guide(name).to_json()) > 8000] == []
