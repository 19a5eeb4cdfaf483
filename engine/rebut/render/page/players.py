"""A trace on the page: a row for each step, and the pictures that follow the chosen row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from rebut.model.types import show_data
from rebut.render.page.layout import Layout, laid_out
from rebut.render.page.lifelines import Lifelines
from rebut.render.phrases import visible
from rebut.render.pictures.machines import Statechart
from rebut.render.pictures.runs import Run, run_of
from rebut.render.pictures.sequences import sequence_of
from rebut.render.subjects import Subject
from rebut.report.witnesses import Configuration, Trace, TraceStep
from rebut.report.wording import counted

MOST_STEPS = 500


@dataclass(frozen=True)
class Row:
    """`lit` has the ids of the parts of the statechart, and `values` what the variables become."""

    number: int
    step: TraceStep
    lit: list[str]
    values: dict[str, str]


@dataclass(frozen=True)
class Player:
    trace: Trace
    rows: list[Row]
    statechart: Layout | None = None
    is_partial: bool = False
    lifelines: Lifelines | None = None
    has_states: bool = False


def player_of(trace: Trace, subject: Subject, claim: str, elements: Iterable[str] = ()) -> Player:
    run = run_of(trace, subject, claim, elements)
    rows = [_start(trace, run)]
    rows += (Row(number, step, [], _spelled(step.changed)) for number, step in enumerate(trace.steps, 1))
    if run is None:
        return Player(trace, _shortened(rows))
    chart, sequence = Statechart(run), sequence_of(run)
    lights = [chart.lit(run.start), *(chart.lit(frame.leaves, frame) for frame in run.frames)]
    return Player(
        trace,
        _shortened([replace(row, lit=lit) for row, lit in zip(rows, lights, strict=True)]),
        laid_out(chart.figure),
        chart.is_partial,
        Lifelines(replace(sequence, beats=sequence.beats[-MOST_STEPS:])) if sequence else None,
        bool(chart.figure.boxes),
    )


def _start(trace: Trace, run: Run | None) -> Row:
    """Of the variables, only those that the run chooses or changes."""
    chosen = trace.initial or Configuration()
    changing = {name for step in trace.steps for name in step.changed}
    values = {name: value for name, value in run.values.items() if name in changing} if run else {}
    state = chosen.state or (run.first_states if run else ())
    return Row(
        0, TraceStep(step="start", state=state, changed=chosen.values), [], _spelled(values | chosen.values)
    )


def _shortened(rows: list[Row]) -> list[Row]:
    """The end of a long run is what matters, so the rest becomes one row."""
    if len(rows) <= MOST_STEPS + 1:
        return rows
    skipped, kept = rows[:-MOST_STEPS], rows[-MOST_STEPS:]
    values = {name: value for row in skipped for name, value in row.values.items()}
    summary = TraceStep(step=f"after {counted(skipped[-1].number, 'step')}", state=skipped[-1].step.state)
    return [replace(skipped[-1], step=summary, values=values), *kept]


def _spelled(values: dict[str, object]) -> dict[str, str]:
    return {visible(name): visible(show_data(value)) for name, value in values.items()}
