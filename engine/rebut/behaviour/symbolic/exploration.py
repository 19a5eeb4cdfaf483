"""A machine's whole space as diagrams, read as a rule allows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, NoReturn

import numpy as np

from rebut.behaviour.exploration import Exploration
from rebut.behaviour.rules import Rule
from rebut.behaviour.views import View
from rebut.explore.limits import Limits
from rebut.explore.plain import PlainConfigurations
from rebut.explore.space import NOWHERE, UNDEFINED, Space
from rebut.explore.symbolic.diagrams import Bdd
from rebut.explore.symbolic.paths import Paths, begin, first_run, walk
from rebut.explore.symbolic.relations import Edges
from rebut.explore.symbolic.space import SymbolicSpace
from rebut.explore.symbolic.steps import Outcomes
from rebut.explore.traces import Course, Hop, Move, Run
from rebut.model.chart import Assumption, Chart
from rebut.model.marks import Doubt, Halt
from rebut.model.system import Configuration, Label
from rebut.model.terms import Term
from rebut.report.witnesses import Trace

Test = Callable[[Label], object]


class Ways(NamedTuple):
    """The runs that a rule allows, and all that they reach."""

    starts: Edges
    edges: Edges
    reached: Bdd
    paths: Paths


class SymbolicExploration(Exploration):
    """`sets` holds the space. `space` lists only the configurations of witnesses, so it gives no masks.

    There are too many labels to list as well, so each of `labels` stands for all that have its one mark.
    """

    def __init__(self, chart: Chart, sets: SymbolicSpace, limits: Limits) -> None:
        self.sets = sets
        self._listed = PlainConfigurations(self.some_of(sets.initial, 1))
        self._moves: dict[tuple[int, Hop], Move] = {}
        self._doubtful_starts: set[int] = set()
        self._roundabout_starts: set[int] = set()
        self.ways: dict[object, Ways] = {}
        labels = dict.fromkeys(self.labels_on(sets.edges, sets.reached), 0)
        no_parents, size = np.zeros(0, np.int32), len(self._listed)
        outline = Space(sets.system, self._listed, no_parents, size, size, 0, [*labels], labels, None, None)
        super().__init__(chart, outline, _halting(sets.start), limits)

    def _truth(self, condition: Term) -> NoReturn:
        raise AssertionError("a mask would speak only of the witnesses")

    @property
    def has_edges(self) -> bool:
        return True

    def is_ever(self, condition: Term, truth: int = 1) -> bool:
        where = self.sets.where_undefined if truth == UNDEFINED else self.sets.where
        return where(condition).satisfiable()

    def view(self, rule: Rule, assumptions: Iterable[Assumption] = ()) -> "SymbolicView":
        return SymbolicView(self, rule, tuple(assumptions))

    def labels_on(self, edges: Edges, sources: Bdd) -> Iterator[Label]:
        size = sources.node_count()
        for relation in edges.relations:
            self.sets.diagrams.spend(size)
            step, marks = relation.outcomes.step, relation.outcomes.marks
            if (runs := relation.runs & sources).satisfiable():
                yield Label(step)
                yield from (Label(step, (mark,)) for mark in marks if (runs & marks[mark]).satisfiable())

    def labels_near(self, run: Run) -> list[Label]:
        sets, passed = self.sets, (self.sets.encoding.only(move.before) for move in self.moves(run))
        onward = sets.edges.forward(self.end_of(run), sets.diagrams.true)
        return list(self.labels_on(sets.edges, onward | sets.diagrams.any(passed)))

    def some_of(self, configurations: Bdd, most: int) -> list[Configuration]:
        encoding, some = self.sets.encoding, list[Configuration]()
        while configurations.satisfiable() and len(some) < most:
            self.sets.diagrams.spend(self.sets.diagrams.variables)
            some.append(encoding.one_of(configurations))
            configurations &= ~encoding.only(some[-1])
        return some

    # Witnesses. Each has a start of its own, which all that extend it share.

    def new_run(self, start: Configuration, is_shortest: bool) -> Run:
        self._listed.append(start)
        run, sets = Run(len(self._listed) - 1), self.sets
        if not (
            sets.starts.only(lambda one: ~one.doubtful).image(sets.blank) & self.end_of(run)
        ).satisfiable():
            self._doubtful_starts.add(run.start)
        if not is_shortest:
            self._roundabout_starts.add(run.start)
        return run

    def extended(self, run: Run, moves: Iterable[Move]) -> Run:
        """`moves` are what the interpreter made of each step."""
        for move in moves:
            assert move.before == self._listed[run.end]
            hop = Hop(move.label, NOWHERE if move.after is None else len(self._listed))
            self._listed += [] if move.after is None else [move.after]
            self._moves[run.end, hop] = move
            run = run.then(hop)
        return run

    def ways_on(self, run: Run, edges: Edges) -> Iterator[Move]:
        """From the end of a run, the first of `edges` for each step."""
        here = self.end_of(run)
        for relation in edges.relations:
            if (runs := relation.runs & here).satisfiable():
                yield first_run(self.sets, self._listed[run.end], relation.outcomes, runs)

    def end_of(self, run: Run) -> Bdd:
        return self.sets.encoding.only(self._listed[run.end])

    def starts_surely(self, run: Run) -> bool:
        return run.start not in self._doubtful_starts

    def trace(self, run: Run) -> Trace:
        return replace(super().trace(run), shortest=False if run.start in self._roundabout_starts else None)

    def _course(self, run: Run) -> Course:
        sources = (run.start, *(hop.target for hop in run.hops))
        moves = [self._moves[edge] for edge in zip(sources, run.hops, strict=False)]
        return Course(self._listed[run.start], moves, run.loop_from)


def _halting(start: Outcomes) -> Iterator[Label]:
    doubts = {mark: runs for mark, runs in start.marks.items() if isinstance(mark, Doubt)}
    for halt, runs in start.marks.items():
        if isinstance(halt, Halt) and runs.satisfiable():
            sure = (runs & ~start.doubtful).satisfiable()
            met = (doubt for doubt in doubts if not sure and (doubts[doubt] & runs).satisfiable())
            yield Label(start.step, (*met, halt))


@dataclass(frozen=True, eq=False)
class SymbolicView(View):
    exploration: SymbolicExploration

    @property
    def sets(self) -> SymbolicSpace:
        return self.exploration.sets

    def with_every_mark(self, test: Test, edges: Edges) -> Edges:
        """For a test of labels that one mark can fail, such as to have no doubt."""

        def passing(one: Outcomes) -> Bdd:
            failing = (runs for mark, runs in one.marks.items() if not test(Label(one.step, (mark,))))
            return ~self.sets.diagrams.any(failing) if test(Label(one.step)) else self.sets.diagrams.false

        return edges.only(passing)

    def with_some_mark(self, test: Test, edges: Edges) -> Edges:
        """For a test of labels that one mark can pass, such as to fire some transition."""

        def passing(one: Outcomes) -> Bdd:
            marked = (runs for mark, runs in one.marks.items() if test(Label(one.step, (mark,))))
            return one.runs if test(Label(one.step)) else self.sets.diagrams.any(marked)

        return edges.only(passing)

    @cached_property
    def ways(self) -> Ways:
        sets, known = self.sets, self.exploration.ways
        key = (self.rule.doubtful_runs or not sets.system.has_unknowns, self.faults)
        if key not in known:
            starts, edges = (self.with_every_mark(self.may_take, one) for one in (sets.starts, sets.edges))
            initial = starts.image(sets.blank)
            reached = sets.reached if key == (True, None) else edges.forward(initial, sets.diagrams.true)
            known[key] = Ways(starts, edges, reached, Paths(sets, initial, edges))
        return known[key]

    @cached_property
    def ways_out(self) -> Edges:
        return self.with_some_mark(self.is_exit, self.with_every_mark(self.is_enabled, self.sets.edges))

    def halting(self, edges: Edges) -> Bdd:
        """Where one of `edges` leads to something that was not seen."""
        return edges.only(lambda one: ~one.finished).left(self.sets.reached)

    def run_into(self, goals: Bdd) -> Run | None:
        if not (goals := goals & self.ways.reached).satisfiable():
            return None
        corridor = self.ways.paths.corridor(goals)
        start = begin(self.sets, self.ways.starts, corridor.starts)
        run = self.exploration.new_run(start, corridor.is_shortest)
        return self.exploration.extended(run, walk(self.sets, start, corridor))

    def run_to_undefined(self, condition: Term) -> Run | None:
        return self.run_into(self.sets.where_undefined(condition))

    def run_ending_with(self, wanted: Test) -> Run | None:
        edges = self.with_some_mark(wanted, self.ways.edges)
        run = self.run_into(edges.left(self.ways.reached))
        return run and self.exploration.extended(run, [next(self.exploration.ways_on(run, edges))])
