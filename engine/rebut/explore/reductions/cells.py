"""Where the values of an index are in a configuration, and what renaming them does to it."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from rebut.explore.reductions.shapes import INDEX, ITEM, Shape, Shapes
from rebut.lang.machines import Machine
from rebut.lang.machines.scopes import Family, Scope
from rebut.model import declarations as d
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.chart import Channel
from rebut.model.marks import qualified
from rebut.model.terms import Slot, Term
from rebut.model.values import Value

MOST_VALUES = 64


@dataclass(frozen=True, eq=False)
class Sort:
    """An index. One that is only passed around, and numbers no instance, array or set, is `incidental`."""

    name: str
    shape: Shape
    values: tuple[str, ...]
    incidental: bool


class Index(NamedTuple):
    sort: Sort
    value: str


Renaming = Mapping[Index, Index]
"""A permutation of the values of each sort. It leaves alone those that it does not name."""


@dataclass(frozen=True)
class Cell:
    """`path` leads to the slot, and no other has it. The slot may hold an index, as one of `codes`.

    It is in use only where each slot of `needs` is above its number: not behind `none`, nor past an end.
    """

    slot: Slot
    path: tuple[Hashable, ...]
    codes: tuple[tuple[Index, int], ...] = ()
    needs: tuple[tuple[Slot, int], ...] = ()

    @property
    def in_use(self) -> Term:
        return t.conjoin(t.apply(">", slot, number) for slot, number in self.needs)


class Lopsided(Exception):
    """A cell has no like under another value of an index."""

    def __init__(self, variable: str) -> None:
        self.variable = variable


class Cells:
    """Renaming moves a cell along its path, and changes the index that it holds.

    So one renaming after another does what their composition does, whatever the sorts were guessed to be.
    """

    def __init__(self, cells: list[Cell]) -> None:
        self.all = cells
        self._by_path = {cell.path: cell for cell in cells}

    def images(self, renaming: Renaming) -> list[Term]:
        """What each slot holds after a renaming, as a term over the configuration before it."""
        images: list[Term] = [cell.slot for cell in self.all]
        for cell in self.all:
            target = self._moved(cell, renaming)
            needs = tuple((self._moved(self.all[slot.index], renaming).slot, n) for slot, n in cell.needs)
            kinds = {(one.slot.low, one.slot.high, one.codes) for one in (cell, target)}
            if len(kinds) > 1 or needs != target.needs:
                raise Lopsided(cell.slot.variable)
            images[target.slot.index] = _renamed(cell, renaming)
        return images

    def _moved(self, cell: Cell, renaming: Renaming) -> Cell:
        path = tuple(renaming.get(part, part) if isinstance(part, Index) else part for part in cell.path)
        if path not in self._by_path:
            raise Lopsided(cell.slot.variable)
        return self._by_path[path]


def _renamed(cell: Cell, renaming: Renaming) -> Term:
    codes, image = dict(cell.codes), cell.slot
    changes = [(code, codes[renaming[index]]) for index, code in cell.codes if index in renaming]
    renamed: Term = image
    for old, new in changes:
        renamed = t.ite(t.apply("==", image, old), t.Const(new), renamed)
    return t.ite(cell.in_use, renamed, image) if changes else image


class Indices:
    """The sorts of a machine, and the cells of any system that is made from it."""

    def __init__(self, machine: Machine) -> None:
        self.shapes = Shapes(machine.scope)
        self._variables: dict[str, tuple[Value, Shape]] = {}
        self._callees: dict[str, Shape] = {}
        self._uses: dict[Shape, list[tuple[bool, ty.Type, str]]] = {}
        self._aliases: dict[Shape, str] = {}
        for scope in self.shapes.scopes:
            for member, _ in scope.members:
                self._declare(scope, member)
        self._sorts = {shape: sort for shape in self._uses if (sort := self._sort(shape))}
        self.sorts = list(self._sorts.values())
        names = "|".join(map(re.escape, self._callees)) or "$^"
        self._call = re.compile(rf"(?<!\w)({names})((?:\[[^\]]*\])+|\([^()]*\))")

    def cells(self, slots: tuple[Slot, ...], old: Mapping[Slot, Slot], left_out: Collection[str]) -> Cells:
        """`old` gives the copies that a claim keeps. What is `left_out` stays as it is."""
        found: dict[Slot, Cell] = {}
        for name, (value, shape) in self._variables.items():
            for slot, cell in zip(value.cells, self._laid_out(value, shape, self._path(name)), strict=True):
                assert isinstance(slot, Slot)
                found[slot] = cell
        seen: Counter[str] = Counter()
        for slot in slots:
            if slot not in found and slot not in old.values():
                seen[slot.variable] += 1
                found[slot] = Cell(slot, (seen[slot.variable], *self._path(slot.variable)))
        for slot, copy in old.items():
            needs = tuple((old[other], n) for other, n in found[slot].needs if other in old)
            found[copy] = replace(found[slot], slot=copy, path=(None, *found[slot].path), needs=needs)
        return Cells([Cell(one, (one,)) if one.variable in left_out else found[one] for one in slots])

    def _declare(self, scope: Scope, member: d.Declaration) -> None:
        name = getattr(member, "name", "")
        shape = self.shapes.of(scope, name)
        match member:
            case d.TypeAlias():
                self._aliases.setdefault(shape[ITEM], name)
            case d.Variable() | d.Channel() | d.Machine():
                self._declare_member(scope.meaning(name), shape, name, qualified(scope.owner, name))
            case d.Event():
                self._callees.setdefault(name, shape)
                for position, type_ in enumerate(scope.events[name].types):
                    self._uses.setdefault(shape.argument(position), []).append((True, type_, name))
            case d.Transition() if member.name and member.parameters:
                self._callees.setdefault(name, shape)

    def _declare_member(self, meaning: object, shape: Shape, name: str, variable: str) -> None:
        match meaning:
            case Family(index, members):
                self._callees.setdefault(name, shape)
                self._uses.setdefault(shape[INDEX], []).append((False, index, name))
                for member in members:
                    self._declare_member(member, shape[ITEM], name, variable)
            case Channel():
                self._declare_member(meaning.queue, shape, name, meaning.name)
            case Value():
                self._variables[variable] = meaning, shape
                self._note_indices(meaning.type, shape, name, is_key=False)

    def _note_indices(self, type_: ty.Type, shape: Shape, name: str, is_key: bool) -> None:
        match type_:
            case ty.Array(index, element):
                self._note_indices(index, shape[INDEX], name, is_key=True)
                self._note_indices(element, shape[ITEM], name, is_key)
            case ty.Set(element) | ty.Queue(_, element):
                self._note_indices(element, shape[ITEM], name, is_key or isinstance(type_, ty.Set))
            case ty.Optional(element):
                self._note_indices(element, shape, name, is_key)
            case ty.Record(fields):
                for field, inner in fields:
                    self._note_indices(inner, shape[field], name, is_key)
            case _ if is_key:
                self._uses.setdefault(shape.root, []).append((False, type_, name))

    def _sort(self, shape: Shape) -> Sort | None:
        incidental, type_, name = min(self._uses[shape], key=lambda use: (use[0], ty.count(use[1])))
        if not isinstance(type_, ty.Int | ty.Enum) or not 2 <= ty.count(type_) <= MOST_VALUES:
            return None
        values = tuple(ty.show(type_, cells) for cells in ty.members(type_))
        return Sort(self._aliases.get(shape, f"the index of {name}"), shape, values, incidental)

    def _path(self, name: str) -> tuple[Hashable, ...]:
        """A name such as `timer of Tab[1].retry(0)`, with the indices in it picked out."""
        path: list[Hashable] = [self._call.sub(r"\1[]", name)]
        for callee, given in self._call.findall(name):
            shape = self._callees[callee]
            for position, text in enumerate(re.split(r"\]\[|, ", given[1:-1])):
                sort = self._sorts.get(shape[INDEX] if given[0] == "[" else shape.argument(position))
                path.append(Index(sort, text) if sort else text)
                shape = shape[ITEM] if given[0] == "[" else shape
        return tuple(path)

    def _laid_out(
        self, value: Value, shape: Shape, path: tuple[Hashable, ...], needs: tuple[tuple[Slot, int], ...] = ()
    ) -> Iterator[Cell]:
        first, parts = value.term, value.parts
        assert isinstance(first, Slot)
        match value.type:
            case ty.Array(index, _) | ty.Set(index):
                is_set = isinstance(value.type, ty.Set)
                for key, part in zip(ty.members(index), parts, strict=True):
                    further = (*path, *self._key(index, shape[ITEM if is_set else INDEX], key))
                    yield from self._laid_out(part, Shape() if is_set else shape[ITEM], further, needs)
            case ty.Optional() | ty.Queue():
                yield Cell(first, (*path, "size"), (), needs)
                inner = shape if isinstance(value.type, ty.Optional) else shape[ITEM]
                for n, part in enumerate(parts[1:]):
                    yield from self._laid_out(part, inner, (*path, n), (*needs, (first, n)))
            case ty.Record(fields):
                for (name, _), part in zip(fields, parts, strict=True):
                    yield from self._laid_out(part, shape[name], (*path, name), needs)
            case scalar:
                yield Cell(first, path, self._codes(scalar, shape), needs)

    def _key(self, type_: ty.Type, shape: Shape, key: ty.Cells) -> Iterator[Hashable]:
        """An index, or a member of a set. Only a scalar, a record or an optional is looked into."""
        match type_:
            case ty.Record(fields):
                for (name, _), (inner, cells) in zip(fields, ty.split(type_, key), strict=True):
                    yield from self._key(inner, shape[name], cells)
            case ty.Optional(element) if key[0]:
                yield from ("some", *self._key(element, shape, key[1:]))
            case _:
                yield next((index for index, code in self._codes(type_, shape) if (code,) == key), key)

    def _codes(self, type_: ty.Type, shape: Shape) -> tuple[tuple[Index, int], ...]:
        """How a type that has room for every value of its sort holds each. It may have others besides."""
        if not (sort := self._sorts.get(shape.root)):
            return ()
        codes = [_code(type_, value) for value in sort.values]
        pairs = zip(sort.values, codes, strict=True)
        return () if None in codes else tuple((Index(sort, value), code or 0) for value, code in pairs)


def _code(type_: ty.Type, value: str) -> int | None:
    match type_:
        case ty.Enum(names) if value in names:
            return names.index(value)
        case ty.Int(low, high) if re.fullmatch(r"-?[0-9]+", value) and low <= int(value) <= high:
            return int(value)
    return None
