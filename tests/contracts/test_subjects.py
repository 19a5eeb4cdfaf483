"""What a guarantee is about, and what it therefore cannot prove. Each case stands beside its twin."""

import pytest

from graphs import assurance, complaints, examined
from rebut import api


def edge(contract="", provider="", caller="", node="", host=""):
    return f"""contract C {{ var ms, rate: 0..1000; {contract} }}
node A {{ provides p: C {{ {provider} }}; {host} }}
node B {{ consumes q: C {{ {caller} }}; {node} }}
edge A.p -> B.q"""


def chain(page, db="ms <= 600", contract="", node="", web="", call=""):
    return f"""contract Q {{ var ms, rate: 0..1000; var up: bool }}
contract P {{ var ms, rate: 0..1000; var up, hit: bool; {contract} }}
node Db {{ provides q: Q {{ guarantee {db} }} }}
node Api {{ consumes db: Q {{ {call} }}; provides page: P {{ {page} }}; {node} }}
node Web {{ consumes api: P {{ {web} }} }}
edge Db.q -> Api.db; edge Api.page -> Web.api"""


def twins(**cases):
    """`X` in a design stands for the text that is wrong, and then for the text that is right."""
    return pytest.mark.parametrize(("text", "wrong", "right"), cases.values(), ids=cases)


def complaint(text, wrong, right, verdict="fail"):
    bad, good = (examined(text.replace("X", one)).report for one in (wrong, right))
    assert (bad.verdict, good.verdict, good.findings) == (verdict, "pass", ())
    (finding,) = bad.findings
    return f"{finding.message} {finding.missing[0].requirement}"


WHOLE = "assume ms <= 1000"


@twins(
    constant=(edge("guarantee ms <= X", caller=WHOLE), "1001", "1000"),
    interval=(edge("guarantee ms in 0..X", caller=WHOLE), "1001", "1000"),
    formula=(chain("guarantee ms <= 2 * db.ms", "ms <= X", web=WHOLE), "501", "500"),
    reversed=(chain("guarantee 2 * db.ms >= ms", "ms <= X", web=WHOLE), "501", "500"),
    difference=(chain("guarantee ms - db.ms <= X", web=WHOLE), "401", "400"),
    cases=(chain("guarantee ms <= 5 if hit else ms <= X + db.ms", web=WHOLE), "401", "400"),
    remainder=(
        edge("guarantee ms <= X", node="var left: 0..999; guarantee left + q.ms == 500; assume left >= 0"),
        "501",
        "500",
    ),
)
def test_a_range_clamps_no_result(text, wrong, right):
    assert "Widen the range" in complaint(text, wrong, right, "vacuous")


BUDGET = "guarantee ms <= 100"
RETRIES = "var n: 1..3; assume n * q.ms <= 150"


@twins(
    caller=(edge("guarantee ms <= X", caller="guarantee ms <= 50", node=RETRIES), "51", "50"),
    node=(chain("guarantee ms <= db.ms", "ms <= X", BUDGET, "guarantee db.ms <= 50"), "101", "100"),
    port=(chain("guarantee ms <= db.ms; guarantee db.ms <= 50", "ms <= X", BUDGET), "101", "100"),
    premise=(
        edge("guarantee rate <= 9 implies ms <= 50", "", "guarantee ms <= 50 and rate <= X", RETRIES),
        "10",
        "9",
    ),
    version=(
        edge(
            "var client, server: 1..9; guarantee server <= X; assume server - 1 <= client",
            caller="guarantee client == 3; guarantee server == 3",
        ),
        "5",
        "4",
    ),
    callers=(
        edge(
            "",
            "assume total(rate) <= n",
            "guarantee rate <= X",
            host="var n: 9..9; guarantee total(p.rate) <= 9",
        ),
        "10",
        "9",
    ),
)
def test_nobody_guarantees_what_another_sets(text, wrong, right):
    assert "cannot bind it" in complaint(text, wrong, right)


