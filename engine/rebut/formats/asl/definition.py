"""A definition whose shape has been checked: flows of states, and the links between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from rebut.formats.documents import Mapping
from rebut.report.findings import Span


@dataclass(frozen=True)
class Link:
    """A `StartAt`, `Next` or `Default`, or with no target an `End`."""

    target: str | None
    span: Span


@dataclass(frozen=True)
class Rule:
    condition: str
    link: Link


@dataclass(frozen=True)
class Retrier:
    """`attempts` is None where it is not written as a number."""

    errors: tuple[str, ...]
    attempts: int | None
    span: Span


@dataclass(frozen=True)
class Catcher:
    errors: tuple[str, ...]
    link: Link


@dataclass(eq=False)
class State:
    """`onward` is its `Next`, `End` or `Default`. `flows` are its branches, or what it does with an item."""

    name: str
    kind: str
    fields: Mapping
    flow: "Flow"
    span: Span
    onward: Link | None = None
    rules: list[Rule] = field(default_factory=list)
    retriers: list[Retrier] = field(default_factory=list)
    catchers: list[Catcher] = field(default_factory=list)
    flows: list["Flow"] = field(default_factory=list)

    @property
    def links(self) -> list[Link]:
        conditional = [*(rule.link for rule in self.rules), *(catcher.link for catcher in self.catchers)]
        return conditional + ([self.onward] if self.onward else [])

    @property
    def targets(self) -> list[str]:
        return [link.target for link in self.links if link.target is not None]

    @property
    def error_names(self) -> list[str]:
        lists = [*(one.errors for one in self.retriers), *(one.errors for one in self.catchers)]
        return [name for names in lists for name in names]

    def outwards(self) -> Iterator["State"]:
        """This state, and then each Parallel and Map around it."""
        yield self
        if self.flow.holder:
            yield from self.flow.holder.outwards()

    def descendants(self) -> list["State"]:
        return [state for flow in self.flows for state in flow.walk()]


@dataclass(eq=False)
class Flow:
    """The whole machine, one branch of a Parallel, or the processor of a Map."""

    fields: Mapping
    holder: State | None
    start: Link
    states: dict[str, State] = field(default_factory=dict)

    @property
    def first(self) -> State:
        assert self.start.target is not None
        return self.states[self.start.target]

    @property
    def rivals(self) -> list["Flow"]:
        """The branches that run beside this flow, at any level."""
        if not self.holder:
            return []
        return [flow for flow in self.holder.flows if flow is not self] + self.holder.flow.rivals

    def walk(self) -> Iterator[State]:
        for state in self.states.values():
            yield state
            yield from state.descendants()

    def has_loop(self) -> bool:
        try:
            TopologicalSorter({state.name: state.targets for state in self.walk()}).prepare()
        except CycleError:
            return True
        return False
