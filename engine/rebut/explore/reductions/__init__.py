"""Smaller systems that answer a question exactly as the whole one would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rebut.explore.traces import Course
from rebut.model.chart import Assumption, Watches
from rebut.model.programs import Program
from rebut.model.system import TransitionSystem
from rebut.model.terms import Term
from rebut.report.findings import Span


@dataclass(frozen=True, eq=False)
class Reduction:
    """`system` has the slots of the one that it was made from, and `lift` gives a run of that for its own.

    The lifted run ends in the same configuration, apart from the variables that are `left_out`.
    `sorts` names the indices whose values it does not tell apart. A class may have several configurations
    if there are `relations`: variables with a cell that relates two of those values.
    """

    system: TransitionSystem
    lift: Callable[[Course], Course]
    left_out: tuple[str, ...] = ()
    sorts: tuple[str, ...] = ()
    has_every_step: bool = True
    relations: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Question:
    """What a quotient of `system` must preserve. The values that are `fixed` keep their names.

    `appended` is set where each step of `system` is one of the machine's own, followed by just this.
    """

    system: TransitionSystem
    subject: str
    span: Span
    conditions: Sequence[Term] = ()
    assumptions: tuple[Assumption, ...] = ()
    fixed: frozenset[str] = frozenset()
    watches: Watches = field(default_factory=Watches)
    appended: Program | None = None
