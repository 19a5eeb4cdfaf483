"""Tries candidate repairs on a draft, and keeps those that remove a finding and add nothing worse."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rebut.plans.editing.drafts import Draft
from rebut.plans.judging import Judgement
from rebut.plans.versions import Key
from rebut.plans.workbench import Workbench
from rebut.report.findings import Finding, Missing, Operation
from rebut.report.refusals import Refusal

# The search is bounded by work rather than by the clock, so that its result is always the same.
MOST_TRIALS = 120
LEAST_TRIALS = 1
MOST_ELEMENT_VISITS = 20_000
MOST_STATE_VISITS = 200_000
MOST_REPAIRS = 2

Ops = tuple[Operation, ...]


class Mender:
    """`judgement` is of the design that `draft` holds."""

    def __init__(self, bench: Workbench, draft: Draft, judgement: Judgement) -> None:
        self._bench, self._draft, self._judgement = bench, draft, judgement
        self._after = judgement.change.after
        self._trials: dict[Ops, Judgement | None] = {}
        states = sum(machine.states for machine in self._after.examination.behaviour.machines)
        elements = len(self._after.checked.graph.elements)
        affordable = min(MOST_ELEMENT_VISITS // (elements + 1), MOST_STATE_VISITS // (states + 1))
        self._budget = min(max(affordable, LEAST_TRIALS), MOST_TRIALS)

    def mended(self, findings: dict[Key, Finding]) -> dict[Key, Finding]:
        """The same findings, each with the repairs that were found. No operation in them is unchecked."""
        mended = {}
        for done, (key, finding) in enumerate(findings.items()):
            left = self._budget - len(self._trials)
            share = min(left, max(left // (len(findings) - done), 1))
            repairs = self._repairs(key, finding, len(self._trials) + share)
            offered = {one.ops for one in repairs}
            advice = [replace(one, ops=()) for one in finding.missing if one.ops not in offered]
            honest, weakening = (
                [one for one in repairs if bool(one.weakens) is weak] for weak in (False, True)
            )
            mended[key] = replace(finding, missing=(*honest, *weakening, *advice))
        return mended

    def _repairs(self, key: Key, finding: Finding, last_trial: int) -> list[Missing]:
        found: list[Missing] = []
        for candidate in self._candidates(finding) if last_trial > len(self._trials) else ():
            if self._after.limits.out_of_time:
                break
            is_known = candidate.ops in self._trials
            if (is_known or len(self._trials) < last_trial) and all(
                candidate.ops != one.ops for one in found
            ):
                found += self._checked(key, candidate)
            if sum(not one.weakens for one in found) == MOST_REPAIRS or len(self._trials) >= last_trial:
                break
        return sorted(found, key=lambda one: bool(one.weakens))[:MOST_REPAIRS]

    def _candidates(self, finding: Finding) -> Iterable[Missing]:
        yield from (one for one in finding.missing if one.ops)
        yield from self._after.examination.candidates(finding)

    def _checked(self, key: Key, candidate: Missing) -> Iterator[Missing]:
        if candidate.ops not in self._trials:
            self._trials[candidate.ops] = self._attempt(candidate.ops)
        trial, current = self._trials[candidate.ops], self._judgement
        if trial is None or key in trial.findings or key in trial.old_failures:
            return
        added = {one for one in trial.findings if one not in current.findings}
        weakens = candidate.weakens or any(one[0] == "patch.weakens" for one in added)
        if not any(
            one in trial.blocking or one[0] == "machine.deadlock"
            for one in added
            if one[0] != "patch.weakens"
        ):
            yield replace(candidate, weakens=weakens or None)

    def _attempt(self, ops: Ops) -> Judgement | None:
        try:
            return self._bench.attempt(self._draft.history(ops)[-1])
        except Refusal:
            return None
