"""A `mapping` as it is written: how the fields and values of a log stand for a machine's names."""

from dataclasses import dataclass
from typing import Literal

from rebut.model.declarations import Declaration
from rebut.model.expressions import Node

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Shrinking(Node):
    """Fits the real values of some observations, arguments or instances into a small range."""

    names: tuple[str, ...]
    method: Literal["index", "offset", "cap"]
    number: int


@dataclass(frozen=True)
class Mapping(Declaration):
    """Without a `machine` it is for each that has none of its own. `resolution` is in milliseconds.

    `observed` and `arguments` pair a name of the design with a field, and `renamed` a value with a name.
    """

    machine: str = ""
    case: tuple[str, ...] = ()
    action: str = ""
    time: str = ""
    time_format: str = ""
    instance: str = ""
    resolution: int = 0
    observed: Pairs = ()
    arguments: Pairs = ()
    renamed: Pairs = ()
    ignored: tuple[str, ...] = ()
    shrunk: tuple[Shrinking, ...] = ()
