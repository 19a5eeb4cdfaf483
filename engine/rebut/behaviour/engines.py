"""When to turn from enumeration to the symbolic engine. It goes by counts of states, never by the clock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from rebut.behaviour.coverage import is_incomplete, machine_result
from rebut.behaviour.exploration import Exploration
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.outcomes import GoalReport, Outcome
from rebut.behaviour.ranges import range_errors
from rebut.behaviour.unused import never_fired
from rebut.explore.limits import DEFAULT_MAX_STATES, Limits
from rebut.explore.space import Stop
from rebut.explore.watch import Stopped, if_affordable, memory_as_a_limit
from rebut.lang.machines import Machine
from rebut.model.chart import Assumption
from rebut.model.claims import Claim
from rebut.model.system import TransitionSystem
from rebut.report.findings import Finding
from rebut.report.reports import MachineResult

if TYPE_CHECKING:
    from rebut.behaviour.symbolic.exploration import SymbolicExploration

SYMBOLIC_KINDS = ("always", "never", "at most", "precedes", "cover", "recovery", "paired", "atomic")

MIDDLING = 2_000_000
EXPLOSIVE = 8  # configurations found for each one expanded

Answer = TypeVar("Answer")


class Seen(NamedTuple):
    """What a search of a machine without its observers has to report."""

    machine: MachineResult
    findings: list[Finding]
    is_whole: bool


@dataclass
class Record:
    """What came of the symbolic engine's attempts on one machine."""

    has_decided: bool = False
    gave_up_at: frozenset[Stop] = frozenset()

    def absorb(self, other: "Record") -> None:
        self.has_decided |= other.has_decided
        self.gave_up_at |= other.gave_up_at


class Symbolic:
    """The symbolic engine's part in one machine. Each method gives None to leave the matter to enumeration.

    Each is asked before enumeration begins, and again with `so_far` whenever that has stopped short.
    """

    def __init__(self, machine: Machine, limits: Limits) -> None:
        self._machine, self._limits = machine, limits
        self._tried: set[object] = set()
        self._seen: Seen | None = None
        self.record = Record()

    def _is_called_for(self, so_far: Exploration | None) -> bool:
        if self._limits.engine != "auto":
            return self._limits.engine == "symbolic"
        if so_far is None or self._limits.max_states != DEFAULT_MAX_STATES:
            return False
        if so_far.is_a_glance:
            return not _ends_soon(so_far) and self._is_too_large_to_enumerate
        return so_far.space.stop in (Stop.STATES, Stop.MEMORY)

    @cached_property
    def _is_too_large_to_enumerate(self) -> bool:
        """Only if a little symbolic work shows it. Enumeration is the surer engine, and tells more."""
        system, most = self._machine.system, self._limits.max_states
        if prod(slot.high - slot.low + 1 for slot in system.slots) <= most:
            return False
        from rebut.explore.symbolic.space import is_seen_to_exceed

        return if_affordable(lambda: is_seen_to_exceed(most, system, self._limits), False)

    def decide(
        self, claim: Claim, inquiry: Inquiry, assumptions: tuple[Assumption, ...], so_far: Exploration | None
    ) -> Outcome | None:
        def outcome(exploration: "SymbolicExploration") -> Outcome:
            from rebut.behaviour.symbolic.trial import SymbolicTrial

            return GoalReport(claim, SymbolicTrial(inquiry, exploration, assumptions)).outcome()

        if inquiry.goal.kind not in SYMBOLIC_KINDS or not self._is_called_for(so_far):
            return None
        decided = self._once(inquiry.goal, inquiry.observed.system, outcome)
        if decided:
            self.record.has_decided = True
            self._counts()  # now, since other claims may use up the time
        return decided

    def reach(self, so_far: Exploration | None) -> Seen | None:
        def seen(exploration: "SymbolicExploration") -> Seen:
            from rebut.behaviour.symbolic.flaws import flaws

            return Seen(_counted(exploration), list(flaws(self._machine, exploration)), exploration.is_whole)

        return self._once("reach", self._machine.system, seen) if self._is_called_for(so_far) else None

    def beside_claims(self) -> Seen | None:
        """The machine's counts and range errors come from the engine that decided a claim of it."""

        return self._counts() if self.record.has_decided or self._is_called_for(None) else None

    def owning_up(self, findings: Iterable[Finding]) -> list[Finding]:
        """Where enumeration did not finish either, its finding tells that this engine was tried."""
        limits = ("its limit on work" if one is Stop.WORK else one for one in sorted(self.record.gave_up_at))
        tried = tuple(f"the symbolic engine was tried too, and stopped at {limit}" for limit in limits)
        return [replace(one, because=one.because + tried) if is_incomplete(one) else one for one in findings]

    def _counts(self) -> Seen | None:
        def seen(exploration: "SymbolicExploration") -> Seen:
            result = replace(_counted(exploration), never_fired=never_fired(exploration))
            return Seen(result, list(range_errors(exploration)), exploration.is_whole)

        self._seen = self._seen or self._once("counts", self._machine.system, seen)
        return self._seen

    def _once(
        self, question: object, system: TransitionSystem, answer: Callable[["SymbolicExploration"], Answer]
    ) -> Answer | None:
        if question in self._tried:
            return None
        self._tried.add(question)
        # An observer only adds to what was too much already.
        if (own := self._own) is None:
            return None
        own.sets.diagrams.budget.renew()
        return self._attempt(lambda: answer(own if system is own.sets.system else self._explore(system)))

    @cached_property
    def _own(self) -> "SymbolicExploration | None":
        return self._attempt(lambda: self._explore(self._machine.system))

    def _attempt(self, work: Callable[[], Answer]) -> Answer | None:
        try:
            with memory_as_a_limit():
                return work()
        except Stopped as stopped:
            self.record.gave_up_at |= {stopped.stop}
            return None

    def _explore(self, system: TransitionSystem) -> "SymbolicExploration":
        from rebut.behaviour.symbolic.exploration import SymbolicExploration
        from rebut.explore.symbolic.space import search

        return SymbolicExploration(self._machine.chart, search(system, self._limits), self._limits)


def _ends_soon(glance: Exploration) -> bool:
    """Spares a middling design the symbolic attempt. Enumeration goes on from there, so nothing is lost."""
    is_exploding = len(glance.space) > EXPLOSIVE * glance.space.expanded
    return not is_exploding and glance.go_on is not None and glance.go_on(MIDDLING)


def _counted(exploration: "SymbolicExploration") -> MachineResult:
    sets = exploration.sets
    return replace(
        machine_result(exploration), states=sets.states, transitions=sets.transitions, engine="symbolic"
    )
