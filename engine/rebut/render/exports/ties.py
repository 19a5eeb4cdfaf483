"""Keeps the order of an `ordered` machine's ties, where an action in a state is one of the rivals."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.lang.machines.scopes import Scope
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.chart import State
from rebut.report.refusals import Refusal


def with_rivals_together(declared: d.Machine, scope: Scope) -> d.Machine:
    """A state's block is printed in one piece, so transitions that must come before its actions move in."""
    assert scope.instance
    moved = dict(_early_rivals(scope)) if scope.instance.ordered else {}
    gone = {id(one) for rivals in moved.values() for one in rivals}

    def inside(members: tuple[d.Declaration, ...], path: tuple[str, ...]) -> tuple[d.Declaration, ...]:
        kept = (
            replace(one, members=inside(one.members, (*path, one.name))) if isinstance(one, d.State) else one
            for one in members
            if id(one) not in gone
        )
        return (*moved.get(path, ()), *kept)

    return replace(declared, members=inside(declared.members, ()))


def _early_rivals(scope: Scope) -> Iterator[tuple[tuple[str, ...], list[d.Transition]]]:
    leaving: dict[State, list[tuple[d.Transition, State]]] = {}
    for member, holder in scope.members:
        if holder and isinstance(member, d.Transition) and len(member.sources) <= 1:
            source = scope.find_state(member.sources[0], holder) if member.sources else holder
            assert isinstance(source, State)
            leaving.setdefault(source, []).append((member, holder))
    for source, rivals in leaving.items():
        outside = [(one, holder) for one, holder in rivals if holder is not source]
        inside = [one for one, holder in rivals if holder is source]
        if any(_wins_a_tie(first, second) for first, _ in outside for second in inside):
            for one, holder in outside:
                _check_names(scope, one, holder, source)
            yield source.path, [one for one, _ in outside]


def _wins_a_tie(first: d.Transition, second: d.Transition) -> bool:
    can_tie = not set(first.triggers).isdisjoint(second.triggers) or (first.urgent and second.urgent)
    return can_tie and first.span.start <= second.span.start


def _check_names(scope: Scope, moved: d.Transition, old: State, new: State) -> None:
    """A name means the nearest state that has it, which may be another one from the new place."""
    names = [d.Path((one.text,), span=one.span) for one in e.walk(moved) if isinstance(one, e.Name)]
    nearer = {new, *new.ancestors()} - {old, *old.ancestors()}
    for path in (*moved.sources, *moved.targets, *names):
        namesakes = scope.states.get(path.parts[0], [])
        if namesakes[1:] and any(one.parent in nearer for one in namesakes):
            message = f"This ties with an action of `{new.shown}`, where `{path}` names another state."
            raise Refusal.of("export.inexpressible", message, moved.span, "Rename one of the two states.")
