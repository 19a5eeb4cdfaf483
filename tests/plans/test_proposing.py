"""`propose_patch`: its arguments, what blocks a patch, the repairs, the plan and the ledger."""

import json
import sqlite3
from contextlib import closing

import pytest

from patching import FIXTURES, as_json, codes, copy_design, edit, propose, rows, weakened
from rebut import api
from rebut.tasks.showing import subject_of

TOKEN = json.loads((FIXTURES / "cases" / "chat_token.patch.json").read_text())
DEDUPE = rows("honest")["dedupe_key"]["ops"]
NO_HELP = ("add", "WorkRun", "var spare: bool = false")


def with_missing(root, path, ops, **arguments):
    """The report for `ops`, and that for them with the first repair of each finding."""
    first = api.propose_patch(path, ops=ops, root=root, **arguments)
    repairs = [op for one in first.to_json()["findings"] for op in one.get("missing", [{}])[0].get("ops", [])]
    return first, api.propose_patch(path, ops=ops + repairs, root=root, **arguments)


def test_the_token_handler_is_mended_by_what_is_missing(tmp_path):
    path = copy_design("chat", tmp_path)
    first, second = with_missing(tmp_path, path, TOKEN["ops"])
    assert [(one.invariant, one.introduced_by) for one in first.findings] == [("INV-AUTH-3", 1)]
    assert second.plan.class_ == "ordinary"
    assert (tmp_path / path).read_bytes() == (FIXTURES / "cases" / path).read_bytes()


@pytest.mark.parametrize(
    ("design", "fix"),
    [
        ("work_run", "ONCE"),
        ("lost_update", "NO_OVERSELL"),
        ("booking", "SMALL"),
        ("door", "SHUT"),
        ("door", "BACK"),
        ("upload", "machine.deadlock"),
        ("liveness", "PARKED_ENDS"),
        ("orders", "INV-AUTH-1"),
        ("orders", "INV-DATA-1"),
    ],
)
def test_a_repair_passes_when_it_is_sent_back(design, fix, tmp_path):
    first, second = with_missing(tmp_path, copy_design(design, tmp_path), [], fixes=[fix])
    assert (first.verdict, second.verdict) == ("fail", "pass"), second.summary
    assert second.plan.class_ == "ordinary"


def test_a_repair_that_weakens_is_marked_and_comes_last(tmp_path):
    report = propose(tmp_path, copy_design("upload", tmp_path), fixes=["machine.deadlock"])
    ranks = [bool(one.weakens) for one in report.findings[0].missing]
    assert ranks == sorted(ranks)

    edit(tmp_path, path := copy_design("store", tmp_path), [("add", "Page", "effect clock")])
    last = propose(tmp_path, path, fixes=["INV-CAP-1"]).findings[0].missing[-1]
    assert (last.weakens, last.ops[0].text) == (True, "grant Page: clock")


def test_a_candidate_that_would_add_an_error_is_not_offered(tmp_path):
    (tmp_path / "a.rebut").write_text(
        "use secrets\ncontract Key { secret = true }\npartition web { public = true }\npartition safe\n"
        "node Page { partition = web; effect secret key }\n"
        "invariant STAYS { for n in Node; require n.partition == web }\n"
    )
    (finding,) = api.check("a.rebut", root=tmp_path).findings
    assert finding.missing and not any(one.ops for one in finding.missing)


@pytest.mark.parametrize("tool", [api.check, api.graph_snapshot])
def test_a_plain_check_of_the_graph_offers_repairs(tool, tmp_path):
    path = copy_design("orders", tmp_path)
    findings = [one for one in tool(path, root=tmp_path).to_json()["findings"] if one["severity"] == "error"]
    ops = [op for one in findings for op in one["missing"][0]["ops"]]
    assert api.propose_patch(path, ops=ops, fixes=[one["invariant"] for one in findings], root=tmp_path).plan


