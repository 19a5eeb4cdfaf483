"""The rows that a search found, before a migration and after it."""

from collections.abc import Iterator, Mapping
from itertools import chain, count
from string import ascii_letters
from typing import Any

from rebut.explore.interpreter import evaluate
from rebut.graph.migrations.databases import Row
from rebut.graph.migrations.schemas import Step
from rebut.graph.migrations.searching import Found
from rebut.model import types as ty
from rebut.model.texts import TEXT, literal
from rebut.model.values import Value
from rebut.report.witnesses import Model

LONGEST_TEXT = 40  # that is written out in full

Data = dict[str, Any]


def witness(found: Found, stages: Mapping[str, Step], quoted: list[str]) -> Model:
    """The rows `before`, by store, and those of one store after each stage. `quoted` is the design's text."""
    teller = _Teller(found, quoted)
    rows = teller.distinct_rows()
    stores: dict[str, list[Data]] = {}
    for row in rows:
        stores.setdefault(row.schema.store.id, []).append(teller.told(row.values))
    values = {"before": stores}
    for stage, step in stages.items():
        rows = [row for row in rows if row.schema is step.before]
        if rows:
            values[stage] = {step.before.store.id: [teller.told(_given(row, step)) for row in rows]}
        rows = [row.after(step) for row in rows]
    return Model(values=values)


def _given(row: Row, step: Step) -> dict[str, Value]:
    """What each column is given, whether or not it fits."""
    return {name: row.value(filling.given) for name, filling in row.fillings(step).items()}


class _Teller:
    def __init__(self, found: Found, quoted: list[str]) -> None:
        self._found = found
        self._texts = {literal(text).constant: text for text in ("", *quoted)}

    def distinct_rows(self) -> list[Row]:
        rows: list[Row] = []
        for row in self._found.database.rows:
            twins = (self.told(other.values) for other in rows if other.schema is row.schema)
            if not row.depth or (
                evaluate(row.present, self._found.cells) and self.told(row.values) not in twins
            ):
                rows.append(row)
        return rows

    def told(self, values: Mapping[str, Value]) -> Data:
        """A value that cannot be computed is left out."""
        data = {}
        for name, value in values.items():
            cells = [evaluate(cell, self._found.cells) for cell in value.cells]
            if len(known := [cell for cell in cells if cell is not None]) == len(cells):
                data[name] = self._data(value.type, tuple(known))
        return data

    def _data(self, type_: ty.Type, cells: ty.Cells) -> Any:
        if isinstance(type_, ty.Optional):
            return self._data(type_.element, cells[1:]) if cells[0] else None
        if type_ != TEXT:
            return ty.to_data(type_, cells)
        if cells not in self._texts:
            self._texts[cells] = next(one for one in _texts(cells[1]) if one not in self._texts.values())
        return self._texts[cells]


def _texts(length: int) -> Iterator[str]:
    for letter in chain(ascii_letters, map(chr, count(ord("一")))):
        yield letter * length if length <= LONGEST_TEXT else f"{letter * 3}… ({length} characters)"
