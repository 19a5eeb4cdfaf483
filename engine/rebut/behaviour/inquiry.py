"""What a search for a counterexample is given, and what it gives back."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from rebut.behaviour.views import View
from rebut.explore.limits import GaveUp as GaveUp
from rebut.explore.traces import Run
from rebut.lang.machines import Machine
from rebut.model.claims import Claim, Goal
from rebut.model.lowering.observers import Observed, observe

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Inquiry:
    """That of a declared claim has an `address`, by which another process finds it."""

    goal: Goal
    observed: Observed
    address: "Address | None" = None

    @classmethod
    def of(cls, machine: Machine, claim: Claim, goal: Goal) -> "Inquiry":
        address = Address(machine, claim.id, claim.goals.index(goal)) if claim in machine.claims else None
        return cls(goal, observe(machine.chart, machine.system, goal), address)


class Address(NamedTuple):
    machine: Machine
    claim: str
    goal: int

    def inquiry(self) -> Inquiry:
        claim = next(one for one in self.machine.claims if one.id == self.claim)
        return Inquiry.of(self.machine, claim, claim.goals[self.goal])


@dataclass(frozen=True)
class Breach:
    """A counterexample. `how` completes "The claim fails: ", and `remedy` says what the design lacks.

    `at_bound` is set where the run only got as far as the search did, so that how it goes on is not known.
    """

    run: Run
    how: str
    remedy: str
    because: tuple[str, ...] = ()
    at_bound: bool = False


Seeker = Callable[[Inquiry, View], Breach | None]


def watch_the_clock(view: View) -> None:
    if view.exploration.limits.out_of_time:
        raise GaveUp("the time limit was reached")


def meets_limit(goal: Goal, measure: float | Fraction) -> bool:
    assert goal.limit is not None
    return bool(_COMPARISONS[goal.comparison](measure, goal.limit))
