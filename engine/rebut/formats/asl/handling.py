"""Where an error leads: through the retriers and catchers of its state, and then of each around it."""

from collections.abc import Iterable, Iterator

from rebut.formats.asl.definition import Catcher, Retrier, State
from rebut.formats.asl.draft import Draft, Way
from rebut.formats.asl.errors import OTHER, THRESHOLD, Error, Takes, faults, takes
from rebut.formats.asl.traits import is_distributed, tolerates_failures
from rebut.formats.charts import phrases as p
from rebut.model import declarations as d
from rebut.model import expressions as e

MOST_COUNTED_ATTEMPTS = 25


class Handling:
    """The ways that an error can take are tried in order, and the last is always open."""

    def __init__(self, draft: Draft, states: Iterable[State]) -> None:
        self._draft = draft
        self._used: set[tuple[State, Catcher]] = set()
        self._counters = {
            (state, retrier): self._declare_counter(state, number, retrier.attempts)
            for state in states
            for number, retrier in enumerate(state.retriers, 1)
            if retrier.attempts
        }

    def _declare_counter(self, state: State, number: int, attempts: int) -> str:
        counter = self._draft.name(state, "retries" if len(state.retriers) == 1 else f"retries{number}")
        values = p.binary(p.literal(0), "..", p.literal(min(attempts, MOST_COUNTED_ATTEMPTS)))
        self._draft.data.append(d.Variable(counter, values, p.literal(0), span=state.span))
        self._draft.counters[state].append(counter)
        return counter

    def add_faults(self, state: State) -> None:
        """One fault for the state, whose argument is the error."""
        draft = self._draft
        alike: dict[tuple[Way, ...], list[str]] = {}
        for error in faults(state):
            ways = tuple(self.ways(error))
            if len(ways) > 1 or not error.disputed:  # otherwise it does just what `States.Runtime` does
                alike.setdefault(ways, []).append(draft.error_name(str(error.name)))
        if not alike:
            return
        fault = draft.name(state, "fails")
        errors = p.enum(error for some in alike.values() for error in some)
        draft.data.append(
            d.Event(fault, (d.Parameter("error", errors, span=state.span),), "fault", span=state.span)
        )
        for ways, names in alike.items():
            triggers = [p.call(fault, p.name(error)) for error in names]
            draft.steps += (way.transition([draft.place(state)], triggers) for way in ways)

    def add_idle_catchers(self, state: State) -> None:
        """A catcher that no error gets to is kept, so that `reach` lists it as dead."""
        draft = self._draft
        for catcher in state.catchers:
            if (state, catcher) not in self._used:
                target = draft.place(state.flow.states[str(catcher.link.target)])
                draft.steps.append(Way(target, catcher.link.span, p.FALSE).transition([draft.place(state)]))

    def ways(self, error: Error) -> Iterator[Way]:
        draft, origin = self._draft, error.origin
        for state in origin.outwards():
            if state.kind == "Map" and state is not origin:
                if tolerates_failures(state):
                    tolerated = p.unknown(f"{state.name} tolerates one more failed item", state.span)
                    yield Way(draft.end_of(state.flows[0]), state.span, tolerated)
                if tolerates_failures(state) or is_distributed(state):
                    error = Error(THRESHOLD, state, cause=error)
            yield from self._retries(state, error)
            for catcher in state.catchers:
                if answer := takes(catcher.errors, error, state):
                    self._used.add((state, catcher))
                    yield draft.way(state, catcher.link, _condition(answer, catcher.errors, error))
                    if answer is Takes.SURELY:
                        return
        yield Way(draft.failed, origin.span)

    def _retries(self, state: State, error: Error) -> Iterator[Way]:
        """Only the first retrier that takes an error is asked, even if it has no attempts left."""
        surest = Takes.SURELY
        for retrier in state.retriers:
            if answer := takes(retrier.errors, error, state):
                surest = min(surest, answer)
                yield from self._attempts(state, retrier, _condition(surest, retrier.errors, error))
                if answer is Takes.SURELY:
                    return

    def _attempts(self, state: State, retrier: Retrier, applies: e.Expr) -> Iterator[Way]:
        if retrier.attempts == 0:
            return
        pause = self._draft.pause(state, "retrying")
        if retrier.attempts:
            counter = self._counters[state, retrier]
            left = p.compare(p.name(counter), "<", p.literal(min(retrier.attempts, MOST_COUNTED_ATTEMPTS)))
            count = p.assign(counter, p.binary(p.name(counter), "+", p.literal(1)))
            yield Way(pause, retrier.span, p.all_of(left, applies), (count,))
        if retrier.attempts is None or retrier.attempts > MOST_COUNTED_ATTEMPTS:
            left = p.unknown(f"{state.name} has attempts left", retrier.span)
            yield Way(pause, retrier.span, p.all_of(left, applies))


def _condition(answer: Takes, names: tuple[str, ...], error: Error) -> e.Expr:
    if answer is Takes.SURELY:
        return p.TRUE
    what = "the error" if error.name in (None, OTHER) or error.cause else error.name
    return p.unknown(f"{' or '.join(names)} takes {what} of {error.origin.name}")
