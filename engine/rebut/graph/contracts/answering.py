"""What the prover found, in the words of a report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from rebut.graph.answers import HOLDS, Answer
from rebut.graph.contracts.goals import Fact, Goal, name_at
from rebut.graph.contracts.proving import Attempt, Prover
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.values import Value
from rebut.report.reports import Why
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Model
from rebut.report.wording import listing

MOST_PREMISES = 8


def consistency(prover: Prover, holder: Element) -> Answer:
    sites = (site for site in prover.agenda.sites.get(holder, ()) if site.facts)
    return _worst(_contradiction(prover.contradiction(site), holder) for site in sites)


def verdict_on(prover: Prover, goals: Iterable[Goal], explains: bool) -> Answer:
    """The goals all say the same, so that one proof speaks for them."""
    return _worst(answer_to(prover, goal, explains) for goal in goals)


def answer_to(prover: Prover, goal: Goal, explains: bool = False) -> Answer:
    attempt = prover.attempt(goal)
    if attempt.verdict is Verdict.FAIL:
        return _refutation(prover, goal, attempt)
    if attempt.verdict is Verdict.INCONCLUSIVE:
        return _undecided(f"whether {goal}", attempt, goal.clause.holder)
    if (answer := _contradiction(prover.contradiction(goal.site, goal.term), goal.owner)) is not HOLDS:
        return answer
    proof = prover.minimised(goal) if explains else attempt
    why = Why(goal=str(goal), clauses=tuple(map(str, proof.core)), minimal=proof.is_minimal or None)
    return replace(HOLDS, assumes=tuple(_trust(prover, goal)), why=why if explains else None)


def _worst(answers: Iterable[Answer]) -> Answer:
    return min(answers, key=lambda answer: list(Verdict).index(answer.verdict), default=HOLDS)


def _trust(prover: Prover, goal: Goal) -> Iterator[str]:
    for needed in prover.needed(goal):
        attempt = prover.attempt(needed)
        if attempt.verdict is not Verdict.PASS:
            yield f"{needed}, which is not proved"
        yield from (fact.trust for fact in attempt.core if fact.trust)


def _contradiction(attempt: Attempt, holder: Element) -> Answer:
    if attempt.verdict is Verdict.FAIL:
        return HOLDS
    if attempt.verdict is Verdict.INCONCLUSIVE:
        return _undecided(f"whether the clauses at {holder.id} can hold together", attempt, holder)
    written = sorted({f"`{fact.clause.text}` of {fact.clause.holder.id}" for fact in attempt.core})
    reason = f"No values meet {listing(written)}{' together' * (len(written) > 1)}, so anything would follow."
    return Answer(Verdict.VACUOUS, reason, missing="Correct one of these clauses, or a quantity's range.")


def _undecided(question: str, attempt: Attempt, holder: Element) -> Answer:
    reason = f"It is not known {question}: the search ended at {attempt.doubt}."
    return Answer(
        Verdict.INCONCLUSIVE,
        reason,
        missing=f"Give the quantities of {holder.id} smaller ranges, or multiply fewer of them.",
    )


def _refutation(prover: Prover, goal: Goal, attempt: Attempt) -> Answer:
    assert attempt.values is not None
    facts = _bearing_on(goal, attempt.premises)
    values = {}
    for term in (goal.term, *(fact.term for fact in facts)):
        for site, name in prover.agenda.quantities_read(term):
            values[name_at(goal.site, site, name)] = data_of(site.values[name], attempt.values)
    refutation = Answer(
        Verdict.FAIL,
        witness=Model(values=values),
        because=tuple(map(str, facts[:MOST_PREMISES])),
        span=(goal.clause.expr if goal.clause.holder is goal.owner else goal.owner).span,
    )
    if not attempt.circle:
        return replace(refutation, reason=_shortfall(goal) if goal.other.sort == "Contract" else "")
    reason = f"The reasoning is circular: {listing(map(str, attempt.circle), most=3)} only if this holds."
    missing = "A guarantee that does not rest on this assumption."
    if goal.owner.values.get("direction") == "provides":
        missing += " If it is what a caller counts on, it belongs in the port that consumes."
    return replace(refutation, reason=reason, missing=missing)


def data_of(quantity: Value, values: Mapping[t.Slot, int]) -> object:
    """A cell that no clause reads may hold anything."""
    slots = (cell for cell in quantity.cells if isinstance(cell, t.Slot))
    return ty.to_data(quantity.type, tuple(values.get(slot, slot.low) for slot in slots))


def _shortfall(goal: Goal) -> str:
    if goal.is_a_promise:
        return f"It guarantees less: {goal.text} does not follow."
    return f"It assumes more: {goal.other.id} does not ask for {goal.text}."


def _bearing_on(goal: Goal, premises: Iterable[Fact]) -> list[Fact]:
    """Those that share a quantity with it, or with one that does. The nearest come first."""
    rest = {fact: set(t.slots_read(fact.term)) for fact in premises}
    slots, found = set(t.slots_read(goal.term)), list[Fact]()
    while near := [fact for fact, read in rest.items() if not slots.isdisjoint(read)]:
        slots.update(*(rest.pop(fact) for fact in near))
        found += near
    return found
