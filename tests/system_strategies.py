"""Hypothesis strategies for raw transition systems, which use every term and instruction.

A system is built from one seeded `Random`: drawing each node would spend the time in hypothesis.
"""

from hypothesis import strategies as st

from rebut.model import terms as t
from rebut.model.marks import Doubt, Fired, Halt
from rebut.model.programs import Assign, Assume, Branch, Memory, Note, Pick
from rebut.model.system import Rank, Step, TransitionSystem

LIMIT = t.INT_LIMIT
RANGES = [(0, 1), (0, 1), (0, 3), (-3, 2), (-9, -5), (4, 4), (5, 11), (0, 2**16 - 1)]
WIDE_RANGES = [(-LIMIT, LIMIT), (-LIMIT, LIMIT), (0, LIMIT), (-LIMIT, -2), (-(2**20), 2**40)]
CONSTANTS = [0, 1, 1, 1, 2, 2, 3, 5, -1, -2, -7]
LARGE_CONSTANTS = [2**31, -(2**33), 2**61, LIMIT, -LIMIT]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
HALTS = [Halt("range", "out of range"), Halt("range", "no such index"), Halt("bound", "at the bound")]


def systems_with_conditions():
    """A system, and some conditions on its configurations."""
    return st.randoms(use_true_random=True).map(lambda random: SystemMaker(random).with_conditions())


class SystemMaker:
    def __init__(self, random):
        self.random = random
        memory = Memory()
        count = random.choice([0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 6, 6, 30, 30])
        self.slots = [memory.slot(f"v{number}", *self.range()) for number in range(count)]
        self.locals = [memory.local(*bounds) for bounds in [(0, 2), (-2, 1), (0, 0), (-40, 40)]]
        self.doubts = [Doubt("a"), Doubt("b")] if random.random() < 0.5 else []

    def with_conditions(self):
        ranks = sorted(self.random.choices(list(Rank), [1, 1, 4], k=self.random.randint(0, 12)))
        steps = tuple(Step(f"s{number}", self.body(rank), rank=rank) for number, rank in enumerate(ranks))
        start = Step("start", self.program(1) if self.random.random() < 0.3 else ())
        self.locals, self.doubts = [], []
        return TransitionSystem(tuple(self.slots), start, steps), [self.condition(3) for _ in range(2)]

    def range(self):
        return self.random.choice(WIDE_RANGES if self.random.random() < 0.3 else RANGES)

    def body(self, rank):
        guards = [self.condition(1)] if self.random.random() < 0.5 else []
        if rank < Rank.ORDINARY and self.slots:  # seldom enabled, or no later step would ever run
            seldom = t.apply("==", t.apply("%", self.random.choice(self.slots), 5), 2)
            guards += [seldom, t.Unknown(self.doubts[0])] if self.doubts else [seldom]
        return (*map(Assume, self.random.sample(guards, len(guards))), *self.program(2))

    def program(self, depth):
        return tuple(self.instruction(depth) for _ in range(self.random.randint(depth // 2, depth + 2)))

    def instruction(self, depth):
        kinds = ["assign", "count", "branch", "pick", "assume", "note"]
        match self.random.choices(kinds, [4, 4 * bool(self.slots), 2 * bool(depth), 1, 0.5, 2])[0]:
            case "assign":
                target = self.random.choice(self.slots * 2 + self.locals)
                return self.assign(target, self.number(2))
            case "count":
                slot = self.random.choice(self.slots)
                return self.assign(slot, t.apply(self.random.choice("++-"), slot, self.number(0)))
            case "branch":
                return Branch(self.condition(2), self.program(depth - 1), self.program(depth - 1))
            case "pick":
                return Pick(self.random.choice(self.locals[:3]))
            case "assume":
                return Assume(self.condition(2))
        return Note(Fired(self.random.choice("xyz")))

    def assign(self, target, value):
        size = target.high - target.low + 1
        if size < 100 and self.random.random() < 0.7:
            value = t.apply("+", t.apply("%", value, size), target.low)
        return Assign(target, t.within(value, target.low, target.high, self.random.choice(HALTS)))

    def number(self, depth):
        if not depth:
            if (cells := self.slots * 2 + self.locals) and self.random.random() < 0.55:
                return self.random.choice(cells)
            return t.Const(self.random.choice(LARGE_CONSTANTS if self.random.random() < 0.1 else CONSTANTS))
        left, right = (self.number(self.random.randrange(depth)) for _ in range(2))
        match self.random.choice(["+", "-", "*", "min", "max", "//", "%", "select", "if", "truth"]):
            case "//" | "%" as operator:
                divisor = t.ite(t.apply("==", right, 0), t.Fail(HALTS[0]), right)
                may_be_zero = right == t.Const(0) or t.is_doubtful(right)  # an unknown is chosen anew
                return t.apply(operator, left, t.Const(-3) if may_be_zero else divisor)
            case "select":
                index = (
                    t.apply("%", left, 3) if self.random.random() < 0.7 else t.within(left, 0, 2, HALTS[1])
                )
                return t.select(index, [right, self.number(0), self.number(depth - 1)])
            case "if":
                return t.ite(self.condition(depth - 1), left, right)
            case "truth":
                return self.condition(depth - 1)
            case operator:
                return t.apply(operator, left, right)

    def condition(self, depth):
        roll = self.random.random()
        if self.doubts and roll < 0.15:
            return t.Unknown(self.random.choice(self.doubts))
        if not depth or roll < 0.5:
            return t.apply(self.random.choice(COMPARISONS), self.number(depth), self.number(0))
        if roll < 0.6:
            return t.negate(self.condition(depth - 1))
        connect = self.random.choice([t.conjoin, t.disjoin])
        return connect([self.condition(depth - 1) for _ in range(self.random.randint(2, 3))])
