"""Sets of edges, and what can be reached along them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from oxidd.util import BooleanOperator

from rebut.explore.symbolic.diagrams import Bdd, Diagrams
from rebut.explore.symbolic.saturation import Saturation
from rebut.explore.symbolic.steps import Outcomes

AND = BooleanOperator.AND


class Relation:
    """Some of the runs of one step. It speaks only of the variables that the step reads or writes."""

    def __init__(self, diagrams: Diagrams, outcomes: Outcomes, runs: Bdd) -> None:
        self._diagrams, self.outcomes, self.runs = diagrams, outcomes, runs
        before = {number: diagrams.variable(number) for number in outcomes.written}
        self._after = {number: diagrams.variable(number + 1) for number in outcomes.written}
        self._written_before, self._written_after = (
            diagrams.all(before.values()),
            diagrams.all(self._after.values()),
        )
        self._as_after = Bdd.make_substitution(self._after.items())
        self._as_before = Bdd.make_substitution((number + 1, bit) for number, bit in before.items())

    @cached_property
    def _effect(self) -> Bdd:
        written = sorted(self.outcomes.written.items())
        changes = (self._after[number].equiv(value) for number, value in written)
        effect = self._diagrams.all([self.runs & self.outcomes.finished, *changes])
        self._diagrams.spend(effect.node_count())
        return effect

    @cached_property
    def _pairs(self) -> Bdd:
        return self._effect.exists(self.outcomes.chosen)

    @cached_property
    def sources(self) -> Bdd:
        return self.outcomes.sources(self.runs)

    @property
    def top(self) -> int:
        """The topmost variable that it reads or writes."""
        read = self._pairs.node_var()
        return min(*self._after, self._diagrams.variables if read is None else read)

    def only(self, runs: Bdd) -> "Relation":
        fewer = self.runs & runs
        return self if fewer == self.runs else Relation(self._diagrams, self.outcomes, fewer)

    def image(self, sources: Bdd) -> Bdd:
        return sources.apply_exists(AND, self._pairs, self._written_before).substitute(self._as_before)

    def preimage(self, targets: Bdd) -> Bdd:
        return targets.substitute(self._as_after).apply_exists(AND, self._pairs, self._written_after)

    def runs_between(self, sources: Bdd, targets: Bdd) -> Bdd:
        return (sources & self._effect).apply_exists(
            AND, targets.substitute(self._as_after), self._written_after
        )


class Stage(NamedTuple):
    """All that was reached, once `by` had added to it."""

    reached: Bdd
    by: Relation


class Edges:
    """A set of edges, as a relation for each step that has any."""

    def __init__(self, diagrams: Diagrams, relations: Iterable[Relation]) -> None:
        self._diagrams = diagrams
        self.relations = [one for one in relations if one.runs.satisfiable()]
        self._moving = [one for one in self.relations if one.outcomes.written]

    def only(self, wanted: Callable[[Outcomes], Bdd]) -> "Edges":
        return Edges(self._diagrams, (one.only(wanted(one.outcomes)) for one in self.relations))

    def left(self, among: Bdd) -> Bdd:
        """Those of some configurations that one of the edges leaves. An edge that halts does too."""
        still = among
        for relation in self.relations:
            self._diagrams.spend(still.node_count())
            still &= ~relation.sources
        return among & ~still

    def image(self, sources: Bdd) -> Bdd:
        return self._union(sources, (one.image(sources) for one in self.relations))

    def preimage(self, targets: Bdd, among: Bdd) -> Bdd:
        return self._union(among, (one.preimage(targets) & among for one in self.relations))

    def _union(self, operand: Bdd, parts: Iterator[Bdd]) -> Bdd:
        size, union = operand.node_count(), self._diagrams.false
        for part in parts:
            self._diagrams.spend(size)
            union |= part
        return union

    def forward(self, starts: Bdd, among: Bdd) -> Bdd:
        """What can be reached without leaving `among`."""
        steps = ((one.top, one.image) for one in self._moving)
        return Saturation(self._diagrams, steps).closure(starts & among, among)

    def backward(self, goals: Bdd, among: Bdd) -> Bdd:
        """From where a goal can be reached without leaving `among`."""
        steps = ((one.top, one.preimage) for one in reversed(self._moving))
        return Saturation(self._diagrams, steps).closure(goals & among, among)

    def stages(self, reached: Bdd) -> Iterator[Stage]:
        """Chaining: each step in turn goes on from all that has been found, at whatever distance.

        It is slower than `forward`, but it can be stopped half way and followed back.
        """
        size, idle, turn = reached.node_count(), 0, 0
        while idle < len(self._moving):
            self._diagrams.spend(size)
            more = reached | self._moving[turn].image(reached)
            if more == reached:
                idle, turn = idle + 1, (turn + 1) % len(self._moving)
            else:
                reached, size, idle = more, more.node_count(), 0
                yield Stage(reached, self._moving[turn])
