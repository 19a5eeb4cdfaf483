"""Clauses that were loosened or deleted, and other ways to make one easier to prove."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rebut.graph.contracts.answering import consistency, data_of
from rebut.graph.contracts.clauses import Clause, Reference, of_kind
from rebut.graph.contracts.facts import Fact
from rebut.graph.contracts.proving import Prover, entailment
from rebut.graph.contracts.sheets import Sheets, contracts_of
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.contracts import spell_stipulation
from rebut.model.programs import Memory
from rebut.model.values import Value
from rebut.plans.changes import Change
from rebut.plans.versions import Key
from rebut.plans.weakening.signs import Sign
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Model


def signs(change: Change) -> Iterator[Sign]:
    before, after = change.before.checked.graph.sheets, change.after.checked.graph.sheets
    if not (before and after):
        yield from _rewritten(change)
        return
    comparison = _Comparison(change, before, after)
    yield from comparison.signs()
    then, now = change.before.examination.graph.prover, change.after.examination.graph.prover
    if then and now:
        yield from _emptied(then, now)
        yield from _assumed_away(change, then, now, comparison.was_assumed)
        yield from _no_longer_proved(change, then, now)


def _rewritten(change: Change) -> Iterator[Sign]:
    """Where one side has no typed clauses, only the same words will do."""
    written = change.after.checked.graph.stipulations
    for old, stipulations in change.before.checked.graph.stipulations.items():
        new = change.counterparts.get(old)
        for one in (one for one in stipulations if not new or one not in written.get(new, ())):
            yield Sign(
                (new or old).id,
                f"`{spell_stipulation(one)}` is gone from {old.id}.",
                new.span if new else None,
            )


class _Comparison:
    """Each loss is told once: of the contract, rather than of all that inherit from it."""

    def __init__(self, change: Change, before: Sheets, after: Sheets) -> None:
        self._change, self._before, self._after = change, before, after
        self._told: set[object] = set()

    def signs(self) -> Iterator[Sign]:
        sorts = ("Contract", "Node", "Port", "Route")
        holders = (one for sort in sorts for one in self._before.graph.of_sort(sort))
        for old in sorted(holders, key=lambda one: len(contracts_of(one))):
            if new := self._change.counterparts.get(old):
                yield from self._narrowed(old, new)
                for was, now in zip(_demands(self._before, old), _demands(self._after, new), strict=True):
                    yield from self._loosened(was, now, new)
            else:
                for clause in self._before.own(old):
                    self._told.add(clause)
                    yield Sign(old.id, f"{old.id} is gone, with `{clause.kind} {clause.text}`.")

    def _narrowed(self, old: Element, new: Element) -> Iterator[Sign]:
        quantities = self._after.quantities(new)
        for was in self._before.quantities(old).values():
            now = quantities.get(self._name_now(was))
            if now and was not in self._told and not _has_every_value(now.value, was.value):
                self._told.add(was)
                yield Sign(new.id, f"`{now.name}` of {new.id} has lost some of its values.", new.span)

    def _loosened(self, was: Sequence[Clause], now: Sequence[Clause], holder: Element) -> Iterator[Sign]:
        table = _Table()
        premises = tuple(Fact(holder, clause, clause.over(table.value)) for clause in now)
        for clause in (one for one in was if one not in self._told):
            goal = self._carried(clause, table)
            attempt = entailment(premises, goal, self._change.after.limits)
            if attempt.verdict is not Verdict.PASS:
                self._told.add(clause)
                how = "no longer implies" if attempt.verdict is Verdict.FAIL else "is not shown to imply"
                message = f"What {holder.id} {clause.kind}s {how} `{clause.text}`."
                witness = table.model(goal, attempt.values) if attempt.values else None
                yield Sign(holder.id, message, holder.span, witness)

    def was_assumed(self, fact: Fact) -> bool:
        """Whether what its speaker assumed in the base asked as much of callers."""
        table, old = _Table(), self._change.forebears.get(fact.speaker)
        goal = fact.clause.over(table.value)
        assumed = of_kind("assume", self._before.in_force(old)) if old else ()
        premises = tuple(Fact(fact.speaker, clause, self._carried(clause, table)) for clause in assumed)
        return entailment(premises, goal, self._change.after.limits).verdict is Verdict.PASS

    def _carried(self, clause: Clause, table: "_Table") -> t.Term:
        """An old clause over the quantities as they are now, whose ranges may no longer make it true."""

        def value(old: Reference) -> Value:
            place = old.place and self._change.counterparts.get(old.place, old.place)
            carried, home = replace(old, name=self._name_now(old), place=place), self._home_now(old)
            if not old.is_total and home and (now := self._after.quantities(home).get(carried.name)):
                table.value(replace(carried, value=now.value))
            return table.value(carried)

        return clause.over(value)

    def _home_now(self, old: Reference) -> Element | None:
        return self._change.counterparts.get(old.home)

    def _name_now(self, old: Reference) -> str:
        """A quantity was renamed if it is the only one to have gone, and only one has come."""
        if not (home := self._home_now(old)):
            return old.name
        was, now = self._before.quantities(old.home), self._after.quantities(home)
        gone = [name for name, one in was.items() if name not in now and one.home is old.home]
        fresh = [name for name, one in now.items() if name not in was and one.home is home]
        return fresh[0] if gone == [old.name] and len(fresh) == 1 else old.name


def _demands(sheets: Sheets, holder: Element) -> list[list[Clause]]:
    """Groups of clauses, each of which must imply all that it did.

    A guarantee that was restated is still owed, and a port that consumes counts on those of its contract.
    """
    own = sheets.in_force(holder)
    inherited = [one for source in contracts_of(holder) for one in of_kind("guarantee", sheets.own(source))]
    if holder.sort == "Route":
        inherited = []
    if holder.values.get("direction") == "consumes":
        return [of_kind("assume", own), of_kind("guarantee", own), inherited]
    return [of_kind("assume", own), [*of_kind("guarantee", sheets.own(holder)), *inherited], []]


class _Table:
    """The quantities that two versions of some clauses share. Each has the type in which it is first read."""

    def __init__(self) -> None:
        self._memory = Memory()
        self._values: dict[str, Value] = {}

    def value(self, reference: Reference) -> Value:
        like = reference.value
        name = f"{reference.place.id}.{reference.text}" if reference.place else reference.text
        if name in self._values and not _is_comparable(self._values[name].type, like.type):
            name += " as it was"
        if name not in self._values:
            cells = tuple(self._memory.slot(name, *t.interval(cell)) for cell in like.cells)
            self._values[name] = Value(like.type, cells)
        found = self._values[name]
        return v.coerce(found, like.type) if isinstance(like.type, ty.Enum) else found

    def model(self, goal: t.Term, values: dict[t.Slot, int]) -> Model:
        read = {slot.variable: self._values[slot.variable] for slot in t.slots_read(goal)}
        return Model(values={name: data_of(value, values) for name, value in read.items()})


def _is_comparable(a: ty.Type, b: ty.Type) -> bool:
    if isinstance(a, ty.Enum) and isinstance(b, ty.Enum):
        return not set(a.names).isdisjoint(b.names)
    return a == b or (isinstance(a, ty.Int) and isinstance(b, ty.Int))


def _has_every_value(now: Value, was: Value) -> bool:
    if isinstance(now.type, ty.Enum) and isinstance(was.type, ty.Enum):
        return set(was.type.names) <= set(now.type.names)
    ends = zip(map(t.interval, now.cells), map(t.interval, was.cells), strict=False)
    return _is_comparable(now.type, was.type) and all(a <= c and d <= b for (a, b), (c, d) in ends)


def _emptied(then: Prover, now: Prover) -> Iterator[Sign]:
    known = {consistency(then, holder).reason for holder in then.agenda.sites}
    for holder in sorted(now.agenda.sites, key=lambda one: len(contracts_of(one))):
        answer = consistency(now, holder)
        if answer.verdict is Verdict.VACUOUS and answer.reason not in known:
            known.add(answer.reason)
            yield Sign(holder.id, answer.reason, holder.span)


def _assumed_away(
    change: Change, then: Prover, now: Prover, was_assumed: Callable[[Fact], bool]
) -> Iterator[Sign]:
    """A goal between two parties of the base, however it is now worded, that holds on more trust."""
    held = {change.carried(goal.key): then.attempt(goal).verdict.holds for goal in then.agenda.goals}
    all_held: dict[Key, bool] = {}
    for key, holds in held.items():
        all_held[key[:2]] = holds and all_held.get(key[:2], True)
    trusted = {then.agenda.shape(fact.term, change.id_now) for fact in then.agenda.facts() if fact.trust}
    fresh = {fact for fact in now.agenda.facts() if fact.trust and now.agenda.shape(fact.term) not in trusted}
    for goal in (one for one in now.agenda.goals if fresh and one.key[:2] in all_held):
        needed = now.needed(goal) if now.attempt(goal).verdict.holds else ()
        did_hold = held.get(goal.key, all_held[goal.key[:2]])
        for fact in (fact for one in needed for fact in now.minimised(one).core if fact in fresh):
            if not (did_hold and (fact.clause.kind != "assume" or was_assumed(fact))):
                holder = fact.clause.holder
                yield Sign(
                    holder.id, f"{goal} only because it is now trusted that {fact.trust}.", holder.span
                )


def _no_longer_proved(change: Change, then: Prover, now: Prover) -> Iterator[Sign]:
    """A budget that is still promised, beside a formula that was reworded until it no longer bears on it."""
    calling = {one.speaker for one in now.agenda.facts() if one.foreign or one.clause.is_a_formula}
    due = {(goal.owner.id, goal.clause.text) for goal in now.agenda.goals if goal.is_a_promise}
    was_due = {
        (change.id_now(one.owner.id), one.clause.text) for one in then.agenda.goals if one.is_a_promise
    }
    for fact in (
        one for one in now.agenda.facts() if one.clause.kind == "guarantee" and one.speaker in calling
    ):
        if (key := (fact.speaker.id, fact.clause.text)) in was_due and key not in due:
            due.add(key)
            yield Sign(key[0], f"That {fact} had to be proved, and is now taken on trust.", fact.speaker.span)
