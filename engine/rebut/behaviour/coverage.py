"""What a search did not get to see, and why: a limit, or a step that broke a range."""

from collections.abc import Iterator

from rebut.behaviour.advice import guards_to_define
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.rules import CAN_HAPPEN, NEVER_HAPPENS
from rebut.explore.space import Stop
from rebut.explore.traces import Run
from rebut.model.marks import Halt
from rebut.model.system import Label
from rebut.report.findings import Finding, Missing, Span
from rebut.report.reports import MachineResult
from rebut.report.verdicts import Severity
from rebut.report.witnesses import Trace, TraceStep
from rebut.report.wording import counted

_SAMPLE = 1000
_REMEDIES = {Stop.STATES: "raise `max_states`", Stop.TIME: "raise `timeout`", Stop.MEMORY: "free some memory"}


def machine_result(exploration: Exploration, answered_early: bool = False) -> MachineResult:
    space = exploration.space
    limits = [halt.message for halt in exploration.halts("limit")]
    stopped = (
        "an answer was found" if answered_early and space.stop else str(space.stop or "".join(limits[:1]))
    )
    return MachineResult(
        name=exploration.chart.name,
        states=len(space),
        transitions=space.transitions,
        exhaustive=not stopped,
        bounds=exploration.bounds,
        stopped=stopped,
    )


def never_fired(exploration: Exploration) -> tuple[str, ...]:
    chart = exploration.chart
    marks = {mark for label in exploration.labels for mark in label.fired}
    fired = {transition.element for transition in chart.transitions if transition.mark in marks}
    dead = dict.fromkeys(one.element for one in chart.transitions if one.element not in fired)
    return tuple(element.removeprefix(f"{chart.name}.") for element in dead) if exploration.is_whole else ()


def incomplete(exploration: Exploration) -> Iterator[Finding]:
    """A finding if the search was cut short, which names what made the space large."""
    chart, space = exploration.chart, exploration.space
    if limits := exploration.halts("limit"):
        message = f"The search of {chart.name} could not follow every run: {limits[0].message}."
        requirement = "Give what grows a range, or a `bound`, or make it stop."
    elif space.stop:
        message = f"The search of {chart.name} stopped at {space.stop}, after {counted(len(space), 'state')}."
        requirement = f"{_culprit(exploration)}Make the design smaller, or {_REMEDIES[space.stop]}."
    elif not len(space) and not exploration.halts("range"):
        message, requirement = f"{chart.name} has no initial configuration.", "Let its first `entry` finish."
    else:
        return
    missing = (Missing(requirement),)
    yield Finding.of(
        "search.incomplete", message, elements=(chart.name,), location=str(chart.span), missing=missing
    )


def _culprit(exploration: Exploration) -> str:
    """The variable that takes the most values in an even sample of the configurations."""
    space, chart = exploration.space, exploration.chart
    sample = [space.configurations[n] for n in range(0, len(space), len(space) // _SAMPLE + 1)]
    cells: dict[str, list[int]] = {}
    for slot in chart.memory.slots:
        cells.setdefault(slot.variable, []).append(slot.index)
    variety = {
        name: len({tuple(one[i] for i in indices) for one in sample}) for name, indices in cells.items()
    }
    if not variety or not sample:
        return ""
    name = max(variety, key=variety.__getitem__)
    if name.startswith("timer of "):
        return f"The {name} takes the most values: bring the durations closer in size. "
    return f"`{name}` takes the most values. "


def range_errors(exploration: Exploration) -> Iterator[Finding]:
    """One for each place in the design. It is only a warning if every run to it is doubtful."""
    places: dict[Span | None, list[Halt]] = {}
    for halt in exploration.halts("range"):
        places.setdefault(halt.span, []).append(halt)
    for span, halts in places.items():

        def halts_here(label: Label, halts: list[Halt] = halts) -> bool:
            return label.halt in halts

        location = str(span or exploration.chart.span)
        if at_start := [label for label in exploration.start_halts if halts_here(label)]:
            label = min(at_start, key=lambda label: len(label.doubts))
            trace = Trace(steps=(TraceStep(step="start", error=label.halt.message if label.halt else ""),))
            yield _range_error(trace, (exploration.chart.name,), location, [label])
        elif run := exploration.view(CAN_HAPPEN).run_ending_with(halts_here) or exploration.view(
            NEVER_HAPPENS
        ).run_ending_with(halts_here):
            labels = [move.label for move in exploration.moves(run)]
            sure_start = bool(exploration.surely_initial[run.start])
            yield _range_error(
                exploration.trace(run), blamed(exploration, run)[0], location, labels, sure_start
            )


def _range_error(
    trace: Trace, elements: tuple[str, ...], location: str, labels: list[Label], sure_start: bool = True
) -> Finding:
    doubts = [doubt for label in labels for doubt in label.doubts]
    doubtful = bool(doubts) or not sure_start
    return Finding.of(
        "machine.range",
        f"{trace.steps[-1].error}{', if an unknown condition allows the run' if doubtful else ''}.",
        severity=Severity.WARNING if doubtful else Severity.ERROR,
        elements=elements,
        location=location,
        witness=trace,
        missing=(
            Missing("Guard the step against this case, or make room for it in the type."),
            *guards_to_define(doubts),
        ),
    )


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
