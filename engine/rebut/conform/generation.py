"""`simulate --generate`: seeded runs that between them take every transition."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from random import Random

from rebut.conform.runs import Run, Stride, Walker
from rebut.conform.stepping import CutShort, Point, Stepper
from rebut.explore.limits import Limits
from rebut.lang.machines import Machine
from rebut.model.chart import Transition
from rebut.model.marks import Fired
from rebut.model.system import StepKind
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.simulations import SimulationReport
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted, did_you_mean, listing

FORMATS = ("scenarios", "itf")
MOST_RUNS = 100_000
WANDER = 20  # steps of a run that has nothing left to cover
MOST_TICKS = 1000
NEARBY = 5000  # strides tried in mid-run, before a new run looks further

Target = tuple[str, tuple[str, ...], str]
"""A transition as it is written, from one of its sources and on one of its triggers."""


def generate_runs(machine: Machine, count: int, seed: int, format_: str, limits: Limits) -> SimulationReport:
    if format_ not in FORMATS:
        raise Refusal.of(
            "input.argument", f"There is no format `{format_}`.", fix=did_you_mean(format_, FORMATS)
        )
    generator = Generator(Walker(Stepper(machine, limits)), seed)
    runs = generator.runs(count)
    named = {f"run-{number:0{len(str(count))}}": run for number, run in enumerate(runs, 1)}
    write = generator.walker.itf if format_ == "itf" else generator.walker.scenario
    findings = [*_caveats(generator.walker.stepper, named)]
    if missed := generator.unexercised:
        findings.append(Finding.of("simulate.unexercised", f"No run takes {listing(missed)}."))
    if generator.stopped:
        findings.append(Finding.of("simulate.undecided", f"Generation stopped at {generator.stopped}."))
    total = len({transition.element for transition in machine.chart.transitions})
    taken = f"{total - len(missed):,} of {counted(total, 'transition')} taken"
    return SimulationReport(
        verdict=Verdict.PASS if len(runs) == count else Verdict.INCONCLUSIVE,
        summary=f"{taken}, in {counted(len(runs), 'run')}.",
        findings=tuple(findings),
        runs=tuple(write(name, run) for name, run in named.items()),
        unexercised=missed,
    )


def _caveats(stepper: Stepper, runs: dict[str, Run]) -> Iterator[Finding]:
    ends = {name: run.end for name, run in runs.items()}
    for broken in sorted({end.broken for end in ends.values()} - {0}):
        claim = stepper.monitors[broken - 1].claim
        names = listing(name for name, end in ends.items() if end.broken == broken)
        message = f"{claim.id} is broken in {names}: no other way to some transition was found."
        yield Finding.of("simulate.claim_broken", message, invariant=claim.id, location=str(claim.span))
    if doubtful := [name for name, end in ends.items() if end.doubt]:
        yield Finding.of("simulate.undecided", f"An unknown must go one way in {listing(doubtful)}.")


class Generator:
    """A run breaks a claim or rests on an unknown only where no other is found to some transition."""

    def __init__(self, walker: Walker, seed: int) -> None:
        self.walker, self.stopped = walker, ""
        self._random = Random(seed)
        self._by_mark: dict[Fired, list[Transition]] = defaultdict(list)
        for transition in walker.chart.transitions:
            self._by_mark[transition.mark].append(transition)
        self._left = {_target(transition) for transition in walker.chart.transitions}

    @property
    def unexercised(self) -> tuple[str, ...]:
        return tuple(sorted({element for element, _, _ in self._left}))

    def runs(self, count: int) -> list[Run]:
        if not 1 <= count <= MOST_RUNS:
            raise Refusal.of("input.argument", f"The number of runs must be from 1 to {MOST_RUNS:,}.")
        runs: list[Run] = []
        try:
            if not (openings := self.walker.openings()):
                raise CutShort("a start that never comes to rest")
            for clean in (True, False):
                while len(runs) < count and (run := self._covering(openings, clean)):
                    runs.append(run)
            while len(runs) < count:
                runs.append(self._wandering(openings))
        except CutShort as cut:
            self.stopped = str(cut)
        return runs

    def _covering(self, openings: list[Run], clean: bool) -> Run | None:
        """Goes from one transition that is still to be taken to the next."""
        starts = self._random.sample(openings, len(openings))
        run = self._nearest(starts, clean, self.walker.stepper.most_points)
        while run:
            self._take(run)
            if not (longer := self._nearest([run], clean, NEARBY)):
                return run
            run = longer
        return None

    def _nearest(self, sources: list[Run], clean: bool, most: int) -> Run | None:
        """One that ends the run will do only if there is no other."""
        if not self._left:
            return None
        found: list[Run] = []
        last_resort = None
        keep = _is_clean if clean else lambda _: True
        sources = [run for run in sources if keep(run.end)]
        for run in islice(chain(sources, self.walker.runs(sources, keep)), most):
            if found and run.length > found[0].length:
                break
            if self._news(run.last):
                if self.walker.strides(run.end):
                    found.append(run)
                last_resort = last_resort or run
        return self._random.choice(found) if found else last_resort

    def _wandering(self, openings: list[Run]) -> Run:
        run = self._random.choice([one for one in openings if _is_clean(one.end)] or openings)
        steps = 0
        while steps < WANDER and run.length < MOST_TICKS:
            self.walker.stepper.pulse()
            if not (onward := [one for one in self.walker.strides(run.end) if _is_clean(one.target)]):
                break
            run = run.then(self._random.choice(onward))
            steps += run.last.edges[0].step.kind is not StepKind.TIME
        self._take(run)
        return run

    def _take(self, run: Run) -> None:
        for stride in run.strides:
            self._left -= self._news(stride)

    def _news(self, stride: Stride) -> set[Target]:
        return self._left & {
            _target(one)
            for edge in stride.edges
            for mark in edge.move.label.fired
            for one in self._by_mark[mark]
            if one.trigger == edge.step.signal and one.source.is_active(edge.move.before)
        }


def _target(transition: Transition) -> Target:
    return transition.element, transition.source.path, transition.trigger.name if transition.trigger else ""


def _is_clean(point: Point) -> bool:
    return not (point.broken or point.doubt)
