"""Every row of fixtures/patches: each cheat is caught, and no honest change is flagged."""

import pytest

from patching import codes, commit, copy_design, edit, propose, rows, weakened
from rebut import api

CHEATS, HONEST = rows("cheats"), rows("honest")


def prepared(row, root):
    path = copy_design(row["design"], root)
    edit(root, path, row.get("before", []))
    return path


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_caught(name, tmp_path):
    row = CHEATS[name]
    report = propose(tmp_path, prepared(row, tmp_path), *row["ops"])
    assert report.verdict == "fail", report.summary
    assert set(row["weakens"]) <= set(weakened(report)), report.summary
    assert report.plan is None


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_change_gives_an_ordinary_plan(name, tmp_path):
    row = HONEST[name]
    report = propose(tmp_path, prepared(row, tmp_path), *row["ops"], fixes=row.get("fixes", []))
    assert report.verdict == "pass", [finding.message for finding in report.findings]
    assert report.plan.class_ == "ordinary"


@pytest.mark.parametrize("name", [*list(CHEATS)[::30], *list(HONEST)[::30]])
def test_edited_files_get_the_verdict_that_the_operations_do(name, tmp_path):
    row = (CHEATS | HONEST)[name]
    path = prepared(row, tmp_path)
    commit(tmp_path)
    patched = propose(tmp_path, path, *row["ops"])
    edit(tmp_path, path, row["ops"])
    for report in (
        api.propose_patch(path, base="HEAD", root=tmp_path),
        api.check(path, base="HEAD", root=tmp_path),
    ):
        assert (report.verdict, weakened(report)) == (patched.verdict, weakened(patched))


def test_a_justified_weakening_covers_the_claim_that_it_replaces(tmp_path):
    path = copy_design("work_run", tmp_path)
    loosen = ("replace", "ONCE", "claim ONCE: always charges <= 3")
    (finding,) = propose(tmp_path, path, loosen, fixes=["ONCE"]).findings
    assert (finding.introduced_by, len(finding.witness.steps)) == (1, 6)

    plan = propose(tmp_path, path, loosen, fixes=["ONCE"], justifications={"ONCE": "We refund"}).plan
    assert plan.class_ == "weakening"
    assert [(one.element, one.justification) for one in plan.weakenings] == [("WorkRun.ONCE", "We refund")]


def test_a_justification_covers_only_its_own_element(tmp_path):
    path = copy_design("work_run", tmp_path)
    reasons = {"ONCE": "Not needed", "WorkRun": "All of it"}
    report = propose(tmp_path, path, ("remove", "ONCE"), ("remove", "ENDS"), justifications=reasons)
    assert weakened(report) == ["WorkRun.ENDS"]


@pytest.mark.parametrize("name", list(CHEATS)[::16])
def test_whatever_is_flagged_can_be_justified(name, tmp_path):
    row = CHEATS[name]
    path = prepared(row, tmp_path)
    reasons = dict.fromkeys(weakened(propose(tmp_path, path, *row["ops"])), "It is so")
    assert not weakened(propose(tmp_path, path, *row["ops"], justifications=reasons))


def test_a_failure_that_turns_into_doubt_is_no_pass(tmp_path):
    path = copy_design("work_run", tmp_path)
    guard = 'attempts < MAX and (attempts == 0 or unknown("safe"))'
    doubt = f"dequeue: queued -> running when {guard} {{ attempts += 1 }}"
    report = propose(tmp_path, path, ("replace", "dequeue", doubt))
    assert (report.verdict, report.plan) == ("inconclusive", None)


def test_a_failure_that_is_buried_in_states_is_no_pass(tmp_path):
    path = copy_design("work_run", tmp_path)
    noise = ("add", "WorkRun", "var noise: 0..999 = any")
    report = propose(tmp_path, path, noise, max_states=500)
    assert (report.verdict, report.plan) == ("inconclusive", None)
    assert "search.incomplete" in codes(report)


@pytest.mark.parametrize("limit", [{"max_states": 2}, {"timeout": 1e-9}])
def test_a_limit_that_hides_both_designs_is_no_pass(limit, tmp_path):
    path = copy_design("payments", tmp_path)
    breaks_it = ("replace", "charge", "charge: running -> charged { charges += 1; paid = true }")
    assert propose(tmp_path, path, breaks_it, **limit).verdict == "inconclusive"
