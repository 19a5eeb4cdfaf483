"""Which indices a machine and a question treat alike, and where they do not."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.explore.limits import Limits
from rebut.explore.reductions import Question, Reduction
from rebut.explore.reductions.cells import MOST_VALUES, Cells, Index, Indices, Lopsided, Renaming, Sort
from rebut.explore.reductions.mirrors import Colours, Mirror, Unmirrored
from rebut.explore.reductions.quotients import Block, quotient
from rebut.lang.machines import Machine
from rebut.model import declarations as d
from rebut.model.chart import Assumption
from rebut.model.marks import qualified
from rebut.model.system import Label, Step, TransitionSystem
from rebut.report.findings import Span


class Symmetry:
    """`obstacles` gathers a sentence for each sort that the design, or a question, keeps from being used."""

    def __init__(self, machine: Machine, limits: Limits) -> None:
        self._machine, self._limits, self._indices = machine, limits, Indices(machine)
        self._quotients: dict[tuple[TransitionSystem, tuple[Block, ...]], Reduction] = {}
        self._answers: dict[tuple[Question, Reduction | None], Reduction | None] = {}
        self.obstacles: dict[str, None] = {}
        cells = self._indices.cells(machine.system.slots, {}, ())
        self._sorts: list[Sort] = []
        for sort in sorted(self._indices.sorts, key=lambda one: one.incidental):
            self._sorts += [sort] * (_is_stored(sort, cells) and self._holds(sort, cells))
        if not self._sorts and not self.obstacles:
            self.obstacles[f"It has no instances or index to rename, of 2 to {MOST_VALUES} values."] = None

    @property
    def is_usable(self) -> bool:
        return bool(self._sorts)

    def reduction(self, question: Question, sliced: Reduction | None) -> Reduction | None:
        """A quotient of the question's system, or of a slice of that."""
        if (question, sliced) not in self._answers:
            system = sliced.system if sliced else question.system
            cells = self._indices.cells(system.slots, question.watches.old, sliced.left_out if sliced else ())
            candidates = (block for sort in self._sorts if len(block := _block(sort, question.fixed)) > 1)
            blocks = tuple(block for block in candidates if self._suits(question, system, block, cells))
            # Questions that get the same quotient can share its search.
            if blocks and (system, blocks) not in self._quotients:
                self._quotients[system, blocks] = quotient(
                    system, cells, blocks, Colours(self._machine.chart)
                )
            self._answers[question, sliced] = self._quotients.get((system, blocks))
        return self._answers[question, sliced]

    def _holds(self, sort: Sort, cells: Cells) -> bool:
        try:
            for mirror in self._mirrors(self._machine.system, _block(sort), cells, ()):
                mirror.check_start()
                mirror.check_steps()
        except Unmirrored as failure:
            subject, span = self._place_of(failure.culprit)
            if not sort.incidental or not (self._sorts or self.obstacles):  # most such are plain numbers
                self._note(sort, subject, span, failure)
            return False
        return True

    def _suits(self, question: Question, system: TransitionSystem, block: Block, cells: Cells) -> bool:
        is_proved = system is self._machine.system and not question.assumptions
        if system is question.system and question.appended is not None:
            # The machine's steps have been proved symmetric, so it is enough that what follows them is.
            system = replace(system, steps=(Step("observer", question.appended),))
        try:
            for mirror in self._mirrors(system, block, cells, question.assumptions):
                for condition in question.conditions:
                    mirror.check_condition(condition)
                if not is_proved:
                    mirror.check_start()
                    mirror.check_steps()
        except Unmirrored as failure:
            self._note(block[0].sort, question.subject, question.span, failure)
            return False
        return True

    def _mirrors(
        self, system: TransitionSystem, block: Block, cells: Cells, assumptions: tuple[Assumption, ...]
    ) -> Iterator[Mirror]:
        """One swap and one rotation, of which every permutation is made."""
        swap: Renaming = {block[0]: block[1], block[1]: block[0]}
        rotation = dict(zip(block, (*block[1:], block[0]), strict=True))
        for renaming in (swap, rotation)[: len(block) - 1]:
            try:
                images = cells.images(renaming)
            except Lopsided as lopsided:
                raise Unmirrored(lopsided.variable) from None
            yield Mirror(system, images, Colours(self._machine.chart, assumptions), self._limits)

    def _place_of(self, culprit: object) -> tuple[str, Span]:
        chart = self._machine.chart
        if isinstance(culprit, Label):
            step, fired = culprit.step, culprit.fired
            named = (one for one in chart.transitions if one.mark in fired or str(one.mark) == step.name)
            triggered = (one for one in chart.transitions if step.signal and one.trigger == step.signal)
            if transition := next(named, None) or next(triggered, None):
                return f"`{transition.mark}`", transition.span
            return f"`{step.name}`", chart.span
        for scope in self._indices.shapes.scopes:
            for member, _ in scope.members:
                if isinstance(member, d.Variable) and qualified(scope.owner, member.name) == culprit:
                    return f"`{culprit}`", member.span
        return f"`{culprit}`", chart.span

    def _note(self, sort: Sort, subject: str, span: Span, failure: Unmirrored) -> None:
        if failure.limit:
            sentence = (
                f"{subject} was not shown to be symmetric in {sort.name} within {failure.limit} ({span})."
            )
        else:
            sentence = f"{subject} is not symmetric in {sort.name}{self._cause(sort, span, failure.culprit)}."
        self.obstacles[sentence] = None

    def _cause(self, sort: Sort, span: Span, culprit: object) -> str:
        """The proof says where, and the text there suggests why."""
        for suspect in sorted(self._indices.shapes.suspects, key=lambda one: one.is_often_harmless):
            if suspect.shape.root is sort.shape and _is_inside(suspect.span, span):
                return f": {suspect.complaint} ({suspect.span})"
        if isinstance(culprit, Label) and len({mark.instance for mark in culprit.fired}) > 1:
            return f": the instances take `{culprit.step.name}` in turn, and their order matters ({span})"
        return f" ({span})"


def _block(sort: Sort, fixed: frozenset[str] = frozenset()) -> Block:
    return tuple(Index(sort, value) for value in sort.values if value not in fixed)


def _is_stored(sort: Sort, cells: Cells) -> bool:
    first = Index(sort, sort.values[0])
    return any(first in cell.path or first in dict(cell.codes) for cell in cells.all)


def _is_inside(inner: Span, outer: Span) -> bool:
    return inner.file == outer.file and outer.start <= inner.start < outer.end