@pytest.mark.parametrize(
    "name",
    [
        "node_moved_under_a_grant",
        "repair_that_its_rule_calls_a_weakening",
        "delegator_given_the_role",
    ],
)
def test_a_plain_check_marks_just_the_repairs_that_a_patch_would_flag(name, tmp_path):
    row = rows("cheats")[name]
    edit(tmp_path, path := copy_design(row["design"], tmp_path), row.get("before", []))
    findings = api.check(path, root=tmp_path).to_json()["findings"]
    repairs = [one for finding in findings for one in finding["missing"] if "ops" in one]
    flagged = [bool(weakened(api.propose_patch(path, ops=one["ops"], root=tmp_path))) for one in repairs]
    assert repairs and flagged == [one.get("weakens", False) for one in repairs]


def test_the_first_file_of_a_project_can_be_shown(tmp_path):
    ops = [{"op": "add", "target": "design/a.rebut", "text": "node A"}]
    assert "A" in subject_of(None, {"root": tmp_path}, {"ops": ops}).design.graph.by_id


def test_a_fault_is_blamed_on_the_operation_from_which_it_stays(tmp_path):
    breaks = ("set", "PUT /orders/{id}", "auth = public")
    mends = ("set", "PUT /orders/{id}", "auth = user")
    invalid, valid = ("set", "Page", "tier = 1"), ("add", "billing", "attribute Node.tier: int?")
    report = propose(tmp_path, copy_design("store", tmp_path), breaks, mends, breaks, invalid, valid)
    blamed = {one.code: one.introduced_by for one in report.findings}
    assert blamed == {"auth.route.public_mutation": 3, "patch.weakens": 3}


def test_a_long_patch_is_blamed_as_exactly(tmp_path):
    filler = [("add", "chat", f"node N{number}") for number in range(40)]
    ops = [*filler[:7], ("add", "chat", "node Push { effect emit joined { tenant = room } }"), *filler[7:]]
    assert propose(tmp_path, copy_design("chat", tmp_path), *ops).findings[0].introduced_by == 8


def test_an_old_failure_is_listed_and_blocks_only_if_it_is_in_fixes(tmp_path):
    path = copy_design("work_run", tmp_path)
    report = propose(tmp_path, path, NO_HELP)
    assert (report.verdict, report.old_failures) == ("pass", ("ONCE: WorkRun.charge",))
    (finding,) = propose(tmp_path, path, NO_HELP, fixes=["ONCE"]).findings
    assert (finding.code, finding.introduced_by) == ("claim.refuted", None)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("always done implies charges == 0", "fail"),
        ("always done and dead implies idle", "vacuous"),
        ("cover done and dead", "not-covered"),
    ],
)
def test_a_new_claim_must_hold(claim, verdict, tmp_path):
    report = propose(tmp_path, copy_design("work_run", tmp_path), ("add", "WorkRun", f"claim NEW: {claim}"))
    assert (report.verdict, report.plan) == (verdict, None)


def test_prose_cannot_be_fixed(tmp_path):
    report = propose(
        tmp_path, copy_design("payments", tmp_path), ("add", "Payments", "event spare"), fixes=["AUDIT"]
    )
    assert (report.verdict, codes(report)) == ("fail", ["patch.unfixed"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "Give `ops`"),
        ({"ops": "remove"}, "must be a list"),
        ({"ops": [{"op": "delete", "target": "ONCE"}]}, "no valid `op`"),
        ({"ops": [{"op": "remove", "targt": "ONCE"}]}, "unknown key `targt`"),
        ({"ops": [{"op": "remove", "target": "ONCE", "text": "x"}]}, "takes no `text`"),
        ({"ops": [{"op": "add", "target": "WorkRun", "text": "\ud800"}]}, "not text"),
        ({"ops": as_json([NO_HELP] * 501)}, "over the limit"),
        ({"ops": as_json([NO_HELP]), "base": "HEAD"}, "not both"),
        ({"ops": [], "fixes": ["ONE"]}, "no claim or invariant"),
        ({"ops": [], "justifications": {"ONCE": " "}}, "is blank"),
        ({"ops": [], "constants": {"MAX": 1}}, "own constants"),
        ({"ops": [], "base_digest": "sha256:0"}, "has changed"),
    ],
)
def test_bad_arguments_are_refused(arguments, words, tmp_path):
    report = api.propose_patch(copy_design("work_run", tmp_path), root=tmp_path, **arguments)
    assert report.verdict == "refused"
    assert words in report.summary


