"""What clauses mean across an edge and under `extends`."""

import itertools
import random
import subprocess
import sys

import pytest

from graphs import assurance, complaints, findings, verdict
from rebut import api
from rebut.graph.contracts import proving
from rebut.lang.formatting import formatted
from rebut.lang.parser import parse
from rebut.model.structure_spelling import spell_element
from rebut.solver.queries import Undecided

EDGE, BASE = "INV-CONTRACT-1", "INV-CONTRACT-2"


def wired(contract="", provider="", consumer="", more=""):
    return f"""contract C {{ var ms, rate: 0..1000; {contract} }}
node A {{ provides p: C {{ {provider} }} }}
node B {{ consumes q: C {{ {consumer} }} }}
edge A.p -> B.q
{more}"""


@pytest.mark.parametrize(
    ("contract", "provider", "consumer", "expected"),
    [
        ("guarantee ms <= 200", "", "assume ms <= 200", "pass"),
        ("guarantee ms <= 200", "guarantee ms <= 50", "assume ms <= 100", "pass"),
        ("guarantee ms <= 200", "guarantee ms <= 500", "assume ms <= 300", "fail"),
        ("assume rate <= 9; guarantee ms <= 9", "", "guarantee rate <= 9; assume ms <= 9", "pass"),
        ("assume rate <= 9", "", "guarantee rate <= 10", "fail"),
        ("assume rate <= 9", "assume rate <= 5", "", "fail"),
        ("assume rate <= 9", "assume rate <= 50", "guarantee rate <= 20", "pass"),
        ("assume ms <= 100; guarantee ms <= 200", "", "", "fail"),
        ("assume rate <= 9; guarantee rate <= 9", "", "", "fail"),
        ("assume rate <= 9; guarantee ms <= 9", "", "guarantee ms <= 9 implies rate <= 9", "fail"),
        ("", "", "assume ms <= 9; guarantee ms <= 9", "fail"),
        ("", "", "assume 1000 // ms >= 1", "fail"),
        ("guarantee ms <= 5; guarantee ms >= 6", "", "assume ms <= 1", "vacuous"),
        ("guarantee ms <= 5; guarantee rate > 1000", "", "assume ms <= 5", "vacuous"),
        ("guarantee ms <= 5", "", "guarantee ms >= 6", "vacuous"),
        ("var a, b: int; guarantee a <= 1 and b <= 2", "", "assume a + b <= 3", "pass"),
        ("var f: set of {gzip, br}; guarantee gzip in f", "", "assume len(f) >= 1", "pass"),
        ("var d: duration; guarantee d <= 1s", "", "assume sum(max(d, 1ms) for i in 1..3) <= 3s", "pass"),
        ("var d: duration; guarantee d <= 1s", "", "assume sum(d * pow(2, i) for i in 0..2) < 7s", "fail"),
    ],
)
def test_an_edge(contract, provider, consumer, expected):
    assert verdict(wired(contract, provider, consumer), EDGE) == expected


@pytest.mark.parametrize(
    ("base", "heir", "witness"),
    [
        ("guarantee n <= 5", "guarantee n <= 4", None),
        ("guarantee n <= 5", "guarantee n <= 6", {"n": 6}),
        ("guarantee 2 <= n <= 5", "guarantee n <= 4", None),
        ("assume n <= 5", "assume n <= 6", None),
        ("assume n <= 5", "var n: 0..9; assume n <= 4", {"n": 5}),
        ("", "assume n >= 1", {"n": 0}),
        ("assume n <= 5; guarantee m <= 5", "assume n <= 9; guarantee m <= n", None),
        ("guarantee quick: n <= 8", "guarantee quick: m <= 8", {"n": 9}),
    ],
)
def test_an_heir_assumes_no_more_and_guarantees_no_less(base, heir, witness):
    text = f"contract A {{ var n, m: 0..9; {base} }}; contract B extends A {{ {heir} }}"
    assert verdict(text, BASE) == ("fail" if witness else "pass")
    assert [finding.witness.values for finding in findings(text, BASE)] == [witness] * bool(witness)


def test_an_heir_of_two_assumes_no_more_than_either():
    text = "contract A { var n: 0..9; assume n <= 8 }; contract B; contract C extends A, B"
    assert [finding.elements for finding in findings(text, BASE)] == [("C", "B")]


