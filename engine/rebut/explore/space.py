"""What a search gives, whichever engine ran it: the configurations in breadth-first order."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rebut.model.system import Configuration, Label, TransitionSystem
from rebut.model.terms import Slot, Term

Ids = NDArray[np.int32]
Mask = NDArray[np.bool_]
LabelNumbers = NDArray[np.unsignedinteger]
"""Of whichever width will do."""

ALL = slice(None)

NOWHERE = -1
"""The target of an edge that halted, and the parent of an initial configuration."""

UNDEFINED = 2
"""The truth of a condition whose evaluation halts."""


class Stop(StrEnum):
    STATES = "the state limit"
    MEMORY = "the memory limit"
    TIME = "the time limit"
    WORK = "the symbolic engine's limit on work"


@dataclass(frozen=True)
class Edges:
    """The edges of configuration `n` are those from `offsets[n]` up to `offsets[n + 1]`, in step order.

    There is an offset for each expanded configuration, and one more. `labels` index `Space.labels`.
    """

    offsets: NDArray[np.int64]
    targets: Ids
    labels: LabelNumbers


class Configurations(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, number: int, /) -> Configuration: ...

    def column(self, slot: Slot, some: slice = ALL) -> NDArray[np.int64]:
        """The value of a slot in each of `some` configurations."""

    def truth(self, condition: Term) -> NDArray[np.int8]:
        """0, 1 or `UNDEFINED` for each configuration. The condition reads no local and no unknown."""


@dataclass(frozen=True, eq=False)
class Space:
    """The first `initial` configurations are the initial ones, and the first `expanded` have their edges.

    `first_use` gives the label of every edge the first configuration that it leaves. `transitions`
    counts the edges that have a target. Engines may number labels differently, and agree on all else.
    """

    system: TransitionSystem
    configurations: Configurations
    parents: Ids
    initial: int
    expanded: int
    transitions: int
    labels: Sequence[Label]
    first_use: dict[Label, int]
    edges: Edges | None
    stop: Stop | None

    def __len__(self) -> int:
        return len(self.configurations)
