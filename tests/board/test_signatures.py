"""Whose signature a plan needs, and what an approval does without it."""

import json

import pytest

from patching import codes, commit, edit, weakened
from rebut import api
from rebut.cli import plans
from rebut.plans.approval import deciding
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from seating import SET_A, SET_B, SHOP, Agent, approve, found, open_shop

TOUCH_STOCK = ("add", "Stock", "event audit")
SYSTEM = """system Mall {
  var lit: bool = false
  machine Switch { action flip when lit { lit = false } }
  machine Lamp { var seen: bool = false; action look { seen = lit }; claim DARK known "soon": never seen }
}"""


@pytest.mark.parametrize(
    ("claimed", "op", "grounds"),
    [
        ("Stock", TOUCH_STOCK, "touches Stock.audit"),
        (
            "Stock",
            ("add", "shop.rebut", "extend Stock { claim FULL: cover held == 2 }"),
            "touches Stock.FULL",
        ),
        ("Stock", ("replace", "ROOM", "const ROOM = LIMIT + 2"), "touches ROOM"),
        ("orders", ("add", "Archive", "effect clock"), "touches orders.archive.Archive.clock"),
        ("archive", ("remove", "orders"), "touches orders.archive.Archive"),
        ("orders", ("add", "web", 'route "PUT /o" -> Orders.save'), "touches web.PUT /o"),
        ("Stock", ("add", "shop.rebut", "const OTHER = 1"), None),
        ("Stock", ("add", "Stock", "# a comment"), None),
        ("Stock", ("add", "shop.rebut", "machine Stocktake { initial state a }"), None),
        ("archive", ("add", "Orders", "effect clock"), None),
    ],
    ids=lambda part: part[-1] if isinstance(part, tuple) else "",
)
def test_a_plan_is_open_just_if_it_touches_a_claim(claimed, op, grounds, ann, bob):
    bob.post("claim", claimed)
    report = ann.propose(op)
    assert report.verdict == "pass"
    assert [grounds in one.message for one in found(report, "seat.open")] == ([True] if grounds else [])
    assert ann.view_of(report.plan.id).status == ("open" if grounds else "ready")


GRAPH = """contract Base
contract Save extends Base
contract Other
store rows { tenant = room }
scope orders {
  node Orders { effect read rows }
  scope archive { node Archive { provides keep: Save } }
  store own
}
scope web { node Api }
"""
PAIR = """system Pair {
  machine A { const N = 1; event go; var x: 0..3 = 0; action a on go when x < N { x += 1 } }
  machine B { var y: 0..3 = 0; action b when y < A.N { y += 1 } }
}"""


@pytest.mark.parametrize(
    ("design", "claimed", "spared", "ops"),
    [
        (GRAPH, "archive", "web", [("replace", "Base", "contract Base extends Other")]),
        (GRAPH, "archive", "web", [("add", "orders", "contract Save")]),
        (GRAPH, "orders", "archive", [("set", "rows", "tenant = desk")]),
        (GRAPH, "orders", "archive", [("set", "Api", "parent = orders")]),
        (GRAPH, "orders", "archive", [("add", "Api", "effect write own")]),
        (GRAPH, "orders", "archive", [("add", "web", "grant Api: write own")]),
        (GRAPH, "archive", None, [("set", "orders", "parent = web")]),
        (GRAPH, "web", "archive", [("remove", "Api"), ("add", "orders", "node Api")]),
        (SHOP, "Stock", "Pay", [("replace", "Stock", "machine Store { initial state a }")]),
        (SHOP, "Stock", "Pay", [("add", "shop.rebut", "mapping for Stock { }")]),
        (PAIR, "B", None, [("replace", "N", "const N = 2")]),
        (PAIR, "A", "B", [("add", "Pair", "assume fair go")]),
        (PAIR, "B", "A", [("add", "Pair", "final when B.y == 1")]),
        (PAIR, "B", "A", [("add", "shop.rebut", "extend Pair { claim UP: cover B.y == 1 }")]),
    ],
    ids=lambda part: part[-1][-1] if isinstance(part, list) else "",
)
def test_a_claim_is_touched_from_outside_its_text(design, claimed, spared, ops, root, ann, bob):
    open_shop(root, design)
    bob.post("claim", claimed)
    if spared:
        Agent(root, "cy").post("claim", spared)
    if not (report := ann.propose(*ops)).plan:
        report = ann.propose(*ops, justifications=dict.fromkeys(weakened(report), "Agreed"))
    assert [one.elements for one in found(report, "seat.open")] == [(report.plan.id, "bob")]


