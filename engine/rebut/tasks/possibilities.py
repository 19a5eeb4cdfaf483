"""Findings about an invariant itself: whether any design fails it, and whether any keeps it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rebut.checking import CheckedDesign, check_design
from rebut.explore.limits import Limits
from rebut.graph.modules import ALWAYS
from rebut.graph.reasoning.questions import Rules, design_that, none_that
from rebut.graph.reasoning.searching import NoneWithin
from rebut.graph.rules import Rule
from rebut.plans.editing.preservation import VERBS, breach
from rebut.report.findings import Finding, worst_first
from rebut.report.reports import Report
from rebut.report.witnesses import Model
from rebut.report.wording import listing


class Possibilities:
    def __init__(self, rule: Rule, checked: CheckedDesign, scope: int, limits: Limits) -> None:
        self._rule, self._scope = rule, scope
        self._rules = Rules([rule], checked.rulebook, checked.graph, limits)

    def disproof(self, fails: bool) -> Finding | None:
        """That no design of any size fails it, or else that none keeps it."""
        return self._never(fails, "of any size") if none_that(fails, self._rules) else None

    def search(self, fails: bool) -> tuple[Finding, bool]:
        """What is known of a design that fails it, or else keeps it, and whether there is provably none."""
        result, name = design_that(fails, self._rules, self._scope), self._rule.id
        if isinstance(result, Model):
            code, verb = ("invariant.can_fail", "fail") if fails else ("invariant.can_hold", "hold")
            return self._finding(code, f"{name} can {verb}.", witness=result), False
        if disproof := self.disproof(fails):
            return disproof, True
        if isinstance(result, NoneWithin):
            fix = "If a larger one does, give it as an example, or raise `--scope`."
            return replace(self._never(fails, f"of {result}"), fix=fix), False
        message = f"Whether {name} can {'fail' if fails else 'hold'} is inconclusive: {result.reason}."
        return self._finding("invariant.inconclusive", message), False

    def _never(self, fails: bool, size: str) -> Finding:
        if fails:
            return self._finding("invariant.cannot_fail", f"No design {size} fails {self._rule.id}.")
        message = f"No design {size} gives {self._rule.id} something to check and passes."
        return self._finding("invariant.cannot_hold", message)

    def under_patches(self) -> Iterator[Finding]:
        name, harmless = self._rule.id, []
        for verb in VERBS:
            result = breach(verb, self._rules, self._scope)
            if isinstance(result, NoneWithin):
                harmless.append(f"`{verb}`")
            elif isinstance(result, Model):
                message = f"`{verb}` can break {name}. Only the re-check catches that."
                yield self._finding("invariant.breakable", message, witness=result)
            else:
                message = f"Whether `{verb}` can break {name} is inconclusive: {result.reason}."
                yield self._finding("invariant.inconclusive", message)
        if harmless:
            message = (
                f"{name} survives {listing(harmless)} of one declaration, with {NoneWithin(self._scope)}, "
                "references of one word, each scope in one block, and no `extends`."
            )
            yield self._finding("invariant.preserved", message)

    def _finding(self, code: str, message: str, **details: Any) -> Finding:
        location = str(self._rule.declaration.span)
        return Finding.of(code, message, invariant=self._rule.id, location=location, **details)


def check_and_explain(checked: CheckedDesign, limits: Limits, claim: str, scope: int) -> Report:
    """One claim. If it names an invariant, what is known of that in other designs is added, as findings."""
    report = check_design(checked, limits, claim=claim)
    rule = next((rule for rule in checked.rulebook.rules if rule.id == claim.strip()), None)
    if rule is None:
        return report
    possibilities = Possibilities(rule, checked, scope, limits)
    found = [possibilities.search(fails)[0] for fails in (True, False)]
    found += possibilities.under_patches() if rule.module == ALWAYS else ()
    return replace(report, findings=worst_first([*report.findings, *found]))
