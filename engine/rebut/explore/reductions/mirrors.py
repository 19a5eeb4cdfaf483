"""Proves that a renaming maps a system to itself: in every configuration, reachable or not."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from rebut.explore import interpreter
from rebut.explore.limits import Limits
from rebut.explore.reductions.effects import Effect, Terms, example, free_choices
from rebut.model import terms as t
from rebut.model.chart import Assumption, Chart
from rebut.model.marks import Fired, Halt, Mark
from rebut.model.programs import Assume
from rebut.model.system import Configuration, Label, Step, TransitionSystem
from rebut.model.terms import Term

MOST_STARTS = 20_000
MOST_ANSWERS = 128  # runs of other steps that it may take to mirror all the runs of one


@dataclass(frozen=True)
class Unmirrored(Exception):
    """`culprit` is an edge, a condition or the name of a variable. With a `limit`, it may yet be mirrored."""

    culprit: Label | Term | str
    limit: str = ""


class Colours:
    """All that a check may read of a step or a mark: not which instance it is, nor its arguments."""

    def __init__(self, chart: Chart, assumptions: Sequence[Assumption] = ()) -> None:
        self._machines = {instance.name: instance.element for instance in chart.instances}
        self._assumed = [one.subject for one in assumptions]

    def of_step(self, step: Step) -> Hashable:
        is_assumed = any(step.signal in subject.signals for subject in self._assumed)
        return (
            step.kind,
            step.rank,
            self._machines.get(step.instance),
            step.signal and step.signal.name,
            is_assumed,
        )

    def of_mark(self, mark: Mark) -> Hashable:
        if isinstance(mark, Fired):
            is_assumed = any(mark in subject.fired for subject in self._assumed)
            return self._machines[mark.instance], replace(mark, instance="", arguments=()), is_assumed
        # The message of a range error may name an instance, and each place is reported once.
        return mark.span if isinstance(mark, Halt) and mark.kind == "range" else mark

    def of_label(self, label: Label) -> Hashable:
        colours = list(map(self.of_mark, label.marks))
        return self.of_step(label.step), frozenset((one, colours.count(one)) for one in colours)


def renamed(configuration: Configuration, images: Sequence[Term]) -> Configuration:
    run = interpreter.Run(configuration, [])
    return tuple(map(run.value, images))


class Mirror:
    """`images` gives each slot its value after the renaming. A check that raises nothing is a proof."""

    def __init__(
        self, system: TransitionSystem, images: Sequence[Term], colours: Colours, limits: Limits
    ) -> None:
        self._system, self._images, self._colours, self._limits = system, images, colours, limits
        self._terms = Terms()
        self._plain = [self._terms.leaf(slot) for slot in system.slots]
        self._mirrored = self._renamed(self._plain)

    def check_start(self) -> None:
        """The initial configurations are their own images, and so are those that are free of doubt."""
        runs = list(islice(interpreter.initial(self._system), MOST_STARTS + 1))
        if len(runs) > MOST_STARTS:
            raise Unmirrored(
                Label(self._system.start), f"the limit of {MOST_STARTS:,} initial configurations"
            )
        starts = {(run.configuration, bool(run.label.doubts)): None for run in runs if run.configuration}
        for start, is_doubtful in starts:
            if (image := renamed(start, self._images), is_doubtful) not in starts:
                unequal = (slot for slot in self._system.slots if start[slot.index] != image[slot.index])
                raise Unmirrored(next(unequal).variable)

    def check_condition(self, condition: Term) -> None:
        terms = self._terms
        a, b = (Effect(terms, cells).execute((Assume(condition),)) for cells in (self._plain, self._mirrored))
        same = terms.all([terms.apply("==", a.alive, b.alive), terms.apply("==", a.halted, b.halted)])
        if self._example([terms.negate(same)], condition) is not None:
            raise Unmirrored(condition)

    def check_steps(self) -> None:
        """Each run of each step has its image among the runs of the steps of its colour."""
        peers: dict[Hashable, list[Step]] = defaultdict(list)
        offered = set()
        for step in self._system.steps:
            peers[self._colours.of_step(step)].append(step)
            answer = self._effect(step, self._mirrored)
            offered.add(self._summary(step, answer, answer.cells))
        for step in self._system.steps:
            effect = self._effect(step, self._plain)
            after = self._renamed(effect.cells)
            if self._summary(step, effect, after) not in offered:
                self._find_answers(step, effect, after, peers[self._colours.of_step(step)])

    def _find_answers(self, step: Step, effect: Effect, after: list[Term], peers: list[Step]) -> None:
        """The solver gives a run that nothing mirrors so far, and the interpreter finds what does."""
        terms, choices = self._terms, free_choices(self._terms, step.body)
        unanswered = [terms.any([effect.alive, effect.halted])]
        for _ in range(MOST_ANSWERS):
            if (values := self._example(unanswered, Label(step))) is None:
                return
            before = tuple(values.get(slot, slot.low) for slot in self._system.slots)
            chosen = [values.get(choice, 0) for choice in choices if isinstance(choice, t.Slot)]
            peer, answer = self._answer(step, before, chosen, peers)
            for given in (list(map(terms.number, answer)), choices):
                unanswered.append(
                    terms.negate(self._same(effect, after, self._effect(peer, self._mirrored, given)))
                )
        raise Unmirrored(Label(step), f"the limit of {MOST_ANSWERS} cases in a step")

    def _answer(
        self, step: Step, before: Configuration, choices: list[int], peers: list[Step]
    ) -> tuple[Step, tuple[int, ...]]:
        run, after = interpreter.Run(before, choices), None
        try:
            run.execute(step.body)
            after = renamed(tuple(run.slots), self._images)
        except interpreter.Halted as halted:
            run.marks.append(halted.halt)
        label, mirrored = Label(step, tuple(run.marks)), renamed(before, self._images)
        for peer in peers:
            for other in interpreter.outcomes(peer, mirrored):
                if other.configuration == after and self._alike(other.label, label):
                    return peer, other.choices
        raise Unmirrored(label)

    def _alike(self, a: Label, b: Label) -> bool:
        return self._colours.of_label(a) == self._colours.of_label(b)

    def _same(self, effect: Effect, after: list[Term], answer: Effect) -> Term:
        terms = self._terms

        def equal(pairs: Iterable[tuple[Term, Term]]) -> Term:
            return terms.all(terms.apply("==", a, b) for a, b in pairs)

        colours = effect.marks | answer.marks
        marks = ((effect.marks.get(one, terms.false), answer.marks.get(one, terms.false)) for one in colours)
        arrives = terms.all([answer.alive, equal(zip(after, answer.cells, strict=True))])
        return terms.all([equal(marks), terms.any([effect.halted, arrives])])

    def _summary(self, step: Step, effect: Effect, after: list[Term]) -> Hashable:
        marks = frozenset((colour, id(count)) for colour, count in effect.marks.items())
        return self._colours.of_step(step), id(effect.alive), marks, *map(id, after)

    def _effect(self, step: Step, before: list[Term], choices: list[Term] | None = None) -> Effect:
        if self._limits.out_of_time:
            raise Unmirrored(Label(step), "the time limit")
        given = free_choices(self._terms, step.body) if choices is None else choices
        return Effect(self._terms, before, given, self._colours.of_mark).execute(step.body)

    def _renamed(self, cells: list[Term]) -> list[Term]:
        return list(map(Effect(self._terms, cells).value, self._images))

    def _example(self, conditions: list[Term], culprit: Label | Term) -> dict[t.Slot, int] | None:
        if isinstance(found := example(conditions, self._limits.deadline), str):
            raise Unmirrored(culprit, found)
        return found
