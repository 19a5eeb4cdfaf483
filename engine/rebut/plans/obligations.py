"""What the code must make true once a change is approved, because the design merely says so."""

from collections.abc import Iterator

from rebut.graph.elements import Element
from rebut.model import declarations as d
from rebut.model import structure as s
from rebut.model.expressions import walk
from rebut.model.spelling import spell
from rebut.plans.bodies import Step, assigned, bodies, slice_of
from rebut.plans.changes import Change
from rebut.plans.trees import names_in
from rebut.report.patches import Obligation
from rebut.report.wording import listing

_PROMISED = ("auth", "role", "idempotency", "durability", "behaviour")
_DOINGS = ("Effect", "Subscription", "Edge", "Node")
_NO_PROMISE = (None, False, "public", "fire_and_forget")


def obligations(change: Change) -> tuple[Obligation, ...]:
    return tuple(
        dict.fromkeys(
            [*_of_machines(change), *_of_the_graph(change), *_guaranteed(change), *_given_up(change)]
        )
    )


def _of_machines(change: Change) -> Iterator[Obligation]:
    if not change.touched:
        return
    before, after = bodies(change.before.behaviour), bodies(change.after.behaviour)
    variables = [one for one in walk(change.after.behaviour) if isinstance(one, d.Variable)]
    ghosts = {one.name for one in variables if one.ghost}
    claimed = names_in(tuple(one for one in walk(change.before.behaviour) if isinstance(one, d.Claim)))
    for element, step in after.items():
        old = before.get(element)
        if step == old:
            continue
        written = assigned(step.body)
        guard = step.guard if isinstance(step, d.Transition) else None
        tested = [one.name for one in variables if one.name in names_in(guard)]
        if len(written) > 1 or (written and tested):
            test = f"Testing {listing(dict.fromkeys(tested))} and writing" if tested else "Writing"
            yield Obligation(element=element, requirement=f"{test} {listing(written)} is one transaction.")
        elif guard and guard != getattr(old, "guard", None):
            yield Obligation(element=element, requirement=f"It happens only when `{spell(guard)}`.")
        if skipped := [] if old else _recorded_by_twins(step, [*before.values(), *after.values()], ghosts):
            requirement = f"It must not do what the ghost {listing(skipped)} records, as its twin does."
            yield Obligation(element=element, requirement=requirement)
        for name in dict.fromkeys([*written, *assigned(old.body)]) if old else ():
            if old and name in claimed and slice_of(old.body, {name}) != slice_of(step.body, {name}):
                requirement = f"Its write to {name}, which a claim reads, was edited: the code must match."
                yield Obligation(element=element, requirement=requirement)


def _recorded_by_twins(step: Step, others: list[Step], ghosts: set[str]) -> list[str]:
    """The ghosts that it leaves alone, and that another transition from the same state updates."""
    if not isinstance(step, d.Transition):
        return []
    twins = (
        one
        for one in others
        if isinstance(one, d.Transition)
        and (set(one.sources) & set(step.sources) or not one.sources + step.sources)
        and one.triggers == step.triggers
    )
    return sorted({name for one in twins for name in assigned(one.body)} & ghosts - set(assigned(step.body)))


def _of_the_graph(change: Change) -> Iterator[Obligation]:
    was = change.forebears
    assumed = change.after.checked.rulebook.vocabulary.assumed
    for element in change.after.checked.graph.elements:
        old = was.get(element)
        if element.sort == "Migration" and (not old or old.declaration != element.declaration):
            yield Obligation(element=element.id, requirement="The code migrates every row just as this says.")
        if not element.declaration.members or (
            old and old.declaration.members is element.declaration.members
        ):
            continue
        for setting in _settings(element):
            is_promise = setting.name in assumed or setting.name in _PROMISED
            if (
                is_promise
                and setting not in _settings(old)
                and element.values[setting.name] not in _NO_PROMISE
            ):
                requirement = f"The code makes `{setting.name} = {spell(setting.value)}` true."
                yield Obligation(element=element.id, requirement=requirement)


def _guaranteed(change: Change) -> Iterator[Obligation]:
    before, after = change.before.checked.graph.sheets, change.after.checked.graph.sheets
    if not after:
        return
    was = change.forebears
    for holder in (one for sort in ("Node", "Port", "Route") for one in after.graph.of_sort(sort)):
        old = before.in_force(was[holder]) if before and holder in was else ()
        known = [(one.kind, one.expr, one.constants) for one in old]
        for clause in after.in_force(holder):
            if clause.kind == "guarantee" and (clause.kind, clause.expr, clause.constants) not in known:
                yield Obligation(element=holder.id, requirement=f"The code keeps `{spell(clause.expr)}`.")


def _given_up(change: Change) -> Iterator[Obligation]:
    """Leaving something out of the graph mends nothing while the code still has it."""
    pairs = change.counterparts
    for old in change.before.checked.graph.elements:
        new = pairs.get(old)
        if new is None:
            if old.sort in _DOINGS and (not old.container or old.container in pairs or old.sort == "Node"):
                yield Obligation(element=old.id, requirement="The code no longer does this.")
        elif old.sort == "Subscription" and old.values["topic"] != new.values["topic"]:
            yield Obligation(element=old.id, requirement="The code no longer does this.")
        elif lost := [
            one.id for one in old.all("depends") if pairs.get(one) not in (None, *new.all("depends"))
        ]:
            yield Obligation(element=new.id, requirement=f"The code no longer depends on {listing(lost)}.")


def _settings(element: Element | None) -> list[s.Setting]:
    return [one for one in element.declaration.members if isinstance(one, s.Setting)] if element else []
