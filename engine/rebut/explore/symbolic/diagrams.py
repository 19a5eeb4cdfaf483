"""The store of decision diagrams, and the work that may be spent on them."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from oxidd.bcdd import BCDDFunction, BCDDManager

from rebut.explore import memory
from rebut.explore.limits import Limits
from rebut.explore.space import Stop
from rebut.explore.watch import Stopped

Bdd = BCDDFunction

# oxidd would set a gigabyte aside for the stack of its thread, and panic where a ulimit forbids that.
os.environ.setdefault("OXIDD_STACK_SIZE", str(64 << 20))

MOST_VARIABLES = 10_000  # oxidd recurses once for each, on the caller's stack
BYTES_FOR_A_NODE = 64
COST_OF_A_CALL = 100  # in nodes visited


class Effort(NamedTuple):
    """`work` is counted in nodes visited and not in seconds, so it runs out at the same point anywhere."""

    work: int
    nodes: int
    cache: int


class Budget:
    def __init__(self, effort: Effort, limits: Limits) -> None:
        self.effort, self._limits = effort, limits
        self.left = effort.work

    def renew(self) -> None:
        self.left = self.effort.work

    def spend(self, nodes: int) -> None:
        self.left -= nodes + COST_OF_A_CALL
        if self.left < 0:
            raise Stopped(Stop.WORK)
        if self._limits.out_of_time:
            raise Stopped(Stop.TIME)


class Diagrams:
    """Variable 0 is at the top, and the order never changes."""

    def __init__(self, variables: int, budget: Budget) -> None:
        if variables > MOST_VARIABLES:
            raise Stopped(Stop.WORK)
        self.variables, self.budget = variables, budget
        self._capacity = min(budget.effort.nodes, memory.available() // BYTES_FOR_A_NODE)
        self._collect_at = self._capacity // 8
        # Clearing a large cache would take longer than all the rest of a small design.
        self._manager = BCDDManager(self._capacity, min(budget.effort.cache, 4096 << variables // 4), 1)
        self._manager.add_vars(variables)
        self.true, self.false = self._manager.true(), self._manager.false()

    def variable(self, number: int) -> Bdd:
        return self._manager.var(number)

    def all(self, parts: Iterable[Bdd]) -> Bdd:
        return ~self.any(~part for part in parts)

    def any(self, parts: Iterable[Bdd]) -> Bdd:
        """Joined in pairs, since one by one would walk the growing result again for each."""
        layer = list(parts) or [self.false]
        while len(layer) > 1:
            odd = layer[-1:] if len(layer) % 2 else []
            layer = [left | right for left, right in zip(layer[::2], layer[1::2], strict=False)] + odd
        return layer[0]

    def count(self, function: Bdd, variables: int) -> int:
        """Exactly how many assignments satisfy a function that reads no more than so many `variables`."""
        return function.sat_count(self.variables) >> (self.variables - variables)

    def spend(self, nodes: int) -> None:
        """Pay for one operation. oxidd would free dead nodes only at the last moment, on another thread."""
        self.budget.spend(nodes)
        if self._manager.approx_num_inner_nodes() > self._collect_at:
            self._manager.gc()
            live = self._manager.num_inner_nodes()
            if live > self._capacity // 2:
                raise Stopped(Stop.MEMORY)
            self._collect_at = live + max(live // 2, self._capacity // 8)
