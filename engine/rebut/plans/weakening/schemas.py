"""Schemas that changed behind their migrations' backs, constraints that were loosened, and lost rollbacks.

Rows that exist were written under the base's schemas, so each of those must stay in its store's history.
"""

from collections.abc import Callable, Iterator

from rebut.graph.answers import Answer
from rebut.graph.elements import Element
from rebut.graph.migrations.equivalence import same_checks, same_effect
from rebut.graph.migrations.questions import Inquiry
from rebut.graph.migrations.schemas import TYPED, Migration, Schema
from rebut.graph.terms import World
from rebut.model.schemas import Fill, Version
from rebut.model.structure_spelling import spell_block
from rebut.plans.changes import Change
from rebut.plans.weakening.signs import Sign
from rebut.report.findings import Missing, Operation
from rebut.report.verdicts import Severity, Verdict
from rebut.report.witnesses import Model
from rebut.report.wording import listing

Meaning = dict[object, str]
"""Each thing that a schema says, however it is written, with the name of what says it."""


def signs(change: Change) -> Iterator[Sign]:
    for old in (one for one in change.before.checked.graph.of_sort("Store") if TYPED in one.values):
        new = change.counterparts.get(old)
        if new and TYPED in new.values:
            yield from _changed(change, old.values[TYPED].history, new.values[TYPED].history)
        else:
            yield Sign((new or old).id, f"The schema of {old.id} is gone, with no migration of its rows.")
    yield from _of_migrations(change)


def _changed(change: Change, old: list[Schema], new: list[Schema]) -> Iterator[Sign]:
    store, start = new[-1].store, 0
    is_past = False  # whether a migration may have taken rows to the schema that is sought
    for schema in old:
        kept = next((n for n in range(start, len(new)) if _is_kept(change, schema, new[n])), None)
        if kept is not None:
            if is_past and kept > start:
                inserted = new[start].element
                message = f"The {inserted.name} of {store.id} comes before one that rows already have."
                yield Sign(store.id, message, inserted.span)
            start = kept if schema.is_latest else kept + 1
        elif schema.is_latest:
            was, now = _meaning(schema, change.counterparts.get), _meaning(new[-1], _itself)
            yield _unmigrated(schema, new[-1], _differences(was, now))
        else:
            message = f"The {schema.element.name} of {store.id} was rewritten or removed."
            yield Sign(store.id, message, store.span)
        is_past = kept is not None and _may_have_run(change, schema)
    world = World(change.after.checked.graph, change.after.limits)
    for schema in new[start:]:
        if migration := schema.element.values.get("migration"):
            yield from _loosened(world, migration.values[TYPED])


def _is_kept(change: Change, old: Schema, new: Schema) -> bool:
    differences = _meaning(old, change.counterparts.get).keys() ^ _meaning(new, _itself).keys()
    checks = {one.portable(check) for one in (old, new) for check in one.checks.values()}
    return not differences or (differences <= checks and same_checks(old, new, change.after.limits.deadline))


def _itself(store: Element) -> Element:
    return store


def _may_have_run(change: Change, schema: Schema) -> bool:
    """Whether the base had a migration from it, and one that did not fail."""
    migration = schema.element.values.get("migration")
    violations = change.before.examination.graph.violations
    errors = (one for one in violations if one.rule.severity is Severity.ERROR)
    return migration is not None and not any(migration in one.elements for one in errors)


def _meaning(schema: Schema, now: Callable[[Element], Element | None]) -> Meaning:
    """Constants and named types are worked out, so editing one changes every schema that uses it."""
    meaning: Meaning = {(name, column.value.type): name for name, column in schema.columns.items()}
    meaning |= {schema.portable(check): element.name for element, check in schema.checks.items()}
    meaning |= {frozenset(names): element.name for element, names in schema.keys.items()}
    for name, column in schema.columns.items():
        if column.target:
            meaning[name, now(column.target.schema.store), column.target.name] = name
    return meaning


def _differences(was: Meaning, now: Meaning) -> list[str]:
    return list(dict.fromkeys(name for key, name in (was | now).items() if (key in was) != (key in now)))


