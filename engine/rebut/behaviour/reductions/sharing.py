"""Lets the claims that need an observer share the search of the machine itself."""

from functools import cached_property

from rebut.behaviour.exploration import Exploration, Explorer, Rounds
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.table import needs_edges
from rebut.explore.products import product


class Sharing:
    """Only a graph that a glance takes in is shared. Past that, compiling is a small part of a search."""

    def __init__(self, explorer: Explorer) -> None:
        self._explorer, self._own = explorer, explorer.own_rounds
        self._observers = 0

    def rounds(self, inquiry: Inquiry) -> Rounds:
        explorer, observed = self._explorer, inquiry.observed
        if observed.system is explorer.machine.system:
            return self._own
        rounds = explorer.new_rounds(observed.system, needs_edges(inquiry.goal.kind))
        self._observers += observed.upkeep is not None
        # Keeping edges only for this does not pay until there is a second observer.
        pays = self._observers > 1 or (self._observers and self._own.keep_edges)
        graph = self._graph if pays else None
        if graph and (space := product(graph.space, observed, inquiry.goal.watches, rounds.glance_size)):
            rounds.adopt(Exploration(graph.chart, space, (), explorer.limits))
        return rounds

    @cached_property
    def _graph(self) -> Exploration | None:
        own = self._own
        if own.keep_edges or (own.latest and not self._is_small(own.latest)):
            graph = own.glance()
        else:
            graph = self._explorer.new_rounds(self._explorer.machine.system, keep_edges=True).glance()
            if self._is_small(graph) and not own.latest:
                own.adopt(graph)
        return graph if self._is_small(graph) else None

    def _is_small(self, exploration: Exploration) -> bool:
        return not exploration.space.stop and len(exploration.space) <= self._own.glance_size
