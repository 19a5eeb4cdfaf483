"""Mermaid's own notation, and diagrams in Markdown."""

import pytest

from accounting import account
from drawings import FIXTURES, Drawing
from rebut import api

ORDER, RELEASE = FIXTURES / "mermaid" / "order.mmd", FIXTURES / "mermaid" / "release.md"


@pytest.fixture
def draw(tmp_path):
    return lambda text, name="d.mmd": Drawing(tmp_path / name, text)


def test_findings_stand_in_the_diagram():
    drawing = Drawing(ORDER)
    assert drawing.lines("machine.unreachable_state") == [29]
    assert drawing.verdict("never Shipped and old(Packing or Invoicing)") == "pass"
    arrows = [n for n, line in enumerate(ORDER.read_text().splitlines(), 1) if "-->" in line]
    assert account(ORDER, arrows) == {"walked": 13, "doubtful": 2}


def test_a_design_imports_a_diagram_and_adds_claims(tmp_path):
    (tmp_path / "order.mmd").write_bytes(ORDER.read_bytes())
    design = 'import "order.mmd" as Order\nextend Order { claim PAID: received(pay) precedes Shipped }'
    (claim,) = Drawing(tmp_path / "d.rebut", design).ask(api.check).claims
    assert (claim.id, claim.verdict.value) == ("PAID", "pass")


def test_markdown_gives_a_machine_for_each_state_diagram():
    drawing = Drawing(RELEASE)
    assert [machine.name for machine in drawing.ask(api.reach).machines] == ["release_1", "release_2"]
    assert drawing.lines("machine.deadlock") == [33]
    assert drawing.verdict("Built precedes Published", machine="release_1") == "pass"


@pytest.mark.parametrize("margin", ["", "> ", "    ", "\t"])
def test_an_error_in_a_fence_has_its_line_and_column(draw, margin):
    fence = ["~~~ mermaid", "stateDiagram", "  a -> b", "~~~"]
    report = draw("\n".join(["Text", "", *(margin + line for line in fence)]), "d.md").ask(api.reach)
    assert [(one.location, one.fix) for one in report.findings] == [
        (f"d.md:5:{len(margin) + 3}", "An arrow is written `-->`.")
    ]


@pytest.mark.parametrize(
    "frame", ["````text\n{}\n````", "<!--\n{}\n-->", "```mermaid\npie\n```", "```mermaid"]
)
def test_a_diagram_that_is_only_quoted_is_none(draw, frame):
    drawing = draw(frame.format("```mermaid\nstateDiagram\na --> b\n```"), "d.md")
    assert drawing.refusals() == [(1, "`d.md` has no state diagram.")]


@pytest.mark.parametrize(
    "text", ["", "flowchart LR\na --> b", "stateDiagram-v2", "---\ntitle: x\nstateDiagram"]
)
def test_a_file_without_states_is_refused(draw, text):
    assert [line for line, _ in draw(text).refusals()] == [1]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffstateDiagram\r\n\t[*]-->a\r\n\ta-->b:go\r\n\tb-->[*]",
        "stateDiagram-v2; [*] --> a; a --> b: go; b --> [*];",
        '%%{\ninit: {"theme": "dark"}\n}%%\nstateDiagram\n[*] --> a %% a --> c\na --> b: go %% c\nb --> [*]',
        'stateDiagram\n[*] --> a:::hot\na:::hot --> b : "go"\nb --> [*]\nclassDef hot x:y;\nclass a, b hot',
        "stateDiagram\naccDescr {\n c --> d\n}\ndirection LR\n[*] --> a\na --> b: #103;o\nb --> [*]",
        "stateDiagram\n[*] --> a\nnote left of a\n a --> c\nend note\na --> b: go<br/>\nb --> [*]",
        "stateDiagram\n[*] --> a\nnote right of a: c --> d\na --> b: go\nb --> [*]",
    ],
)
def test_layout_and_decoration_change_nothing(draw, text):
    plain = draw("stateDiagram\n[*] --> a\na --> b: go\nb --> [*]").declarations
    assert draw(text).declarations == plain


def test_a_keyword_or_any_letter_may_be_in_an_id(draw):
    names = [
        "state",
        "note",
        "class",
        "style",
        "click",
        "direction",
        "in-progress",
        "cafe\u0301",
        "审核",
        "a.b",
    ]
    arrows = "".join(f"{a}  --> {b}: go\n" for a, b in zip(["[*]", *names], names, strict=False))
    drawing = draw(f"stateDiagram\n{arrows}")
    assert drawing.after(*["go"] * 7) == {"caf\u00e9"}
    assert drawing.after(*["go"] * 9) == {"a.b"}


@pytest.mark.parametrize("composite", ["state A { [*] --> x }", 'state "{ A }" as A\n{\n[*] --> x\n}'])
def test_braces_may_stand_anywhere(draw, composite):
    assert draw(f"stateDiagram\n[*] --> A\n{composite}").verdict("cover A and x") == "covered"


def test_a_composite_draws_in_the_states_that_it_names(draw):
    drawing = draw("stateDiagram\n[*] --> Idle\nIdle --> A: go\nstate A {\n[*] --> x\nx --> Idle: stop\n}")
    assert drawing.verdict("cover A and Idle") == "covered"
    assert drawing.lines("import.suspect") == [2]


def test_one_id_in_two_composites_is_one_state(draw):
    drawing = draw(
        "stateDiagram\n[*] --> A\nstate A {\n[*] --> a\na --> x\n}\nstate B {\n[*] --> b\nb --> x\n}\nA --> B"
    )
    assert drawing.verdict("cover B and x") == "covered"
    assert drawing.lines("import.suspect") == [5]


def test_two_diagrams_are_not_run_together(draw):
    assert [line for line, _ in draw("stateDiagram\na --> b\nstateDiagram-v2\nc --> d").refusals()] == [3]


def test_composites_that_name_each_other_are_refused(draw):
    ((line, message),) = draw("stateDiagram\nstate A {\na --> B\n}\nstate B {\nb --> A\n}").refusals()
    assert (line, "each would lie in the other" in message) == (3, True)
