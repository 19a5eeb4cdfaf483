"""Operations as changes to text: what they address, what they leave alone, and what they refuse."""

import codecs

import pytest

from patching import FIXTURES, codes, copy_design, edit, propose
from rebut.lang.parser import parse
from rebut.model.design import Design
from rebut.plans.editing.drafts import Draft
from rebut.project.files import Project
from rebut.report.findings import Operation
from rebut.report.refusals import Refusal

DESIGNS = sorted([*FIXTURES.glob("cases/*.rebut"), *FIXTURES.glob("patches/designs/*.rebut")])


def draft_of(text):
    return Draft.of(Design(parse(text, "a.rebut"), {"a.rebut": text}), Project(FIXTURES), "a.rebut")


def edited(text, *ops):
    return draft_of(text).history(Operation(*op) for op in ops)[-1].sheets["a.rebut"].text


def refusal_of(text, *ops):
    with pytest.raises(Refusal) as caught:
        edited(text, *ops)
    return caught.value.findings


@pytest.mark.parametrize(
    ("before", "op", "after"),
    [
        ("node A", ("set", "A", "pci = true"), "node A { pci = true }"),
        ("node A {}", ("add", "A", "effect clock"), "node A { effect clock }"),
        ("node A { x = 1; }", ("add", "A", "effect clock"), "node A { x = 1; effect clock }"),
        ("node A { x = 1 }  # why", ("set", "A", "x = 2"), "node A { x = 2 }  # why"),
        ("node A { x = 1 }", ("add", "A", "y = 2 # why"), "node A {\n  x = 1\n  y = 2 # why\n}"),
        ("node A { x = 1; y = 2 }", ("set", "A", "x = 3 # why"), "node A { x = 3 # why\n; y = 2 }"),
        (
            "node A {\n\tx = 1 # }\n}",
            ("add", "A", "y = 2\nz = 3"),
            "node A {\n\tx = 1 # }\n\ty = 2\n\tz = 3\n}",
        ),
        ("node A { x = 1; y = 2 }", ("remove", "A.x"), "node A { y = 2 }"),
        ("node A { x = 1; y = 2 }", ("remove", "A.y"), "node A { x = 1 }"),
        ("node A { x = 1 }", ("remove", "A.x"), "node A { }"),
        ("# above\nnode A  # beside\nnode B\n", ("remove", "A"), "# above\nnode B\n"),
        ("node A, B, C", ("remove", "B"), "node A, C"),
        ("node A, B, C", ("set", "B", "x = 1"), "node A\nnode B { x = 1 }\nnode C"),
        ("node A, # first\n  B", ("replace", "B", "node C"), "node A # first\n  node C"),
        ("use auth, data", ("remove", "use data"), "use auth"),
        ('grant "a:b": read s, write s', ("remove", "grant a:b: read s"), 'grant "a:b": write s'),
        (
            "node A { on x, y { d = 1 } }",
            ("set", "on y", "d = 2"),
            "node A { on x { d = 1 }; on y { d = 2 } }",
        ),
        (
            "node A { effect clock; effect clock { x = 1 } }",
            ("remove", "clock #2"),
            "node A { effect clock }",
        ),
        ("edge A.p -> B.q\nnode B", ("remove", "edge A.p -> B.q"), "node B"),
        (
            'route "GET /{id}" -> A',
            ("set", "GET /{id}", "auth = user"),
            'route "GET /{id}" -> A { auth = user }',
        ),
        ("node A # last", ("add", "a.rebut", "node B"), "node A # last\nnode B\n"),
        (
            "machine M { final state a, b }",
            ("replace", "M.a", "state a"),
            "machine M { state a; final state b }",
        ),
        ("machine M { event e(x: 0..1, y: bool), f }", ("remove", "e"), "machine M { event f }"),
        ("machine M { a, b -> c { x = 1 } }", ("remove", "M.b->c"), "machine M { a -> c { x = 1 } }"),
        ("machine M { a, b -> c }", ("replace", "a -> c", "a -> d"), "machine M { a -> d; b -> c }"),
        ("machine M { a -> b on e; a -> b on f }", ("remove", "a->b#2"), "machine M { a -> b on e }"),
        (
            "machine M { state a { state b } }",
            ("add", "M.b", "state c"),
            "machine M { state a { state b { state c } } }",
        ),
        ("machine M { state a { t: a -> a } }", ("remove", "M.t"), "machine M { state a { } }"),
        ("machine M { state a { exit { x = 1 } } }", ("remove", "a.exit"), "machine M { state a { } }"),
        ("machine M { assume fair e, f }", ("remove", "M.assume fair e"), "machine M { assume fair f }"),
        ("machine M { event go; go: a -> b }", ("remove", "event M.go"), "machine M { go: a -> b }"),
        ("machine M { }\nextend M { claim C: cover a }", ("remove", "M.C"), "machine M { }\nextend M { }"),
    ],
)
def test_an_operation_changes_only_its_target(before, op, after):
    assert edited(before, op) == after


