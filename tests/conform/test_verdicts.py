"""Each trace gets the first verdict that applies, and nothing doubtful is ever permitted."""

import pytest

from conforming import BOOKING, WORK_RUN, conform, judge, lines, step, verdict
from rebut.conform.stepping import Stepper

SHOP = """system Shop {
  var stock: 0..2 = 2
  machine Buyer[i: 0..1] {
    var bought: 0..2 = 0
    event buy(n: 1..2)
    initial state browsing
    state paying { initial state card; state bank }
    browsing -> paying on buy(n) when stock >= n { stock -= n; bought = n }
  }
}"""
TWO_STEPS = "machine M { event go, e; initial state a; state b, c; a -> b on go; %s }"


def test_a_false_guard_is_reported_with_the_prefix_and_what_was_possible():
    record = judge(BOOKING, "confirm", setup={"seats": 0})
    assert (record.verdict, record.matched_prefix, record.false_guard) == ("forbidden", 0, "seats > 0")
    assert record.possible == ("add", "cancel")
    assert record.evaluated_claim_ids == ("Booking.held->confirmed", "SMALL")


def test_the_source_is_a_claim_only_where_the_action_names_the_transition():
    assert verdict(BOOKING, "hand_over") == "forbidden"
    assert verdict(BOOKING, "escalate") == "underspecified"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["enqueue", step("ack", state="done", charges=1)], "permitted"),
        (["enqueue", "crash"], "permitted"),
        (["enqueue", step(state="done")], "permitted"),
        (["enqueue", step("dequeue", attempts=2)], "permitted"),
        (["enqueue", step("ack", attempts=2)], "forbidden"),  # the second charge is in no line of the log
        (["enqueue", "charge", "charge"], "forbidden"),
        (["enqueue", "charge", "charge", "enqueue"], "forbidden"),
        ([step("enqueue", state="done")], "forbidden"),
        (["ack"], "forbidden"),  # an event is never supplied unseen
    ],
)
def test_own_steps_and_faults_are_searched_through(steps, expected):
    assert verdict(WORK_RUN, *steps) == expected


def test_a_claim_broken_between_two_moments_of_rest_is_broken():
    design = TWO_STEPS % "hop: b -> c"
    design = design.replace("hop:", "urgent hop:")
    assert verdict(design, step("go", state="c")) == "permitted"
    assert verdict(design, "go", "hop") == "permitted"
    assert verdict(design, step("go", state="b")) == "forbidden"
    assert verdict(design + "\nclaim C: never b", "go") == "forbidden"
    assert verdict(design + "\nclaim C: never c", "go") == "forbidden"


def test_one_harmless_explanation_is_enough_until_a_later_step_rules_it_out():
    design = TWO_STEPS % "a -> c on go; c -> a on e; claim C: never c"
    assert verdict(design, "go") == "permitted"
    assert "breaks C" in judge(design, "go", "e").reason


@pytest.mark.parametrize(
    ("claim", "steps", "expected"),
    [
        ("at most 1 b", "go e", "permitted"),
        ("at most 1 b", "go e go", "forbidden"),
        ("c precedes b", "go", "forbidden"),
        ("never a after b", "go e", "forbidden"),
        ("never received(e)", "go e", "forbidden"),
        ("paired (go, e)", "go e go", "permitted"),
        ("eventually c", "go e", "permitted"),
        ("cover b", "go", "permitted"),
    ],
)
def test_claims_with_memory_follow_the_trace(claim, steps, expected):
    assert verdict(TWO_STEPS % f"b -> a on e; claim C: {claim}", *steps.split()) == expected


def test_only_claims_that_a_trace_can_break_count_as_evaluated():
    assert judge(WORK_RUN, "enqueue").evaluated_claim_ids == ("ONCE",)


def test_a_claim_no_longer_applies_past_the_faults_that_it_tolerates():
    design = TWO_STEPS % "fault f; b -> c on f; b -> c on e; claim C: never c tolerating 0"
    assert verdict(design, "go", "f") == "permitted"
    assert verdict(design, "go", "e") == "forbidden"


