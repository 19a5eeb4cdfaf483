"""PlantUML's own notation, and its preprocessor."""

import pytest

from accounting import account
from drawings import FIXTURES, Drawing
from rebut import api

WASHER = FIXTURES / "plantuml" / "washer.puml"


@pytest.fixture
def draw(tmp_path):
    return lambda *lines: Drawing(tmp_path / "d.puml", "\n".join(["@startuml", *lines, "@enduml"]))


def test_the_washer():
    drawing = Drawing(WASHER)
    assert drawing.verdict("never Open and old(Spinning)") == "pass"
    assert drawing.verdict("cover Spinning") == "inconclusive"
    assert [machine.name for machine in drawing.ask(api.reach).machines] == ["Washer"]
    assert account(WASHER, [9, 10, 11, 12, 14, 18, 19, 20, 21, 22]) == {"walked": 9, "doubtful": 1}


@pytest.mark.parametrize(
    "lines",
    [
        *(
            f"a {arrow} b : go"
            for arrow in (
                "->",
                "--->",
                "-down->",
                "-l->",
                "-u>",
                "-[#red,bold]->",
                "-up[dotted]->",
                "x-->",
                "-->o",
            )
        ),
        *(
            "b <-- a : go",
            "b <-left- a : go",
            "a-->b:go",
            "a #red --> b <<hot>> : <b>go</b>\\n",
            "a --> \\\nb : go",
        ),
        "a --> b : go\na -[hidden]-> b",
        "skinparam state\n{\nFontSize 9\n}\na --> b : go",
        "' a --> c\n/' a --> d\na --> e '/\na --> b : go /' [x] '/",
        'note "a --> c" as N\nN .. a\nN --> a\nnote as M\na --> d\nend note\na --> b : go',
        "a --> b : go\nnote on link\nc --> d\nend note\nnote left of a #red : c --> d",
        "title\nc --> d\nend title\nlegend right\nc --> d\nendlegend\ncenter footer c --> d\na --> b : go",
        "<style>\nstate {\n}\n</style>\nskinparam state {\nx {\n}\n}\nleft to right direction\na --> b : go",
        '!theme plain\n!define GO go\n!$target = "b"\na --> $target : GO',
        'state "Long" as a #red;line:blue\nstate b as "Long" <<hot>> $tag ##[dashed] : words\na --> b : go',
    ],
)
def test_layout_and_decoration_change_nothing(draw, lines):
    plain = draw("[*] --> a", "a --> b : go").declarations
    assert draw("[*] --> a", lines).declarations == plain


def test_an_arrow_is_not_mistaken_for_the_link_of_a_note(draw):
    assert draw('note "x" as N', "[*] --> OFF", "OFF-->ON").verdict("cover ON") == "covered"


def test_a_keyword_may_be_a_state(draw):
    drawing = draw(
        "[*] --> title", "title --> note : x", "note --> hide : x", "hide --> state : x", "state --> [*]"
    )
    assert drawing.after("x", "x", "x") == {"state"}


def test_a_state_lies_where_it_is_declared(draw):
    drawing = draw(
        "[*] --> x", "state A {", "state x", "x --> B : out", "}", "state B", "state A.y", "B --> y : in_"
    )
    assert drawing.verdict("always A == (x or y)") == "pass"
    assert drawing.verdict("cover y") == "covered"


def test_stereotypes_and_bars(draw):
    drawing = draw(
        *(
            "state s <<start>>",
            "state e <<end>>",
            "state A {",
            "state way <<entryPoint>>",
            "state out <<exitPoint>>",
        ),
        *(
            "[*] --> x",
            "way --> y",
            "y --> out : leave",
            "}",
            "s --> B",
            "B --> way : enter",
            "B --> A : plain",
        ),
        *("x --> y", "out --> ==bar==", "==bar== --> e"),
    )
    assert drawing.after("enter") == {"y"}
    assert drawing.after("enter", "leave") == {"e"}
    assert not drawing.found()


def test_a_marked_internal_transition_takes_its_event(draw):
    assert (
        draw("[*] --> A", "state A {", "[*] --> x", "x:Internal: go", "}", "A --> B : go").verdict("never B")
        == "pass"
    )


def test_an_include_is_read_where_it_stands(draw, tmp_path):
    (tmp_path / "more.iuml").write_text("@startuml\n!include more.iuml\na --> stuck : go\n@enduml")
    findings = draw("[*] --> a", "!include more.iuml").ask(api.reach).findings
    assert [(one.code, one.location) for one in findings] == [("machine.deadlock", "more.iuml:3")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("!include absent.puml", "absent.puml"),
        ("!include ../outside.puml", "outside.puml"),
        ("!include <C4/C4>", "<C4/C4>"),
        ("!includesub d.puml!PART", "!includesub"),
        ("!include_many d.puml", "!include_many"),
        ("!ifdef DEBUG", "!ifdef"),
        ("!define EDGE(x) a --> x", "!define"),
        ("!$n = 1 + 1", "!$n"),
        ("remove a", "remove"),
        ("participant Bob", "participant"),
        ("state t <<terminate>>", "terminate"),
        ("note left of a", "never closed"),
        ("/' a --> b", "never closed"),
        ("skinparam state {", "never closed"),
    ],
)
def test_what_could_change_the_diagram_is_refused(draw, line, cause):
    ((found, message),) = draw("[*] --> a", line).refusals()
    assert (found, cause in message) == (3, True), message


def test_one_id_cannot_be_declared_in_two_composites(draw):
    assert [
        line for line, _ in draw("state A {", "state x", "}", "state B {", "state x", "}").refusals()
    ] == [6]


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    assert Drawing(tmp_path / "d.puml", "@startuml\n[*] --> a").refusals() == [
        (1, "This `@startuml` has no `@enduml`.")
    ]


def test_what_may_be_a_sequence_diagram_gets_a_warning(draw):
    assert draw("Alice -> Bob : hello").lines("import.suspect") == [1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.puml", "prose\n@startuml\n[*] --> a\n@enduml\n@startuml Other\n[*] --> b\n@enduml"),
        (
            "d.md",
            "```plantuml\n[*] --> a\n```\n```puml\nA -> B\n```\n"
            "```puml\n@startuml Other\nstate b\n@enduml\n```",
        ),
    ],
)
def test_a_file_may_hold_several_diagrams(tmp_path, name, text):
    assert [one.name for one in Drawing(tmp_path / name, text).ask(api.reach).machines] == ["d_1", "Other"]
