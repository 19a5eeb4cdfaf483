"""Designs in the corners of the language, where a wrong pass, a false failure or a crash is close by."""

import pytest

from answers import checked, codes, verdict
from rebut import api

SENDER = """
system S {{
  channel ch: queue[1] of bool blocking
  var free: set of 0..1 = {{}}
  var flag: bool = true
  machine Sender {{
    initial state a
    state b
    final state c {{ entry {{ {entry} }} }}
    urgent a -> b {{ {first} }}
    b -> c after 1 {{ {body} }}
  }}
  machine Reader {{
    initial state away
    state back
    away -> back after 5
    back -> back on ch(m)
  }}
}}
"""
SEND = "send ch(true)"


def sender(first=SEND, body="", entry=""):
    return SENDER.format(first=first, body=body, entry=entry)


@pytest.mark.parametrize(
    "parts",
    [
        {"body": SEND},
        {"entry": SEND},
        {"body": f"if flag {{ {SEND} }}"},
        {"body": f"flag = false; if not flag {{ {SEND} }}"},
        {"body": f"{SEND}; {SEND}", "first": ""},
        {"body": "choose x in free"},
        {"body": "choose x: 0..1 where x in free"},
    ],
    ids=str,
)
def test_a_timer_whose_step_is_blocked_does_not_stop_the_clock(parts):
    assert verdict(sender(**parts), "never Reader.back and Sender.b") == "fail"


@pytest.mark.parametrize(
    "parts",
    [
        {"body": SEND, "first": ""},
        {"body": f"flag = false; if flag {{ {SEND} }}"},
        {"body": "free.add(1); choose x in free"},
    ],
    ids=str,
)
def test_a_timer_whose_step_is_not_blocked_still_beats_a_longer_one(parts):
    assert verdict(sender(**parts), "never Reader.back and Sender.b") == "pass"


def test_a_blocked_timer_fires_once_there_is_room():
    assert verdict(sender(body=SEND), "eventually Sender.c") == "pass"


def test_a_timer_that_can_wait_in_too_many_ways_is_refused():
    design = sender(body=f"for i in 0..40 {{ if flag {{ {SEND} }} }}")
    assert codes(api.reach(source=design)) == ["input.limit"]


@pytest.mark.parametrize(("capacity", "expected"), [(2, "pass"), (3, "inconclusive")])
def test_a_step_that_waits_for_room_breaks_no_range(capacity, expected):
    design = f"""
    system S {{
      channel ch: queue[{capacity}] of bool blocking
      var n: 0..2 = 0
      machine A {{ action put {{ n += 1; send ch(true) }} }}
      machine B {{ action get on ch(m) {{ n -= 1 }} }}
    }}"""
    assert verdict(design, "always n == len(ch)") == expected


def test_a_divisor_that_rests_on_an_unknown_is_refused():
    design = 'machine M { var x: 0..4 = 0; action halve { x = 4 // (2 if unknown("u") else 0) } }'
    assert codes(api.reach(source=design)) == ["lang.type"]


@pytest.mark.parametrize(("restart", "expected"), [("a -> a after 1", "fail"), ("action poll { }", "pass")])
def test_a_within_timer_need_not_fire_until_it_is_due(restart, expected):
    design = f"machine M {{ initial state a; final state b; a -> b within 5; {restart} }}"
    assert verdict(design, "eventually b") == expected


@pytest.mark.parametrize(
    ("condition", "times"),
    [("fired(charge)", 3), ("received(pay)", 3), ("n > old(n)", 3), ("n > 0", 1), ("not fired(charge)", 1)],
)
def test_at_most_counts_each_of_the_steps_that_come_in_a_row(condition, times):
    design = "machine M { event pay; var n: 0..3 = 0; action charge on pay when n < 3 { n += 1 } }"
    assert verdict(design, f"at most {times} {condition}") == "pass"
    assert verdict(design, f"at most {times - 1} {condition}") == "fail"


def test_a_fault_is_no_minimal_cut_set_if_an_unknown_alone_may_strand_the_machine():
    design = 'machine M { fault f; initial state a; state b; a -> b on f; a -> b when unknown("u") }'
    [result] = checked(design, "recovery a").claims
    assert (result.verdict.value, result.cut_sets) == ("fail", ())
