"""Parts of one call, done by other processes or other machines."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from rebut.report.refusals import Refusal

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    from rebut.explore.limits import Limits

MOST_JOBS = 1024

Part = TypeVar("Part")
Result = TypeVar("Result")


def spread(
    job: Callable[[Part, "Limits"], Result], parts: Sequence[Part], limits: "Limits"
) -> Iterator[Result]:
    """The result of each part, in order, wherever it was worked out. A job must read no file.

    A crew starts on all the parts at once. Without one, each is done when its result is asked for.
    """
    if limits.crew is None or len(parts) < 2:
        return (job(part, limits) for part in parts)
    alone = replace(limits, crew=None)
    futures = [limits.crew.hand_over(job, part, alone) for part in parts]
    # Whatever went wrong there, a dead worker or bad input, the part is settled here as it would have been.
    return (
        future.result() if future and _has_result(future) else job(part, alone)
        for future, part in zip(futures, parts, strict=True)
    )


@dataclass(frozen=True)
class Crew:
    """`size` is the number of shares into which divisible work is cut."""

    executor: "Executor"
    size: int

    def hand_over(
        self, job: Callable[[Part, "Limits"], Result], part: Part, limits: "Limits"
    ) -> "Future[Result] | None":
        """None if the executor has broken down."""
        # Each machine has a monotonic clock of its own.
        ends_at = None if limits.deadline is None else limits.deadline - time.monotonic() + time.time()
        try:
            return self.executor.submit(_do, job, part, replace(limits, progress=None), ends_at)
        except RuntimeError:
            return None


def crew_of(executor: "Executor | None", jobs: int | None) -> Crew | None:
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise Refusal.of("input.argument", f"`jobs` must be from 1 to {MOST_JOBS:,}.")
    if executor is None and (jobs or 1) > 1:
        raise Refusal.of("input.argument", "`jobs` needs an `executor` to do them.")
    return Crew(executor, jobs or os.cpu_count() or 1) if executor else None


def _do(
    job: Callable[[Part, "Limits"], Result], part: Part, limits: "Limits", ends_at: float | None
) -> Result:
    deadline = None if ends_at is None else ends_at - time.time() + time.monotonic()
    return job(part, replace(limits, deadline=deadline))


def _has_result(future: "Future[Result]") -> bool:
    from concurrent.futures import CancelledError

    try:
        return future.exception() is None
    except CancelledError:
        return False