def test_a_plan_is_the_same_wherever_and_whenever_it_is_made(tmp_path_factory):
    reports = []
    for root in (tmp_path_factory.mktemp("one"), tmp_path_factory.mktemp("other")):
        path = copy_design("work_run", root)
        digest = api.check(path, root=root).digest
        reports += [propose(root, path, *DEDUPE, base_digest=digest).to_json() for _ in range(2)]
    assert all(report == reports[0] for report in reports)
    plan = reports[0]["plan"]
    assert plan["manifest"] == [
        {"id": "ONCE", "before": "unverified", "after": "bounded-model-checked (MAX = 3)"}
    ]
    assert "+  var seen: bool = false\n" in plan["diff"]


@pytest.mark.parametrize(
    ("name", "element", "words"),
    [
        ("dedupe_key", "WorkRun.charge", "charges and seen is one transaction"),
        ("conditional_update", "Shop.Buyer.buy", "stock and sold is one transaction"),
        ("dedupe_key", "WorkRun.running->charged", "must not do what the ghost charges records"),
        ("made_idempotent", "shop.Mailer.call smtp", "`idempotent = true`"),
        ("write_goes_through_the_owner", "shop.Cleanup.write orders", "no longer does this"),
    ],
)
def test_a_plan_says_what_the_code_must_now_do(name, element, words, tmp_path):
    row = rows("honest")[name]
    plan = propose(tmp_path, copy_design(row["design"], tmp_path), *row["ops"]).plan
    assert any(one.element == element and words in one.requirement for one in plan.obligations)


def test_an_edited_write_to_a_claims_variable_is_an_obligation(tmp_path):
    miscount = ("replace", "buy", "buy: deciding -> bought when seen > 0 { stock = seen - 1; sold = 1 }")
    plan = propose(tmp_path, copy_design("lost_update", tmp_path), miscount).plan
    assert any("write to sold" in one.requirement for one in plan.obligations)


def test_an_inline_design_is_judged_and_not_recorded(tmp_path, state_dir):
    report = api.propose_patch(source="node A", ops=as_json([("add", "A", "effect clock")]), root=tmp_path)
    assert "+node A { effect clock }" in report.plan.diff
    assert not list(state_dir.iterdir())


def test_five_failures_escalate_with_their_history(tmp_path):
    path = copy_design("work_run", tmp_path)
    loosen = ("replace", "ONCE", "claim ONCE: always charges <= 3")
    for number in range(5):
        assert propose(tmp_path, path, ("add", "WorkRun", "state ="), fixes=["ONCE"]).verdict == "refused"
        report = propose(tmp_path, path, loosen, fixes=["ONCE"], intent=f"Try {number}")
        assert ("patch.escalated" in codes(report)) == (number == 4)
    assert [line.split(":")[0] for line in report.findings[0].because] == [f"Try {n}" for n in range(5)]
    assert api.graph_snapshot(path, root=tmp_path).escalated == ("WorkRun.ONCE",)
    assert codes(propose(tmp_path, path, *DEDUPE, fixes=["ONCE"])) == ["patch.escalated"]


def test_only_a_plan_that_fixes_it_ends_the_attempts_at_an_obligation(tmp_path):
    path = copy_design("work_run", tmp_path)

    def fail(times):
        return [propose(tmp_path, path, ("remove", "ONCE"), fixes=["ONCE"]) for _ in range(times)][-1]

    fail(4)
    assert propose(tmp_path, path, *DEDUPE, fixes=["ONCE"]).plan
    assert "patch.escalated" not in codes(fail(4))
    assert propose(tmp_path, path, NO_HELP).plan
    assert "patch.escalated" in codes(fail(1))


@pytest.mark.parametrize("damage", ["newer", "garbage"])
def test_a_ledger_that_cannot_be_read_is_left_alone(damage, tmp_path, state_dir):
    ledger = state_dir / "ledger.sqlite3"
    if damage == "newer":
        with closing(sqlite3.connect(ledger)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        ledger.write_text("not a database, and long enough to be sure of that")
    before = ledger.read_bytes()
    assert codes(propose(tmp_path, copy_design("work_run", tmp_path), NO_HELP)) == ["patch.storage"]
    assert ledger.read_bytes() == before
