"""Mermaid and DOT: a diagram is read back with the same meaning, or not at all."""

import json
import re

import pytest

from rebut import api

EXPRESSIBLE = {
    "finals": "event e; initial state a; state lost; final state won, drawn; a -> won on e; a -> drawn",
    "stuck": 'event "pay now"; initial state "In cart"; state note; "In cart" -> note on "pay now"',
    "doubt": 'event e; initial state a; state b; a -> b on e when unknown("x < 1: y")',
    "time": "event e; initial state a; state b, c; a -> b after 2s; a -> c after 3s; b -> a on e",
    "choice": """initial state a; state b, c
        urgent a -> b when unknown("p"); urgent a -> c when not unknown("p")""",
    "regions": """event e, f; initial state off
        parallel on { state x { initial state a; state b; a -> b on e }
                      state y { initial state a; final state b; a -> b on f } }
        off -> on on e; x.b -> off on f""",
}
PICTURES = {
    "variables": "var n: 0..1 = 0; initial state a; a -> a { n = 1 }",
    "faults": "fault f; initial state a; state b; a -> b on f",
    "assumptions": "event e; initial state a; state b; a -> b on e; assume fair e",
    "ordered ties": "ordered; event e; initial state a; state b; a -> a on e; a -> b on e",
    "exact meaning": "initial state a; state b; a -> b when false and a",
}
ALMOST = [
    "event unused; initial state a",
    'event "a, b"; initial state a; state b; a -> b on "a, b"',
    'event "after 5s"; initial state a; state b; a -> b on "after 5s"',
    "initial state a; state b; a -> b within 5s",
    "initial state a; state b; a -> b; final when b",
    "initial state a { initial state x; final state y }; state b; a -> b",
]


def reimported(source, folder, **options):
    (folder / "M.mmd").write_text(api.export(to="mermaid", source=source, **options).text, encoding="utf-8")
    return api.reach("M.mmd", root=folder)


def outcome(report):
    (machine,) = report.machines
    return report.verdict, machine.states, machine.transitions, sorted(one.code for one in report.findings)


@pytest.mark.parametrize("body", EXPRESSIBLE.values(), ids=EXPRESSIBLE)
def test_what_a_diagram_can_say_comes_back_the_same(body, tmp_path):
    source = f"machine M {{ {body} }}"
    assert outcome(reimported(source, tmp_path)) == outcome(api.reach(source=source))


@pytest.mark.parametrize(("reason", "body"), [*PICTURES.items(), *(("exact meaning", one) for one in ALMOST)])
def test_anything_more_is_a_picture_that_cannot_be_checked(reason, body, tmp_path):
    source = f"machine M {{ {body} }}"
    assert reason in api.export(to="mermaid", source=source).findings[0].message
    assert "marked as a picture" in reimported(source, tmp_path).summary


def test_claims_are_named_as_left_out():
    report = api.export(to="mermaid", source="machine M { initial state a; claim HERE: always a }")
    assert "%% Left out: the claim HERE." in report.text


HOSTILE = 'x" as y\n}\n%%{init: {}}%% --> z; <b>\\ &amp; `m` direction LR */'


def hostile_designs(name):
    word = json.dumps(name)
    machine = f"""machine {word} {{ var v: bool = true; event {word}
        initial state a {{ initial state {word} }}
        a -> a on {word} when unknown({word}); claim {word}: always v }}"""
    return [machine, f"scope {word} {{ node {word} {{ effect call {word} }} }}; route {word}"]


@pytest.mark.parametrize("design", [0, 1], ids=["machine", "graph"])
def test_a_name_is_never_mermaid_syntax(design):
    tame, wild = (api.export(to="mermaid", source=hostile_designs(n)[design]).text for n in ("x y", HOSTILE))
    assert len(wild.splitlines()) == len(tame.splitlines())
    assert "%%{" not in wild
    tame, wild = (re.sub(r"(?m)^ *%%.*|#\d+;", "", text) for text in (tame, wild))
    for sign in ('"', "{", "}", "-->", "<", ";", "`", "&", "%", "direction LR"):
        assert wild.count(sign) == tame.count(sign), sign


@pytest.mark.parametrize("design", [0, 1], ids=["machine", "graph"])
def test_a_name_is_never_dot_syntax(design):
    tame, wild = (api.export(to="dot", source=hostile_designs(n)[design]).text for n in ("x y", HOSTILE))
    string = re.compile(r'"(?:[^"\\\n]|\\.)*"')
    assert string.sub("", wild) == string.sub("", tame)
    assert "&amp;amp;" in wild


def test_dot_draws_nesting_and_actions():
    source = """machine M { event e; var n: 0..1 = 0; initial state a { initial state x; history h }
        final state z { entry { n = 1 } }; leave: a -> z on e when n == 0 }"""
    text = api.export(to="dot", source=source).text
    assert 'm1_1_1 -> m1_1_4 [label="leave on e [n == 0]", ltail=cluster_m1_1_1]' in text
    assert '[label="z\\nentry / n = 1", peripheries=2]' in text


def test_the_graph_is_drawn_the_way_that_calls_run():
    source = """contract C; store s
        node A { consumes c: C; effect emit paid }
        node B { provides list: C { effect read s }; on paid }
        route "GET /" -> A
        edge B.list -> A.c
        machine M { initial state a }"""
    assert api.export(to="mermaid", graph=True, source=source).text.splitlines()[1:] == [
        '  n1[("s")]',
        '  n2["A"]',
        '  n3["B"]',
        '  n4(["GET /"])',
        '  x1>"paid"]',
        '  n2 -.->|"emit"| x1',
        '  n3 -.->|"read"| n1',
        '  x1 -.->|"on"| n3',
        "  n4 --> n2",
        '  n2 -->|"list"| n3',
    ]
