"""Steps that leave a range. Each is an error, or a warning if only a doubtful run gets there."""

from collections.abc import Iterator

from rebut.behaviour.advice import guards_to_define
from rebut.behaviour.blame import blamed
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.rules import SAFETY
from rebut.model.marks import Doubt
from rebut.model.system import Label
from rebut.report.findings import Finding, Missing, Span
from rebut.report.verdicts import Severity
from rebut.report.witnesses import Trace, TraceStep


def range_errors(exploration: Exploration) -> Iterator[Finding]:
    """One for each place in the design."""
    for span in dict.fromkeys(halt.span for halt in exploration.halts("range")):
        yield _error_at(exploration, span)


def _error_at(exploration: Exploration, span: Span | None) -> Finding:
    def halts_here(label: Label) -> bool:
        return label.halt is not None and label.halt.kind == "range" and label.halt.span == span

    chart = exploration.chart
    if at_start := list(filter(halts_here, exploration.start_halts)):
        label = min(at_start, key=lambda label: len(label.doubts))
        assert label.halt
        trace = Trace(steps=(TraceStep(step="start", error=label.halt.message),))
        return _finding(trace, (chart.name,), span or chart.span, list(label.doubts))
    run = next(filter(None, (exploration.view(rule).run_ending_with(halts_here) for rule in SAFETY)))
    doubts = [doubt for move in exploration.moves(run) for doubt in move.label.doubts]
    doubts += [] if exploration.starts_surely(run) else exploration.start_doubts
    return _finding(exploration.trace(run), blamed(exploration, run)[0], span or chart.span, doubts)


def _finding(trace: Trace, elements: tuple[str, ...], span: Span, doubts: list[Doubt]) -> Finding:
    remedy = Missing("Guard the step against this case, or make room for it in the type.")
    return Finding.of(
        "machine.range",
        f"{trace.steps[-1].error}{', if an unknown condition allows the run' if doubts else ''}.",
        severity=Severity.WARNING if doubts else Severity.ERROR,
        elements=elements,
        location=str(span),
        witness=trace,
        missing=(remedy, *guards_to_define(doubts)),
    )
