"""Many questions to one solver, within one allowance of work."""

import time

import z3

from rebut.solver.encoding import Formula
from rebut.solver.queries import limit

WORK = "rlimit count"


class Effort:
    def __init__(self, context: z3.Context, work: int, deadline: float | None) -> None:
        self.solver, self._deadline = z3.SimpleSolver(ctx=context), deadline
        self._end = self._spent() + work

    @property
    def is_spent(self) -> bool:
        return self._spent() >= self._end or (
            self._deadline is not None and time.monotonic() > self._deadline
        )

    def check(self, *assumed: Formula, most: int | None = None) -> bool | None:
        """Whether there is a model, or None if that takes more than `most` or than what is left."""
        if self.is_spent:
            return None
        left = self._end - self._spent()
        limit(self.solver, min(left, most or left), self._deadline)
        result = self.solver.check(*assumed)
        return None if result == z3.unknown else bool(result == z3.sat)

    def _spent(self) -> int:
        statistics = self.solver.statistics()
        return int(statistics.get_key_value(WORK)) if WORK in statistics.keys() else 0  # noqa: SIM118
