"""What the tests of reductions share: seeds, a judge of witnesses, and designs with interchangeable parts."""

import os
from pathlib import Path

from machine_strategies import block
from rebut.explore import interpreter
from rebut.explore.traces import Move, read, tell_step
from rebut.lang.machines import check_machines
from rebut.model.lowering import lower
from rebut.model.system import StepKind
from rebut.project.files import Project
from rebut.project.loading import load


def seeds(count):
    first = int(os.environ.get("REBUT_REDUCTION_FIRST_SEED", "0"))
    return range(first, first + int(os.environ.get("REBUT_REDUCTION_SEEDS", count)))


def machines_of(text):
    return check_machines(load(Project(Path()), source=text))


def follow(machine, witness):
    """Each way that the whole machine can do just what a witness tells: the configurations on it."""
    chart, system = machine.chart, lower(machine.chart, skip_ticks=False)
    given = witness.initial.values if witness.initial else {}
    ways = [
        (start,)
        for _, start, _ in interpreter.initial(system)
        if start is not None and all(read(chart.variables[name], start) == given[name] for name in given)
    ]
    for told in witness.steps:
        ticks = int(told.elapsed.removesuffix("s")) * 1000 // chart.tick if told.elapsed else 1
        ends = [(way, way[-1]) for way in ways]
        for _ in range(ticks):
            moves = (
                (way, Move(end, *one)) for way, end in ends for one in interpreter.successors(system, end)
            )
            ends = [(way, move.after) for way, move in moves if _is_told(chart, move, told)]
        ways = list(dict.fromkeys((*way, end) for way, end in ends))
    return ways


def _is_told(chart, move, told):
    return move.label.step.kind is StepKind.TIME if told.elapsed else tell_step(chart, move) == told


def is_witnessed(report):
    """The search of such a report stops at a glance, and may not get as far as a range error."""
    return bool(report.claims) and all(one.verdict in ("fail", "covered") for one in report.claims)


def witnesses_in(report):
    found = (one.witness for one in (*report.claims, *report.findings))
    return [one for one in found if one and not (one.steps and one.steps[0].step == "start")]


SHARED = {
    "owner": "var owner: Id? = none",
    "waiting": "var waiting: set of Id = {}",
    "line": "var line: queue[2] of Id = []",
    "level": "var level: array[Id] of 0..1 = START",
    "count": "var count: 0..2 = 0",
    "asks": "channel asks: queue[2] of record { who: Id, n: 0..1 } TRAITS",
    "reply": "channel reply[k: Id]: queue[1] of bool blocking",
    "links": "var links: set of record { a: Id, b: Id } = {}",
    "next": "var next: array[Id] of Id? = none",
}
GUARDS = {
    "owner": ["owner == none", "owner == i", "owner != i"],
    "waiting": ["i in waiting", "len(waiting) < 2", "any(W[k].b for k in waiting)"],
    "line": ["len(line) > 0 and line[0] == i", "i not in line"],
    "level": ["level[i] == 0", "all(level[k] <= level[i] for k in Id)"],
    "count": ["count < 2", "count == 1"],
    "asks": ["len(asks) == 0"],
    "reply": ["len(reply[i]) == 0"],
    "links": ["not any(l.b == i for l in links)"],
    "next": ["next[i] == none", "any(next[k] == i for k in Id)"],
}
BODIES = {
    "owner": ["owner = i", "owner = none", "choose k: Id where k != i; owner = k"],
    "waiting": ["waiting.add(i)", "waiting.remove(i)", "waiting = {}"],
    "line": ["if len(line) < 2 { line.append(i) }", "if len(line) > 0 { line.pop() }", "line.append(i)"],
    "level": ["level[i] = 1 - level[i]", "for k in Id { level[k] = 0 }"],
    "count": ["count = (count + 1) % 3", "count += 1", "count = 0"],
    "asks": ["if len(asks) < 2 { send asks({who: i, n: 1}) }"],
    "reply": ["send reply[i](true)", "choose k: Id; send reply[k](true)"],
    "links": ["if len(links) == 0 { choose k: Id; links.add({a: i, b: k}) }", "links = {}"],
    "next": ["if all(next[k] == none for k in Id) { choose k: Id; next[i] = k }", "next[i] = none"],
}
BIASES = {
    "owner": ["owner = FIRST", "for k in Id { if W[k].a { owner = k } }"],
    "waiting": ["waiting.remove(FIRST)"],
    "line": ["if len(line) == 0 { line.append(FIRST) }"],
    "level": ["level[FIRST] = 1"],
    "count": ["if i == FIRST { count = 2 }"],
    "asks": ["if len(asks) == 0 { send asks({who: FIRST, n: 0}) }"],
    "reply": ["send reply[FIRST](false)"],
    "links": ["links = {{a: i, b: FIRST}}"],
    "next": ["next[FIRST] = i"],
}


