"""Arrays that grow at the end, so that a view of what they held earlier stays good."""

from contextlib import suppress
from math import prod
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rebut.explore.watch import Watch

Item = TypeVar("Item", bound=np.generic)

ID_BYTES = 4
GROWTH = 2


def with_room(array: NDArray[Item], used: int, needed: int, watch: Watch) -> NDArray[Item]:
    """`array` if it has `needed` rows, or else a longer one that starts with its `used` rows."""
    if needed <= len(array):
        return array
    watch.afford(array[:used].nbytes)
    longer = roomy((max(needed, GROWTH * len(array)), *array.shape[1:]), array.dtype, watch)
    longer[:used] = array[:used]
    return longer


def roomy(shape: tuple[int, ...], dtype: np.dtype[Item], watch: Watch) -> NDArray[Item]:
    """Zeros, with so many rows to spare that a large array seldom moves again.

    Pages that are never written cost nothing, and first touching a page takes longer than filling it.
    """
    length, *row = shape
    row_bytes = prod(row) * dtype.itemsize
    with suppress(MemoryError):  # a system may refuse to promise what it does not have
        return np.zeros((max(length, watch.allowance(length * row_bytes) // row_bytes), *row), dtype)
    return np.zeros(shape, dtype)


def address(array: NDArray[np.generic]) -> int:
    return array.ctypes.data