def test_what_rests_on_an_unknown_is_unknown():
    assert verdict(TWO_STEPS % 'b -> c on e when unknown("x")', "go", "e") == "unknown"
    outranked = TWO_STEPS % 'urgent b -> c when unknown("x"); b -> a on e'
    assert verdict(outranked, "go", "e") == verdict(outranked, step("go", state="b")) == "unknown"
    assert verdict(TWO_STEPS % 'b -> c on e when unknown("x"); b -> c on e', "go", "e") == "permitted"


def test_a_range_is_a_claim_and_a_bound_is_not():
    counter = "machine M { var n: %s 0..1 = 0; event e; action up on e { n += 1 } }"
    assert verdict(counter % "", "e", "e") == "forbidden"
    assert verdict(counter % "bound", "e", "e") == "unknown"


def test_a_bound_that_hides_explanations_makes_a_divergence_unknown():
    design = (
        "machine M { var n: bound 0..2 = 0; event e; action up { n += 1 }; action x on e when n > 5 { } }"
    )
    assert verdict(design, "e") == "unknown"
    assert verdict(design, step(n=2)) == "permitted"


def test_a_search_that_is_cut_short_is_unknown_and_the_run_is_no_pass():
    endless = "machine M { var n: int = 0; event e; action up { n += 1 }; action x on e { } }"
    report = conform(endless, lines({"id": "s", "trace": [step("e")]}), max_states=50)
    assert (report.records[0].verdict, report.verdict, report.exit_code) == ("unknown", "inconclusive", 0)
    assert verdict(endless, "e", timeout=1e-9) == "unknown"
    assert verdict(TWO_STEPS % "urgent b -> c; urgent c -> b", "go") == "unknown"


@pytest.mark.parametrize(
    ("observations", "expected"),
    [
        ({"colour": "red"}, "underspecified"),
        ({"colour": "red", "seats": 2}, "forbidden"),
        ({"state": "archived"}, "forbidden"),
        ({"seats": 9}, "forbidden"),
        ({"seats": True}, "forbidden"),
        ({"seats": None}, "forbidden"),
        ({"seats": "1", "state": ["confirmed"]}, "permitted"),
    ],
)
def test_observations_of_what_the_design_lacks(observations, expected):
    assert verdict(BOOKING, step("confirm", **observations)) == expected


def test_a_step_that_the_design_lacks_hides_nothing_worse_behind_it():
    assert verdict(BOOKING, "expire", "cancel") == "underspecified"
    assert verdict(BOOKING, "expire", "audit") == "unsupported"
    assert verdict(BOOKING, step("expire", seats=3)) == "forbidden"
    record = judge(BOOKING, "add", "expire", step("confirm", state="cancelled"))
    assert (record.verdict, record.matched_prefix, record.reason[:6]) == ("forbidden", 1, "Step 3")


def test_verdicts_come_in_their_order():
    assert verdict(BOOKING, "confirm", "audit", step("cancel", seats=0)) == "forbidden"
    assert verdict(BOOKING, "confirm", "audit", "expire") == "unsupported"
    assert verdict(BOOKING, "confirm", "audit", "expire", closed_world=True) == "forbidden"
    assert verdict(BOOKING, "confirm", "audit", "escalate") == "unsupported"
    assert verdict(BOOKING, "confirm", "escalate", "expire") == "underspecified"
    assert verdict(BOOKING, "confirm", "escalate", closed_world=True) == "unknown"