def test_a_signature_lapses_when_the_signers_design_moves_under_the_same_fingerprint(root, ann, bob):
    (root / "limits.rebut").write_text("const MOST = 1")
    text = 'import "../limits.rebut"\nmachine M { var n: 0..9 = 0; action up when n < MOST { n += 1 } }\n'
    open_shop(root, text)
    bob.post("claim", "M")
    bob.post("sign", plan := ann.plan(("replace", "MOST", "const MOST = 2"), path="limits.rebut"))
    open_shop(root, f"{text}extend M {{ claim ONE: always n <= 1 }}")
    with pytest.raises(Refusal, match=r"turns M\.ONE from pass to fail"):
        deciding.approve(Project(root), plan, None, lambda *_: True)
    assert bob.view_of(plan).needs == ("bob",)
    bob.post("sign", plan)
    assert approve(root, plan).verdict == "pass"


def test_neither_a_release_nor_a_withdrawal_is_a_way_round_a_seat(root, ann, bob):
    bob.post("claim", "Stock")
    bob.post("object", plan := ann.plan(TOUCH_STOCK), "No")
    bob.post("release", "Stock")
    assert ann.view_of(plan).status == "ready"
    bob.post("claim", "Stock")
    with pytest.raises(Refusal, match="objected to by bob"):
        approve(root, plan)
    ann.post("withdraw", plan)
    assert ann.view_of(ann.plan(TOUCH_STOCK)).needs == ("bob",)


def test_an_agent_without_a_seat_is_not_taken_for_the_person(bob, nobody):
    nobody.plan(TOUCH_STOCK)
    assert bob.board(cursor=1).changes[0].by == "(no seat)"


def test_a_plan_that_changes_the_verdict_of_a_claim_is_open(root, ann, bob):
    open_shop(root, SYSTEM.replace("flip when lit { lit = false }", "flip { lit = true }"))
    bob.post("claim", "Lamp")
    report = ann.propose(("replace", "flip", "action flip { lit = false }"), justifications={"Mall.lit": "-"})
    assert "turns Mall.Lamp.DARK from fail to " in found(report, "seat.open")[0].message


def test_a_signature_lets_a_person_approve_and_is_on_the_receipt(root, ann, bob):
    bob.post("claim", "Stock")
    plan = ann.plan(TOUCH_STOCK)
    assert api.graph_snapshot(root=root).plans[0].why == "It is open for bob to sign."
    assert "+  event audit" in bob.board(plan=plan).plan.diff
    assert bob.board().verdict == "fail"
    with pytest.raises(Refusal, match="open for bob to sign"):
        approve(root, plan)

    bob.post("sign", plan)
    assert (bob.board().verdict, (root / "design" / "shop.rebut").read_text()) == ("pass", SHOP)
    with pytest.raises(Refusal, match="not confirmed"):
        approve(root, plan, confirm=lambda *_: False)
    approve(root, plan)
    receipt = json.loads((root / ".rebut" / "receipts" / f"{plan}.json").read_text())
    assert (receipt["author"], receipt["seats"][0]["stance"]) == ("ann", "signed")


def test_only_those_with_a_say_sign_and_never_the_author(root, ann, bob):
    for agent in (ann, bob):
        agent.post("claim", "Stock")
    plan = ann.plan(TOUCH_STOCK)
    assert "your own" in ann.refusal("sign", plan)
    assert "no say" in Agent(root, "cy").refusal("sign", plan)
    assert "only the start" in bob.refusal("sign", plan[:4])
    assert "not yours" in bob.refusal("withdraw", plan)
    assert bob.plan(TOUCH_STOCK) == Agent(root).plan(TOUCH_STOCK) == plan
    assert (ann.view_of(plan).author, ann.view_of(plan).needs) == ("ann", ("bob",))


def test_a_person_overrules_an_objection_on_the_record(root, ann, bob, rebut, monkeypatch):
    bob.post("claim", "Stock")
    plan = ann.plan(TOUCH_STOCK)
    bob.post("object", plan, "Audits are Pay's")
    assert (
        rebut("approve", "--overrule", "Mine", "--root", root).report["findings"][0]["code"]
        == "patch.unconfirmed"
    )

    asked = []
    monkeypatch.setattr(plans, "_confirmation", lambda _: lambda *shown: asked.append(shown) or True)
    assert rebut("approve", "--root", root).report["findings"][0]["code"] == "seat.objection"
    assert rebut("approve", "--overrule", " ", "--root", root).exit == 2
    assert rebut("approve", "--overrule", "The auditor insists", "--root", root).exit == 0
    ((shown, phrase),) = asked
    assert (shown.findings[0].because, phrase) == (("bob wrote: Audits are Pay's",), f"overrule {plan}")
    overruling, approval = bob.board(cursor=0).changes[-2:]
    assert (overruling.by, overruling.action, overruling.text) == (
        "person",
        "overrule",
        "The auditor insists",
    )
    assert approval.action == "approve"
    receipt = json.loads((root / ".rebut" / "receipts" / f"{plan}.json").read_text())
    assert (receipt["overruled"], receipt["seats"][0]["why"]) == ("The auditor insists", "Audits are Pay's")


