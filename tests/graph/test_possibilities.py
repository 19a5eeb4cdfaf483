"""What the solver says of a rule itself, through `check --modules` and `check --why`."""

import pytest

from graphs import verdict
from rebut import api

RULES = """
attribute Node.pci: bool
invariant BARE { for n in Node; require n.pci }
invariant IDLE { for p in Port; require p in p.node.ports }
invariant HOPELESS { for n in Node; require len(n.effects) < 0 }
invariant ROOMY { for n in Node; require len(n.effects) <= 2 }
invariant ODD { for n in Node; require fresh(n, "a") == "a" }
invariant SHY {
  for n in Node
  require n.pci implies not n.pci
  example fails { node A { pci = true } }
  example passes { node A }
}
"""


def test_where_examples_are_lacking_the_solver_looks_for_them():
    report = api.check_modules(source=RULES, scope=2)
    verdicts = {claim.id: claim.verdict for claim in report.claims if not claim.id.startswith("INV-")}
    assert verdicts == dict.fromkeys(["BARE", "ROOMY", "ODD"], "inconclusive") | dict.fromkeys(
        ["IDLE", "HOPELESS", "SHY"], "vacuous"
    )
    said = {(one.invariant, one.message): one for one in report.findings}
    assert said["BARE", "BARE has no example that fails."].fix == "Add `example fails { node Node1 }`."
    passing = said["BARE", "BARE has no example that passes."].witness.values["design"]
    assert passing == "node Node1 { pci = true }"
    assert said["IDLE", "No design of any size fails IDLE."].code == "invariant.cannot_fail"
    assert ("SHY", "No design of any size gives SHY something to check and passes.") in said
    assert ("ROOMY", "No design of up to 2 elements of each sort fails ROOMY.") in said
    assert any(name == "ODD" and "cannot express `fresh`" in message for name, message in said)


def explained(rule, design="", **options):
    report = api.check(source=f"{design}\ninvariant R {{ {rule} }}", claim="R", why=True, **options)
    return {finding.code: finding for finding in report.findings}


@pytest.mark.parametrize(
    ("rule", "design"),
    [
        ("for n in Node; require len(n.effects) <= 2", ""),
        ('for r in Route if r.path.startswith("/admin"); require r.auth != public', ""),
        ('for e in Effect if e.kind == write; require e.target != "a \\"b\\" é"', ""),
        ("for n in app.nodes; require not reaches(n, Db)", "scope app; scope data { node Db }"),
    ],
)
def test_each_design_gets_the_verdict_that_it_is_shown_for(rule, design):
    found = explained(rule, design)
    for code, expected in (("invariant.can_fail", "fail"), ("invariant.can_hold", "pass")):
        assert verdict(f"{found[code].witness.values['design']}\ninvariant R {{ {rule} }}", "R") == expected


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ('for n in Node; require not (n.name.startswith("a") and n.name.endswith("z"))', "`startswith`"),
        ("for n in Node; require n.evidence != refuted", "`evidence`"),
        ("for w in Waiver; require not w.subject", "the sort Waiver"),
        ("for s in Store; require not s.fields", "`fields`"),
    ],
)
def test_what_the_solver_does_not_cover_is_named_and_never_called_impossible(rule, named):
    found = explained(rule, scope=1)
    assert named in found["invariant.inconclusive"].message
    assert not {"invariant.cannot_fail", "invariant.cannot_hold"} & set(found)


@pytest.mark.parametrize("scope", [0, 13])
def test_a_scope_out_of_range_is_refused(scope):
    assert api.check_modules(scope=scope, source="").summary == "`scope` must be from 1 to 12."
