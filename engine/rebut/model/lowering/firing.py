"""Which of the transitions that one trigger could set off do fire, and firing them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from rebut.model import terms as t
from rebut.model.chart import Instance, State, Transition
from rebut.model.conditions import decided
from rebut.model.lowering.blocking import can_finish, can_wait, waiting_first
from rebut.model.lowering.statechart import Statechart, domain
from rebut.model.programs import Assign, Assume, Memory, Note, Pick, Program, joined, when
from rebut.model.system import Signal
from rebut.model.terms import Term


def readiness(instance: Instance, transition: Transition) -> Term:
    """Whether a transition whose source is active can fire, given its trigger."""
    outlasts_the_end = transition.source is instance.root or transition.source.final
    running = t.negate(instance.finished) if outlasts_the_end else t.TRUE
    timely = transition.timer.open if transition.timer else t.TRUE
    return t.conjoin([running, timely, decided(transition.guard.term)])


class Firing:
    """`selection` sets a flag for each transition that fires and changes no slot. `execution` follows it."""

    def __init__(
        self, memory: Memory, instance: Instance, candidates: Sequence[Transition], meanwhile: Program = ()
    ) -> None:
        """`meanwhile` runs after the guards have been read, and before anything fires."""
        self._memory, self._instance, self._meanwhile = memory, instance, meanwhile
        self._taken = {transition: memory.local() for transition in candidates}
        self._leaving: dict[State, list[Transition]] = defaultdict(list)
        for transition in candidates:
            self._leaving[transition.source].append(transition)
        self._towards_sources: dict[State | None, set[State]] = defaultdict(set)
        for source in self._leaving:
            for state in (source, *source.ancestors()):
                self._towards_sources[state.parent].add(state)

    @classmethod
    def on(cls, memory: Memory, instance: Instance, signal: Signal) -> Self:
        return cls(memory, instance, instance.by_trigger.get(signal, []))

    @property
    def fires(self) -> Term:
        return t.disjoin(self._taken.values())

    @cached_property
    def selection(self) -> Program:
        return self._select(self._instance.root) + self._settle_conflicts()

    def alone(self) -> Program:
        """A whole step in which something fires."""
        if len(self._taken) != 1:
            return (*self.selection, Assume(self.fires), *self._meanwhile, *self.execution())
        (only,) = self._taken
        enabled = t.conjoin([only.source.active, readiness(self._instance, only)])
        return (Assume(enabled), *self.effect(only))

    def effect(self, transition: Transition) -> Program:
        return self._meanwhile + self._execute([(transition, t.TRUE)])

    def execution(self) -> Program:
        return self._execute([(transition, self._taken[transition]) for transition in self._innermost_first])

    @cached_property
    def _innermost_first(self) -> list[Transition]:
        def under(state: State) -> list[Transition]:
            inner = [one for child in self._involved(state) for one in under(child)]
            return inner + self._leaving[state]

        return under(self._instance.root)

    def _involved(self, state: State) -> list[State]:
        """Its children that are or hold a source, in order. They may be a few among thousands."""
        some = self._towards_sources[state]
        if state.parallel:
            return [child for child in state.children if child in some]
        return sorted(some, key=lambda child: child.number)

    def _select(self, state: State) -> Program:
        program = joined(when(child.active, self._select(child)) for child in self._involved(state))
        if own := self._leaving[state]:
            program += when(self._gets_up_to(state), self._choose_among(own))
        return program

    def _gets_up_to(self, state: State) -> Term:
        """Whether the trigger is still on offer to `state` once the states inside it have had their turn."""
        if state.parallel and self._instance.ordered:
            return t.disjoin(map(self._gets_past, state.children))  # SCXML asks from each region apart
        return t.conjoin(self._gets_past(child) for child in self._involved(state))

    def _gets_past(self, state: State) -> Term:
        declined = (t.negate(self._taken[transition]) for transition in self._leaving[state])
        return t.conjoin([self._gets_up_to(state), *declined])

    def _is_enabled(self, transition: Transition) -> Term:
        """One whose body would have to wait is not, so it neither outranks nor holds up another."""
        effect = self.effect(transition) if can_wait(transition.body) else ()
        return t.conjoin([readiness(self._instance, transition), can_finish(effect, transition.span)])

    def _choose_among(self, rivals: list[Transition]) -> Program:
        guards = [self._is_enabled(rival) for rival in rivals]
        takes = [Assign(self._taken[rival], t.TRUE) for rival in rivals]
        if self._instance.ordered or len(rivals) == 1:
            found = self._memory.local()
            arms = zip(guards, takes, strict=True)
            tries = (
                when(t.conjoin([t.negate(found), guard]), [take, Assign(found, t.TRUE)])
                for guard, take in arms
            )
            return joined(tries)
        # Picking before reading a guard keeps one rival's doubt off the edge of another.
        choice = self._memory.local(0, len(rivals))
        options: list[Program] = [(Assume(guard), take) for guard, take in zip(guards, takes, strict=True)]
        options.append((Assume(t.negate(t.disjoin(guards))),))
        return (
            Pick(choice),
            *joined(when(t.apply("==", choice, n), arm) for n, arm in enumerate(options)),
        )

    def _settle_conflicts(self) -> Program:
        """A transition that leaves a parallel state cannot fire beside another that moves inside it."""
        domains = {one: domain(one) for one in self._innermost_first if one.targets}
        sweeping = [one for one, scope in domains.items() if _leaves_a_parallel_state(one, scope)]
        if not sweeping:
            return ()
        program: Program = ()
        if self._instance.ordered:
            earlier: list[Transition] = []
            for one, scope in domains.items():
                rivals = [e for e in earlier if scope.contains(domains[e]) or domains[e].contains(scope)]
                program += when(self._any_taken(rivals), self._drop([one]))
                earlier.append(one)
            return program
        for one in sorted(sweeping, key=lambda one: len(domains[one].path)):
            rivals = [
                other for other in domains if other is not one and domains[one].contains(domains[other])
            ]
            wins = self._memory.local()
            contest = (Pick(wins), *when(wins, self._drop(rivals), self._drop([one])))
            program += when(t.conjoin([self._taken[one], self._any_taken(rivals)]), contest)
        return program

    def _any_taken(self, transitions: list[Transition]) -> Term:
        return t.disjoin(self._taken[transition] for transition in transitions)

    def _drop(self, transitions: list[Transition]) -> Program:
        return tuple(Assign(self._taken[transition], t.FALSE) for transition in transitions)

    def _execute(self, firing: list[tuple[Transition, Term]]) -> Program:
        """All the exits, then all the bodies, then all the entries."""
        chart = Statechart(self._memory, self._instance)
        notes, exits, bodies, entries = [], [], [], []
        for transition, taken in firing:
            timer = transition.timer
            spent = [Assign(timer.slot, t.FALSE)] if timer and not timer.patient else []
            notes.append(when(taken, [Note(transition.mark), *spent]))
            bodies.append(when(taken, waiting_first(transition.body)) if transition.body else ())
            if transition.targets:
                exits.append(when(taken, chart.leave_inside(domain(transition), transition.source)))
                entries.append(when(taken, chart.enter_inside(domain(transition), transition.targets)))
        return joined([*notes, *reversed(exits), *bodies, *entries])


def _leaves_a_parallel_state(transition: Transition, scope: State) -> bool:
    around = (transition.source, *transition.source.ancestors())
    return any(state.parallel and scope.contains(state) for state in around) or any(
        state.parallel for state in transition.source.descendants()
    )
