"""XState: where it differs from SCXML, and its two versions from each other."""

import json

import pytest

from accounting import account
from rebut import api
from statecharts import FIXTURES, as_text, simulated, states_of

UPLOAD = FIXTURES / "xstate" / "upload.json"
VERSIONS = {4: {"predictableActionArguments": True}, 5: {"types": {}}, None: {}}


def nested(states, **more):
    return {"initial": next(iter(states)), "states": states, **more}


def regions(states, **more):
    return {"type": "parallel", "states": states, **more}


def flip(a, b, event):
    return nested({a: {"on": {event: b}}, b: {}})


@pytest.fixture
def chart(tmp_path):
    def write(config, version=None):
        file = tmp_path / "m.json"
        file.write_text(json.dumps(config | VERSIONS[version], indent=1))
        return file

    return write


def ending(file, *inputs):
    report = simulated(file, inputs)
    assert report.verdict in ("pass", "inconclusive"), report.findings
    printed = api.simulate(source=as_text(file), events=[])
    assert printed.initial.state == report.initial.state
    if report.verdict == "inconclusive":
        return "doubt"
    assert not any(moment.outcomes for moment in (report.initial, *report.steps))
    return " ".join(sorted(states_of(report)[-1]))


def codes(file):
    return [one.code for one in api.reach(file.name, root=file.parent).findings]


def test_findings_stand_in_the_original_file():
    found = {one.code: one.location for one in api.reach(UPLOAD.name, root=UPLOAD.parent).findings}
    assert found == {
        "machine.unreachable_state": "upload.json:21",
        "machine.dead_transition": "upload.json:21",
        "machine.guard_undetermined": "upload.json:13",
    }
    assert account(UPLOAD, [4, 6, 11, 13, 14, 17, 19, 20, 20, 21]) == {"walked": 9, "doubtful": 1}


@pytest.mark.parametrize(
    ("inputs", "state"),
    [
        (["PICK", "xstate.done.actor.put", "CANCEL"], "done"),
        (["PICK", "xstate.error.actor.put"], "doubt"),
        (["PICK", "29s", "CANCEL"], "cancelled"),
        (["PICK", "30s", "CANCEL"], "failed"),
    ],
)
def test_the_upload_takes_outcomes_delays_and_forbidden_events(inputs, state):
    assert ending(UPLOAD, *inputs) == state


def test_an_actors_error_is_a_fault_and_so_no_way_out(chart):
    file = chart(nested({"a": {"invoke": {"src": "load", "onError": "b"}}, "b": {"type": "final"}}))
    assert api.cover(file.name, "b", root=file.parent).verdict == "covered"
    assert codes(file) == ["machine.deadlock"]


def test_an_actor_ends_once_and_only_while_its_state_is_active(chart):
    busy = nested({"x": {}, "y": {}}, invoke={"id": "job", "src": "f", "onDone": ".y"}, on={"BACK": ".x"})
    file = chart(nested({"idle": {"on": {"GO": "busy"}}, "busy": busy}), 5)
    done = "xstate.done.actor.job"
    assert [ending(file, done), ending(file, "GO", done), ending(file, "GO", done, "BACK", done)] == [
        "idle",
        "y",
        "x",
    ]
    assert "import.suspect" in codes(file)


def test_a_named_delay_is_in_doubt_and_so_is_beating_it(chart):
    file = chart(nested({"a": {"after": {"SLOW": "b", "1000": "c"}}, "b": {}, "c": {}}))
    assert [api.cover(file.name, s, root=file.parent).verdict for s in "bc"] == ["inconclusive"] * 2


def test_the_transitions_of_one_delay_go_in_order(chart):
    after = {"1000": [{"target": "b", "in": "#b"}, "c", "b"]}
    assert ending(chart(nested({"a": {"after": after}, "b": {"id": "b"}, "c": {}})), "1s") == "c"


@pytest.mark.parametrize(
    ("event", "state"), [("a.b", "exact"), ("a.c", "near"), ("a", "near"), ("ab", "any")]
)
def test_the_most_precise_descriptor_wins(chart, event, state):
    start = {"on": {"*": "any", "a.*": "near", "a.b": "exact"}}
    assert ending(chart(nested({"start": start, "any": {}, "near": {}, "exact": {}})), event) == state


def test_in_a_list_a_wildcard_keeps_its_place(chart):
    on = [{"event": "*", "target": "any"}, {"event": "E", "target": "exact"}]
    assert ending(chart(nested({"start": {"on": on}, "any": {}, "exact": {}})), "E") == "any"


def test_a_wildcard_also_swallows_a_delay(chart):
    outer = nested({"inner": {"on": {"*": {}}}}, after={"1000": "late"})
    assert ending(chart(nested({"outer": outer, "late": {}})), "2s") == "inner"


@pytest.mark.parametrize("version", [4, 5])
def test_one_region_that_takes_an_event_keeps_it_from_the_parallel_state(chart, version):
    both = regions({"a": {"on": {"E": {}}}, "b": {}}, on={"E": "out"})
    assert ending(chart(nested({"both": both, "out": {}}), version), "E") == "a b"


