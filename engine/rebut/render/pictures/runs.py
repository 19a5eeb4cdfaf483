"""A trace, matched with the machine that it is a run of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from rebut.explore import interpreter
from rebut.explore.traces import pieces, read
from rebut.lang.machines import Machine
from rebut.model.chart import Chart, Instance, State, Transition
from rebut.model.marks import qualified
from rebut.render.subjects import Subject
from rebut.report.witnesses import Trace, TraceStep

Leaves = dict[Instance, frozenset[State]]


@dataclass(frozen=True)
class Frame:
    """A step, with the innermost states that are active after it."""

    step: TraceStep
    taken: tuple[tuple[Instance, Transition], ...]
    leaves: Leaves

    @property
    def movers(self) -> list[Instance]:
        return list(dict.fromkeys(instance for instance, _ in self.taken))


@dataclass(frozen=True)
class Run:
    """`values` are those at the start, as far as they are known."""

    chart: Chart
    start: Leaves
    values: dict[str, Any]
    frames: tuple[Frame, ...]

    @property
    def first_states(self) -> tuple[str, ...]:
        return tuple(
            qualified(instance.name, state.shown)
            for instance in self.cast or self.chart.instances
            for state in instance.root.descendants()
            if state in self.start[instance]
        )

    @property
    def cast(self) -> list[Instance]:
        """The instances that take a step, in the order declared."""
        moved = {instance for frame in self.frames for instance in frame.movers}
        return [instance for instance in self.chart.instances if instance in moved]


def run_of(trace: Trace, subject: Subject, claim: str, elements: Iterable[str] = ()) -> Run | None:
    """None unless exactly one machine fits: no picture is better than that of another machine."""
    machines = subject.design.machines.all if subject.design else ()
    named = [one for one in machines if any(f"{e}.".startswith(f"{one.name}.") for e in elements)]
    claiming = [one for one in machines if any(stated.id == claim for stated in one.claims)]
    runs = [run for machine in claiming or named or machines if (run := _followed(trace, machine))]
    return runs[0] if len(runs) == 1 else None


def _followed(trace: Trace, machine: Machine) -> Run | None:
    chart = machine.chart
    starts = [after for _, after, _ in islice(interpreter.initial(machine.system), 2)]
    if not starts or starts[0] is None:
        return None
    active = chart.active_leaves(starts[0])
    start = {one: frozenset(leaf for owner, leaf in active if owner is one) for one in chart.instances}
    follower = _Follower(machine, start)
    frames = [follower.follow(step) for step in trace.steps]
    if None in frames:
        return None
    parts = (part for name, value in chart.variables.items() for part in pieces(name, value))
    known = {name: read(value, starts[0]) for name, value in parts} if len(starts) == 1 else {}
    return Run(chart, start, known, tuple(filter(None, frames)))


class _Follower:
    def __init__(self, machine: Machine, leaves: Leaves) -> None:
        self._leaves = leaves
        self._silent = {step.name for step in machine.system.steps}  # time, a loss, a timer that lapses
        self._transitions: dict[str, list[tuple[Instance, Transition]]] = {}
        self._states: dict[str, tuple[Instance, State]] = {}
        for instance in machine.chart.instances:
            for transition in instance.transitions:
                self._transitions.setdefault(str(transition.mark), []).append((instance, transition))
            for state in instance.root.descendants():
                self._states[qualified(instance.name, state.shown)] = instance, state

    def follow(self, step: TraceStep) -> Frame | None:
        """None if the machine has no such step from where the run is."""
        taken = [self._enabled(name) for name in self._names(step.step)]
        if None in taken and (len(taken) > 1 or step.step not in self._silent):
            return None
        fired = tuple(filter(None, taken))
        is_only_logged = any(one.targets for _, one in fired) and not (step.state or step.error)
        if is_only_logged or not self._states.keys() >= set(step.state):
            return None
        entered = [self._states[name] for name in step.state]
        self._leaves = self._leaves | {
            instance: frozenset(state for owner, state in entered if owner is instance)
            for instance, _ in entered
        }
        return Frame(step, fired, self._leaves)

    def _names(self, joined: str) -> Iterator[str]:
        """A comma may also stand between arguments, or in a quoted name."""
        parts = joined.split(", ")
        while parts:
            lengths = range(len(parts), 0, -1)
            length = next((n for n in lengths if ", ".join(parts[:n]) in self._transitions), len(parts))
            yield ", ".join(parts[:length])
            del parts[:length]

    def _enabled(self, name: str) -> tuple[Instance, Transition] | None:
        for instance, transition in self._transitions.get(name, ()):
            source = transition.source
            if source is instance.root or any(source.contains(leaf) for leaf in self._leaves[instance]):
                return instance, transition
        return None
