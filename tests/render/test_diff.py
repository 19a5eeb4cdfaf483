import json
from pathlib import Path

import pytest

from rebut import api

TRAPPED = "machine M { var n: 0..9 = 0; initial state a; state b; a -> a when n < 9 { n += 1 }\n%s }"
STUCK = TRAPPED % "a -> b when n == 9"


def groups(report):
    return {name: [one.invariant for one in group] for name, group in report.groups.items()}


def work_run(old="", new="", **options):
    return api.check(source=Path("work_run.rebut").read_text().replace(old, new), **options)


def mended_work_run():
    return work_run("charged -> queued on crash", "charged -> charged on crash")


def test_other_words_lines_and_steps_are_the_same_finding():
    text = Path("work_run.rebut").read_text().replace("A card", "No card").replace("charge:", "bill:")
    report = api.diff(work_run(), api.check(source=f"\n\n{text}"))
    assert (report.verdict, groups(report)) == ("pass", {"unchanged": ["ONCE"]})
    assert report.summary == "1 unchanged. The second report's own verdict is fail."


def test_a_repair_is_mended_and_its_undoing_is_new():
    forward, back = api.diff(work_run(), mended_work_run()), api.diff(mended_work_run(), work_run())
    assert (forward.exit_code, groups(forward)) == (0, {"mended": ["ONCE"]})
    assert (back.exit_code, groups(back)) == (1, {"new": ["ONCE"]})


@pytest.mark.parametrize(
    ("second", "why"),
    [
        (lambda: work_run(max_states=3), "the verdict on ONCE is inconclusive"),
        (lambda: work_run("machine", "machin"), "the second run was refused"),
        (lambda: work_run("claim ONCE", "# claim ONCE"), "the second run did not check ONCE"),
        (lambda: work_run("{ charges += 1 }", ""), "the verdict on ONCE is vacuous"),
        (lambda: api.reach("work_run.rebut"), "the second run did not check ONCE"),
        (lambda: api.simulate("work_run.rebut", events="enqueue"), "answers another question"),
    ],
)
def test_a_claim_that_was_not_shown_to_hold_is_not_mended(second, why):
    report = api.diff(work_run(), second())
    assert (report.verdict, report.mended) == ("inconclusive", ())
    assert why in report.unconfirmed[0].why


@pytest.mark.parametrize(
    ("second", "why"),
    [
        (lambda: api.reach(source=STUCK, max_states=3), "did not search all of M"),
        (lambda: api.reach(source=STUCK.replace("machine M", "machine N")), "did not search all of M"),
        (lambda: api.reach(source=TRAPPED % 'a -> b when n == 9; b -> a when unknown("x")'), "hide behind"),
        (
            lambda: api.check(source=TRAPPED % "a -> b when n == 9; claim C: always n < 10"),
            "another question",
        ),
    ],
)
def test_a_deadlock_that_nobody_looked_for_is_not_mended(second, why):
    report = api.diff(api.reach(source=STUCK), second())
    assert report.mended == ()
    assert why in next(one.why for one in report.unconfirmed if one.code == "machine.deadlock")


def test_another_question_under_the_same_id_mends_nothing():
    report = api.diff(api.cover("work_run.rebut", "charges == 9"), api.cover("work_run.rebut", "done"))
    assert (report.verdict, groups(report)) == ("inconclusive", {"unconfirmed": ["cover"]})


def test_states_that_one_finding_lists_are_mended_one_by_one():
    design = "machine M { initial idle state a; idle state b, c; %s }"
    report = api.diff(api.reach(source=design % ""), api.reach(source=design % "a -> b"))
    assert [one.elements for one in (*report.mended, *report.unchanged)] == [("M.b",), ("M.c",)]
    assert report.new == ()


def test_an_invariant_is_mended_for_one_element_while_it_fails_for_another():
    design = 'use auth; store s; node N { effect write s }; route "A" -> N %s; route "B" -> N'
    report = api.diff(api.check(source=design % ""), api.check(source=design % "{ auth = user }"))
    assert [one.elements for one in (*report.mended, *report.unchanged)] == [("A",), ("B",)]


def test_a_known_failure_that_becomes_an_error_is_new():
    report = api.diff(work_run('once":', 'once" known "later":'), work_run())
    assert (report.verdict, report.new[0].why) == ("fail", "it was only a warning")


def test_an_old_failure_does_not_hide_a_claim_that_is_newly_undecided():
    report = api.diff(work_run(), work_run("queued leadsto", "queued and dead leadsto"))
    assert report.verdict == "inconclusive"
    assert "Newly unsettled: ENDS" in report.summary


def test_a_trace_that_left_the_corpus_is_not_mended():
    Path("none.jsonl").write_text("")
    report = api.diff(
        api.conform("booking.rebut", "booking.jsonl"), api.conform("booking.rebut", "none.jsonl")
    )
    assert report.mended == ()
    assert "the second corpus lacks" in report.unconfirmed[0].why


def test_the_command_reads_saved_files(rebut):
    Path("a.json").write_bytes(
        json.dumps(work_run().to_json(), indent=1).replace("\n", "\r\n").encode("utf-8-sig")
    )
    Path("b.json").write_text(json.dumps(mended_work_run().to_json()))
    assert rebut("diff", "a.json", "b.json").report == api.diff(work_run(), mended_work_run()).to_json()
    assert rebut("diff", "a.json", "b.json", "--text").stdout.startswith("mended\n  error[claim.refuted]")
    assert "### New\n" in rebut("diff", "b.json", "a.json", "--format", "markdown").stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is not JSON"),
        ("[]", "The second is not a report"),
        ('{"schema": "rebut/2"}', "The second is not a report"),
        ('{"schema": "rebut/1", "verdict": "ok", "summary": ""}', "damaged at `/verdict`"),
        ('{"schema": "rebut/1", "verdict": "fail", "summary": "", "page": {}}', "only one page"),
    ],
)
def test_what_is_no_whole_report_is_refused(rebut, content, message):
    Path("a.json").write_text(json.dumps(work_run().to_json()))
    Path("b.json").write_text(content)
    outcome = rebut("diff", "a.json", "b.json")
    assert (outcome.exit, outcome.report["verdict"]) == (2, "refused")
    assert message in outcome.report["summary"]
