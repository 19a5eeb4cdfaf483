"""Bad text is refused with its place, its cause and the likely fix."""

import pytest

from rebut import api

FRAME = """machine M {{
  var x: 0..3 = 0
  ghost var g: 0..3 = 0
  event go
  fault crash
  initial state a
  state b
  {}
}}"""


def errors(source):
    report = api.check(source=source)
    assert report.verdict == "refused"
    return report.findings


@pytest.mark.parametrize(
    ("line", "corrected"),
    [
        ("a -> b when x > 0 && !a { x++ }", "a -> b when x > 0 and not a { x += 1 }"),
        ("a -> b when x = 1 { x = 2 }", "a -> b when x == 1 { x = 2 }"),
        ("a -> b when a || b", "a -> b when a or b"),
        ("a --> b", "a -> b"),
        ("a -> b if x > 0", "a -> b when x > 0"),
        ("a -> b { x = x / 2 }", "a -> b { x = x // 2 }"),
        ("claim C: always a => x == 0", "claim C: always a implies x == 0"),
        ("claim C: alway a", "claim C: always a"),
        ("claim C “typed in a word processor”", 'claim C "typed in a word processor"'),
        ("stat c", "state c"),
        ("a -> b // a comment", "a -> b # a comment"),
    ],
)
def test_a_habit_from_another_language_gets_the_corrected_line(line, corrected):
    (finding,) = errors(FRAME.format(line))
    assert finding.code == "lang.syntax"
    assert finding.location.startswith("<source>:8:")
    assert finding.fix == f"Write `{corrected}`."


@pytest.mark.parametrize(
    ("line", "column", "code", "said"),
    [
        ("a -> bb", 8, "lang.unknown_name", "Did you mean `b`?"),
        ("a -> b on goo", 13, "lang.unknown_name", "Did you mean `go`?"),
        ("a -> b when xx > 0", 15, "lang.unknown_name", "Did you mean `x`?"),
        ("a -> b when x", 15, "lang.type", "Write `x != 0`."),
        ("a -> b when go", 15, "lang.unknown_name", "received(go)"),
        ("a -> b { x = true }", 16, "lang.type", "Expected 0..3, but this is bool."),
        ("a -> b { x = True }", 16, "lang.unknown_name", "Write `true`."),
        ("var y: 0..1 = 2", 17, "lang.type", "leaves its range"),
        ("var y: int = any", 3, "lang.invalid", "Give it a range."),
        ("var y: 3..1 = 2", 10, "lang.type", "is empty"),
        ("var x: bool = false", 3, "lang.duplicate", "<source>:2"),
        ("const K = K + 1", 3, "lang.invalid", "K -> K"),
        ("initial state c", 3, "lang.invalid", "already an initial state"),
        ("a -> b when g > 0", 15, "lang.ghost", "`g`"),
        ("a -> b { x = g }", 12, "lang.ghost", "`g`"),
        ("a -> b { if g > 0 { x = 1 } }", 12, "lang.ghost", "`g`"),
        ("a -> b { choose n: 0..3 where n > g }", 12, "lang.ghost", "`g`"),
        ("a -> b { for i in 0..g { x = 1 } }", 12, "lang.ghost", "`g`"),
        ("a -> b { choose x: 0..3 }", 12, "lang.invalid", "would hide the variable"),
        ("a -> b { choose n in [true, 2] }", 12, "lang.type", "Cannot mix"),
        ("a -> b when old(x) > 0", 19, "lang.invalid", "speaks of the last step"),
        ("claim C: recovery received(go)", 30, "lang.invalid", "speaks of the last step"),
        ('claim C: never unknown("u")', 26, "lang.invalid", "prose"),
        ("assume fair crash", 3, "lang.invalid", "fault"),
        ("hit: a -> b on crash; assume available hit", 25, "lang.invalid", "fault"),
        ("urgent a -> b on go", 3, "lang.invalid", "may never come"),
        ("a -> a, b", 8, "lang.invalid", "cannot be active together"),
        ("a -> b after 3 within 2", 3, "lang.invalid", "ends before"),
        ("var big: array[0..999999] of bool = false", 12, "input.limit", "20,000"),
        ("action many(i: 0..9999, j: 0..9999) { }", 15, "input.limit", "200,000"),
    ],
)
def test_a_mistake_of_meaning_names_its_place_and_cause(line, column, code, said):
    (finding,) = errors(FRAME.format(line))
    assert (finding.location, finding.code) == (f"<source>:8:{column}", code)
    assert said in finding.message + finding.fix


def test_a_ghost_may_be_read_to_update_a_ghost():
    source = FRAME.format("a -> b { if g < 3 { g += 1 } }; claim C: always g <= 1")
    assert api.check(source=source).verdict == "pass"


def test_every_syntax_error_is_reported_at_once():
    found = errors(
        FRAME.format("a -> b when x && a\n  b -> a\n  var y = 0\n  state c { oops oops\n  }\n  a => b")
    )
    assert [finding.location.split(":")[1] for finding in found] == ["8", "10", "11", "13"]


def test_every_error_of_meaning_is_reported_at_once_and_only_once():
    source = """system S { machine W[i: 0..2] {
      var x: Missing = 0
      initial state a
      a -> nowhere when y or z { x = 1; w = 2 }
    } }"""
    names = [finding.message.split("`")[1] for finding in errors(source)]
    assert names == ["Missing", "nowhere", "y", "z", "w"]


def test_nested_quantifiers_past_the_limit_are_refused_before_they_are_unrolled():
    claim = "claim C: always all(x + i + j + k >= 0 for i in 0..999 for j in 0..999 for k in 0..999)"
    (finding,) = errors(FRAME.format(claim))
    assert finding.code == "input.limit"
