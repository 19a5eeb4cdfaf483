"""Small random systems as plain data, and their `.rebut` text.

Conditions are kept as text that means the same in Python and in Rebut, so the oracle needs no parser.
"""

from dataclasses import dataclass
from random import Random

STATES = ("s0", "s1", "s2", "s3")
VALUES = {"x": (0, 1, 2), "y": (0, 1)}
PROPERTIES = {
    "always": "always {p}",
    "never": "never {p}",
    "cover": "cover {p}",
    "at most": "at most {n} ({p})",
    "precedes": "({s}) precedes ({p})",
    "eventually": "eventually {p}",
    "leadsto": "({p}) leadsto ({s})",
    "within": "({p}) leadsto ({s}) within {n}",
    "recovery": "recovery {p}",
}
SCOPES = {
    "globally": "",
    "before": " before {r}",
    "after": " after {q}",
    "between": " between ({q}, {r})",
    "until": " after {q} until {r}",
    "from": " from {q}",
}


@dataclass(frozen=True)
class Transition:
    """Without a `source` it is an action. `on` is `e` or `d` for an event, and `f` or `g` for a fault."""

    name: str
    source: str = ""
    target: str = ""
    on: str = ""
    urgent: bool = False
    timer: str = ""
    delay: int = 0
    guard: str = ""
    write: tuple[str, str] | None = None

    def __str__(self):
        head = f"{self.name}: {self.source} -> {self.target}" if self.source else f"action {self.name}"
        parts = [
            self.urgent and "urgent",
            head,
            self.on and f"on {self.on}",
            self.timer and f"{self.timer} {self.delay}",
            self.guard and f"when {self.guard}",
            "{{ {} = {} }}".format(*self.write) if self.write else not self.source and "{ }",
        ]
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class Machine:
    name: str
    copies: int
    states: dict[str, str]
    """Each with its marker: `initial`, `final`, `idle` or none."""
    transitions: tuple[Transition, ...]
    budgets: dict[str, int | None]
    assumptions: tuple[tuple[str, str], ...]

    @property
    def instances(self):
        return [self.name] if self.copies == 1 else [f"{self.name}[{i}]" for i in range(self.copies)]

    def __str__(self):
        lines = [
            "event e, d",
            *(f"fault {f}" + (f" at most {n}" if n else "") for f, n in self.budgets.items()),
            *(f"{marker} state {state}".strip() for state, marker in self.states.items()),
            *map(str, self.transitions),
            *(f"assume {kind} {subject}" for kind, subject in self.assumptions),
        ]
        index = f"[i: 0..{self.copies - 1}]" if self.copies > 1 else ""
        return f"  machine {self.name}{index} {{\n" + "".join(f"    {line}\n" for line in lines) + "  }\n"


@dataclass(frozen=True)
class Claim:
    id: str
    kind: str
    scope: str
    p: str
    s: str
    q: str
    r: str
    n: int
    tolerating: int | None

    def __str__(self):
        tolerating = "" if self.tolerating is None else f" tolerating {self.tolerating}"
        return (PROPERTIES[self.kind] + SCOPES[self.scope]).format(**vars(self)) + tolerating


@dataclass(frozen=True)
class Design:
    x_is_open: bool
    machines: tuple[Machine, ...]
    claims: tuple[Claim, ...]

    def __str__(self):
        return (
            f"system S {{\n  var x: 0..2 = {'any' if self.x_is_open else 0}\n  var y: 0..1 = 0\n"
            + "".join(map(str, self.machines))
            + "".join(f"  claim {claim.id}: {claim}\n" for claim in self.claims)
            + "}\n"
        )


def random_design(seed, claims=12):
    random = Random(seed)
    shape = random.choice([{"A": 1}, {"A": 1}, {"A": 1, "B": 1}, {"A": 1, "B": 1}, {"A": 2}])
    # Each design leans its own way, or every one would be a mush of all the features.
    leaning = {feature: random.choice([0, 0.15, 0.4]) for feature in ("on", "fault", "unknown")}
    leaning["timer"] = random.choice([0, 0.3, 0.7])
    leaning["urgent"] = random.choice([0, 0, 0.2])
    size = 4 if shape == {"A": 1} else 3
    machines = tuple(_machine(random, name, copies, size, leaning) for name, copies in shape.items())
    atoms = [f"{instance}.{state}" for m in machines for instance in m.instances for state in m.states]
    return Design(
        random.random() < 0.2, machines, tuple(_claim(random, f"C{n}", atoms) for n in range(claims))
    )


def _machine(random, name, copies, size, leaning):
    states = dict.fromkeys(STATES[:size], "") | {"s0": "initial"}
    states[STATES[size - 1]] = random.choice(["", "", "final", "final", "idle"])
    sources = [state for state, marker in states.items() if marker != "final"]
    ends = [(random.choice(STATES[:n]), STATES[n]) for n in range(1, size)]
    ends += [(random.choice(sources), random.choice(list(states))) for _ in range(random.randint(1, size))]
    ends += [("", "")] * random.choice([0, 0, 1])
    transitions = tuple(_transition(random, name, n, *pair, leaning) for n, pair in enumerate(ends))
    events = sorted({t.on for t in transitions} & {"e", "d"})
    subjects = events + [t.name for t in transitions if t.on not in ("f", "g")]
    assumptions = [
        (random.choice(["fair", "strongly fair", "strongly fair"]), subject)
        for subject in random.sample(subjects, min(len(subjects), random.choice([0, 1, 2, 3])))
    ]
    assumptions += [("available", event) for event in events if random.random() < 0.3]
    budgets = {fault: random.choice([None, 1, 2]) for fault in "fg"}
    return Machine(name, copies, states, transitions, budgets, tuple(assumptions))


def _transition(random, machine, number, source, target, leaning):
    def leans(feature):
        return random.random() < leaning[feature]

    trigger = {}
    if leans("fault"):
        trigger = {"on": random.choice("fg")}
    elif leans("on"):
        trigger = {"on": random.choice("ed")}
    elif source and leans("timer"):
        trigger = {"timer": random.choice(["after", "within"]), "delay": random.choice([1, 1, 2, 3])}
    elif source and leans("urgent"):
        trigger = {"urgent": True}
    guard = _comparison(random) if random.random() < 0.25 else ""
    if leans("unknown"):
        unknown = f'{random.choice(["", "not "])}unknown("{machine}{number}")'
        guard = (
            random.choice([" and ", " or "]).join(random.sample([guard, unknown], 2)) if guard else unknown
        )
    writes = [("x", "(x + 1) % 3"), ("x", "0"), ("x", "2"), ("y", "1 - y"), ("y", "1"), None, None, None]
    return Transition(f"t{number}", source, target, guard=guard, write=random.choice(writes), **trigger)


def _comparison(random):
    variable = random.choice("xxy")
    return f"{variable} {random.choice(['==', '!=', '!='])} {random.choice(VALUES[variable])}"


def _condition(random, atoms):
    def atom():
        return random.choice(atoms) if random.random() < 0.8 else _comparison(random)

    return random.choice(["{}", "{}", "{}", "not {}", "{} and {}", "{} or {}"]).format(atom(), atom())


def _claim(random, name, atoms):
    kind = random.choice([*PROPERTIES, "eventually", "leadsto", "recovery"])
    scopes = ["from"] if kind == "recovery" else ["before", "after", "between", "until"]
    p, s, q, r = (_condition(random, atoms) for _ in range(4))
    scope = random.choice(["globally", *scopes])
    n = random.randint(kind == "within", 2)
    return Claim(name, kind, scope, p, s, q, r, n, random.choice([None, None, None, 0, 1]))
