"""Plants single defects in the fixtures that pass, and counts how many an agent mends from `missing` alone.

Run it with `python benchmarks/repairs.py [graph|machine] [-v]`.

Every defect that the mutations below can make is planted in the file itself, and kept if `check` then fails.
The agent sends an empty patch that `fixes` what fails, and for up to three rounds appends the first
operations that each finding offers. It justifies nothing, so a repair that weakens is counted apart. A mended
design keeps its claims; it need not be the original.
"""

import os
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rebut import api
from rebut.lang.parser import parse
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import structure as s
from rebut.model.spelling import spell
from rebut.plans.bodies import written_by
from rebut.report.reports import to_json

FIXTURES = Path(__file__).parents[1] / "fixtures"
DESIGNS = ("patches/designs/*.rebut", "cases/*.rebut", "recipes/*/*.rebut", "graph_chat/*.rebut")
ROUNDS = 3
MOST_STATES = 5_000
OFF_BY_ONE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

Defect = tuple[str, str, str]
"""The family, the kind of mutation, and the text with it."""


def put(text: str, node: e.Node, new: str = "") -> str:
    return text[: node.span.start] + new + text[node.span.end :]


def machine_defects(text: str) -> Iterator[tuple[str, str]]:
    nodes = list(e.walk(parse(text, "")))
    ghosts = {one.name for one in nodes if isinstance(one, d.Variable) and one.ghost}
    faults = {one.name for one in nodes if isinstance(one, d.Event) and one.kind == "fault"}
    for step in (one for one in nodes if isinstance(one, d.Transition)):
        if any(spell(trigger) in faults for trigger in step.triggers):
            continue
        yield "transition dropped", put(text, step)
        for part in step.guard.operands if isinstance(step.guard, e.Logic) else filter(None, [step.guard]):
            yield "condition dropped", put(text, part, "true")
            if isinstance(part, e.Compare) and (sign := OFF_BY_ONE.get(part.operators[0])):
                yield "off by one", put(text, part, spell(part).replace(part.operators[0], sign, 1))
        for statement in (one for one in step.body if written_by(one) not in (None, *ghosts)):
            yield "update dropped", put(text, statement)


def graph_defects(text: str) -> Iterator[tuple[str, str]]:
    elements = [one for one in parse(text, "") if isinstance(one, s.ElementDeclaration)]
    for node in e.walk(tuple(elements)):
        if isinstance(node, s.Setting):
            yield "attribute dropped", put(text, node)
        elif isinstance(node, s.Grant):
            yield "grant dropped", put(text, node)
        elif isinstance(node, s.Edge):
            yield "edge dropped", put(text, node)
            provider, consumer = str(node.provider), str(node.consumer)
            yield "edge reversed", put(text, node, f"edge {consumer} -> {provider}")
            holder, port = node.consumer.parts[-2:]
            declaration = rf"(node {holder} \{{.*?)consumes {port}: \w+"
            yield "port dropped", re.sub(declaration, r"\1", put(text, node), count=1, flags=re.DOTALL)


def defects(text: str) -> Iterator[Defect]:
    families = {"graph": graph_defects, "machine": machine_defects}
    for family in [name for name in families if name in sys.argv] or families:
        yield from dict.fromkeys((family, *one) for one in families[family](text))


def mend(file: Path, fixes: list[str], is_machine: bool) -> str:
    ops: list[dict[str, str]] = []
    for _ in range(ROUNDS + 1):
        report = api.propose_patch(file.name, ops=ops, fixes=fixes, root=file.parent)
        if report.plan:
            return "mended"
        if {one.code for one in report.findings if one.severity == "error"} == {"patch.weakens"}:
            return "weakens"
        offers = (next((one.ops for one in finding.missing if one.ops), ()) for finding in report.findings)
        # Two findings may each rewrite one declaration, so a machine is mended one finding at a time.
        chosen = [one for one in dict.fromkeys(offers) if one][: 1 if is_machine else None]
        if not chosen:
            break
        ops += [to_json(op) for offer in chosen for op in offer]
    return "not mended"


def outcomes(source: Path, scratch: Path) -> Iterator[tuple[str, str, str]]:
    if api.check(source.name, root=source.parent, max_states=MOST_STATES).verdict != "pass":
        return
    file = Path(shutil.copytree(source.parent, scratch / "project"), source.name)
    for number, (family, kind, text) in enumerate(defects(source.read_text(encoding="utf-8"))):
        os.environ["REBUT_STATE_DIR"] = str(scratch / f"state{number}")
        file.write_text(text, encoding="utf-8")
        report = api.check(file.name, root=file.parent, max_states=MOST_STATES)
        if report.verdict == "fail" and all(machine.exhaustive for machine in report.machines):
            fixes = list(dict.fromkeys(one.invariant for one in report.findings if one.severity == "error"))
            outcome = mend(file, fixes, family == "machine")
            if "-v" in sys.argv and outcome != "mended":
                print(f"{source.relative_to(FIXTURES)} #{number}, {kind}: {outcome} ({', '.join(fixes)})")
            yield family, kind, outcome


def main() -> None:
    counts: dict[tuple[str, str], Counter[str]] = {}
    for source in sorted(file for pattern in DESIGNS for file in FIXTURES.glob(pattern)):
        with tempfile.TemporaryDirectory() as scratch:
            for family, kind, outcome in outcomes(source, Path(scratch)):
                for row in ((family, kind), (family, "(all)")):
                    counts.setdefault(row, Counter())[outcome] += 1
    print(f"{'defect':<28} {'planted':>8} {'mended':>8} {'share':>6} {'only by weakening':>18}")
    for (family, kind), row in sorted(counts.items()):
        name, mended, planted = f"{family}: {kind}", row["mended"], row.total()
        print(f"{name:<28} {planted:>8} {mended:>8} {mended / planted:>6.0%} {row['weakens']:>18}")


if __name__ == "__main__":
    main()
