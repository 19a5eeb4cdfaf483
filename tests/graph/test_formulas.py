import time

import pytest

from graphs import compiled, complaints, examined, findings, verdict
from rebut import api
from rebut.checking import Examination, check_design
from rebut.explore.limits import Limits

SHOP = """
attribute Node.pci: bool = false
attribute Node.weight: int?
attribute Node.tags: set of text
partition server; contract Pay; store cards { tenant = shop }
scope app {
  partition = server
  node Web { consumes pay: Pay; weight = 2; tags = {edge, "front end"} }
  node Till { provides pay: Pay { effect call stripe; effect write cards }; weight = 3 }
  node Idle
  edge Till.pay -> Web.pay
  route "POST /pay" -> Web
}
"""


def with_rule(body):
    return f"{SHOP}invariant MINE {{ {body} }}"


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("sum(n.weight for n in Node) == 5 and max(n.weight for n in Node) == 3", True),
        ("len([n.partition for n in Node]) == 3 and len({n.partition for n in Node}) == 1", True),
        ("1 < Web.weight < 3 and -Web.weight % 3 == 1 and abs(-2) == min(2, 5)", True),
        ("Idle.weight < 1 or Idle.weight >= 1", False),
        ("Idle.weight == none and Web.weight != none", True),
        ('app.Web.partition == server and Web.partition == "server"', True),
        ('any(e.target == "cards" for e in Effect) and any(e.target == stripe for e in Effect)', True),
        ("all(any(e.target == s for e in Effect) for s in Store)", True),
        ('{e.target for e in Till.effects} == {"stripe", "cards"}', True),
        ('"front end" in Web.tags and edge in Web.tags and not Till.tags', True),
        ("{Web} < Node and Node - {Web} == {Till, Idle} and Node & {Web} == {Web}", True),
        (
            'all(r.method == "POST" and r.path.startswith("/p") and matches(r.id, "*y") for r in Route)',
            True,
        ),
        ("all(e.tenant == shop for e in cards.effects)", True),
        ("reaches(Web, Till) and reaches(Route, Till.pay) and Till in reached(Web)", True),
        ("reaches(Till, Web) or reaches(Web, Web) or reaches(Route, Till, Web)", False),
        ("all(all(n.sort == Port for n in n.ports) and n.sort == Node for n in Node)", True),
        ("Till.callers == {Web} and uncalled() == {Idle} and app.nodes == Node", True),
    ],
)
def test_what_a_formula_means(formula, holds):
    assert verdict(with_rule(f"require {formula}"), "MINE") == ("pass" if holds else "fail")
    assert verdict(with_rule(f"require not ({formula})"), "MINE") == ("fail" if holds else "pass")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("for p in Principal; require p.nmae", "Principal has no attribute `nmae`. Did you mean `name`?"),
        ("for n in Nodes; require n.pci", "Did you mean `Node`?"),
        ("for e in Effect if false; require e.kind == wrte", "Did you mean `write`?"),
        ('for e in Effect; require e.kind != "cal"', "Did you mean `call`?"),
        ("for e in Effect; require e.target != strpe", "Did you mean `stripe`?"),
        ('for n in Node; require n.partition != "srver"', "Did you mean `server`?"),
        ("for n in Node; require n.name", "is text, but bool is needed"),
        ("for n in Node; require n.pci == 1", "compares bool with int"),
        ("for n in Node; for s in Store; require n != s", "compares Node with Store"),
        ("for n in Node; require n.effects != none", "A set is never `none`."),
        ("for n in Node; require n.effects.kind", "Go through it with `for`."),
        ("for n in Node; require n.depends", "Add `use architecture`"),
        ("for n in Node; require reches(n, n)", "Did you mean `reaches`?"),
        ("for n in Node; require reaches(n)", "Write `reaches(from, to)`"),
        ("for n in Node; require reaches(n, n.name)", "an element or a set of elements"),
        ("for n in Node; require suppliers(n)", "is Node, but Port is needed"),
        ("for n in 3; require true", "a set is needed"),
        ("for n in Node", "Nothing is required here."),
        ('for n in Node; require n.pci; message "{n.pcl}"', "Did you mean `pci`?"),
        ('for n in Node; require n.pci; repair "x" { set n.name: "pci = true" }', "an element is needed"),
        ("severity warn; require true", "Did you mean `warning`?"),
        ("required verified; require true", "There is no level `verified`."),
        ("code lang.syntax; require true", "is a built-in code"),
    ],
)
def test_a_formula_is_typed_even_where_it_selects_nothing(body, said):
    (complaint,) = complaints(with_rule(body))
    assert said in complaint
    assert complaint.startswith("14:")


def test_a_mistake_in_a_relation_is_reported_once():
    text = "relation odd(n: Node) = n.nope\ninvariant A { for n in Node; require odd(n) and odd(n) }"
    assert [line.split()[0] for line in complaints(text)] == ["1:25"]


