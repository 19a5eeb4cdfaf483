"""The excuses that were added to a graph."""

from collections.abc import Iterator

from rebut.graph.elements import Element
from rebut.graph.vocabulary import ancestors
from rebut.plans.changes import Change
from rebut.plans.weakening.signs import Sign


def signs(change: Change) -> Iterator[Sign]:
    was = change.forebears
    graph = change.after.checked.graph
    for waiver in (one for one in graph.of_sort("Waiver") if one not in was):
        yield Sign(waiver.id, f"`{waiver.name}` is new.", waiver.span)
    yield from _newly_waived(change, was)
    for grant in (one for one in graph.of_sort("Grant") if one not in was):
        holder = grant.values["holder"]
        if (
            holder
            and any(one in was for one in (holder, *holder.all("nodes")))
            and not _had(holder, grant, was)
        ):
            yield Sign(grant.id, f"`{grant.name}` gives {holder.id} more than it had.", grant.span)
    yield from _moved_under_grants(change, was)
    known = set(change.before.examination.graph.opacity.blocks)
    for block in change.after.examination.graph.opacity.blocks:
        old, holder = (
            was.get(block),
            block if block.sort == "Route" else block.values["node"] or block.container,
        )
        if old not in known and holder in was:
            yield Sign(block.id, f"Part of what {holder.id} does is now opaque.", block.span)
        elif old and block.values.get("assumption") not in (None, old.values.get("assumption")):
            yield Sign(block.id, f"{block.id} now rests on `{block.values['assumption']}`.", block.span)
    for sort in ("Route", "Node"):
        for new in (one for one in graph.of_sort(sort) if one in was):
            yield from _excused(was[new].values, new)


def _newly_waived(change: Change, was: dict[Element, Element]) -> Iterator[Sign]:
    """A waiver covers all that stands in its subject, and so whatever is put there."""
    before, after = (
        [pair for outcome in version.examination.graph.outcomes for pair in outcome.waived]
        for version in (change.before, change.after)
    )
    known = {change.carried(violation.key) for violation, _ in before}
    for violation, waiver in after:
        if waiver in was and violation.key not in known:
            yield Sign(
                waiver.id, f"`{waiver.name}` now also hides this: {violation.finding.message}", waiver.span
            )


def _moved_under_grants(change: Change, was: dict[Element, Element]) -> Iterator[Sign]:
    for node in (one for one in change.after.checked.graph.of_sort("Node") if one in was):
        if was.get(node.values["parent"]) is was[node].values["parent"]:
            continue
        needs = {(one.values["kind"], one.values.get("target")) for one in node.all("effects")}
        for grant in (one for scope in ancestors(node) for one in scope.all("grants") if one in was):
            if (grant.values["kind"], grant.values.get("target")) in needs and not _had(node, grant, was):
                yield Sign(node.id, f"Moving {node.id} gives it `{grant.name}`.", node.span)


def _had(holder: Element, grant: Element, was: dict[Element, Element]) -> bool:
    """Whether the holder, or something around it, already had what this grants."""
    old = next((was[one] for one in holder.lineage() if one in was), None)
    holders = (old, *ancestors(old)) if old else ()
    target = grant.values.get("target")
    wanted = (None, was.get(target) if isinstance(target, Element) else target)
    wider = (one for outer in holders for one in outer.all("grants"))
    return any(
        one.values["kind"] == grant.values["kind"] and one.values.get("target") in wanted for one in wider
    )


def _excused(old: dict[str, object], new: Element) -> Iterator[Sign]:
    if new.values.get("reason") and not old.get("reason"):
        yield Sign(new.id, f"{new.id} now has a `reason` in place of a login.", new.span)
    if old.get("behaviour") and new.values.get("behaviour") != old["behaviour"]:
        yield Sign(new.id, f"{new.id} is no longer held to the machine {old['behaviour']}.", new.span)
    if old.get("source") and not new.values.get("source"):
        yield Sign(new.id, f"{new.id} is no longer tied to its code.", new.span)
