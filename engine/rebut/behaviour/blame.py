"""Which transitions a run is to be blamed on."""

from rebut.behaviour.exploration import Exploration
from rebut.explore.traces import Run
from rebut.report.findings import Span


def blamed(exploration: Exploration, run: Run) -> tuple[tuple[str, ...], Span | None]:
    """The transitions of a run's loop, or else of its last step that fires any, and where the first is."""
    chart = exploration.chart
    by_mark = {transition.mark: transition for transition in chart.transitions}
    by_name = {str(mark): transition for mark, transition in by_mark.items()}
    labels = [move.label for move in exploration.moves(run)]
    fired = [[by_mark[mark] for mark in label.fired] for label in labels]
    if labels and not fired[-1] and labels[-1].step.name in by_name:  # it halted in its guard
        fired[-1] = [by_name[labels[-1].step.name]]
    if run.loop_from is not None:
        culprits = [transition for step in fired[run.loop_from :] for transition in step]
    else:
        culprits = next(filter(None, reversed(fired)), [])
    elements = tuple(dict.fromkeys(transition.element for transition in culprits))
    return (elements, culprits[0].span) if culprits else ((chart.name,), None)
