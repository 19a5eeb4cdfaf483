"""What Mermaid and PlantUML diagrams mean. Each test is run in both notations."""

import pytest

from drawings import FIXTURES, Drawing
from rebut import api
from rebut.formats.diagrams.labels import Label, read_label


@pytest.fixture(
    params=[("d.mmd", "stateDiagram-v2\n{}\n"), ("d.puml", "@startuml\n{}\n@enduml\n")], ids=["mmd", "puml"]
)
def draw(request, tmp_path):
    """Each argument is a line, and the first is line 2."""
    name, frame = request.param
    return lambda *lines: Drawing(tmp_path / name, frame.format("\n".join(lines)))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("pay [n > 0] / charge", Label("pay", "n > 0", "charge")),
        ("pay[q[0] / 2 > 1]/a(); b()", Label("pay", "q[0] / 2 > 1", "a(); b()")),
        ("/ x = q[0]", Label("", "", "x = q[0]")),
        ("retry (1/3)", Label("retry (1/3)")),
        ("pay [n > 0", Label("pay", "n > 0")),
        ("[a] pay [b]", Label("pay", "a and b")),
        ("if n < 0", Label("", "n < 0")),
        ("when(hot)", Label("", "(hot)", is_change=True)),
        ("2.  card   declined", Label("card declined")),
        ("POST /orders/{id} [open] / save", Label("POST /orders/{id}", "open", "save")),
        ("iffy", Label("iffy")),
    ],
)
def test_a_label_has_three_parts(text, label):
    assert read_label(text) == label


def test_a_dot_belongs_to_its_composite(draw):
    drawing = draw(
        "[*] --> A", "state A {", "[*] --> x", "x --> [*]: stop", "}", "A --> B", "B --> [*]: stop"
    )
    assert drawing.after() == {"x"}
    assert drawing.after("stop") == {"A_end"}
    assert drawing.verdict("A_end precedes B") == "pass"
    assert drawing.after("stop", "stop") == {"end"}
    assert not drawing.found()


def test_made_up_names_keep_clear_of_the_users(draw):
    drawing = draw("[*] --> end", "end --> done: done", "done --> unknown: end", "unknown --> [*]: true")
    assert drawing.after("done", "end") == {"unknown"}
    assert drawing.verdict("cover end_2") == "covered"


def test_a_guard_is_never_taken_for_true_or_false(draw):
    drawing = draw("[*] --> a: / n = 0", "a --> b: go [n > 0]", "a --> c: go [true]")
    assert {drawing.verdict(f"{kind} {state}") for kind in ("never", "cover") for state in "bc"} == {
        "inconclusive"
    }
    assert not drawing.found("machine.unreachable_state")
    assert drawing.lines("import.unread") == [2]


def test_else_is_the_negation_of_the_guards_for_its_event(draw):
    drawing = draw(
        "[*] --> a", "a --> b: go [x]", "a --> c: go [else]", "a --> d: stop", "a --> e: stop [else]"
    )
    assert drawing.verdict("never c") == "inconclusive"
    assert drawing.verdict("never e") == "pass"


def test_a_bare_else_beside_prose_is_doubtful(draw):
    assert draw("[*] --> a", "a --> b: valid", "a --> c: else").verdict("never c") == "inconclusive"


@pytest.mark.parametrize("fallback", ["", ": else", ": [else]"])
def test_a_choice_waits_for_no_event(draw, fallback):
    drawing = draw("state c <<choice>>", "[*] --> a", "a --> c: go", "c --> b: yes", f"c --> d{fallback}")
    assert drawing.verdict("cover b") == drawing.verdict("cover d") == "inconclusive"
    assert drawing.ask(api.check, claim="cover received(yes)").verdict.value == "refused"


def test_a_choice_without_guards_is_free_and_immediate(draw):
    drawing = draw(
        *("state P {", "state c <<choice>>", "[*] --> a", "a --> c: go", "c --> b", "c --> d", "}"),
        *("[*] --> P", "P --> Q: quit"),
    )
    assert drawing.verdict("cover b") == drawing.verdict("cover d") == "covered"
    assert drawing.verdict("never old(c) and Q") == "pass"


