"""How a design is laid out or saved changes nothing that it says."""

from pathlib import Path

import pytest

from rebut import api
from rebut.lang.parser import parse, parse_expression, parse_property
from rebut.model.spelling import spell, spell_property

WORK_RUN = (Path(__file__).parents[2] / "fixtures" / "cases" / "work_run.rebut").read_text()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: text.replace(" -> ", "\u00a0->\u00a0").encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\n", "   # café\n").encode(),
    ],
    ids=["bom", "crlf", "tabs", "no-break spaces", "no last line end", "comments"],
)
def test_a_file_as_people_save_it_gives_the_same_report(tmp_path, saved):
    (tmp_path / "a design.rebut").write_text(WORK_RUN)
    clean = api.check("a design.rebut", root=tmp_path)
    (tmp_path / "a design.rebut").write_bytes(saved(WORK_RUN))
    assert api.check("a design.rebut", root=tmp_path) == clean
    assert clean.verdict == "fail"


def test_another_encoding_is_named_as_the_cause(tmp_path):
    (tmp_path / "a.rebut").write_bytes(WORK_RUN.encode("utf-16"))
    assert [finding.code for finding in api.check("a.rebut", root=tmp_path).findings] == ["input.encoding"]


def test_a_line_continues_where_it_cannot_have_ended():
    spread = """machine M
    {
      var s: set of {a,
                     b} = {
        a
      }
      go:
        x -> y
        when s == {a} and
             (true
              or false)
             or false
      {
        if true { s = {} }
        else { s = {b} }
      }
    }"""
    compact = """machine M { var s: set of {a, b} = {a}
      go: x -> y when s == {a} and (true or false) or false { if true { s = {} } else { s = {b} } } }"""
    assert parse(spread, "f") == parse(compact, "f")


def test_accents_are_one_name_however_they_are_composed():
    source = "machine M { initial state caf\u00e9; state 完了; cafe\u0301 -> 完了; claim C: cover 完了 }"
    assert api.check(source=source).claims[0].verdict == "covered"


def test_keywords_are_names_where_no_keyword_can_stand():
    source = """machine Switch {
      var cost: 0..1 = 0
      event event
      initial state off
      state on, state, final
      off -> on on event when cost == 0 cost 1 { cost = 1 }
      on -> state
      state -> final
      claim C: cover final
    }"""
    assert len(api.check(source=source).claims[0].witness.steps) == 3


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - c) * -d // 2",
        "(a implies b) implies not (c or d) and e",
        "0 <= x < N - 1 if (a if b else c) else x not in {1, 2}",
        'all(m["two words"].f for i in 0..N - 1 if i != j for j in [1, 2])',
        "{a: 1.5, b: 90s} != none",
    ],
)
def test_an_expression_is_spelt_as_it_was_written(text):
    assert spell(parse_expression(text, "f")) == text


@pytest.mark.parametrize(
    "text",
    [
        "at most 2 a after q until r tolerating 1",
        "a leadsto b or c within 5s between (q, r)",
        "recovery a from b",
        "atomic (a, b, c)",
        "probability (x == 1) >= 0.9",
        "cost <= 3",
    ],
)
def test_a_property_is_spelt_as_it_was_written(text):
    assert spell_property(parse_property(text, "f")) == text
