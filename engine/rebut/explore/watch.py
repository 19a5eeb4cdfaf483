"""Keeps one search within its time and memory, and tells the caller how it is going."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rebut.explore import memory
from rebut.explore.limits import GaveUp, Limits
from rebut.explore.space import Stop

INTERVAL = 0.05  # seconds between reports of progress, and between looks at the memory
MARGIN = 64 << 20  # more than a search takes in one interval
TRIFLE = 1 << 20  # not worth a look
GRACE = 3.0  # seconds past the deadline, in which to make something of a search that the clock stopped
WATCHED = 2_000_000  # configurations or edges. All that is asked of fewer takes a moment.
SHARES = 16  # of the memory, of which a growing array may set one aside

Answer = TypeVar("Answer")


class Stopped(GaveUp):
    def __init__(self, stop: Stop) -> None:
        super().__init__(f"{stop} was reached")
        self.stop = stop


@contextmanager
def memory_as_a_limit() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise Stopped(Stop.MEMORY) from None


def if_affordable(work: Callable[[], Answer], otherwise: Answer) -> Answer:
    """For a detail that must not cost the verdict."""
    try:
        return work()
    except (Stopped, MemoryError):
        return otherwise


class Watch:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._next_look = time.monotonic() + INTERVAL

    def afterwards(self, extent: int) -> "Watch":
        """For work on the `extent` configurations or edges that a search found."""
        if self._limits.deadline is None or extent <= WATCHED:
            return Watch(Limits())
        return Watch(Limits(deadline=max(self._limits.deadline, time.monotonic()) + GRACE))

    def check(self, expanded: int, found: int, reserve: int) -> None:
        """`reserve` is how many bytes must stay free for what follows the search."""
        self.check_clock()
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + INTERVAL
            if self._limits.progress:
                self._limits.progress(max(expanded, 0), found)
            self._require(reserve)

    def check_clock(self) -> None:
        if self._limits.out_of_time:
            raise Stopped(Stop.TIME)

    def afford(self, size: int) -> None:
        """Stop unless `size` more bytes can be had."""
        if size > TRIFLE:
            self._require(size)

    def allowance(self, size: int) -> int:
        """How many bytes to set aside for an array that has grown to `size`."""
        return memory.available() // SHARES if size > TRIFLE else size

    def _require(self, size: int) -> None:
        if memory.available() < MARGIN + size:
            raise Stopped(Stop.MEMORY)
