"""A fault must still strike wherever it could, and do what it did."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rebut.behaviour.exploration import Exploration
from rebut.explore.space import Mask
from rebut.lang.machines.context import Context, Observer
from rebut.lang.machines.expressions import condition
from rebut.model import terms as t
from rebut.model.chart import History, Instance, State, Transition
from rebut.plans.bodies import assigned
from rebut.plans.surveys import Region
from rebut.plans.weakening import facts
from rebut.plans.weakening.claims import variables_read
from rebut.plans.weakening.pairs import Pair, element_of, scopes_of
from rebut.plans.weakening.signs import Sign
from rebut.report.refusals import Refusal


def signs(pair: Pair) -> Iterator[Sign]:
    """One that is gone or has a new budget has been reported as that."""
    budgets = {
        one.signal: one.strikes.high if one.strikes else np.inf
        for one in pair.old.chart.stimuli
        if one.kind == "fault"
    }
    kept = [
        one.signal
        for one in pair.new.chart.stimuli
        if one.kind == "fault"
        and one.signal in budgets
        and (not one.strikes or one.strikes.high >= budgets[one.signal])
    ]
    explained = set()
    for old in (one for one in pair.old.chart.transitions if one.trigger and one.trigger in kept):
        for sign in _Strike(pair, old).signs():
            explained.add(old.trigger)
            yield sign
    striking = {label.step.signal for label in pair.now.exploration.labels}
    for signal in facts.in_all(
        pair.was.allowed, lambda one: (x.step.signal for x in facts.labels_leaving(one))
    ):
        if signal and signal in kept and signal not in striking and signal not in explained:
            yield Sign(element_of(pair.new, signal.family), f"The fault {signal} can no longer strike.")


def _same_state(pair: Pair, owner: str, path: tuple[str, ...]) -> tuple[Instance, State] | None:
    """Where it was, or else wherever it has been moved to."""
    moved = (
        found
        for key, found in pair.new_states.items()
        if key[0] == owner and key[1][-1:] == path[-1:] and key not in pair.old_states
    )
    return pair.new_states.get((owner, path)) or next(moved, None)


def _taking(exploration: Exploration, transitions: list[Transition]) -> Mask:
    marks = {one.mark for one in transitions}
    signals = {one.trigger for one in transitions}
    return exploration.graph.edges(
        lambda label: label.step.signal in signals and not marks.isdisjoint(label.fired)
    )


def _after(exploration: Exploration, transitions: list[Transition]) -> Mask:
    """Wherever a run can be once it has taken one of them."""
    graph = exploration.graph
    landed = graph.only(graph.targets[_taking(exploration, transitions) & ~graph.halted])
    return graph.forward(landed, graph.edges(lambda label: True))


class _Strike:
    """One transition of the old machine that a fault sets off."""

    def __init__(self, pair: Pair, old: Transition) -> None:
        self.pair, self.old, self.owner = pair, old, old.mark.instance
        self.was, self.now = pair.was.exploration, pair.now.exploration
        self.element = pair.heirs.get(old.element, old.element)
        self.struck = self.was.graph.left_by(_taking(self.was, [old])) & self.was.where(old.source.active)

    def signs(self) -> Iterator[Sign]:
        place = _same_state(self.pair, self.owner, self.old.source.path)
        if not (place and self.struck.any()):
            return
        instance, source = place
        there, fault = self.now.where(source.active), self.old.trigger
        where = f"in {source.shown}" if source.path else f"in {instance.element}"
        answers = [one for one in instance.transitions if one.trigger == fault]
        span = getattr(self.pair.new_steps.get(self.element), "span", None)
        strikes = self.now.graph.left_by(_taking(self.now, answers))
        harms = self.now.graph.left_by(_taking(self.now, list(filter(self._does_as_much, answers))))
        if there.any() and not (there & strikes).any():
            yield Sign(self.element, f"The fault {fault} can no longer strike {where}.", span)
        elif (spared := self._exposed(instance, source) & ~harms).any():
            number = int(spared.argmax())
            how = (
                "no longer leads where it did" if strikes[number] else "cannot strike at the end of this run"
            )
            witness = self.now.trace(self.now.first_run_to(number))
            yield Sign(self.element, f"The fault {fault} {where} {how}.", span, witness)
        else:
            yield from self._bypasses(strikes)

    def _exposed(self, instance: Instance, source: State) -> Mask:
        """Where the old transition would fire in the new machine."""
        guard = self._old_guard(source)
        if guard is None:
            return np.zeros(len(self.now.space), bool)
        open_ = self._open(self.was, self.old.source, self.old.guard.term)
        exposed = self._open(self.now, source, guard) & ~self.now.where(instance.finished)
        for leaf in (one for one in (self.old.source, *self.old.source.descendants()) if not one.children):
            outranked = (open_ & ~self.struck & self.was.where(leaf.active)).any()
            if outranked and (place := _same_state(self.pair, self.owner, leaf.path)):
                exposed &= ~self.now.where(place[1].active)
        return exposed

    def _open(self, exploration: Exploration, source: State, guard: t.Term) -> Mask:
        counts = (one.strikes for one in exploration.chart.stimuli if one.signal == self.old.trigger)
        budget = [t.apply("<", count, count.high) for count in counts if count]
        return exploration.where(t.conjoin([source.active, *budget, guard])) & facts.stable(exploration)

    def _old_guard(self, source: State) -> t.Term | None:
        """None if it cannot be evaluated in the new machine."""
        written = getattr(self.pair.old_steps[self.old.element], "guard", None)
        if written is None:
            return t.TRUE if self.old.guard.term == t.TRUE else None
        scope = scopes_of(self.pair.new)[self.owner]
        observer = Observer(scope.chart.memory.fork(), sees_steps=False)
        context = replace(Context(scope, source), observer=observer, bindings=dict(self.old.guard.bindings))
        try:
            term = condition(context, self.pair.pinned(written, self.owner)).term
        except Refusal:
            return None
        return (
            term
            if all(slot.index < len(self.now.space.system.slots) for slot in t.slots_read(term))
            else None
        )

    def _does_as_much(self, new: Transition) -> bool:
        """It may pass through new states first, or lead elsewhere if a claim forbade where it led."""
        names, old_names = ([target.path[-1] for target in one.targets] for one in (new, self.old))
        if names == old_names or not old_names:
            return True
        allowed = facts.in_all(self.pair.was.allowed, facts.active_states)
        goals = [one for one in self.old.targets if not isinstance(one, History)]
        if any((self.owner, goal.path) not in allowed for goal in goals):
            return bool(names) and names != list(self.old.source.path[-1:])
        if not names or any((self.owner, target.path) in self.pair.old_states for target in new.targets):
            return False
        onward = Region(self.now, _after(self.now, [new]))
        return {(self.owner, goal.path) for goal in goals} <= set(facts.active_states(onward))

    def _bypasses(self, strikes: Mask) -> Iterator[Sign]:
        """A step that wrote what a claim reads, and then left the machine exposed, may not now skip that."""
        read = {name.rpartition(".")[2] for claim in self.pair.old.claims for name in variables_read(claim)}
        for old in self.pair.old.chart.transitions:
            if old.mark.instance != self.owner or self.old.source not in old.targets:
                continue
            heir = self.pair.heirs.get(old.element)
            heirs = [
                one
                for one in self.pair.new.chart.transitions
                if (one.element, one.mark.instance, one.source.path) == (heir, self.owner, old.source.path)
                and [x.path[-1] for x in one.targets] != [x.path[-1] for x in old.targets]
            ]
            is_watched = heirs and read & set(assigned(self.pair.old_steps[old.element].body))
            if heir and is_watched and not (_after(self.now, heirs) & strikes).any():
                message = f"{heir} now skips {self.old.source.shown}, where {self.old.trigger} strikes."
                yield Sign(heir, message, heirs[0].span)
