"""The transition system that every machine lowers to, and that every engine searches."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property

from rebut.model.marks import Doubt, Fired, Halt, Mark, call_name, qualified
from rebut.model.programs import Program, terms_of
from rebut.model.terms import Slot, is_doubtful

Configuration = tuple[int, ...]


class StepKind(StrEnum):
    OWN = "own"
    TIME = "time"
    EVENT = "event"
    FAULT = "fault"


class Rank(IntEnum):
    """A step is taken only where no step of an earlier rank surely can be."""

    URGENT = 0
    RAISED = 1
    ORDINARY = 2


@dataclass(frozen=True)
class Signal:
    """An event, fault or channel with values for all its parameters. `owner` is an instance's name."""

    name: str
    owner: str = ""
    arguments: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        return qualified(self.owner, self.name)

    def __str__(self) -> str:
        return call_name(self.family, self.arguments)


@dataclass(frozen=True, eq=False)
class Step:
    """`signal` is what sets it off; `timer` is set if it fires that timer or lets it lapse."""

    name: str
    body: Program
    kind: StepKind = StepKind.OWN
    rank: Rank = Rank.ORDINARY
    instance: str = ""
    signal: Signal | None = None
    fault: str = ""
    timer: Slot | None = None

    @property
    def is_hurried(self) -> bool:
        """Whether it is urgent or takes a raised event, and so goes before the ordinary steps."""
        return self.rank is not Rank.ORDINARY


@dataclass(frozen=True)
class Label:
    """What an edge says: which step it is, and the marks that this run of the step left, in order."""

    step: Step
    marks: tuple[Mark, ...] = ()

    @property
    def fired(self) -> tuple[Fired, ...]:
        return tuple(mark for mark in self.marks if isinstance(mark, Fired))

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        return tuple(mark for mark in self.marks if isinstance(mark, Doubt))

    @property
    def halt(self) -> Halt | None:
        return next((mark for mark in self.marks if isinstance(mark, Halt)), None)


@dataclass(frozen=True, eq=False)
class TransitionSystem:
    """`start` runs on `blank` and gives the initial configurations. `steps` are sorted by rank."""

    slots: tuple[Slot, ...]
    start: Step
    steps: tuple[Step, ...]

    @property
    def blank(self) -> Configuration:
        return tuple(resting_value(slot.low, slot.high) for slot in self.slots)

    @cached_property
    def has_unknowns(self) -> bool:
        return any(is_doubtful(term) for step in (self.start, *self.steps) for term in terms_of(step.body))


def resting_value(low: int, high: int) -> int:
    """What a cell holds while it is not in use: the value of its range that is nearest to zero."""
    return min(max(0, low), high)
