"""`simulate`, on given inputs and on its own."""

import json

import pytest

from conforming import BOOKING, CASES, WORK_RUN, conform, verdicts
from rebut import api

MACHINE = "machine M { event go, e; initial state a; state b, c, d; a -> b on go; %s }"


def simulate(design, events, **options):
    return api.simulate(source=design, events=events, **options)


def states(report):
    return [" ".join(moment.state) for moment in (report.initial, *report.steps)]


def codes(report):
    return [finding.code for finding in report.findings]


def test_own_steps_are_taken_only_where_the_next_input_needs_them():
    report = simulate(WORK_RUN, "enqueue,crash,dequeue")
    assert (states(report), report.verdict, codes(report)) == (
        ["idle", "queued", "queued", "running"],
        "pass",
        [],
    )
    assert report.steps[0].pending == ("dequeue",)
    assert (report.steps[1].via, report.steps[1].fired) == (("dequeue", "charge"), ("redeliver",))
    assert report.steps[1].changed == {"attempts": 1, "charges": 1}


def test_an_event_that_nothing_takes_is_ignored():
    report = simulate(BOOKING, "confirm,confirm,cancel")
    assert states(report) == ["held", "confirmed", "confirmed", "cancelled"]
    assert [bool(step.ignored) for step in report.steps] == [False, True, False]


def test_a_misspelt_input_is_refused():
    assert [finding.fix for finding in simulate(BOOKING, "confrim,ad").findings] == [
        "Did you mean `confirm`?",
        "Did you mean `add`?",
    ]


def test_a_state_is_shown_once_nothing_urgent_is_left():
    assert states(simulate(MACHINE % "urgent b -> c { raise r }; c -> d on r", "go")) == ["a", "d"]


def test_no_inputs_give_the_start():
    report = simulate(BOOKING, None).to_json()
    assert (report["initial"], report["steps"]) == ({"state": ["held"], "values": {"seats": 1}}, [])


def test_instances_and_arguments():
    design = """system S { machine B[i: 0..1] {
      var n: 0..3 = 0; event set(x: 0..3); action s on set(x) { n = x } } }"""
    assert simulate(design, "B[1].set(2)").steps[0].changed == {"B[1].n": 2}
    assert simulate(design, "set(2)").steps[0].outcomes == 2


@pytest.mark.parametrize(
    ("events", "last"),
    [("go,29s", "b"), ("go,30s", "c"), ("go,10s,19500ms,500ms", "c"), ("go,2m", "d"), ("go,ring", "c")],
)
def test_a_duration_lets_timers_fire(events, last):
    assert states(simulate(MACHINE % "ring: b -> c after 30s; c -> d after 1m", events))[-1] == last


def test_a_choice_is_never_shown_as_the_only_run():
    report = simulate(MACHINE % "a -> c on go; c -> d on e", "go,e")
    assert codes(report) == ["simulate.several_outcomes"]
    assert states(report) == ["a", "c", "d"]
    assert [(step.outcomes, step.alternatives[0].state) for step in report.steps] == [
        (2, ("b",)),
        (2, ("b",)),
    ]
    assert simulate(MACHINE % "b -> c within 10s", "go,5s").steps[1].outcomes == 2


def test_a_doubtful_outcome_is_inconclusive():
    report = simulate(MACHINE % 'b -> c on e when unknown("paid")', "go,e")
    assert (report.verdict, report.steps[1].unknown, report.steps[1].outcomes) == (
        "inconclusive",
        ("paid",),
        2,
    )
    assert simulate(MACHINE % 'urgent b -> c when unknown("x")', "go").verdict == "inconclusive"


@pytest.mark.parametrize("rest", ["urgent b -> c; urgent c -> b", "b -> b after 0s"])
def test_a_run_that_never_rests_is_inconclusive(rest):
    assert simulate(MACHINE % rest, "go,1s").verdict == "inconclusive"


def test_an_error_ends_the_run_and_a_broken_claim_is_told():
    report = simulate("machine M { var n: 0..1 = 0; event e; action up on e { n += 1 } }", "e,e,e")
    assert (report.verdict, len(report.steps), "would be 2" in report.steps[1].error) == ("fail", 2, True)
    assert simulate(BOOKING, "add,add").findings[0].invariant == "SMALL"


def test_generated_runs_are_seeded_and_take_every_transition():
    report = api.simulate(source=WORK_RUN, generate=6, seed=1)
    assert (len(report.runs), report.unexercised) == (6, ())
    assert {step["action"] for run in report.runs for step in run["trace"]} == {
        *("enqueue", "dequeue", "charge", "ack", "crash", "queued->dead")
    }
    runs = [api.simulate(source=BOOKING, generate=6, seed=seed).runs for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_run_breaks_a_claim_only_where_a_transition_needs_it_and_says_so():
    report = api.simulate(source=WORK_RUN, generate=6)
    found = verdicts(conform(WORK_RUN, "\n".join(map(json.dumps, report.runs))))
    (forbidden,) = (name for name, verdict in found.items() if verdict != "permitted")
    assert codes(report) == ["simulate.claim_broken"] and forbidden in report.findings[0].message


def test_transitions_that_no_run_takes_are_listed():
    report = api.simulate(source=MACHINE % "dead: c -> d", generate=2)
    assert (report.unexercised, codes(report)) == (("M.dead",), ["simulate.unexercised"])


@pytest.mark.parametrize(
    "arguments", [{"generate": 0}, {"generate": 1, "events": "add"}, {"generate": 1, "format": "x"}]
)
def test_bad_arguments_are_refused(arguments):
    assert api.simulate(source=BOOKING, **arguments).verdict == "refused"


@pytest.mark.parametrize("format_", ["scenarios", "itf"])
def test_the_command_prints_runs_that_are_a_corpus(rebut, format_):
    printed = rebut("simulate", CASES / "lost_update.rebut", "--generate", 5, "--format", format_)
    found = verdicts(conform((CASES / "lost_update.rebut").read_text(), printed.stdout))
    assert (printed.exit, list(found.values())) == (0, ["permitted"] * 5)


def test_the_text_of_a_simulation(rebut):
    text = rebut("simulate", CASES / "work_run.rebut", "--events", "enqueue,crash,enqueue", "--text").stdout
    assert "(dequeue, charge) redeliver" in text and "ignored: No transition" in text


def test_an_ignored_input_of_a_diagram_names_the_nearest_event(tmp_path):
    (tmp_path / "door.mmd").write_text("stateDiagram-v2\n[*] --> Shut\nShut --> Open: open it\n")
    report = api.simulate("door.mmd", events="open", root=tmp_path)
    assert report.steps[0].ignored == "No transition takes `open`. Did you mean `open it`?"
