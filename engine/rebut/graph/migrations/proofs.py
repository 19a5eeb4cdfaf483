"""What it rests on that a migration breaks nothing, for `--why` and for a plan's stale proofs."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rebut.graph.elements import Element
from rebut.graph.migrations.databases import Source
from rebut.graph.migrations.schemas import TYPED, Column, Schema, Step, columns_read
from rebut.graph.migrations.searching import Wanted, is_trivial, needed, sources
from rebut.graph.proofs import Grounds, Renamed
from rebut.graph.terms import World
from rebut.model.schemas import Field, Fill
from rebut.model.spelling import spell
from rebut.model.structure_spelling import spell_element
from rebut.report.verdicts import Verdict

REFERENCE = "the reference of"


@dataclass(frozen=True)
class Fault:
    """Rows of the `seeds` that are `wanted` break an `aspect` of the subject, through the new `columns`."""

    aspect: str
    columns: Sequence[str]
    wanted: Wanted
    seeds: Sequence[Schema]
    down: Step | None = None


@dataclass(frozen=True)
class RowProof:
    world: World
    step: Step
    subject: Element
    fault: Fault
    found_nothing: bool
    consistency: Verdict

    def __str__(self) -> str:
        is_own = self.subject.values["store"] is self.step.before.store
        name = self.subject.name.removeprefix("check ") if is_own else self.subject.id
        return f"{self._migration.id} keeps {self.fault.aspect} `{name}`"

    @property
    def key(self) -> tuple[str, ...]:
        """A schema keeps its place in the history when it becomes a version."""
        schema = _schema_of(self.subject)
        place = str(schema.history.index(schema))
        return self._migration.id, self.fault.aspect, schema.store.id, place, self.subject.name

    @property
    def was_needed(self) -> bool:
        return self.found_nothing and not is_trivial(self.fault.seeds, self.step.before, self.fault.wanted)

    def statement(self, renamed: Renamed) -> Hashable:
        schema, columns = _schema_of(self.subject), self.step.after.columns
        demands: list[Source] = [(self.subject, "check")] if self.subject in schema.checks else []
        if self.fault.aspect == REFERENCE:
            demands = [(self.subject, "references")]
        types = frozenset((name, columns[name].value.type) for name in self.fault.columns)
        return types, *(_meaning(one, renamed) for one in demands)

    def usable(self, renamed: Renamed) -> Grounds:
        return self._grounds(sources(self.fault.seeds, self.step.before), renamed)

    def core(self, renamed: Renamed, minimal: bool) -> Grounds:
        return self._grounds(self._needed, renamed) if minimal else self.usable(renamed)

    @cached_property
    def _needed(self) -> list[Source]:
        return needed(self.fault.seeds, self.step.before, self.fault.wanted, self.world.limits.deadline)

    @property
    def _migration(self) -> Element:
        migration: Element = self.step.before.element.values["migration"]
        return migration

    def _grounds(self, demands: Sequence[Source], renamed: Renamed) -> Grounds:
        """The lines that fill the columns, the `demands` on old rows, and the types that those read."""
        step, down = self.step, self.fault.down
        lines = [("up", step, name) for name in self.fault.columns]
        lines += [("down", down, self.subject.name)] if down else []
        found: Grounds = {}
        for direction, one, name in lines:
            meaning = direction, name, *map(one.before.portable, one.fillings[name].given.cells)
            found[meaning] = self._line(direction, name)
        found |= {_meaning(demand, renamed): _words(demand) for demand in demands}
        names = [name for column in self.fault.columns for name in step.fillings[column].reads]
        read = [step.before.columns[name] for name in names]
        read += [] if self.subject.container is step.after.element else [self.subject.values[TYPED]]
        for column in (*read, *(one for demand in demands for one in _columns(demand))):
            field = column.element.declaration
            assert isinstance(field, Field)
            words = f"`{column.name}` of {column.schema.element.id} is declared {spell(field.type)}"
            found[renamed(column.schema.store.id), column.name, column.value.type] = words
        return found

    def _line(self, direction: str, name: str) -> str:
        members = self._migration.declaration.members
        written = (one for one in members if isinstance(one, Fill) and one.name == f"{direction} {name}")
        value = next((spell(one.value) for one in written), name)
        return f"{self._migration.id} sets `{direction} {name} = {value}`"


def _schema_of(element: Element) -> Schema:
    assert element.container
    schema: Schema = element.container.values[TYPED]
    return schema


def _meaning(demand: Source, renamed: Renamed) -> Hashable:
    element, kind = demand
    schema = _schema_of(element)
    if kind == "check":
        return renamed(schema.store.id), schema.portable(schema.checks[element])
    if kind == "unique":
        return renamed(schema.store.id), frozenset(schema.keys[element])
    target = element.values[TYPED].target
    return renamed(schema.store.id), element.name, renamed(target.schema.store.id), target.name


def _words(demand: Source) -> str:
    element, _ = demand
    return f"{_schema_of(element).element.id} has `{spell_element(element.declaration)}`"


def _columns(demand: Source) -> Iterable[Column]:
    element, kind = demand
    schema = _schema_of(element)
    if kind == "references":
        return element.values[TYPED], element.values[TYPED].target
    names = columns_read(schema.checks[element]) if kind == "check" else schema.keys[element]
    return (schema.columns[name] for name in names)
