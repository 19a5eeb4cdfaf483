"""A witness on a terminal: a trace is a table of changes."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from rebut.render.phrases import assignments, causes, postscript
from rebut.render.plain import hanging, plain, table
from rebut.report.witnesses import Configuration, Model, Structural, TraceStep, Witness

_CAUSE_STYLES = {"fault": "red", "unknown": "yellow"}


def witness(evidence: Witness) -> RenderableType:
    if isinstance(evidence, Structural):
        path = Text(" -> ").join(plain(element, "cyan") for element in evidence.path)
        return hanging(plain("path:", "dim"), path)
    if isinstance(evidence, Model):
        return hanging(plain("with:", "dim"), plain(assignments(evidence.values)))
    steps = trace(evidence.initial, evidence.steps)
    again = postscript(evidence)
    return Group(steps, plain(again, "yellow")) if again else steps


def trace(initial: Configuration | None, steps: Sequence[TraceStep]) -> RenderableType:
    if not steps and initial is None:
        return plain("at the start, before any step", "dim")
    rows = [_row(str(number), step) for number, step in enumerate(steps, 1)]
    if initial is not None:
        rows.insert(0, _row("", TraceStep(step="(start)", state=initial.state, changed=initial.values)))
    return table(rows)


def _row(number: str, step: TraceStep) -> dict[str, Text]:
    return {
        "#": plain(number, "dim"),
        "step": plain(step.step, "bold"),
        "on": Text(", ").join(plain(text, _CAUSE_STYLES.get(kind, "")) for kind, text in causes(step)),
        "state": plain(", ".join(step.state), "cyan"),
        "changed": plain(assignments(step.changed)),
        "error": plain(step.error, "red"),
    }
