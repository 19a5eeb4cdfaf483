"""Runs, replayed on the interpreter and told in the design's own names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, NamedTuple

from rebut.explore import interpreter
from rebut.explore.space import NOWHERE, Space
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.chart import Chart
from rebut.model.marks import qualified
from rebut.model.spelling import spell_duration
from rebut.model.system import Configuration, Label, Step, StepKind, TransitionSystem
from rebut.model.values import Value
from rebut.report import witnesses
from rebut.report.witnesses import Trace, TraceStep


class Hop(NamedTuple):
    """Without a label, it is the first step that gets to the target."""

    label: Label | None
    target: int


@dataclass(frozen=True)
class Run:
    """A way through a space. A lasso goes on by repeating `hops[loop_from:]`."""

    start: int
    hops: tuple[Hop, ...] = ()
    loop_from: int | None = None

    @property
    def end(self) -> int:
        """The last configuration. A step that halts leads to none."""
        return next((hop.target for hop in reversed(self.hops) if hop.target != NOWHERE), self.start)

    def then(self, *hops: Hop) -> "Run":
        return replace(self, hops=self.hops + hops)


class Move(NamedTuple):
    before: Configuration
    label: Label
    after: Configuration | None
    choices: tuple[int, ...] = ()


class Course(NamedTuple):
    """A run that the interpreter has taken."""

    start: Configuration
    moves: list[Move]
    loop_from: int | None = None


def replay(space: Space, run: Run) -> list[Move]:
    """Takes each step again on the interpreter, so that no engine can publish an edge that does not exist."""
    moves, here = [], space.configurations[run.start]
    for wanted, target in run.hops:
        there = None if target == NOWHERE else space.configurations[target]
        offered = moves_from(space.system, here, wanted.step if wanted else None)
        moves.append(first_of(one for one in offered if one.after == there and wanted in (None, one.label)))
        here = there or here
    if run.loop_from is not None and moves[run.loop_from].before != here:
        raise AssertionError("a lasso does not close")
    return moves


def moves_from(system: TransitionSystem, here: Configuration, step: Step | None = None) -> Iterator[Move]:
    """Given a `step`, only its own and those of the steps that outrank it, which alone have a say in it."""
    if step:
        system = replace(system, steps=(*takewhile(lambda other: other.rank < step.rank, system.steps), step))
    return (Move(here, *successor) for successor in interpreter.successors(system, here))


def first_of(moves: Iterator[Move]) -> Move:
    if (move := next(moves, None)) is None:
        raise AssertionError("a step of a witness does not replay")
    return move


def tell(chart: Chart, start: Configuration, moves: Sequence[Move], loop_from: int | None = None) -> Trace:
    """Ticks that follow one another are told as one step."""
    steps: list[TraceStep] = []
    told_loop, ticks = None, 0
    for number, move in enumerate(moves):
        if number == loop_from:
            told_loop, ticks = len(steps), 0
        step = tell_step(chart, move)
        if move.label.step.kind is StepKind.TIME and move.after:
            del steps[len(steps) - bool(ticks) :]
            ticks += ticks_passed(chart, move)
            step = replace(step, elapsed=spell_duration(ticks * chart.tick))
        else:
            ticks = 0
        steps.append(step)
    chosen = {name: chart.variables[name] for name in sorted(chart.open_at_start)}
    initial = witnesses.Configuration(values={name: read(value, start) for name, value in chosen.items()})
    return Trace(initial=initial if chosen else None, steps=tuple(steps), loop_from=told_loop)


def ticks_passed(chart: Chart, move: Move) -> int:
    assert move.after
    return max(move.before[timer.slot.index] - move.after[timer.slot.index] for timer in chart.timers)


def tell_step(chart: Chart, move: Move) -> TraceStep:
    """Its `state` has the active innermost states of the machines that took part."""
    label, step = move.label, move.label.step
    movers = {"", *(mark.instance for mark in label.fired)}
    leaves = chart.active_leaves(move.after) if move.after else []
    channel = next((channel.name for channel in chart.channels if channel.signal == step.signal), None)
    trigger = channel or (str(step.signal) if step.signal else "")
    fault = (step.fault if channel or not trigger else trigger) if step.fault else ""
    return TraceStep(
        step=", ".join(map(str, label.fired)) or step.name,
        event="" if trigger == fault else trigger,
        fault=fault,
        state=tuple(
            qualified(instance.name, state.shown) for instance, state in leaves if instance.name in movers
        ),
        changed=changes(chart, move.before, move.after) if move.after else {},
        unknown=tuple(dict.fromkeys(doubt.text for doubt in label.doubts if doubt.text)),
        error=_error(move),
    )


def _error(move: Move) -> str:
    if move.label.halt is None:
        return ""
    try:
        interpreter.Run(move.before, list(move.choices)).execute(move.label.step.body)
    except interpreter.Halted as halted:
        if halted.value is not None and "range" in halted.halt.message:
            return f"{halted.halt.message}: it would be {halted.value}"
    return move.label.halt.message


def read(value: Value, configuration: Configuration) -> Any:
    """A variable, or part of one, as JSON data."""
    return ty.to_data(value.type, _cells(value, configuration))


def _cells(value: Value, configuration: Configuration) -> ty.Cells:
    return tuple(configuration[cell.index] for cell in value.cells if isinstance(cell, t.Slot))


def changes(chart: Chart, before: Configuration, after: Configuration) -> dict[str, Any]:
    return {
        name: read(piece, after)
        for variable, value in chart.variables.items()
        if _cells(value, before) != _cells(value, after)
        for name, piece in pieces(variable, value)
        if _cells(piece, before) != _cells(piece, after)
    }


def pieces(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    """A variable cut along its arrays and records, each piece with the text that names it."""
    match value.type:
        case ty.Array(index):
            names = [f"{name}[{ty.show(index, key)}]" for key in ty.members(index)]
        case ty.Record(fields):
            names = [f"{name}.{field}" for field, _ in fields]
        case _:
            yield name, value
            return
    for part_name, part in zip(names, value.parts, strict=True):
        yield from pieces(part_name, part)
