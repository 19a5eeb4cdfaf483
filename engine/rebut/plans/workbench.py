"""Judges the drafts that one call makes of one base."""

from dataclasses import dataclass

from rebut.plans.changes import Change
from rebut.plans.editing.drafts import Draft
from rebut.plans.judging import Judgement
from rebut.plans.patches import Patch
from rebut.plans.versions import Version
from rebut.report.refusals import Refusal


@dataclass(frozen=True)
class Workbench:
    base: Version
    patch: Patch

    def judge(self, result: Version) -> Judgement:
        return Judgement(Change(self.base, result), self.patch.fixes, self.patch.justifications)

    def attempt(self, draft: Draft) -> Judgement | None:
        """None if the draft is not a valid design, or there is no time left."""
        if self.base.limits.out_of_time:
            return None
        try:
            return self.judge(self.base.revised(draft.design(exact=False), draft.project))
        except Refusal:
            return None
