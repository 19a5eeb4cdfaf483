"""The parser's fast loop, with lark's own as the judge."""

import random
import re
from pathlib import Path

import pytest
from lark import UnexpectedInput

from rebut.lang import parser
from rebut.lang.syntax import tables
from rebut.lang.syntax.driver import Rejected, run
from rebut.lang.syntax.generating import lark_parser
from rebut.report.refusals import Refusal

CHECKOUT = Path(__file__).parents[2]
TEXTS = [
    file.read_text(encoding="utf-8")
    for file in (CHECKOUT / "specs/service.rebut", *sorted(CHECKOUT.glob("fixtures/cases/*.rebut")))
    if file.stat().st_size < 2500
]


class Shapes:
    """Builds the same nested tuples for every rule."""

    def __getattr__(self, rule):
        return lambda _, *children: (rule, *children)


def shape(tree):
    return (tree.data, *map(shape, tree.children)) if hasattr(tree, "data") else tree


def test_both_loops_read_damaged_text_alike():
    chance, accepted = random.Random(0), 0
    for _ in range(400):
        pieces = re.findall(r"\w+|\s+|.", chance.choice(TEXTS))
        pieces[chance.randrange(len(pieces))] = chance.choice(["", "\n", "#", "-", *chance.sample(pieces, 4)])
        text = "".join(pieces)
        try:
            expected = shape(lark_parser().parse(text, "file"))
        except UnexpectedInput:
            with pytest.raises(Rejected):
                run("file", text, "a", Shapes())
        else:
            accepted += 1
            assert run("file", text, "a", Shapes()) == expected
    assert 100 < accepted < 350


def test_kept_tables_are_read_back_and_damaged_ones_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CACHE", tmp_path)
    load = tables.tables.__wrapped__
    made, (kept,) = load(), tmp_path.iterdir()
    whole = kept.read_bytes()
    assert load() == made
    kept.write_bytes(whole[:100])
    assert (load(), len(kept.read_bytes())) == (made, len(whole))


def test_a_span_covers_its_declaration_and_no_more():
    text = "# first\n\n  node A { effect clock } # last\n"
    (node,) = parser.parse(text, "a")
    span = node.span
    assert (span.line, span.column, text[span.start : span.end]) == (3, 3, "node A { effect clock }")


def test_nesting_is_limited():
    with pytest.raises(Refusal, match="nested past the limit"):
        parser.parse("scope a { " * 5000 + "}" * 5000, "a")


def test_a_comment_cannot_hide_the_lines_after_a_carriage_return():
    with pytest.raises(Refusal, match="a:2:1 A line ends in a carriage return alone"):
        parser.parse("node A\r\n# next\rnode B", "a")


def test_a_name_is_the_same_however_its_accents_are_composed():
    assert parser.parse("node Cafe\u0301", "a") == parser.parse("node Caf\u00e9", "a")
