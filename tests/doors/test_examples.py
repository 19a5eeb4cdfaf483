"""Runs every example in agent-prompts/, the README and docs/.

| Fence | Must |
|---|---|
| `rebut`, `rebut VERDICT` | pass `check`, or get that verdict |
| `json TOOL` | pass, as that tool's arguments on the page's design |
| `FORMAT oracle` | be permitted by the page's design, every trace of it |
| `FORMAT NAME.SUFFIX` | be named by the page's design, which finds it as a file |
| `console`, `python` | print what it shows, or run, from the checkout |
| `sh` | give each `rebut` command only flags that it has |
"""

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from typer.main import get_command

from rebut import api
from rebut.cli.commands import app
from rebut_mcp.tools import TOOLS

CHECKOUT = Path(__file__).parents[2]
FOR_AGENTS = sorted(CHECKOUT.glob("agent-prompts/**/*.md"))
NEED_A_PROJECT = ("tutorial.md", "imports.md")  # and so have tests of their own
MANUAL = sorted(page for page in CHECKOUT.glob("docs/**/*.md") if page.name not in NEED_A_PROJECT)
PAGES = [*FOR_AGENTS, CHECKOUT / "README.md", *MANUAL]


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    label: str
    text: str

    @property
    def design(self):
        return next(one.text for one in BLOCKS if (one.page, one.language) == (self.page, "rebut"))


def blocks_of(page):
    text = page.read_text(encoding="utf-8")
    for found in re.finditer(r"^```(\w*) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        yield Block(page, text.count("\n", 0, found.start()) + 1, *found.groups())


BLOCKS = [block for page in PAGES for block in blocks_of(page)]
RUN = set()


def examples(chosen):
    blocks = list(filter(chosen, BLOCKS))
    RUN.update(blocks)
    return pytest.mark.parametrize("block", blocks, ids=lambda block: f"{block.page.name}:{block.line}")


@examples(lambda block: block.language == "rebut")
def test_a_design_gets_the_verdict_that_it_shows(block, tmp_path):
    for file in BLOCKS:
        if file.page == block.page and "." in file.label:
            (tmp_path / file.label).write_text(file.text)
    report = api.check(source=block.text, root=tmp_path)
    assert report.verdict == (block.label or "pass"), report.findings


@examples(lambda block: "." in block.label)
def test_a_file_is_imported_or_cited_by_lines_that_it_has(block):
    cited = re.findall(rf"{re.escape(block.label)}:(?:\d+-)?(\d+)", block.design)
    assert cited or f'import "{block.label}"' in block.design
    assert all(int(line) <= len(block.text.splitlines()) for line in cited)


@examples(lambda block: block.label in TOOLS)
def test_a_call_passes(block, tmp_path):
    (tmp_path / "a.rebut").write_text(block.design)
    tool = TOOLS[block.label]
    tool.arguments.read(arguments := json.loads(block.text))
    report = tool.function("a.rebut", root=tmp_path, **arguments)
    assert report.verdict == "pass", report.findings
    if block.label == "propose_patch":
        assert report.plan.class_ == ("weakening" if "justifications" in arguments else "ordinary")


@examples(lambda block: block.label == "oracle")
def test_traces_are_permitted(block, tmp_path):
    (tmp_path / (oracle := f"a.{block.language}")).write_text(block.text)
    report = api.conform(source=block.design, oracle=oracle, root=tmp_path)
    assert {record.verdict for record in report.records} == {"permitted"}
    assert not report.unread_fields


@examples(lambda block: block.language == "console")
def test_a_transcript_is_what_the_command_prints(block, rebut, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    command, output = block.text.split("\n", 1)
    assert rebut(*shlex.split(command)[2:], "--text").stdout.split() == output.split()


@examples(lambda block: (block.language, block.label) == ("python", ""))
def test_python_runs(block, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    assert "assert" in block.text
    exec(block.text, {})


@examples(lambda block: block.language == "sh" and re.search("^rebut ", block.text, re.MULTILINE))
def test_a_command_line_is_understood(block):
    for line in re.findall(r"^rebut (.*)", block.text, re.MULTILINE):
        name, *arguments = shlex.split(line.partition(" > ")[0], comments=True)
        assert get_command(app).commands[name].make_context(name, arguments).params


def test_agents_are_shown_no_example_that_is_not_run():
    assert [block for block in BLOCKS if block.page in FOR_AGENTS and block not in RUN] == []


def test_each_question_that_the_skill_routes_to_can_be_asked():
    design = """machine M {
        var n: 0..1 = 0; event e, f; initial state a; state b, held, sent; final state p, q
        a -> b on e { n = 1 }; a -> b on f; b -> held; held -> sent; sent -> p; b -> q }"""
    rows = re.findall(r"\| `check`(?:,.*?)?: (.*)", api.guide("skill").text)
    claims = [claim for row in rows for claim in re.findall(r"`([^`]+ [^`]+)`", row) if claim != "within 5s"]
    assert len(claims) >= 8
    assert [claim for claim in claims if api.check(source=design, claim=claim).verdict == "refused"] == []
