"""Chooses for each goal the smallest search that is exact for it, and tells what that left out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rebut.behaviour.exploration import Exploration, Explorer, Rounds
from rebut.behaviour.inquiry import Inquiry
from rebut.behaviour.reductions import symmetric
from rebut.behaviour.reductions.sharing import Sharing
from rebut.behaviour.table import needs_edges
from rebut.behaviour.trial import Trial
from rebut.explore.limits import DEFAULT_MAX_STATES, Limits
from rebut.explore.reductions import Question, Reduction
from rebut.explore.space import Stop
from rebut.explore.watch import if_affordable
from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.chart import Assumption
from rebut.model.claims import Claim, Goal
from rebut.model.conditions import Condition
from rebut.model.system import TransitionSystem
from rebut.report.reports import ClaimResult, MachineResult
from rebut.report.verdicts import Verdict
from rebut.report.wording import listing

if TYPE_CHECKING:
    from rebut.explore.reductions.slices import Slicer
    from rebut.explore.reductions.symmetry import Symmetry

MOST_SEARCHES_KEPT = 3
MOST_NAMES = 12


class _Cut(NamedTuple):
    """What a slice is to keep."""

    variables: frozenset[str]
    every_step: bool


@dataclass
class Slicing:
    """The slices that goals were searched on, each with how many variables it leaves out."""

    cuts: dict[_Cut, int] = field(default_factory=dict)
    needed_everything: bool = False

    @property
    def widest(self) -> _Cut | None:
        def rank(cut: _Cut) -> tuple[int, bool, list[str]]:
            return self.cuts[cut], not cut.every_step, sorted(cut.variables)

        return None if self.needed_everything else min(self.cuts, key=rank, default=None)

    def absorb(self, other: "Slicing") -> None:
        self.cuts |= other.cuts
        self.needed_everything |= other.needed_everything


class Reducer(Explorer):
    """Its `own` exploration is reduced as far as those of the goals that it was given have been."""

    def __init__(self, machine: Machine, limits: Limits, keep_edges: bool) -> None:
        super().__init__(machine, limits, keep_edges)
        self._sharing = Sharing(self)
        self._kept: dict[TransitionSystem, Rounds] = {}
        self._pooled: dict[Claim, Question | None] = {}
        self.slicing = Slicing()
        self._had_a_quotient: set[bool] = set()

    def trials(
        self, claim: Claim, inquiry: Inquiry, assumptions: tuple[Assumption, ...]
    ) -> Iterator[Trial | None]:
        """The goal on ever more of the space, for as long as more are asked for.

        None gives notice that the next one takes a full search.
        """
        question = self._question(claim, inquiry, assumptions)
        goals = claim.goals if self._pooled.get(claim) else [inquiry.goal]
        for exploration in self._explorations(inquiry, goals, question):
            trial = self._trial(inquiry, exploration, assumptions) if exploration else None
            if trial and trial.exploration.sorts and claim.kind != "cover" and trial.judgement.evidence:
                yield from self._in_more_detail(claim, trial)
                return
            yield trial

    def _trial(
        self, inquiry: Inquiry, exploration: Exploration, assumptions: tuple[Assumption, ...]
    ) -> Trial:
        searched = self.with_edges(exploration) if needs_edges(inquiry.goal.kind) else exploration
        return Trial(inquiry, searched, assumptions)

    def _in_more_detail(self, claim: Claim, of_classes: Trial) -> Iterator[Trial]:
        """Modality, cut sets and the events to assume all tell the instances apart."""
        inquiry, assumptions, verdict = (
            of_classes.inquiry,
            of_classes.assumptions,
            of_classes.judgement.verdict,
        )

        def again(question: Question | None) -> Iterator[Trial]:
            explorations = self._explorations(inquiry, [inquiry.goal], question)
            return (self._trial(inquiry, one, assumptions) for one in explorations if one)

        def agrees(trial: Trial) -> bool:
            return (
                trial.is_affordable and bool(trial.judgement.evidence) and trial.judgement.verdict is verdict
            )

        if agrees(plain := self._trial(inquiry, self._sharing.rounds(inquiry).glance(), assumptions)):
            yield plain
        elif claim.kind == "recovery" and verdict is Verdict.INCONCLUSIVE:
            self._refuse(f"{claim.title} may need events to be assumed of each instance ({claim.span}).")
            yield from again(None)
        elif self._pooled.get(claim):  # a shorter run may have broken another binding
            yield next(filter(agrees, again(symmetric.question_of_goal(claim, inquiry, ()))), of_classes)
        else:
            yield of_classes

    @contextmanager
    def off_the_record(self) -> Iterator[None]:
        """For a goal of Rebut's own, whose reductions are not to change how the machine is counted."""
        record = self.slicing, self._had_a_quotient
        self.slicing, self._had_a_quotient = Slicing(), set()
        yield
        self.slicing, self._had_a_quotient = record

    def for_reach(self) -> "Reducer":
        if self._symmetry:
            classes = self._reduced(None, symmetric.question_of_reach(self.machine))
            self._had_a_quotient.add(bool(classes.reductions) and not self._may_have_a_trap(classes))
        return self

    def own(self, glance: bool) -> Exploration:
        cut = self.slicing.widest
        sliced = self._own_slicer.without_the_rest(*cut) if cut else None
        rounds = self._reduced(sliced, None if self._had_a_quotient == {False} else self._anything)
        return rounds.glance() if glance else rounds.full()

    def with_edges(self, exploration: Exploration) -> Exploration:
        """A quotient has its edges if its goal needs them, and gives no modality that would."""
        return exploration if exploration.sorts else super().with_edges(exploration)

    def described(self, result: MachineResult, own: Exploration) -> MachineResult:
        """`result` counts `own`."""
        obstacles = tuple(self._symmetry.obstacles) if self._symmetry else ()
        if relations := listing((f"`{name}`" for one in own.reductions for name in one.relations), most=3):
            obstacles += (f"A class may be counted more than once, since two indices meet in {relations}.",)
        return replace(result, symmetry=own.sorts, left_out=_some(own.left_out), not_reduced=obstacles)

    def _explorations(
        self, inquiry: Inquiry, goals: Sequence[Goal], question: Question | None
    ) -> Iterator[Exploration | None]:
        rounds = self._reduced(None, question, inquiry)
        self._had_a_quotient.add(bool(rounds.reductions))
        if not rounds.reductions:
            rounds, question = self._sharing.rounds(inquiry), None
        first = rounds.glance()
        if first.space.stop in (None, Stop.TIME):
            yield first
            return
        is_breached = bool(first.where(inquiry.observed.broken).any())
        # A glance at the whole has loops that close in every variable, and is what the solver starts from.
        if comes_first := is_breached or inquiry.goal.kind in symmetric.WITH_FAIRNESS or self.limits.why:
            yield first
        # Whether every run commits a failure depends on the steps that have no part in it.
        cut = self._cut(inquiry, goals, every_step=is_breached)
        sliced = self._slicer_for(inquiry).without_the_rest(*cut) if cut else None
        smaller = self._reduced(sliced, question, inquiry) if sliced else None
        if not comes_first and (not smaller or smaller.glance().space.stop):
            yield first
        if cut and sliced and smaller:
            self.slicing.cuts[cut] = len(sliced.left_out)
            yield (glance := smaller.glance())
            yield from _the_rest(smaller, glance)
        elif first.is_a_glance:
            self.slicing.needed_everything = True
            yield from _the_rest(rounds, first)

    def _reduced(
        self, sliced: Reduction | None, question: Question | None, inquiry: Inquiry | None = None
    ) -> Rounds:
        """The goals without an observer share their searches with one another, and with `own`."""
        reductions = [sliced] if sliced else []
        if question and self._symmetry:
            reductions += filter(None, [self._symmetry.reduction(question, sliced)])
        if inquiry and inquiry.observed.system is not self.machine.system:
            return self.new_rounds(inquiry.observed.system, needs_edges(inquiry.goal.kind), reductions)
        if not reductions:
            return self.own_rounds
        searched = reductions[-1].system
        rounds = self._kept.pop(searched, None) or self.new_rounds(searched, self._keep_edges, reductions)
        self._kept = dict([*self._kept.items(), (searched, rounds)][-MOST_SEARCHES_KEPT:])
        return rounds

    # Slices.

    def _cut(self, inquiry: Inquiry, goals: Sequence[Goal], every_step: bool) -> _Cut | None:
        """A limit on states that the caller gave is a limit on the states of the whole design."""
        reads_only_conditions = inquiry.goal.kind in symmetric.WITHOUT_FAIRNESS + symmetric.WITH_FAIRNESS
        if self.limits.max_states != DEFAULT_MAX_STATES or not reads_only_conditions:
            return None
        conditions = (one for goal in goals for one in (*goal.conditions, goal.opens, goal.closes) if one)
        read = [slot for one in conditions for slot in _slots_read(one)]
        remembered = inquiry.observed.system.slots[len(self.machine.system.slots) :]
        return _Cut(frozenset(slot.variable for slot in (*read, *remembered)), every_step or bool(remembered))

    def _slicer_for(self, inquiry: Inquiry) -> "Slicer":
        system = inquiry.observed.system
        return self._own_slicer if system is self.machine.system else _slicer(system, self.limits)

    @cached_property
    def _own_slicer(self) -> "Slicer":
        return _slicer(self.machine.system, self.limits)

    # Symmetry.

    @cached_property
    def _symmetry(self) -> "Symmetry | None":
        if not self.limits.symmetry:
            return None
        from rebut.explore.reductions.symmetry import Symmetry

        return Symmetry(self.machine, self.limits)

    @cached_property
    def _anything(self) -> Question:
        return Question(self.machine.system, self.machine.name, self.machine.chart.span)

    def _question(
        self, claim: Claim, inquiry: Inquiry, assumptions: tuple[Assumption, ...]
    ) -> Question | None:
        if not self._symmetry or not self._symmetry.is_usable:
            return None
        if reason := symmetric.why_no_quotient(claim):
            self._refuse(reason)
            return None
        if claim not in self._pooled:
            self._pooled[claim] = symmetric.question_of_all_goals(self.machine, claim)
        return self._pooled[claim] or symmetric.question_of_goal(claim, inquiry, assumptions)

    def _may_have_a_trap(self, classes: Rounds) -> bool:
        glance, full = classes.glance(), classes.full()
        seen = glance if full.space.stop else full
        if found := if_affordable(lambda: symmetric.may_have_a_trap(self.machine, seen), False):
            self._refuse(f"{self.machine.name} may have a trap, and classes do not show whose it is.")
        return found

    def _refuse(self, sentence: str) -> None:
        assert self._symmetry
        self._symmetry.obstacles[sentence] = None


def _the_rest(rounds: Rounds, seen: Exploration) -> Iterator[Exploration | None]:
    """Another goal may have finished the search since `seen` was taken."""
    if not rounds.is_final:
        yield None
    if seen.is_a_glance:
        yield rounds.full()


def left_out_of_all(of_goals: Sequence[ClaimResult]) -> tuple[str, ...]:
    return _some([name for name in of_goals[0].left_out if all(name in one.left_out for one in of_goals)])


def _some(names: Sequence[str]) -> tuple[str, ...]:
    more = len(names) - MOST_NAMES
    return (*names[:MOST_NAMES], f"and {more} more") if more > 1 else tuple(names)


def _slicer(system: TransitionSystem, limits: Limits) -> "Slicer":
    from rebut.explore.reductions.slices import Slicer

    return Slicer(system, limits)


def _slots_read(condition: Condition) -> Iterator[t.Slot]:
    """Its parts too, which a report may quote although a constant has made them idle."""
    yield from t.slots_read(condition.term)
    for part in condition.parts:
        yield from _slots_read(part)
