"""Arrays that grow at the end, so that a view of what they held earlier stays good."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rebut.explore.watch import Watch

Item = TypeVar("Item", bound=np.generic)

ID_BYTES = 4
GROWTH = 4  # pages that are never written cost nothing, and each growth is a copy


def with_room(array: NDArray[Item], used: int, needed: int, watch: Watch) -> NDArray[Item]:
    """`array` if it has `needed` rows, or else a longer one that starts with its `used` rows."""
    if needed <= len(array):
        return array
    watch.afford(array[:used].nbytes)
    longer = np.zeros((max(needed, GROWTH * len(array)), *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer


def address(array: NDArray[np.generic]) -> int:
    return array.ctypes.data
