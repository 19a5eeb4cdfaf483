"""One system that carries the observers of many claims, so that one search decides them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.chart import Watches
from rebut.model.claims import Claim, Goal
from rebut.model.conditions import Condition
from rebut.model.lowering.observers import Observed, observe
from rebut.model.programs import Assign, Memory
from rebut.model.system import TransitionSystem
from rebut.model.terms import Slot, Term
from rebut.render.exports.effects import surely

SAFETY = ("always", "never", "at most", "precedes")
LIVENESS = ("eventually", "leadsto")
COVER = "cover"


@dataclass(frozen=True)
class Invariant:
    """A claim holds if `holds` does in every configuration, and a cover is met if it does not.

    A cover with a `for` has an invariant for each `binding`. A liveness claim also needs that no fair run
    keeps one of its `debts` true for ever.
    """

    claim: Claim
    holds: Term
    binding: str = ""
    debts: tuple[Term, ...] = ()

    @property
    def is_cover(self) -> bool:
        return self.claim.kind == COVER


class Monitors:
    """`owners` gives the claim that each added slot remembers something for."""

    def __init__(self, machine: Machine, claims: Sequence[Claim]) -> None:
        self._chart = machine.chart
        self.system = machine.system
        self.invariants: list[Invariant] = []
        self.owners: dict[Slot, str] = {}
        self._struck: dict[str, Slot] = {}
        for claim in claims:
            self.invariants += self._invariants(claim)

    def _invariants(self, claim: Claim) -> list[Invariant]:
        observed = {goal: self._observe(claim, goal) for goal in claim.goals}
        if claim.kind == COVER:
            return [
                Invariant(claim, t.negate(surely(one.broken)), goal.binding) for goal, one in observed.items()
            ]
        holds = t.conjoin(surely(t.negate(one.broken)) for one in observed.values())
        return [
            Invariant(
                claim, holds, debts=tuple(one.pending for one in observed.values() if one.pending != t.FALSE)
            )
        ]

    def _observe(self, claim: Claim, goal: Goal) -> Observed:
        # An observer of `tolerating` would prune runs that the other claims must see.
        tolerated = (
            t.TRUE if goal.tolerating is None else t.apply("<=", self._kinds_struck(), goal.tolerating)
        )
        first = len(self.system.slots)
        moved = _moved(replace(goal, tolerating=None), len(self._chart.memory.slots), self.system)
        observed = observe(self._chart, self.system, moved)
        self.system = observed.system
        self.owners |= dict.fromkeys(self.system.slots[first:], claim.id)
        broken, pending = (t.conjoin([tolerated, term]) for term in (observed.broken, observed.pending))
        return replace(observed, broken=broken, pending=pending)

    def _kinds_struck(self) -> Term:
        if not self._struck:
            memory, steps = Memory(self.system.slots), self.system.steps
            kinds = dict.fromkeys(step.fault for step in steps if step.fault)
            self._struck = {kind: memory.slot(f"struck {kind}") for kind in kinds}
            marked = (
                replace(step, body=(*step.body, Assign(self._struck[step.fault], t.TRUE)))
                if step.fault
                else step
                for step in steps
            )
            self.system = TransitionSystem(tuple(memory.slots), self.system.start, tuple(marked))
        return t.fold("+", list(self._struck.values()))


def _moved(goal: Goal, own: int, system: TransitionSystem) -> Goal:
    """Every goal has its watches just after the machine's `own` slots. This puts them after all others."""
    memory = Memory(system.slots)
    slots = {slot: memory.slot(slot.variable, slot.low, slot.high) for slot in goal.memory.slots[own:]}
    replacements: dict[Slot | t.Local, Term] = dict(slots.items())

    def condition(one: Condition) -> Condition:
        return Condition(t.substitute(one.term, replacements))

    watches = Watches(
        {happening: slots[slot] for happening, slot in goal.watches.last.items()},
        {happening: slots[slot] for happening, slot in goal.watches.ever.items()},
        {slots.get(slot, slot): slots[copy] for slot, copy in goal.watches.old.items()},
    )
    return replace(
        goal,
        memory=memory,
        watches=watches,
        conditions=tuple(map(condition, goal.conditions)),
        opens=goal.opens and condition(goal.opens),
        closes=goal.closes and condition(goal.closes),
    )
