"""The evidence that a finding or a covered claim carries."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Configuration:
    state: tuple[str, ...] = ()
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TraceStep:
    step: str
    event: str = ""
    fault: str = ""
    elapsed: str = ""
    state: tuple[str, ...] = ()
    changed: dict[str, Any] = field(default_factory=dict)
    unknown: tuple[str, ...] = ()
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class Trace:
    """A run. `initial` holds only what the design leaves open; a lasso repeats `steps[loop_from:]`."""

    kind: Literal["trace"] = "trace"
    initial: Configuration | None = None
    steps: tuple[TraceStep, ...] = field(metadata={"keep_empty": True})
    loop_from: int | None = None
    shortest: Literal[False] | None = None
    """Set where a shorter run may have been passed over."""


@dataclass(frozen=True, kw_only=True)
class Structural:
    """A path of elements through the application graph."""

    kind: Literal["structural"] = "structural"
    path: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Model:
    """Values that a solver found, and the interpreter confirmed."""

    kind: Literal["model"] = "model"
    values: dict[str, Any] = field(metadata={"keep_empty": True})


Witness = Trace | Structural | Model
