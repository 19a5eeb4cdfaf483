"""How schemas are written, what is refused, and the corners of what they mean."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from graphs import complaints, examined, findings, verdict
from rebut import api
from rebut.graph.migrations import searching
from rebut.lang.formatting import formatted
from rebut.lang.parser import parse
from rebut.solver.queries import Satisfiable, solve

EVERYTHING = """\
store s {
  version 1 { field id: int unique; field version: -1..3?; field check: {a, b} }
  field id: int unique { source = "models.py" }
  field up: int? unique references s.id
  field text: text
  unique (id, text)
  check len(text) < 9 or text == "a # b"
  check named: id != up
  migration from 1 { up up = none; up text = ""; drop version; drop check; irreversible = "Unused" }
}
"""


def migration(old, new, lines=""):
    return f"store s {{ version 1 {{ {old} }}; {new}; migration from 1 {{ {lines} }} }}"


def test_the_layout_and_a_snapshot_keep_every_construct(tmp_path):
    assert formatted(EVERYTHING.replace(": ", " :  ").replace("?", " ?")) == EVERYTHING
    (line,) = api.graph_snapshot(source=EVERYTHING, root=tmp_path).graph
    assert parse(line, "a") == parse(EVERYTHING, "b")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("store s { id: int }", "Write `store s { field id: int }`."),
        ("store s {\nfield id: int not null\n}", "A field reads `field name: text? unique"),
        ("store s {\nmigration 1 -> 2 { }\n}", "Write `migration from 1 { … }`."),
        ("store s { migration from 1 {\nup { a = 1 }\n} }", "Give each field a line of its own"),
        ("store s { field a: string }", "Use `bool`, `int`, `lo..hi`, `text`"),
        ("store s { field a: set of bool }", "A field cannot hold `set of bool`."),
        ("store s { field a: int; field a: bool }", "`a` is already declared"),
        ("store s { field a: text; check a > 0 }", "Expected a number, but this is text."),
        ("store s { field a: int; check len(a) > 0 }", "Expected text, but this is a number."),
        ("store s { field a: int; unique (a, b) }", "s has no field `b`."),
        ("store s { field a: int references t }", "Write `references users.id`."),
        ("store s { field a: int; field b: text references s.a }", "hold different kinds of value"),
        ("store s { version 1 { field a: int } }", "The latest fields stand in the store itself."),
        ("store s { field a: int; migration from 2 }", "s has no version 2."),
        ("store s { field a: int; up a = 1 }", "This belongs in a migration."),
        ("store s { const A = 1; field a: int }", "Move it to the top of the file."),
        ("store s { field a: bool?; check a }", "Compare it with `true`, `false` or `none`."),
        ("store s { field a: int; check a < 4000000000 * 4000000000 }", "A number here is past 2^62."),
        ("contract C { var a: int; guarantee a < 4000000000 * 4000000000 }", "A number here is past 2^62."),
        (migration("field a: text", "field a: text", 'up a = a + "x"'), "Text cannot be joined"),
        ("node A { field a: int }", "Move it into a store or a version."),
        (migration("field a: int", "field b: int", "b = a"), "write `up b = …`."),
        (migration("field a: int", "field b: int", "up b = old.a"), "of s.version 1 are read by name: a."),
        (migration("field a: int", "field b: int", "up a = 1"), "s has no field `a`."),
        (migration("field a: int", "field a: int", "up a = none"), "Expected int, but this is none."),
        (migration("field a: int", "field a: int", "up a = 1; up a = 2"), "`up a` is already declared"),
        (migration("field a: int", "field a: int", "drop a"), "`a` is dropped, but s has it."),
        (migration("field a: int?", "field a: int", "up a = coalesce(a, 0)"), "`a if a != none else b`"),
        (migration("field a: bool", "field a: bool", 'up a = unknown("x")'), "no function `unknown`"),
    ],
)
def test_a_mistake_gets_one_error_that_says_what_to_write(text, said):
    (complaint,) = complaints(text)
    assert said in complaint


def test_the_manuals_example_fails_as_it_says():
    design = (Path(__file__).parents[2] / "docs/schemas.md").read_text(encoding="utf-8").split("```")[1]
    (error,) = (
        one for one in examined(design.removeprefix("rebut fail")).report.findings if one.severity == "error"
    )
    assert error.code == "schema.key.duplicate"
    assert [row["email"] for row in error.witness.values["after"]["users"]] == ["unknown"] * 2


def test_a_reference_to_nothing_is_no_pass():
    (finding,) = findings(
        "store t { field id: int }; store s { field a: int references t.di }", "INV-GRAPH-1"
    )
    assert "t has no field `di`." in finding.message


def test_a_check_lets_none_through_so_the_row_is_there_to_be_migrated():
    (finding,) = findings(migration("field a: int?; check a > 0", "field a: int"), "INV-SCHEMA-3")
    assert finding.witness.values == {"before": {"s": [{"a": None}]}, "after": {"s": [{"a": None}]}}


def test_an_int_never_overflows():
    text = migration("field a: int", "field a: int", "up a = a * 100; down a = a // 100")
    assert examined(text).report.verdict == "pass"


def test_quoted_text_is_an_enums_value_only_where_one_is_wanted():
    old, new = 'field a: text; check a in {"on", "off"}', "field a: {on, off}"
    lines = 'up a = "on" if a == "on" else off; down a = "on" if a == on else "off"'
    assert examined(migration(old, new, lines)).report.verdict == "pass"


def test_a_field_whose_type_cannot_be_carried_over_needs_a_line():
    report = examined(migration("field a: text", "field a: int; check a > 0")).report
    assert {one.id: one.verdict for one in report.claims if not one.verdict.holds} == {
        "INV-SCHEMA-2": "fail",
        "INV-SCHEMA-3": "inconclusive",
    }


@pytest.mark.parametrize(("link", "expected"), [("references users.id", "pass"), ("", "fail")])
def test_references_are_followed_through_other_stores(link, expected):
    others = f"store users {{ field id: int }}; store cards {{ field user: int {link} }}\n"
    text = migration("field a: int references cards.user", "field a: int references users.id")
    assert verdict(others + text, "INV-SCHEMA-5") == expected


@pytest.mark.parametrize(("value", "expected"), [("key", "pass"), ("key + 1", "fail")])
def test_a_key_is_followed_through_renames(value, expected):
    text = f"""
        store t {{
          version 1 {{ field id: int }}; version 2 {{ field key: int }}; field id: int
          migration from 1 {{ up key = id }}; migration from 2 {{ up id = {value} }}
        }}
        store s {{ field a: int references t.id }}"""
    assert verdict(text, "INV-SCHEMA-5") == expected


def test_rows_that_would_need_an_endless_chain_settle_nothing():
    text = "store s { field id: int; field next: int references s.id; check next > id }"
    assert verdict(text, "INV-SCHEMA-3") == "inconclusive"


@pytest.mark.parametrize(
    ("solver", "said"),
    [(partial(solve, work=1), "limit on work"), (lambda *_: Satisfiable({}), "the interpreter rejected")],
    ids=["gives up", "is wrong"],
)
def test_what_the_solver_does_not_show_is_inconclusive(solver, said, monkeypatch):
    monkeypatch.setattr(searching, "_solve", solver)
    report = examined(migration("field a: int", "field a: int; check a != 7")).report
    assert report.verdict == "inconclusive"
    assert said in report.findings[0].message


def test_the_new_words_are_still_names():
    text = """
        attribute Node.version: int = 0
        node Migration { version = 2 }
        route "GET /" -> Migration
        invariant HIDDEN { for r in Route; require not reaches(r, Migration) }"""
    assert verdict(text, "HIDDEN") == "fail"


def test_a_design_without_fields_loads_no_solver():
    script = (
        "import sys; from rebut import api; api.check(source='use data, schema; store s');"
        "print([name for name in sys.modules if name == 'z3' or 'migrations' in name])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
