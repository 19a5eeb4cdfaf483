"""The proofs that a change does not leave standing. Each has been tried again, with the result shown."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from rebut.model import declarations as d
from rebut.model.expressions import Node
from rebut.plans.changes import Change
from rebut.plans.trees import rewritten
from rebut.plans.versions import Declarations, Version, declarations_of
from rebut.report.patches import ManifestChange
from rebut.report.verdicts import Verdict
from rebut.report.wording import listing

if TYPE_CHECKING:
    from rebut.graph.contracts.facts import Fact, Goal
    from rebut.graph.contracts.proving import Prover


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


def stale_goals(change: Change) -> Iterator[ManifestChange]:
    then, now = change.base.examination.graph.prover, change.after.examination.graph.prover
    if not then:
        return
    heirs = {goal.key: goal for goal in now.agenda.goals} if now else {}
    for old in (one for one in then.agenda.goals if then.attempt(one).verdict.holds):
        before = _standing(then, old)
        if not now or not (new := heirs.get(change.carried(old.key))):
            yield ManifestChange(id=str(old), before=before, stale="its own clause has changed or gone")
        elif cause := _cause(then, old, now, new):
            yield ManifestChange(id=str(old), before=before, after=_standing(now, new), stale=cause)


def _standing(prover: "Prover", goal: "Goal") -> str:
    from rebut.graph.contracts.answering import answer_to

    verdict = answer_to(prover, goal).verdict
    return "proved" if verdict is Verdict.PASS else str(verdict)


def _cause(then: "Prover", old: "Goal", now: "Prover", new: "Goal") -> str:
    if then.contradiction(old.site, old.term).verdict is not now.contradiction(new.site, new.term).verdict:
        return "the consistency of its clauses has changed"
    if then.agenda.shape(old.term) != now.agenda.shape(new.term):
        return "its premises have changed: a constant or a range in its own clause"
    usable = now.attempt(new).premises
    standing = {_grounds(now, fact) for fact in usable}

    def lost(core: Iterable["Fact"]) -> list["Fact"]:
        return [fact for fact in core if _grounds(then, fact) not in standing]

    if not lost(then.attempt(old).core) or not (gone := lost(then.minimised(old).core)):
        return ""
    if edited := [str(fact) for fact in gone if str(fact) not in map(str, usable)]:
        return f"its core has changed: {listing(edited, most=3)}"
    return f"its premises have changed, under which {listing(map(str, gone), most=3)}"


def _grounds(prover: "Prover", fact: "Fact") -> object:
    """What a fact says, with its ranges and constants, and all that it is conditional on."""
    needs = frozenset((prover.agenda.shape(one.term), prover.attempt(one).verdict) for one in fact.needs)
    return prover.agenda.shape(fact.term), fact.trust, needs
