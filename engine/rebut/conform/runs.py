"""Runs of a machine from one moment of rest to the next, and how they are written as scenarios."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from rebut.conform.logs import itf
from rebut.conform.names import STATE, Names
from rebut.conform.stepping import EDGES_KEPT, Edge, Point, Stepper
from rebut.explore.traces import read, ticks_passed
from rebut.model.marks import qualified
from rebut.model.system import Configuration, StepKind
from rebut.model.terms import Slot


class Stride(NamedTuple):
    """One step and all that is urgent after it. The first of a run has only what is urgent at the start."""

    source: Point
    edges: tuple[Edge, ...]
    target: Point


@dataclass(frozen=True, eq=False, slots=True)
class Run:
    """Runs share their beginnings. `length` does not count the first stride."""

    last: Stride
    before: "Run | None" = None
    length: int = 0

    @property
    def end(self) -> Point:
        return self.last.target

    @property
    def strides(self) -> list[Stride]:
        run, strides = self, [self.last]
        while run.before:
            run = run.before
            strides.append(run.last)
        return strides[::-1]

    def then(self, stride: Stride) -> "Run":
        return Run(stride, self, self.length + 1)


@dataclass(frozen=True)
class Step:
    """What an implementation is to do next. `at` is in seconds since the start, if the design has timers."""

    action: str
    instance: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    at: float | None = None

    def __str__(self) -> str:
        args = ", ".join(f"{name}={json.dumps(value)}" for name, value in self.args.items())
        when = "" if self.at is None else f" at {self.at}s"
        return qualified(self.instance, self.action) + (f"({args})" if args else "") + when


class Walker:
    def __init__(self, stepper: Stepper) -> None:
        self.stepper, self.chart, self.names = stepper, stepper.chart, Names(stepper.machine)
        self.strides = lru_cache(EDGES_KEPT)(self._find_strides)

    def openings(self) -> list[Run]:
        return [
            Run(one) for point in self.stepper.starts().parents for one in self._settled(point, (), point)
        ]

    def _find_strides(self, point: Point) -> list[Stride]:
        edges = (edge for edge in self.stepper.edges(point) if edge.target and not edge.is_urgent)
        return [one for edge in edges for one in self._settled(point, (edge,), edge.leads(point))]

    def _settled(self, source: Point, edges: tuple[Edge, ...], arrival: Point) -> Iterator[Stride]:
        spread = self.stepper.spread([arrival], self.stepper.urgent_edges)
        for point in spread.parents:
            if rest := self.stepper.at_rest(point):
                yield Stride(source, (*edges, *spread.path(point)[1]), rest)

    def runs(self, sources: Iterable[Run], keep: Callable[[Point], bool]) -> Iterator[Run]:
        """Breadth first, each stride that can follow the sources, after a shortest way to it."""
        queue = list(sources)
        seen = {run.end for run in queue}
        for run in queue:
            self.stepper.pulse()
            for stride in (one for one in self.strides(run.end) if keep(one.target)):
                yield (longer := run.then(stride))
                if stride.target not in seen:
                    seen.add(stride.target)
                    queue.append(longer)

    def script(self, run: Run) -> Iterator[tuple[Step, Configuration]]:
        """The steps that a log would show, each with the configuration after it. Time shows only in `at`."""
        ticks = 0
        for stride in run.strides[1:]:
            edge = stride.edges[0]
            if edge.step.kind is StepKind.TIME:
                ticks += ticks_passed(self.chart, edge.move)
            elif named := _named(edge):
                name, instance, arguments = named
                args = dict(
                    zip(self.names.parameters(qualified(instance, name)), map(_data, arguments), strict=False)
                )
                seconds, rest = divmod(ticks * self.chart.tick, 1000)
                at = (seconds + rest / 1000 if rest else seconds) if self.stepper.timers else None
                yield Step(name, instance, args, at), stride.target.configuration

    def setup(self, run: Run) -> dict[str, Any]:
        """The values that the design leaves open at the start."""
        start = run.strides[0].source.configuration
        return {name: read(self.chart.variables[name], start) for name in sorted(self.chart.open_at_start)}

    def observations(self, configuration: Configuration) -> dict[str, Any]:
        states = self.chart.state_names(configuration)
        values = {name: read(value, configuration) for name, value in self.chart.variables.items()}
        return ({STATE: states[0] if len(states) == 1 else list(states)} if states else {}) | values

    def scenario(self, name: str, run: Run) -> dict[str, Any]:
        trace = [
            {key: value for key, value in vars(step).items() if value not in ("", {}, None)}
            | {"observations": self.observations(after)}
            for step, after in self.script(run)
        ]
        return {"id": name, **({"setup": setup} if (setup := self.setup(run)) else {}), "trace": trace}

    def itf(self, name: str, run: Run) -> dict[str, Any]:
        steps = [(Step("init"), run.strides[0].target.configuration), *self.script(run)]
        return itf.document(name, [self._itf_state(step, after) for step, after in steps])

    def _itf_state(self, step: Step, configuration: Configuration) -> dict[str, Any]:
        state: dict[str, Any] = {}
        if states := self.chart.state_names(configuration):
            state[STATE] = {"#set": list(states)} if self._has_regions else states[0]
        for name, value in self.chart.variables.items():
            cells = tuple(configuration[cell.index] for cell in value.cells if isinstance(cell, Slot))
            state[name] = itf.encoded(value.type, cells)
        picks = {name: itf.picked(step.args.get(name)) for name in self.names.all_parameters}
        return state | {itf.ACTION: qualified(step.instance, step.action), itf.PICKS: picks}

    @property
    def _has_regions(self) -> bool:
        instances = self.chart.instances
        return len(instances) > 1 or any(state.parallel for state in instances[0].root.descendants())


def _named(edge: Edge) -> tuple[str, str, tuple[str, ...]] | None:
    """The name, instance and arguments by which a log shows a step. A timer that lapses has none."""
    step, fired = edge.step, edge.move.label.fired
    if step.signal and (step.kind is StepKind.EVENT or step.fault == step.signal.family):
        return step.signal.name, step.signal.owner, step.signal.arguments
    if step.fault:
        return step.fault, "", ()
    return (fired[0].transition, fired[0].instance, fired[0].arguments) if fired else None


def _data(argument: str) -> Any:
    with suppress(ValueError):
        return None if argument == "none" else json.loads(argument)
    return argument
