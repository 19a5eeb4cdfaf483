"""How much of a machine a search saw, and what kept it from the rest."""

from collections.abc import Iterable, Iterator, Mapping

from rebut.behaviour.exploration import Exploration
from rebut.explore.space import Stop
from rebut.explore.watch import Stopped, memory_as_a_limit
from rebut.report.findings import Finding, Missing
from rebut.report.reports import MachineResult
from rebut.report.wording import counted, listing

_SAMPLE = 1000
_REMEDIES = {
    Stop.STATES: "raise `max_states`",
    Stop.TIME: "raise `timeout`",
    Stop.MEMORY: "free some memory",
    Stop.WORK: "enumerate a part of it with `max_states`",
}


def machine_result(exploration: Exploration, answered_early: bool = False) -> MachineResult:
    space = exploration.space
    limits = [halt.message for halt in exploration.halts("limit")]
    stopped = str(space.stop or next(iter(limits), ""))
    if answered_early and space.stop:
        stopped = "an answer was found"
    return MachineResult(
        name=exploration.chart.name,
        states=len(space),
        transitions=space.transitions,
        exhaustive=not stopped,
        bounds=exploration.bounds,
        stopped=stopped,
    )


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


def is_incomplete(finding: Finding) -> bool:
    return finding.code == "search.incomplete"


def within_limits(exploration: Exploration, sought: Mapping[str, Iterable[Finding]]) -> Iterator[Finding]:
    """The findings of each kind in turn, and one that names the kinds that there was no room to seek."""
    chart, unfinished = exploration.chart, dict[str, Stop]()
    for kind, findings in sought.items():
        try:
            with memory_as_a_limit():
                yield from findings
        except Stopped as stopped:
            unfinished[kind] = stopped.stop
    if stop := next(iter(unfinished.values()), None):
        yield Finding.of(
            "search.incomplete",
            f"The search of {chart.name} for {listing(unfinished)} stopped at {stop}.",
            elements=(chart.name,),
            location=str(chart.span),
            missing=(Missing(f"Make the design smaller, or {_REMEDIES[stop]}."),),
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
