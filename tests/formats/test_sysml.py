"""SysML v2 states, their data, and claims in metadata."""

import pytest

from accounting import account
from drawings import FIXTURES, Drawing
from rebut import api

LOCK = FIXTURES / "sysml" / "lock.sysml"


@pytest.fixture
def model(tmp_path):
    """`body` is line 2, inside `state def M`, and `rest` is line 4."""
    return lambda body, rest="": Drawing(
        tmp_path / "m.sysml", f"package P {{ state def M {{\n{body}\n}}\n{rest}\n}}"
    )


def test_the_lock():
    drawing = Drawing(LOCK)
    claims = drawing.ask(api.check).claims
    assert {one.id: one.verdict.value for one in claims} == {"BOUNDED": "pass", "precedence_2": "pass"}
    assert drawing.after("BadCode", "BadCode") == {"locked"}
    assert drawing.after("BadCode", "BadCode", "BadCode") == {"blocked"}
    assert drawing.verdict("never fired(release)") == "inconclusive"
    assert account(LOCK, [17, 20, 21, 22, 25, 26, 31]) == {"walked": 6, "doubtful": 1}


@pytest.mark.parametrize(
    "start",
    [
        "entry; then a; state a;",
        "first start then a; state a;",
        "first start; then a; state a;",
        "entry; then state a;",
        "entry action go; state a; transition go then a;",
        "entry action go { } transition first go then a; state a;",
        "transition start -> a; state a;",
    ],
)
def test_ways_to_start(model, start):
    drawing = model(f"state other; {start}")
    assert drawing.after() == {"a"}
    assert not drawing.found("import.assumed")


@pytest.mark.parametrize(
    "transition",
    [
        "accept Go then b;",
        "accept g : P::Go via port1 then M::b { doc /* ; } */ }",
        "transition accept Go if true do send new Done() to x then b;",
        "transition 'a to b' first a accept Go do action { send 1 to x; } then 'b';",
        "transition t : a -> b accept Go;",
        "//* accept Go then a; */ accept Go // then a;\n then b;",
    ],
)
def test_ways_to_write_a_transition(model, transition):
    assert model(f"entry; then a; state b; state a; {transition}").after("Go") == {"b"}


def test_names_are_scoped_and_done_ends_its_own_state(model):
    drawing = model(
        """entry; then A;
        state A { entry; then idle; state idle; accept Go then done; } then B;
        state B { entry; then busy; state busy; state idle; accept Go then A.idle; }
        transition first B.busy accept Go then B::idle;"""
    )
    assert drawing.after("Go", "Go") == {"B.idle"}
    assert drawing.verdict("A.done precedes B") == "pass"


def test_a_state_inherits_from_its_definition(model):
    drawing = model(
        "entry; then both; state both parallel { state l : Switch; state r : Switch; }",
        "state def Switch { entry; then off; state off; accept Go then on; state on; } state plain : M;",
    )
    assert [one.name for one in drawing.ask(api.reach).machines] == ["M", "Switch"]
    assert drawing.verdict("cover l.on and r.on", machine="M") == "covered"


def test_a_transition_accepts_specialisations_and_keeps_ports_apart(model):
    drawing = model(
        """entry; then a; state a; accept Alarm then b; accept Key via front then c;
        state b; accept Fire then d; accept Key via back then d; state c; state d;""",
        "item def Alarm; item def Fire :> Alarm;",
    )
    assert drawing.after("Fire") == drawing.after("Alarm") == {"b"}
    assert drawing.verdict('never received("Key via back") and c') == "pass"


def test_time_and_change_triggers(model):
    drawing = model(
        """attribute hot = false; entry; then a; state b; state c; state d; state e; state a;
        accept after 90 [s] then b; accept after 2 [SI::min] then c;
        accept at noon then d; accept when hot then e;"""
    )
    verdicts = [drawing.verdict(f"cover {state}") for state in "bcde"]
    assert verdicts == ["covered", "not-covered", "inconclusive", "not-covered"]


def reaching_b(model, data, guard, rest=""):
    drawing = model(f"{data} first start then a; state a; accept m : Go if {guard} then b; state b;", rest)
    return drawing.verdict("cover b", machine="M")


