"""From a diagram to the declarations of a machine."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

from rebut.formats.charts import phrases
from rebut.formats.diagrams.bars import resolve_bars
from rebut.formats.diagrams.diagram import HISTORIES, Arrow, Diagram, Vertex, all_of, refused
from rebut.formats.names import Fresh
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.report.findings import Span
from rebut.report.refusals import each


def translate(diagram: Diagram) -> list[d.Declaration]:
    return Translation(diagram).declarations()


class Translation:
    """Choices, bars and points become states that are left at once, by urgent transitions."""

    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        fresh = Fresh(vertex.name for top in diagram.root.children for vertex in top.inwards())
        self._root = _enclosed(diagram.root, fresh)
        diagram.root = self._root
        resolve_bars(diagram, fresh)
        self._uses = Counter(vertex.name for top in self._root.children for vertex in top.inwards())
        self._leaving: defaultdict[Vertex, list[Arrow]] = defaultdict(list)
        for arrow in diagram.arrows:
            self._leaving[arrow.source].append(arrow)
        self._entered = {self._root, *(target for arrow in diagram.arrows for target in arrow.targets)}
        self._absorbed: set[Vertex] = set()
        self._initial: dict[Vertex, Vertex] = {}

    def declarations(
        self, data: Sequence[d.Declaration] = (), claims: Sequence[d.Claim] = ()
    ) -> list[d.Declaration]:
        """The machine, and then the remarks on it."""
        root = self._root
        each(self._check, self._diagram.arrows)
        states = list(self._members(root))
        arrows = [one for one in self._diagram.arrows if one.source not in self._absorbed]
        spans = {event: arrow.span for arrow in reversed(arrows) for event in arrow.events}
        events = (d.Event(name, span=spans[name]) for name in sorted(spans))
        transitions = [self._transition(arrow) for arrow in arrows if arrow.targets]
        members = (*data, *events, *states, *transitions, *self._ending(), *claims)
        return [d.Machine(root.name, members, span=root.span), *self._diagram.remarks]

    def condition(self, vertex: Vertex, span: Span) -> e.Expr:
        """True while `vertex` is active."""
        first, *others = self._path(vertex, span).parts
        start: e.Expr = phrases.name(first, span)
        return reduce(lambda base, name: e.Attribute(base, name, span=span), others, start)

    def _path(self, vertex: Vertex, span: Span) -> d.Path:
        chain = [vertex] if self._uses[vertex.name] == 1 else [*vertex.outwards()][-2::-1]
        return d.Path(tuple(one.name for one in chain), span=span)

    def _paths(self, arrow: Arrow) -> tuple[d.Path, ...]:
        return tuple(self._path(target, arrow.span) for target in arrow.targets)

    def _check(self, arrow: Arrow) -> None:
        source = arrow.source
        if source.kind == "end" and arrow.targets:
            raise refused(f"`{source.name}` is an end, so nothing can leave it.", arrow.span)
        for target in arrow.targets:
            if target.kind == "start":
                raise refused(f"`{target.name}` is a start, so nothing can enter it.", arrow.span)
            if source.kind == "start" and source.parent and not source.parent.child_towards(target):
                message = f"`{source.parent.name}` starts in `{target.name}`, which lies outside it."
                raise refused(message, arrow.span, "A name stands for one state. Give each state its own.")
            if parallel := source.parallel_between(target):
                message = f"This crosses between regions of `{parallel.name}`, which restarts the others."
                self._diagram.remark("suspect", message, arrow.span)

    def _members(self, holder: Vertex) -> Iterator[d.Declaration]:
        if holder.children and not holder.parallel:
            yield from self._start(holder)
        if holder.entry:
            yield d.Hook("entry", holder.entry, span=holder.span)
        if holder.exit:
            yield d.Hook("exit", holder.exit, span=holder.span)
        for child in holder.children:
            if child.kind in HISTORIES:
                yield self._history(child)
            elif child not in self._absorbed:
                markers = ("initial",) * (child is self._initial.get(holder)) + ("final",) * (
                    child.kind == "end"
                )
                yield d.State(child.name, markers, child.parallel, (*self._members(child),), span=child.span)
        yield from (self._transition(arrow) for arrow in self._leaving[holder] if not arrow.targets)

    def _start(self, holder: Vertex) -> Iterator[d.Start]:
        dots = [child for child in holder.children if child.kind == "start"]
        if len(dots) > 1:
            raise refused(f"`{holder.name}` already has a start.", dots[1].span, "Keep one.")
        if not dots:
            self._assume_start(holder)
            return
        match self._leaving[dots[0]]:
            case [arrow] if arrow.guard is None and arrow.after is None:
                self._absorbed.add(dots[0])
                if arrow.events:
                    message = f"`{arrow.events[0]}` was taken to name the start, and is not waited for."
                    self._diagram.remark("assumed", message, arrow.span)
                yield d.Start(self._paths(arrow), arrow.body, span=arrow.span)
            case _:
                self._initial[holder] = dots[0]

    def _assume_start(self, holder: Vertex) -> None:
        """The source of the first arrow inside `holder`, or else its first state."""
        states = [child for child in holder.children if child.kind not in HISTORIES]
        if not states:
            raise refused(
                f"`{holder.name}` has a history, but no states to remember.", holder.children[0].span
            )
        ordinary = [state for state in states if state.kind == "state"] or states
        inner = (
            (arrow.span.line, arrow.span.column, position)
            for position, state in enumerate(ordinary)
            for arrow in self._leaving[state]
            if any(map(holder.child_towards, arrow.targets))
        )
        first = self._initial[holder] = ordinary[min(inner, default=(0, 0, 0))[-1]]
        if self._starts_by_default(holder):
            self._entered.add(first)
            if len(states) > 1 or (holder is self._root and not first.parallel):
                message = f"`{holder.name}` has no start, so `{first.name}` was assumed."
                fix = f"Write `{self._diagram.start_syntax.format(first.name)}`."
                self._diagram.remark("assumed", message, first.span, fix)

    def _starts_by_default(self, holder: Vertex) -> bool:
        if holder in self._entered or any(child.kind in HISTORIES for child in holder.children):
            return True
        if not (parallel := holder.parent) or not parallel.parallel:
            return False
        return self._starts_by_default(parallel) or any(
            parallel not in arrow.source.outwards() or any(map(arrow.source.parallel_between, arrow.targets))
            for arrow in self._diagram.arrows
            if any(map(parallel.child_towards, arrow.targets))
            and not any(map(holder.child_towards, arrow.targets))
        )

    def _history(self, vertex: Vertex) -> d.History:
        self._absorbed.add(vertex)
        deep = vertex.kind == "deep history"
        match self._leaving[vertex]:
            case []:
                return d.History(vertex.name, deep, span=vertex.span)
            case [arrow] if not arrow.is_triggered and arrow.guard is None:
                return d.History(vertex.name, deep, self._paths(arrow), span=arrow.span)
        message = (
            "Only one arrow may leave a history, with no event or guard: it is taken on the first visit."
        )
        raise refused(message, self._leaving[vertex][-1].span)

    def _transition(self, arrow: Arrow) -> d.Transition:
        span = arrow.span
        joined = (self.condition(other.source, other.span) for other in arrow.joins)
        completed = [self._completion(one) for one in (arrow, *arrow.joins) if one.on_completion]
        return d.Transition(
            arrow.name,
            (self._path(arrow.source, span),) if arrow.targets else (),
            self._paths(arrow),
            triggers=tuple(phrases.name(event, span) for event in arrow.events),
            after=None if arrow.after is None else e.Duration(arrow.after, span=span),
            guard=all_of([*joined, *completed, arrow.guard], span),
            body=arrow.body,
            urgent=arrow.source.kind != "state" and not arrow.is_triggered,
            span=span,
        )

    def _completion(self, arrow: Arrow) -> e.Expr | None:
        """An arrow with no event leaves a composite once that has ended, if it can end."""
        source = arrow.source
        if not source.children:
            return None
        ends = [self._ended(part, arrow.span) for part in (source.children if source.parallel else [source])]
        if not all(ends):
            message = f"`{source.name}` has no end of its own, so this was taken to leave it at any time."
            if any(ends):
                message = (
                    f"This was taken to wait only for those regions of `{source.name}` that have an end."
                )
            self._diagram.remark("assumed", message, arrow.span, "Give it an event.")
        return all_of(ends, arrow.span)

    def _ended(self, vertex: Vertex, span: Span) -> e.Expr | None:
        states = [child for child in vertex.children if child.kind not in ("start", *HISTORIES)]
        if vertex.parallel:
            ends = [self._ended(region, span) for region in states]
            return all_of(ends, span) if all(ends) else None
        if len(states) == 1 and states[0].children:
            return self._ended(states[0], span)
        finals = tuple(self.condition(state, span) for state in states if state.kind == "end")
        return e.Logic("or", finals, span=span) if len(finals) > 1 else next(iter(finals), None)

    def _ending(self) -> Iterator[d.FinalWhen]:
        """A machine that is nothing but regions is over when they all are."""
        match self._root.children:
            case [only] if only.parallel and (ended := self._ended(only, only.span)):
                yield d.FinalWhen(ended, span=only.span)


def _enclosed(root: Vertex, fresh: Fresh) -> Vertex:
    """A machine cannot itself be parallel, so its regions get a state to lie in."""
    if not root.parallel:
        return root
    outer = Vertex(root.name, root.span)
    root.name = fresh("regions")
    outer.adopt(root)
    return outer
