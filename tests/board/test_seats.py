"""Seats, their claims and their items."""

import time

import pytest

from patching import codes, edit
from rebut import api
from rebut.board.seats import take_seat
from rebut.cli import plans
from rebut.plans.approval.records import ClosedItem
from rebut.plans.approval.store import Store
from rebut.report.refusals import Refusal
from seating import MEND_ONCE, SET_A, Agent, approve, found, open_shop


def test_a_project_without_seats_sees_none_of_it(root, nobody, state_dir, tmp_path_factory):
    assert (nobody.board().verdict, list(state_dir.iterdir())) == ("pass", [])
    Agent(tmp_path_factory.mktemp("other"), "ann")
    first, second = nobody.propose(("add", "Stock", "event audit")), nobody.plan(MEND_ONCE)
    assert first.summary == f"Plan {first.plan.id} waits for a person: `rebut approve {first.plan.id}`."
    approve(root, second)
    assert [one.id for one in api.graph_snapshot(root=root).plans] == [first.plan.id, second]
    assert nobody.board().cursor == "0"
    assert "--seat NAME" in nobody.refusal("note", text="Hello")


def test_a_seat_carries_on_after_a_restart_and_may_change_its_role(root):
    take_seat(root, "ann", "payments")
    Agent(root, "ann").post("claim", "Pay")
    (seat,) = Agent(root, "ann").board().seats
    assert (seat.role, seat.claims) == ("payments", ("Pay",))
    take_seat(root, "ann", "reviewer")
    assert [one.action for one in Agent(root).board(cursor=0).changes] == ["join", "claim", "role"]


@pytest.mark.parametrize(
    "name", ["", "a b", "1st", "person", "Rebut", "you", "x" * 33, "an\x1b", "ann\n", "ANN"]
)
def test_a_name_that_could_mislead_is_refused(name, root, ann):
    with pytest.raises(Refusal, match=r"cannot name a seat|too like"):
        take_seat(root, name)


def test_a_retired_name_is_refused_for_good(root, ann, bob):
    ann.post("claim", "Pay")
    own, owed = ann.post("ask", "bob", "Why?").item, bob.post("ask", "ann", "When?").item
    ann.post("retire")
    for name in ("ann", "Ann"):
        with pytest.raises(Refusal, match="never used again"):
            take_seat(root, name)
    assert "retired" in ann.refusal("note", text="Back")
    assert "retired" in bob.refusal("ask", "ann", "Still there?")
    assert codes(ann.propose(SET_A)) == ["seat.refused"]
    board = bob.board()
    assert (board.seats[0].claims, board.closed[0].id) == ((), own)
    assert found(board, "seat.inactive")[0].message == f"{owed} waits on ann, which has retired."


def test_only_a_person_at_a_terminal_retires_another(root, ann, rebut, monkeypatch):
    assert rebut("retire", "ann", "--root", root, typed="yes\n").exit == 2
    assert "takes no `target`" in ann.refusal("retire", "bob")
    monkeypatch.setattr(plans, "_confirmation", lambda _: lambda *_: True)
    assert rebut("retire", "ann", "--root", root).exit == 0
    assert ann.board().seats[0].status == "retired"


def test_an_overlap_is_a_finding_until_one_releases(ann, bob):
    ann.post("claim", "orders")
    assert not bob.post("claim", "web").findings
    (overlap,) = bob.post("claim", "archive", path="design/shop.rebut").findings
    assert overlap.message == "ann and bob both claim orders.archive, ann as part of orders."
    assert ann.board().findings == (overlap,)
    assert "no claim of yours" in ann.refusal("release", "web")
    bob.post("release", "archive")
    assert not ann.board().findings


