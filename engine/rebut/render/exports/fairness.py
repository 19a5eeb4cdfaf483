"""Rebut's fairness, as flags that each step sets for the obligations that it meets."""

from dataclasses import dataclass, replace

from rebut.model import terms as t
from rebut.model.chart import Chart, Watches
from rebut.model.lowering.timers import is_due
from rebut.model.lowering.watches import watched
from rebut.model.programs import Assign, Memory
from rebut.model.system import Step, StepKind, TransitionSystem
from rebut.model.terms import Slot, Term


@dataclass(frozen=True)
class Fairness:
    """A step that sets `flag` is taken again and again if one stays enabled or, if `strong`, often is."""

    flag: Slot
    strong: bool = False


def with_fairness(chart: Chart, system: TransitionSystem) -> tuple[TransitionSystem, list[Fairness]]:
    memory = Memory(system.slots)
    names = dict.fromkeys(name for step in system.steps for name in _met_by(step))
    given = {name: memory.slot(f"took {name}") for name in names}
    assumptions = [one for one in chart.assumptions if one.kind != "available"]
    subjects = dict.fromkeys(one.subject for one in assumptions)
    assumed = {subject: memory.slot(f"took {subject.name}") for subject in subjects}
    system = watched(replace(system, slots=tuple(memory.slots)), Watches(last=assumed))

    def flagged(step: Step) -> Step:
        met = _met_by(step)
        flags = (Assign(flag, met.get(name, t.FALSE)) for name, flag in given.items())
        unearned = (Assign(flag, t.FALSE) for flag in assumed.values() if step.fault)
        return replace(step, body=(*flags, *step.body, *unearned))

    fairness = [Fairness(flag) for flag in given.values()]
    fairness += (Fairness(assumed[one.subject], one.kind == "strongly fair") for one in assumptions)
    return replace(system, steps=tuple(map(flagged, system.steps))), fairness


def _met_by(step: Step) -> dict[str, Term]:
    """What is fair without being assumed: each instance's own steps, each due timer, and time."""
    met: dict[str, Term] = {}
    if step.kind is StepKind.OWN:
        met[f"own step {step.instance}".rstrip()] = t.TRUE
    if step.kind is StepKind.TIME:
        met["time"] = t.TRUE
    if step.timer:
        met[f"{step.timer.variable} {step.timer.index}"] = is_due(step.timer)
    return met
