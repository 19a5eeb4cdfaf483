"""Finds where a change makes a check easier, by comparing the two designs.

Each module holds one family of comparisons, and each comparison yields a `Sign` for what it finds.
"""

from collections.abc import Iterator

from rebut.plans.approval.receipts import SIGNERS, signers_of
from rebut.plans.changes import Change
from rebut.plans.weakening import attributes, elements, mappings, rules, wiring
from rebut.plans.weakening.signs import Sign
from rebut.report.findings import Finding, Missing

MOST_REASONS = 3


def weakenings(change: Change) -> list[Finding]:
    """One finding for each element, which is the first of its `elements`."""
    by_element: dict[str, list[Sign]] = {}
    for sign in _signs(change):
        by_element.setdefault(sign.element, []).append(sign)
    return [_finding(element, signs) for element, signs in by_element.items()]


def _signs(change: Change) -> Iterator[Sign]:
    if change.before.behaviour != change.after.behaviour:
        from rebut.plans.weakening import machines

        yield from machines.signs(change)
    for family in (rules, wiring, elements, attributes, mappings):
        yield from family.signs(change)
    if change.before.checked.graph.stipulations:
        from rebut.plans.weakening import contracts

        yield from contracts.signs(change)
    if any(version.checked.graph.of_sort("Field") for version in (change.before, change.after)):
        from rebut.plans.weakening import schemas

        yield from schemas.signs(change)
    then, now = change.base.checked.project, change.after.checked.project
    if then is not now and signers_of(then) not in (None, signers_of(now)):
        yield Sign(SIGNERS, "The list of those who may approve a weakening has changed.")


def _finding(element: str, signs: list[Sign]) -> Finding:
    messages = list(dict.fromkeys(sign.message for sign in signs))[:MOST_REASONS]
    return Finding.of(
        "patch.weakens",
        " ".join(messages),
        elements=(element,),
        location=next((str(sign.span) for sign in signs if sign.span), ""),
        witness=next((sign.witness for sign in signs if sign.witness), None),
        missing=(
            *(sign.remedy for sign in signs if sign.remedy),
            Missing(f"Undo this, or give `justifications` a reason for `{element}`."),
        ),
    )
