"""From a definition to a machine. It has no timers: a wait of any length is one step."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from rebut.formats.asl import traits
from rebut.formats.asl.definition import Flow, State
from rebut.formats.asl.draft import Draft, Way, located
from rebut.formats.asl.errors import NO_CHOICE, TIMEOUT, Error, declared_by
from rebut.formats.asl.handling import Handling
from rebut.formats.asl.overlap import Overlap
from rebut.formats.asl.traits import Reply
from rebut.formats.charts import phrases as p
from rebut.model import declarations as d

INSTANT_KINDS = ("Pass", "Choice", "Fail", "Succeed")


class Translation:
    def __init__(self, whole: Flow) -> None:
        self._whole, self._all = whole, list(whole.walk())
        self._draft = Draft(whole)
        self._handling = Handling(self._draft, self._all)
        self._items_in_doubt = traits.may_fix_items(whole)
        self._waits_may_time_out = _waits_may_time_out(whole)

    def machine(self, title: str) -> d.Machine:
        """It is `ordered`, so that a fault takes the first retrier or catcher that is open to it."""
        draft, span = self._draft, self._whole.fields.span
        for state in self._all:
            self._add_steps(state)
            self._handling.add_faults(state)
        for state in self._all:
            self._handling.add_idle_catchers(state)
            if state not in draft.overlapping and any(
                flow.first in draft.overlapping for flow in state.flows
            ):
                Overlap(draft, state).add()
        if "TimeoutSeconds" in self._whole.fields:
            self._add_timeout()
        endings = (
            d.State(draft.succeeded, ("final",), span=self._whole.fields.key_span("States")),
            d.State(draft.failed, ("final",), members=self._resetting("entry", self._all), span=span),
        )
        members = (d.Ordered(span=span), *draft.data, *self._states(self._whole), *endings, *draft.steps)
        return d.Machine(title, located(members, span), span=span)

    def _add_steps(self, state: State) -> None:
        draft = self._draft
        match state.kind, state.onward:
            case "Choice", _:
                self._add_choice(state)
            case _, None:
                draft.decide(state, "done", list(self._handling.ways(declared_by(state))))
            case "Task", link:
                self._add_task(state, draft.way(state, link))
            case "Wait", link:
                draft.own_step(state, "done", self._ending_wait(state, draft.way(state, link)))
            case "Parallel", link:
                joined = p.all_of(*(p.name(draft.end_of(branch)) for branch in state.flows))
                draft.own_step(state, "done", draft.way(state, link, joined))
            case "Map", _:
                self._add_map(state)
            case _, link:
                draft.own_step(state, "done", draft.way(state, link))

    def _add_choice(self, state: State) -> None:
        draft = self._draft
        ways = [draft.way(state, one.link, p.unknown(one.condition, one.link.span)) for one in state.rules]
        if state.onward:
            ways.append(draft.way(state, state.onward))
        else:
            ways += self._handling.ways(Error(NO_CHOICE, state, disputed=True))
        draft.decide(state, "decides", ways)

    def _add_task(self, task: State, way: Way) -> None:
        draft, reply = self._draft, traits.reply(task)
        if reply in (Reply.PROMPT, Reply.PRESUMED):
            draft.own_step(task, "done", way)
            return
        event = draft.name(task, "returns")
        draft.data.append(d.Event(event, span=task.span))
        draft.steps.append(way.transition([draft.place(task)], [p.name(event)], draft.name(task, "done")))
        if reply is Reply.UNREAD:
            answers = p.unknown(f"the resource of {task.name} is sure to answer", task.span)
            draft.own_step(task, "answers", replace(way, guard=answers))
        if traits.has_deadline(task):
            draft.decide(task, "times_out", list(self._handling.ways(Error(TIMEOUT, task))))

    def _ending_wait(self, wait: State, way: Way) -> Way:
        """Without a clock, a wait could overtake a shorter one or a timeout. That is left in doubt."""
        if not (seconds := _seconds(wait)):
            return way
        if self._waits_may_time_out:
            return replace(way, guard=p.unknown(f"{wait.name} ends before the execution times out"))
        beside = (state for branch in wait.flow.rivals for state in branch.walk())
        quicker = [p.name(self._draft.place(state)) for state in beside if _is_quicker(state, seconds)]
        if not quicker:
            return way
        overtakes = p.all_of(p.any_of(*quicker), p.unknown(f"{wait.name} overtakes a quicker state"))
        # A guard would also put in doubt that the wait ends at all.
        return replace(way, body=(d.If(overtakes, (), span=way.span), *way.body))

    def _add_map(self, state: State) -> None:
        """Any finite number of items: no count is kept, and fairness brings the last one."""
        assert state.onward
        draft, span, (flow,) = self._draft, state.span, state.flows
        more, none_left = draft.name(state, "has_items"), p.assign(draft.name(state, "has_items"), p.FALSE)
        draft.data.append(p.flag(more, span))
        draft.inside[state] += (
            d.Hook("entry", self._gets_items(state, more), span=span),
            d.Hook("exit", (none_left,), span=span),
        )
        between, last = draft.end_of(flow), draft.name(state, "last_item")
        for title, body in ((last, (none_left,)), (draft.name(state, "next_item"), ())):
            way = Way(draft.place(flow.first), flow.start.span, p.name(more), body)
            draft.steps.append(way.transition([between], title=title))
        draft.steps.append(d.Assumption("strongly fair", p.name(last), span=span))
        draft.own_step(state, "done", draft.way(state, state.onward, p.negate(p.name(more))), between)

    def _gets_items(self, state: State, more: str) -> tuple[d.Statement, ...]:
        if self._items_in_doubt:
            return (p.assign(more, p.unknown(f"{state.name} gets that many items")),)
        some = self._draft.name(state, "gets_items")
        return d.Choose(some, p.name("bool"), span=state.span), p.assign(more, p.name(some))

    def _add_timeout(self) -> None:
        """It can strike anywhere, no catcher sees it, and no run outlasts it."""
        draft, whole = self._draft, self._whole
        span, title = whole.fields.key_span("TimeoutSeconds"), draft.fresh("timeout")
        can_be_slow = self._waits_may_time_out or whole.has_loop() or any(map(_can_be_slow, self._all))
        sources = [*whole.states, *(pause.name for pause in draft.pauses[whole])]
        guard = p.TRUE if can_be_slow else p.unknown("the execution times out")
        draft.steps.append(Way(draft.failed, span, guard).transition(sources, title=title))
        draft.steps.append(d.Assumption("strongly fair", p.name(title), span=span))

    def _states(self, flow: Flow) -> Iterator[d.Declaration]:
        draft, holder = self._draft, flow.holder
        if holder and holder.kind == "Map":
            resets = self._resetting("entry", holder.descendants())
            yield d.State(draft.end_of(flow), ("initial",), members=resets, span=holder.span)
        else:
            start = flow.start.span
            yield d.Start((d.Path((draft.place(flow.first),), span=start),), span=start)
        yield from map(self._state, flow.states.values())
        yield from draft.pauses[flow]
        if holder and holder.kind == "Parallel":
            yield d.State(draft.end_of(flow), span=p.ANYWHERE)

    def _state(self, state: State) -> d.State:
        draft, is_parallel = self._draft, state.kind == "Parallel"
        members = [*draft.inside[state], *self._resetting("exit", state.descendants())]
        for flow in state.flows:
            inner = tuple(self._states(flow))
            if is_parallel:
                region = draft.name(state, draft.role_of(flow))
                inner = (d.State(region, members=inner, span=flow.fields.span),)
            members += inner
        return d.State(draft.place(state), (), is_parallel, tuple(members), span=state.span)

    def _resetting(self, moment: Literal["entry", "exit"], states: list[State]) -> tuple[d.Hook, ...]:
        resets = self._draft.resets(states)
        return (d.Hook(moment, resets, span=p.ANYWHERE),) if resets else ()


def _seconds(state: State) -> float | None:
    return traits.number(state.fields, "Seconds")


def _is_quicker(state: State, seconds: float) -> bool:
    own = _seconds(state)
    return state.kind in INSTANT_KINDS or (own is not None and own < seconds)


def _can_be_slow(state: State) -> bool:
    return state.kind in ("Task", "Map") or (state.kind == "Wait" and _seconds(state) is None)


def _waits_may_time_out(whole: Flow) -> bool:
    limit = traits.number(whole.fields, "TimeoutSeconds")
    return limit is not None and sum(filter(None, map(_seconds, whole.walk()))) >= limit