@pytest.mark.parametrize("overrule", [None, "Bob is away"])
def test_an_objection_made_while_the_person_reads_is_heeded(overrule, root, ann, bob):
    bob.post("claim", "Stock")
    plan = ann.plan(TOUCH_STOCK)
    if not overrule:
        bob.post("sign", plan)
    with pytest.raises(Refusal, match="objected to by bob"):
        approve(root, plan, overrule, confirm=lambda *_: bob.post("object", plan, "Wait"))


def test_a_plan_from_nowhere_is_open_even_if_it_is_older_than_the_claim(root, nobody):
    plan = nobody.plan(TOUCH_STOCK)
    bob = Agent(root, "bob")
    bob.post("claim", "Stock")
    with pytest.raises(Refusal, match="open for bob"):
        deciding.approve(Project(root), plan, None, lambda *_: True)  # with nothing stored of what it touches
    assert codes(nobody.propose(TOUCH_STOCK)) == ["seat.open"]
    bob.post("release", "Stock")
    assert approve(root, plan).verdict == "pass"


@pytest.mark.parametrize("path", ["design/shop.rebut", "link"])
def test_another_path_to_the_same_file_is_no_way_round(path, root, bob, nobody):
    (root / "link").symlink_to("design")
    bob.post("claim", "Stock")
    assert codes(nobody.propose(TOUCH_STOCK, path=path)) == ["seat.open"]


def test_a_namesake_in_another_design_is_not_claimed(root, bob, nobody):
    (root / "other.rebut").write_text(SHOP)
    bob.post("claim", "Stock")
    assert codes(nobody.propose(TOUCH_STOCK, path="other.rebut")) == []


def test_edited_files_need_signatures_too_and_are_not_offered_again(root, ann, bob):
    commit(root)
    bob.post("claim", "Stock")
    edit(root, "design", [TOUCH_STOCK])
    plan = ann.plan(base="HEAD")
    assert ann.view_of(plan).needs == ("bob",)
    edit(root, "design", [SET_A])
    assert ann.view_of(plan).status == "stale"


def test_a_moved_base_gives_a_new_fingerprint_and_the_signatures_lapse(root, ann, bob):
    bob.post("claim", "Stock")
    plan = ann.plan(TOUCH_STOCK, base_digest=api.check(root=root).digest, intent="Audit")
    bob.post("sign", plan)
    approve(root, bob.plan(SET_A))

    (fresh,) = bob.board().plans
    assert (fresh.id != plan, fresh.author, fresh.intent, fresh.needs) == (True, "ann", "Audit", ("bob",))
    assert f"now plan {fresh.id}" in bob.refusal("sign", plan)
    with pytest.raises(Refusal, match=f"now plan {fresh.id}"):
        approve(root, plan)
    bob.post("sign", fresh.id)
    approve(root, fresh.id)
    assert {"event audit", SET_A[2]} <= set(
        map(str.strip, (root / "design" / "shop.rebut").read_text().split("\n"))
    )


def test_a_design_that_is_broken_for_a_while_costs_no_plan_or_signature(root, ann, bob):
    bob.post("claim", "Stock")
    bob.post("sign", plan := ann.plan(TOUCH_STOCK))
    open_shop(root, "machine {")
    assert ann.view_of(plan).status == "stale"
    open_shop(root)
    assert ann.view_of(plan).status == "ready"


def test_plans_that_fail_together_are_told_to_both_with_the_witness(root, ann, bob, rebut):
    first, innocent = ann.plan(SET_A), ann.plan(TOUCH_STOCK)
    second = bob.propose(SET_B)
    for report in (second, ann.board(), bob.board()):
        (clash,) = found(report, "seat.clash")
        assert (clash.invariant, clash.elements[:2]) == ("APART", (first, second.plan.id))
        assert {step.step for step in clash.witness.steps} == {"set_a", "set_b"}
    assert rebut("review", first, "--root", root).report["findings"][0]["code"] == "seat.clash"

    ann.post("withdraw", innocent)
    approve(root, first)
    (stale,) = bob.board().findings
    assert (stale.code, stale.invariant, len(stale.witness.steps)) == ("seat.stale", "APART", 2)
    bob.post("withdraw", second.plan.id)
    assert not bob.board().plans


def test_a_plan_that_removes_what_another_edits_clashes_in_either_order(ann, bob):
    ann.plan(("add", "Archive", "effect clock"))
    assert "Nothing is named `Archive`" in found(bob.propose(("remove", "archive")), "seat.clash")[0].message


def test_a_board_that_is_out_of_time_calls_no_plan_ready(root, ann):
    ann.plan(TOUCH_STOCK)
    edit(root, "design", [SET_A])
    hurried = ann.board(timeout=1e-9)
    assert (hurried.verdict, codes(hurried), hurried.plans[0].status) == (
        "inconclusive",
        ["seat.behind"],
        "unchecked",
    )
    assert ann.board().plans[0].status == "ready"
