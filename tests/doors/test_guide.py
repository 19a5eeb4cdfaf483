"""What `guide` answers."""

import re
from pathlib import Path

import pytest

from rebut import api, formats, guide
from rebut.report.catalogue import catalogue

CHECKOUT = Path(__file__).parents[2]


def test_the_index_lists_every_code_recipe_and_topic_that_the_page_names():
    index = {kind: names.split(", ") for kind, names in re.findall(r"(\w+): (.*)", api.guide("topics").text)}
    assert list(index)[:2] == ["Topics", "Recipes"]
    assert index["Codes"] == list(catalogue())
    assert index["Recipes"] == sorted(folder.name for folder in CHECKOUT.glob("fixtures/recipes/*/"))
    assert {"INV-AUTH-1", "INV-AUTH-3"} <= set(index["Invariants"])
    assert all(topic in api.guide().text.splitlines()[-1] for topic in index["Topics"])


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("recipes", "- outbox: A dual write."),
        ("Modules", "- auth: INV-AUTH-1, "),
        ("invariants", "- INV-AUTH-3: "),
        ("codes", "- lang.type\n"),
        ("prompts", "- review: Find the claims"),
    ],
)
def test_a_kind_lists_its_entries(kind, line):
    assert line in api.guide(kind).text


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


@pytest.mark.parametrize(
    ("asked", "topic"),
    [
        ("queue", "values"),
        ("`leadsto`", "claims"),
        ("Lossy channels", "systems"),
        ("statechart", "statecharts"),
        ("mapping", "logs"),
        ("justifications", "weakening"),
        ("propose_patch", "patches"),
        ("closed_world", "conform"),
        ("circuit-breaker", "circuit_breaker"),
        ("refresh token", "token_rotation"),
        ("syntax", ""),
    ],
)
def test_a_word_leads_to_its_topic(asked, topic):
    assert api.guide(asked).text == api.guide(topic).text != ""


def test_a_word_of_several_topics_names_the_others():
    assert api.guide("after").summary == "`claims` tells of `after`. See also `time`."


def test_every_keyword_leads_to_a_page():
    grammar = "".join(file.read_text() for file in CHECKOUT.glob("engine/rebut/lang/grammar/*.lark"))
    keywords = set(re.findall(r'"([a-z]{2,})"', grammar))
    assert "leadsto" in keywords
    assert [word for word in sorted(keywords) if not api.guide(word).text] == []


def test_every_format_that_is_read_is_told_of():
    told = api.guide("imports").text.lower()
    suffixes_of = {}
    for suffix, reader in (formats.READERS | formats.INCLUDING_READERS).items():
        suffixes_of.setdefault(reader, []).append(f"`{suffix}`")
    signs = [*suffixes_of.values(), *([row.title.removeprefix("the ")] for row in formats.DOCUMENT_FORMATS)]
    assert [any_of for any_of in signs if not any(sign.lower() in told for sign in any_of)] == []


def test_an_unknown_topic_gets_a_suggestion_and_then_the_topics_and_recipes():
    assert api.guide("statechrats").findings[0].fix.startswith("Did you mean `statecharts`?")
    fix = api.guide("zzz").findings[0].fix
    assert fix.startswith("Topics: skill, claims, ")
    assert "Recipes: circuit_breaker" in fix
    assert "lang.type" not in fix


@pytest.mark.parametrize("asked", ["lang.typ", "INV-AUTH-9", "machine.dead_lock2", "INV-TIME-1"])
def test_a_misspelt_code_is_not_taken_for_one_of_its_words(asked):
    assert api.guide(asked).findings[0].fix.startswith("Did you mean")


def test_front_matter_is_read_and_not_shown():
    for page in (*guide.topics(), *guide.prompts()):
        assert page.description
        assert "description:" not in page.text
