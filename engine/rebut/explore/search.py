"""Drives a search within its limits."""

from rebut.explore import interpreter
from rebut.explore.limits import Limits
from rebut.explore.plain import PlainSearch
from rebut.explore.space import Space, Stop
from rebut.model.system import Configuration, Label, TransitionSystem


class Search:
    """A breadth-first search that can be taken further after it has stopped."""

    def __init__(self, system: TransitionSystem, limits: Limits, keep_edges: bool) -> None:
        self._system, self._limits, self._keep_edges = system, limits, keep_edges
        self._initial: dict[Configuration, None] = {}
        self.start_halts: dict[Label, None] = {}
        self._start_stop = self._start()
        self._engine = PlainSearch(system, self._initial, keep_edges)

    def run(self, max_states: int | None = None) -> Space:
        """Search until there is nothing more, a limit is met, or `max_states` have been found."""
        limit = min(max_states or self._limits.max_states, self._limits.max_states)
        stop = self._start_stop
        while not stop and self._engine.expanded < len(self._engine):
            stop = Stop.TIME if self._limits.out_of_time else self._engine.advance(limit)
        return self._engine.space(stop)

    def _start(self) -> Stop | None:
        for label, configuration, _ in interpreter.initial(self._system):
            if configuration is None:
                self.start_halts[label] = None
            elif configuration not in self._initial:
                if len(self._initial) == self._limits.max_states:
                    return Stop.STATES
                self._initial[configuration] = None
            if self._limits.out_of_time:
                return Stop.TIME
        return None
