"""Steps that are sure to be enabled although their outcome is in doubt."""

from collections.abc import Callable, Iterator

from rebut.behaviour.views import View
from rebut.model import terms as t
from rebut.model.chart import Chart
from rebut.model.lowering.blocking import can_wait
from rebut.model.marks import OUTRANKED
from rebut.model.programs import Program
from rebut.model.system import Label, StepKind


def counts_as_enabled(view: View) -> Callable[[Label], bool]:
    """For fairness. An unknown that only a body reads cannot disable a step, unless some body can wait."""
    chart = view.exploration.chart
    if any(map(can_wait, _bodies(chart))):
        return view.is_enabled
    faults = {stimulus.signal for stimulus in chart.stimuli if stimulus.kind == "fault"}
    not_on_faults = (one for one in chart.transitions if one.trigger not in faults)
    guards = (part for transition in not_on_faults for part in t.subterms(transition.guard.term))
    disabling = {OUTRANKED, *(part.doubt for part in guards if isinstance(part, t.Unknown))}
    return lambda label: (
        view.is_enabled(label)
        or (label.step.kind is not StepKind.FAULT and disabling.isdisjoint(label.doubts))
    )


def _bodies(chart: Chart) -> Iterator[Program]:
    yield from (transition.body for transition in chart.transitions)
    for instance in chart.instances:
        for state in instance.root.descendants():
            yield from (state.entry, state.exit, state.start.body)
            yield from (history.default.body for history in state.histories)
