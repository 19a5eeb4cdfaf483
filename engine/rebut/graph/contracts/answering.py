"""What the prover found, in the words of a report."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from rebut.graph.answers import HOLDS, Answer
from rebut.graph.contracts.facts import Fact, Goal, name_at, party
from rebut.graph.contracts.proofs import GoalProof
from rebut.graph.contracts.proving import Attempt, Prover
from rebut.graph.contracts.ranges import Overrun
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.values import Value
from rebut.report.reports import Why
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Model
from rebut.report.wording import listing
from rebut.solver.queries import Undecided

MOST_PREMISES = 8


def consistency(prover: Prover, holder: Element) -> Answer:
    sites = (site for site in prover.agenda.sites.get(holder, ()) if site.facts)
    return _worst(_contradiction(prover.contradiction(site), holder) for site in sites)


def verdict_on(prover: Prover, goals: Iterable[Goal], explains: bool) -> Answer:
    """The goals all say the same, so that one proof speaks for them."""
    answers = {goal: _answer_to(prover, goal, explains) for goal in goals}
    proofs = tuple((GoalProof(prover, goal), answer.verdict) for goal, answer in answers.items())
    return replace(_worst(answers.values()), proofs=proofs)


def _answer_to(prover: Prover, goal: Goal, explains: bool) -> Answer:
    attempt = prover.attempt(goal)
    if attempt.verdict is Verdict.FAIL:
        return _refutation(prover, goal, attempt)
    if attempt.verdict is Verdict.INCONCLUSIVE:
        return _undecided(f"whether {goal}", attempt.doubt, goal.clause.holder)
    if (answer := _contradiction(prover.contradiction(goal.site, goal.term), goal.owner)) is not HOLDS:
        return answer
    if isinstance(clamps := prover.clamps_under(goal), Undecided):
        return _undecided(f"whether {goal} past the end of a range", clamps.reason, goal.clause.holder)
    if clamps:
        return _clamped(prover, goal, clamps[0])
    return replace(HOLDS, assumes=tuple(_trust(prover, goal)), why=_why(prover, goal) if explains else None)


def _why(prover: Prover, goal: Goal) -> Why:
    proof = prover.minimised(goal)
    slots, are_minimal = prover.ranges_under(goal, proof)
    clauses = dict.fromkeys([*map(str, proof.core), *(_range(prover, slot) for slot in slots)])
    return Why(goal=str(goal), clauses=tuple(clauses), minimal=(proof.is_minimal and are_minimal) or None)


def _range(prover: Prover, slot: t.Slot) -> str:
    ((site, name),) = prover.agenda.quantities_read(slot)
    type_ = prover.agenda.number_type(slot) or ty.Int()
    return (
        f"`{name}` of {site.name} is declared {ty.show(type_, (slot.low,))}..{ty.show(type_, (slot.high,))}"
    )


def _clamped(prover: Prover, goal: Goal, overrun: Overrun) -> Answer:
    reason = f"{goal} only because {_range(prover, overrun.slot)}, though {overrun.fact}, which allows more."
    missing = f"Widen the range of `{overrun.slot.variable}` to hold all that its guarantee allows."
    return Answer(Verdict.VACUOUS, reason, missing=missing)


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
        return _undecided(f"whether the clauses at {holder.id} can hold together", attempt.doubt, holder)
    written = sorted({f"`{fact.clause.text}` of {fact.clause.holder.id}" for fact in attempt.core})
    reason = f"No values meet {listing(written)}{' together' * (len(written) > 1)}, so anything would follow."
    return Answer(Verdict.VACUOUS, reason, missing="Correct one of these clauses, or a quantity's range.")


def _undecided(question: str, doubt: str, holder: Element) -> Answer:
    reason = f"It is not known {question}: the search ended at {doubt}."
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
    if usurpation := next(_usurpations(prover, goal, facts), None):
        refutation = replace(refutation, missing=usurpation)
    if goal.is_a_promise and goal.other is goal.owner:
        missing = "Guarantees that add up to it. If it is enforced, as by a timeout, fold it in with `min`."
        return replace(
            refutation, reason="That is its own guarantee, which its others could break.", missing=missing
        )
    if not attempt.circle:
        return replace(refutation, reason=_shortfall(goal) if goal.other.sort == "Contract" else "")
    reason = f"The reasoning is circular: {listing(map(str, attempt.circle), most=3)} only if this holds."
    missing = "A guarantee that does not rest on this assumption."
    if goal.owner.values.get("direction") == "provides":
        missing += " If it is what a caller counts on, it belongs in the port that consumes."
    elif any(party(fact.speaker) is party(goal.owner) for fact in attempt.circle):
        missing += " If the node itself sets the quantity, make it a `var` of the node."
    return replace(refutation, reason=reason, missing=missing)


def _usurpations(prover: Prover, goal: Goal, used: list[Fact]) -> Iterator[str]:
    slots = set(t.slots_read(t.And((goal.term, *(fact.term for fact in used)))))
    for fact in prover.agenda.facts_near(goal.site, goal.term):
        if (provider := prover.agenda.usurped(fact, goal)) and not slots.isdisjoint(t.slots_read(fact.term)):
            yield f"A stronger guarantee in {provider}. That {fact} cannot bind it."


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
