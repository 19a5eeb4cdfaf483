"""Items of a Map that are under way together.

The statechart follows one item at a time: think of it as the one that ends the Map, by failing or by
finishing last. The others then matter only by where they are, so a flag for each state stands for any
number of them. They move in doubt, because the flags know nothing of their retries, their joins or
`MaxConcurrency`, and they move on an event, so that they cannot keep the followed item from going on.
"""

from collections.abc import Iterable, Iterator

from rebut.formats.asl.definition import State
from rebut.formats.asl.draft import Draft, Way
from rebut.formats.asl.traits import is_concurrent
from rebut.formats.charts import phrases as p
from rebut.model import declarations as d
from rebut.model import expressions as e


class Overlap:
    def __init__(self, draft: Draft, outermost: State) -> None:
        self._draft, self._map = draft, outermost
        self._event = draft.name(outermost, "other_item_moves")
        self._switch = draft.name(outermost, "overlaps")

    def add(self) -> None:
        draft, inner, span = self._draft, self._map.descendants(), self._map.span
        draft.data += (d.Constant(self._switch, p.TRUE, span=span), d.Event(self._event, span=span))
        draft.inside[self._map].append(d.Hook("exit", self._set(inner, p.FALSE), span=span))
        for state in inner:
            self._declare(state)
            self._step(state, "others_leave", self._others(state), self._vacate(state))
        for state in (self._map, *inner):
            self._add_starts(state)
        for source, target in draft.moves:
            if self._map in source.outwards() and source is not self._map:
                self._add_move(source, target)

    def _declare(self, state: State) -> None:
        draft, span = self._draft, state.span
        draft.data += (p.flag(state.name, span), p.flag(draft.name(state, "others"), span))
        draft.inside[state] += (
            d.Hook("entry", (p.assign(state.name, p.TRUE),), span=span),
            d.Hook("exit", (p.assign(state.name, self._others(state)),), span=span),
        )

    def _add_starts(self, state: State) -> None:
        """Another item begins, or another item's Parallel or Map begins again."""
        present = [self._others(state)] if state is not self._map else []
        present += [self._is_under_way(state)] if is_concurrent(state) else []
        if state.flows:
            around = [one for one in state.outwards() if one in self._draft.overlapping]
            starts = [first for flow in state.flows for first in _entered(flow.first)]
            self._step(state, "others_begin", p.any_of(*present), self._set([*around, *starts], p.TRUE))

    def _is_under_way(self, state: State) -> e.Expr:
        draft = self._draft
        in_an_item = p.all_of(p.name(draft.place(state)), p.negate(p.name(draft.end_of(state.flows[0]))))
        return p.any_of(p.name(draft.name(state, "has_items")), in_an_item)

    def _add_move(self, source: State, target: State) -> None:
        last = self._draft.name(source, "was_last")
        body = (
            d.Choose(last, p.name("bool"), span=source.span),
            *p.when(p.name(last), self._vacate(source)),
            *self._set(_entered(target), p.TRUE),
        )
        self._step(source, f"others_to_{target.name}", self._others(source), body)

    def _step(self, state: State, role: str, guard: e.Expr, body: tuple[d.Statement, ...]) -> None:
        overlaps = p.unknown(f"items of {self._map.name} overlap in this way", self._map.span)
        way = Way(None, p.ANYWHERE, p.all_of(p.name(self._switch), guard, overlaps), body)
        title = self._draft.name(state, role)
        self._draft.inside[self._map].append(way.transition((), [p.name(self._event)], title))

    def _others(self, state: State) -> e.Expr:
        return p.name(self._draft.name(state, "others"))

    def _vacate(self, state: State) -> tuple[d.Statement, ...]:
        return self._set([state, *state.descendants()], p.FALSE)

    def _set(self, states: Iterable[State], present: e.Expr) -> tuple[d.Statement, ...]:
        return tuple(
            statement
            for state in states
            for statement in (
                p.assign(self._draft.name(state, "others"), present),
                p.assign(state.name, p.any_of(present, p.name(self._draft.place(state)))),
            )
        )


def _entered(state: State) -> Iterator[State]:
    yield state
    if state.kind == "Parallel":
        for branch in state.flows:
            yield from _entered(branch.first)
