"""Whether a diagram means what its machine does. It is read back, and the two charts are compared."""

from collections import Counter
from collections.abc import Hashable, Mapping

from rebut.formats import mermaid
from rebut.lang.machines import check_machines
from rebut.model import terms as t
from rebut.model.chart import Chart, Instance, State, Transition
from rebut.model.design import Design
from rebut.model.lowering.statechart import domain
from rebut.model.terms import Term
from rebut.render.exports.drawings import Vertex
from rebut.report.refusals import Refusal


def undrawable(chart: Chart) -> list[str]:
    """The kinds of thing in a chart that a diagram has no way to say."""
    states = [state for one in chart.instances for state in (one.root, *one.root.descendants())]
    transitions = chart.transitions
    present = {
        "machines that interleave": any(one.name for one in chart.instances),
        "variables": chart.variables,
        "faults": any(one.kind == "fault" for one in chart.stimuli),
        "raised events": any(one.raisable for one in chart.instances),
        "assumptions": chart.assumptions,
        "histories": any(state.histories for state in states),
        "idle states": any(state.idle for state in states),
        "statements": any(one.body for one in transitions)
        or any(state.entry or state.exit or state.start.body for state in states),
        "costs or weights": any(one.mark.cost or one.mark.weight for one in transitions),
        "ordered ties": any(one.ordered and _can_tie(one) for one in chart.instances),
    }
    return [kind for kind, found in present.items() if found]


def _can_tie(instance: Instance) -> bool:
    rivals = Counter((one.source, one.trigger) for one in instance.transitions if one.trigger or one.urgent)
    urgent = [one.source for one in instance.transitions if one.urgent]
    return (
        any(state.parallel for state in instance.root.descendants())
        or any(count > 1 for count in rivals.values())
        or any(source.children or source is instance.root for source in urgent)
    )


def reads_back(text: str, chart: Chart, ids: Mapping[Vertex, str]) -> bool:
    """`chart` has nothing `undrawable`, and `ids` are what the diagram calls its states."""
    try:
        (copy,) = check_machines(Design(tuple(mermaid.read(text.encode(), "diagram.mmd")))).all
    except Refusal:
        return False
    known = set(ids.values())
    states = copy.chart.instances[0].root.descendants()
    copied: dict[Vertex, str] = {state: state.path[-1] for state in states if state.path[-1] in known}
    return not undrawable(copy.chart) and _Meaning(chart, ids).facts == _Meaning(copy.chart, copied).facts


class _Meaning:
    """A state without an id is a region that the reader put around the one state inside it."""

    def __init__(self, chart: Chart, ids: Mapping[Vertex, str]) -> None:
        (instance,) = chart.instances
        self._ids, self._tick = ids, chart.tick
        self._active = {state.active: self._id(state) for state in instance.root.descendants()}
        self.facts = (
            self._tree(instance.root),
            Counter(map(self._transition, instance.transitions)),
            {stimulus.signal for stimulus in chart.stimuli},
            [self._term(ending) for ending in (*instance.endings, *chart.endings)],
        )

    def _id(self, vertex: Vertex) -> str | None:
        return self._ids.get(vertex) if vertex.parent else ""

    def _tree(self, state: State) -> Hashable:
        if self._id(state) is None and len(state.children) == 1:
            return self._tree(state.children[0])
        start = frozenset(map(self._id, state.start.targets))
        return self._id(state), state.parallel, state.final, start, frozenset(map(self._tree, state.children))

    def _transition(self, one: Transition) -> Hashable:
        timer = one.timer and (
            one.timer.opens * self._tick,
            one.timer.deadline * self._tick,
            one.timer.patient,
        )
        ends = self._id(one.source), frozenset(map(self._id, one.targets))
        return (
            ends,
            one.targets and self._id(domain(one)),
            one.trigger,
            timer,
            one.urgent,
            self._term(one.guard.term),
        )

    def _term(self, term: Term) -> Hashable:
        match term:
            case _ if term in self._active:
                return "active", self._active[term]
            case t.Unknown(doubt):
                return "unknown", doubt.text
            case t.And() | t.Or() | t.Not():
                return type(term).__name__, tuple(map(self._term, t.parts(term)))
        return term if isinstance(term, t.Const) else object()
