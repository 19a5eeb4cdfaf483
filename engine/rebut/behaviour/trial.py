"""One goal, put to one exploration."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from math import comb
from typing import Literal

from rebut.behaviour.exploration import Exploration, Rounds
from rebut.behaviour.inquiry import Address, Breach, Inquiry, Seeker
from rebut.behaviour.liveness import seek_avoidance
from rebut.behaviour.rules import LIVENESS, NEVER_HAPPENS, SAFETY, Judgement, Row, Rule, judge
from rebut.behaviour.table import CHECKS, MEASURES, PREMISES, SAFETY_ALONE, Checks
from rebut.behaviour.views import View
from rebut.explore.crew import spread
from rebut.explore.limits import Limits
from rebut.explore.space import UNDEFINED
from rebut.explore.watch import if_affordable
from rebut.model import terms as t
from rebut.model.chart import Assumption
from rebut.model.conditions import Condition
from rebut.model.system import StepKind
from rebut.report.verdicts import Verdict

MOST_FAULT_SETS = 300
LEAST_CUT_SET_ORDER = 2
LEAST_SETS_TO_SHARE = 8

Faults = tuple[str, ...]


@dataclass(frozen=True)
class Trial:
    """With `faults`, no other kind of fault strikes."""

    inquiry: Inquiry
    exploration: Exploration
    assumptions: tuple[Assumption, ...]
    faults: frozenset[str] | None = None

    @cached_property
    def judgement(self) -> Judgement[Breach]:
        checks = CHECKS.get(self.inquiry.goal.kind, ())
        if self.exploration.is_overdue:
            checks = tuple(check for check in checks if check in SAFETY_ALONE)
        return self._judge(checks, self.exploration.is_whole and self.undefined_condition is None)

    @property
    def is_affordable(self) -> bool:
        return if_affordable(lambda: self.judgement, None) is not None

    def _judge(self, checks: Checks, whole_space: bool) -> Judgement[Breach]:
        return judge([(row, partial(self._seek, row, seeker)) for row, seeker in checks], whole_space)

    def _seek(self, row: Row, seeker: Seeker, rule: Rule) -> Breach | None:
        if rule is row.to_pass and self._would_read_the_same(row):
            return None
        return seeker(self.inquiry, self.view(rule))

    def _would_read_the_same(self, row: Row) -> bool:
        """Whether the search for a failure, which found nothing, has already been the search for a pass."""
        has_events = any(label.step.kind is StepKind.EVENT for label in self.exploration.labels)
        stricter = row.to_pass.untimed_waits or (has_events and not row.to_pass.every_event)
        return self.exploration.is_certain and not stricter

    def view(self, rule: Rule) -> View:
        return View(self.exploration, rule, self.assumptions, self.faults)

    @cached_property
    def undefined_condition(self) -> Condition | None:
        """A condition of the goal that has no value somewhere. One that an observer reads halts its step."""
        goal = self.inquiry.goal
        if goal.scope or goal.kind not in ("always", "never", "cover", "recovery", "probability"):
            return None
        halting = (condition for condition in goal.conditions if t.can_halt(condition.term))
        return next((one for one in halting if self.exploration.is_ever(one.term, UNDEFINED)), None)

    @property
    def is_vacuous(self) -> bool:
        if premise := PREMISES.get(self.inquiry.goal.kind):
            return not premise(self.inquiry, self.view(NEVER_HAPPENS))
        return not self.exploration.is_ever(self.inquiry.observed.engaged)

    @property
    def value(self) -> str:
        """The worst cost or chance, if all that it depends on was seen."""
        measure, verdict = MEASURES.get(self.inquiry.goal.kind), self.judgement.verdict
        exact = verdict is Verdict.PASS or (verdict is Verdict.FAIL and self.exploration.is_certain)
        return measure(self.inquiry, self.view(NEVER_HAPPENS)) if measure and exact else ""

    @property
    def modality(self) -> Literal["guaranteed", "potential"] | None:
        """Whether every run commits a safety failure. What follows it need not have been seen."""
        seek = partial(self._judge, ((LIVENESS, seek_avoidance),), self.exploration.space.expanded > 0)
        avoidance = if_affordable(seek, Judgement[Breach](Verdict.INCONCLUSIVE))
        if avoidance.verdict is Verdict.FAIL:
            return "potential"
        return (
            "guaranteed" if avoidance.verdict is Verdict.PASS and not self.exploration.start_halts else None
        )

    @property
    def has_modality(self) -> bool:
        """It rests on fairness, which is owed to each instance and may be met by any step."""
        return (
            self.exploration.has_every_step
            and not self.exploration.sorts
            and self.judgement.row is SAFETY
            and self.inquiry.observed.broken != t.FALSE
            and self.inquiry.goal.kind != "cover"
        )

    @property
    def fault_kinds(self) -> list[str]:
        """None on a quotient, where the fault of one instance stands for those of the others."""
        labels = [] if self.exploration.sorts else self.exploration.labels
        return sorted({label.step.fault for label in labels} - {""})

    def cut_sets(self) -> tuple[tuple[Faults, ...], int | None]:
        """The minimal sets of faults that let the goal fail, and up to which size they were sought.

        There are none if it fails without faults, and they are withheld if any set cannot be decided.
        """
        kinds, found = self.fault_kinds, list[Faults]()
        order = len(kinds)
        while (
            order > LEAST_CUT_SET_ORDER
            and sum(comb(len(kinds), n) for n in range(order + 1)) > MOST_FAULT_SETS
        ):
            order -= 1
        sets = [faults for size in range(order + 1) for faults in combinations(kinds, size)]
        known = self._tried_by_the_crew(sets)
        for faults in sets:
            if any(set(smaller) <= set(faults) for smaller in found):
                continue
            fails = known[faults] if faults in known else self.fails_under(faults)
            if fails is None or (fails and not faults):
                return (), None
            found += [faults] if fails else []
        return tuple(found), order

    def fails_under(self, faults: Faults) -> bool | None:
        """None if that cannot be decided."""
        if not (trial := replace(self, faults=frozenset(faults))).is_affordable:
            return None
        judgement = trial.judgement
        only_bounded = judgement.evidence is not None and judgement.evidence.at_bound
        undecided = judgement.verdict is Verdict.INCONCLUSIVE and not only_bounded
        return None if undecided or self.exploration.limits.out_of_time else judgement.verdict is Verdict.FAIL

    def _tried_by_the_crew(self, sets: list[Faults]) -> dict[Faults, bool]:
        """Each share repeats the search, which pays only for many sets on a plain space."""
        exploration, address = self.exploration, self.inquiry.address
        crew, is_plain = (
            exploration.limits.crew,
            exploration.space.stop is None and not exploration.reductions,
        )
        if not (crew and address and is_plain) or len(sets) < LEAST_SETS_TO_SHARE:
            return {}
        shares = [sets[first :: crew.size] for first in range(min(crew.size, len(sets)))]
        tried = spread(partial(_try_faults, address), shares, exploration.limits)
        return {faults: fails for share in tried for faults, fails in share.items() if fails is not None}


def _try_faults(address: Address, sets: list[Faults], limits: Limits) -> dict[Faults, bool | None]:
    chart, inquiry = address.machine.chart, address.inquiry()
    whole = Rounds(chart, inquiry.observed.system, limits, keep_edges=True).full()
    trial = Trial(inquiry, whole, tuple(chart.assumptions))
    return {faults: trial.fails_under(faults) for faults in sets}
