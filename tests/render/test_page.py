"""The page as a file. test_browser.py looks at what it does."""

import subprocess
import sys
from pathlib import Path

import pytest

from rebut import api
from rebut.project.files import Project
from rebut.render.page import as_page, layout
from rebut.render.page.players import MOST_STEPS, player_of
from rebut.render.pictures.runs import run_of
from rebut.render.subjects import Subject
from rebut.tasks.showing import subject_of
from viewing import CHECKOUT


def drawn(source):
    subject = subject_of(None, {"source": source})
    finding = api.check(source=source).findings[0]
    return player_of(finding.witness, subject, finding.invariant, finding.elements)


def test_the_page_changes_neither_the_report_nor_the_exit_code(rebut):
    assert rebut("check", "work_run.rebut", "--html", "page.html") == rebut("check", "work_run.rebut")


def test_the_same_design_gives_the_same_bytes_in_another_process(rebut, project):
    rebut("check", "mail.rebut", "--html", "a.html")
    again = subprocess.run(
        [sys.executable, "-m", "rebut", "check", "mail.rebut", "--html", "b.html"], capture_output=True
    )
    assert again.stderr == b""
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    assert str(project) not in Path("a.html").read_text()


@pytest.mark.parametrize(
    ("verdict", "arguments"),
    [
        ("refused", ["check", "broken.rebut"]),
        ("inconclusive", ["check", "work_run.rebut", "--max-states", "3"]),
        ("covered", ["cover", "work_run.rebut", "done"]),
        ("fail", ["snapshot", "orders.rebut"]),
        ("fail", ["conform", "booking.rebut", "--oracle", "booking.jsonl"]),
        ("refused", ["review", "nosuchplan"]),
    ],
)
def test_every_check_puts_its_verdict_first(rebut, verdict, arguments):
    rebut(*arguments, "--html", "page.html")
    assert f'<header>\n    <span class="badge {verdict}">' in Path("page.html").read_text()


@pytest.mark.parametrize("name", ["statecharts", "systems", "time"])
def test_every_run_of_every_kind_of_machine_is_drawn(name):
    options = {"root": CHECKOUT / "fixtures" / "semantics"}
    report, subject = api.check(f"{name}.rebut", **options), subject_of(f"{name}.rebut", options)
    traces = [(one.witness, one.invariant, one.elements) for one in report.findings if one.witness]
    traces += [(one.witness, one.id, ()) for one in report.claims if one.witness]
    assert traces
    assert [claim for trace, claim, ids in traces if not run_of(trace, subject, claim, ids)] == []
    assert as_page([(report, subject)]).count('class="player"') == len(traces)


def test_a_run_is_not_drawn_on_a_machine_that_cannot_make_it():
    finding = api.check("work_run.rebut").findings[0]
    other = Path("work_run.rebut").read_text().replace("charged -> queued", "running -> queued")
    assert run_of(finding.witness, subject_of(None, {"source": other}), "ONCE") is None


def test_an_asked_run_is_drawn_on_the_machine_that_was_asked(rebut):
    rebut("cover", "liveness.rebut", "waiting", "--machine", "RetryWeak", "--html", "page.html")
    assert "The states that the run goes through" in Path("page.html").read_text()


def test_graphviz_has_no_complaint_about_a_short_name(capfd):
    player = drawn("machine M { initial state p { initial state a; state b; t: a -> b }; claim C: never b }")
    assert [placed.box.label for placed in player.statechart.boxes if placed.is_frame] == ["p"]
    assert capfd.readouterr().err == ""


def test_a_long_run_keeps_its_end():
    player = drawn(
        "machine M { var n: 0..900 = 0; action up when n < 900 { n += 1 }; claim C: always n < 900 }"
    )
    assert len(player.rows) == MOST_STEPS + 1
    assert (player.rows[0].step.step, player.rows[0].values) == ("after 400 steps", {"n": "400"})
    assert player.rows[-1].number == 900


def test_a_large_machine_is_cut_down_to_the_run():
    ring = "; ".join(f"state s{n + 1}; s{n} -> s{n + 1}" for n in range(60))
    player = drawn(f"machine M {{ initial state s0; {ring}; claim C: never s2 }}")
    assert player.is_partial
    assert [placed.box.label for placed in player.statechart.boxes] == ["s0", "s1", "s2", ""]


def test_without_graphviz_the_rest_is_there_and_the_page_says_why(rebut, monkeypatch):
    monkeypatch.setattr(layout, "find_spec", lambda name: None)
    for design, rest in (("mail.rebut", "drawing sequence"), ("orders.rebut", "chips path")):
        rebut("check", design, "--html", "page.html")
        page = Path("page.html").read_text()
        assert "install Rebut with its <code>html</code> extra" in page
        assert rest in page


def test_without_the_design_a_report_still_has_its_steps(project):
    assert as_page([(api.check("work_run.rebut"), Subject(Project(project)))]).count("<tr data-step") == 7


@pytest.mark.parametrize(
    ("file", "cause"), [("work_run.rebut", "not an HTML file"), ("no/a.html", "Cannot write")]
)
def test_a_page_that_cannot_be_written_loses_nothing(rebut, file, cause):
    before = Path("work_run.rebut").read_bytes()
    outcome = rebut("check", "work_run.rebut", "--html", file)
    assert (outcome.exit, Path("work_run.rebut").read_bytes()) == (2, before)
    assert cause in outcome.report["summary"]
    assert [finding["code"] for finding in outcome.report["findings"]] == ["input.path", "claim.refuted"]
