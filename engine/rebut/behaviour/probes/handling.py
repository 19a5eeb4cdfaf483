"""`handles all events`: until a machine has ended, none of its events is ignored."""

from rebut.behaviour.inquiry import Breach, Inquiry
from rebut.behaviour.views import View
from rebut.explore.reasons import obstacle
from rebut.model import terms as t
from rebut.model.chart import Happening
from rebut.model.system import Signal
from rebut.report.wording import listing


def _events(inquiry: Inquiry, view: View) -> list[Signal]:
    """Those of the machine that holds the claim, or in a system's claim all of them."""
    events = (one.signal for one in view.exploration.chart.stimuli if one.kind != "fault")
    return [signal for signal in events if inquiry.goal.instance in ("", signal.owner)]


def has_events(inquiry: Inquiry, view: View) -> bool:
    return bool(_events(inquiry, view))


def seek_ignored(inquiry: Inquiry, view: View) -> Breach | None:
    exploration, graph, chart = view.exploration, view.graph, view.exploration.chart
    hurried = graph.edges(lambda label: label.step.is_hurried) & view.exits
    listening = exploration.expanded & ~graph.left_by(hurried)
    ignoring = []
    for signal in _events(inquiry, view):
        owners = [instance for instance in chart.instances if signal.owner in ("", instance.name)]
        ended = t.disjoin(
            [*chart.endings, t.conjoin(t.disjoin([one.finished, *one.endings]) for one in owners)]
        )
        taken = graph.edges(Happening(str(signal), frozenset([signal])).matches) & view.exits
        if run := view.run_to(listening & ~exploration.where(ended) & ~graph.left_by(taken)):
            ignoring.append((signal, run))
    if not ignoring:
        return None
    signal, run = min(ignoring, key=lambda pair: len(pair[1].hops))
    last = exploration.space.configurations[run.end]
    declined = (one for one in chart.transitions if one.trigger == signal and one.source.is_active(last))
    where = listing(chart.state_names(last)) or "the configuration where this run ends"
    return Breach(
        run,
        f"`{signal}` is ignored in {where}",
        f"Take `{signal}` there, if only with an action whose body is empty.",
        tuple(f"{one.mark}: {obstacle(chart, one, last)}" for one in declined),
    )
