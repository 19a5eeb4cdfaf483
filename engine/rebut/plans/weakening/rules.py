"""Modules that were dropped, and invariants that were removed, loosened or emptied."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeGuard

from rebut.checking import Examination
from rebut.graph.rules import Rule, Rulebook
from rebut.model import expressions as e
from rebut.model import structure as s
from rebut.model.spelling import spell
from rebut.plans.changes import Change
from rebut.plans.trees import Tree, rewritten, substituted
from rebut.plans.weakening.signs import Sign
from rebut.report.manifest import Level
from rebut.report.verdicts import Severity, Verdict

Demand = tuple[tuple[e.Expr, ...], e.Expr]
"""What one case of an invariant ranges over, and what must be true of each binding."""


def signs(change: Change) -> Iterator[Sign]:
    before, after = change.before.checked.rulebook, change.after.checked.rulebook
    used = {module.name for module in after.modules.shipped}
    for module in (one for one in before.modules.shipped if one.name not in used):
        yield Sign(f"use {module.name}", f"The module {module.name} is no longer used, nor its invariants.")
    own = [rule for rule in before.rules if not rule.is_shipped]
    if before.modules.own != after.modules.own:
        for rule in own:
            yield from _loosened(rule, before, after)
        yield from _forgiven(change)
    for rule in own:
        was, now = (version.claims.get(rule.id) for version in (change.before, change.after))
        if was and now and was.verdict is not Verdict.VACUOUS and now.verdict is Verdict.VACUOUS:
            yield Sign(rule.id, f"{rule.id} is now vacuous: it applies to nothing.")


def _loosened(old: Rule, before: Rulebook, after: Rulebook) -> Iterator[Sign]:
    known = {rule.id for rule in before.rules}
    new = next((rule for rule in after.rules if rule.id == old.id), None)
    span = new.declaration.span if new else None
    heirs = [one for one in after.rules if (one is new or one.id not in known) and _is_as_strict(one, old)]
    demands = [demand for heir in heirs for demand in _demands(heir, after)]
    if new and new not in heirs:
        yield Sign(old.id, f"{old.id} has a lower `severity` or `required` level.", span)
    elif not all(_is_implied(demand, demands) for demand in _demands(old, before)):
        how = "no longer demands all that it did, itself or through a relation" if new else "is gone"
        yield Sign(old.id, f"{old.id} {how}.", span)
    was, now = _attributes(before), _attributes(after)
    for key, declared in was.items():
        if declared.name in old.reads and (heir := now.get(key)):
            if heir.default != declared.default:
                yield Sign(
                    ".".join(key), f"{'.'.join(key)}, which {old.id} reads, has another default.", heir.span
                )
            if declared.assumed and not heir.assumed:
                yield Sign(".".join(key), f"{'.'.join(key)} is no longer marked `assumed`.", heir.span)


def _is_as_strict(new: Rule, old: Rule) -> bool:
    now, was = (Level(rule.declaration.required or Level.UNVERIFIED) for rule in (new, old))
    return now.is_at_least(was) and list(Severity).index(new.severity) <= list(Severity).index(old.severity)


def _attributes(rulebook: Rulebook) -> dict[tuple[str, str], s.AttributeDeclaration]:
    return {
        (one.sort, one.name): replace(one, default=_inlined(one.default, module.name, rulebook))
        for module in rulebook.modules.own
        for one in module.members
        if isinstance(one, s.AttributeDeclaration)
    }


def _demands(rule: Rule, rulebook: Rulebook) -> Iterator[Demand]:
    for case in rule.declaration.cases:
        formula, span = case.requirement, case.span
        for condition in filter(None, (clause.condition for clause in case.clauses)):
            formula = e.Binary("implies", condition, formula, span=span)
        numbered = {clause.name: e.Name(f"#{n}", span=span) for n, clause in enumerate(case.clauses)}
        demand = tuple(clause.source for clause in case.clauses), formula
        yield _inlined(substituted(demand, numbered), rule.module, rulebook)


def _inlined(tree: Tree, module: str, rulebook: Rulebook) -> Tree:
    """With the body of each of the design's own relations in place of its name."""
    nearest_last = sorted(rulebook.modules.own, key=lambda one: one.name == module)
    relations = {
        one.name: (holder.name, one)
        for holder in nearest_last
        for one in holder.members
        if isinstance(one, s.Relation)
    }

    def inline(node: e.Node) -> e.Node:
        if not isinstance(node, e.Call):
            return node
        # A relation may also be handed to a function, as in `leads(relation, a, b)`.
        arguments = tuple(
            e.Name(spell(body_of(one.text)), span=one.span) if is_relation(one) else one
            for one in node.arguments
        )
        if not is_relation(node.function):
            return replace(node, arguments=arguments)
        names = (parameter.name for parameter in relations[node.function.text][1].parameters)
        return substituted(body_of(node.function.text), dict(zip(names, arguments, strict=False)))

    def is_relation(expr: e.Expr) -> TypeGuard[e.Name]:
        return isinstance(expr, e.Name) and not expr.quoted and expr.text in relations

    def body_of(name: str) -> e.Expr:
        holder, relation = relations[name]
        return _inlined(relation.body, holder, rulebook)

    return rewritten(tree, inline)


def _is_implied(old: Demand, demands: list[Demand]) -> bool:
    if old in demands:
        return True
    from rebut.plans.weakening.logic import formula_entails

    return formula_entails([formula for sources, formula in demands if sources == old[0]], old[1])


def _forgiven(change: Change) -> Iterator[Sign]:
    """The evidence beside the argument: whatever the old rules find in the new graph, the new ones must."""
    after = change.after
    judged = Examination(
        after.checked.under_rules_of(change.before.checked), after.limits, after.examination.behaviour
    )
    found = {violation.key[1:-1] for violation in after.examination.graph.violations}
    for violation in judged.graph.violations:
        if not violation.rule.is_shipped and violation.key[1:-1] not in found:
            message = f"As it was, it would say: {violation.finding.message}"
            yield Sign(violation.rule.id, message, witness=violation.finding.witness)