class CrowdMaker:
    """Systems of like instances that pass their indices around. Some favour the first."""

    def __init__(self, random):
        self.random, self.pick = random, random.choice
        self.shared = random.sample(list(SHARED), random.randint(1, 2))
        self.is_biased = random.random() < 0.3

    def text(self):
        index, first = self.pick([("0..1", "0"), ("1..3", "1"), ("{x, y, z}", "x"), ("{x, y}", "x")])
        lines = [f"type Id = {index}", "event bell", *(SHARED[name] for name in self.shared)]
        lines += block("machine W[i: Id]", self.worker())
        lines += [f"claim C{number}{self.claim()}" for number in range(3)]
        text = "\n".join(block("system S", lines)).replace("FIRST", first)
        traits = self.pick(["", "lossy", "unordered", "duplicating"])
        return text.replace("START", self.pick(["0", "0", "any"])).replace("TRAITS", traits)

    def worker(self):
        lines = [
            "event go",
            "fault crash",
            "initial state a",
            "state b",
            self.pick(["state c", "final state c"]),
        ]
        arrows = [
            "a -> b",
            self.pick(["b -> c", "b -> a"]),
            self.pick(["b -> a", "a -> c", "c -> a", "b -> b"]),
        ]
        lines += [self.transition(f"t{number}: {arrow}") for number, arrow in enumerate(arrows)]
        if self.is_biased:
            lines.append(f"action favour when b {{ {self.pick(BIASES[self.pick(self.shared)])} }}")
        return lines + self.pick([[], [], ["assume available go"]])

    def transition(self, head):
        if head.startswith("t0"):  # so that something happens
            return f"{head} {self.pick(['', 'on go'])} {{ {self.pick(BODIES[self.shared[0]])} }}"
        triggers = ["", "", "", "urgent", "on go", "on crash", "on bell", "after 1"]
        triggers += ["on asks(m) when m.who == i", "on asks(m) when m.who != i"] * ("asks" in self.shared)
        triggers += ["on reply[i](ok)"] * 2 * ("reply" in self.shared)
        trigger, body = self.pick(triggers), self.pick(["", *BODIES[self.pick(self.shared)]])
        guard = self.pick(["", "", self.guard(), self.guard(), self.pick(["", 'unknown("lucky")'])])
        guard = guard and f"{'and' if 'when' in trigger else 'when'} ({guard})"
        return (
            f"urgent {head} {guard} {{ {body} }}"
            if trigger == "urgent"
            else f"{head} {trigger} {guard} {{ {body} }}"
        )

    def guard(self):
        return self.pick(GUARDS[self.pick(self.shared)])

    def about_one(self):
        state = f"W[i].{self.pick('abc')}"
        return self.pick([state, f"{state} and {self.guard()}", f"({state} implies {self.guard()})"])

    def claim(self):
        is_bound = self.random.random() < 0.35

        def condition():
            crowd = [f"{self.pick(['all', 'any'])}({self.about_one()} for i in Id)"] * 4
            crowd += ["sum(w.b for w in W) > 1", "W[FIRST].b and sum(w.a for w in W) > 0"]
            return self.about_one() if is_bound else self.pick(crowd)

        p, q = condition(), condition()
        step = "fired(W[i].t1)" if is_bound else "any(fired(W[i].t1) and old(W[i].b) for i in Id)"
        forms = [f"always {p}", f"never {p}", f"never {p}", f"cover {p}", f"recovery {p}", f"at most 1 {p}"]
        forms += [f"{p} precedes {q}", f"never {p} after {q}", f"never {p} tolerating 1", f"eventually {p}"]
        forms += [f"always {step} implies {q}", f"recovery {p} from {q}", "paired (t0, t1)"]
        return f"{' for i in Id' * is_bound}: {self.pick(forms)}"
