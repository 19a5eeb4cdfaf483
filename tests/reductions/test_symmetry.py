"""What `symmetry` counts, what it refuses, and what it says."""

from pathlib import Path

import pytest

from rebut import api
from rebut.behaviour import exploration
from reducing import follow, machines_of

TWO_PHASE = (Path(__file__).parents[2] / "fixtures/cases/two_phase.rebut").read_text()


def crowd(body="", shared="", claim="never false", index="0..2"):
    return f"""system S {{
      {shared}
      machine W[i: {index}] {{
        event go; fault crash
        initial state a; state b; final state c
        {body or "a -> b"}
      }}
      claim C{"" if claim.startswith(" for") else ": "}{claim}
    }}"""


def counts(design):
    return [api.reach(source=design, symmetry=on).machines[0].states for on in (False, True)]


def test_two_phase_commit_for_five_has_314_classes():
    report = api.check(source=TWO_PHASE.replace("N = 3\n", "N = 5\n"), claim="AGREE", symmetry=True)
    [machine] = report.machines
    assert (report.verdict, machine.states, machine.symmetry, machine.not_reduced) == (
        "pass",
        314,
        ("RM",),
        (),
    )


@pytest.mark.parametrize(
    ("shared", "body", "states", "classes"),
    [
        ("var owner: (0..2)? = none", "a -> b { owner = i }", 13, 4),
        (
            "var owner: 0..3 = 3; var stock: 0..2 = 2",
            "a -> b when stock > 0 { owner = i; stock -= 1 }",
            10,
            3,
        ),
        ("channel line: queue[3] of 0..2", "a -> b { send line(i) }", 16, 4),
        ("var held: set of 0..2 = {}", "a -> b { held.add(i) }", 8, 4),
    ],
    ids=["an optional", "a spare value, and a number of the same type", "a channel", "a set"],
)
def test_an_index_that_is_stored_is_renamed_too(shared, body, states, classes):
    assert counts(crowd(body, shared)) == [states, classes]


def test_each_index_is_renamed_apart():
    design = "system S {{ {} }}".format(
        "; ".join(f"machine {m}[i: 0..1] {{ initial state a; state b; a -> b }}" for m in "PQ")
    )
    assert counts(design) == [16, 9]


@pytest.mark.parametrize(
    ("shared", "body", "said"),
    [
        ("", "a -> b when i != 2", "`i != 2` names one of its values (<source>:6)"),
        ("", "a -> b when W[(i + 1) % 3].a", "`i + 1` does arithmetic on it (<source>:6)"),
        (
            "",
            "a -> b when all(W[k].b for k in 0..2 if k < i)",
            "`k < i` puts its values in order (<source>:6)",
        ),
        ("var last: 0..3 = 3", "a -> b { for k in 0..2 { if W[k].a { last = k } } }", "the order of `for k`"),
        ("var turn: 0..2 = 0", "a -> b { turn = i }", "`0` names one of its values (<source>:2)"),
        ("event bell; var last: 0..3 = 3", "a -> b on bell { last = i }", "take `bell` in turn"),
        ("", "var n: 0..i = 0; a -> b", "`W[0].n` is not symmetric in the index of W (<source>:6)"),
    ],
    ids=["a literal", "arithmetic", "an order", "a loop", "a start", "a broadcast", "a type"],
)
def test_a_design_that_favours_an_index_is_searched_whole(shared, body, said):
    whole, asked = (api.reach(source=crowd(body, shared), symmetry=on).machines[0] for on in (False, True))
    assert (asked.states, asked.symmetry) == (whole.states, ())
    assert said in asked.not_reduced[0]


@pytest.mark.parametrize(
    ("claim", "verdict", "said"),
    [
        ("cover W[0].b and W[2].a", "covered", "`W[0]` names one of its values (<source>:8)"),
        ("cover W[0].a and W[2].b", "covered", "`W[0]` names one of its values (<source>:8)"),
        ("never fired(W[1].up)", "fail", "C is not symmetric"),
        ("eventually all(w.b for w in W)", "pass", "fairness to each instance"),
    ],
)
def test_a_claim_that_classes_cannot_decide_is_put_to_the_whole_space(claim, verdict, said):
    report = api.check(source=crowd("up: a -> b", claim=claim), symmetry=True)
    assert (report.claims[0].verdict, report.machines[0].states) == (verdict, 8)
    assert said in report.machines[0].not_reduced[0]


def test_an_event_assumed_of_one_instance_is_not_assumed_of_all():
    design = crowd(
        "a -> b; b -> a on go",
        "assume available W[2].go",
        "recovery any(w.a for w in W) and sum(w.a for w in W) > 1",
    )
    assert api.check(source=design, symmetry=True).verdict == "inconclusive"


def test_a_failure_keeps_its_cut_sets_where_a_glance_finds_it():
    design = crowd("a -> b on crash", claim="never sum(w.b for w in W) > 1")
    assert api.check(source=design, symmetry=True).claims == api.check(source=design).claims


@pytest.mark.parametrize("claim", [" for k in 0..2: never W[k].c", " for k in 0..2: at most 0 W[k].c"])
def test_a_witness_from_classes_is_a_shortest_real_run(claim, monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 2)
    design = crowd("up: a -> b; b -> c when any(w.b for w in W if w != W[i])", claim=claim)
    report = api.check(source=design, symmetry=True)
    [finding] = report.findings
    binding = finding.message.partition("(for k = ")[2][0]
    assert (len(finding.witness.steps), finding.witness.steps[-1].step) == (3, f"W[{binding}].b->c")
    assert report.claims[0].modality is None
    assert follow(machines_of(design).all[0], finding.witness)


def test_a_loop_that_exchanges_the_instances_is_told_until_it_closes():
    body = """action take when owner == none { owner = i }
        urgent action grab when owner != none and owner != i { owner = i }"""
    design = crowd(body, "var owner: (0..1)? = none", index="0..1")
    report = api.reach(source=design, symmetry=True)
    [lasso] = [one.witness for one in report.findings if one.code == "machine.livelock"]
    [way] = follow(machines_of(design).all[0], lasso)
    assert (report.machines[0].states, len(lasso.steps) - lasso.loop_from) == (2, 2)
    assert way[lasso.loop_from] == way[-1]


def test_traps_are_told_of_the_whole_space():
    design = crowd("a -> b when all(w.a for w in W); b -> b")
    whole, asked = (api.reach(source=design, symmetry=on) for on in (False, True))
    assert asked.findings == whole.findings
    assert "may have a trap" in asked.machines[0].not_reduced[0]


@pytest.mark.parametrize(("size", "classes", "warned"), [(2, 6, False), (3, 16, True)])
def test_a_count_that_may_be_too_high_says_so(size, classes, warned):
    design = f"""machine M {{
      type Id = 1..{size}
      var next: array[Id] of Id? = none
      action point(i: Id, k: Id) {{ next[i] = k }}; action clear(i: Id) {{ next[i] = none }}
    }}"""
    [machine] = api.reach(source=design, symmetry=True).machines
    warning = "A class may be counted more than once, since two indices meet in `next`."
    assert machine.not_reduced == (warning,) * warned
    assert machine.states >= classes if warned else machine.states == classes
