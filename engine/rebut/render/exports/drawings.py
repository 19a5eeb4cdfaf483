"""What there is to draw of a machine, in any diagram language."""

from collections.abc import Iterator
from dataclasses import dataclass

from rebut.lang.machines import Machine
from rebut.lang.machines.scopes import Scope
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.chart import History, State
from rebut.model.spelling import spell
from rebut.render.exports.source import statement_lines

Vertex = State | History


@dataclass(frozen=True)
class Arrow:
    """Without a `target` it is an action."""

    source: State
    target: Vertex | None
    declared: d.Transition

    @property
    def trigger(self) -> str:
        one = self.declared
        times = (
            f"{word} {spell(time)}" for word, time in (("after", one.after), ("within", one.within)) if time
        )
        return " ".join([", ".join(map(plainly, one.triggers)), *times]).strip()

    @property
    def label(self) -> str:
        """`name on event [guard] / action`."""
        one = self.declared
        name = one.name + (f"({', '.join(p.name for p in one.parameters)})" if one.parameters else "")
        guard = f"[{plainly(one.guard)}]" if one.guard else ""
        on = "on" * bool(name and one.triggers)
        return " ".join(
            filter(None, ("urgent" * one.urgent, name, on, self.trigger, guard, _action(one.body)))
        )


@dataclass(frozen=True)
class Drawing:
    """One for each machine of a system, however many instances it has."""

    title: str
    root: State
    arrows: tuple[Arrow, ...]
    hooks: tuple[tuple[State, d.Hook], ...]

    @property
    def vertices(self) -> Iterator[Vertex]:
        for state in (self.root, *self.root.descendants()):
            yield state
            yield from state.histories

    def captions(self, state: State) -> list[str]:
        """What a state does without being left."""
        hooks = (f"{hook.moment} {_action(hook.body)}" for holder, hook in self.hooks if holder is state)
        return [*hooks, *(one.label for one in self.arrows if one.source is state and not one.target)]


def drawings(machine: Machine) -> list[Drawing]:
    scopes: dict[str, list[Scope]] = {}
    for scope in (machine.scope, *machine.scope.inner):
        if scope.instance:
            scopes.setdefault(scope.instance.element, []).append(scope)
    return [_drawing(machine, element, alike) for element, alike in scopes.items()]


def _drawing(machine: Machine, element: str, alike: list[Scope]) -> Drawing:
    scope = alike[0]
    assert scope.instance
    title = element.removeprefix(f"{machine.name}.") + (f" ({len(alike)} instances)" if alike[1:] else "")
    hooks = tuple((state, member) for member, state in scope.members if state and isinstance(member, d.Hook))
    return Drawing(title, scope.instance.root, tuple(_arrows(scope)), hooks)


def _arrows(scope: Scope) -> Iterator[Arrow]:
    for member, holder in scope.members:
        if holder and isinstance(member, d.Transition):
            sources = [scope.find_state(path, holder) for path in member.sources] or [holder]
            targets: list[Vertex | None] = [scope.find_state(path, holder) for path in member.targets]
            for source in sources:
                assert isinstance(source, State)
                yield from (Arrow(source, target, member) for target in targets or [None])


def plainly(expr: e.Expr) -> str:
    """A name, or the text of an unknown, without its quotes."""
    match expr:
        case e.Name(text) | e.Call(e.Name("unknown"), (e.Name(text),)):
            return text
    return spell(expr)


def _action(body: tuple[d.Statement, ...]) -> str:
    text = "; ".join(line.strip() for line in statement_lines(body))
    return f"/ {text.replace('{; ', '{ ').replace('; }', ' }')}" if body else ""
