"""Where waiting for ever is what a design means to do."""

from rebut.model import terms as t
from rebut.model.chart import Chart, Instance, State
from rebut.model.lowering.statechart import is_complete
from rebut.model.terms import Term


def ending(chart: Chart) -> Term:
    # A machine with neither states nor `final when` only serves the others, and ends when they do.
    deciding = [instance for instance in chart.instances if instance.root.children or instance.endings]
    each = [t.disjoin([*instance.endings, _rests(instance, instance.root)]) for instance in deciding]
    return t.disjoin([*chart.endings, t.conjoin(each) if each else t.FALSE])


def _rests(instance: Instance, state: State) -> Term:
    """A final state ends its machine or its region, unless a transition is waiting for that to be done."""
    if state.idle:
        return t.TRUE
    if state.final and state.parent:
        return t.Const(int(state.parent.parent is None or state.parent.parent.parallel))
    if state.parallel and state.children:
        inside = t.conjoin(_rests(instance, child) for child in state.children)
    else:
        inside = t.disjoin(t.conjoin([child.active, _rests(instance, child)]) for child in state.children)
    awaited = instance.done_signal(state) in instance.raisable
    return t.conjoin([inside, t.negate(is_complete(state))]) if awaited else inside
