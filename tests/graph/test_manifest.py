import pytest

from graphs import assurance, examined, verdict
from rebut import api

JOB = "use work; node Job {{ effect timer; effect call smtp {effect}; {behaviour} }}\n"
MACHINE = """machine Run {{
  const MOST = 2
  var sent: 0..MOST = 0
  var spare: bool = false
  fault retry
  initial state due
  state sending
  final state done
  due -> sending when sent < MOST {{ {body} }}
  sending -> done
  sending -> due on retry
  {claims}
}}"""
CAREFUL, CARELESS = "sent = 1", "sent += 1"
ONCE = "claim ONCE: always sent <= 1"


def job(body, claims, effect=""):
    return JOB.format(effect=effect, behaviour="behaviour = Run") + MACHINE.format(body=body, claims=claims)


def test_a_bare_declaration_is_opaque():
    text = (
        JOB.format(effect="{ idempotent = true }", behaviour="")
        + "node B { effect call x { idempotent = true } }"
    )
    found = assurance(text, "INV-WORK-1")
    assert (found.level, found.assumes) == ("opaque", ("Job.call smtp: idempotent, as declared",))


def test_a_machine_is_evidence_within_its_bounds():
    found = assurance(job(CAREFUL, ONCE), "INV-WORK-1")
    assert (found.level, found.bounds) == ("bounded-model-checked", ("MOST = 2",))
    assert found.assumes == ("Job behaves as Run, which keeps ONCE",)


@pytest.mark.parametrize(
    ("body", "claims"),
    [
        (CARELESS, ONCE),
        (CARELESS, 'claim ONCE known "Not yet": always sent <= 1'),
        (CARELESS, ""),
        (CARELESS, 'claim ONCE "It is sent once"'),
        (CARELESS, "claim SENT: cover done"),
        (CARELESS, "claim IDLE: never spare"),
        (CARELESS, f"{ONCE}; claim FEW: always sent <= 2"),
        ('if unknown("dedupes") { sent = 1 } else { sent += 1 }', ONCE),
    ],
)
def test_what_is_no_evidence(body, claims):
    assert verdict(job(body, claims), "INV-WORK-1") == "fail"


def test_a_search_that_was_cut_short_is_no_evidence():
    report = api.check(source=job(CAREFUL, ONCE), max_states=1)
    assert {claim.id: claim.verdict for claim in report.claims}["INV-WORK-1"] == "fail"


def test_a_refuted_machine_outweighs_a_bare_declaration():
    assert verdict(job(CARELESS, ONCE, "{ idempotent = true }"), "INV-WORK-1") == "fail"
    assert assurance(job(CARELESS, "", "{ idempotent = true }"), "INV-WORK-1").level == "opaque"


def test_only_what_holds_has_a_level():
    text = MACHINE.format(body=CARELESS, claims=f'{ONCE}; claim FEW: always sent <= 2; claim SAID "Prose"')
    levels = {claim.id: claim.level for claim in examined(text).manifest.claims}
    assert levels == {"ONCE": "unverified", "FEW": "bounded-model-checked", "SAID": "unverified"}


CHAIN = """use auth; contract C
node Sdk {{ provides run: C {{ opaque "sdk.run" {assumes} }}; provides ping: C }}
node Api {{ consumes run: C }}; node Health {{ consumes ping: C }}
edge Sdk.run -> Api.run; edge Sdk.ping -> Health.ping
route "GET /run" -> Api {{ auth = {auth} }}; route "GET /health" -> Health
"""


def test_opacity_spreads_along_calls():
    text = CHAIN.format(assumes="", auth="public")
    opaque = examined(text).manifest.opaque
    assert [one.element for one in opaque] == ["Sdk.run.opaque sdk.run", "Api", "GET /run", "Sdk"]
    assert assurance(text, "INV-AUTH-1").level == "opaque"
    assert assurance(text, "INV-PORT-1").level == "runtime-checked"
    assert assurance(CHAIN.format(assumes="", auth="user"), "INV-AUTH-1").level == "runtime-checked"


def test_opacity_stops_at_a_named_assumption():
    text = CHAIN.format(assumes="assumes OnlyReads", auth="public")
    text += "invariant QUIET { for n in Node; require all(e.kind != write for e in n.effects) }"
    manifest = examined(text).manifest
    assert [(one.element, one.assumption) for one in manifest.opaque] == [
        ("Sdk.run.opaque sdk.run", "OnlyReads")
    ]
    assert "the assumption OnlyReads" in manifest.trusted_base
    found = [assurance(text, rule) for rule in ("INV-AUTH-1", "QUIET")]
    assert [(one.level, one.assumes) for one in found] == [
        ("runtime-checked", ("OnlyReads",)),
        ("opaque", ("OnlyReads",)),
    ]


def test_an_opaque_block_may_hide_an_effect_that_a_rule_would_select():
    text = 'use data; store s { owner = A }; node A { effect write s }; node B { opaque "eval" }'
    assert assurance(text, "INV-DATA-1").level == "opaque"


def test_a_route_without_a_handler_is_opaque():
    assert assurance('use auth; route "POST /"', "INV-AUTH-1").level == "opaque"


@pytest.mark.parametrize(("inside", "expected"), [("effect clock", "pass"), ('opaque "x"', "fail")])
def test_a_required_level_must_be_met(inside, expected):
    text = f"""node A {{ {inside} }}
    invariant QUIET {{ required runtime-checked; for e in Effect; require e.kind != write }}"""
    report = examined(text).report
    assert report.verdict == expected
    assert [f.code for f in report.findings] == ["invariant.level"] * (expected == "fail")


TWO_JOBS = (
    "use work; scope s { node A { effect timer; effect call x }; node B { effect timer; effect call y } }\n"
)


def test_a_waiver_covers_its_subject_and_nothing_else():
    report = examined(TWO_JOBS + 'waive INV-WORK-1 for A "Deduplicated"').report
    assert [finding.elements[0] for finding in report.findings] == ["s.B"]


def test_a_waived_rule_is_opaque():
    examination = examined(TWO_JOBS + 'waive INV-WORK-1 for s "Deduplicated"')
    assert examination.report.verdict == "pass"
    found = examination.manifest.claims[-1]
    assert (found.id, found.level, found.assumes) == ("INV-WORK-1", "opaque", ("waived for s: Deduplicated",))
    assert [(one.invariant, one.element) for one in examination.manifest.waivers] == [("INV-WORK-1", "s")]


@pytest.mark.parametrize(
    ("invariant", "fix"),
    [("INV-WORK-1", ""), ("INV-WROK-1", "Did you mean `INV-WORK-1`?"), ("INV-SEC-1", "`use secrets`")],
)
def test_a_waiver_that_matches_nothing_is_a_finding(invariant, fix):
    (finding,) = examined(f'use work; node A; waive {invariant} for A "Old"').report.findings
    assert finding.code == "waiver.unmatched"
    assert fix in finding.fix


def test_rules_that_do_not_apply_are_only_listed():
    report = api.graph_snapshot(source="use auth; node A")
    assert "INV-AUTH-3" in report.manifest.not_applicable
    assert "INV-AUTH-3" not in [claim.id for claim in report.claims]
    assert report.manifest.digest == report.digest