def test_an_arrow_without_a_label_hides_no_event(draw):
    drawing = draw("[*] --> a", "a --> b", "a --> c: interrupt")
    assert drawing.verdict("cover b") == drawing.verdict("cover c") == "covered"


def test_events_may_be_listed_and_called(draw):
    drawing = draw(
        "[*] --> a", "a --> b: x, y()", "b --> c: pay(sum)", "c --> a: key(up)", "c --> d: key(down)"
    )
    assert drawing.after("x") == drawing.after("y") == {"b"}
    assert drawing.after("x", "pay") == {"c"}
    assert drawing.verdict('never received("key(up)") and d') == "pass"


def test_after_is_a_timer_only_with_a_unit(draw):
    drawing = draw("[*] --> a", "a --> b: after 30 seconds", "a --> c: after(1m)", "a --> d: after 3 tries")
    assert [drawing.verdict(f"cover {state}") for state in "bcd"] == ["covered", "not-covered", "covered"]


REGIONS = (
    "state P {",
    "[*] --> a",
    "a --> b: x",
    "b --> [*]: z",
    "--",
    "[*] --> c",
    "c --> d: x",
    "d --> [*]: y",
    "}",
)


def test_regions_share_events_and_complete_together(draw):
    drawing = draw("[*] --> P", *REGIONS, "P --> Q")
    assert drawing.after("x") == {"b", "d"}
    assert drawing.verdict("never Q and (old(b) or old(d))") == "pass"
    assert drawing.verdict("cover Q") == "covered"


def test_regions_at_the_top_end_together(draw):
    drawing = draw(*REGIONS[1:-1])
    assert drawing.after("x") == {"b", "d"}
    assert not drawing.found()


def test_a_composite_without_an_end_may_be_left_at_any_time(draw):
    drawing = draw("[*] --> A", "state A {", "[*] --> x", "x --> y: go", "}", "A --> B")
    assert drawing.verdict("cover B and old(x)") == "covered"
    assert drawing.lines("import.assumed") == [7]


@pytest.mark.parametrize(("label", "verdict"), [("[hot]", "pass"), ("when(hot)", "inconclusive")])
def test_a_guard_waits_for_completion_but_a_change_does_not(draw, label, verdict):
    assert draw("[*] --> P", *REGIONS, f"P --> Q: {label}").verdict("never Q and old(a)") == verdict


def test_arrows_cross_borders(draw):
    drawing = draw(*REGIONS, "[*] --> Q", "Q --> d: dive", "b --> Q: surface", "a --> c: cross")
    assert drawing.after("dive") == {"a", "d"}
    assert drawing.after("dive", "x", "surface") == {"Q"}
    assert drawing.lines("import.suspect") == [14]


def test_the_innermost_arrow_wins_even_if_it_is_internal(draw):
    drawing = draw(
        "[*] --> A", "state A {", "[*] --> x", "x --> y: go", "x : quit / beep", "}", "A --> B: quit"
    )
    assert drawing.after("quit") == {"x"}
    assert drawing.after("go", "quit") == {"B"}


@pytest.mark.parametrize(
    "text", ["Read / write mode", "entry / go()", "Exit: go()", "do / n = 1", "waits [a bit]"]
)
def test_a_description_is_no_way_out(draw, text):
    assert draw("[*] --> a", f"a : {text}").lines("machine.deadlock") == [2]


@pytest.mark.parametrize(("history", "resumed"), [("[H]", "y1"), ("[H*]", "y2")])
def test_history(draw, history, resumed):
    drawing = draw(
        *("[*] --> B", "A --> B: pause", "state A {", "[*] --> x", "x --> y: next"),
        *(
            "state y {",
            "[*] --> y1",
            "y1 --> y2: next",
            "}",
            f"{history} --> y",
            "}",
            f"B --> A{history}: resume",
        ),
    )
    assert drawing.after("resume") == {"y1"}
    assert drawing.after("resume", "next", "pause", "resume") == {resumed}


BARS = ("state f <<fork>>", "state j <<join>>", "[*] --> s", "s --> f: start")


def test_a_fork_and_a_join_across_regions(draw):
    drawing = draw(*BARS, *REGIONS, "f --> a", "f --> d", "b --> j", "d --> j", "j --> Q")
    assert drawing.after("start") == {"a", "d"}
    assert drawing.verdict("never j and not old(j or (b and d))") == "pass"
    assert drawing.verdict("cover Q") == "covered"


