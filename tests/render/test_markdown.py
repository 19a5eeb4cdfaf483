import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rebut.render.markdown import code, prose, table, text
from viewing import ODD

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def markdown(rebut):
    return lambda *arguments: rebut(*arguments, "--format", "markdown").stdout


def diagrams(page):
    return [token.content for token in GITHUB.parse(page) if token.info == "mermaid"]


def inlines(page):
    return [child for token in GITHUB.parse(page) for child in token.children or ()]


def test_a_run_of_one_machine_is_a_flowchart_and_a_table(markdown):
    page = markdown("check", "work_run.rebut")
    assert page.startswith("## Rebut: fail\n")
    assert 'b2 -->|"steps 3 and 6<br>charge"| b3' in diagrams(page)[0]
    assert "| 4 | `redeliver` | `fault crash` | `queued` |  |" in page


def test_a_run_of_several_machines_is_a_sequence_diagram(markdown):
    assert diagrams(markdown("check", "mail.rebut"))[0].splitlines()[:7] == [
        "sequenceDiagram",
        "  participant p0 as Producer",
        "  participant p1 as jobs",
        "  participant p2 as Consumer",
        "  Note over p0: 1. post",
        "  p0->>p1: 1",
        "  p1->>p2: receive",
    ]


def test_the_edge_that_a_patch_lacks_is_dashed(markdown):
    (diagram,) = diagrams(markdown("propose", "chat.rebut", "--patch", "chat_token.patch.json"))
    consumer, provider = re.search(r"(\w+) -\.->\|.*forRoom.*\| (\w+)", diagram).groups()
    assert f'{consumer}["handleRealtimeToken"]' in diagram
    assert f'{provider}["MembershipRepository"]' in diagram


def test_a_plan_has_its_diff(markdown):
    page = markdown("propose", "work_run.rebut", "--patch", "work_dedupe.patch.json")
    assert [token.info for token in GITHUB.parse(page) if token.type == "fence"] == ["diff"]


def test_a_log_is_not_drawn_as_a_run_and_keeps_its_scope(markdown):
    page = markdown("conform", "booking.rebut", "--oracle", "booking.jsonl")
    assert "Agreement on this corpus only" in page
    assert not diagrams(page)


def test_names_stay_text(markdown):
    page = markdown("check", "odd.rebut")
    assert {token.type for token in inlines(page)} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert any(token.content == ODD for token in inlines(page))
    assert not any("@e" in token.content for token in inlines(page) if token.type == "text")
    assert len(diagrams(page)) == 2
    assert not re.search("<img|%%|`", "".join(diagrams(page)))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text("a_*`|\\[]()<>&#!~-1. \n", min_size=1).map(lambda words: f"a{words}z"))
def test_any_words_come_back_from_a_cell(words):
    for write in (text, code):
        _, cell = (token.content for token in inlines(table(["h"], [[write(words)]])) if token.content)
        assert cell == " ".join(words.split())
    assert {token.type for token in inlines(prose(words))} <= {"text", "code_inline"}
