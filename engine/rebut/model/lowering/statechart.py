"""Programs that leave and enter states, in SCXML's order."""

from collections.abc import Iterable, Sequence

from rebut.model import terms as t
from rebut.model.chart import History, Instance, State, Timer, Transition
from rebut.model.programs import Assign, Memory, Program, joined, when
from rebut.model.terms import Term

Targets = Sequence[State | History]


def domain(transition: Transition) -> State:
    """The innermost state that a transition with targets neither leaves nor enters."""
    source = transition.source
    candidates = [source, *source.ancestors()] if transition.internal else source.ancestors()
    return next(
        state
        for state in candidates
        if (transition.internal or not state.parallel)
        and all(state.contains(target) and target is not state for target in transition.targets)
    )


def is_complete(state: State) -> Term:
    if state.parallel:
        return t.conjoin(map(is_complete, state.children))
    return t.disjoin(child.active for child in state.children if child.final)


class Statechart:
    def __init__(self, memory: Memory, instance: Instance) -> None:
        self._memory, self._instance = memory, instance

    def leave_inside(self, state: State, source: State) -> Program:
        """Leaves whatever is active inside `state`. `source` is known to be, which saves asking."""
        if state.parallel:
            return joined(self._leave(child, source) for child in reversed(state.children))
        if known := state.child_towards(source):
            return self._leave(known, source)
        return joined(when(child.active, self._leave(child, source)) for child in state.children)

    def _leave(self, state: State, source: State) -> Program:
        assert state.slot
        return (
            *(Assign(copy, slot) for history in state.histories for slot, copy in history.copies.items()),
            *self.leave_inside(state, source),
            *state.exit,
            *_stop(state.timers),
            Assign(state.slot, t.FALSE),
        )

    def enter(self, state: State, targets: Targets) -> Program:
        return self._arrive(state) + self.enter_inside(state, targets)

    def enter_inside(self, state: State, targets: Targets) -> Program:
        """Enters the targets that lie inside `state`, and initial states wherever they say nothing."""
        targets = [target for target in targets if state.contains(target) and target is not state]
        if not targets and state.start.targets:
            return state.start.body + self.enter_inside(state, state.start.targets)
        for history in state.histories:
            if history in targets:
                visited = t.apply("!=", next(iter(history.copies.values())), 0)
                first_time = history.default.body + self.enter_inside(state, history.default.targets)
                return when(visited, self._restore(state, history), first_time)
        entered = state.children if state.parallel else dict.fromkeys(map(state.child_towards, targets))
        return joined(self.enter(child, targets) for child in entered if child)

    def _restore(self, state: State, history: History) -> Program:
        program: Program = ()
        for child in state.children:
            assert child.slot
            inside = self._restore(child, history) if history.deep else self.enter_inside(child, ())
            program += when(
                t.apply("==", history.copies[child.slot], child.number), self._arrive(child) + inside
            )
        return program

    def _arrive(self, state: State) -> Program:
        return (
            *([Assign(state.slot, t.Const(state.number))] if state.slot else []),
            *(Assign(timer.slot, t.Const(timer.deadline + 1)) for timer in state.timers),
            *state.entry,
            *(self._complete(state.parent) if state.final and state.parent else ()),
        )

    def _complete(self, state: State) -> Program:
        """Announces that `state` is done, and then each parallel state that this completes."""
        if state.parent is None:
            return _stop(self._instance.outermost_timers)
        program: Program = ()
        if (signal := self._instance.done_signal(state)) in self._instance.raisable:
            program = self._instance.raising(self._memory, t.Const(self._instance.raisable.index(signal)))
        if state.parent.parallel:
            program += when(is_complete(state.parent), self._complete(state.parent))
        return program


def _stop(timers: Iterable[Timer]) -> Program:
    return tuple(Assign(timer.slot, t.FALSE) for timer in timers)