def test_what_a_claim_without_a_property_covers():
    assert verdict(TWO_STEPS % 'claim P "Be kind"') == "unknown"
    assert verdict(TWO_STEPS % 'claim P "Be kind" about b') == "permitted"
    assert verdict(TWO_STEPS % 'claim P "Be kind" about b', "go") == "unknown"
    assert verdict(TWO_STEPS % 'claim X about e: external rust "f()"', "e") == "unsupported"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([step("buy", instance="Buyer[1]", args=[2], stock=0, bought=2, state="card")], "permitted"),
        (
            [step("buy", instance=1, args={"n": 1}, state={"Buyer[0]": "browsing", "Buyer[1]": "paying"})],
            "permitted",
        ),
        ([step("Buyer[0].buy(1)", **{"Buyer[0].bought": 1})], "permitted"),
        (["buy", step("buy", stock=0)], "permitted"),
        ([step("buy", instance=1, state="browsing")], "forbidden"),
        ([step("buy", state="browsing")], "forbidden"),  # true only of the buyer that did not move
        ([step("buy", args=[2]), "buy"], "forbidden"),
        ([step("buy", instance=0), step("buy", instance=0)], "underspecified"),
        ([step("buy", instance=2)], "underspecified"),
        ([step("buy", args=[3])], "underspecified"),
        ([step("buy", args={"m": 1})], "underspecified"),
    ],
)
def test_instances_and_arguments(steps, expected):
    assert verdict(SHOP, *steps) == expected


@pytest.mark.parametrize(
    ("setup", "seen", "expected"),
    [
        (
            {"state": "Buyer[1].paying"},
            {"state": ["Buyer[0].browsing", "Buyer[1].card"], "stock": 2},
            "permitted",
        ),
        ({"state": {"Buyer[0]": "bank"}, "stock": 0}, {"Buyer[0].state": "paying", "stock": 0}, "permitted"),
        ({"state": "Buyer[1].bank"}, {"state": "Buyer[1].card"}, "forbidden"),
        ({"state": ["Buyer[1].bank", "Buyer[1].browsing"]}, {"stock": 2}, "forbidden"),
        ({"stock": 3}, {"state": "browsing"}, "forbidden"),
        ({"state": "asleep"}, {"stock": 2}, "underspecified"),
        ({"mood": 1}, {"stock": 2}, "underspecified"),
        ("any", {"stock": 0}, "permitted"),
        ("any", {"state": "bank"}, "forbidden"),
    ],
)
def test_setups(setup, seen, expected):
    assert verdict(SHOP, step(**seen), setup=setup) == expected


def test_a_setup_that_breaks_a_claim_is_forbidden():
    assert judge(BOOKING, setup={"seats": 3}).reason.startswith("Setup: Every explanation breaks SMALL")


def test_a_setup_in_mid_run_has_a_past():
    design = TWO_STEPS % "b -> c on e; c -> b on e; claim C: %s"
    assert verdict(design % "b precedes c", setup={"state": "c"}) == "permitted"
    assert verdict(design % "at most 1 b", "e", setup={"state": "c"}) == "forbidden"


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("row", [1, 1], [1, 0]),
        ("row", {"0": 1}, {"2": 1}),
        ("row[1]", 1, 0),
        ("held", ["b", "a"], ["a"]),
        ("line", [1], []),
        ("owner", None, 0),
        ("pair", {"x": True}, {"x": 1}),
    ],
)
def test_compound_values(name, right, wrong):
    design = """machine M {
      var row: array[0..1] of 0..1 = 1; var held: set of {a, b, c} = {a, b}; var line: queue[2] of 0..1 = [1]
      var owner: 0..1? = none; var pair: record { x: bool } = {x: true}
    }"""
    assert [verdict(design, step(**{name: data})) for data in (right, wrong)] == ["permitted", "forbidden"]


def test_a_complete_trace_can_end_by_own_steps_alone():
    assert verdict(WORK_RUN, "enqueue", complete=True) == "permitted"
    assert verdict(WORK_RUN, "enqueue", "crash", complete=True) == "forbidden"  # only by charging twice
    record = judge(BOOKING, "add", complete=True)
    assert (record.verdict, record.matched_prefix, "cancel" in record.possible) == ("forbidden", 1, True)
    assert conform(TWO_STEPS % "", "", complete=True).verdict == "refused"


def test_a_search_that_was_cut_short_is_not_repeated_for_each_trace(monkeypatch):
    endless = "machine M { var n: int = 0; event e; action up { n += 1 }; action x on e { } }"
    explore, searches = Stepper.explore, []
    monkeypatch.setattr(Stepper, "explore", lambda *given: searches.append(1) or explore(*given))
    corpus = lines(*({"id": n, "trace": [step("e", n=n)]} for n in range(30)))
    assert conform(endless, corpus, max_states=50).counts["unknown"] == 30
    assert len(searches) < 5