@pytest.mark.parametrize("file", DESIGNS, ids=lambda file: file.stem)
def test_every_declaration_answers_to_its_id_and_can_be_removed(file):
    draft = draft_of(file.read_text(encoding="utf-8"))
    for address in draft.addresses:
        left = draft.history([Operation("remove", f"{address.kind} {address.id}")])[-1]
        assert (address.kind, address.id) not in {(one.kind, one.id) for one in left.addresses}
        assert len(left.addresses) < len(draft.addresses)


@pytest.mark.parametrize(
    ("op", "code", "words"),
    [
        (("remove", "N"), "patch.target", "`a.N` or `b.N`"),
        (("remove", "a.Nn"), "patch.target", "Did you mean `a.N`"),
        (("remove", "M.go"), "patch.target", "`event M.go` or `transition M.go`"),
        (("add", "a", "node N"), "patch.precondition", "already has `N`"),
        (("add", "M.go", "state s"), "patch.target", "ambiguous"),
        (("set", "M", "x = 1"), "patch.precondition", "no attributes"),
        (("set", "a.N", "x = 1; effect clock"), "patch.precondition", "exactly one"),
        (("replace", "a.N", 'node N; waive INV-A for N "x"'), "patch.precondition", "exactly one"),
        (("replace", "a.N", "# nothing"), "patch.precondition", "exactly one"),
        (("add", "a", "node X }\nscope c { node Y"), "patch.precondition", "cannot leave"),
        (("add", "a", "node X {"), "lang.syntax", "never closed"),
        (("add", "M", "a -> b when"), "lang.syntax", ""),
        (("add", "M", "when false"), "lang.syntax", ""),
        (("add", "../b.rebut", "node X"), "input.path", "not inside"),
        (("add", "other.rebut", "node X"), "patch.target", "would not be a file of the design"),
    ],
)
def test_an_operation_that_does_not_fit_is_refused(op, code, words):
    (finding,) = refusal_of("scope a { node N }\nscope b { node N }\nmachine M { event go; go: a -> b }", op)
    assert (finding.code, finding.location.split(":")[0]) == (code, "<op 1>")
    assert words in f"{finding.message} {finding.fix}"


def test_every_bad_operation_is_reported_but_not_its_echoes():
    ops = [("add", "a.rebut", "node X { = }"), ("set", "X", "y = 1"), ("remove", "Nothing")]
    assert [one.location for one in refusal_of("node A", *ops)] == ["<op 1>:1:10", "<op 3>"]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("\n  state extra\n  extra -> -> done", "<op 2>:3:12"),
        ("state extra\nextra -> done when atempts > 0", "<op 2>:2:20"),
    ],
)
def test_an_error_is_placed_in_the_text_of_its_operation(text, place, tmp_path):
    report = propose(
        tmp_path, copy_design("work_run", tmp_path), ("remove", "ENDS"), ("add", "WorkRun", text)
    )
    assert (report.verdict, report.findings[0].location) == ("refused", place)


def test_what_still_refers_to_a_removed_name_is_placed_in_the_file_as_it_is(tmp_path):
    report = propose(tmp_path, copy_design("work_run", tmp_path), ("remove", "enqueue"))
    assert [one.location for one in report.findings] == ["work_run.rebut:12:21"]


def test_a_mark_and_line_ends_survive(tmp_path):
    (tmp_path / "é d.rebut").write_bytes(
        codecs.BOM_UTF8 + "scope é {\r\n\tnode A\r\n\tnode B\r\n}\r\n".encode()
    )
    edit(tmp_path, "é d.rebut", [("add", "é", "node C {\n\teffect clock\n}"), ("remove", "B")])
    expected = "scope é {\r\n\tnode A\r\n\tnode C {\r\n\t\teffect clock\r\n\t}\r\n}\r\n"
    assert (tmp_path / "é d.rebut").read_bytes() == codecs.BOM_UTF8 + expected.encode()


def test_what_is_imported_is_read_only_but_can_be_extended(tmp_path):
    copy_design("work_run", tmp_path)
    (tmp_path / "main.rebut").write_text('import "work_run.rebut" as Run\n')
    for op in [("remove", "Run.ONCE"), ("add", "Run", "state extra")]:
        report = propose(tmp_path, "main.rebut", op)
        assert codes(report) == ["patch.target"]
        assert "read-only" in report.summary
    assert propose(tmp_path, "main.rebut", ("add", "main.rebut", "extend Run { claim C: cover done }")).plan
