from pathlib import Path

import pytest

from rebut import api
from rebut.calls import report_type
from rebut_mcp.tools import TOOLS

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
ON_A_DESIGN = [tool.function for name, tool in TOOLS.items() if name != "guide"]


def test_a_design_inline_is_the_same_as_its_file():
    from_file = api.cover("work_run.rebut", "charges == 2", root=CASES)
    inline = api.cover(source=(CASES / "work_run.rebut").read_text(), expr="charges == 2")
    assert (inline.verdict, inline.claims, inline.digest) == ("covered", from_file.claims, from_file.digest)
    assert inline.digest.startswith("sha256:")


@pytest.mark.parametrize(("on", "states"), [(True, 4), ("true", 4), (False, 1)])
def test_constants_may_be_python_values(on, states):
    source = (
        "machine M { const ON = false; const N = 1; var n: 0..N = 0; action up when ON and n < N { n += 1 } }"
    )
    assert api.reach(source=source, constants={"ON": on, "N": 3}).machines[0].states == states


@pytest.mark.parametrize("function", ON_A_DESIGN)
@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "../outside.rebut"},
        {"path": "a\0b"},
        {"path": "x" * 5000},
        {"path": "chat.rebut", "source": ""},
        {"path": "chat.rebut", "max_states": -1},
        {"source": "machine {"},
        {"source": f"const N = {'(' * 3000}1{')' * 3000}"},
        {"sorce": ""},
    ],
    ids=["outside", "null", "long", "both", "limit", "syntax", "deep", "misspelt"],
)
def test_bad_input_is_refused_in_the_tools_own_report(function, arguments):
    report = function(root=CASES, **arguments)
    assert type(report) is report_type(function)
    assert (report.verdict, report.exit_code) == ("refused", 2)
    assert report.findings


def test_a_misspelt_keyword_gets_a_suggestion():
    assert api.reach(max_state=3).findings[0].fix == "Did you mean `max_states`?"
