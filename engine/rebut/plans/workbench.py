"""Judges the drafts that one call makes of one base."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from rebut.explore.limits import Limits
from rebut.plans.changes import Change
from rebut.plans.editing.drafts import Draft
from rebut.plans.judging import Judgement
from rebut.plans.patches import Patch
from rebut.plans.versions import Key, Version
from rebut.report.refusals import Refusal


@dataclass(frozen=True)
class Workbench:
    """A draft that is only tried has `limits` of its own, if there are any."""

    base: Version
    patch: Patch
    limits: Limits | None = None

    def judge(self, result: Version) -> Judgement:
        return Judgement(Change(self.base, result), self.patch.fixes, self.patch.justifications)

    def faults(self, draft: Draft, rules: Collection[str]) -> Collection[Key] | None:
        """All that a draft answers for, or if only the violations of some `rules` are sought, those."""
        with suppress(Refusal):  # `fixes` may name what a later operation adds
            if version := self.version(draft):
                violations = {key for rule in rules for key in version.violations_of(rule)}
                return violations if rules else self.judge(version).findings
        return None

    def version(self, draft: Draft) -> Version | None:
        """None if the draft is no valid design, or time is up."""
        with suppress(Refusal):
            if not self.base.limits.out_of_time:
                return self.base.revised(draft.design(exact=False), draft.project, self.limits)
        return None
