"""Names for what a file leaves without one."""

from collections.abc import Iterable


class Fresh:
    """Gives out names, none of them twice. A number, after `joint`, tells apart those that would be."""

    def __init__(self, taken: Iterable[str] = (), joint: str = "_") -> None:
        self._taken, self._joint = set(taken), joint
        self._last: dict[str, int] = {}

    def __call__(self, wanted: str) -> str:
        given = wanted
        while given in self._taken:
            self._last[wanted] = self._last.get(wanted, 1) + 1
            given = f"{wanted}{self._joint}{self._last[wanted]}"
        self._taken.add(given)
        return given
