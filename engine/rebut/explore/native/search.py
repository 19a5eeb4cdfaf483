"""Drives the kernel, and does between its batches what needs Python."""

from collections.abc import Iterable, Sequence

import numpy as np

from rebut.explore.limits import MOST_STATES
from rebut.explore.native.arrays import address, with_room
from rebut.explore.native.configurations import PackedConfigurations
from rebut.explore.native.jit import Compiled, Effort
from rebut.explore.native.kernel import SEARCH
from rebut.explore.native.labels import LabelTrie
from rebut.explore.native.layout import Layout
from rebut.explore.native.protocol import Registers, Status
from rebut.explore.native.steps import PART, most_choices, write_parts
from rebut.explore.native.store import Store
from rebut.explore.plain import START
from rebut.explore.space import Space, Stop
from rebut.explore.watch import Stopped, Watch
from rebut.model.system import Configuration, Label, Rank, Step, TransitionSystem

FUEL = 1 << 17  # some milliseconds of work


class NativeSearch:
    """Gives what `PlainSearch` gives. `samples` are configurations that it should expect to meet."""

    def __init__(
        self, system: TransitionSystem, keep_edges: bool, watch: Watch, samples: Iterable[Configuration] = ()
    ) -> None:
        self._system, self._keep_edges, self._watch = system, keep_edges, watch
        self._registers = Registers(expanded=START, last_source=START)
        layout = Layout.fitting(system.slots, [system.blank, *samples])
        self._store = Store(self._registers, layout, system.blank, watch)
        self._trie = LabelTrie(watch)
        self._first_uses = np.zeros((0, 2), np.int64)
        self._choices = np.zeros(max(map(most_choices, (system.start, *system.steps))), np.int64)
        self._parts: list[Compiled] | None = None
        self._initial = 0
        self.start_halts: dict[Label, None] = {}
        self._rewind()

    def __len__(self) -> int:
        return int(self._registers.found)

    @property
    def expanded(self) -> int:
        return int(self._registers.expanded)

    @property
    def edge_count(self) -> int:
        return int(self._registers.edges)

    def advance(self, max_states: int) -> None:
        """Do a few milliseconds of the search."""
        registers, starting = self._registers, self.expanded == START
        self._prepare([self._system.start] if starting else self._system.steps)
        registers.max_states, registers.fuel = max_states, FUEL
        known_labels = registers.labels
        status = self._store.kernel.call(SEARCH, registers)
        if starting:
            labels = map(self._trie.label, self._first_uses[known_labels : registers.labels, 0].tolist())
            self.start_halts.update((label, None) for label in labels if label.halt)
        match status:
            case Status.FULL:
                self._rewind()
                raise Stopped(Stop.STATES)
            case Status.CROWDED:
                self._rewind()
                self._store.widen_labels()
            case Status.NARROW:
                self._store.widen(registers.subject, registers.detail)
                self._parts = None
            case Status.UNLABELLED:
                self._trie.child(registers.subject, registers.detail)
        if starting and self.expanded != START:
            self._finish_start()

    def space(self, stop: Stop | None) -> Space:
        registers, started = self._registers, self.expanded != START
        self._store.drop_table()
        uses = self._first_uses[: registers.labels].tolist()
        first_use = {self._trie.label(cell): source for cell, source in uses if source < self.expanded}
        return Space(
            system=self._system,
            configurations=PackedConfigurations(
                self._store.rows, self._store.layout, self._watch.afterwards(len(self))
            ),
            parents=self._store.parents,
            initial=self._initial if started else len(self),
            expanded=self.expanded if started else 0,
            transitions=registers.expanded_edges - registers.expanded_halts,
            labels=list(first_use),
            first_use=first_use,
            edges=self._store.edges if self._keep_edges else None,
            stop=stop,
        )

    def _prepare(self, steps: Sequence[Step]) -> None:
        registers = self._registers
        if self._parts is None:
            self._compile(steps)
        self._store.make_room(self._keep_edges and self.expanded != START)
        self._first_uses = with_room(self._first_uses, registers.labels, self._trie.most_labels, self._watch)
        registers.trie, registers.first_uses = address(self._trie.cells), address(self._first_uses)
        registers.choices = address(self._choices)

    def _compile(self, steps: Sequence[Step]) -> None:
        parts = []
        for code in write_parts(steps, self._store.layout, self._trie):
            self._watch.check_clock()
            parts.append(Compiled(code, effort=Effort.NONE))
        self._parts = parts
        self._part_addresses = np.array([part.address(PART) for part in parts], np.uint64)
        self._registers.parts, self._registers.part_count = address(self._part_addresses), len(parts)

    def _rewind(self) -> None:
        """Drop the edges of the configuration in hand, so that it is expanded afresh."""
        registers = self._registers
        registers.source, registers.part, registers.step, registers.chosen = self.expanded, 0, 0, 0
        registers.possible = registers.certain = Rank.ORDINARY
        registers.edges, registers.halts = registers.expanded_edges, registers.expanded_halts

    def _finish_start(self) -> None:
        """What the start step gave were the initial configurations, and no edges."""
        registers = self._registers
        self._initial = len(self)
        self._trie.cells[self._first_uses[: registers.labels, 0]] = 0
        registers.labels = registers.expanded_edges = registers.expanded_halts = 0
        registers.last_source, self._parts = MOST_STATES, None
        self._rewind()