@pytest.mark.parametrize(
    ("guard", "verdict"),
    [
        ("n + 1 * 2 == 4 and n - 1 - 1 == 0", "covered"),
        ("-n * -1 > 2", "not-covered"),
        ("not yes or n == 2", "covered"),
        ("not (yes or n == 2)", "not-covered"),
        ("yes xor n <= 2.0", "not-covered"),
        ("yes | yes & false", "covered"),
        ("false implies free", "covered"),
        ("mode == Mode::a and top != 5", "covered"),
        ("mode != Mode::a and free", "not-covered"),
        *(
            (guard, "inconclusive")
            for guard in ("free", "yes and not free", "n / 4 > 0", "n > 1.5", "n", "yes == 1")
        ),
        *(
            (guard, "inconclusive")
            for guard in ("f(n) > 1", "n > 1 [kg]", "m.n == 2", "if yes ? false else true")
        ),
    ],
)
def test_guards(model, guard, verdict):
    data = (
        "attribute n = 2; yes : Boolean = true; attribute free : Boolean; attribute mode : Mode := Mode::a;"
    )
    assert reaching_b(model, data, guard, "enum def Mode { a; enum b; } attribute top = 6;") == verdict


@pytest.mark.parametrize(
    ("data", "rest", "verdict"),
    [
        ("attribute n := 0; entry assign n := n + 1;", "", "covered"),
        ("attribute n := 0; entry action { assign n := 3; then assign n := n - 2; }", "", "covered"),
        ("attribute n := 0; do send 1 to x;", "", "not-covered"),
        ("attribute n = 0; do work;", "", "not-covered"),
        ("attribute n := 0; do work;", "", "inconclusive"),
        ("attribute n := 0; do assign n := 1;", "", "inconclusive"),
        ("attribute n := 0; entry assign n := f(1);", "", "inconclusive"),
        ("attribute n := 0; entry assign this.n := 1;", "", "inconclusive"),
        ("attribute n := 0; entry action { assign n := 3; assign n := 1; }", "", "inconclusive"),
        ("attribute n := 0; entry action { if c { assign n := 1; } }", "", "inconclusive"),
        (
            "attribute n := 0; attribute k := 0; entry action { assign k := f(); then assign n := k; }",
            "",
            "inconclusive",
        ),
        ("attribute k := 0; attribute n = k; entry assign k := 1;", "", "inconclusive"),
        ("attribute n = n;", "", "inconclusive"),
        ("in n default 0;", "", "inconclusive"),
        ("in item n;", "attribute n = 0;", "inconclusive"),
        ("attribute n := 0;", "action bump { assign lock.n := 1; }", "inconclusive"),
        ("attribute n default 0;", "state other : M { :>> n = 1; }", "inconclusive"),
        ("", "attribute n := 0; action work;", "inconclusive"),
    ],
)
def test_data_that_may_change_unseen_is_unknown(model, data, rest, verdict):
    assert reaching_b(model, data, "n == 1", rest) == verdict


def test_a_usage_may_give_its_definition_a_value(model):
    drawing = model("in n; entry; then a; state a; if n == 1 then b; state b;", "state one : M { in n = 1; }")
    assert [drawing.verdict("cover b", machine=name) for name in ("M", "one")] == ["inconclusive", "covered"]


def test_an_inherited_guard_does_not_read_the_usages_names(model):
    drawing = model(
        "entry; then a; state a; if n == 1 then b; state b;",
        "attribute n = 1; part p { attribute n = 2; state u : M { state c; } }",
    )
    assert drawing.verdict("never b", machine="u") == "inconclusive"


def test_regions_that_race_for_an_attribute_lose_it(model):
    region = """state {0} {{ entry; then x; state x; accept Go do assign n := {1} then y;
        state y; if n == 1 then z; state z; }}"""
    drawing = model(
        f"attribute n := 0; state both parallel {{ {region.format('l', 1)} {region.format('r', 2)} }}"
    )
    assert drawing.verdict("never l.z") == "inconclusive"


def test_an_attribute_may_share_its_name_with_a_state(model):
    drawing = model(
        "attribute done := true; attribute a = 1; entry; then a; state a; if done and a == 1 then done;"
    )
    assert drawing.verdict("cover done") == "inconclusive"


