"""Machines that no search gets to the end of. Only the solver can show that nothing was lost."""

from collections.abc import Iterator

from rebut.behaviour.proofs.growth import is_small_enough
from rebut.behaviour.proofs.names import readings
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.lowering.observers import observe
from rebut.plans.weakening.pairs import Pair
from rebut.plans.weakening.signs import Sign
from rebut.report.verdicts import Verdict


def signs(pair: Pair) -> Iterator[Sign]:
    if not _keeps_its_steps(pair):
        yield Sign(
            pair.name,
            f"{pair.name} is unbounded, and was not shown to keep each step that broke no claim, "
            "so what it has lost is not known.",
        )


def _keeps_its_steps(pair: Pair) -> bool:
    from rebut.solver.simulation import can_follow

    old, new, heirs = pair.old.system, pair.new.system, _heirs(pair.old, pair.new)
    if len(heirs) < len(old.slots) or not (is_small_enough(old) and is_small_enough(new)):
        return False
    return can_follow(old, new, heirs, t.disjoin(_forbidden(pair)), pair.change.after.limits.deadline)


def _heirs(old: Machine, new: Machine) -> dict[t.Slot, t.Slot]:
    """The new slot that means what an old one did, value for value."""
    was, now = (readings(one.chart, one.system.slots) for one in (old, new))
    return {
        slot: heir
        for slot, reading in was.items()
        for heir, later in now.items()
        if (slot.variable, reading.number) == (heir.variable, later.number)
        and reading.tests.items() <= later.tests.items()
    }


def _forbidden(pair: Pair) -> Iterator[t.Term]:
    """Where a claim failed that needs no memory."""
    machine, verdicts = pair.old, pair.change.before.claims
    for claim in (one for one in machine.claims if verdicts[one.element].verdict is Verdict.FAIL):
        observed = (observe(machine.chart, machine.system, goal) for goal in claim.goals)
        yield from (one.broken for one in observed if one.system is machine.system)
