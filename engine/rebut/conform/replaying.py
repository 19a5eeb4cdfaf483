"""Drives an implementation along runs of its design, and compares the two after every step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any, Protocol

from rebut.conform.data import spelled
from rebut.conform.judging import Judge, Window
from rebut.conform.logs.times import duration
from rebut.conform.names import UnknownName
from rebut.conform.runs import Run, Step, Walker
from rebut.conform.traces import Sighting
from rebut.explore.traces import tell
from rebut.model.system import Configuration, StepKind
from rebut.report.refusals import Refusal
from rebut.report.witnesses import Trace, TraceStep

MOST_SHORTER = 500  # runs tried in search of a shorter divergence


class Adapter(Protocol):
    """A fresh implementation. If it has `close()`, that is called when its run is over."""

    def perform(self, step: Step, /) -> object: ...

    def observe(self) -> Mapping[str, Any]:
        """`state` and any of the design's variables, as JSON data. What is left out is not compared."""


@dataclass(frozen=True)
class Mismatch:
    """The last of `steps` went wrong. With no steps, the start did."""

    steps: tuple[Step, ...]
    strides: int
    complaint: str
    error: Exception | None = None

    def __str__(self) -> str:
        lines = [f"  {number}. {step}" for number, step in enumerate(self.steps, 1)]
        place = "after these steps:" if lines else "at the start:"
        return "\n".join([f"The implementation leaves the design {place}", *lines, self.complaint])


class Replayer:
    def __init__(self, walker: Walker, start: Callable[..., Adapter]) -> None:
        self._walker, self._start = walker, start
        self._judge = Judge(walker.stepper, closed_world=True, complete=False, hides_steps=False)

    def shortest(self, runs: Sequence[Run]) -> Mismatch | None:
        """Once a run has diverged, every shorter way to take a step gets a turn."""
        found = min(filter(None, map(self.replay, runs)), key=lambda one: len(one.steps), default=None)
        if found is None:
            return None
        every = self._walker.runs(self._walker.openings(), lambda point: not point.doubt)
        shorter = islice(takewhile(lambda run: run.length < found.strides, every), MOST_SHORTER)
        briefer = (one for one in map(self.replay, shorter) if one and len(one.steps) < len(found.steps))
        return next(briefer, found)

    def replay(self, run: Run) -> Mismatch | None:
        setup, done = self._walker.setup(run), list[Step]()
        sightings: list[Sighting] = []
        with ExitStack() as stack:
            adapter = self._start(setup) if setup else self._start()
            stack.callback(getattr(adapter, "close", lambda: None))
            for step, expected in [
                (Step(""), run.strides[0].target.configuration),
                *self._walker.script(run),
            ]:
                if step.action:
                    done.append(step)
                    try:
                        adapter.perform(step)
                    except Exception as error:
                        return Mismatch(tuple(done), run.length, f"It raised {error!r}.", error)
                sightings.append(Sighting(step.action, step.instance, step.args, dict(adapter.observe())))
                if differences := list(self._differences(sightings[-1].observations, expected)):
                    if self._is_another_run(setup, sightings, done):
                        return None
                    return Mismatch(tuple(done), run.length, "\n".join(differences))
        return None

    def _differences(self, observed: dict[str, Any], expected: Configuration) -> Iterator[str]:
        if not observed:
            raise Refusal.of("input.argument", "The adapter observes nothing, so nothing could differ.")
        for name, data in observed.items():
            try:
                given = list(self._walker.names.expectations(name, data, ""))
            except UnknownName as error:
                raise Refusal.of("input.argument", error.message, fix=error.fix) from None
            for one in given:
                if not one.holds(expected):
                    wanted = one.actual(self._walker.chart, expected)
                    yield f"`{name}` is {spelled(one.data)}, where the design has {wanted}."

    def _is_another_run(self, setup: dict[str, Any], sightings: list[Sighting], done: list[Step]) -> bool:
        """Where the design leaves a choice, the implementation may make the other."""
        belief, tick, last = self._judge.open(setup), self._walker.chart.tick, 0
        for sighting, at in zip(sightings, [0, *(step.at for step in done)], strict=True):
            now = round((at or 0) * 1000) // tick
            belief = self._judge.advance(belief, sighting, Window(now - last, True))
            if belief.ruling:
                return False
            last = now
        return True


def run_of(walker: Walker, witness: Trace) -> Run:
    """The run that a witness tells, taken on to a moment of rest, without a step that ends in an error."""
    wanted = tuple(step for step in witness.steps if not step.error)
    runs = walker.openings()
    for run in runs:
        moves = [edge.move for stride in run.strides for edge in stride.edges]
        told = tell(walker.chart, run.strides[0].source.configuration, moves)
        shared = min(len(told.steps), len(wanted))
        if told.initial != witness.initial:
            continue
        if told.steps[:shared] == wanted[:shared]:
            if shared == len(wanted):
                return run
        elif not _is_still_waiting(told, wanted, bool(moves) and moves[-1].label.step.kind is StepKind.TIME):
            continue
        runs += map(run.then, walker.strides(run.end))
    raise Refusal.of(
        "input.argument", "The witness is not a run of this design.", fix="Check the design again."
    )


def _is_still_waiting(told: Trace, wanted: Sequence[TraceStep], waiting: bool) -> bool:
    """A witness tells ticks that follow one another as one step."""
    if not waiting or len(told.steps) > len(wanted):
        return False
    *before, last = told.steps
    goal = wanted[len(before)]
    sooner = (duration(last.elapsed) or 0) < (duration(goal.elapsed) or 0)
    return sooner and before == list(wanted[: len(before)])
