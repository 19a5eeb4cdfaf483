"""Types the schemas of a graph, follows each column through them, and tells the elements what was found."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from rebut.graph.elements import Element, Graph
from rebut.graph.migrations.checker import Checker
from rebut.graph.migrations.schemas import TYPED, Column, Migration, Schema, Step, copied
from rebut.graph.references import Resolver
from rebut.lang.machines.context import invalid, type_error
from rebut.lang.machines.scopes import duplicate
from rebut.model import schemas as s
from rebut.model.declarations import Declaration
from rebut.model.expressions import Node
from rebut.model.programs import Memory
from rebut.model.stores import allocate
from rebut.model.types import Optional, Type
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean

_LISTED_AS = {
    "Field": "fields",
    "Constraint": "constraints",
    "Version": "versions",
    "Migration": "migrations",
}


def link_schemas(graph: Graph, declarations: Iterable[Declaration], errors: Errors) -> None:
    holders: dict[Element, None] = {}
    for sort, attribute in _LISTED_AS.items():
        for element in graph.of_sort(sort):
            assert element.container
            element.container.include(attribute, element)
            element.values["store"] = store = next(one for one in element.lineage() if one.sort == "Store")
            holders[store] = None
    linker = _Linker(Checker(declarations, errors), Resolver(graph), errors)
    schemas = [schema for store in holders for schema in linker.history(store)]
    for column in (column for schema in schemas for column in schema.columns.values()):
        with errors.collect():
            linker.refer(column)
        *_, last = column.lineage()
        column.element.values["latest"] = last.element if last.schema.is_latest else None
    for column in (column for schema in schemas for column in schema.references):
        for migration in _migrations_under(column):
            migration.include("referrers", column.element)


class _Linker:
    def __init__(self, checker: Checker, resolver: Resolver, errors: Errors) -> None:
        self._checker, self._resolver, self._errors = checker, resolver, errors

    def history(self, store: Element) -> list[Schema]:
        """Empty if some field has no type, so that one mistake makes one error."""
        history: list[Schema] = []
        versions = _by_number(store.all("versions"), self._errors)
        migrations = _by_number(store.all("migrations"), self._errors)
        for number, migration in migrations.items():
            if number not in versions:
                fix = f"Put the fields that it starts from in `version {number} {{ … }}`."
                self._errors.add(
                    invalid(f"{store.name} has no version {number}.", migration.declaration, fix)
                )
        history += (Schema(holder, store, history) for holder in (*versions.values(), store))
        are_typed = [self._columns(schema) for schema in history]
        if not all(are_typed):
            return []
        for schema in history:
            schema.element.values[TYPED] = schema
            self._constraints(schema)
        for number, (before, after) in zip(versions, pairwise(history), strict=True):
            if number in migrations:
                self._migration(migrations[number], before, after)
            _follow_columns(before, after, migrations.get(number))
        return history

    def _columns(self, schema: Schema) -> bool:
        holder, fields = schema.element, schema.element.all("fields")
        types: dict[Element, Type] = {}
        if not fields:
            fix = (
                "Add `field name: type`." + " The latest fields stand in the store itself." * schema.is_latest
            )
            self._errors.add(invalid(f"{holder.id} has no fields.", holder.declaration, fix))
        for field in fields:
            assert isinstance(field.declaration, s.Field)
            with self._errors.collect():
                if namesake := next((one for one in types if one.name == field.name), None):
                    raise duplicate(field.name, field.span, namesake.span)
                types[field] = self._checker.type(field.declaration.type)
        memory = Memory()
        for field, type_ in types.items():
            value = allocate(memory, field.name, type_)
            schema.columns[field.name] = field.values[TYPED] = Column(field, schema, value)
            field.values["optional"] = isinstance(type_, Optional)
        return len(types) == len(fields) > 0

    def _constraints(self, schema: Schema) -> None:
        for element in (*schema.element.all("fields"), *schema.element.all("constraints")):
            with self._errors.collect():
                match element.declaration:
                    case s.Check(condition):
                        schema.checks[element] = self._checker.check(condition, schema)
                    case s.Unique(names) as key:
                        schema.keys[element] = tuple(_column(schema, name, key).name for name in names)
                    case s.Field(name, unique=True):
                        schema.keys[element] = (name,)
            element.values["unique"] = element in schema.keys

    def _migration(self, element: Element, before: Schema, after: Schema) -> None:
        migration = Migration(Step(before, after, {}), Step(after, before, {}))
        written: dict[str, Node] = {}
        dropped = set()
        for line in element.declaration.members:
            if isinstance(line, s.Fill | s.Drop):
                with self._errors.collect():
                    if (first := written.setdefault(line.name, line)) is not line:
                        raise duplicate(line.name, line.span, first.span)
                    if isinstance(line, s.Drop):
                        dropped.add(_dropped(line, before, after))
                    else:
                        self._fill(migration.up if line.direction == "up" else migration.down, line)
        for step in (migration.up, migration.down):
            _carry_over(step)
        read = (name for filling in migration.up.fillings.values() for name in filling.reads)
        before.element.values["migration"] = element
        element.values |= {
            TYPED: migration,
            "before": before.element,
            "after": after.element,
            "fills": _fields(after, migration.up.fillings),
            "restores": _fields(before, migration.down.fillings),
            "reads": _fields(before, read),
            "drops": _fields(before, dropped),
        }

    def _fill(self, step: Step, line: s.Fill) -> None:
        column = _column(step.after, line.field, line)
        step.fillings[column.name] = self._checker.filling(line.value, step.before, column)

    def refer(self, column: Column) -> None:
        """A version may name a field that is gone. The latest schema may not, nor may one name its own."""
        field = column.element
        assert isinstance(field.declaration, s.Field)
        if not (path := field.declaration.references):
            return
        *place, name = path.parts
        store = self._resolver.resolve(field, ".".join(place), ("Store",))
        if not store or (store.all("fields") and TYPED not in store.values):
            return  # which has been reported
        history = store.values[TYPED].history if TYPED in store.values else []
        if store is column.schema.store:
            history = [column.schema]
        schemas = history[-1:] if column.schema.is_latest else history[::-1]
        named = [schema.columns[name] for schema in schemas if name in schema.columns]
        if not named:
            hint = did_you_mean(name, (one for schema in schemas for one in schema.columns))
            field.include("unresolved", f"{store.name} has no field `{name}`. {hint}".strip())
            return
        column.target = next((one for one in named if one.is_like(column)), None)
        if not column.target:
            raise type_error(f"`{field.name}` and `{path}` hold different kinds of value.", path)
        field.values["references"] = column.target.element


def _by_number(elements: Iterable[Element], errors: Errors) -> dict[int, Element]:
    found: dict[int, Element] = {}
    for element in elements:
        assert isinstance(element.declaration, s.Version | s.Migration)
        if (first := found.setdefault(element.declaration.number, element)) is not element:
            errors.add(duplicate(element.name, element.span, first.span))
    return dict(sorted(found.items()))


def _column(schema: Schema, name: str, place: Node) -> Column:
    if name not in schema.columns:
        message = f"{schema.element.id} has no field `{name}`."
        raise Refusal.of("lang.unknown_name", message, place.span, did_you_mean(name, schema.columns))
    return schema.columns[name]


def _dropped(line: s.Drop, before: Schema, after: Schema) -> str:
    if line.field in after.columns:
        fix = f"Remove the field, or give it a value with `up {line.field} = …`."
        raise invalid(f"`{line.field}` is dropped, but {after.element.id} has it.", line, fix)
    return _column(before, line.field, line).name


def _carry_over(step: Step) -> None:
    """A field that no line fills keeps the value of its namesake."""
    for name, column in step.after.columns.items():
        source = step.before.columns.get(name)
        if name not in step.fillings and source and (filling := copied(source, column)):
            step.fillings[name] = filling


def _follow_columns(before: Schema, after: Schema, migration: Element | None) -> None:
    fillings = migration.values[TYPED].up.fillings if migration else {}
    gone = {column.value: column for name, column in before.columns.items() if name not in after.columns}
    for name, column in after.columns.items():
        origin = before.columns.get(name)
        if not origin and name in fillings:
            origin = gone.pop(fillings[name].given, None)  # `up new = old` renames it
        if origin and origin.is_like(column):
            origin.heir, column.origin = column, origin


def _fields(schema: Schema, names: Iterable[str]) -> dict[Element, None]:
    wanted = set(names)
    return {column.element: None for name, column in schema.columns.items() if name in wanted}


def _migrations_under(column: Column) -> Iterator[Element]:
    """Those of another store that could take away what it references."""
    assert column.target
    store = column.target.schema.store
    for before, after in pairwise(column.target.schema.history if store is not column.schema.store else ()):
        migration = before.element.values.get("migration")
        if migration and column.key_in(before) and (column.key_in(after) or column.schema.is_latest):
            yield migration
