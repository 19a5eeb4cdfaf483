"""Builds a machine's tree of states, and checks how each is entered."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from rebut.lang.machines.context import Context, invalid
from rebut.lang.machines.scopes import Scope, duplicate
from rebut.lang.machines.statements import body
from rebut.model import declarations as d
from rebut.model.chart import Entrance, History, State
from rebut.model.limits import MAX_DEPTH, too_deep
from rebut.model.marks import qualified
from rebut.model.spelling import spell_name
from rebut.report.refusals import Refusal
from rebut.report.wording import listing


def declare_states(scope: Scope, members: Sequence[d.Declaration]) -> None:
    """Also lists every member in `scope.members`, with the state that holds it."""
    assert scope.instance
    root = scope.instance.root
    _declare_inside(scope, root, members)
    endings = Counter(state.path[start:] for state in root.descendants() for start in range(len(state.path)))
    for state in root.descendants():
        suffixes = (state.path[start:] for start in reversed(range(len(state.path))))
        state.shown = ".".join(next((suffix for suffix in suffixes if endings[suffix] == 1), state.path))


def _declare_inside(scope: Scope, parent: State, members: Sequence[d.Declaration]) -> None:
    scope.members += ((member, parent) for member in members)
    declared: dict[str, d.State | d.History] = {}
    for member in members:
        if isinstance(member, d.State | d.History) and declared.setdefault(member.name, member) is not member:
            scope.work.errors.add(duplicate(member.name, member.span, declared[member.name].span))
    children = [member for member in declared.values() if isinstance(member, d.State)]
    if children and len(parent.path) == MAX_DEPTH:
        raise too_deep(children[0].span)
    assert scope.instance
    memory, variable = scope.chart.memory, scope.instance.states_variable
    shared = memory.slot(variable, 0, len(children)) if children and not parent.parallel else None
    for number, child in enumerate(children, 1):
        state = State(
            (*parent.path, child.name),
            child.span,
            parent,
            slot=shared or memory.slot(variable),
            number=number if shared else 1,
            parallel=child.parallel,
            final="final" in child.markers,
            idle="idle" in child.markers,
        )
        parent.children.append(state)
        scope.add_state(state)
        _declare_inside(scope, state, child.members)
    for member in declared.values():
        if isinstance(member, d.History):
            _declare_history(scope, parent, member)


def _declare_history(scope: Scope, parent: State, declared: d.History) -> None:
    history = History((*parent.path, declared.name), declared.span, parent, declared.deep)
    for state in parent.descendants() if declared.deep else parent.children:
        if state.slot and state.slot not in history.copies:
            name = qualified(scope.owner, f"history {declared.name}")
            history.copies[state.slot] = scope.chart.memory.slot(name, 0, state.slot.high)
    parent.histories.append(history)
    scope.add_state(history)


def check_states(scope: Scope) -> None:
    """Fills in each state's start, and the bodies of `entry` and `exit`."""
    assert scope.instance
    held: dict[State | None, list[d.Declaration]] = {}
    for member, state in scope.members:
        held.setdefault(state, []).append(member)
    for state in (scope.instance.root, *scope.instance.root.descendants()):
        cx, members = Context(scope, state), held.get(state, [])
        with scope.work.errors.collect():
            _check_shape(state, members)
            state.start = _start(cx, state, members)
        for member in members:
            with scope.work.errors.collect():
                if isinstance(member, d.Hook):
                    setattr(state, member.moment, getattr(state, member.moment) + body(cx, member.body))
                elif isinstance(member, d.History):
                    _check_history(cx, state, member)


def _check_shape(state: State, members: list[d.Declaration]) -> None:
    if state.final and state.children:
        raise Refusal.of("lang.invalid", f"The final state `{state.shown}` has states inside it.", state.span)
    if state.final and state.parent and state.parent.parallel:
        message = f"`{state.shown}` is a region, which cannot itself be final."
        raise Refusal.of("lang.invalid", message, state.span, "Put a final state inside it.")
    for member in members:
        if isinstance(member, d.Hook) and member.moment == "exit" and state.parent is None:
            raise invalid(
                "A machine is never exited.", member, "Put this in the `entry` of its final states."
            )


def _start(cx: Context, state: State, members: list[d.Declaration]) -> Entrance:
    marked = [member for member in members if isinstance(member, d.State) and "initial" in member.markers]
    explicit = [member for member in members if isinstance(member, d.Start)]
    if state.parallel:
        if explicit:
            raise invalid("A parallel state enters all its regions, so it has no `initial`.", explicit[0])
        return Entrance()
    if len(starts := [*marked, *explicit]) > 1:
        raise invalid("There is already an initial state here.", starts[1], "Keep one `initial`.")
    if explicit:
        return _entrance(cx, state, explicit[0].targets, explicit[0].body)
    initial = [child for child in state.children if marked and child.path[-1] == marked[0].name]
    if not initial and len(state.children) > 1:
        first = state.children[0]
        message = f"`{state.shown or cx.scope.owner or cx.scope.chart.name}` has no initial state."
        raise Refusal.of(
            "lang.invalid", message, first.span, f"Write `initial state {spell_name(first.path[-1])}`."
        )
    return Entrance(tuple(initial or state.children))


def _check_history(cx: Context, state: State, declared: d.History) -> None:
    if not state.children or state.parent is None:
        raise invalid("A history belongs inside a state that has states of its own.", declared)
    history = next((one for one in state.histories if one.path[-1] == declared.name), None)
    if history is None:
        return  # a duplicate, which has been reported
    history.default = _entrance(cx, state, declared.default, declared.body)
    if any(target in state.histories for target in history.default.targets or state.start.targets):
        fix = f"Give it a state to start in: `history {spell_name(declared.name)} -> a`."
        raise invalid("Before its first visit, this history leads only to a history.", declared, fix)


def _entrance(
    cx: Context, state: State, paths: Sequence[d.Path], statements: Sequence[d.Statement]
) -> Entrance:
    found = targets(cx, paths)
    for path, target in zip(paths, found, strict=True):
        if not state.contains(target) or target is state:
            raise invalid(f"`{path}` is not inside `{state.shown}`.", path)
    return Entrance(found, body(cx, statements))


def targets(cx: Context, paths: Sequence[d.Path]) -> tuple[State | History, ...]:
    """States that can be entered together."""
    found = tuple(cx.scope.find_state(path, cx.state) for path in paths)
    places = [target.parent if isinstance(target, History) else target for target in found]
    for a, b in combinations(places, 2):
        meeting = next(state for state in (a, *a.ancestors()) if state.contains(b))
        if not meeting.parallel and meeting not in (a, b):
            message = f"{listing([f'`{a.shown}`', f'`{b.shown}`'])} cannot be active together."
            raise invalid(message, paths[0], "Write one transition for each target.")
    return found
