"""The report of `simulate`."""

from dataclasses import dataclass, field
from typing import Any

from rebut.report.reports import Report
from rebut.report.witnesses import Configuration


@dataclass(frozen=True, kw_only=True)
class Moment:
    """Where a run is once nothing urgent is left.

    `pending` lists the own steps that could come next. Where the inputs so far have several `outcomes`,
    `alternatives` shows some of the others, each by the values in which it differs.
    """

    state: tuple[str, ...] = field(metadata={"keep_empty": True})
    unknown: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()
    outcomes: int | None = None
    alternatives: tuple[Configuration, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Start(Moment):
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SimulatedStep(Moment):
    """`step` is the input. `via` lists the own steps that had to be taken before it could be."""

    step: str
    via: tuple[str, ...] = ()
    fired: tuple[str, ...] = ()
    changed: dict[str, Any] = field(default_factory=dict)
    ignored: str = ""
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class SimulationReport(Report):
    """`initial` and `steps` answer `events`. `runs` and `unexercised` answer `generate`."""

    initial: Start | None = None
    steps: tuple[SimulatedStep, ...] | None = field(default=None, metadata={"keep_empty": True})
    runs: tuple[dict[str, Any], ...] = ()
    unexercised: tuple[str, ...] = ()
