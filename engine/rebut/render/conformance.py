"""The reports of `conform` and `simulate` on a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from rebut.model.types import show_data
from rebut.render.phrases import assignments
from rebut.render.plain import plain, table
from rebut.report.conformance import ConformReport, TraceVerdict
from rebut.report.simulations import Moment, SimulatedStep, SimulationReport
from rebut.report.witnesses import Configuration
from rebut.report.wording import counted, listing

MOST_RECORDS = 20


def conformance(report: ConformReport) -> Iterator[RenderableType]:
    """A long corpus is left to its causes, which the findings give."""
    records = report.records or ()
    if 0 < len(records) <= MOST_RECORDS:
        yield table(
            [
                {
                    "trace": plain(record.scenario_id, "bold"),
                    "verdict": _verdict(record.verdict),
                    "why": plain("" if record.verdict is TraceVerdict.PERMITTED else record.reason),
                }
                for record in records
            ]
        )
    notes = (
        len(records) > MOST_RECORDS and f"--json gives all {counted(len(records), 'record')}.",
        report.unexercised and f"Never exercised: {listing(report.unexercised, most=MOST_RECORDS)}.",
        report.unread_fields and f"Not compared: {listing(report.unread_fields, most=MOST_RECORDS)}.",
        report.closed_world and "Closed world: what the design does not mention is forbidden.",
        report.scope_sha256 and f"Scope {report.scope_sha256}.",
        report.evidence_scope,
    )
    if any(notes):
        yield Group(*(plain(str(note), "dim") for note in notes if note))


def _verdict(verdict: TraceVerdict) -> Text:
    return plain(
        verdict, "red" if verdict.fails else "green" if verdict is TraceVerdict.PERMITTED else "yellow"
    )


def simulation(report: SimulationReport) -> Iterator[RenderableType]:
    if report.initial:
        start = _row("", "(start)", report.initial, report.initial.values)
        steps = (_step(number, step) for number, step in enumerate(report.steps or (), 1))
        yield table([start, *steps])
    if report.runs:
        yield table([_run(run) for run in report.runs], header=False)


def _run(run: dict[str, object]) -> dict[str, Text]:
    match run:
        case {"id": str(name), "trace": list(steps)}:
            return {"run": plain(name, "bold"), "steps": plain(", ".join(step["action"] for step in steps))}
    return {"steps": plain(show_data(run))}


def _step(number: int, step: SimulatedStep) -> dict[str, Text]:
    row = _row(str(number), step.step, step, step.changed)
    via = f"({', '.join(step.via)}) " if step.via else ""
    row["fired"] = (
        plain(f"ignored: {step.ignored}", "yellow") if step.ignored else plain(via + ", ".join(step.fired))
    )
    return row | {"error": plain(step.error, "red")}


def _row(number: str, name: str, moment: Moment, values: dict[str, object]) -> dict[str, Text]:
    return {
        "#": plain(number, "dim"),
        "input": plain(name, "bold"),
        "fired": Text(),
        "state": plain(", ".join(moment.state), "cyan"),
        "changed": plain(assignments(values)),
        "pending": plain(", ".join(moment.pending), "dim"),
        "unknown": plain(", ".join(moment.unknown), "yellow"),
        "or else": plain("; ".join(map(_alternative, moment.alternatives)), "yellow"),
    }


def _alternative(other: Configuration) -> str:
    return ", ".join(filter(None, [*other.state, assignments(other.values)]))
