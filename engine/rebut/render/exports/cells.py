"""What to call each slot, and each of its values, so that a reader finds the design in an export."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rebut.model import types as ty
from rebut.model.chart import Chart, Instance
from rebut.model.lowering.observers import OBSERVER
from rebut.model.marks import qualified
from rebut.model.terms import Slot
from rebut.model.values import Value


@dataclass(frozen=True)
class Cell:
    slot: Slot
    name: str
    values: Mapping[int, str] = field(default_factory=dict)


def cells_of(chart: Chart, slots: Sequence[Slot], owners: Mapping[Slot, str]) -> tuple[Cell, ...]:
    """`owners` gives the claim that an observer's slot belongs to."""
    data = [*chart.variables.values(), *(channel.queue for channel in chart.channels)]
    data += [instance.raised for instance in chart.instances if instance.raised]
    named = {cell.slot: cell for value in data for cell in _data_cells(value)}
    named |= {cell.slot: cell for instance in chart.instances for cell in _state_cells(instance)}
    for slot, claim in owners.items():
        named[slot] = Cell(
            slot, f"{claim} {'memory' if slot.variable.startswith(OBSERVER) else slot.variable}"
        )
    return tuple(named.get(slot) or Cell(slot, slot.variable) for slot in slots)


def _state_cells(instance: Instance) -> Iterator[Cell]:
    """A cell of states holds 0 while the state around them is not active."""
    for parent in (instance.root, *instance.root.descendants()):
        slots = dict.fromkeys(child.slot for child in parent.children if child.slot)
        for slot in slots:
            held = {child.number: child.shown for child in parent.children if child.slot == slot}
            if parent.parallel:
                yield Cell(slot, qualified(instance.name, f"in {held[1]}"))
            else:
                yield Cell(slot, qualified(instance.name, f"{parent.shown} state".lstrip()), held)


def _data_cells(value: Value) -> Iterator[Cell]:
    for slot, (suffix, type_) in zip(value.cells, _parts(value.type), strict=True):
        assert isinstance(slot, Slot)
        yield Cell(
            slot, slot.variable + suffix, dict(enumerate(type_.names if isinstance(type_, ty.Enum) else ()))
        )


def _parts(type_: ty.Type) -> Iterator[tuple[str, ty.Type]]:
    match type_:
        case ty.Optional():
            suffixes = [" is set", ""]
        case ty.Array(index):
            suffixes = [f"[{ty.show(index, key)}]" for key in ty.members(index)]
        case ty.Set(element):
            suffixes = [f" has {ty.show(element, member)}" for member in ty.members(element)]
        case ty.Queue(capacity):
            suffixes = [" length", *(f"[{position}]" for position in range(capacity))]
        case ty.Record(fields):
            suffixes = [f".{name}" for name, _ in fields]
        case _:
            yield from [("", type_)] * ty.width(type_)
            return
    for suffix, component in zip(suffixes, ty.components(type_), strict=True):
        yield from ((suffix + rest, part) for rest, part in _parts(component))
