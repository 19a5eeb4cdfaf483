from dataclasses import dataclass, field

from rich.console import Console

from rebut.project.files import Project
from rebut.render.text import as_text
from rebut.report.findings import Finding, Missing, Operation
from rebut.report.reports import ClaimResult, MachineResult, Report
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Configuration, Structural, Trace, TraceStep


@dataclass(frozen=True, kw_only=True)
class Extended(Report):
    more: dict = field(default_factory=dict)


def shown(root, *findings, kind=Report, width=100, **fields):
    report = kind(**{"verdict": Verdict.FAIL, "summary": "It fails.", "findings": findings} | fields)
    console = Console(width=width, color_system=None)
    return as_text(report, Project(root), console).split("\n")


def test_an_error_points_at_its_column_whatever_comes_before_it(tmp_path):
    (tmp_path / "a:b.rebut").write_bytes("\ufeff# one\r\n\t注文\t-> bb\r\n".encode())
    finding = Finding.of("lang.unknown_name", "No `bb`.", location="a:b.rebut:2:8", fix="Did you mean `b`?")
    assert shown(tmp_path, finding) == [
        "error[lang.unknown_name]: No `bb`.",
        "  --> a:b.rebut:2:8",
        "  2 | 注文    -> bb",
        "    |            ^^",
        "  fix: Did you mean `b`?",
        "",
        "fail: It fails.",
    ]


def test_the_caret_stays_under_its_column_on_a_line_wider_than_the_terminal(tmp_path):
    (tmp_path / "a.rebut").write_text("x" * 500 + "!" + "y" * 500)
    _, _, line, caret, *_ = shown(
        tmp_path, Finding.of("lang.syntax", "No.", location="a.rebut:1:501"), width=60
    )
    assert line.index("!") == caret.index("^")


def test_a_trace_is_a_table_of_changes_followed_by_the_operations(tmp_path):
    steps = (
        TraceStep(step="go", event="start", state=("busy",), changed={"n": 1, "on": True}),
        TraceStep(step="drop", fault="crash", changed={"holder": None}),
    )
    witness = Trace(initial=Configuration(values={"n": 0}), steps=steps, loop_from=0)
    missing = Missing("Guard it.", (Operation("set", "M.go", "x = 1"),), weakens=True)
    assert shown(tmp_path, Finding.of("lang.type", "Loops.", witness=witness, missing=(missing,)))[1:8] == [
        "  #  step     on           state  changed",
        "     (start)                      n = 0",
        "  1  go       start        busy   n = 1, on = true",
        "  2  drop     fault crash         holder = none",
        "  and again from step 1, for ever",
        "  missing (weakens the design): Guard it.",
        "    set  M.go  x = 1",
    ]


def test_what_a_verdict_leans_on_is_shown(tmp_path):
    claim = ClaimResult(id="C", verdict=Verdict.PASS, assumes=("fair e",))
    machine = MachineResult(name="M", states=1000, transitions=1, exhaustive=False, stopped="time")
    lines = shown(tmp_path, claims=(claim,), machines=(machine,))
    assert "pass  C  assumes fair e" in lines
    assert "M: 1,000 states, 1 transition, not exhaustive: time" in lines


def test_users_text_is_never_markup_or_a_control_sequence(tmp_path):
    text = "[red]:fire:[/]\x1b[2J\x9b\x07\r\u202e"
    (tmp_path / "a.rebut").write_text(text, newline="")
    step = TraceStep(step=text, event=text, fault=text, state=(text,), changed={text: text}, error=text)
    missing = (Missing(text, (Operation("add", text, text),)),)
    lines = shown(
        tmp_path,
        Finding.of("lang.type", text, location="a.rebut:1", elements=(text,), fix=text, missing=missing),
        Finding.of("lang.type", text, invariant=f"I{text}", location=text, witness=Structural(path=(text,))),
        kind=Extended,
        width=1000,
        summary=text,
        claims=(ClaimResult(id=text, verdict=Verdict.COVERED, known=text, witness=Trace(steps=(step,))),),
        machines=(MachineResult(name=text, states=1, transitions=1, exhaustive=True),),
        more={text: [{text: text}]},
    )
    assert all(line.isprintable() for line in lines)
    assert "".join(lines).count(r"[red]:fire:[/]\x1b[2J\x9b\x07") == 26


def test_a_location_outside_the_root_shows_no_source(tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    lines = shown(tmp_path / "root", Finding.of("lang.type", "No.", location="../secret:1"))
    assert "hunter2" not in "".join(lines)
