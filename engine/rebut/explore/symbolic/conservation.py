"""Improves the order of counters that pass tokens among themselves, as the places of a net do.

A sum that the steps conserve must be remembered from the first of its counters to the last, and multiplies
the width of a diagram there. The number of sums open at a cut is a rank of the matrix of changes
(Amparore, Ciardo, Donatelli and Miner). It is taken modulo 2 here, which is quick and near enough.
"""

from collections.abc import Iterable, Iterator

from rebut.model import terms as t
from rebut.model.programs import Assign, instructions
from rebut.model.system import TransitionSystem

MOST_SLOTS = 32  # the search takes the fourth power of this
VALUES_OF_A_SUM = 8
MOST_PASSES = 4


def with_fewer_open_sums(order: list[int], system: TransitionSystem) -> list[int]:
    changes = _changes(system)
    if len(order) > MOST_SLOTS or sum(map(bool, changes)) < len(order) / 2:
        return order

    def width(candidate: list[int]) -> int:
        rows = [changes[slot] for slot in candidate]
        above, below = list(_ranks(rows)), list(_ranks(reversed(rows)))
        cuts = zip(above[:-1], below[-2::-1], strict=True)
        return sum(VALUES_OF_A_SUM ** (top + bottom - above[-1]) for top, bottom in cuts)

    for _ in range(MOST_PASSES):
        before = order
        for slot in before:
            order = min([order, *_moves(order, order.index(slot))], key=width)
        if order == before:
            break
    return order


def _moves(order: list[int], here: int) -> Iterator[list[int]]:
    """One slot goes elsewhere, or the stretch between it and another is turned round."""
    rest = order[:here] + order[here + 1 :]
    for there in range(len(order)):
        yield [*rest[:there], order[here], *rest[there:]]
        if there > here:
            yield order[:here] + order[here : there + 1][::-1] + order[there + 1 :]


def _changes(system: TransitionSystem) -> list[int]:
    """For each slot, a bit for each step that counts it up or down."""
    rows = [0] * len(system.slots)
    for number, step in enumerate(system.steps):
        for one in instructions(step.body):
            if isinstance(one, Assign) and isinstance(one.target, t.Slot):
                match one.value.term if isinstance(one.value, t.Within) else one.value:
                    case t.Apply("+" | "-", counter, t.Const()) if counter == one.target:
                        rows[one.target.index] |= 1 << number
    return rows


def _ranks(rows: Iterable[int]) -> Iterator[int]:
    """Of the first row, of the first two, and so on."""
    basis: dict[int, int] = {}
    for row in rows:
        while row.bit_length() in basis:
            row ^= basis[row.bit_length()]
        if row:
            basis[row.bit_length()] = row
        yield len(basis)
