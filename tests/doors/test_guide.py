"""The guide's entries, and every example in it, the README and docs/tools.md.

A `rebut` block must pass `check`, or fail it if the block says `rebut fail`. A `json patch` or
`json scenarios` block must pass against the design before it. A `console` block is run from the checkout.
"""

import json
import re
import shlex
from pathlib import Path

import pytest

from rebut import api
from rebut.report.catalogue import catalogue
from rebut_mcp.paging import MOST_REPLY_BYTES, size

CHECKOUT = Path(__file__).parents[2]
PAGES = [*sorted(CHECKOUT.glob("agent-prompts/**/*.md")), CHECKOUT / "README.md", CHECKOUT / "docs/tools.md"]


def blocks(kind):
    for page in PAGES:
        design = None
        text = page.read_text(encoding="utf-8")
        for block in re.finditer(r"^```(\w+) ?(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            design = block[3] if block[1] == "rebut" else design
            if kind in (block[1], block[2]):
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[2], block[3], design, id=f"{page.name}:{line}")


def examples(kind):
    return pytest.mark.parametrize(("label", "text", "design"), list(blocks(kind)))


@examples("rebut")
def test_a_design_gets_the_verdict_that_it_shows(label, text, design):
    report = api.check(source=text)
    assert report.verdict == (label or "pass"), report.findings


@examples("patch")
def test_a_patch_gives_a_plan(label, text, design, tmp_path):
    (tmp_path / "a.rebut").write_text(design)
    report = api.propose_patch("a.rebut", root=tmp_path, **json.loads(text))
    assert report.verdict == "pass", report.findings


@examples("scenarios")
def test_scenarios_are_permitted(label, text, design, tmp_path):
    (tmp_path / "a.jsonl").write_text(text)
    records = api.conform(source=design, oracle="a.jsonl", root=tmp_path).to_json()["records"]
    assert [record["verdict"] for record in records] == ["permitted"] * len(text.splitlines())


@examples("console")
def test_a_transcript_is_what_the_command_prints(label, text, design, rebut, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    command, output = text.split("\n", 1)
    assert rebut(*shlex.split(command)[2:], "--text").stdout.split() == output.split()


@examples("python")
def test_python_runs(label, text, design, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    assert "assert" in text
    exec(text, {})


def test_the_language_fits_one_reply():
    assert size(api.guide().to_json()) <= MOST_REPLY_BYTES


def test_the_index_lists_every_code_recipe_and_topic_that_the_page_names():
    index = {kind: names.split(", ") for kind, names in re.findall(r"(\w+): (.*)", api.guide("topics").text)}
    assert index["Codes"] == list(catalogue())
    assert index["Recipes"] == sorted(folder.name for folder in CHECKOUT.glob("fixtures/recipes/*/"))
    assert {"INV-AUTH-1", "INV-AUTH-3"} <= set(index["Invariants"])
    assert all(topic in api.guide().text.splitlines()[-1] for topic in index["Topics"])


def test_a_recipe_shows_both_designs():
    folder = min(CHECKOUT.glob("fixtures/recipes/*/"))
    for name in ("buggy.rebut", "mended.rebut"):
        assert (folder / name).read_text(encoding="utf-8").strip() in api.guide(folder.name).text


def test_an_invariant_is_found_by_its_id_or_its_code_in_any_case():
    text = api.guide("inv-auth-3").text
    assert "invariant INV-AUTH-3" in text
    assert "require" in text
    assert api.guide("auth.path.unauthenticated").text == text


def test_a_built_in_code_is_found_by_itself_or_its_invariant():
    meaning = catalogue()["lang.duplicate"].meaning
    assert meaning in api.guide("lang.duplicate").text
    assert meaning in api.guide("LANG-NAMES").text


def test_an_unknown_topic_gets_a_suggestion():
    assert api.guide("statechart").findings[0].fix.startswith("Did you mean `statecharts`?")
