"""The steps of time: a timer lapsing, and ticks passing."""

from collections.abc import Iterator

from rebut.model import terms as t
from rebut.model.chart import Chart, Instance, Timer, Transition
from rebut.model.conditions import estimate
from rebut.model.lowering.blocking import can_finish
from rebut.model.lowering.firing import Firing, readiness
from rebut.model.programs import Assign, Assume, Instruction, joined, when
from rebut.model.system import Step, StepKind
from rebut.model.terms import Slot, Term


def timer_steps(chart: Chart, skip_ticks: bool) -> Iterator[Step]:
    for instance in chart.instances:
        timed: dict[Timer, list[Transition]] = {}
        for transition in instance.transitions:
            if transition.timer and not transition.timer.patient:
                timed.setdefault(transition.timer, []).append(transition)
        yield from (_lapse(instance, timer, transitions) for timer, transitions in timed.items())
    if chart.timers:
        yield _time(chart, skip_ticks)


def is_due(clock: Slot) -> Term:
    return t.apply("==", clock, 1)


def _is_running(timer: Timer) -> Term:
    return t.apply(">", timer.slot, 1)


def _lapse(instance: Instance, timer: Timer, transitions: list[Transition]) -> Step:
    timed = (one for one in transitions if one.trigger is None)
    unable = t.negate(t.disjoin(readiness(instance, transition) for transition in timed))
    body = (Assume(t.conjoin([is_due(timer.slot), unable])), Assign(timer.slot, t.FALSE))
    return Step(f"{timer.name} lapses", body, instance=instance.name, timer=timer.slot)


def _time(chart: Chart, skip_ticks: bool) -> Step:
    timers = chart.timers
    waiting = dict(_waits(chart))
    held = t.disjoin(
        t.conjoin([is_due(timer.slot), t.negate(waiting.get(timer, t.FALSE))])
        for timer in timers
        if not timer.patient
    )
    leap = t.ite(_could_move(chart), t.Const(1), _until_next_change(timers)) if skip_ticks else t.Const(1)
    body: list[Instruction] = [
        Assume(t.conjoin([t.disjoin(map(_is_running, timers)), t.negate(held)])),
        Assign(chart.elapsed, leap),
    ]
    countdowns = (
        when(_is_running(one), [Assign(one.slot, t.apply("-", one.slot, chart.elapsed))]) for one in timers
    )
    return Step("time", (*body, *joined(countdowns)), StepKind.TIME)


def _waits(chart: Chart) -> Iterator[tuple[Timer, Term]]:
    """Where a timer can neither fire nor lapse, because its step is blocked. Time goes on meanwhile."""
    for instance in chart.instances:
        for one in instance.transitions:
            if one.timer and one.trigger is None:
                blocked = t.negate(can_finish(Firing(chart.memory, instance, [one]).effect(one), one.span))
                yield one.timer, t.conjoin([blocked, readiness(instance, one)])


def _could_move(chart: Chart) -> Term:
    """False only where time is all that can pass, so that the ticks in between show nothing new."""
    waiting = {channel.signal: t.apply(">", channel.queue.term, 0) for channel in chart.channels}
    ways = [waiting[channel.signal] for channel in chart.channels if "lossy" in channel.properties]
    unprompted = {None, *(stimulus.signal for stimulus in chart.stimuli)}
    for instance in chart.instances:
        for transition in instance.transitions:
            if transition.trigger in unprompted:
                ready = estimate(readiness(instance, transition), hopeful=True)
                ways.append(t.conjoin([transition.source.active, ready]))
            elif transition.trigger in waiting:  # its guard reads the message, which only a receipt has
                ways.append(t.conjoin([transition.source.active, waiting[transition.trigger]]))
    return t.disjoin(ways)


def _until_next_change(timers: list[Timer]) -> Term:
    longest = t.Const(max(timer.deadline for timer in timers))
    waits = []
    for timer in timers:
        to_deadline = t.apply("-", timer.slot, 1)
        to_opening = t.apply("-", to_deadline, timer.deadline - timer.opens)
        waits.append(t.ite(_is_running(timer), t.ite(timer.open, to_deadline, to_opening), longest))
    return t.fold("min", waits)
