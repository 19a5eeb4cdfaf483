"""The machine as it is being written: its names, its steps, and the ways from one state to another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from rebut.formats.asl.definition import Flow, Link, State
from rebut.formats.asl.traits import is_concurrent
from rebut.formats.charts import phrases as p
from rebut.formats.names import Fresh
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.report.findings import Span


@dataclass(frozen=True)
class Way:
    """A transition that still lacks its source and its trigger. With no target it is an action."""

    target: str | None
    span: Span
    guard: e.Expr = p.TRUE
    body: tuple[d.Statement, ...] = ()

    def transition(
        self, sources: Sequence[str] = (), triggers: Sequence[e.Expr] = (), title: str = ""
    ) -> d.Transition:
        return d.Transition(
            title,
            tuple(d.Path((source,), span=self.span) for source in sources),
            () if self.target is None else (d.Path((self.target,), span=self.span),),
            triggers=tuple(triggers),
            guard=None if self.guard == p.TRUE else self.guard,
            body=self.body,
            span=self.span,
        )


class Draft:
    def __init__(self, whole: Flow) -> None:
        self.fresh = Fresh((state.name for state in whole.walk()), joint="#")
        self.succeeded, self.failed = self.fresh("succeeded"), self.fresh("failed")
        self.data: list[d.Declaration] = []
        self.steps: list[d.Declaration] = []
        self.inside: defaultdict[State, list[d.Declaration]] = defaultdict(list)
        self.pauses: defaultdict[Flow, list[d.State]] = defaultdict(list)
        self.counters: defaultdict[State, list[str]] = defaultdict(list)
        self.moves: dict[tuple[State, State], None] = {}
        self.overlapping = {
            inner for state in whole.walk() if _can_spread(state) for inner in state.descendants()
        }
        self._names: dict[tuple[State | None, str], str] = {}
        self._starvable = {
            state
            for flow in (flow for holder in whole.walk() for flow in holder.flows)
            if any(rival.has_loop() for rival in flow.rivals)
            for state in flow.states.values()
        }

    def name(self, state: State, role: str) -> str:
        """The name of something that serves `state`, such as `Charge_fails`."""
        if (state, role) not in self._names:
            self._names[state, role] = self.fresh(f"{state.name}_{role}")
        return self._names[state, role]

    def error_name(self, error: str) -> str:
        if (None, error) not in self._names:
            self._names[None, error] = self.fresh(error)
        return self._names[None, error]

    def place(self, state: State) -> str:
        """Where several items can be under way, a state's own name is kept for "some item is here"."""
        return self.name(state, "item") if state in self.overlapping else state.name

    def end_of(self, flow: Flow) -> str:
        if (holder := flow.holder) is None:
            return self.succeeded
        return self.name(holder, "between" if holder.kind == "Map" else f"{self.role_of(flow)}_done")

    def role_of(self, branch: Flow) -> str:
        assert branch.holder
        return f"branch{branch.holder.flows.index(branch) + 1}"

    def way(self, state: State, link: Link, guard: e.Expr = p.TRUE) -> Way:
        """Leaves `state` for good."""
        if link.target is None:
            target = self.end_of(state.flow)
        elif link.target == state.name:
            target = self.pause(state, "again")
        else:
            self.moves[state, state.flow.states[link.target]] = None
            target = self.place(state.flow.states[link.target])
        return Way(target, link.span, guard, self.resets([state]))

    def pause(self, state: State, role: str) -> str:
        """A stop on the way back into `state`, without which `at most` would not see a second entry."""
        if (state, role) not in self._names:
            pause = self.name(state, role)
            self.pauses[state.flow].append(d.State(pause, span=state.span))
            self.own_step(state, f"{role}_done", Way(self.place(state), state.span), pause)
        return self.name(state, role)

    def resets(self, states: Sequence[State]) -> tuple[d.Statement, ...]:
        return tuple(p.assign(counter, p.literal(0)) for state in states for counter in self.counters[state])

    def own_step(self, state: State, role: str, way: Way, source: str | None = None) -> None:
        """A step that is bound to come, even while another branch goes round a loop."""
        title = self.fresh(f"{state.name}_{role}")
        if way.target is None:
            self.inside[state].append(way.transition(title=title))
        else:
            self.steps.append(way.transition([source or self.place(state)], title=title))
        if state in self._starvable:
            self.steps.append(d.Assumption("fair", p.name(title), span=state.span))

    def decide(self, state: State, role: str, ways: Sequence[Way]) -> None:
        """A step that takes the first of `ways` that is open.

        Its body reads their guards, so it is sure to be enabled however its unknowns fall.
        """
        if len(ways) == 1:
            self.own_step(state, role, ways[0])
            return
        outcome = self.name(state, "outcome")
        values = p.binary(p.literal(0), "..", p.literal(len(ways)))
        self.data.append(d.Variable(outcome, values, p.literal(0), span=state.span))
        self.inside[state].append(d.Hook("exit", (p.assign(outcome, p.literal(0)),), span=state.span))
        undecided, tests = p.compare(p.name(outcome), "==", p.literal(0)), []
        for number, way in enumerate(ways, 1):
            tests += p.when(p.all_of(undecided, way.guard), [p.assign(outcome, p.literal(number))])
            chosen = replace(way, guard=p.compare(p.name(outcome), "==", p.literal(number)))
            self.own_step(state, f"to_{way.target}", chosen)
        self.own_step(state, role, Way(None, state.span, undecided, tuple(tests)))


def _can_spread(state: State) -> bool:
    """With one state to be in, items that overlap look like one slow item."""
    return is_concurrent(state) and len(state.descendants()) > 1


def located(node: Any, span: Span) -> Any:
    """The same node, in which each part without a span has that of what holds it."""
    if isinstance(node, tuple):
        return tuple(located(item, span) for item in node)
    if not isinstance(node, e.Node):
        return node
    span = span if node.span is p.ANYWHERE else node.span
    parts = {part.name: located(getattr(node, part.name), span) for part in fields(node)}
    return replace(node, **(parts | {"span": span}))
