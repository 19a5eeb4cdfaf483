"""Drives a search within its limits, on whichever engine is quicker."""

import time
from functools import cached_property
from typing import TYPE_CHECKING

from rebut.explore.limits import Limits
from rebut.explore.plain import PlainSearch
from rebut.explore.space import Space, Stop
from rebut.explore.watch import Stopped, Watch
from rebut.model.programs import terms_of
from rebut.model.system import Label, TransitionSystem
from rebut.model.terms import subterms

if TYPE_CHECKING:
    from rebut.explore.native.search import NativeSearch

# What the native search costs before it starts, in seconds of processor time.
LOADING_COST = 0.06
COST_OF_A_TERM = 30e-6

FORESIGHT = 6  # how many times over the interpreter's time so far may be extrapolated
RUNS_BETWEEN_CHECKS = 256

# Bytes that a search leaves free.
RESERVE_FOR_A_STATE = 16  # a column, and the truth of some conditions
RESERVE_FOR_A_NODE, RESERVE_FOR_AN_EDGE = 32, 6  # graph algorithms
RESERVE_FOR_A_KEY = 48  # the interpreter's dictionary, which grows all at once


class _WorthCompiling(Exception):
    pass


class Search:
    """A breadth-first search that can be taken further after it has stopped."""

    def __init__(self, system: TransitionSystem, limits: Limits, keep_edges: bool) -> None:
        self._system, self._limits, self._keep_edges = system, limits, keep_edges
        self._watch = Watch(limits)
        self._engine: PlainSearch | NativeSearch = PlainSearch(system, keep_edges)
        self._may_compile = limits.runner != "interpreter"
        self._runs = 0
        self._seconds = self._resumed_at = 0.0
        self._start_stop = self._search(limits.max_states, only_start=True)

    @property
    def start_halts(self) -> dict[Label, None]:
        """The labels of the runs of the start step that halted."""
        return self._engine.start_halts

    def run(self, max_states: int | None = None) -> Space:
        """Search until there is nothing more, a limit is met, or `max_states` have been found."""
        limit = min(max_states or self._limits.max_states, self._limits.max_states)
        stop = self._start_stop or self._search(limit)
        return self._engine.space(stop)

    def _search(self, max_states: int, only_start: bool = False) -> Stop | None:
        self._resumed_at = time.thread_time()
        try:
            while self._engine.expanded < (0 if only_start else len(self._engine)):
                self._advance(max_states)
        except Stopped as stopped:
            return stopped.stop
        except MemoryError:
            return Stop.MEMORY
        finally:
            self._seconds += time.thread_time() - self._resumed_at
        return None

    def _advance(self, max_states: int) -> None:
        self._check_limits()
        if not isinstance(self._engine, PlainSearch):
            self._engine.advance(max_states)
        elif self._may_compile and self._limits.runner == "native":
            self._go_native(self._engine)
        else:
            try:
                self._engine.advance(max_states, self._pulse)
            except _WorthCompiling:
                self._go_native(self._engine)

    def _check_limits(self) -> None:
        engine = self._engine
        reserve = RESERVE_FOR_A_STATE * len(engine)
        if self._keep_edges:
            reserve += RESERVE_FOR_A_NODE * len(engine) + RESERVE_FOR_AN_EDGE * engine.edge_count
        if isinstance(engine, PlainSearch):
            reserve += RESERVE_FOR_A_KEY * len(engine)
        self._watch.check(engine.expanded, len(engine), reserve)

    def _pulse(self) -> None:
        """Lets a search stop, or change engine, in the middle of one configuration's edges."""
        self._runs += 1
        if self._runs % RUNS_BETWEEN_CHECKS == 0:
            self._check_limits()
            spare = self._foreseen - LOADING_COST
            if self._may_compile and spare > 0 and spare > self._compiling_cost:
                raise _WorthCompiling

    @property
    def _foreseen(self) -> float:
        """The time that the interpreter will have taken once it has expanded all that it has found."""
        spent = self._seconds + time.thread_time() - self._resumed_at
        return spent * min(FORESIGHT, max(1, len(self._engine) / max(1, self._engine.expanded)))

    @cached_property
    def _compiling_cost(self) -> float:
        terms = (term for step in self._system.steps for term in terms_of(step.body))
        return COST_OF_A_TERM * sum(1 for term in terms for _ in subterms(term))

    def _go_native(self, plain: PlainSearch) -> None:
        """Do again what the interpreter has done, which takes a moment, and go on from there."""
        self._may_compile = False
        try:
            from rebut.explore.native.search import NativeSearch
        except (ImportError, OSError):  # llvmlite is missing, or its library does not load
            return
        native = NativeSearch(self._system, self._keep_edges, self._watch, plain.queue)
        while len(native) < len(plain) or native.expanded < plain.expanded:
            try:
                native.advance(len(plain))
            except Stopped as stopped:
                if stopped.stop is not Stop.STATES:
                    raise
        self._engine = native
