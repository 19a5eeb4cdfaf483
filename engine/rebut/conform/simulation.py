"""`simulate --events`: what a machine does on a list of inputs.

The inputs drive it. Whatever is urgent follows at once, timers fire only while a duration passes, and an own
step is taken only if it is named or if the next input could not be taken without it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import gcd
from typing import Any

from rebut.conform import rulings
from rebut.conform.logs.times import MILLISECOND, duration
from rebut.conform.names import Names, UnknownName
from rebut.conform.stepping import CutShort, Edge, Point, Spread, Stepper
from rebut.conform.wanted import Wanted
from rebut.explore.limits import Limits
from rebut.explore.traces import changes, read, tell_step
from rebut.lang.machines import Machine, check_machines
from rebut.model.design import Design
from rebut.model.system import StepKind
from rebut.report.findings import Finding, worst_first
from rebut.report.refusals import Refusal, each
from rebut.report.reports import has_errors
from rebut.report.simulations import SimulatedStep, SimulationReport, Start
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Configuration
from rebut.report.wording import counted, did_you_mean

MOST_INPUTS = 100_000
MOST_ALTERNATIVES = 3
MOST_PENDING = 8


@dataclass(frozen=True)
class _Outcome:
    """Where one input led from an `earlier` outcome. The last edge halted if the run ended in an error."""

    point: Point
    earlier: "_Outcome | None" = None
    via: tuple[Edge, ...] = ()
    edges: tuple[Edge, ...] = ()
    ignored: str = ""

    @property
    def halted(self) -> bool:
        return bool(self.edges) and self.edges[-1].target is None


def simulate_events(
    design: Design, machine: Machine, inputs: Sequence[str], limits: Limits
) -> SimulationReport:
    if len(inputs) > MOST_INPUTS:
        raise Refusal.of("input.limit", f"`events` is past the limit of {MOST_INPUTS:,} inputs.")
    waits = [one for one in each(partial(_meaning, machine, Names(machine)), inputs) if isinstance(one, int)]
    if (tick := gcd(machine.chart.tick, *waits)) != machine.chart.tick:
        machine = check_machines(design, tick).one(machine.name)
    return _Simulation(Stepper(machine, limits)).run(inputs)


def _meaning(machine: Machine, names: Names, text: str) -> Wanted | int:
    """The steps that an input names, or the milliseconds that it lets pass."""
    try:
        return names.action(text)
    except UnknownName as error:
        if (nanoseconds := duration(text)) is not None and nanoseconds >= 0:
            return nanoseconds // MILLISECOND
        if not machine.chart.span.file.lower().endswith((".rebut", "<source>")):
            return Wanted()  # other formats declare no events, so any name is one
        raise Refusal.of("input.argument", error.message, fix=error.fix) from None


class _Simulation:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._chart, self._names = stepper, stepper.chart, Names(stepper.machine)
        self._findings: dict[str, Finding] = {}

    def run(self, inputs: Sequence[str]) -> SimulationReport:
        rounds: list[list[_Outcome]] = []
        initial, steps = None, list[SimulatedStep]()
        try:
            try:
                self._play(inputs, rounds)
            finally:
                initial, steps = self._tell(inputs, rounds)
        except CutShort as cut:
            self._note("simulate.undecided", f"The run stopped at {cut}.")
        findings = worst_first(self._findings.values())
        sure = "simulate.undecided" not in self._findings
        verdict = Verdict.FAIL if has_errors(findings) else Verdict.PASS if sure else Verdict.INCONCLUSIVE
        summary = _summary(initial, steps, findings)
        return SimulationReport(
            verdict=verdict, summary=summary, findings=findings, initial=initial, steps=tuple(steps)
        )

    def _play(self, inputs: Sequence[str], rounds: list[list[_Outcome]]) -> None:
        starts = self._stepper.starts()
        for _, edge in starts.halts:
            self._note_halt(edge)
        if not starts.parents:
            self._note("simulate.undecided", "The machine has no configuration to start in.")
            return
        rounds.append(
            self._distinct(one for point in starts.parents for one in self._settle(_Outcome(point)))
        )
        for text in inputs:
            if not (going := [one for one in rounds[-1] if not one.halted]):
                return
            meaning = _meaning(self._stepper.machine, self._names, text)
            take = (
                partial(self._wait, meaning)
                if isinstance(meaning, int)
                else partial(self._take, text, meaning)
            )
            rounds.append(self._distinct(outcome for earlier in going for outcome in take(earlier)))

    def _distinct(self, outcomes: Iterable[_Outcome]) -> list[_Outcome]:
        """The surest first."""
        found: dict[tuple[Point, bool], _Outcome] = {}
        for outcome in outcomes:
            found.setdefault((outcome.point, outcome.halted), outcome)
            if len(found) > self._stepper.most_points:
                raise CutShort(f"the limit of {self._stepper.most_points:,} outcomes")
        return sorted(found.values(), key=lambda one: (one.halted, bool(one.point.doubt), bool(one.ignored)))

    def _take(self, text: str, wanted: Wanted, earlier: _Outcome) -> Iterator[_Outcome]:
        """Takes the input after as few own steps as will do. Time counts among them if it names a timer."""
        timed = any(one.timer and not one.trigger for one in wanted.transitions)
        kinds = (StepKind.OWN, StepKind.TIME) if timed else (StepKind.OWN,)
        stepper, spread = self._stepper, Spread({earlier.point: None})
        onward = lambda point: (edge for edge in stepper.edges(point) if edge.step.kind in kinds)  # noqa: E731
        fewest, doubt = None, ""
        for point in stepper.explore(spread, onward) if wanted.transitions or wanted.fault else ():
            via = tuple(spread.path(point)[1])
            if fewest is not None and len(via) > fewest:
                break
            for edge in (edge for edge in stepper.edges(point) if wanted.matches(edge.move)):
                target = edge.leads(point) if edge.target else point
                yield from self._settle(_Outcome(target, earlier, via, (edge,)))
                if edge.move.label.doubts or any(one.move.label.doubts for one in via):
                    doubt = doubt or target.doubt or "an unknown"
                else:
                    fewest = len(via)
        if fewest is None:
            why = (
                rulings.not_taken(self._chart, text, wanted, [earlier.point]).reason
                if wanted != Wanted()
                else ""
            )
            point = earlier.point._replace(doubt=earlier.point.doubt or doubt)
            yield _Outcome(point, earlier, ignored=why or self._unheard_of(text))

    def _unheard_of(self, text: str) -> str:
        return f"No transition takes `{text}`. {did_you_mean(text, self._names.actions)}".strip()

    def _wait(self, milliseconds: int, earlier: _Outcome) -> Iterator[_Outcome]:
        stepper, ticks = self._stepper, milliseconds // self._chart.tick

        def onward(point: Point) -> list[Edge]:
            forced = [edge for edge in stepper.edges(point) if edge.is_urgent or edge.step.timer]
            return [*forced, *stepper.waits(point, ticks - point.spent, forced)]

        spread = stepper.spread([earlier.point], onward)
        for point in spread.parents:
            if point.spent == ticks and not stepper.is_due(point) and (rest := stepper.at_rest(point)):
                yield _Outcome(rest._replace(spent=0), earlier, (), tuple(spread.path(point)[1]))
        for point, edge in spread.halts:
            yield _Outcome(point._replace(spent=0), earlier, (), (*spread.path(point)[1], edge))

    def _settle(self, outcome: _Outcome) -> Iterator[_Outcome]:
        if outcome.halted:
            yield outcome
            return
        spread = self._stepper.spread([outcome.point], self._stepper.urgent_edges)
        resting = [(point, rest) for point in spread.parents if (rest := self._stepper.at_rest(point))]
        if not (resting or spread.halts):
            raise CutShort("urgent steps that never come to rest")
        for point, rest in resting:
            yield replace(outcome, point=rest, edges=(*outcome.edges, *spread.path(point)[1]))
        for point, edge in spread.halts:
            yield replace(outcome, point=point, edges=(*outcome.edges, *spread.path(point)[1], edge))

    def _tell(
        self, inputs: Sequence[str], rounds: list[list[_Outcome]]
    ) -> tuple[Start | None, list[SimulatedStep]]:
        """One whole run, with at each step the other outcomes of the inputs so far."""
        if rounds and not rounds[-1]:
            self._note("simulate.undecided", "Time cannot pass, because a timer that is due never gives way.")
            rounds.pop()
        if not rounds:
            return None, []
        run = [rounds[-1][0]]
        while run[-1].earlier:
            run.append(run[-1].earlier)
        first, *later = reversed(run)
        values = {name: read(one, first.point.configuration) for name, one in self._chart.variables.items()}
        start = Start(**self._moment(first, rounds[0], "the start"), values=values)
        told = zip(inputs, later, rounds[1:], strict=False)
        return start, [self._step(number, *one) for number, one in enumerate(told, 1)]

    def _step(self, number: int, text: str, outcome: _Outcome, rivals: list[_Outcome]) -> SimulatedStep:
        assert outcome.earlier
        return SimulatedStep(
            **self._moment(outcome, rivals, f"step {number}, `{text}`"),
            step=text,
            via=_fired(outcome.via),
            fired=_fired(outcome.edges),
            changed=changes(self._chart, outcome.earlier.point.configuration, outcome.point.configuration),
            ignored=outcome.ignored,
            error=tell_step(self._chart, outcome.edges[-1].move).error if outcome.halted else "",
        )

    def _moment(self, outcome: _Outcome, rivals: list[_Outcome], place: str) -> dict[str, Any]:
        chart, here = self._chart, outcome.point.configuration
        others: dict[str, Configuration] = {}
        for rival in rivals:
            self._note_burden(rival, place)
            there = rival.point.configuration
            other = Configuration(state=chart.state_names(there), values=changes(chart, here, there))
            if not rival.halted and (other.values or other.state != chart.state_names(here)):
                others.setdefault(repr(other), other)
        if others:
            self._note(
                "simulate.several_outcomes", f"From {place}, the outcome is not unique. One run is shown."
            )
        edges = [edge for one in rivals for edge in (*one.via, *one.edges)]
        own = (edge for edge in self._stepper.edges(outcome.point) if edge.step.kind is StepKind.OWN)
        return {
            "state": chart.state_names(here),
            "unknown": tuple(
                dict.fromkeys(d.text for edge in edges for d in edge.move.label.doubts if d.text)
            ),
            "pending": () if outcome.halted else tuple(dict.fromkeys(_fired(own)))[:MOST_PENDING],
            "outcomes": len(others) + 1 if others else None,
            "alternatives": tuple(others.values())[:MOST_ALTERNATIVES],
        }

    def _note_burden(self, outcome: _Outcome, place: str) -> None:
        if outcome.halted:
            self._note_halt(outcome.edges[-1])
        edges = (*outcome.via, *outcome.edges)
        if doubt := outcome.point.doubt or next(
            (e.target.doubt for e in edges if e.target and e.target.doubt), ""
        ):
            self._note("simulate.undecided", f"From {place}, the outcome rests on {doubt}.")
        if outcome.point.broken:
            claim = self._stepper.monitors[outcome.point.broken - 1].claim
            message = f"At {place}, a run breaks {claim.id}: {rulings.breach(self._stepper, outcome.point)}."
            details = {"invariant": claim.id, "elements": (claim.element,), "location": str(claim.span)}
            self._note("simulate.claim_broken", message, **details)

    def _note_halt(self, edge: Edge) -> None:
        ruling = rulings.halted(self._chart, edge)
        code = "machine.range" if ruling.verdict.fails else "simulate.undecided"
        self._note(code, ruling.reason, location=ruling.location)

    def _note(self, code: str, message: str, **details: Any) -> None:
        self._findings.setdefault(code, Finding.of(code, message, **details))


def _fired(edges: Iterable[Edge]) -> tuple[str, ...]:
    return tuple(str(mark) for edge in edges for mark in edge.move.label.fired)


def _summary(initial: Start | None, steps: Sequence[SimulatedStep], findings: Sequence[Finding]) -> str:
    if initial is None:
        return findings[0].message
    last, ignored = steps[-1] if steps else initial, sum(bool(step.ignored) for step in steps)
    taken = counted(len(steps), "input") + (f" ({ignored} ignored)" if ignored else "")
    where = f"the state is {', '.join(last.state)}" if last.state else "the run ends"
    among = f", in one of {last.outcomes:,} outcomes" if last.outcomes else ""
    return " ".join([f"After {taken} {where}{among}.", *(one.message for one in findings[:1])])
