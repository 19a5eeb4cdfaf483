"""`at`, held against timers."""

import pytest

from conforming import conform, judge, step, verdict, verdicts

LEASE = """machine Lease {
  event take, renew, release
  initial state free
  state held, expired
  free -> held on take
  held -> held on renew
  held -> free on release
  expire: held -> expired after 30s
}"""


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([("take", 4), ("expire", 34)], "permitted"),
        ([("take", 29), ("expire", 31)], "forbidden"),
        ([("take", 4), ("expire", 35)], "forbidden"),
        ([("take", 0), ("release", 29.999)], "permitted"),
        ([("take", 0), ("release", 30.001)], "underspecified"),
        ([("take", 0), ("renew", 20), ("release", 45)], "permitted"),
        ([("take", "1m"), ("expire", "90s")], "permitted"),
        ([("take", 0), ("renew", None), ("release", 59)], "permitted"),
        ([("take", 0), ("renew", None), ("release", 61)], "underspecified"),
        ([("take", None), ("expire", None)], "permitted"),
        ([("take", "2024-01-01T10:00:00Z"), ("expire", "2024-01-01T11:00:30+01:00")], "permitted"),
        ([("take", 1_700_000_000_000), ("expire", 1_700_000_029_000)], "forbidden"),
        ([("take", 10**8), ("expire", 10**8 + 30)], "permitted"),
    ],
)
def test_times_are_exact(steps, expected):
    assert verdict(LEASE, *(step(action, at) for action, at in steps)) == expected


def test_an_early_timer_says_so():
    assert "not due" in judge(LEASE, step("take", 0), step("expire", 10)).reason


def test_a_timer_fires_unseen_and_a_setup_starts_one():
    assert verdict(LEASE, step("take", 0), step(at=31, state="expired")) == "permitted"
    assert verdict(LEASE, step(at=31, state="held"), setup={"state": "held"}) == "forbidden"


def test_an_unlogged_step_may_start_a_timer_at_any_moment():
    design = "machine M { initial state a; state b, c; a -> b; ring: b -> c after 10s }"
    assert [verdict(design, step("ring", at)) for at in (9, 10, 17)] == [
        "forbidden",
        "permitted",
        "permitted",
    ]


def test_a_deadline_in_a_claim_counts_time_while_no_timer_runs():
    design = "machine M { event ask, tell; initial state a; state b; a -> b on ask; b -> a on tell\n"
    design += "claim SOON: b leadsto a within 5s }"
    assert verdict(design, step("ask", 1), step("tell", 6)) == "permitted"
    assert verdict(design, step("ask", 1), step("tell", 7)) == "forbidden"


def test_an_event_log_forgives_less_than_its_resolution():
    log = "case,action,time\n1,take,2024-01-01 10:00:00.700\n1,expire,2024-01-01 10:00:31.200\n"
    assert verdicts(conform(LEASE, log)) == {"1": "permitted"}
    assert verdicts(conform(LEASE + "\nmapping { resolution = 100ms }", log)) == {"1": "forbidden"}


def test_a_long_silence_in_which_timers_may_start_is_crossed():
    design = """machine M { event ping; fault crash; initial state up; state down
      up -> up on ping; up -> down on crash; up -> up after 7s; back: down -> up after 10s }"""
    year = 365 * 86400
    assert verdict(design, step("ping", 1), step("back", year)) == "permitted"
    assert verdict(design, step("ping", 1), step("ping", year), step("back", year + 9)) == "forbidden"