def test_an_heir_serves_for_its_ancestor_and_not_the_other_way():
    text = "contract A; contract B extends A; contract C extends B; edge P.p -> Q.q\n"
    assert verdict(text + "node P { provides p: C }; node Q { consumes q: A }", "INV-PORT-1") == "pass"
    assert verdict(text + "node P { provides p: A }; node Q { consumes q: C }", "INV-PORT-1") == "fail"


def test_an_heir_of_a_secret_is_a_secret():
    text = """use secrets; partition web { public = true }; contract A { secret = true }; contract B extends A
    node N { partition = web; provides p: B }"""
    assert verdict(text, "INV-SEC-1") == "fail"


def test_a_snapshot_shows_what_is_inherited():
    text = (
        "contract A { var n: 0..9; assume n > 0; guarantee n < 5 }; contract B extends A { guarantee n < 4 }"
    )
    line = api.graph_snapshot(source=text).graph[1]
    assert line == "contract B extends A { guarantee n < 4 } # inherited: assume n > 0 from A"


def test_a_silent_caller_is_trusted_and_the_pass_says_so():
    claim = assurance(wired("assume rate <= 9"), EDGE)
    assert (claim.level, claim.assumes) == ("opaque", ("B.q keeps to `rate <= 9`",))
    assert assurance(wired("assume rate <= 9", "", "guarantee rate < 9"), EDGE).level == "runtime-checked"


def test_callers_do_not_share_their_quantities():
    other = "node D { consumes q: C { guarantee rate == 10 } }; edge A.p -> D.q"
    (finding,) = findings(wired("assume rate <= 9", "", "guarantee rate == 1", other), EDGE)
    assert (finding.elements, finding.witness.values) == (("A.p", "D.q"), {"rate": 10})


CHAIN = """contract C { var ms, rate: 0..1000 }
node Db { provides p: C { assume rate <= 30; guarantee ms <= 10 } }
node Api {
  consumes db: C { guarantee rate <= FAN_OUT * p.rate; assume ms <= 10 }
  provides p: C { assume rate <= 10; guarantee ms <= db.ms + 1 }
}
node Web { consumes api: C { guarantee rate <= 10; assume ms <= 11 } }
edge Db.p -> Api.db; edge Api.p -> Web.api
"""


def test_load_goes_down_a_chain_and_latency_comes_up_it():
    assert verdict(CHAIN + "const FAN_OUT = 3", EDGE) == "pass"


def test_one_cause_makes_one_finding():
    assert [one.elements for one in findings(CHAIN + "const FAN_OUT = 4", EDGE)] == [("Db.p", "Api.db")]


def ring(size, free=None):
    nodes = (
        f"node N{n} {{ provides p: C; consumes q: C {{ {'assume up' * (n != free)} }} }}\n"
        f"edge N{(n + 1) % size}.p -> N{n}.q"
        for n in range(size)
    )
    return "\n".join(["contract C { var up: bool; guarantee up }", *nodes])


@pytest.mark.parametrize("size", [1, 4])
def test_a_ring_proves_nothing_until_one_node_stands_by_itself(size):
    assert ["circular" in one.message for one in findings(ring(size), EDGE)] == [True] * size
    assert verdict(ring(size, free=0), EDGE) == "pass"


def test_a_name_that_means_nothing_leaves_clauses_undecided():
    assert verdict(wired("guarantee ms < 9", more="contract D extends Gone"), EDGE) == "inconclusive"


@pytest.mark.parametrize("gives_up", [True, False])
def test_an_unknown_or_a_false_model_is_inconclusive(gives_up, monkeypatch):
    real = proving.solve

    def lying(conditions, deadline, unmet):
        return Undecided("its limit") if gives_up else real([], unmet=unmet)

    monkeypatch.setattr(proving, "solve", lying)
    report = api.check(source=wired("guarantee ms <= 4", "", "assume ms <= 5"))
    assert (report.verdict, report.findings[0].code) == ("inconclusive", "invariant.undecided")


