"""Modules that were dropped, and invariants that were removed, loosened or emptied."""

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from rebut.checking import Examination
from rebut.graph.modules import CONTRACTS
from rebut.graph.reasoning.reading import gist
from rebut.graph.rules import Rule, Rulebook
from rebut.graph.types import SORTS
from rebut.graph.vocabulary import Attribute
from rebut.model.structure import AttributeDeclaration
from rebut.plans.changes import Change
from rebut.plans.weakening.signs import Sign
from rebut.report.findings import Missing
from rebut.report.manifest import Level
from rebut.report.verdicts import Severity, Verdict
from rebut.report.witnesses import Model

if TYPE_CHECKING:
    from rebut.graph.reasoning.searching import Result


def signs(change: Change) -> Iterator[Sign]:
    before, after = change.before.checked.rulebook, change.after.checked.rulebook
    used = {CONTRACTS, *(module.name for module in after.modules.shipped)}  # each clause is compared
    for module in (one for one in before.modules.shipped if one.name not in used):
        yield Sign(f"use {module.name}", f"The module {module.name} is no longer used, nor its invariants.")
    own = [rule for rule in before.rules if not rule.is_shipped]
    if before.modules.own != after.modules.own:
        loosenings = {rule.id: _loosening(rule, change) for rule in own}
        for rule in own:
            yield from filter(None, [loosenings[rule.id], *_redefinitions(rule, change)])
        yield from _forgiven(change, {name for name, sign in loosenings.items() if not sign})
    for rule in own:
        was, now = (version.claims.get(rule.id) for version in (change.before, change.after))
        if was and now and was.verdict is not Verdict.VACUOUS and now.verdict is Verdict.VACUOUS:
            yield Sign(rule.id, f"{rule.id} is now vacuous: it applies to nothing.")


def _loosening(old: Rule, change: Change) -> Sign | None:
    before, after = change.before.checked.rulebook, change.after.checked.rulebook
    known = {rule.id for rule in before.rules}
    new = next((rule for rule in after.rules if rule.id == old.id), None)
    heirs = [one for one in after.rules if (one is new or one.id not in known) and _is_as_strict(one, old)]
    if new and new not in heirs:
        return Sign(old.id, f"{old.id} has a lower `severity` or `required` level.", new.declaration.span)
    graph, limits = change.after.checked.graph, change.after.limits
    kept = {gist(case.loops, case.requirement, graph) for heir in heirs for case in heir.cases}
    reworded = [case for case in old.cases if gist(case.loops, case.requirement, graph) not in kept]
    if not reworded:
        return None
    from rebut.graph.reasoning.questions import Rules, implies, loosening

    was, now = Rules([old], before, graph, limits), Rules(heirs, after, graph, limits)
    if all(implies(now, was, case) for case in reworded):
        return None
    return _unproved(new, loosening(was, now)) if new else Sign(old.id, f"{old.id} is gone.")


def _unproved(rule: Rule, found: "Result") -> Sign:
    """That no small design tells two rules apart is no proof, so it is reported too."""
    from rebut.graph.reasoning.searching import NoneWithin

    if isinstance(found, Model):
        message = f"{rule.id} no longer demands all that it did: it rejected this design, and now accepts it."
        return Sign(rule.id, message, rule.declaration.span, found)
    cause = f"no design of {found} shows otherwise" if isinstance(found, NoneWithin) else found.reason
    return Sign(
        rule.id,
        f"There is no proof that {rule.id} still demands all that it did; {cause}.",
        rule.declaration.span,
        remedy=Missing("To tighten it, keep its `for` and `require` lines, and add more after them."),
    )


def _redefinitions(old: Rule, change: Change) -> Iterator[Sign]:
    """The design's own attributes that a rule reads are part of what it means."""
    before, after = change.before.checked.rulebook, change.after.checked.rulebook

    def default(rulebook: Rulebook, attribute: Attribute) -> Hashable:
        term = rulebook.library.default(attribute)
        return term and gist((), term, change.after.checked.graph)

    for declared in _own_attributes(before):
        for sort in _sorts_of(declared) if declared.name in old.reads else ():
            was, now = (book.vocabulary.attributes[sort].get(declared.name) for book in (before, after))
            if not (was and now):
                continue
            heirs = (one for one in _own_attributes(after) if one.name == now.name and sort in _sorts_of(one))
            name, span = f"{declared.sort}.{declared.name}", next((one.span for one in heirs), None)
            if default(before, was) != default(after, now):
                yield Sign(name, f"{name}, which {old.id} reads, has another default.", span)
            if was.assumed and not now.assumed:
                yield Sign(name, f"{name} is no longer marked `assumed`.", span)


def _own_attributes(rulebook: Rulebook) -> list[AttributeDeclaration]:
    members = (one for module in rulebook.modules.own for one in module.members)
    return [one for one in members if isinstance(one, AttributeDeclaration)]


def _sorts_of(attribute: AttributeDeclaration) -> Sequence[str]:
    return SORTS if attribute.sort == "Element" else [attribute.sort]


def _is_as_strict(new: Rule, old: Rule) -> bool:
    now, was = (Level(rule.declaration.required or Level.UNVERIFIED) for rule in (new, old))
    return now.is_at_least(was) and list(Severity).index(new.severity) <= list(Severity).index(old.severity)


def _forgiven(change: Change, implied: set[str]) -> Iterator[Sign]:
    """The evidence beside the argument: whatever the old rules find in the new graph, the new ones must.

    A rule that is `implied` may have other `for` lines, so long as it still blames the innermost element.
    """
    after = change.after
    judged = Examination(
        after.checked.under_rules_of(change.before.checked), after.limits, after.examination.behaviour
    )
    keys = [violation.key for violation in after.examination.graph.violations]
    found, blamed = {key[1:-1] for key in keys}, {(key[0], name) for key in keys for name in key[1:-1]}
    for violation in judged.graph.violations:
        rule, bound = violation.rule, violation.key[1:-1]
        is_reworded = rule.id in implied and (rule.id, *bound[-1:]) in blamed
        if not rule.is_shipped and bound not in found and not is_reworded:
            message = f"As it was, it would say: {violation.finding.message}"
            yield Sign(rule.id, message, witness=violation.finding.witness)
