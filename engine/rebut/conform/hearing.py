"""Takes whole traces, or the events of many at once, to the judge that suits their clock."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import gcd

from rebut.conform.judging import Belief, Judge, Window
from rebut.conform.logs.times import MILLISECOND
from rebut.conform.rulings import Ruling
from rebut.conform.traces import Case, Setup, Sighting
from rebut.model.marks import Fired
from rebut.report.conformance import TraceVerdict


@dataclass(slots=True)
class Progress:
    """All that is kept of an open trace. `ruling` is the worst so far, and `step` where it fell."""

    belief: Belief
    length: int = 0
    ruling: Ruling | None = None
    step: int | None = None
    matched: int | None = None

    def note(self, ruling: Ruling, step: int | None) -> None:
        """`step` counts from 1. The setup is step 0, and a ruling on the whole trace has none."""
        if self.matched is None and step is not None:
            self.matched = max(step - 1, 0)
        if self.ruling is None or ruling.verdict.precedes(self.ruling.verdict):
            self.ruling, self.step = ruling, step


class Hearing:
    def __init__(self, judge_at: Callable[[int], Judge], resolution: int) -> None:
        """`judge_at(n)` has a tick that divides n milliseconds. Times are rounded down to `resolution`."""
        self._judge_at = judge_at
        self.judge = judge_at(0)
        self._tick = self.judge.stepper.chart.tick
        self._resolution = resolution
        self._judges = {self._tick: self.judge}
        self.minds_time = self.judge.stepper.minds_time

    @property
    def fired(self) -> set[Fired]:
        return {mark for judge in self._judges.values() for mark in judge.exercise.fired}

    def hear(self, case: Case) -> Progress:
        judge, windows = self._timed(case) if self.minds_time and case.times else (self.judge, None)
        progress = self.open(case.setup, judge)
        belief, advance = progress.belief, judge.advance
        for number, sighting in enumerate(case.steps, 1):
            if windows:
                belief = advance(belief, sighting, windows[number - 1])
            else:
                belief = belief.after.get(sighting) or advance(belief, sighting)
            if belief.ruling:
                progress.note(belief.ruling, number)
        progress.belief, progress.length = belief, len(case.steps)
        return self.close(progress, judge)

    def open(self, setup: Setup = None, judge: Judge | None = None) -> Progress:
        progress = Progress((judge or self.judge).open(setup))
        if progress.belief.ruling:
            progress.note(progress.belief.ruling, 0)
        return progress

    def step(self, progress: Progress, sighting: Sighting) -> None:
        belief = progress.belief
        progress.belief = belief = belief.after.get(sighting) or self.judge.advance(belief, sighting)
        progress.length += 1
        if belief.ruling:
            progress.note(belief.ruling, progress.length)

    def close(self, progress: Progress, judge: Judge | None = None) -> Progress:
        ending = (judge or self.judge).close(progress.belief)
        progress.note(ending, None)
        if progress.matched is None and ending.verdict is TraceVerdict.FORBIDDEN:
            progress.matched = progress.length
        return progress

    def _timed(self, case: Case) -> tuple[Judge, list[Window | None]]:
        """The coarsest clock on which every logged time falls exactly."""
        origin = 0 if case.from_start else next((time for time in case.times if time is not None), 0)
        unit = self._resolution * MILLISECOND
        times = [None if time is None else (time - origin) // unit * self._resolution for time in case.times]
        tick = gcd(self._tick, *filter(None, times))
        if tick not in self._judges:
            self._judges[tick] = self._judge_at(tick)
        ticks = [None if time is None else time // tick for time in times]
        return self._judges[tick], list(_windows(ticks, 0 if case.from_start else None))


def _windows(ticks: Sequence[int | None], last: int | None) -> Iterator[Window | None]:
    """A step with no time of its own lies between those around it."""
    untimed = 0
    for now in ticks:
        if now is None:
            untimed += 1
            continue
        yield from [None if last is None else Window(now - last, False)] * untimed
        yield None if last is None else Window(now - last, True)
        last, untimed = now, 0
    yield from [None] * untimed
