"""What a design's steps are, read straight off its data. It shares no code with Rebut.

An unknown is handled by brute force: the steps are listed once for each way that the unknowns could
fall, and a step that is missing from some list is doubtful.
"""

import re
from functools import cache
from itertools import product
from math import gcd
from types import SimpleNamespace
from typing import NamedTuple

from oracle.designs import VALUES

LAPSED = -1
TIME = "time"


class Configuration(dict):
    """`x` and `y`, each instance's state, each running timer's clock, and each budget's use."""

    def __hash__(self):
        return hash(frozenset(self.items()))


class Step(NamedTuple):
    name: str
    target: Configuration
    instance: str = ""
    event: str = ""
    fault: str = ""
    due: str = ""
    doubtful: bool = False


class Semantics:
    def __init__(self, design):
        self.design = design
        self.machines = {instance: m for m in design.machines for instance in m.instances}
        self.transitions = {f"{i}.{t.name}": (i, t) for i, m in self.machines.items() for t in m.transitions}
        self.faults = sorted({f"{i}.{t.on}" for i, t in self.transitions.values() if t.on in ("f", "g")})
        delays = [t.delay for _, t in self.transitions.values()]
        self.tick = gcd(*delays)
        self.steps, self.holds = cache(self._steps), cache(self._holds)
        start = Configuration(y=0)
        for instance in self.machines:
            start = self._enter(start, instance, "s0")
        self.starts = [Configuration(start, x=x) for x in (VALUES["x"] if design.x_is_open else [0])]

    def _holds(self, condition, at, unknown=None):
        names = {"x": at["x"], "y": at["y"], "unknown": lambda _: unknown}
        for machine in self.design.machines:
            views = [SimpleNamespace(**{s: at[i] == s for s in machine.states}) for i in machine.instances]
            names[machine.name] = views if machine.copies > 1 else views[0]
        return eval(condition or "True", names)

    def _steps(self, at):
        ready = [name for name, (i, t) in self.transitions.items() if self._is_ready(at, i, t)]
        guards = [self.transitions[name][1].guard for name in ready]
        outcomes = [{self.holds(guard, at, unknown) for unknown in (False, True)} for guard in guards]
        worlds = [self._steps_given(at, dict(zip(ready, each, strict=True))) for each in product(*outcomes)]
        possible = dict.fromkeys(step for world in worlds for step in world)
        return [step._replace(doubtful=any(step not in world for world in worlds)) for step in possible]

    def _is_ready(self, at, instance, transition):
        machine = self.machines[instance]
        budget = machine.budgets.get(transition.on)
        return (
            machine.states[at[instance]] != "final"
            and transition.source in ("", at[instance])
            and at.get(f"{instance}.{transition.name}") != LAPSED
            and (budget is None or at.get(f"{instance}.{transition.on}", 0) < budget)
        )

    def _steps_given(self, at, guards):
        enabled = {name: self.transitions[name] for name, holds in guards.items() if holds}
        if urgent := [name for name, (_, t) in enabled.items() if t.urgent]:
            return [self._fire(at, name) for name in urgent]
        taken_by_a_state = {(i, t.on) for i, t in enabled.values() if t.on and t.source}
        running = [name for name in guards if self.transitions[name][1].timer]
        due = [name for name in running if at[name] == self.transitions[name][1].delay]
        steps = [
            self._fire(at, name)._replace(due=name if name in due else "")
            for name, (i, t) in enabled.items()
            if (t.timer != "after" or name in due) and (t.source or (i, t.on) not in taken_by_a_state)
        ]
        steps += [
            Step(f"{name} lapses", Configuration(at | {name: LAPSED}), self.transitions[name][0], due=name)
            for name in due
            if name not in enabled
        ]
        if running and not due:
            steps.append(Step(TIME, Configuration(at | {name: at[name] + self.tick for name in running})))
        return steps

    def _fire(self, at, name):
        instance, transition = self.transitions[name]
        machine, trigger = self.machines[instance], f"{instance}.{transition.on}"
        after = self._enter(at, instance, transition.target) if transition.source else Configuration(at)
        if transition.write:
            variable, value = transition.write
            after[variable] = self.holds(value, at)
        if machine.budgets.get(transition.on):
            after[trigger] = at.get(trigger, 0) + 1
        if transition.on in machine.budgets:
            return Step(name, after, instance, fault=trigger)
        return Step(name, after, instance, event=transition.on and trigger)

    def _enter(self, at, instance, state):
        timers = {name: t for name, (i, t) in self.transitions.items() if i == instance and t.timer}
        kept = {name: value for name, value in at.items() if name not in timers}
        started = {name: 0 for name, timer in timers.items() if timer.source == state}
        return Configuration(kept | started | {instance: state})

    def is_untimed(self, at):
        """Whether no timer runs and nothing is surely urgent, so that the next step could take any time."""
        timers = [at.get(name, LAPSED) for name, (_, t) in self.transitions.items() if t.timer]
        sure = [step.name for step in self.steps(at) if not step.doubtful and step.name in self.transitions]
        return all(clock == LAPSED for clock in timers) and not any(
            self.transitions[n][1].urgent for n in sure
        )

    def assumed(self, *kinds):
        return [
            f"{i}.{what}" for i, m in self.machines.items() for kind, what in m.assumptions if kind in kinds
        ]

    def duties(self, step):
        """The fairness conditions that a step serves, each as (name, whether it is strong)."""
        own = not step.event and not step.fault
        weak = [f"own {step.instance or TIME}"] * own + [f"due {step.due}"] * bool(step.due)
        weak += [name for name in self.assumed("fair") if name in (step.name, step.event)]
        strong = [name for name in self.assumed("strongly fair") if name in (step.name, step.event)]
        return {(name, False) for name in weak} | {(name, True) for name in strong}

    def is_written(self, condition):
        """Whether the text of any step writes something that the condition reads."""
        written = {t.write[0] for _, t in self.transitions.values() if t.write}
        return bool(re.search(r"\.s\d", condition) or written & set(re.findall(r"\b[xy]\b", condition)))