def test_flat_branches_run_side_by_side(draw):
    drawing = draw(*BARS, "f --> a", "f --> c", "a --> b: x", "b --> j", "c --> j: y", "j --> s")
    assert drawing.after("start") == {"a", "c"}
    assert drawing.after("start", "y") == {"a", "c_joining"}
    assert drawing.verdict("b precedes j") == drawing.verdict("received(y) precedes j") == "pass"
    assert not drawing.found()


def test_flat_forks_nest(draw):
    drawing = draw(
        *(*BARS, "state g <<fork>>", "state k <<join>>", "f --> a", "f --> g", "g --> b", "g --> c"),
        *("b --> k: x", "c --> k: y", "k --> d", "d --> j", "a --> j", "j --> [*]"),
    )
    assert drawing.after("start") == {"a", "b", "c"}
    assert drawing.verdict("cover a and d") == drawing.verdict("cover end") == "covered"


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        (("f --> a", "f --> b", "a --> b"), 2, "do not stay apart"),
        (("f --> a", "f --> a"), 2, "do not stay apart"),
        (("f --> a", "f --> b", "a --> [*]"), 2, "do not stay apart"),
        (("f --> a", "f --> b", "a --> s"), 2, "do not stay apart"),
        (("f --> a", "f --> b", "s --> b: skip"), 2, "do not stay apart"),
        (("f --> a", "f --> b", "f --> c", "a --> j", "b --> j"), 2, "do not stay apart"),
        (("f --> a: [x]", "f --> b"), 6, "takes all its arrows at once"),
        (("s --> a", "a --> j", "s --> j"), 3, "cannot all be active"),
        (("s : late / defer",), 6, "deferred"),
        (("state A {", "a --> b"), 6, "never closed"),
        (("}",), 6, "No composite"),
        (("s => b",), 6, "cannot read"),
        (("state A {", "[H] --> a: go", "}"), 7, "may leave a history"),
        (("state j {", "a --> b", "}"), 3, "cannot hold states"),
        (("state A {", "[*] --> x", "}", "state B {", "[*] --> x", "}"), 10, "lies outside"),
        (tuple(f"state A{n} {{" for n in range(41)), 46, "limit"),
        (("a --> b: " + "x" * 2000,), 6, "limit"),
    ],
)
def test_what_has_no_sure_meaning_is_refused(draw, lines, line, cause):
    ((found, message),) = draw(*BARS, *lines).refusals()
    assert (found, cause in message) == (line, True), message


def test_every_unreadable_line_is_reported(draw):
    assert [line for line, _ in draw("[*] --> a", "a to b", "a --> b", "b --> c d").refusals()] == [3, 5]


def test_a_missing_start_names_the_state_that_was_assumed(draw):
    drawing = draw("state Z", "state B {", "x --> y: go", "}", "A --> B: go", "B --> Z: quit")
    assert drawing.after("go") == {"x"}
    assert sorted(message for _, message in drawing.found("import.assumed")) == [
        "`B` has no start, so `x` was assumed.",
        "`d` has no start, so `A` was assumed.",
    ]


def test_a_start_that_is_never_needed_is_not_missed(draw):
    assert not draw("state B {", "x --> y: go", "}", "[*] --> A", "A --> x: go").found("import")


def test_several_starts_are_all_tried(draw):
    drawing = draw("[*] --> a", "[*] --> b")
    assert drawing.verdict("a precedes b") == drawing.verdict("b precedes a") == "fail"


def test_the_event_on_a_lone_start_is_not_waited_for(draw):
    drawing = draw("[*] --> a: create", "a --> b: go", "b --> a: go")
    assert drawing.after() == {"a"}
    assert drawing.lines("") == [2]


@pytest.mark.parametrize(
    "name", ["mermaid/order.mmd", "mermaid/release.md", "plantuml/washer.puml", "sysml/lock.sysml"]
)
def test_what_was_read_can_be_written_as_a_design(name):
    drawing = Drawing(FIXTURES / name)
    exported = api.reach(source=drawing.ask(api.export, "rebut").text)
    assert exported.machines and exported.machines == drawing.ask(api.reach).machines
