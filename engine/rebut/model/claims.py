"""Claims after type checking."""

from dataclasses import dataclass, field
from fractions import Fraction

from rebut.model.chart import Happening, Watches
from rebut.model.conditions import Condition
from rebut.model.programs import Memory
from rebut.report.findings import Span

PROSE, EXTERNAL = "prose", "external"


@dataclass(frozen=True, eq=False)
class Goal:
    """A property with a value for each name of its claim's `for`, as `binding` tells.

    `memory` is the machine's, with a slot added for each of the goal's own `watches`.
    """

    kind: str
    memory: Memory
    watches: Watches = field(default_factory=Watches)
    binding: str = ""
    instance: str = ""
    conditions: tuple[Condition, ...] = ()
    happenings: tuple[Happening, ...] = ()
    limit: Fraction | None = None
    comparison: str = ""
    scope: str = ""
    opens: Condition | None = None
    closes: Condition | None = None
    tolerating: int | None = None


@dataclass(frozen=True, eq=False)
class Claim:
    """`id` is its name, dotted only where that is not unique. Prose and external claims have no goals.

    `about` is None where a claim covers its whole machine, and `instances` is empty outside a system.
    """

    id: str
    element: str
    span: Span
    kind: str
    text: str
    goals: tuple[Goal, ...] = ()
    about: tuple[Happening, ...] | None = None
    about_states: tuple[Condition, ...] = ()
    instances: tuple[str, ...] = ()
    known: str = ""
    asked: bool = False

    @property
    def title(self) -> str:
        """What messages call it. One that was only asked has no name worth saying."""
        return f"`{self.text}`" if self.asked else self.id


@dataclass(frozen=True)
class Comparison:
    """`left refines right`, or `left equivalent right`, between whole machines or systems."""

    id: str
    element: str
    span: Span
    kind: str
    left: str
    right: str
    known: str = ""
