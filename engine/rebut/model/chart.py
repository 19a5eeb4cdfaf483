"""A machine or system after type checking: every name resolved, and every parameter given its values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.conditions import Condition
from rebut.model.marks import Fired, Halt, qualified
from rebut.model.programs import Memory, Program
from rebut.model.stores import store
from rebut.model.system import Configuration, Label, Signal
from rebut.model.terms import Slot, Term
from rebut.model.values import Value, appended
from rebut.report.findings import Span


@dataclass(frozen=True)
class Entrance:
    targets: tuple["State | History", ...] = ()
    body: Program = ()


@dataclass(eq=False)
class State:
    """Active while its `slot` holds its `number`; the root of a machine has no slot and always is.

    The children of a state share a slot, unless they are parallel. `path` is its dotted id in its
    machine, and `shown` the shortest end of that which no other state has.
    """

    path: tuple[str, ...]
    span: Span
    parent: "State | None" = None
    slot: Slot | None = None
    number: int = 0
    parallel: bool = False
    final: bool = False
    idle: bool = False
    shown: str = ""
    children: list["State"] = field(default_factory=list)
    histories: list["History"] = field(default_factory=list)
    start: Entrance = field(default_factory=Entrance)
    entry: Program = ()
    exit: Program = ()
    timers: list["Timer"] = field(default_factory=list)

    @property
    def active(self) -> Term:
        return t.apply("==", self.slot, self.number) if self.slot else t.TRUE

    def is_active(self, configuration: Configuration) -> bool:
        return self.slot is None or configuration[self.slot.index] == self.number

    def descendants(self) -> Iterator["State"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def ancestors(self) -> Iterator["State"]:
        state = self.parent
        while state:
            yield state
            state = state.parent

    def child_towards(self, other: "State | History") -> "State | None":
        """The child that is `other` or holds it."""
        below = other if isinstance(other, State) else other.parent
        return next((state for state in (below, *below.ancestors()) if state.parent is self), None)

    def active_leaves(self, configuration: Configuration) -> Iterator["State"]:
        """The innermost active states inside this one."""
        slot = None if self.parallel or not self.children else self.children[0].slot
        number = configuration[slot.index] if slot else 0
        for child in self.children[number - 1 : number] if slot else self.children:
            if child.is_active(configuration):
                yield from child.active_leaves(configuration) if child.children else [child]

    def contains(self, other: "State | History") -> bool:
        """Whether `other` is this state or lies inside it."""
        return other.path[: len(self.path)] == self.path


@dataclass(eq=False)
class History:
    """`copies` gives each slot that it remembers the slot that remembers it."""

    path: tuple[str, ...]
    span: Span
    parent: State
    deep: bool
    copies: dict[Slot, Slot] = field(default_factory=dict)
    default: Entrance = field(default_factory=Entrance)


@dataclass(frozen=True, eq=False)
class Timer:
    """Its slot holds 0 while it is off, and otherwise one more than the ticks left to its deadline.

    Its transition may fire from `opens` to `deadline`. A `patient` one waits for an event after that.
    """

    name: str
    slot: Slot
    opens: int
    deadline: int
    patient: bool

    @property
    def holds_the_clock(self) -> Term:
        """Whether it is running, or is due and keeps time from passing."""
        return t.apply(">", self.slot, int(self.patient))

    @property
    def open(self) -> Term:
        return t.conjoin(
            [t.apply(">", self.slot, 0), t.apply("<=", self.slot, self.deadline - self.opens + 1)]
        )


@dataclass(frozen=True, eq=False)
class Transition:
    """One source, one trigger and one value of each parameter. An action has no targets."""

    mark: Fired
    element: str
    span: Span
    source: State
    targets: tuple[State | History, ...]
    trigger: Signal | None
    guard: Condition
    body: Program
    timer: Timer | None = None
    urgent: bool = False
    internal: bool = False


@dataclass(eq=False)
class Instance:
    """`name` is empty outside a system. `raised` is its queue of positions in `raisable`."""

    name: str
    element: str
    root: State
    ordered: bool = False
    transitions: list[Transition] = field(default_factory=list)
    endings: list[Term] = field(default_factory=list)
    raisable: list[Signal] = field(default_factory=list)
    raised: Value | None = None

    @property
    def states_variable(self) -> str:
        """What the slots of its states are part of."""
        return qualified(self.name, "active states")

    @cached_property
    def by_trigger(self) -> dict[Signal | None, list[Transition]]:
        """For use once all its transitions have been checked."""
        found: dict[Signal | None, list[Transition]] = {}
        for transition in self.transitions:
            found.setdefault(transition.trigger, []).append(transition)
        return found

    @cached_property
    def families_named(self) -> set[str]:
        return {trigger.family for trigger in self.by_trigger if trigger}

    @cached_property
    def outermost_timers(self) -> list[Timer]:
        """Those that may still be running when a top-level final state is entered."""
        return [timer for state in (self.root, *self.root.children) for timer in state.timers]

    @property
    def finished(self) -> Term:
        return t.disjoin(state.active for state in self.root.children if state.final)

    def element_of(self, state: State) -> str:
        return ".".join((self.element, *state.path))

    def done_signal(self, state: State) -> Signal:
        return Signal("done", self.name, (state.shown,))

    def raising(self, memory: Memory, position: Term) -> Program:
        assert self.raised and isinstance(self.raised.type, ty.Queue)
        overflow = Halt("limit", f"more than {self.raised.type.capacity} raised events were waiting")
        event = Value(self.raised.type.element, (position,))
        return store(memory, self.raised, appended(self.raised, event, overflow))


@dataclass(frozen=True)
class Stimulus:
    """An event or fault that comes from outside. `strikes` counts a fault up to its budget."""

    signal: Signal
    kind: Literal["event", "sync", "fault"]
    span: Span
    strikes: Slot | None = None


@dataclass(frozen=True)
class Channel:
    """`message` is the locals in which a receipt finds what it received."""

    signal: Signal
    queue: Value
    message: Value
    properties: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.signal.family + "".join(f"[{index}]" for index in self.signal.arguments)


@dataclass(frozen=True)
class Happening:
    """Some steps, picked out by what sets them off or by what they fire."""

    name: str
    signals: frozenset[Signal] = frozenset()
    fired: frozenset[Fired] = frozenset()

    def matches(self, label: Label) -> bool:
        return label.step.signal in self.signals or not self.fired.isdisjoint(label.fired)

    def singles(self) -> list["Happening"]:
        """One for each instance, and each value of the parameters."""
        singles = [Happening(str(signal), frozenset([signal])) for signal in self.signals]
        singles += [Happening(str(mark), fired=frozenset([mark])) for mark in self.fired]
        return sorted(singles, key=lambda single: single.name)


@dataclass
class Watches:
    """Slots that record the past: what the last step was, what has ever struck, and what a slot held."""

    last: dict[Happening, Slot] = field(default_factory=dict)
    ever: dict[Happening, Slot] = field(default_factory=dict)
    old: dict[Slot, Slot] = field(default_factory=dict)


@dataclass(frozen=True)
class Assumption:
    kind: Literal["fair", "strongly fair", "available"]
    subject: Happening

    def __str__(self) -> str:
        return f"{self.kind} {self.subject.name}"


@dataclass(eq=False)
class Chart:
    """`tick` is in milliseconds; a step in which time passes leaves how many ticks did in `elapsed`."""

    name: str
    span: Span
    memory: Memory = field(default_factory=Memory)
    instances: list[Instance] = field(default_factory=list)
    variables: dict[str, Value] = field(default_factory=dict)
    ghosts: set[str] = field(default_factory=set)
    open_at_start: set[str] = field(default_factory=set)
    initialise: Program = ()
    stimuli: list[Stimulus] = field(default_factory=list)
    channels: list[Channel] = field(default_factory=list)
    watches: Watches = field(default_factory=Watches)
    assumptions: list[Assumption] = field(default_factory=list)
    endings: list[Term] = field(default_factory=list)
    written: set[str] = field(default_factory=set)
    tick: int = 1000
    elapsed: t.Local = field(init=False)

    def __post_init__(self) -> None:
        self.elapsed = self.memory.local(0, t.INT_LIMIT // 2)

    @property
    def transitions(self) -> list[Transition]:
        return [transition for instance in self.instances for transition in instance.transitions]

    @property
    def timers(self) -> list[Timer]:
        return list(dict.fromkeys(transition.timer for transition in self.transitions if transition.timer))

    def is_written(self, span: Span) -> bool:
        """A state or step that a reader added for its own bookkeeping has the span of the whole machine."""
        return span is not self.span

    def active_leaves(self, configuration: Configuration) -> list[tuple[Instance, State]]:
        return [(one, state) for one in self.instances for state in one.root.active_leaves(configuration)]

    def state_names(self, configuration: Configuration) -> tuple[str, ...]:
        leaves = self.active_leaves(configuration)
        return tuple(qualified(instance.name, state.shown) for instance, state in leaves)
