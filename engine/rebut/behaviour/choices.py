"""Two transitions for one event, or two urgent ones of one machine, that are surely enabled together."""

from collections.abc import Iterable, Iterator

from rebut.behaviour.blame import blamed
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.rules import CAN_HAPPEN
from rebut.behaviour.views import View
from rebut.explore.space import Mask
from rebut.explore.traces import Hop, Run
from rebut.model.chart import Chart
from rebut.model.system import Label, Rank, Step
from rebut.report.findings import Finding
from rebut.report.wording import listing

Rivals = dict[tuple[str, ...], set[Label]]
"""The labels that compete, by the transitions that they fire."""


def choices(exploration: Exploration) -> Iterator[Finding]:
    yield from forks(exploration, _forks(exploration))


def _forks(exploration: Exploration) -> Iterator[tuple[Run, Iterable[Hop]]]:
    view = exploration.view(CAN_HAPPEN)
    for rivals, where in _held(view, _contests(exploration)):
        if run := view.run_to(where):
            labels = set().union(*rivals.values())
            edges = [edge for edge in view.graph.edges_from(run.end) if view.graph.label(edge) in labels]
            yield run, exploration.hops(edges)


def forks(exploration: Exploration, found: Iterable[tuple[Run, Iterable[Hop]]]) -> Iterator[Finding]:
    """Each run comes with the ways on from its end that compete."""
    reported = set()
    for run, hops in found:
        blames = [blamed(exploration, run.then(hop)) for hop in hops]
        elements = tuple(dict.fromkeys(element for some, _ in blames for element in some))
        if elements not in reported:
            reported.add(elements)
            names = listing(f"`{element}`" for element in elements)
            yield Finding.of(
                "machine.choice",
                f"{names} compete where this run ends. Each was explored.",
                elements=elements,
                location=str(blames[0][1]),
                witness=exploration.trace(run),
            )


def contest_of(chart: Chart, step: Step) -> Step | str | None:
    """What the runs of a step compete for: its event, or the next urgent step of a machine."""
    if not step.signal:
        return step.instance if step.rank is Rank.URGENT else None
    # Two receipts from an unordered channel may be of two messages.
    unordered = (channel.signal for channel in chart.channels if "unordered" in channel.properties)
    return None if step.signal in unordered else step


def _contests(exploration: Exploration) -> list[Rivals]:
    contests: dict[Step | str, Rivals] = {}
    for label in exploration.labels:
        contest = contest_of(exploration.chart, label.step)
        if contest is not None and label.fired and not label.doubts:
            fired = tuple(f"{mark.instance}.{mark.transition}" for mark in label.fired)
            contests.setdefault(contest, {}).setdefault(fired, set()).add(label)
    return [rivals for rivals in contests.values() if len(rivals) > 1]


def _held(view: View, contests: list[Rivals]) -> Iterator[tuple[Rivals, Mask]]:
    """The contests that arise, and where. Few do, and one pass over the edges can rule out many."""
    if not contests or not (where := view.graph.contested([list(one.values()) for one in contests])).any():
        return
    if middle := len(contests) // 2:
        yield from _held(view, contests[:middle])
        yield from _held(view, contests[middle:])
    else:
        yield contests[0], where
