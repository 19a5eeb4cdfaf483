"""The candidates that rules suggest, applied by splicing the text."""

import json
import re
from pathlib import Path

import pytest

from graphs import compiled, examined
from rebut.graph.modules import shipped_invariants
from rebut.model.structure import ElementDeclaration
from rebut.model.structure_spelling import spell_element
from rebut.report.findings import Operation
from rebut.report.reports import has_errors

CASES = Path(__file__).parents[2] / "fixtures" / "cases"


def applied(text, operations):
    for operation in operations:
        if operation.target == "<source>":
            text += f"\n{operation.text}"
            continue
        (element,) = compiled(text).graph.named(operation.target)
        start, end = element.span.start, element.span.end
        old, new = text[start:end], operation.text
        if operation.op == "set":
            old = re.sub(rf"\b{new.split()[0]} = (\{{.*?\}}|\w+)", "", old)
        if operation.op in ("add", "set"):
            new = f"{old[:-1]}\n{new}\n}}" if old.endswith("}") else f"{old} {{ {new} }}"
        text = text[:start] + new + text[end:]
    return text


def test_the_realtime_token_gets_the_operations_that_mend_it():
    flawed, fixed = (
        [Operation(**op) for op in json.loads((CASES / f"{name}.patch.json").read_text())["ops"]]
        for name in ("chat_token", "chat_token_fixed")
    )
    text = applied((CASES / "chat.rebut").read_text(), flawed)
    examination = examined(text)
    (finding,) = examination.report.findings
    assert finding.elements[0] == "chat.handleRealtimeToken"
    assert finding.witness.path[0] == "chat.POST /realtime/token"
    assert "ChatMembership" in finding.missing[0].requirement
    assert not finding.missing[0].ops
    (candidate,) = examination.candidates(finding)
    assert list(candidate.ops) == fixed[3:]
    assert examined(applied(text, candidate.ops)).report.verdict == "pass"


PORTS = "contract C, D; node A { provides c: C; provides d: D; provides c2: C }; node B { consumes c: C }\n"
ROOMS = """use auth; contract Room { membership = room }
scope "the core" { node "all rooms" { provides "in": Room } }
"""
MENDABLE = {
    "INV-PORT-1": PORTS + "edge A.d -> B.c",
    "INV-PORT-2": PORTS + "edge B.c -> A.c",
    "INV-PORT-3": PORTS + "edge A.c -> B.c; edge A.c2 -> B.c",
    "INV-PORT-4": PORTS,
    "INV-AUTH-3 unwired": ROOMS + "node A { consumes m: Room; effect emit t { tenant = room } }",
    "INV-AUTH-3 name taken": ROOMS + "node A { provides membership: Room; effect emit t { tenant = room } }",
    "INV-CAP-1 odd names": 'use capability; node "my app" { effect call "api.stripe.com"; effect clock }',
    "INV-DATA-1": """use data; contract C; store s { owner = A }
        node A { provides put: C { effect write s } }; node B { effect write s }""",
    "INV-SEC-1": """use secrets; partition a { public = true }; partition b
        node A { partition = a; effect secret k }""",
    "INV-DEPLOY-1": PORTS.replace("A {", "A { partition = a;").replace("B {", "B { partition = b;")
    + "use deploy; partition a, b; environment live { bindings = grpc }; edge A.c -> B.c",
}
for name in ("AUTH-1", "AUTH-2", "AUTH-4", "CAP-1", "DATA-2", "DATA-4", "DEPLOY-2", "SVC-3", "WORK-1"):
    module, rule = shipped_invariants()[f"INV-{name}"]
    for number, example in enumerate(rule.examples):
        if example.fails and all(isinstance(member, ElementDeclaration) for member in example.members):
            MENDABLE[f"INV-{name} {number}"] = "\n".join(
                [f"use {module}", *map(spell_element, example.members)]
            )


@pytest.mark.parametrize("name", MENDABLE)
def test_the_first_candidates_mend_the_design(name):
    text = MENDABLE[name]
    assert name.split()[0] in [finding.invariant for finding in examined(text).report.findings]
    for _ in range(2):
        examination = examined(text)
        if has_errors(examination.report.findings):
            text = applied(text, next(examination.candidates(examination.report.findings[0])).ops)
    assert examined(text).report.verdict == "pass", text