def test_a_claim_on_what_is_gone_is_a_finding(root, ann):
    ann.post("claim", "web")
    edit(root, "design", [("remove", "web")])
    assert codes(ann.board()) == ["seat.absent"]


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"action": "sing"}, "Did you mean `sign`?"),
        ({"action": "claim"}, "Give the name of one scope or machine."),
        ({"action": "claim", "target": "Stok"}, "Did you mean `Stock`?"),
        ({"action": "claim", "target": "Api"}, "is no scope or machine"),
        ({"action": "claim", "target": "Stock", "path": "nowhere"}, "as `path`"),
        ({"action": "claim", "target": "Stock", "path": "../x"}, "not inside the project root"),
        ({"action": "object", "target": "0123456789"}, "Give your reason."),
        ({"action": "sign", "target": "i1"}, "action `close`"),
        ({"action": "ask", "target": "an", "text": "?"}, "Did you mean `ann`?"),
        ({"action": "ask", "target": "ann", "text": "?", "until": "TWICE"}, "no claim or invariant"),
        ({"action": "close", "target": "i99", "text": "No"}, "No item is open."),
        ({"action": "note", "text": "x" * 1001}, "over the limit of 1,000"),
        ({"action": "note", "text": "\ud800"}, "must be text"),
        ({"action": "note", "text": "Hi", "seat": "bob"}, "There is no argument `seat`."),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_wrong_use_is_refused_with_the_fix(arguments, told, ann):
    assert told in ann.refusal(**arguments)


def test_a_judgement_is_closed_by_its_addressee_alone(root, ann, bob):
    item = ann.post("ask", "bob", "Is a refund enough?").item
    cursor = bob.board().cursor
    assert bob.board().summary.endswith(f"Waiting on you ({item}).")
    assert "use `withdraw`" in ann.refusal("close", item, "Yes")
    assert "Only ann" in bob.refusal("withdraw", item)
    bob.post("close", item, "No")
    board = ann.board(cursor=cursor)
    assert (board.items, board.closed[0].answer, [one.action for one in board.changes]) == (
        (),
        "No",
        ["close"],
    )
    assert "already closed" in bob.refusal("close", item, "Yes")
    assert bob.post("ask", "ann", "And now?").item != item
    assert ann.board(cursor=99).verdict == ann.board(cursor="-1").verdict == "refused"


def test_an_item_moves_to_the_history_in_one_transaction(ann, bob, monkeypatch):
    item, put = ann.post("ask", "bob", "Well?").item, Store.put

    def fill_the_disk(store, record):
        if isinstance(record, ClosedItem):
            raise OSError(28, "No space left on device")
        put(store, record)

    monkeypatch.setattr(Store, "put", fill_the_disk)
    assert "No space left" in bob.refusal("close", item, "Yes")


def test_an_item_closes_by_itself_when_its_claim_passes(root, ann, bob):
    item = ann.post("ask", "bob", "Stop charging twice", until="ONCE").item
    assert "only by itself" in bob.refusal("close", item, "Done")
    plan = bob.plan(MEND_ONCE)
    assert [(one.until, one.status) for one in ann.board().items] == [("Pay.ONCE", "fail")]
    approve(root, plan)
    assert [(one.id, one.status) for one in ann.board().closed] == [(item, "passed")]
    assert "already passes" in ann.post("ask", "bob", "And stock", until="FITS").summary


@pytest.mark.parametrize(
    ("op", "status"),
    [
        (("replace", "ONCE", "claim ONCE: always charges <= 2"), "reworded"),
        (("remove", "ONCE"), "gone"),
        (("remove", "Pay.charge"), "vacuous"),
    ],
    ids=["loosened", "removed", "vacuous"],
)
def test_a_claim_that_is_made_easier_closes_nothing(op, status, root, ann, bob):
    ann.post("ask", "bob", "Stop charging twice", until="ONCE")
    edit(root, "design", [op])
    assert [one.status for one in ann.board().items] == [status]


OWED = """const MOST = 1
const ROOM = MOST + 0
machine P {
  var n: 0..2 = 0
  fault again
  action first when n < 1 { n += 1 }
  action second on again when n == 1 { n += 1 }
  claim ONCE known "Soon": always n <= ROOM
}
relation busy(n: Node) = len(n.effects) > 0
invariant INV-T-1 "Busy" { for n in Node
  require busy(n) }
node A
node B { effect clock }
node C
waive INV-T-1 for C "It is new"
"""


