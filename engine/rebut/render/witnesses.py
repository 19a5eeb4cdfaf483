"""A witness on a terminal: a trace is a table of changes."""

from collections.abc import Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from rebut.render.plain import plain, spelled, table
from rebut.report.witnesses import Configuration, Structural, TraceStep, Witness


def witness(evidence: Witness) -> RenderableType:
    if isinstance(evidence, Structural):
        return Text(" -> ").join(plain(element, "cyan") for element in evidence.path)
    steps = trace(evidence.initial, evidence.steps)
    if evidence.loop_from is None or evidence.loop_from >= len(evidence.steps):
        return steps
    return Group(steps, plain(f"and again from step {evidence.loop_from + 1}, for ever", "yellow"))


def trace(initial: Configuration | None, steps: Sequence[TraceStep]) -> RenderableType:
    if not steps and initial is None:
        return plain("at the start, before any step", "dim")
    rows = [_row(str(number), step) for number, step in enumerate(steps, 1)]
    if initial is not None:
        rows.insert(0, _row("", TraceStep(step="(start)", state=initial.state, changed=initial.values)))
    return table(rows)


def _row(number: str, step: TraceStep) -> dict[str, Text]:
    causes = (
        plain(step.event),
        plain(step.fault and f"fault {step.fault}", "red"),
        plain(step.elapsed and f"after {step.elapsed}"),
        *(plain(f"unknown: {condition}", "yellow") for condition in step.unknown),
    )
    return {
        "#": plain(number, "dim"),
        "step": plain(step.step, "bold"),
        "on": Text(", ").join(filter(None, causes)),
        "state": plain(", ".join(step.state), "cyan"),
        "changed": plain(assignments(step.changed)),
        "error": plain(step.error, "red"),
    }


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {spelled(value)}" for name, value in values.items())