CYCLE = """attribute free; entry; then a; state a; then b; state b; transition t first b accept Go then c;
    state c { entry; then c1; state c1; } accept Go then a; state lost;"""


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ("pattern=absence, p=state lost", "pass"),
        ("pattern=absence, p=state c", "fail"),
        ("pattern=absence, p=node c", "pass"),
        ("pattern=absence, scope=before, r=state b, p=state P::M::c", "pass"),
        ("pattern=absence, scope=after, q=state b, p=state a", "fail"),
        ("pattern=absence, scope=after, q=state lost, p=state a", "vacuous"),
        ("pattern=absence, scope=between, q=state b, r=state c, p=state a", "pass"),
        ("pattern=universality, scope=after-until, q=state b, r=state c, p=state b", "pass"),
        ("pattern=universality, scope=after-until, q=state c, r=state b, p=state c", "fail"),
        ("pattern=bounded-existence, p=fires t, n=2", "fail"),
        ("pattern=bounded-existence, scope=before, r=trigger Go, p=state b, n=1", "pass"),
        ("pattern=precedence, s=state b, p=state c", "pass"),
        ("pattern=precedence, s=state c, p=state b", "fail"),
        ("pattern=response, p=state a, s=state b", "pass"),
        ("pattern=response, p=state b, s=state a", "fail"),
        ("pattern=existence, p=state b", "pass"),
        ("pattern=existence, p=state c", "fail"),
        ("pattern=cover, p=state 'c1'", "covered"),
        ("pattern=recovery, p=state lost", "fail"),
        ("pattern=absence, p=free", "inconclusive"),
        *((fields, "refused") for fields in ("pattern=absense, p=state a", "p=state a", "pattern=absence")),
        *((f"pattern=absence, {fields}", "refused") for fields in ("p=state z", "p=fires z", "p=trigger z")),
        *(
            (f"pattern=absence, p=state lost, {more}", "refused")
            for more in ("scop=after", "q=state a", "p=state a")
        ),
    ],
)
def test_property_patterns(model, fields, verdict):
    body = "".join('attribute {} = "{}";'.format(*field.split("=")) for field in fields.split(", "))
    holds = 'metadata OK : PropertyPattern { :>> pattern = Kind::cover; p = "state a"; }'
    report = model(f"{CYCLE} @Library::PropertyPattern {{ {body} }} {holds}").ask(api.check)
    assert (report.verdict.value if verdict != "covered" else report.claims[-1].verdict.value) == verdict


def test_a_pattern_outside_its_machine_must_name_it(model):
    pattern = '@PropertyPattern {} {{ pattern = "absence"; p = "state b"; }}'
    assert model(CYCLE, pattern.format("about M")).ask(api.check).verdict.value == "fail"
    assert model(CYCLE, pattern.format("")).refusals() == [
        (5, "This `PropertyPattern` is about no state machine.")
    ]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("state a; accept Go then nowhere;", "no state `nowhere`"),
        ("accept Go then a; state a;", "nothing to leave"),
        ("state a accept Go then a;", "cannot read"),
        ("state a; accept Go then a state b;", "cannot read"),
        ("state a; accept Go accept Stop then a;", "cannot read"),
        ("state a; accept Go do work; state b;", "cannot read"),
        ("state a; attribute x transition first a then a;", "cannot read"),
        ("state a; decide d;", "cannot read"),
        ("state a; trasition a -> a;", "cannot read"),
        ("state a; transition t : Retry first a then a;", "cannot read"),
        ("state a; then a { assign x := 1; }", "cannot read"),
        ("state a : Elsewhere;", "`Elsewhere` is not"),
        ("state a : M;", "contains itself"),
        ("state a :> b; state b :> a;", "specialises itself"),
        ("state a; state a;", "already declared"),
        ("state a; /* open", "never closed"),
        ("state a {" * 50, "limit"),
    ],
)
def test_what_cannot_be_read_is_refused(model, body, cause):
    line, message = model(body).refusals()[0]
    assert (line, cause in message) == (2, True), message


def test_a_state_is_not_lost_to_a_missing_semicolon(model):
    assert [line for line, _ in model("state a;", "part p state def N { state b; }").refusals()] == [4]


def test_what_is_left_out_is_said(model):
    drawing = model("state a {\ndo work;\nassert constraint { x > 0 }\n}\nthen a;\naccept Go then a;")
    assert (drawing.lines("import.unread"), drawing.lines("import.assumed")) == ([3, 4], [2, 6])
