"""Forks and joins. The two look alike, so a bar is told by its arrows rather than by its stereotype."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from rebut.formats.diagrams.diagram import MAX_DEPTH, Arrow, Diagram, Vertex, refused
from rebut.formats.names import Fresh
from rebut.model.limits import too_deep
from rebut.report.refusals import Refusal, each


def resolve_bars(diagram: Diagram, fresh: Fresh) -> None:
    """Afterwards one arrow leaves a fork, for all its targets, and one enters a join, for all its sources."""
    bars = [vertex for vertex in diagram.root.inwards() if vertex.kind in ("fork", "join")]
    if bars:
        _Bars(diagram, fresh).resolve(bars)


def _are_concurrent(vertices: Sequence[Vertex]) -> bool:
    return all(a.parallel_between(b) for a, b in combinations(vertices, 2))


class _Bars:
    def __init__(self, diagram: Diagram, fresh: Fresh) -> None:
        self._diagram, self._fresh = diagram, fresh
        self._leaving: defaultdict[Vertex, list[Arrow]] = defaultdict(list)
        self._entering: defaultdict[Vertex, list[Arrow]] = defaultdict(list)
        self._replaced: dict[Arrow, list[Arrow]] = {}
        self._forking: list[Vertex] = []
        self._made: dict[Vertex, Vertex] = {}
        for arrow in diagram.arrows:
            for target in arrow.targets:
                self._leaving[arrow.source].append(arrow)
                self._entering[target].append(arrow)

    def resolve(self, bars: list[Vertex]) -> None:
        each(self._check_prongs, bars)
        for bar in bars:
            self._give_regions(bar)
        each(self._fork, bars)
        each(self._join, bars)
        self._diagram.arrows = [new for old in self._diagram.arrows for new in self._replaced.get(old, [old])]

    def _targets(self, bar: Vertex) -> list[Vertex]:
        return [arrow.targets[0] for arrow in self._leaving[bar]]

    def _sources(self, bar: Vertex) -> list[Vertex]:
        return [arrow.source for arrow in self._entering[bar]]

    def _check_prongs(self, bar: Vertex) -> None:
        for arrow in self._leaving[bar] if len(self._leaving[bar]) > 1 else ():
            if arrow.is_triggered or arrow.guard:
                message = f"`{bar.name}` takes all its arrows at once, so none may have an event or a guard."
                raise refused(message, arrow.span, "Remove the label, or make it a `<<choice>>`.")

    def _give_regions(self, fork: Vertex) -> None:
        """Branches that are drawn side by side, from a fork up to a join, become regions of a new state."""
        targets = self._targets(fork)
        if _are_concurrent(targets) or fork in self._forking:
            return
        if twice := next((one for one in targets if targets.count(one) > 1), None):
            raise self._tangled(fork, twice)
        if len(self._forking) == MAX_DEPTH:
            raise too_deep(fork.span, MAX_DEPTH)
        self._forking.append(fork)
        holder = next(one for one in targets[0].outwards() if all(map(one.child_towards, targets)))
        branches = [self._branch(fork, holder, target) for target in targets]
        self._forking.pop()
        parallel = holder.adopt(Vertex(self._fresh(f"{fork.name}_branches"), fork.span, parallel=True))
        self._made[parallel] = fork
        for number, (branch, prong) in enumerate(zip(branches, self._leaving[fork], strict=True), 1):
            region = parallel.adopt(Vertex(self._fresh(f"{fork.name}_branch{number}"), prong.span))
            for member in dict.fromkeys(filter(None, map(holder.child_towards, branch))):
                region.adopt(member)

    def _branch(self, fork: Vertex, holder: Vertex, first: Vertex) -> list[Vertex]:
        """What `first` leads to before a join. Nothing else may lead into it, and it may not end."""
        found = {first: None}
        for vertex in (pending := [first]):
            member = holder.child_towards(vertex)
            if not member or fork in member.inwards() or member.kind == "end" or self._waits(vertex):
                raise self._tangled(fork, vertex)
            if vertex.kind in ("fork", "join"):
                self._give_regions(vertex)
            following = (one for one in self._targets(vertex) if not self._waits(one))
            for successor in (*member.inwards(), *following):
                if successor not in found:
                    found[successor] = None
                    pending.append(successor)
        inside = {inner for one in found if (top := holder.child_towards(one)) for inner in top.inwards()}
        for vertex in found:
            if any(one not in inside and (one, vertex) != (fork, first) for one in self._sources(vertex)):
                raise self._tangled(fork, vertex)
        return pending

    def _waits(self, vertex: Vertex) -> bool:
        """Whether it is a bar that joins branches which have no regions yet."""
        return vertex.kind in ("fork", "join") and not _are_concurrent(self._sources(vertex))

    def _tangled(self, fork: Vertex, vertex: Vertex) -> Refusal:
        message = f"The branches of `{fork.name}` do not stay apart up to a join: see `{vertex.name}`."
        return refused(message, fork.span, "Draw them as regions of one state, divided by `--`.")

    def _fork(self, bar: Vertex) -> None:
        if len(prongs := self._leaving[bar]) > 1:
            prongs[0].targets = tuple(self._targets(bar))
            self._replaced |= {prong: [] for prong in prongs[1:]}

    def _join(self, bar: Vertex) -> None:
        sources = self._sources(bar)
        around = dict.fromkeys(outer for source in sources for outer in source.outwards())
        for parallel in filter(self._made.__contains__, around):
            # To leave some branches of a fork would end the others.
            arriving = set(map(parallel.child_towards, sources)) - {None}
            if arriving and not parallel.child_towards(bar) and len(arriving) < len(parallel.children):
                raise self._tangled(self._made[parallel], bar)
        if len(sources) < 2 or (bar.kind == "fork" and self._merges(bar)):
            return
        if not _are_concurrent(sources):
            message = f"`{bar.name}` waits for states that cannot all be active at once."
            raise refused(message, bar.span, "Lead one arrow from each region, or make it a `<<choice>>`.")
        parallels = (a.parallel_between(b) for a, b in combinations(sources, 2))
        outermost = min(filter(None, parallels), key=lambda parallel: len([*parallel.outwards()]))
        if outermost in bar.outwards() and outermost.parent:
            outermost.parent.adopt(bar)
        first, *others = (self._arrival(arrow) for arrow in self._entering[bar])
        first.joins = tuple(others)
        self._replaced[self._entering[bar][0]].append(first)

    def _merges(self, bar: Vertex) -> bool:
        return not any(a.parallel_between(b) for a, b in combinations(self._sources(bar), 2))

    def _arrival(self, arrow: Arrow) -> Arrow:
        """A branch that meets its label before the others are ready waits in a state of its own."""
        self._replaced[arrow], source = [], arrow.source
        if source.kind == "state" and not arrow.is_triggered and not arrow.guard:
            return arrow
        assert source.parent
        waiting = source.parent.adopt(Vertex(self._fresh(f"{source.name}_joining"), arrow.span))
        self._replaced[arrow].append(replace(arrow, targets=(waiting,)))
        return Arrow(waiting, arrow.targets, arrow.span)
