"""Hypothesis strategies for `.rebut` machines and systems: well typed, small, and with claims.

`designs()` gives a `Generated`. Its text is built from one seeded `Random`, so a failure does not shrink,
but `DesignMaker(Random(seed)).design()` makes as many more as you like.
"""

from dataclasses import dataclass

from hypothesis import strategies as st

SAFETY = ("always", "never", "cover", "recovery")

VARIABLES = {
    "flag": "var flag: bool = false",
    "n": "var n: 0..3 = 0",
    "d": "var d: -2..1 = any",
    "big": "var big: int = 0",
    "tick": "var tick: bound 0..2 = 0",
    "hue": "var hue: {red, green, blue} = red",
    "cells": "var cells: array[0..2] of 0..2 = 0",
    "seen": "var seen: set of 0..2 = {}",
}


@dataclass(frozen=True)
class Generated:
    """`name` is the machine or system, and `condition` an expression that it may be asked about."""

    text: str
    name: str
    condition: str


def designs(claims=SAFETY):
    """`claims` are the keywords of the one-operand properties to declare."""
    return st.randoms(use_true_random=True).map(lambda random: DesignMaker(random, claims).design())


class DesignMaker:
    def __init__(self, random, claims=SAFETY):
        self.random, self.claim_kinds = random, claims
        self.variables = random.sample(list(VARIABLES), random.randint(1, 3))
        self.states = []

    def design(self):
        lines = [VARIABLES[name] for name in self.variables]
        if self.maybe(0.3):
            kind = "system"
            traits = self.random.choice(["", "lossy", "blocking", "blocking duplicating", "unordered"])
            lines.append(f"channel pipe: queue[2] of 0..1 {traits}")
            sender = [*self.members(), "action post(v: 0..1) when s0 { send pipe(v) }"]
            lines += block("machine Sender", sender)
            lines += block("machine Taker[i: 0..1]", [*self.members(), "s0 -> s1 on pipe(v) when v >= i"])
            self.states = ["Sender.s0", "Sender.s1", "Taker[0].s1", "Taker[1].s0"]
        else:
            kind = "machine"
            lines += self.members()
        for number in range(self.random.randint(1, 3)):
            lines.append(f"claim C{number}: {self.random.choice(self.claim_kinds)} {self.condition(2)}")
        return Generated("\n".join(block(f"{kind} M", lines)) + "\n", "M", self.condition(1))

    def members(self):
        self.states = [f"s{number}" for number in range(self.random.randint(2, 4))]
        lines = ["event go, put(v: 0..2)", "fault crash" + self.random.choice(["", " at most 1"])]
        lines += ["initial state s0", f"state {', '.join(self.states[1:])}"]
        if self.maybe(0.25):
            lines += block("state nest", ["initial state in0", "state in1", "in0 -> in1 on go"])
            self.states += ["nest", "in1"]
        targets = list(self.states)
        if self.maybe(0.3):
            lines.append("final state over")
            targets.append("over")
        lines.append(f"first: s0 -> s1 {{ {self.statement(1)} }}")
        lines += [self.transition(f"t{number}", targets) for number in range(self.random.randint(1, 5))]
        lines += [self.action(f"a{number}") for number in range(self.random.randint(0, 2))]
        return lines

    def transition(self, name, targets):
        trigger = self.random.choice(
            ["", "", "on go", "on go", "on put(v)", "on crash", "after 2", "within 1"]
        )
        urgent = "urgent " if not trigger and self.maybe(0.25) else ""
        arrow = f"{self.random.choice(self.states)} -> {self.random.choice(targets)}"
        return f"{urgent}{name}: {arrow} {trigger} {self.guard()} {{ {self.body()} }}"

    def action(self, name):
        return f"action {name}{self.random.choice(['', '(k: 0..1)'])} {self.guard()} {{ {self.body()} }}"

    def guard(self):
        doubt = f'unknown("{self.random.choice(["ready", "paid"])}")'
        plain = self.condition(1)
        guard = self.random.choices(["", plain, doubt, f"{plain} or {doubt}"], [5, 5, 1, 1])[0]
        return guard and f"when {guard}"

    def body(self):
        statements = [self.statement(1) for _ in range(self.random.randint(0, 2))]
        if self.maybe(0.15):
            statements += [f"choose c: 0..2 where c != {self.number()}", self.statement(0, "c")]
        return "; ".join(statements)

    def statement(self, depth, value=None):
        if depth and self.maybe(0.2):
            return f"if {self.condition(1)} {{ {self.statement(0)} }} else {{ {self.statement(0)} }}"
        value = value or self.number()
        options = {
            "flag": ["flag = not flag", f"flag = {value} > 0"],
            "n": ["n = (n + 1) % 4", f"n = {value} % 4", "n = min(n + 1, 3)", "n += 1"],
            "d": [f"d = {value} % -3", "d = max(d - 1, -2)", "d = d // 2"],
            "big": ["big += 1", "big = (big * 7 + 3) % 1000", f"big -= {value}", "big = big * -40000 + 1"],
            "tick": ["tick += 1", "tick = 0"],
            "hue": ["hue = green", "hue = blue if hue == green else red"],
            "cells": [
                f"cells[{value} % 3] = 1",
                f"cells[cells[0]] = {value} % 3",
                "for j in 0..2 { cells[j] = j }",
            ],
            "seen": [f"seen.add({value} % 3)", f"seen.remove({value} % 3)", "seen = {}"],
        }
        return self.random.choice(options[self.random.choice(self.variables)])

    def number(self):
        options = {
            "flag": ["(2 if flag else 0)"],
            "n": ["n", "(n - 2)"],
            "d": ["d", "abs(d)"],
            "big": ["big"],
            "tick": ["tick"],
            "hue": ["(1 if hue == blue else 0)"],
            "cells": ["cells[1]", "sum(cells[m] for m in 0..2)"],
            "seen": ["len(seen)"],
        }
        return self.random.choice(options[self.random.choice(self.variables)])

    def condition(self, depth):
        if depth and self.maybe(0.5):
            operator = self.random.choice(["and", "or", "implies"])
            return f"({self.condition(depth - 1)} {operator} {self.condition(depth - 1)})"
        if self.maybe(0.4):
            state = self.random.choice(self.states)
            return state if self.maybe(0.7) else f"(not {state})"
        return f"{self.number()} {self.random.choice(['==', '!=', '<', '>='])} {self.random.randint(0, 2)}"

    def maybe(self, chance):
        return self.random.random() < chance


def block(head, lines):
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]
