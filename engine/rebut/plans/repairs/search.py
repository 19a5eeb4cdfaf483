"""Tries candidate repairs on a draft, and keeps those that remove a finding and add nothing worse."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from rebut.checking import check_design
from rebut.plans.editing.drafts import Draft
from rebut.plans.judging import Judgement
from rebut.plans.versions import Key, Version
from rebut.plans.workbench import Workbench
from rebut.report.findings import Finding, Missing, Operation
from rebut.report.refusals import Refusal
from rebut.report.reports import Report

# The search is bounded by work rather than by the clock, so that its result is always the same.
MOST_TRIALS = 60
LEAST_TRIALS = 3
MOST_ELEMENT_VISITS = 15_000
MOST_STATE_VISITS = 12_000
MOST_GROWTH, LEAST_STATES = 8, 5_000  # of the searches of a repaired design
MOST_REPAIRS = 2
SECOND_OPINIONS = 2

_STUCK = ("machine.deadlock", "machine.trap", "machine.livelock")

Ops = tuple[Operation, ...]


class Mender:
    """`judgement` is of the design that `draft` holds."""

    def __init__(self, bench: Workbench, draft: Draft, judgement: Judgement) -> None:
        self._draft, self._judgement = draft, judgement
        self._after = judgement.change.after
        self._trials: dict[tuple[Ops, str], Judgement | None] = {}
        states = sum(machine.states for machine in self._after.examination.behaviour.machines)
        elements = len(self._after.checked.graph.elements)
        self._budget = min(max(MOST_ELEMENT_VISITS // (elements + 1), LEAST_TRIALS), MOST_TRIALS)
        self._states_left = MOST_STATE_VISITS
        limits = self._after.limits
        most_states = min(limits.max_states, max(states * MOST_GROWTH, LEAST_STATES))
        # Half of the time that is left, so that the reply is never late for the sake of a suggestion.
        deadline = limits.deadline and (limits.deadline + time.monotonic()) / 2
        self._limits = replace(limits, max_states=most_states, deadline=deadline)
        self._bench = replace(bench, limits=self._limits)

    def mended(self, findings: dict[Key, Finding]) -> dict[Key, Finding]:
        """The same findings, each with the repairs that were found. No operation in them is unchecked."""
        mended = {}
        for done, (key, finding) in enumerate(findings.items()):
            left = self._budget - len(self._trials)
            share = min(left, max(left // (len(findings) - done), 1))
            repairs = self._repairs(key, finding, len(self._trials) + share)
            offered = {one.ops for one in repairs}
            advice = [replace(one, ops=()) for one in finding.missing if one.ops not in offered]
            missing = sorted([*repairs, *advice], key=lambda one: bool(one.weakens))
            mended[key] = replace(finding, missing=tuple(missing))
        return mended

    def _repairs(self, key: Key, finding: Finding, last_trial: int) -> list[Missing]:
        """Once one is found that does not weaken, only a few more are tried."""
        found: dict[Ops, Missing] = {}
        for candidate in (
            self._candidates(finding) if last_trial > len(self._trials) and not self._is_spent else ()
        ):
            if repair := self._checked(key, candidate):
                found.setdefault(repair.ops, repair)
            if honest := sum(not one.weakens for one in found.values()):
                last_trial = min(
                    last_trial, len(self._trials) + (SECOND_OPINIONS if honest < MOST_REPAIRS else 0)
                )
            if len(self._trials) >= last_trial or self._is_spent:
                break
        return sorted(found.values(), key=lambda one: bool(one.weakens))[:MOST_REPAIRS]

    def _candidates(self, finding: Finding) -> Iterable[Missing]:
        yield from (one for one in finding.missing if one.ops)
        yield from self._after.examination.candidates(finding)
        if finding.code.startswith(("claim.", "machine.")):
            from rebut.plans.repairs import machines

            yield from machines.candidates(self._after, self._draft, finding)

    def _checked(self, key: Key, candidate: Missing, may_extend: bool = True) -> Missing | None:
        trial = self._trial(candidate.ops, key[1] if key[0].startswith("claim.") else "")
        if trial is None or key in trial.findings or key in trial.old_failures:
            return None
        added = (one for one in trial.findings if one not in self._judgement.findings)
        harms = [
            one for one in added if one[0] in _STUCK or (one in trial.blocking and one[0] != "patch.weakens")
        ]
        if harms:
            extended = _extended(candidate, trial, harms) if may_extend else None
            return self._checked(key, extended, may_extend=False) if extended else None
        weakens = set(trial.weakenings) - set(self._judgement.weakenings)
        return replace(candidate, weakens=bool(weakens) or None)

    def _trial(self, ops: Ops, claim: str) -> Judgement | None:
        if (ops, claim) not in self._trials:
            self._trials[ops, claim] = None
            with suppress(Refusal):
                version = self._bench.version(self._draft.history(ops)[-1])
                if version and (not claim or self._keeps(version, claim)):
                    self._trials[ops, claim] = self._bench.judge(version)
                    self._charge(version.examination.behaviour)
        return self._trials[ops, claim]

    def _keeps(self, version: Version, claim: str) -> bool:
        """Most candidates fail here, before the cost of comparing two designs."""
        report = check_design(version.checked, version.limits, claim=claim)
        self._charge(report)
        return report.verdict.holds

    def _charge(self, report: Report) -> None:
        self._states_left -= sum(machine.states for machine in report.machines)

    @property
    def _is_spent(self) -> bool:
        return self._limits.out_of_time or (self._states_left < 0 and len(self._trials) >= LEAST_TRIALS)


def _extended(candidate: Missing, trial: Judgement, harms: list[Key]) -> Missing | None:
    """With what the rules suggest for each violation that it brings, such as the binding of a new edge."""
    examination = trial.change.after.examination
    sequels = [next(examination.candidates(trial.findings[key]), None) for key in harms]
    if not all(sequels):
        return None
    steps = list(dict.fromkeys(filter(None, [candidate, *sequels])))
    requirement = " ".join(step.requirement for step in steps)
    return Missing(requirement, tuple(op for step in steps for op in step.ops))
