"""Traces as every reader of a log gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ANYWHERE = "any"
ANY_ACTION = "*"


@dataclass(frozen=True, eq=False, slots=True)
class Sighting:
    """One logged step. Without an action it only observes; `ANY_ACTION` is one step of any kind, or none.

    Readers give the same object for steps that read the same, because verdicts are remembered by it.
    """

    action: str = ""
    instance: str = ""
    args: Any = None
    observations: dict[str, Any] = field(default_factory=dict)


Setup = dict[str, Any] | str | None


class Case(NamedTuple):
    """`times` are in nanoseconds: since the start if `from_start`, and otherwise on some other clock."""

    id: str
    line: int
    steps: Sequence[Sighting]
    setup: Setup = None
    times: Sequence[int | None] = ()
    from_start: bool = False
