"""The id of every declaration, and the declaration that an operation's target means."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rebut.graph.elements import spellings
from rebut.lang.machines.transitions import transition_ids
from rebut.model import declarations as d
from rebut.model import structure as s
from rebut.model.mappings import Mapping
from rebut.model.spelling import spell
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing

Parts = tuple[str, ...]

_KINDS = {d.Variable: "var", d.Constant: "const", d.TypeAlias: "type", s.AttributeDeclaration: "attribute"}


@dataclass(slots=True)
class Address:
    """`top` is the declaration around it that stands directly in a file, and `outer` the nearest one.

    A transition with several sources and no name has an address for each: `source` says which.
    """

    parts: Parts
    declaration: d.Declaration
    outer: d.Declaration | None
    top: d.Declaration
    source: int | None = None
    machine: Parts = ()

    @property
    def id(self) -> str:
        return ".".join(self.parts)

    @property
    def kind(self) -> str:
        one = self.declaration
        if isinstance(one, d.Event):
            return "fault" if one.kind == "fault" else "event"
        if isinstance(one, d.Transition) and not one.sources:
            return "action"
        return (
            _KINDS.get(type(one))
            or (one.sort if isinstance(one, s.Component) else type(one).__name__).lower()
        )

    def ends_with(self, text: str) -> bool:
        """A nested state may also be named straight after its machine."""
        if not text.endswith(self.parts[-1]):
            return False
        inside = self.parts[len(self.machine) :]
        ways = [(*self.machine, *inside[skip:]) for skip in range(len(inside) if self.machine else 1)]
        return any(".".join(way[start:]) == text for way in ways for start in range(len(way)))


def members_of(declaration: d.Declaration) -> Sequence[d.Declaration]:
    members: Sequence[d.Declaration] = getattr(declaration, "members", ())
    return members


def name_of(one: d.Declaration) -> str:
    """The last part of its id. What has no name goes by the way that it begins."""
    match one:
        case s.AttributeDeclaration():
            return f"{one.sort}.{one.name}"
        case s.Use():
            return f"use {one.module}"
        case d.Import():
            return f"import {one.path}"
        case d.Extension():
            return f"extend {one.target}"
        case d.Assumption():
            return f"assume {one.kind} {'each ' * one.each}{spell(one.subject)}"
        case d.FinalWhen():
            return "final when"
        case d.Hook():
            return one.moment
        case d.Start():
            return "initial"
        case d.Ordered():
            return "ordered"
        case Mapping():
            return f"mapping for {one.machine}" if one.machine else "mapping"
    return str(getattr(one, "name", ""))


def addresses(declarations: Sequence[d.Declaration]) -> list[Address]:
    book = _Book(declarations)
    for declaration in declarations:
        book.enter(declaration, None, declaration, (), ())
    return book.found


class _Book:
    def __init__(self, declarations: Sequence[d.Declaration]) -> None:
        self.found: list[Address] = []
        self._copies: Counter[tuple[Parts, type]] = Counter()
        self._arrows: dict[int, list[str]] = {}
        self._machines: list[Parts] = []
        for one in declarations:
            if isinstance(one, d.Machine | d.System):
                inner = ((one.name, m.name) for m in one.members if isinstance(m, d.Machine))
                self._machines += [(one.name,), *inner]

    def enter(
        self, one: d.Declaration, outer: d.Declaration | None, top: d.Declaration, at: Parts, machine: Parts
    ) -> None:
        if isinstance(one, d.Transition) and not one.name:
            for source, arrow in enumerate(self._arrows.get(id(one)) or transition_ids([one])[0]):
                self.found.append(Address((*machine, arrow), one, outer, top, source, machine))
            return
        if isinstance(one, d.Claim) and outer is None:
            at = machine = self._machines[0] if len({parts[0] for parts in self._machines}) == 1 else ()
        elif machine and not isinstance(one, d.State | d.History | d.Hook | d.Start):
            at = machine  # only states nest their ids
        parts = (*at, name_of(one))
        self._copies[parts, type(one)] += 1
        copy = self._copies[parts, type(one)]
        numbered = parts if copy == 1 else (*at, f"{parts[-1]} #{copy}")
        self.found.append(Address(numbered, one, outer, top, machine=machine))
        if isinstance(one, d.Machine | d.System):
            machine = parts
            self._number_arrows(one)
        elif isinstance(one, d.Extension):
            target = one.target.parts
            parts = machine = next((m for m in self._machines if m[-len(target) :] == target), target)
        elif isinstance(one, s.Effect | s.Subscription | s.Edge):
            parts = numbered
        for member in members_of(one):
            self.enter(member, one, top, parts, machine)

    def _number_arrows(self, machine: d.Machine | d.System) -> None:
        transitions = list(transitions_in(machine))
        self._arrows.update(zip(map(id, transitions), transition_ids(transitions), strict=True))


def transitions_in(holder: d.Declaration) -> Iterator[d.Transition]:
    for member in members_of(holder):
        if isinstance(member, d.Transition):
            yield member
        elif isinstance(member, d.State):
            yield from transitions_in(member)


def find(known: list[Address], target: str, fits: Callable[[Address], bool]) -> Address:
    """What `target` means. Of several, those that the operation `fits` are meant."""
    found = _named(known, target)
    found = list(filter(fits, found)) or found
    if len(found) == 1:
        return found[0]
    if found:
        ids = Counter(one.id for one in found)
        options = (f"`{one.id}`" if ids[one.id] == 1 else f"`{one.kind} {one.id}`" for one in found)
        raise Refusal.of(
            "patch.target", f"`{target}` is ambiguous.", fix=f"Write {listing(options, 'or', 20)}."
        )
    length = target.count(".") + 1
    names = {".".join(one.parts[-length:]) for one in known}
    raise Refusal.of("patch.target", f"Nothing is named `{target}`.", fix=did_you_mean(target, names))


def _named(known: list[Address], target: str) -> list[Address]:
    given, bare, plain = spellings(target)
    for text in dict.fromkeys([given, bare, plain]):
        if found := _matching(known, text):
            return found
    kind, _, text = bare.partition(" ")
    return _matching((one for one in known if one.kind == kind), text)


def _matching(known: Iterable[Address], text: str) -> list[Address]:
    found = [one for one in known if one.ends_with(text)]
    return [one for one in found if one.id == text] or found
