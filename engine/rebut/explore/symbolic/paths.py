"""Finds a run to a set of configurations. Diagrams say which choices to make, and the interpreter runs."""

from bisect import bisect_left
from dataclasses import replace
from typing import NamedTuple

from rebut.explore import interpreter
from rebut.explore.symbolic.diagrams import Bdd
from rebut.explore.symbolic.relations import Edges, Relation, Stage
from rebut.explore.symbolic.space import SymbolicSpace
from rebut.explore.symbolic.steps import Outcomes
from rebut.explore.traces import Move, first_of, moves_from
from rebut.model.marks import Mark
from rebut.model.system import Configuration, Label

WORK_FOR_A_SHORTEST_RUN = 5_000_000


class Leg(NamedTuple):
    by: list[Relation]
    to: Bdd


class Corridor(NamedTuple):
    """From each of `starts`, and from all that a leg leads to, some step of the next leg goes on."""

    starts: Bdd
    legs: list[Leg]
    is_shortest: bool


class Paths:
    """The ways from some configurations along some edges. What one question found is kept for the next."""

    def __init__(self, space: SymbolicSpace, starts: Bdd, edges: Edges) -> None:
        self._space, self._starts, self._edges = space, starts, edges
        self._layers, self._seen, self._work = [starts], starts, 0
        self._stages: list[Stage] = []

    def corridor(self, goals: Bdd) -> Corridor:
        """One of the goals must be reachable."""
        return self._by_distance(goals) or self._by_stages(goals)

    def nearest(self, goals: Bdd) -> Bdd:
        """Or all of them, if none is near enough to tell."""
        return goals if (depth := self._distance(goals)) is None else self._layers[depth] & goals

    def _distance(self, goals: Bdd) -> int | None:
        depth = 0
        while not (self._layers[depth] & goals).satisfiable():
            self._space.diagrams.spend(0)
            depth += 1
            if depth == len(self._layers) and not self._add_layer():
                return None
        return depth

    def _by_distance(self, goals: Bdd) -> Corridor | None:
        if (depth := self._distance(goals)) is None:
            return None
        ahead, legs = self._layers[depth] & goals, []
        for layer in reversed(self._layers[:depth]):
            self._space.diagrams.spend(ahead.node_count() * len(self._edges.relations))
            sources = {one: one.preimage(ahead) & layer for one in self._edges.relations}
            legs.append(Leg([one for one in sources if sources[one].satisfiable()], ahead))
            ahead = self._space.diagrams.any(sources.values())
        return Corridor(ahead, legs[::-1], is_shortest=True)

    def _add_layer(self) -> bool:
        self._work += self._layers[-1].node_count() * len(self._edges.relations)
        if self._work > WORK_FOR_A_SHORTEST_RUN or not self._layers[-1].satisfiable():
            return False
        self._layers.append(self._edges.image(self._layers[-1]) & ~self._seen)
        self._seen |= self._layers[-1]
        return True

    def _by_stages(self, goals: Bdd) -> Corridor:
        """Goes back each time to the earliest stage that it can, which leaves out most idle steps."""
        encoding, stages, legs = self._space.encoding, self._stages, []
        more = self._edges.stages(stages[-1].reached if stages else self._starts)
        while not stages or not (stages[-1].reached & goals).satisfiable():
            stages.append(next(more))
        while not (starts := goals & self._starts).satisfiable():
            stage = stages[bisect_left(stages, True, key=lambda one: (one.reached & goals).satisfiable())]
            legs.append(Leg([stage.by], encoding.only(encoding.one_of(stage.reached & goals))))
            goals = stage.by.preimage(legs[-1].to)
            self._space.diagrams.spend(stage.reached.node_count())
        return Corridor(starts, legs[::-1], is_shortest=False)


def begin(space: SymbolicSpace, starts: Edges, among: Bdd) -> Configuration:
    """The first of `among` that the start step gives."""
    start = step_into(space, space.system.blank, Leg(starts.relations, among)).after
    assert start is not None
    return start


def walk(space: SymbolicSpace, here: Configuration, corridor: Corridor) -> list[Move]:
    """Takes the first step and choices that stay in the corridor, and so the run that enumeration finds."""
    moves = []
    for leg in corridor.legs:
        moves.append(move := step_into(space, here, leg))
        assert move.after is not None
        here = move.after
    return moves


def step_into(space: SymbolicSpace, here: Configuration, leg: Leg) -> Move:
    source = space.encoding.only(here)
    options = ((one.outcomes, one.runs_between(source, leg.to)) for one in leg.by)
    moves = (first_run(space, here, outcomes, runs) for outcomes, runs in options if runs.satisfiable())
    arriving = (move for move in moves if move.after is not None)
    return first_of(
        move for move in arriving if (space.encoding.only(move.after or ()) & leg.to).satisfiable()
    )


def first_run(space: SymbolicSpace, here: Configuration, outcomes: Outcomes, runs: Bdd) -> Move:
    """The one of `runs`, all from `here`, that the interpreter would come to first."""
    space.diagrams.spend(space.diagrams.variables)
    choices = []
    for made, bits in outcomes.choices:
        value = 0
        for bit in reversed(bits):
            is_set = not (runs & ~bit).satisfiable()
            runs, value = runs & (bit if is_set else ~bit), 2 * value + is_set
        choices += [value] if (runs & made).satisfiable() else []
    return _interpreted(space, here, outcomes, choices)


def _interpreted(space: SymbolicSpace, here: Configuration, outcomes: Outcomes, choices: list[int]) -> Move:
    """Goes straight to the choices, which may be too many to count up to."""
    step, marks = outcomes.step, tuple[Mark, ...]()
    if step is not space.system.start:
        # A step of the same rank that does nothing shows whether this one is allowed, or outranked.
        idle = replace(step, body=())
        marks = first_of(
            one for one in moves_from(space.system, here, idle) if one.label.step is idle
        ).label.marks
    run = interpreter.Run(here, choices)
    try:
        exists = run.execute(step.body)
        move = Move(here, Label(step, (*marks, *run.marks)), tuple(run.slots), tuple(choices))
    except interpreter.Halted as halted:
        exists, move = True, Move(here, Label(step, (*marks, *run.marks, halted.halt)), None, tuple(choices))
    if not exists or any(choice >= width for choice, width in zip(choices, run.widths, strict=True)):
        raise AssertionError("a step of a witness does not replay")
    return move
