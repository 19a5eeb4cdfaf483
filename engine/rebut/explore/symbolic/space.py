"""Finds all the reachable configurations, and widens the slots that turn out too narrow for them."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import count, islice, product

from rebut.explore.interpreter import Halted, Run
from rebut.explore.limits import Limits
from rebut.explore.space import Stop
from rebut.explore.symbolic.diagrams import Bdd, Budget, Effort
from rebut.explore.symbolic.encoding import Encoding
from rebut.explore.symbolic.layout import MOST_FIXED_BITS, Layout, Window
from rebut.explore.symbolic.relations import Edges, Relation
from rebut.explore.symbolic.steps import Compiler, Outcomes, Overflow
from rebut.explore.watch import Stopped
from rebut.model.system import TransitionSystem
from rebut.model.terms import INT_LIMIT, Slot, Term

FULL_EFFORT = Effort(work=200_000_000, nodes=1 << 23, cache=1 << 20)
SLIGHT_EFFORT = Effort(work=3_000_000, nodes=1 << 20, cache=1 << 18)
WORK_FOR_A_STEP = 10_000
SHARES_OF_THE_WORK = (0.1, 0.5)

MOST_WIDENINGS = 6  # an `int` that asks for more is taken to grow for ever
STAGES_IN_A_ROUND = 32


class SymbolicSpace:
    """`reached` is all that is reachable, once `search` has returned it."""

    def __init__(self, system: TransitionSystem, encoding: Encoding) -> None:
        self.system, self.encoding, self.diagrams = system, encoding, encoding.diagrams
        self._compiler = Compiler(encoding)
        self._truths: dict[Term, tuple[Bdd, Bdd]] = {}
        self.start = self._compiler.start(system)
        self.starts = Edges(self.diagrams, [Relation(self.diagrams, self.start, self.start.runs)])
        self.blank = encoding.only(system.blank)
        self.initial = self.reached = self.starts.image(self.blank)

    @cached_property
    def steps(self) -> list[Outcomes]:
        return list(self._compiler.steps(self.system))

    @cached_property
    def edges(self) -> Edges:
        return Edges(self.diagrams, (Relation(self.diagrams, one, one.runs) for one in self.steps))

    @property
    def states(self) -> int:
        return self.encoding.count(self.reached)

    @property
    def transitions(self) -> int:
        return sum(
            self.diagrams.count(runs, self.encoding.width + sum(len(choice.bits) for choice in one.choices))
            for one in self.steps
            if (runs := self.among_reached(one.finished)).satisfiable()
        )

    def among_reached(self, some: Bdd) -> Bdd:
        self.diagrams.spend(self._size)
        return some & self.reached

    @cached_property
    def _size(self) -> int:
        return self.reached.node_count()

    def where(self, condition: Term) -> Bdd:
        return self._truth(condition)[0] & self.reached

    def where_undefined(self, condition: Term) -> Bdd:
        return self._truth(condition)[1] & self.reached

    def _truth(self, condition: Term) -> tuple[Bdd, Bdd]:
        if condition not in self._truths:
            self._truths[condition] = self._compiler.truth(condition)
        return self._truths[condition]

    def grow(self, rounds: int | None) -> Iterator[dict[Slot, int]]:
        """Adds to `reached`, by some rounds of chaining and then all at once. It gives what found no room."""
        yield self._without_room(self.start.overflows, self.blank)
        overflows = [overflow for one in self.steps for overflow in one.overflows]
        stages, before = self.edges.stages(self.initial), None
        for _ in islice(count(), rounds):
            if before == (before := self.reached):
                return
            for stage in islice(stages, STAGES_IN_A_ROUND):
                self.reached = stage.reached
            yield self._without_room(overflows, self.reached)
        self.reached = self.edges.forward(self.initial, self.diagrams.true)
        yield self._without_room(overflows, self.reached)

    def _without_room(self, overflows: list[Overflow], sources: Bdd) -> dict[Slot, int]:
        self.diagrams.spend(sources.node_count() * len(overflows) // 4)
        values = {}
        for slot, runs, value in overflows:
            if slot not in values and (run := (runs & sources).pick_cube()) is not None:
                bits = [bit.eval(enumerate(map(bool, run))) for bit in value.bits]
                values[slot] = sum(bit << place for place, bit in enumerate(bits)) - (bits[-1] << len(bits))
        return values


def search(system: TransitionSystem, limits: Limits) -> SymbolicSpace:
    """Saturation can be far quicker with the order turned over, and only trying shows which way that is."""
    upright = Layout(system)
    for share, layout in product(SHARES_OF_THE_WORK, (upright, upright.upside_down())):
        budget = Budget(FULL_EFFORT, limits)
        budget.left = int(share * budget.left)
        try:
            (space,) = deque(_growing(system, layout, budget, rounds=1), maxlen=1)
        except Stopped:
            if budget.left >= 0:
                raise
        else:
            budget.renew()
            return space
    raise Stopped(Stop.WORK)


def is_seen_to_exceed(states: int, system: TransitionSystem, limits: Limits) -> bool:
    """It makes little effort, and stops as soon as it has seen so many."""
    budget = Budget(
        SLIGHT_EFFORT._replace(work=SLIGHT_EFFORT.work + WORK_FOR_A_STEP * len(system.steps)), limits
    )
    return any(space.states > states for space in _growing(system, Layout(system), budget, rounds=None))


def _growing(
    system: TransitionSystem, layout: Layout, budget: Budget, rounds: int | None
) -> Iterator[SymbolicSpace]:
    """Parts of the space, and at last the whole. The search starts again whenever a slot is too narrow."""
    windows, widenings = _first_windows(system), Counter[Slot]()
    while True:
        space = SymbolicSpace(system, Encoding(layout, windows, budget))
        for values in space.grow(rounds):
            yield space
            if values:
                break
        else:
            return
        widenings.update(slot for slot in values if slot.high == INT_LIMIT)
        if any(widenings[slot] > MOST_WIDENINGS for slot in values):
            raise Stopped(Stop.WORK)
        windows = _widened(windows, values)


def _first_windows(system: TransitionSystem) -> dict[Slot, Window]:
    """With room for what one run of the start writes, which would else be learnt a slot at a time."""
    run, windows = Run(system.blank, []), {slot: Window.first(slot) for slot in system.slots}
    with suppress(Halted):
        run.execute(system.start.body)
    written = zip(system.slots, run.slots, strict=True)
    values = {slot: value for slot, value in written if not windows[slot].low <= value <= windows[slot].high}
    return _widened(windows, values) if values else windows


def _widened(windows: dict[Slot, Window], values: dict[Slot, int]) -> dict[Slot, Window]:
    """Tokens move on, so the other slots are expected to need as much, within reason."""
    stretched = {slot: windows[slot].stretched(value, slot) for slot, value in values.items()}
    width = min(max(window.width for window in stretched.values()), MOST_FIXED_BITS)
    return {slot: window.at_least(width, slot) for slot, window in (windows | stretched).items()}
