"""Which operation of a patch brought in each of its faults."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

from rebut.plans.editing.drafts import Draft
from rebut.plans.versions import Key

MOST_STEPS = 12


def culprits(
    keys: Collection[Key], history: Sequence[Draft], faults_of: Callable[[Draft], Collection[Key] | None]
) -> dict[Key, int]:
    """For each key, the first operation from which it is there to the end.

    `faults_of` gives None for a draft that cannot be checked, which shows nothing either way. A long patch
    is bisected, which assumes that a fault does not come, go and come back.
    """
    faults_after = cache(lambda count: faults_of(history[count]))

    def culprit(key: Key) -> int:
        absent, present = 0, len(history) - 1
        while untried := range(present - 1, absent, -1):
            middle = len(untried) // 2 if len(untried) > MOST_STEPS else 0
            nearest_first = (*untried[middle:], *untried[:middle])
            count = next((count for count in nearest_first if faults_after(count) is not None), None)
            if count is None:
                break
            absent, present = (absent, count) if key in (faults_after(count) or ()) else (count, present)
        return present

    return {key: culprit(key) for key in keys} if len(history) > 1 else {}
