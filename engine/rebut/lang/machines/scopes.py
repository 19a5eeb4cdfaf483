"""What names mean in a design, in a system and in one instance of a machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from rebut.lang.machines.work import Work
from rebut.model import types as ty
from rebut.model.chart import Channel, Chart, History, Instance, State
from rebut.model.declarations import Declaration, Path
from rebut.model.limits import check_chain
from rebut.model.marks import Fired, qualified
from rebut.model.system import Signal
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing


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
    channels: dict[str, list[Signal]] = field(default_factory=dict)
    marks: dict[str, list[Fired]] = field(default_factory=dict)
    enum_names: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)
    states: dict[str, list[State | History]] = field(default_factory=dict)
    _by_path: dict[tuple[str, ...], State | History] = field(default_factory=dict)
    _by_ending: dict[tuple[str, ...], list[State | History]] = field(default_factory=dict)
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
                check_chain(len(self._in_progress), "definitions", span, "Declare each before its use.")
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

    def add_state(self, state: State | History) -> None:
        self.states.setdefault(state.path[-1], []).append(state)
        self._by_path[state.path] = state
        for start in range(len(state.path)):
            self._by_ending.setdefault(state.path[start:], []).append(state)

    def find_state(self, path: Path, near: State | None) -> State | History:
        """The state that `path` ends the id of. Of several, the one nearest to `near` is meant."""
        if not (matches := self._by_ending.get(path.parts)):
            fix = did_you_mean(str(path), map(".".join, self._by_path) if path.parts[1:] else self.states)
            raise Refusal.of(
                "lang.unknown_name", f"There is no state `{path}`.", path.span, fix or f"Add `state {path}`."
            )
        for base in (near, *near.ancestors()) if near else ():
            if state := self._by_path.get(base.path + path.parts):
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
