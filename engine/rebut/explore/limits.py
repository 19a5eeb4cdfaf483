"""How the searches of one call are made, and how far they may go."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self, get_args

from rebut.explore.crew import Crew
from rebut.report.refusals import Refusal
from rebut.report.wording import listing

DEFAULT_MAX_STATES = 20_000_000
MOST_STATES = 2_000_000_000  # configurations are numbered in 32 bits

Engine = Literal["auto", "explicit", "symbolic"]
Runner = Literal["auto", "interpreter", "native"]
"""What runs the steps of an explicit search. No report depends on it."""
Progress = Callable[[int, int], None]
"""Told how many configurations a search has expanded, and how many it has found."""


class GaveUp(Exception):
    """A search stopped before it had looked everywhere, so that its finding nothing shows nothing."""


@dataclass(frozen=True)
class Limits:
    max_states: int = DEFAULT_MAX_STATES
    deadline: float | None = None
    progress: Progress | None = None
    engine: Engine = "auto"
    runner: Runner = "auto"
    symmetry: bool = False
    why: bool = False
    crew: Crew | None = None

    @classmethod
    def starting_now(
        cls,
        max_states: int | None = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        engine: Engine = "auto",
        symmetry: bool = False,
    ) -> Self:
        if max_states is not None and not 1 <= max_states <= MOST_STATES:
            raise Refusal.of("input.argument", f"`max_states` must be from 1 to {MOST_STATES:,}.")
        if timeout is not None and not timeout > 0:
            raise Refusal.of("input.argument", "`timeout` must be a positive number of seconds.")
        if engine not in get_args(Engine):
            raise Refusal.of("input.argument", f"`engine` must be {listing(get_args(Engine), 'or')}.")
        if max_states is not None or symmetry:
            if engine == "symbolic":
                other = "symmetry" if symmetry else "max_states"
                raise Refusal.of("input.argument", f"`{other}` is for enumeration, not the symbolic engine.")
            engine = "explicit"
        deadline = None if timeout is None else time.monotonic() + timeout
        return cls(max_states or DEFAULT_MAX_STATES, deadline, progress, engine, symmetry=symmetry)

    @property
    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline
