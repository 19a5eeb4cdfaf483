"""What a rule can ask about clauses. Nothing heavy is imported for a design that has none."""

from typing import TYPE_CHECKING

from rebut.graph.answers import HOLDS, Answer
from rebut.graph.elements import Element, Set
from rebut.graph.terms import World
from rebut.report.verdicts import Verdict

if TYPE_CHECKING:
    from rebut.graph.contracts.proving import Prover

_UNREAD = Answer(Verdict.INCONCLUSIVE, "No clause is checked until every name means one element.")


def prover_of(world: World) -> "Prover | None":
    if world.prover is None and world.graph.sheets:
        from rebut.graph.contracts.proving import Prover

        world.prover = Prover(world.graph.sheets, world.limits)
    return world.prover


def clause_holders(world: World) -> Set:
    if not (prover := prover_of(world)):
        return dict.fromkeys(world.graph.stipulations)
    stating = (one for one, sites in prover.agenda.sites.items() if any(site.facts for site in sites))
    found = {*stating, *prover.goals}
    return dict.fromkeys(sorted(found, key=lambda one: (one.sort != "Contract", one.id)))


def clause_parties(world: World, owner: Element) -> Set:
    prover = prover_of(world)
    return dict.fromkeys(prover.goals.get(owner, ()) if prover else ())


def clauses_due(world: World, owner: Element, other: Element) -> Set:
    prover = prover_of(world)
    return dict.fromkeys(prover.goals.get(owner, {}).get(other, ()) if prover else ())


def clause_follows(world: World, owner: Element, other: Element, clause: str) -> Answer:
    prover = prover_of(world)
    if not prover or not (goals := prover.goals.get(owner, {}).get(other, {}).get(clause)):
        return Answer(Verdict.FAIL, f"No such clause is due between {owner.id} and {other.id}.")
    from rebut.graph.contracts.answering import verdict_on

    return verdict_on(prover, goals, world.limits.why)


def clauses_agree(world: World, holder: Element) -> Answer:
    if not (prover := prover_of(world)):
        return _UNREAD if world.graph.stipulations else HOLDS
    from rebut.graph.contracts.answering import consistency

    return consistency(prover, holder)
