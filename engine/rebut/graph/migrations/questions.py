"""What the solver is asked about rows. Each public function is a function of formulas, by the same name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from rebut.graph.answers import HOLDS, Answer
from rebut.graph.elements import Element
from rebut.graph.migrations.databases import Database, Row
from rebut.graph.migrations.proofs import REFERENCE, Fault, RowProof
from rebut.graph.migrations.schemas import (
    TYPED,
    Column,
    Schema,
    Step,
    columns_read,
    equal,
    is_there,
    matches,
)
from rebut.graph.migrations.searching import Found, Wanted, search
from rebut.graph.migrations.witnesses import witness
from rebut.graph.terms import World
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.reports import Why
from rebut.report.verdicts import Verdict
from rebut.report.wording import listing
from rebut.solver.queries import Undecided, Unsatisfiable, minimal_core


def admits_rows(world: World, holder: Element) -> Answer:
    """Never a failure: contradictory checks are `vacuous`."""
    return _premise(world, holder.values[TYPED]) if TYPED in holder.values else HOLDS


def _consistency(world: World, schema: Schema) -> Answer:
    holder = schema.element
    found = search([schema], schema, lambda _: t.TRUE, world.limits.deadline)
    if found is None:
        reason = f"No row of {holder.id} can meet {_contradiction(schema, world.limits.deadline)}."
        return Answer(Verdict.VACUOUS, reason, missing="Correct the constraints, so that some row is valid.")
    return _undecided(holder, found) if isinstance(found, Undecided) else HOLDS


def _contradiction(schema: Schema, deadline: float | None) -> str:
    answer = minimal_core(list(schema.checks.values()), deadline)
    if not isinstance(answer, Unsatisfiable):
        return "all of its constraints"
    return listing(
        f"`{check.name}`" for position, check in enumerate(schema.checks) if position in answer.core
    )


def admits_none(world: World, field: Element) -> Answer:
    column: Column = field.values[TYPED]
    schema = column.schema

    def is_none(database: Database) -> Term:
        return t.negate(is_there(database.seeds[0].values[column.name]))

    if not any(column.name in columns_read(check) for check in schema.checks.values()):
        return HOLDS if field.values["optional"] else Answer(Verdict.FAIL)
    found = search([schema], schema, is_none, world.limits.deadline)
    if found is None:
        return Answer(Verdict.FAIL) if _premise(world, schema) == HOLDS else _premise(world, schema)
    return _undecided(field, found) if isinstance(found, Undecided) else HOLDS


def keeps_valid(world: World, migration: Element, element: Element) -> Answer:
    return Inquiry(world, migration.values[TYPED].up, element).validity()


def keeps_unique(world: World, migration: Element, element: Element) -> Answer:
    return Inquiry(world, migration.values[TYPED].up, element).uniqueness()


def keeps_reference(world: World, migration: Element, field: Element) -> Answer:
    return Inquiry(world, migration.values[TYPED].up, field).reference()


def keeps_value(world: World, migration: Element, field: Element) -> Answer:
    return Inquiry(world, migration.values[TYPED].up, field).sameness()


def rolls_back(world: World, migration: Element, field: Element) -> Answer:
    return Inquiry(world, migration.values[TYPED].up, field).restoration(migration.values[TYPED].down)


@dataclass(frozen=True)
class Inquiry:
    """Seeks rows that are valid before a step, and that afterwards break what the `subject` declares.

    A value that does not fit its column is that column's failure, and no other's.
    """

    world: World
    step: Step
    subject: Element

    def validity(self) -> Answer:
        step, subject = self.step, self.subject
        if subject in step.after.checks:
            check = step.after.checks[subject]
            names = columns_read(check)

            def breaks(database: Database) -> Term:
                (row,) = database.seeds
                return t.conjoin([self._fits(row, names), t.negate(row.after(step).term(check))])

            return self._refute("the check", names, breaks)
        if not self._column_in(step.after):
            return HOLDS if subject in step.after.keys else self._stray()
        own = [subject.name]
        answer = self._refute("the type of", own, lambda rows: t.negate(self._fits(rows.seeds[0], own)))
        if answer.witness and subject.name not in answer.witness.values["after"][step.before.store.id][0]:
            return replace(answer, reason="For this row it computes with `none`, or divides by zero.")
        return answer

    def uniqueness(self) -> Answer:
        if self.subject.container is not self.step.after.element:
            return self._stray()
        if not (names := self.step.after.keys.get(self.subject)):
            return HOLDS

        def clash(database: Database) -> Term:
            a, b = (row.after(self.step).values for row in database.seeds)
            fit = (self._fits(row, names) for row in database.seeds)
            return t.conjoin([*fit, *(matches(a[name], b[name]) for name in names)])

        return self._refute("the key", names, clash, [self.step.before] * 2)

    def reference(self) -> Answer:
        """Of a field of the new schema, or of another store."""
        step, column = self.step, self.subject.values[TYPED]
        is_own = column.schema is step.after
        if not column.target:
            return HOLDS
        if not is_own and (column.schema.store is step.before.store or not column.key_in(step.before)):
            return self._stray()
        is_safe = self._is_left_alone(column, step.source_of(column) if is_own else column)
        own, key = [column.name] * is_own, column.key_in(step.after)

        def dangles(database: Database) -> Term:
            if is_safe:
                return t.FALSE
            (row,) = database.seeds
            value = (row.after(step) if is_own else row).values[column.name]
            return t.conjoin([self._fits(row, own), is_there(value), self._lacks(database, column, value)])

        names = [*own, key.name] if key else own
        return self._refute(REFERENCE, names, dangles, None if is_own else [column.schema])

    def _is_left_alone(self, column: Column, source: Column | None) -> bool:
        """Whether it copies a reference to the same key, which needs no solver."""
        if not (source and source.target and column.target):
            return False
        if column.target.schema.store is self.step.before.store:
            key = self.step.source_of(column.key_in(self.step.after))
            return key is not None and key is source.key_in(self.step.before)
        return all(column.key_in(one) is source.key_in(one) for one in column.target.schema.history)

    def _lacks(self, database: Database, column: Column, value: Value) -> Term:
        """That after the step, no row has `value` as the key that `column` references."""
        if (other := database.key_for(column)) and other.schema is not self.step.before:
            return t.negate(database.holds(other, value))
        if not (key := column.key_in(self.step.after)):
            return t.TRUE

        def may_hold(row: Row) -> Term:
            has_it = matches(row.after(self.step).values[key.name], value)
            return t.conjoin([row.present, t.disjoin([t.negate(self._fits(row, [key.name])), has_it])])

        return t.negate(t.disjoin(map(may_hold, database.rows_of(self.step.before))))

    def sameness(self) -> Answer:
        if not (column := self._column_in(self.step.after)):
            return self._stray()
        if not (origin := column.origin):
            return HOLDS

        def differs(database: Database) -> Term:
            (row,) = database.seeds
            was, now = row.values[origin.name], row.after(self.step).values[column.name]
            return t.conjoin([self._fits(row, [column.name]), is_there(was), t.negate(equal(was, now))])

        return self._refute("the value of", [column.name], differs)

    def restoration(self, down: Step) -> Answer:
        name = self.subject.name
        if not self._column_in(self.step.before):
            return self._stray()
        if not (filling := down.fillings.get(name)):
            return Answer(Verdict.FAIL)

        def is_lost(database: Database) -> Term:
            (row,) = database.seeds
            new = row.after(self.step)
            restored = t.conjoin([new.term(filling.fits), equal(new.value(filling.value), row.values[name])])
            return t.conjoin([self._fits(row, filling.reads), t.negate(restored)])

        return self._refute("the rollback of", filling.reads, is_lost, down=down)

    def _column_in(self, schema: Schema) -> Column | None:
        return next((one for one in schema.columns.values() if one.element is self.subject), None)

    def _fits(self, row: Row, names: Iterable[str]) -> Term:
        return t.conjoin(row.term(self.step.fillings[name].fits) for name in names)

    def _stray(self) -> Answer:
        reason = f"{self.subject.id} is not what the migration from {self.step.before.element.id} must keep."
        return Answer(Verdict.INCONCLUSIVE, reason, missing="Ask this of the migration's own fields.")

    def _refute(
        self,
        aspect: str,
        names: Sequence[str],
        wanted: Wanted,
        seeds: Sequence[Schema] | None = None,
        down: Step | None = None,
    ) -> Answer:
        """`wanted` reads the new columns with these `names`."""
        world, step = self.world, self.step
        if unfilled := [name for name in names if name not in step.fillings]:
            reason = f"{self.subject.id} cannot be checked while {listing(unfilled)} has no value."
            return Answer(Verdict.INCONCLUSIVE, reason, missing=f"Add `up {unfilled[0]} = …`.")
        fault = Fault(aspect, names, wanted, seeds or [step.before], down)
        found = search(fault.seeds, step.before, wanted, world.limits.deadline)
        premise = _premise(world, step.before)
        if isinstance(found, Found):
            stages = {"after": step, "rolled_back": down} if down else {"after": step}
            answer = Answer(Verdict.FAIL, witness=witness(found, stages, _quoted(world)))
        else:
            answer = _undecided(self.subject, found) if found else premise
        proof = RowProof(world, step, self.subject, fault, found is None, premise.verdict)
        if world.limits.why and answer == HOLDS and proof.was_needed:
            answer = replace(answer, why=Why(goal=str(proof), clauses=tuple(proof.core(str, True).values())))
        return replace(answer, proofs=((proof, answer.verdict),))


def _premise(world: World, schema: Schema) -> Answer:
    """That no row breaks something says nothing unless there can be a row."""
    if (key := (_premise, schema)) not in world.answers:
        world.answers[key] = _consistency(world, schema)
    return world.answers[key]


def _undecided(element: Element, answer: Undecided) -> Answer:
    reason = f"The search for rows of {element.id} ended at {answer.reason}."
    missing = "Use ranges in place of `int`, and do not multiply or divide one field by another."
    return Answer(Verdict.INCONCLUSIVE, reason, missing=missing)


def _quoted(world: World) -> list[str]:
    stores = tuple(store.declaration for store in world.graph.of_sort("Store") if TYPED in store.values)
    return [node.text for node in e.walk(stores) if isinstance(node, e.Name) and node.quoted]
