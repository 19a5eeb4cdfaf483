"""The one lowering: from a checked chart to the transition system."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.model import terms as t
from rebut.model.chart import Chart, Instance, Stimulus, Transition
from rebut.model.lowering.channels import channel_steps
from rebut.model.lowering.firing import Firing
from rebut.model.lowering.statechart import Statechart
from rebut.model.lowering.timers import timer_steps
from rebut.model.lowering.watches import watched
from rebut.model.marks import qualified
from rebut.model.programs import Assign, Assume, Pick, Program, instructions, joined, terms_of
from rebut.model.stores import store
from rebut.model.system import Rank, Signal, Step, StepKind, TransitionSystem
from rebut.model.values import without


def lower(chart: Chart, skip_ticks: bool = True) -> TransitionSystem:
    """Without `skip_ticks` time passes one tick a step, even while nothing else can happen."""
    start = chart.initialise
    for instance in chart.instances:
        entering = Statechart(chart.memory, instance).enter(instance.root, ())
        chart.open_at_start |= _left_open(entering) & chart.variables.keys()
        start += entering
    naming: dict[str, list[Instance]] = {}
    for instance in chart.instances:
        for family in instance.families_named:
            naming.setdefault(family, []).append(instance)
    steps = [
        *(step for instance in chart.instances for step in _own_steps(chart, instance)),
        *channel_steps(chart),
        *(step for stimulus in chart.stimuli for step in _stimulus_steps(chart, stimulus, naming)),
        *timer_steps(chart, skip_ticks),
    ]
    empty = t.conjoin(t.apply("==", one.raised.term, 0) for one in chart.instances if one.raised)
    possible = (_after_raised(step, empty) for step in steps if step.body[:1] != (Assume(t.FALSE),))
    system = TransitionSystem(
        tuple(chart.memory.slots), Step("start", start), tuple(sorted(possible, key=lambda step: step.rank))
    )
    return watched(system, chart.watches)


def _after_raised(step: Step, queues_empty: t.Term) -> Step:
    """A raised event is taken or dropped, so it surely comes first even where both are doubtful."""
    if step.is_hurried or queues_empty == t.TRUE:
        return step
    return replace(step, body=(Assume(queues_empty), *step.body))


def _left_open(program: Program) -> set[str]:
    """The variables that a program writes, if it makes any choice."""
    chooses = any(isinstance(one, Pick) for one in instructions(program)) or any(
        map(t.is_doubtful, terms_of(program))
    )
    targets = (one.target for one in instructions(program) if chooses and isinstance(one, Assign))
    return {target.variable for target in targets if isinstance(target, t.Slot)}


def _own_steps(chart: Chart, instance: Instance) -> Iterator[Step]:
    eventless = instance.by_trigger.get(None, [])
    # SCXML takes the eventless transitions of all regions together, as if for one event.
    together = dict.fromkeys(one for one in eventless if instance.ordered and one.urgent and not one.timer)
    if together:
        body = Firing(chart.memory, instance, list(together)).alone()
        yield Step(qualified(instance.name, "urgent"), body, rank=Rank.URGENT, instance=instance.name)
    for transition in eventless:
        if transition not in together:
            yield _eventless_step(chart, instance, transition)
    yield from _raised_steps(chart, instance)


def _eventless_step(chart: Chart, instance: Instance, transition: Transition) -> Step:
    return Step(
        str(transition.mark),
        Firing(chart.memory, instance, [transition]).alone(),
        rank=Rank.URGENT if transition.urgent else Rank.ORDINARY,
        instance=instance.name,
        timer=transition.timer.slot if transition.timer else None,
    )


def _raised_steps(chart: Chart, instance: Instance) -> Iterator[Step]:
    if not (queue := instance.raised):
        return
    take_head = store(chart.memory, queue, without(queue, t.Const(0)))
    for position, signal in enumerate(instance.raisable):
        is_next = Assume(t.conjoin([t.apply(">", queue.term, 0), t.apply("==", queue.cells[1], position)]))
        firing = Firing.on(chart.memory, instance, signal)
        taken = (is_next, *take_head, *firing.alone())
        dropped = (is_next, *take_head, *firing.selection, Assume(t.negate(firing.fires)))
        yield Step(str(signal), taken, rank=Rank.RAISED, instance=instance.name, signal=signal)
        yield Step(f"drop {signal}", dropped, rank=Rank.RAISED, instance=instance.name)


def _takers(naming: list[Instance], signal: Signal) -> list[Instance]:
    """The instances that name an event. Where its arguments pick some instances of a machine, only those."""
    picked = {one.element for one in naming if signal in one.by_trigger}
    return [one for one in naming if signal in one.by_trigger or one.element not in picked]


def _stimulus_steps(chart: Chart, stimulus: Stimulus, naming: dict[str, list[Instance]]) -> Iterator[Step]:
    signal = stimulus.signal
    takers = _takers(naming.get(signal.family, []), signal)
    firings = [Firing.on(chart.memory, instance, signal) for instance in takers]
    if not firings:
        return
    body: Program = ()
    if strikes := stimulus.strikes:
        body += (Assume(t.apply("<", strikes, strikes.high)), Assign(strikes, t.apply("+", strikes, 1)))
    if len(firings) == 1:
        body += firings[0].alone()
    else:
        # Every machine decides on the configuration before the step, and only then do they move.
        quorum = t.conjoin if stimulus.kind == "sync" else t.disjoin
        body += joined(firing.selection for firing in firings)
        body += (Assume(quorum(firing.fires for firing in firings)),)
        body += joined(firing.execution() for firing in firings)
    if stimulus.kind == "fault":
        yield Step(
            str(signal), body, StepKind.FAULT, instance=signal.owner, signal=signal, fault=signal.family
        )
    else:
        yield Step(str(signal), body, StepKind.EVENT, instance=signal.owner, signal=signal)
