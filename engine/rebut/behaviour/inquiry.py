"""What a search for a counterexample is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

from rebut.behaviour.exploration import View
from rebut.explore.traces import Run
from rebut.model.claims import Goal
from rebut.model.lowering.observers import Observed


@dataclass(frozen=True)
class Inquiry:
    goal: Goal
    observed: Observed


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
