"""A system that keeps one configuration of each class, and its runs told of the real instances."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from rebut.explore import interpreter
from rebut.explore.reductions import Reduction
from rebut.explore.reductions.cells import Cell, Cells, Index, Renaming
from rebut.explore.reductions.mirrors import Colours, renamed
from rebut.explore.reductions.sorting import Sorter
from rebut.explore.traces import Course, Move, first_of, moves_from
from rebut.model import terms as t
from rebut.model.programs import Assign, Pick, instructions, joined, terms_of
from rebut.model.system import Step, TransitionSystem

Block = tuple[Index, ...]
"""Values of one sort that were proved interchangeable."""


def quotient(system: TransitionSystem, cells: Cells, blocks: Sequence[Block], colours: Colours) -> Reduction:
    made = _Quotient(system, cells, blocks, colours)
    sorts = tuple(block[0].sort.name for block in blocks)
    return Reduction(made.reduced, made.lift, sorts=sorts, relations=_relations(cells, blocks))


def _relations(cells: Cells, blocks: Sequence[Block]) -> tuple[str, ...]:
    values = {index for block in blocks for index in block}

    def relates_two(cell: Cell) -> bool:
        return sum(part in values for part in cell.path) + (not values.isdisjoint(dict(cell.codes))) > 1

    related = dict.fromkeys(cell.slot.variable for cell in cells.all if relates_two(cell))
    return tuple(related) if len(values) > 2 else ()  # a pair has only the one swap, which sorting tries


class _Quotient:
    def __init__(
        self, system: TransitionSystem, cells: Cells, blocks: Sequence[Block], colours: Colours
    ) -> None:
        self._system, self._cells, self._colours = system, cells, colours
        first_local = _first_free_local(system)
        self._sorters = [Sorter(cells, block, first_local) for block in blocks]
        self._originals = {self._sorted(step): step for step in (system.start, *system.steps)}
        start, *steps = self._originals
        self.reduced = TransitionSystem(system.slots, start, tuple(steps))

    def _sorted(self, step: Step) -> Step:
        sorting = (one for sorter in self._sorters for one in sorter.program(self._written(step)))
        return replace(step, body=(*step.body, *sorting))

    def _written(self, step: Step) -> set[t.Slot] | None:
        targets = (one.target for one in instructions(step.body) if isinstance(one, Assign))
        return None if step is self._system.start else {one for one in targets if isinstance(one, t.Slot)}

    def lift(self, course: Course) -> Course:
        """A loop may come back with the instances exchanged, and is then gone round until they are not."""
        loop = [] if course.loop_from is None else course.moves[course.loop_from :]
        for rounds in count():
            moves = self._real_moves(course.moves + loop * rounds)
            if course.loop_from is None or moves[course.loop_from].before == moves[-1].after:
                break
        return Course(moves[0].before if moves else course.start, moves, course.loop_from)

    def _real_moves(self, moves: list[Move]) -> list[Move]:
        """From the end backwards, each configuration gets every renaming that comes after it."""
        real: list[Move] = []
        later: Renaming = {}
        for move in reversed(moves):
            for swap in reversed(self._swaps_in(move)):
                later = {**later, **{index: later.get(other, other) for index, other in swap.items()}}
            before = renamed(move.before, self._cells.images(later))
            after, colour = real[-1].before if real else move.after, self._colours.of_label(move.label)
            arriving = (one for one in moves_from(self._system, before) if one.after == after)
            real.append(first_of(one for one in arriving if self._colours.of_label(one.label) == colour))
        return real[::-1]

    def _swaps_in(self, move: Move) -> list[Renaming]:
        if move.after is None:
            return []
        step, run = self._originals[move.label.step], interpreter.Run(move.before, list(move.choices))
        run.execute(step.body)
        swaps = []
        for sorter in self._sorters:
            run.marks.clear()
            run.execute(sorter.program(self._written(step), noting=True))
            swaps += [sorter.swaps[mark] for mark in run.marks]
        return swaps


def _first_free_local(system: TransitionSystem) -> int:
    program = joined(step.body for step in (system.start, *system.steps))
    read = (part for term in terms_of(program) for part in t.subterms(term))
    written = (one.target for one in instructions(program) if isinstance(one, Assign | Pick))
    return 1 + max((one.index for one in (*read, *written) if isinstance(one, t.Local)), default=0)