def _unmigrated(old: Schema, new: Schema, differences: list[str]) -> Sign:
    store = new.store
    number = (
        max((one.number for one in old.store.declaration.members if isinstance(one, Version)), default=0) + 1
    )
    fields = (*old.element.all("fields"), *old.element.all("constraints"))
    version = f"version {number}{spell_block(tuple(one.declaration for one in fields))}"
    where = f", in {listing((f'`{name}`' for name in differences), most=4)}," if differences else ""
    return Sign(
        store.id,
        f"The schema of {store.id} changed{where} and no version keeps the one that its rows have.",
        store.span,
        remedy=Missing(
            f"Keep the base's fields of {store.id} as `version {number}`, and add `migration from {number}`.",
            (Operation("add", store.id, f"{version}\nmigration from {number}"),),
        ),
    )


def _loosened(world: World, migration: Migration) -> Iterator[Sign]:
    store = migration.up.after.store
    for demand, answer in (*_old_demands(world, migration), *_conversions(world, migration)):
        if answer.verdict in (Verdict.FAIL, Verdict.INCONCLUSIVE):
            how = "no longer keeps" if answer.verdict is Verdict.FAIL else "may no longer keep"
            yield Sign(store.id, f"{store.id} {how} {demand}.", store.span, _first_stage(answer))


def _old_demands(world: World, migration: Migration) -> Iterator[tuple[str, Answer]]:
    """Whether every row that is valid afterwards would have been valid before."""
    step = migration.reverse
    for constraint in step.after.element.all("constraints"):
        inquiry = Inquiry(world, step, constraint)
        answer = inquiry.uniqueness() if constraint.values["unique"] else inquiry.validity()
        yield f"the constraint `{constraint.name}`", answer
    for field in (one for one in step.after.element.all("fields") if one.name in step.fillings):
        inquiry = Inquiry(world, step, field)
        yield f"the type of `{field.name}`", inquiry.validity()
        yield f"the uniqueness of `{field.name}`", inquiry.uniqueness()
        yield f"the reference of `{field.name}`", inquiry.reference()


def _conversions(world: World, migration: Migration) -> Iterator[tuple[str, Answer]]:
    """A field that takes another's place is read through `down`, which could round new values off to old."""
    up, step = migration.up, migration.reverse
    replaced = (name for name, column in up.before.columns.items() if not column.heir)
    read = {source for name in replaced if name in step.fillings for source in step.fillings[name].reads}
    for name, column in up.after.columns.items():
        if name in read and name in up.fillings and not column.origin:
            answer = Inquiry(world, step, column.element).restoration(up)
            yield f"`{name}` to the values that old rows give it", answer


def _first_stage(answer: Answer) -> Model | None:
    """The rows that the new schema accepts."""
    return answer.witness and Model(values={"after": answer.witness.values["before"]})


def _of_migrations(change: Change) -> Iterator[Sign]:
    """One that the base had may have run. It may be edited freely only if it was failing."""
    for new in change.after.checked.graph.of_sort("Migration"):
        old = change.forebears.get(new)
        is_edited = bool(old and _is_edited(old, new, change.after.limits.deadline))
        if old and is_edited and _may_have_run(change, old.values[TYPED].up.before):
            yield Sign(
                new.id, f"{new.id} was rewritten, which does nothing to rows it has migrated.", new.span
            )
        was_declared = old and old.values.get("irreversible") and not is_edited
        if (reason := new.values.get("irreversible")) and not was_declared:
            yield Sign(new.id, f"{new.id} cannot be undone: {reason}", new.span)


def _is_edited(old: Element, new: Element, deadline: float | None) -> bool:
    was, now = old.values[TYPED].up, new.values[TYPED].up
    return _lines(old) != _lines(new) and not same_effect(was, now, deadline)


def _lines(migration: Element) -> dict[Fill, object]:
    """With what each means, which a `const` can change behind the same words."""
    step = migration.values[TYPED].up
    lines = (one for one in migration.declaration.members if isinstance(one, Fill) and one.direction == "up")
    return {one: tuple(map(step.before.portable, step.fillings[one.field].given.cells)) for one in lines}