def test_a_relation_may_not_define_itself():
    assert "defined by itself" in complaints("relation a(n: Node) = b(n); relation b(n: Node) = a(n)")[0]


def test_dividing_by_zero_is_refused():
    report = api.check(source=with_rule("require 1 // len(Principal) == 0"))
    assert (report.verdict, report.summary) == ("refused", "`1 // len(Principal)` divides by zero.")


def test_a_failure_is_explained_from_the_formula_alone():
    text = f"""{SHOP}
    module billing {{
      relation charges(n: Node) = any(e.kind == call and e.target == "stripe" for e in n.effects)
      invariant INV-BILL-1 "Only a PCI node calls the card processor" {{
        code billing.node.not_pci
        for n in Node if charges(n)
        require n.partition == server and n.pci
      }}
    }}"""
    (finding,) = findings(text, "INV-BILL-1")
    assert (finding.code, finding.elements) == ("billing.node.not_pci", ("app.Till",))
    assert finding.message == "Till breaks INV-BILL-1: Only a PCI node calls the card processor."
    assert finding.witness.path == ("app.Till", "app.Till.pay.call stripe")
    assert [missing.requirement for missing in finding.missing] == ["`Till.pci`"]


@pytest.mark.parametrize(
    "body",
    [
        "for r in Route; require not any(e.kind == write and reaches(r, e) for e in Effect)",
        "for r in Route; require all(e.kind != write for e in reached(r))",
        "for r in Route; for e in Effect if reaches(r, e); require e.kind != write",
        "for r in Route; for e in cards.effects; require reaches(r, e) implies r.auth == user",
        "for r in Route; for e in cards.effects; require e not in reached(r)",
    ],
)
def test_the_witness_is_the_path_however_the_rule_is_put(body):
    (finding,) = findings(with_rule(body), "MINE")
    assert finding.witness.path == ("app.POST /pay", "app.Web", "app.Till.pay", "app.Till.pay.write cards")


def test_missing_names_the_instance_that_fails():
    (finding,) = findings(with_rule("for s in Store; require all(e.idempotent for e in s.effects)"), "MINE")
    assert finding.missing[0].requirement == '`Till.pay."write cards".idempotent`'


@pytest.mark.parametrize(
    "body", ["for n in Node if n.pci; require n.effects", "for n in Node; require n.pci implies n.effects"]
)
def test_an_own_invariant_that_tests_nothing_is_vacuous(body):
    report = examined(with_rule(body)).report
    assert (report.verdict, [f.code for f in report.findings]) == ("vacuous", ["invariant.vacuous"])


def test_a_warning_does_not_fail_the_run():
    report = examined(with_rule("severity warning; for n in Node; require n.pci")).report
    assert (report.verdict, len(report.findings)) == ("pass", 3)


def test_a_rule_that_runs_out_of_time_is_inconclusive():
    loops = "; ".join(f"for x{number} in Element" for number in range(9))
    report = check_design(compiled(with_rule(f"{loops}; require true")), Limits(deadline=time.monotonic()))
    assert report.verdict == "inconclusive"
    assert "invariant.undecided" in [finding.code for finding in report.findings]


OPEN_DOOR = 'use auth; store s; node A { effect write s }; route "POST /" -> A\n'


@pytest.mark.parametrize(
    "shadow",
    [
        "module auth { }",
        "invariant INV-AUTH-1 { require true }",
        "invariant INV-WORK-1 { require true }",
        "attribute Route.auth: {public, user} = user",
        "attribute Element.effects: bool",
        "relation reaches(a: Route, b: Node) = false",
        "machine M { initial state a; claim INV-AUTH-1: always a }",
    ],
)
def test_nothing_shadows_what_is_shipped(shadow):
    report = api.check(source=OPEN_DOOR + shadow)
    assert [finding.code for finding in report.findings] == ["lang.duplicate"]


def test_an_own_relation_does_not_change_a_shipped_rule():
    text = OPEN_DOOR + "relation mutations() = {e for e in Effect if false}\n"
    text += "invariant MINE { require not mutations() }"
    assert (verdict(text, "INV-AUTH-1"), verdict(text, "MINE")) == ("fail", "pass")


def test_a_graph_can_be_judged_by_the_rules_and_defaults_of_another_design():
    rule = "attribute Node.pci: bool = {}\ninvariant PCI {{ for n in Node if n != Old; require n.pci }}\n"
    base = compiled("use auth\n" + rule.format("false") + "node Old")
    result = compiled(OPEN_DOOR.removeprefix("use auth;") + "attribute Node.pci: bool = true")
    assert Examination(result, Limits()).report.verdict == "pass"
    judged = Examination(result.under_rules_of(base), Limits()).report
    assert [finding.invariant for finding in judged.findings] == ["INV-AUTH-1", "PCI"]