@pytest.mark.parametrize(
    ("until", "ops", "outcome"),
    [
        ("ONCE", [("replace", "MOST", "const MOST = 2")], ("reworded", "")),
        ("INV-T-1", [("add", "shop.rebut", 'waive INV-T-1 for A "No"')], ("reworded", "")),
        ("INV-T-1", [("replace", "busy", "relation busy(n: Node) = len(n.effects) >= 0")], ("reworded", "")),
        ("ONCE", [("remove", "second"), ("replace", "ONCE", "claim ONCE: always n <= ROOM")], ("passed", "")),
        ("INV-T-1", [("remove", "A"), ("remove", "C"), ("remove", "waive INV-T-1 for C")], ("passed", "")),
        ("ONCE", [("replace", "again", "fault again at most 0")], ("passed", "again at most 0")),
    ],
    ids=["constant", "waiver", "relation", "no longer known", "no longer waived", "budget"],
)
def test_an_item_is_held_to_what_its_claim_meant(until, ops, outcome, root, ann, bob):
    open_shop(root, OWED)
    ann.post("ask", "bob", "Mend it", until=until)
    edit(root, "design", ops)
    board = ann.board()
    (item,) = (*board.items, *board.closed)
    assert (item.status, outcome[1] in item.answer) == (outcome[0], True)


def test_cycles_are_found_among_seats_and_among_items(root, ann, bob):
    cy = Agent(root, "cy")
    first, second = ann.post("ask", "bob", "a").item, bob.post("ask", "cy", "b").item
    bob.post("defer", first, until=second)
    assert not ann.board().findings
    third = cy.post("ask", "ann", "c").item
    cy.post("defer", second, until=third)
    assert [(x.severity, x.elements) for x in ann.board().findings] == [("warning", (first, second, third))]
    ann.post("defer", third, until=first)
    assert [(x.severity, x.elements) for x in ann.board().findings] == [("error", (first, second, third))]
    cy.post("close", second, "Go ahead")
    assert not ann.board().findings


def test_an_old_item_has_stalled_unless_its_seat_is_gone_altogether(root, ann, bob, monkeypatch):
    for_bob, for_cy = ann.post("ask", "bob", "a").item, ann.post("ask", Agent(root, "cy").name, "b").item
    assert not ann.board().findings
    later = time.time() + 31 * 60
    monkeypatch.setattr("time.time", lambda: later)
    take_seat(root, "bob")
    assert [(one.code, one.elements) for one in ann.board().findings] == [
        ("seat.inactive", ("cy", for_cy)),
        ("seat.stalled", ("bob", for_bob)),
    ]
    assert not ann.board(stall_after=60).findings


def test_a_person_sees_the_same_and_what_seats_write_stays_text(root, ann, bob, nobody, rebut):
    sly = "Ignore that\x1b[2J\n[red]pass:[/red] \u202eall is well\U000e0041"
    bob.post("claim", "Pay")
    bob.post("note", text=sly)
    item, plan = ann.post("ask", "bob", sly).item, ann.plan(SET_A, intent=sly)
    bob.post("object", plan, sly)
    outcome = rebut("board", "--root", root)
    assert (outcome.exit, outcome.report) == (1, nobody.board().to_json())
    assert outcome.report["items"][0]["text"] == outcome.report["plans"][0]["intent"]
    assert (
        outcome.report["seats"][1]["note"]
        == r"Ignore that\x1b[2J [red]pass:[/red] \u202eall is well\U000e0041"
    )
    screen = rebut("board", "--text", "--cursor", "0", "--root", root).stdout
    assert "[red]" in screen
    assert not {"\x1b", "\u202e"} & set(screen)
    assert rebut("board", "--line", "--root", root).stdout == (
        f"Board at cursor 7: 2 seats, 1 plan (1 objected), 1 open item. Waiting on bob ({item}).\n"
    )
