"""Each recipe fails for the reason that it gives, and is mended without asking less of it."""

import re
from pathlib import Path

import pytest

from rebut import api

FOLDER = Path(__file__).parents[2] / "fixtures" / "recipes"

COUNTEREXAMPLES = {
    "outbox": {
        "SHIPS": ["Shop.commit", "Shop.restart on Shop.crash"],
        "ONCE": ["Shop.commit", "Shop.publish", "Warehouse.ship on broker.duplication", "Warehouse.ship"],
    },
    "lease": {
        "EXACT": [
            "Worker[0].acquire",
            "Lease.start",
            "Worker[0].read",
            "Worker[0].freeze on Worker[0].pause",
            "10s",
            "Worker[0].thaw",
            "5s",
            "Lease.expire",
            "Worker[1].acquire",
            "Worker[1].read",
            "Worker[0].write",
            "Worker[1].write",
        ]
    },
    "token_rotation": {"STAYS": ["Tab[0].ask", "Server.rotate", "Tab[1].ask", "Server.revoke"]},
    "saga": {
        "UNDONE": ["Saga.reserve", "30s", "Saga.timeout", "Saga.release", "Bank.ignore", "Bank.approve"]
    },
    "circuit_breaker": {
        "HEALS": [
            "Service.fall on Service.outage",
            "Caller[0].enter",
            "Caller[0].report",
            "Breaker.trip",
            "30s",
            "Breaker.cool",
            "Caller[0].probe",
            "Caller[0].abandon on Caller[0].cancel",
        ]
    },
}

# What the recipes' comments say is not enough: the edits to the mended design, and the claim that they break.
HALF_MEASURES = [
    ("outbox", {" duplicating": "", "if o not in seen": "if true"}, "ONCE"),
    ("lease", {"; fence = token }": " }", "seen + 1 }": "seen + 1; fence = token }"}, "EXACT"),
    ("token_rotation", {"entry { locked = true }": ""}, "STAYS"),
    ("saga", {"after 30s { send to_bank(refund) }": "after 30s"}, "UNDONE"),
    ("circuit_breaker", {"half_open -> open after": "half_open -> half_open after"}, "GENTLE"),
]

each_recipe = pytest.mark.parametrize("name", COUNTEREXAMPLES)


def design(name, version):
    return (FOLDER / name / f"{version}.rebut").read_text(encoding="utf-8")


def told(step):
    return step.elapsed or (f"{step.step} on {step.fault}" if step.fault else step.step)


def terms(source):
    """The claims, assumptions and faults: whatever would make passing easier if it changed."""
    code = re.sub(r" *#.*", "", source).replace(":\n", ":")
    return re.findall(r"\b(?:claim|assume|fault|channel) .*|\burgent\b", code)


def test_every_recipe_is_pinned():
    assert {folder.name for folder in FOLDER.glob("*/")} == COUNTEREXAMPLES.keys()


@each_recipe
def test_the_buggy_design_fails_by_the_well_known_run(name):
    findings = api.check(source=design(name, "buggy")).findings
    runs = {finding.invariant: [told(step) for step in finding.witness.steps] for finding in findings}
    assert runs == COUNTEREXAMPLES[name]


@each_recipe
@pytest.mark.parametrize("tool", [api.check, api.reach])
def test_the_mended_design_passes_without_a_warning(name, tool):
    report = tool(source=design(name, "mended"))
    assert (report.verdict, report.findings) == ("pass", ())


@each_recipe
def test_both_designs_face_the_same_claims_and_faults(name):
    assert terms(design(name, "mended")) == terms(design(name, "buggy")) != []


@pytest.mark.parametrize(("name", "edits", "broken"), HALF_MEASURES, ids=[row[0] for row in HALF_MEASURES])
def test_half_of_the_fix_is_caught(name, edits, broken):
    source = design(name, "mended")
    for old, new in edits.items():
        assert source.count(old) == 1
        source = source.replace(old, new)
    assert [claim.id for claim in api.check(source=source).claims if claim.verdict == "fail"] == [broken]


@each_recipe
def test_the_guide_serves_the_bug_and_then_the_fix(name):
    served = re.findall(r"```rebut\n(.*?)```", api.guide(name).text, flags=re.DOTALL)
    assert served == [design(name, "buggy"), design(name, "mended")]
