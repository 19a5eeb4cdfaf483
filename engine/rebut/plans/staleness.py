"""The proofs that a change does not leave standing. Each has been tried again, with the result shown."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.graph.proofs import Proof, Renamed
from rebut.model import declarations as d
from rebut.model.expressions import Node
from rebut.plans.changes import Change
from rebut.plans.trees import rewritten
from rebut.plans.versions import Declarations, Version, declarations_of
from rebut.report.patches import ManifestChange
from rebut.report.verdicts import Verdict
from rebut.report.wording import listing


def stale_claims(change: Change) -> dict[str, str]:
    """An inductive invariant rests on its claim and its machine, but not on the machine's other claims."""
    base, stale = change.base, {}
    for machine in base.checked.machines.all:
        for claim in (one for one in machine.claims if one.element in base.claims):
            if base.claims[claim.element].inductive_invariant:
                was, now = (_premises(one, machine.name, claim.element) for one in (base, change.after))
                if was != now:
                    stale[claim.id] = f"its premises have changed: {machine.name}, or the claim itself"
    return stale


def _premises(version: Version, machine: str, claim: str) -> Declarations:
    def bears(one: d.Declaration) -> bool:
        return not isinstance(one, d.Claim) or claim.endswith(f".{one.name}")

    def pruned(node: Node) -> Node:
        if isinstance(node, d.Machine | d.System | d.State | d.Extension):
            return replace(node, members=tuple(filter(bears, node.members)))
        return node

    if machine not in version.checked.machines.names:
        return ()
    return rewritten(tuple(filter(bears, declarations_of(machine, version.behaviour))), pruned)


def stale_proofs(change: Change) -> Iterator[ManifestChange]:
    """Those about contracts and migrations."""
    heirs = {proof.key: (proof, verdict) for proof, verdict in change.after.examination.graph.proofs}
    for old, verdict in (one for one in change.base.examination.graph.proofs if one[0].was_needed):
        before = _standing(verdict)
        if not (heir := heirs.get(change.carried(old.key))):
            yield ManifestChange(id=str(old), before=before, stale="its own clause has changed or gone")
        elif cause := _cause(old, heir[0], change.id_now):
            yield ManifestChange(id=str(old), before=before, after=_standing(heir[1]), stale=cause)


def _standing(verdict: Verdict) -> str:
    return "proved" if verdict is Verdict.PASS else str(verdict)


def _cause(old: Proof, new: Proof, renamed: Renamed) -> str:
    if old.consistency != new.consistency:
        return "the consistency of its clauses has changed"
    if old.statement(renamed) != new.statement(str):
        return "its premises have changed: a constant, range or type in what it proves"
    usable = new.usable(str)

    def lost(minimal: bool) -> list[str]:
        return [words for meaning, words in old.core(renamed, minimal).items() if meaning not in usable]

    if not lost(minimal=False) or not (gone := lost(minimal=True)):
        return ""
    if edited := [words for words in gone if words not in usable.values()]:
        return f"its core has changed: {listing(edited, most=3)}"
    return f"its premises have changed, under which {listing(gone, most=3)}"