JOBS = """system Jobs {
  channel jobs: queue[2] of 0..2 %s
  channel reply[t: 0..1]: queue[1] of bool
  machine Client {
    event submit(n: 0..2)
    action put on submit(n) { send jobs(n) }
    action hear on reply[1](ok) { }
  }
  machine Worker { action take on jobs(j) { send reply[1](j == 2) } }
}"""
SUBMITTED = [step("submit", args=[2], jobs=[2]), step("submit", args=[1], jobs=[2, 1])]


@pytest.mark.parametrize(
    ("order", "steps", "expected"),
    [
        ("", [step("jobs", args=[2])], "permitted"),
        ("", [step("take", args={"j": 2}), "take(1)"], "permitted"),
        ("", ["take(2)", "take(2)"], "forbidden"),
        ("", [step("take", args=[0])], "forbidden"),
        ("", [step("take", args=[1], jobs=[2])], "forbidden"),
        ("unordered", [step("take", args=[1], jobs=[2])], "permitted"),
        ("unordered", [step("take", args=[1], jobs=[1])], "forbidden"),
        ("", ["take(2)", step("reply", args=[1])], "permitted"),
        ("", ["take(2)", step("reply", args=[1, True])], "permitted"),
        ("", ["take(2)", step("hear", args={"ok": False}, jobs=[1])], "forbidden"),
    ],
)
def test_a_receipt_takes_its_message_as_an_argument(order, steps, expected):
    assert verdict(JOBS % order, *SUBMITTED, *steps) == expected


@pytest.mark.parametrize(
    ("claim", "steps", "expected"),
    [
        ("cost <= 7", ["go", "e"], "permitted"),
        ("cost < 7", ["go", "e"], "forbidden"),
        ("cost <= 7", ["go", "e", "e"], "forbidden"),
        ("cost <= 7 tolerating 0", ["go", "slip", "e", "e"], "permitted"),
        ("cost <= 7 tolerating 1", ["go", "slip", "e", "e"], "forbidden"),
    ],
)
def test_the_cost_of_a_trace_counts_its_unlogged_steps(claim, steps, expected):
    design = TWO_STEPS % f"fault slip; b -> c cost 3; c -> c on e cost 4; b -> b on slip; claim C: {claim}"
    record = judge(design, *steps)
    assert (record.verdict, record.evaluated_claim_ids) == (expected, ("C",))


def test_a_fault_past_its_budget_says_so():
    design = TWO_STEPS % "fault slip at most 1; a -> a on slip"
    assert judge(design, "slip", "slip").reason.endswith("its budget of 1 is spent.")


def test_a_step_may_be_named_as_a_report_names_it():
    assert verdict(TWO_STEPS % "", step("M.a->b", state="M.b")) == "permitted"


def test_an_external_claim_comes_before_a_search_that_is_cut_short():
    design = TWO_STEPS % "var n: 0..99 = 0; action up when b and n < 99 { n += 1 }; claim X about go: %s"
    assert verdict(design % 'external rust "f()"', "go", "up", max_states=10) == "unsupported"


@pytest.mark.parametrize("claim", ["paired (go, e)", "atomic (go, e, undo)"])
def test_a_machine_that_ends_with_something_open_has_leaked_it(claim):
    design = TWO_STEPS % f"event undo, quit; final state z; b -> a on e; a, b -> z on quit; claim C: {claim}"
    assert verdict(design, "go") == verdict(design, "go", "e", "quit") == "permitted"
    assert verdict(design, "go", "quit") == "forbidden"


def test_a_setup_beyond_a_bound_is_not_wrong_but_out_of_sight():
    design = TWO_STEPS % "var n: bound 0..1 = 0"
    assert [verdict(design, setup={"n": n}) for n in (-1, 1, 2)] == ["forbidden", "permitted", "unknown"]


def test_a_name_that_looks_like_a_number_is_that_name():
    design = TWO_STEPS % 'var version: {"1.0", "2.0"} = "2.0"'
    assert [verdict(design, step(version=one)) for one in ("1.0", "2.0")] == ["forbidden", "permitted"]