def test_verdicts_and_witnesses_agree_with_enumeration():
    chance, seen = random.Random(10), set()

    def clause():
        left, right = chance.sample(["x", "y", "x + y", "x * y", "y // 2", "x % 3", "1", "3"], 2)
        return f"{left} {chance.choice(['<', '<=', '==', '!='])} {right}"

    for _ in range(12):
        first, second, wanted = clause(), clause(), clause()
        text = wired(f"var x, y: -2..3; guarantee {first}; guarantee {second}", "", f"assume {wanted}")
        points = ({"x": x, "y": y} for x, y in itertools.product(range(-2, 4), repeat=2))
        allowed = [one for one in points if eval(f"{first} and {second}", {}, one)]
        bad = [one for one in allowed if not eval(wanted, {}, one)]
        report = api.check(source=text)
        assert report.verdict == ("fail" if bad else "pass" if allowed else "vacuous"), text
        assert not bad or any(report.findings[0].witness.values.items() <= one.items() for one in bad)
        seen.add(report.verdict)
    assert seen == {"fail", "pass", "vacuous"}


def test_why_gives_only_the_clauses_that_are_needed():
    text = wired("guarantee rate < 7; guarantee ms <= rate; guarantee odd: ms != 3", "", "assume ms < 9")
    (why,) = api.check(source=text, claim=EDGE, why=True).claims[0].why
    inherited = "A.p guarantees `{}` (inherited from C)".format
    assert (why.clauses, why.minimal) == ((inherited("rate < 7"), inherited("ms <= rate")), True)
    assert api.check(source=text, claim=EDGE).claims[0].why == ()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("contract A extends B; contract B extends A", "`A` extends itself: A -> B -> A."),
        ("contract A extends A", "`A` extends itself"),
        ("node A extends B", "Write `contract B extends A`."),
        ("contract B: A", "Write `contract B extends A`."),
        ("contract A { var n: 0..9 = 1 }", "Write `var n: 0..9`, or `const n = 1`."),
        ("contract A {\n  n: 0..9\n}", "Write `var n: 0..9`."),
        ("contract A { var n: int; ensures n > 1 }", "guarantee n > 1"),
        ("contract A { guarantee: true }", "{ guarantee true }"),
        ('contract A { assume G-1 "Always": true }', "{ assume G-1: true }"),
        ("contract A { var n: 0..9; assume n < 1.5 }", "Count in a smaller unit"),
        ("contract C { var n: int }; node A { consumes q: C; assume n < 1 }", "or write `q.n`."),
        ("contract A { var n: int; requires n > 1 }", "assume n > 1"),
        ("contract A { var n: int; assume n <= 5MB }", "n <= 5 * MB"),
        ("contract A { var n: 0..9; assume 2 ** n <= 5 }", "pow(2, n) <= 5"),
        ("contract A { var rate: int; assume rat > 1 }", "Did you mean `rate`?"),
        ("contract A { var n: int; assume n <= 2s }", "Give both sides a unit, or neither."),
        ("contract A { var n: int; assume n }", "Write `n != 0`."),
        ("contract A { var n: 0..9? }", "A quantity cannot be 0..9?."),
        ('contract A { assume unknown("x") }', "cannot rest on `unknown`"),
        ("contract A { var n: int; assume old(n) > 1 }", "has no meaning here"),
        ("contract A { var n: bool; assume total(n) > 1 }", "one whole-number quantity"),
        ("contract A { assume a: true; guarantee a: true }", "Two clauses are named `a`."),
        ("contract A { var n: 0..9 }; contract B extends A { var n: 0..5 }", "write a clause"),
        ("contract A { const N = 1 }; contract B extends A { const N = 2 }", "declared one way in B"),
        (wired("", "var n: int", "var n: int"), "Declare it once, in the contract."),
        ("contract C { var n: int }; node A { provides p: C; guarantee p.n < 1 }", "Move the clause into"),
        ('node A; route "GET /" -> A { assume true }', "Only a route to a port"),
        ("store s { assume true }", "Move it into a contract"),
    ],
)
def test_a_mistake_is_refused_with_its_cure(text, said):
    assert said in " ".join(complaints(text))


def test_every_form_is_spelled_and_laid_out_as_it_was_written():
    text = (
        "contract B extends A, s.D { const N: 0..9 = 2; type T = {a, b}; var n: 0s..5s; "
        'assume "SLA-1": n > 0s; '
        "guarantee quick: n <= N * 1s; type = 1; guarantee = 2 }"
    )
    (declaration,) = parse(text.replace('"', ""), "x")
    assert spell_element(declaration) == text
    assert formatted(text + "\n") == text + "\n"


def test_a_design_without_clauses_needs_no_solver():
    design = "contract A; contract B extends A; node N { provides p: B }"
    program = f"import sys; from rebut import api; api.check(source={design!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"z3", "rebut.graph.contracts.sheets"}.isdisjoint(loaded.stdout.split())
