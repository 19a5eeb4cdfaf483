"""Generated designs and traces, judged again by a search that remembers nothing and skips no tick."""

from pathlib import Path
from random import Random

import pytest

from conforming import conform, lines, step, verdicts
from machine_strategies import DesignMaker
from rebut import api
from rebut.conform import judging
from rebut.explore import interpreter
from rebut.lang.machines import check_machines
from rebut.model.lowering import lower
from rebut.model.system import Rank, StepKind
from rebut.project.files import Project
from rebut.project.loading import load

MOST = 400


class TooLarge(Exception):
    pass


class Enumeration:
    """Keeps the configurations that runs reach with no doubt and no `always` or `never` broken."""

    def __init__(self, text, tick=0):
        machine = check_machines(load(Project(Path()), source=text), tick).one(None)
        self.chart, self.system = machine.chart, lower(machine.chart, skip_ticks=False)
        self.goals = [goal for claim in machine.claims for goal in claim.goals]

    def sound(self, successors):
        for label, after, _ in successors:
            truths = [interpreter.evaluate(goal.conditions[0].term, after) for goal in self.goals if after]
            if after and not label.doubts and truths == [goal.kind == "always" for goal in self.goals]:
                yield label, after

    def after(self, configurations, wanted):
        edges = (
            edge for one in configurations for edge in self.sound(interpreter.successors(self.system, one))
        )
        return {after for label, after in edges if wanted(label)}

    def closure(self, configurations, wanted):
        seen, new = set(configurations), set(configurations)
        while new := self.after(new, wanted) - seen:
            if len(seen := seen | new) > MOST:
                raise TooLarge
        return seen

    def resting(self, configurations):
        settled = self.closure(configurations, lambda label: label.step.rank < Rank.ORDINARY)
        ranks = (
            (one, [s.label.step.rank for s in interpreter.successors(self.system, one)]) for one in settled
        )
        return {one for one, its in ranks if set(its) <= {Rank.ORDINARY}}

    def tick(self, configurations):
        slots = [timer.slot.index for timer in self.chart.timers]
        timeless = {one for one in self.resting(configurations) if not any(one[slot] for slot in slots)}
        return timeless | self.after(configurations, lambda label: label.step.kind is StepKind.TIME)

    def permits(self, trace):
        here, now = {after for _, after in self.sound(interpreter.initial(self.system))}, 0
        for one in trace:
            hidden = {StepKind.OWN, StepKind.FAULT} | (set() if "at" in one else {StepKind.TIME})
            here = self.closure(here, lambda label, hidden=hidden: label.step.kind in hidden)
            for _ in range(one.get("at", now) - now):
                here = self.closure(self.tick(here), lambda label, hidden=hidden: label.step.kind in hidden)
            now, name = one.get("at", now), one["action"]
            here = self.after(here, lambda label, name=name: name in names(label))
            if state := one.get("observations", {}).get("state"):
                here = {found for found in self.resting(here) if state in self.chart.state_names(found)}
        return bool(self.resting(here))


def names(label):
    return [label.step.signal.name if label.step.signal else "", *(mark.transition for mark in label.fired)]


def compare(text, traces, tick=0):
    """How many traces both permit."""
    report = conform(text, lines(*({"id": n, "trace": one} for n, one in enumerate(traces))), max_states=5000)
    enumeration, permitted = Enumeration(text, tick), 0
    for name, found in verdicts(report).items():
        try:
            expected = enumeration.permits(traces[int(name)])
        except TooLarge:
            continue
        assert (found == "permitted") == expected, (text, traces[int(name)])
        permitted += expected
    return permitted


def test_only_what_a_sound_run_explains_is_permitted():
    permitted = total = 0
    for seed in range(40):
        random = Random(seed)
        text = DesignMaker(random, ("always", "never")).design().text
        chart = Enumeration(text).chart
        actions = sorted(
            {one.trigger.name if one.trigger else one.mark.transition for one in chart.transitions}
        )
        if chart.channels or "big" in text:
            continue
        states = [state.shown for state in chart.instances[0].root.children]
        traces = [
            [
                step(
                    random.choice(actions),
                    **({"state": random.choice(states)} if random.random() < 0.3 else {}),
                )
                for _ in range(random.randint(0, 3))
            ]
            for _ in range(25)
        ]
        permitted, total = permitted + compare(text, traces), total + len(traces)
    assert 30 < permitted < total - 30


def timed_design(random):
    def transition(number):
        source, target = random.choices("abcd", k=2)
        how = random.choice(
            ["on e", "on e", "on f", "", "after 2s", "after 4s", "within 4s", "after 2s within 6s"]
        )
        urgent = "urgent" if not how and source < target and random.random() < 0.5 else ""
        return f"{urgent} t{number}: {source} -> {target} {how}"

    body = "\n".join(map(transition, range(6)))
    return f"machine M {{ event e; fault f; initial state a; state b, c, d\n{body}\nt6: a -> b after 4s }}"


@pytest.mark.parametrize("in_parts", [False, True])
def test_leaping_over_ticks_changes_no_verdict(in_parts, monkeypatch):
    if in_parts:
        monkeypatch.setattr(judging, "MOST_MOMENTS", 2)
    permitted = 0
    for seed in range(20 * in_parts, 20 * in_parts + 20):
        random, traces = Random(seed), []
        for _ in range(15):
            times = sorted(random.choices(range(12), k=random.randint(1, 3)))
            traces.append([step(random.choice(["e", "t0", "t1", "t2", "t6"]), at) for at in times])
        permitted += compare(timed_design(random), traces, tick=1000)
    assert 25 < permitted < 275


@pytest.mark.parametrize("format_", ["scenarios", "itf"])
def test_a_generated_run_conforms_unless_its_report_warns(format_):
    judged = 0
    for seed in range(20):
        text = timed_design(Random(seed)) if seed % 2 else DesignMaker(Random(seed), ("cover",)).design().text
        generated = api.simulate(source=text, generate=3, seed=seed, format=format_, max_states=300)
        warned = " ".join(finding.message for finding in generated.findings)
        for record in conform(text, lines(*generated.runs), max_states=300).records:
            if record.scenario_id not in warned and "search stopped" not in record.reason:
                assert record.verdict == "permitted", (text, record)
                judged += 1
    assert judged > 30
