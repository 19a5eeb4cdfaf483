import random
import re
import stat
from itertools import pairwise
from pathlib import Path

import pytest

from rebut import api
from rebut.lang.formatting import formatted
from rebut.lang.parser import parse
from rebut.lang.syntax.generating import tokens_of
from rebut.tasks import tidying
from viewing import CHECKOUT

UNTIDY = """

# about it\t
machine   Café{
\tvar n :0 .. 3=0 # a count
var s:set of{a,b}={ }


      initial state   x ,y
x->y when n<3 and
n in{ 1,2 }{n+=- 1;s.add( a )
if n>1{
      # inside
n=max(
1 ,
n)
}else{n=0}
   }
claim NOT-TOO-BIG "a  # b":always n<=3     # far out
}"""
TIDY = """# about it
machine Café {
  var n: 0..3 = 0  # a count
  var s: set of {a, b} = {}

  initial state x, y
  x -> y when n < 3 and
    n in {1, 2} { n += -1; s.add(a)
    if n > 1 {
      # inside
      n = max(
        1,
        n)
    } else { n = 0 }
  }
  claim NOT-TOO-BIG "a  # b": always n <= 3     # far out
}
"""
DESIGNS = sorted([*CHECKOUT.glob("fixtures/cases/*.rebut"), *CHECKOUT.glob("specs/*.rebut")])


def test_the_layout():
    assert formatted(UNTIDY) == TIDY
    assert formatted(TIDY) == TIDY


@pytest.mark.parametrize(("text", "tidy"), [("", ""), ("\n \n", ""), (" # only", "# only\n")])
def test_a_file_without_declarations(text, tidy):
    assert formatted(text) == tidy


@pytest.mark.parametrize("file", DESIGNS, ids=lambda file: file.name)
def test_stray_spaces_change_nothing_that_is_said_and_are_gone_after_one_pass(file):
    text, dice = file.read_text(), random.Random(file.name)
    cuts = [0, *(token.start_pos for token in tokens_of(text)), len(text)]
    ragged = "".join(text[a:b] + dice.choice(["", " ", " \t "]) for a, b in pairwise(cuts))
    tidy = formatted(ragged)
    assert parse(tidy, "") == parse(text, "")
    assert re.sub(r"\s", "", tidy) == re.sub(r"\s", "", text)
    assert formatted(tidy) == tidy


def test_the_mark_the_line_ends_and_the_mode_are_kept(rebut):
    file = Path("my design.rebut")
    file.write_bytes(UNTIDY.replace("\n", "\r\n").encode("utf-8-sig"))
    file.chmod(0o640)
    assert rebut("fmt", file).report["written"] == ["my design.rebut"]
    assert file.read_bytes() == TIDY.replace("\n", "\r\n").encode("utf-8-sig")
    assert stat.S_IMODE(file.stat().st_mode) == 0o640
    assert rebut("fmt", file, "--check").exit == 0


def test_check_names_the_first_line_and_writes_nothing(rebut):
    Path("a.rebut").write_text("store a\nstore  b\n")
    outcome = rebut("fmt", "--check", "a.rebut", "work_run.rebut")
    assert (outcome.exit, [one["location"] for one in outcome.report["findings"]]) == (1, ["a.rebut:2"])
    assert Path("a.rebut").read_text() == "store a\nstore  b\n"


@pytest.mark.parametrize(
    ("other", "code"),
    [
        ("bad.rebut", "lang.syntax"),
        ("locked.rebut", "input.path"),
        ("booking.jsonl", "input.path"),
        ("no", "input.path"),
    ],
)
def test_if_one_file_is_refused_none_is_written(other, code):
    for name, text in {"a": "store  a", "bad": "store {", "locked": "store  b"}.items():
        Path(f"{name}.rebut").write_text(text)
    Path("locked.rebut").chmod(0o444)
    assert [finding.code for finding in api.fmt(["a.rebut", other]).findings] == [code]
    assert Path("a.rebut").read_text() == "store  a"


@pytest.mark.parametrize("damaged", ["store b\n", "store\n"])
def test_a_layout_that_would_change_the_design_is_not_written(monkeypatch, damaged):
    monkeypatch.setattr(tidying, "formatted", lambda text: damaged)
    Path("a.rebut").write_text("store  a")
    assert api.fmt("a.rebut").findings[0].code == "layout.unsafe"
    assert Path("a.rebut").read_text() == "store  a"
