"""A machine's state space, searched as far as a question needs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rebut.behaviour.rules import Rule
from rebut.behaviour.views import View
from rebut.explore import interpreter
from rebut.explore.graphs import StateGraph
from rebut.explore.limits import Limits
from rebut.explore.reductions import Reduction
from rebut.explore.search import Search
from rebut.explore.space import NOWHERE, UNDEFINED, Mask, Space, Stop
from rebut.explore.traces import Course, Hop, Move, Run, replay, tell
from rebut.lang.machines import Machine
from rebut.model.chart import Assumption, Chart
from rebut.model.marks import Doubt, Halt
from rebut.model.programs import terms_of
from rebut.model.system import Label, TransitionSystem
from rebut.model.terms import Const, Term, Unknown, subterms
from rebut.report.witnesses import Trace

GLANCE = 200_000
"""How many configurations are searched before asking whether they already hold the answer."""


class Exploration:
    """The space is that of the last of `reductions`, and runs are told of the system before the first."""

    def __init__(
        self,
        chart: Chart,
        space: Space,
        start_halts: Iterable[Label],
        limits: Limits,
        reductions: Sequence[Reduction] = (),
    ) -> None:
        self.chart, self.space, self.limits, self.reductions = chart, space, limits, reductions
        self.sorts = tuple(name for one in reductions for name in one.sorts)
        self.left_out = tuple(name for one in reductions for name in one.left_out)
        self.has_every_step = all(one.has_every_step for one in reductions)
        self.with_edges: Exploration | None = None
        self.go_on: Callable[[int], bool] | None = None  # whether a glance's search ends within so many
        self.start_halts = list(start_halts)
        self._replayed: dict[Run, Course] = {}
        self._told: dict[Run, Trace] = {}
        self._truths: dict[Term, NDArray[np.int8]] = {}

    @cached_property
    def graph(self) -> StateGraph:
        return StateGraph(self.space, self.limits)

    @cached_property
    def labels(self) -> list[Label]:
        """Every label in use, in an order that does not depend on the engine."""
        order = {step: number for number, step in enumerate(self.space.system.steps)}
        first_use = self.space.first_use
        return sorted(first_use, key=lambda label: (first_use[label], order[label.step], repr(label.marks)))

    def labels_of(self, edges: Mask) -> list[Label]:
        used = self.graph.labels_on(edges)
        return [label for label in self.labels if label in used]

    def labels_near(self, run: Run) -> list[Label]:
        """Of the edges that leave a run, or anything onward from its end."""
        graph = self.graph
        onward = graph.forward(graph.only(run.end), graph.edges(lambda label: True))
        onward[[run.start, *(hop.target for hop in run.hops)]] = True
        return self.labels_of(graph.leaving(onward))

    @property
    def has_edges(self) -> bool:
        return self.space.edges is not None

    @cached_property
    def start_doubts(self) -> list[Doubt]:
        parts = (part for term in terms_of(self.space.system.start.body) for part in subterms(term))
        return [part.doubt for part in parts if isinstance(part, Unknown)]

    def halts(self, *kinds: str) -> list[Halt]:
        found = (label.halt for label in (*self.start_halts, *self.labels))
        return list(dict.fromkeys(halt for halt in found if halt and halt.kind in kinds))

    @cached_property
    def is_whole(self) -> bool:
        """Whether every run was followed to its end, or to a bound that the design declares."""
        return self.space.stop is None and not self.halts("range", "limit") and len(self.space) > 0

    @property
    def is_a_glance(self) -> bool:
        """Whether the search only paused, and the limits would let it go on."""
        return self.space.stop is Stop.STATES and len(self.space) < self.limits.max_states

    @property
    def is_overdue(self) -> bool:
        """Whether the clock stopped a search so large that graph algorithms would run on past it."""
        return self.space.stop is Stop.TIME and len(self.space) > GLANCE

    @property
    def bounds(self) -> tuple[str, ...]:
        return tuple(sorted({halt.message for halt in self.halts("bound")}))

    @property
    def is_certain(self) -> bool:
        """Whether the rules for failing and for passing read the same steps, events aside."""
        return self.is_whole and not self.bounds and not self.space.system.has_unknowns

    def _truth(self, condition: Term) -> NDArray[np.int8]:
        if isinstance(condition, Const):
            return np.full(len(self.space), condition.value, np.int8)
        if condition not in self._truths:
            self._truths[condition] = self.space.configurations.truth(condition)
        return self._truths[condition]

    def where(self, condition: Term) -> Mask:
        return np.asarray(self._truth(condition) == 1)

    def where_undefined(self, condition: Term) -> Mask:
        return np.asarray(self._truth(condition) == UNDEFINED)

    def is_ever(self, condition: Term, truth: int = 1) -> bool:
        return bool((self._truth(condition) == truth).any())

    @cached_property
    def expanded(self) -> Mask:
        return self._first(self.space.expanded)

    @cached_property
    def initial(self) -> Mask:
        return self._first(self.space.initial)

    def _first(self, count: int) -> Mask:
        return np.repeat([True, False], [count, len(self.space) - count])

    @cached_property
    def surely_initial(self) -> Mask:
        if not self.start_doubts:
            return self.initial
        starts = islice(interpreter.initial(self.space.system), GLANCE)
        sure = {start.configuration for start in starts if not start.label.doubts}
        mask = self.initial.copy()
        mask[: self.space.initial] = [self.space.configurations[n] in sure for n in range(self.space.initial)]
        return mask

    def starts_surely(self, run: Run) -> bool:
        return bool(self.surely_initial[run.start])

    def hops(self, edges: Iterable[int]) -> tuple[Hop, ...]:
        return tuple(Hop(self.graph.label(edge), int(self.graph.targets[edge])) for edge in edges)

    def first_run_to(self, number: int) -> Run:
        """The way by which the search found a configuration, which is a shortest one."""
        hops = []
        while (parent := int(self.space.parents[number])) != NOWHERE:
            ways = self.graph.edges_from(parent) if self.space.edges else ()
            labels = (self.graph.label(edge) for edge in ways if self.graph.targets[edge] == number)
            hops.append(Hop(next(labels, None), number))
            number = parent
        return Run(number, tuple(reversed(hops)))

    def moves(self, run: Run) -> list[Move]:
        return self._course(run).moves

    def trace(self, run: Run) -> Trace:
        if run not in self._told:
            self._told[run] = tell(self.chart, *self._course(run))
        return self._told[run]

    def _course(self, run: Run) -> Course:
        if run not in self._replayed:
            course = Course(self.space.configurations[run.start], replay(self.space, run), run.loop_from)
            for reduction in reversed(self.reductions):
                course = reduction.lift(course)
            self._replayed[run] = course
        return self._replayed[run]

    def view(self, rule: Rule, assumptions: Iterable[Assumption] = ()) -> View:
        return View(self, rule, tuple(assumptions))


class Rounds:
    """One search: a glance, and then, if that was not all there is, as much as the limits allow."""

    def __init__(
        self,
        chart: Chart,
        system: TransitionSystem,
        limits: Limits,
        keep_edges: bool,
        reductions: Sequence[Reduction] = (),
    ) -> None:
        self._chart, self._limits, self.reductions = chart, limits, reductions
        self._system = reductions[-1].system if reductions else system
        self.glance_size = min(GLANCE, limits.max_states)
        self._wants_edges = keep_edges
        self.latest: Exploration | None = None
        self.is_final = False

    @property
    def keep_edges(self) -> bool:
        return self._wants_edges or self._system.has_unknowns

    def glance(self) -> Exploration:
        """At least a glance: all that has been searched so far."""
        if self.latest is None:
            self.latest = self._run(GLANCE)
            self.is_final = not self.latest.is_a_glance
        return self.latest

    def full(self) -> Exploration:
        if self.latest is None or not self.is_final:
            self.latest, self.is_final = self._run(None), True
        return self.latest

    def adopt(self, whole: Exploration) -> None:
        """Takes a whole space in place of searching. A witness may depend on whether there are edges."""
        self.latest, self.is_final = whole, True
        if not self.keep_edges:
            self.latest = Exploration(
                self._chart, replace(whole.space, edges=None), whole.start_halts, self._limits
            )
            self.latest.with_edges = whole

    @cached_property
    def _search(self) -> Search:
        return Search(self._system, self._limits, self.keep_edges)

    def _run(self, max_states: int | None) -> Exploration:
        space = self._search.run(max_states)
        found = Exploration(self._chart, space, self._search.start_halts, self._limits, self.reductions)
        found.go_on = self._ends_within if max_states else None
        return found

    def _ends_within(self, states: int) -> bool:
        if not self.is_final and self._search.run(states).stop is None:
            self.full()
        return self.glance().space.stop is None


class Explorer:
    """Searches a machine and its observers. The claims that need no observer share one search."""

    def __init__(self, machine: Machine, limits: Limits, keep_edges: bool) -> None:
        self.machine, self.limits, self._keep_edges = machine, limits, keep_edges
        self.own_rounds = self.new_rounds(machine.system, keep_edges)

    def rounds(self, system: TransitionSystem, keep_edges: bool) -> Rounds:
        return self.own_rounds if system is self.machine.system else self.new_rounds(system, keep_edges)

    def new_rounds(
        self, system: TransitionSystem, keep_edges: bool, reductions: Sequence[Reduction] = ()
    ) -> Rounds:
        return Rounds(self.machine.chart, system, self.limits, keep_edges, reductions)

    def own(self, glance: bool) -> Exploration:
        """The machine without observers: at least a glance at it, or else as much as the limits allow."""
        return self.own_rounds.glance() if glance else self.own_rounds.full()

    def with_edges(self, exploration: Exploration) -> Exploration:
        """The same configurations again, if the first search did not keep their edges."""
        space = exploration.space
        if space.edges:
            return exploration
        if (again := exploration.with_edges) is None:
            search = Search(space.system, replace(self.limits, max_states=len(space)), keep_edges=True)
            again = Exploration(
                exploration.chart, search.run(), search.start_halts, self.limits, exploration.reductions
            )
        is_the_same = len(again.space) == len(space) and again.space.stop == space.stop
        if exploration is self.own_rounds.latest and is_the_same:
            self.own_rounds.latest = again
        return again
