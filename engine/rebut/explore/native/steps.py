"""Steps as IR: the counterpart of the interpreter's `successors`, `outcomes` and `Run.execute`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import groupby, takewhile

from rebut.explore.native.ir import WORD_BYTES, Array, Block, Function, Operand, signed
from rebut.explore.native.labels import LabelTrie
from rebut.explore.native.layout import Field, Layout
from rebut.explore.native.protocol import FIELDS, LABEL, RECORD_EXTRAS, STEPS_IN_PART, Status
from rebut.explore.native.terms import TermWriter
from rebut.model import terms as t
from rebut.model.marks import OUTRANKED, Doubt, Halt, Mark
from rebut.model.programs import Assign, Assume, Branch, Instruction, Note, Pick, Program, terms_of
from rebut.model.programs import instructions as instructions_of
from rebut.model.system import Rank, Step

PART = "part"


def write_parts(steps: Sequence[Step], layout: Layout, trie: LabelTrie) -> Iterator[Function]:
    """Functions that, called in order, record every edge of `steps`. Each has steps of one rank."""
    for rank, group in groupby(steps, lambda step: step.rank):
        peers = list(group)
        for first in range(0, len(peers), STEPS_IN_PART):
            yield _write_part(peers[first : first + STEPS_IN_PART], layout, trie, rank > steps[0].rank)


def most_choices(step: Step) -> int:
    return sum(isinstance(node, Pick | t.Unknown) for node in _nodes(step.body))


def _write_part(steps: Sequence[Step], layout: Layout, trie: LabelTrie, yields: bool) -> Function:
    """`yields` says that there are steps of an earlier rank."""
    code = Function(PART, FIELDS)
    blocks = [code.block() for _ in range(len(steps) + 1)]
    if yields:
        code.leave_if(code.fields.certain < steps[0].rank, blocks[-1])
        code.own.outranked = (code.fields.possible < steps[0].rank).as_number()
    current = Array(code.fields.current)
    code.leave_if(code.fields.step.equals(0), blocks[0])
    code.switch(code.fields.step, blocks)
    for number, step in enumerate(steps):
        code.begin(blocks[number])
        StepWriter(code, layout, current, trie, step, number, yields, after=blocks[number + 1]).write()
    code.begin(blocks[-1])
    code.give(Status.DONE)
    return code


class StepWriter(TermWriter):
    """Most runs end at their first guard, so nothing is set up before the instruction that needs it."""

    def __init__(
        self,
        code: Function,
        layout: Layout,
        row: Array,
        trie: LabelTrie,
        step: Step,
        number: int,
        yields: bool,
        after: Block,
    ) -> None:
        super().__init__(code, layout, row)
        self._trie, self._step, self._number, self._yields = trie, step, number, yields
        self._end_of_run = after
        self._copied = False
        self._zeroed: set[int] = set()
        self._node: int | None = trie.root(step)  # None once it depends on the run, and is in `own.node`
        self._tracks_doubt = False

    def write(self) -> None:
        guards = tuple(takewhile(_is_plain_guard, self._step.body))
        self._write_run(guards)
        with self._odometer() if most_choices(self._step) else nullcontext():
            self._write_run(self._step.body[len(guards) :])
            self._copy_to_record()
            self._record(self._label(self._current_node()))

    def halt(self, halt: Halt) -> None:
        self._record(0 - self._label(self._follow(halt)))

    def unknown(self, doubt: Doubt) -> Operand:
        self._mark(doubt)
        if doubt is not OUTRANKED:
            self.code.own.doubted = 1
        return self._choose(2)

    def _write_run(self, program: Program) -> None:
        for instruction in program:
            self._prepare(instruction)
            self._execute(instruction)

    def _prepare(self, instruction: Instruction) -> None:
        """Set up, where every path passes, what any path through `instruction` may need."""
        for node in _nodes((instruction,)):
            match node:
                case t.Local(index) | Pick(t.Local(index)) | Assign(t.Local(index)):
                    if index not in self._zeroed:
                        self._zeroed.add(index)
                        setattr(self.code.own, f"local{index}", 0)
                case Assign():
                    self._copy_to_record()
                case Note() | t.Unknown() if node is not instruction and self._node is not None:
                    self.code.own.node, self._node = self._node, None

    def _execute(self, instruction: Instruction) -> None:
        code = self.code
        match instruction:
            case Assume(condition):
                self.branch(condition, holds := code.block(), self._end_of_run)
                code.begin(holds)
            case Assign(t.Slot(index), value):
                self._store(self.layout.fields[index], self.value(value))
            case Assign(local, value):
                setattr(code.own, f"local{local.index}", self.value(value))
            case Pick(local):
                setattr(code.own, f"local{local.index}", self._choose(local.high - local.low + 1) + local.low)
            case Note(mark):
                self._mark(mark)
            case Branch(condition, then, otherwise):
                yes, no, after = code.block(), code.block(), code.block()
                self.branch(condition, yes, no)
                for block, program in ((yes, then), (no, otherwise)):
                    code.begin(block)
                    for inner in program:
                        self._execute(inner)
                    code.jump(after)
                code.begin(after)

    # The successor is built in place, in the next record.

    def _copy_to_record(self) -> None:
        if not self._copied:
            record = Array(self.code.fields.record)
            record.copy_from(self.row, self.layout.words)
            self.row, self._copied = record, True

    def _store(self, field: Field, value: Operand) -> None:
        bits = value - field.base
        if field.can_overflow:
            with self.code.when(self.code.compare("!=", bits & ~field.mask, 0)):
                self._stop(Status.NARROW, field.slot.index, value)
        others = self.row[field.word] & signed(~(field.mask << field.shift))
        placed = bits << field.shift
        self.row[field.word] = others | (signed(placed) if isinstance(placed, int) else placed)

    def _record(self, label: Operand) -> None:
        fields = self.code.fields
        record = fields.record
        Array(record)[self.layout.words + LABEL] = label
        fields.record = record + (self.layout.words + RECORD_EXTRAS) * WORD_BYTES
        if (rank := self._step.rank) < Rank.ORDINARY:
            fields.possible = (fields.possible < rank).select(fields.possible, rank)
            fields.certain = (
                self.code.own.doubted.equals(0).select(rank, fields.certain) if self._tracks_doubt else rank
            )
        self.code.jump(self._end_of_run)

    def _stop(self, status: Status, subject: Operand = 0, detail: Operand = 0) -> None:
        self.code.fields.step = self._number
        self.code.fields.subject, self.code.fields.detail = subject, detail
        self.code.give(status)

    # Marks lead down the label trie: while compiling if they can, and otherwise while running.

    def _current_node(self) -> Operand:
        return self.code.own.node if self._node is None else self._node

    def _follow(self, mark: Mark) -> Operand:
        column = self._trie.column(self._step, mark)
        if self._node is not None:
            return self._trie.child(self._node, column)
        node = self.code.own.node
        child = Array(self.code.fields.trie)[node + column]
        with self.code.when(child.equals(0)):
            self._stop(Status.UNLABELLED, node, column)
        return child

    def _mark(self, mark: Mark) -> None:
        child = self._follow(mark)
        if isinstance(child, int):
            self._node = child
        else:
            self.code.own.node = child

    def _label(self, node: Operand) -> Operand:
        return node + self.code.own.outranked if self._yields else node

    # Choices turn like an odometer. `depth` counts those that this run has made, and `turning` is the
    # depth of the last one that has values left.

    @contextmanager
    def _odometer(self) -> Iterator[None]:
        code, fields, end_of_step = self.code, self.code.fields, self._end_of_run
        self._end_of_run, self._tracks_doubt = code.block(), True
        self._zeroed.clear()
        code.begin(again := code.block())
        code.own.depth = code.own.turning = code.own.doubted = 0
        yield
        code.begin(self._end_of_run)
        fields.chosen = turning = code.own.turning
        code.leave_if(turning.equals(0), end_of_step)
        Array(fields.choices)[turning - 1] += 1
        fields.fuel -= 1
        code.leave_if((fields.fuel > 0) & (fields.record < fields.batch_end), again)
        self._stop(Status.PAUSED)

    def _choose(self, width: int) -> Operand:
        own, choices = self.code.own, Array(self.code.fields.choices)
        depth = own.depth
        choices[depth] = choice = (depth < self.code.fields.chosen).select(choices[depth], 0)
        own.depth = deeper = depth + 1
        own.turning = (choice < width - 1).select(deeper, own.turning)
        return choice


def _is_plain_guard(instruction: Instruction) -> bool:
    """Such a guard at the start of a step says the same in every run, so it is tested only once."""
    return isinstance(instruction, Assume) and not t.is_doubtful(instruction.condition)


def _nodes(program: Program) -> Iterator[Instruction | t.Term]:
    yield from instructions_of(program)
    for term in terms_of(program):
        yield from t.subterms(term)