@pytest.mark.parametrize(("version", "state"), [(4, "a"), (5, "late"), (None, "late")])
def test_only_version_4_restarts_a_state_that_targets_itself(chart, version, state):
    file = chart(nested({"a": {"on": {"E": "a"}, "after": {"2000": "late"}}, "late": {}}), version)
    assert ending(file, "1s", "E", "1s") == state
    assert ("import.assumed" in codes(file)) == (version is None)


@pytest.mark.parametrize(("version", "state"), [(4, "late"), (5, "a")])
def test_only_version_5_restarts_the_child_of_an_internal_transition(chart, version, state):
    file = chart(nested({"a": {"after": {"2000": "late"}}, "late": {}}, on={"E": ".a"}), version)
    assert ending(file, "1s", "E", "1s") == state


@pytest.mark.parametrize(("version", "state"), [(4, "a2 b2"), (5, "a2 b1")])
def test_only_version_5_resets_the_regions_that_a_target_does_not_name(chart, version, state):
    file = chart(
        regions({"a": flip("a1", "a2", "A"), "b": flip("b1", "b2", "B")}, on={"E": ".a.a2"}), version
    )
    assert ending(file, "B", "E") == state


@pytest.mark.parametrize(("version", "state"), [(4, "out"), (5, "end")])
def test_only_version_4_announces_the_final_state_itself(chart, version, state):
    work = nested({"step": {"on": {"E": "end"}}, "end": {"type": "final"}}, onDone={}, on={"*": "out"})
    assert ending(chart(nested({"work": work, "out": {}}), version), "E") == state


def test_a_move_between_regions_does_not_restart_their_parallel_state(chart):
    both = regions({"a": {"on": {"E": "b.b2"}}, "b": flip("b1", "b2", "B")}, after={"2000": "late"})
    assert ending(chart(nested({"both": both, "late": {}}), 5), "1s", "E", "1s") == "late"


def test_a_parallel_machine_ends_when_its_regions_have(chart):
    a = nested({"a1": {"on": {"A": "a2"}}, "a2": {"type": "final"}}, on={"UNDO": ".a1"})
    b = nested({"b1": {"on": {"B": "b2"}}, "b2": {"type": "final"}})
    file = chart(regions({"a": a, "b": b}))
    assert (ending(file, "A", "UNDO"), ending(file, "A", "B", "UNDO"), codes(file)) == ("a1 b1", "a2 b2", [])


def test_an_inner_state_does_not_capture_the_name_of_an_outer_one(chart):
    work = nested({"step": {"on": {"E": "done"}}, "done": {"type": "final"}}, onDone="done")
    assert ending(chart(nested({"work": work, "done": {"type": "final"}})), "E") == "done"


def test_history_and_always(chart):
    on = nested({"low": {"on": {"UP": "high"}}, "high": {}, "last": {"type": "history"}}, on={"OFF": "off"})
    file = chart(nested({"on": on, "off": {"on": {"ON": "waking"}}, "waking": {"always": "on.last"}}))
    assert ending(file, "UP", "OFF", "ON") == "high"


@pytest.mark.parametrize(
    "state", [{"on": {"E": {"target": "b", "gaurd": "ok"}}}, {"on": {"": {"target": "b", "guard": "ok"}}}]
)
def test_a_stray_key_or_a_mix_of_versions_is_suspect(chart, state):
    assert "import.suspect" in codes(chart(nested({"a": state, "b": {"type": "final"}})))


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"on": {"E": "nowhere"}}, "`nowhere` names no state"),
        ({"on": {"E": "#nowhere"}}, "No state has the id"),
        ({"on": {"E": 3}}, "A transition is"),
        ({"on": "E"}, "`on` must be an object"),
        ({"type": "paralel"}, "no type of state"),
        ({"states": {"x": {}}}, "no `initial`"),
        ({"initial": "y", "states": {"x": {}}}, "no state `y`"),
        ({"entry": {"type": "xstate.raise", "event": "E"}}, "`xstate.raise`"),
        ({"always": {"actions": "count"}}, "enters no state"),
        ({"route": {}}, "`route`"),
        (
            regions({"x": {"on": {"E": {"target": "y", "cond": "c"}}}, "y": {}}),
            "from one region into another",
        ),
        (regions({"x": {"on": {"E": {"target": "#b", "cond": "c"}}}, "y": {"on": {"E": {}}}}), "also takes"),
    ],
)
def test_what_would_be_misread_is_refused_by_name_and_line(tmp_path, state, cause):
    text = f'{{"initial": "a", "states": {{"b": {{"id": "b"}},\n"a": {json.dumps(state)}\n}}}}'
    (tmp_path / "m.json").write_text(text)
    report = api.reach("m.json", root=tmp_path)
    assert report.verdict == "refused"
    assert cause in report.findings[0].message
    assert report.findings[0].location.startswith("m.json:2:")
