"""What names mean in a design, in a system and in one instance of a machine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

from rebut.model import types as ty
from rebut.model.chart import Channel, Chart, History, Instance, State
from rebut.model.declarations import Declaration, Path
from rebut.model.marks import qualified
from rebut.model.system import Signal
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean, listing

MAX_EXPANSION = 200_000

Case = TypeVar("Case")


@dataclass(frozen=True)
class Family:
    """The instances of an indexed machine or channel, in the order of the index's values."""

    index: ty.Type
    members: tuple["Meaning", ...]


@dataclass(frozen=True)
class OneOf:
    """A member of a family, where the index is known only in a configuration."""

    position: Term
    members: tuple["Meaning", ...]


@dataclass(frozen=True)
class EventFamily:
    """An event or fault, with a signal for each value of its parameters. `raised` ones are internal."""

    kind: str
    types: tuple[ty.Type, ...]
    signals: tuple[tuple[Signal, tuple[Value, ...]], ...]


@dataclass
class Work:
    """What the checks of one machine share: its errors, and how far its loops have been unrolled."""

    errors: Errors = field(default_factory=Errors)
    expanded: int = 0

    def expand(self, cases: int, span: Span) -> None:
        self.expanded += cases
        if self.expanded > MAX_EXPANSION:
            if self.expanded - cases > MAX_EXPANSION:
                raise Refusal
            message = f"Parameters, loops and quantifiers expand past the limit of {MAX_EXPANSION:,} cases."
            raise Refusal.of("input.limit", message, span, "Use smaller ranges.")

    def through(self, cases: Sequence[Case], span: Span) -> Iterator[Case]:
        """Refuses as soon as the loops inside the first cases show that all of them would be too many."""
        before = self.expanded
        for done, case in enumerate(cases, 1):
            yield case
            if (foreseen := (self.expanded - before) * len(cases) // done) > 2 * MAX_EXPANSION:
                self.expand(foreseen, span)


@dataclass(eq=False)
class Scope:
    """A definition is worked out when it is first used, so the order of declarations does not matter."""

    chart: Chart
    work: Work
    parent: "Scope | None" = None
    instance: Instance | None = None
    members: list[tuple[Declaration, State | None]] = field(default_factory=list)
    inner: list["Scope"] = field(default_factory=list)
    events: dict[str, EventFamily] = field(default_factory=dict)
    enum_names: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)
    states: dict[str, list[State | History]] = field(default_factory=dict)
    _definitions: dict[str, tuple[Span, Callable[[], "Meaning"]]] = field(default_factory=dict)
    _meanings: dict[str, "Meaning | None"] = field(default_factory=dict)
    _in_progress: list[str] = field(default_factory=list)

    @property
    def owner(self) -> str:
        return self.instance.name if self.instance else ""

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def define(self, name: str, span: Span, definition: Callable[[], "Meaning"]) -> None:
        if name in self._definitions:
            raise duplicate(name, span, self._definitions[name][0])
        if name in self.states:
            raise duplicate(name, span, self.states[name][0].span)
        self._definitions[name] = span, definition

    def defines(self, name: str) -> bool:
        return name in self._definitions

    def meaning(self, name: str) -> "Meaning":
        span, definition = self._definitions[name]
        if name in self._in_progress:
            cycle = " -> ".join([*self._in_progress[self._in_progress.index(name) :], name])
            raise Refusal.of("lang.invalid", f"`{name}` is defined in terms of itself: {cycle}.", span)
        if name not in self._meanings:
            self._in_progress.append(name)
            self._meanings[name] = None
            with self.work.errors.collect():
                self._meanings[name] = definition()
            self._in_progress.pop()
        if (meaning := self._meanings[name]) is None:
            raise Refusal  # its definition has been reported
        return meaning

    def work_out_definitions(self) -> None:
        for name in list(self._definitions):
            with self.work.errors.collect():
                self.meaning(name)

    def names(self) -> list[str]:
        return [*self._definitions, *self.states]

    def visible_names(self) -> list[str]:
        """Every name that an expression here could use, to suggest one."""
        near = [name for scope in self.outwards() for name in (*scope.names(), *scope.enum_names)]
        return near + [qualified(scope.owner, name) for scope in self.inner for name in scope.names()]

    def find_state(self, path: Path, near: State | None) -> State | History:
        """The state that `path` ends the id of. Of several, the one nearest to `near` is meant."""
        *_, name = path.parts
        matches = [
            state for state in self.states.get(name, []) if state.path[-len(path.parts) :] == path.parts
        ]
        if not matches:
            dotted = (".".join(state.path) for states in self.states.values() for state in states)
            fix = did_you_mean(str(path), dotted if len(path.parts) > 1 else self.states)
            raise Refusal.of(
                "lang.unknown_name", f"There is no state `{path}`.", path.span, fix or f"Add `state {path}`."
            )
        for base in (near, *near.ancestors()) if near else ():
            for state in matches:
                if state.path == base.path + path.parts:
                    return state
        if len(matches) > 1:
            fix = f"Write {listing(('`' + '.'.join(state.path) + '`' for state in matches), 'or')}."
            raise Refusal.of("lang.unknown_name", f"`{path}` names more than one state.", path.span, fix)
        return matches[0]


Meaning = Value | ty.Type | Fraction | State | History | Scope | Family | OneOf | Channel


def duplicate(name: str, span: Span, first: Span) -> Refusal:
    first, span = sorted([first, span], key=lambda one: (one.file, one.start))
    return Refusal.of(
        "lang.duplicate", f"`{name}` is already declared, at {first}.", span, "Rename one of them."
    )