@twins(
    own=(chain("guarantee ms <= db.ms + 5; guarantee ms <= X"), "604", "605"),
    enforced=(chain("guarantee ms <= X", contract=BUDGET), "db.ms + 5", "min(db.ms + 5, 100)"),
    through_a_variable=(
        chain("guarantee ms <= work; guarantee ms <= X", node="var work: int; guarantee work <= db.ms"),
        "599",
        "600",
    ),
    reached_again_through_its_callers=(
        chain("guarantee ms == db.ms; guarantee ms <= X", call="guarantee rate <= total(page.rate)"),
        "599",
        "600",
    ),
    conditional=(chain("guarantee ms <= db.ms", contract="guarantee hit implies ms <= X"), "599", "600"),
    one_case=(chain("guarantee hit implies ms <= X", contract=BUDGET), "101", "5"),
    two_cases=(
        chain("guarantee hit implies ms <= 5; guarantee hit or ms <= db.ms", "ms <= X", BUDGET),
        "101",
        "100",
    ),
    floor=(chain("guarantee ms >= db.ms", "ms <= X", BUDGET), "101", "100"),
    throughput=(chain("guarantee rate <= db.rate", "rate >= X", "guarantee rate >= 900"), "899", "900"),
    up_if=(chain("guarantee db.up implies up", "X", "guarantee up"), "true", "up"),
    up_only_if=(chain("guarantee up implies db.up", "X", "guarantee up"), "true", "up"),
    fan_out=(
        chain("", web="guarantee rate <= X", call="guarantee rate == 3 * total(page.rate) and rate <= 90"),
        "31",
        "30",
    ),
    deadline=(
        chain(
            "assume rate >= 50; guarantee ms <= db.ms + 20",
            "ms <= rate",
            "guarantee ms <= rate",
            web="guarantee rate == 900; assume ms <= 900",
            call="guarantee rate == page.rate - X",
        ),
        "19",
        "20",
    ),
)
def test_a_budget_beside_a_formula_is_proved(text, wrong, right):
    assert "does not follow" in complaint(text, wrong, right)


@twins(
    port=(edge("X", caller="assume ms <= 9; guarantee ms <= 9"), "", "guarantee ms <= 9"),
    node=(edge("X", caller="assume ms <= 9", node="guarantee q.ms <= 9"), "", "guarantee ms <= 9"),
    asked=(edge("X", caller="guarantee rate <= 5", node="assume q.rate <= 9"), "", "assume rate <= 99"),
)
def test_a_node_cannot_meet_an_assumption_by_repeating_it(text, wrong, right):
    assert "circular" in complaint(text, wrong, right)


@twins(
    unequal=(edge("assume rate <= 100", "assume rate != 0", "guarantee rate == X"), "101", "100"),
    even=(edge("assume rate <= 100", "assume rate % 2 == 0", "guarantee rate == X"), "102", "100"),
    product=(edge("assume rate <= 9", "assume rate * ms <= 99999", "guarantee rate == X"), "10", "9"),
    case=(edge("assume rate <= 9", "assume ms > 5 implies rate <= 50", "guarantee rate == X"), "10", "9"),
    member=(
        edge("var f: set of {gzip, br}; assume gzip in f", "assume br in f", "guarantee f == {X}"),
        "br",
        "br, gzip",
    ),
)
def test_another_kind_of_assumption_leaves_the_inherited_one_in_force(text, wrong, right):
    assert "(inherited from C)" in complaint(text, wrong, right)


def test_a_port_that_nothing_calls_still_needs_what_it_assumes_of_its_node():
    assert "n <= 5" in complaint(
        "contract C; node A { var n: 0..X; provides p: C { assume n <= 5 } }", "6", "5"
    )


NATURAL = {
    "limit first": edge("guarantee rate >= ms", caller="guarantee rate <= 50; assume ms <= 50"),
    "request first": edge("guarantee rate == ms", caller="guarantee rate == 2; assume ms == 2"),
    "workers": edge("assume rate <= 5", caller="guarantee n >= rate", node="var n: 1..5"),
    "exception last": edge("guarantee ms <= 5 or rate > 9", caller="guarantee rate <= 9; assume ms <= 5"),
    "negotiation": edge(
        "var got: {json, xml}; var accepts: set of {json, xml}; guarantee got in accepts",
        caller="guarantee accepts == {json}; assume got == json",
    ),
    "credit": edge(
        "var credit: 0..99; guarantee credit >= 1; assume rate <= 50",
        caller="guarantee rate <= credit; guarantee rate <= 50",
    ),
    "quick case": chain("guarantee ms <= db.ms; guarantee hit implies ms <= 5"),
    "lower end": chain("guarantee ms <= db.ms + 5", contract="guarantee ms in 1..700"),
    "unequal heir": edge(BUDGET, "guarantee ms != 5"),
}


@pytest.mark.parametrize("name", NATURAL)
def test_a_natural_design_raises_no_alarm(name):
    assert examined(NATURAL[name]).report.findings == ()


def test_a_silent_caller_is_trusted_with_what_a_provider_only_reads():
    text = edge("assume rate <= 9; guarantee ms <= 2 * rate", caller="assume ms <= 18")
    assert assurance(text, "INV-CONTRACT-1").assumes == ("B.q keeps to `rate <= 9`",)


def test_one_caller_cannot_guarantee_the_total():
    (said,) = complaints(edge(caller="guarantee total(rate) <= 9"))
    assert "Guarantee its own share, `rate`." in said


def test_why_names_a_range_only_where_the_proof_needs_it():
    text = edge("var n: 1..3; guarantee ms <= 5", caller="assume n * ms <= 15; assume ms <= 6")
    product, plain = api.check(source=text, claim="INV-CONTRACT-1", why=True).claims[0].why
    assert "`n` of B.q is declared 1..3" in product.clauses
    assert (len(plain.clauses), plain.minimal) == (1, True)
