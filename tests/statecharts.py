"""Runs imported statecharts, and holds them to the corpus. As a script it prints the SCXML counts."""

import json
import re
from collections import Counter
from pathlib import Path

from corpus import CORPUS
from rebut import api
from rebut.model.declarations import Machine
from rebut.project.files import Project
from rebut.project.loading import load
from rebut.render.exports.source import source_lines

FIXTURES = Path(__file__).parents[1] / "fixtures" / "formats"
LONGER_THAN_ANY_DELAY = "60s"


def answers(folder):
    file = CORPUS / folder / "expected.json"
    return json.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}


def simulated(file, events, **options):
    return api.simulate(file.name, events=events, root=file.parent, **options)


def states_of(report):
    return [set(moment.state) for moment in (report.initial, *report.steps)]


def as_text(file):
    """The design printed in Rebut's own language."""
    return "\n".join(
        source_lines(
            [one for one in load(Project(file.parent), file.name).declarations if isinstance(one, Machine)]
        )
    )


def transition_lines(file):
    text = re.sub(
        r"<!--.*?-->", lambda m: "\n" * m[0].count("\n"), file.read_text("latin-1"), flags=re.DOTALL
    )
    return [text.count("\n", 0, found.start()) + 1 for found in re.finditer(r"<(\w+:)?transition\b", text)]


def scxml_outcome(name, answer):
    """`right`, `doubtful`, `refused` or `wrong`. A W3C test is left alone until it has ended."""
    if "w3c" in answer:
        inputs, wanted = [LONGER_THAN_ANY_DELAY], {1: {"pass"}}
    else:
        inputs, wanted = [], {0: set(answer["initialConfiguration"])}
        for step in answer["events"]:
            inputs += [f"{step['after']}ms"] if "after" in step else []
            inputs.append(step["event"]["name"])
            wanted[len(inputs)] = set(step["nextConfiguration"])
    report = simulated(CORPUS / "scxml" / name, inputs, max_states=500)
    if report.verdict != "pass":
        return {"refused": "refused", "inconclusive": "doubtful"}.get(report.verdict, "wrong")
    states = states_of(report)
    is_unique = not any(moment.outcomes for moment in (report.initial, *report.steps))
    return "right" if is_unique and all(states[n] == one for n, one in wanted.items()) else "wrong"


def scxml_tests():
    return {name: one for name, one in answers("scxml").items() if not (one.get("w3c") or {}).get("manual")}


if __name__ == "__main__":
    outcomes = Counter((one["tier"], scxml_outcome(name, one)) for name, one in scxml_tests().items())
    for (tier, outcome), count in sorted(outcomes.items()):
        print(tier, outcome, count)
