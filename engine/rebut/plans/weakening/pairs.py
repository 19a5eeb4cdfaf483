"""One machine before and after a change, with the parts of the one matched to those of the other."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cached_property

from rebut.lang.machines import Machine
from rebut.lang.machines.scopes import Scope
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.chart import Chart, Instance, State
from rebut.plans.bodies import Step, bodies
from rebut.plans.changes import Change
from rebut.plans.trees import Tree, rewritten, substituted
from rebut.plans.versions import declarations_of

Definitions = dict[str, e.Expr]
StateKey = tuple[str, tuple[str, ...]]
"""The name of an instance, and a path in it."""


def scopes_of(machine: Machine) -> dict[str, Scope]:
    """By the name of the instance, which is empty for the machine or system itself."""
    return {scope.owner: scope for scope in (machine.scope, *machine.scope.inner)}


def holder_of(scope: Scope) -> str:
    """The id of what declares it, which is empty for a file."""
    return scope.instance.element if scope.instance else scope.chart.name if scope.parent else ""


def element_of(machine: Machine, qualified_name: str) -> str:
    """The id of the declaration behind a name such as `Buyer[0].seen`."""
    scopes = scopes_of(machine)
    owner = max((one for one in scopes if not one or qualified_name.startswith(f"{one}.")), key=len)
    return f"{holder_of(scopes[owner])}.{qualified_name.removeprefix(f'{owner}.')}"


def states_of(chart: Chart) -> dict[StateKey, tuple[Instance, State]]:
    return {
        (instance.name, state.path): (instance, state)
        for instance in chart.instances
        for state in (instance.root, *instance.root.descendants())
    }


def definitions(scope: Scope) -> Definitions:
    """Each constant and type that is in sight, written without any other."""
    outer = definitions(scope.parent) if scope.parent else {}
    known = {name: expr for name, expr in outer.items() if not scope.defines(name)}
    own = {
        one.name: one.value if isinstance(one, d.Constant) else one.type
        for one, _ in scope.members
        if isinstance(one, d.Constant | d.TypeAlias)
    }
    while (
        deeper := {name: substituted(expr, known | _without(own, name)) for name, expr in own.items()}
    ) != own:
        own = deeper
    return known | own


def _without(known: Definitions, name: str) -> Definitions:
    return {other: expr for other, expr in known.items() if other != name}


class Pair:
    """`old` and `new` are the machines, and `was` and `now` what each can do."""

    def __init__(self, change: Change, name: str) -> None:
        self.change, self.name = change, name
        self.was, self.now = change.before.survey(name), change.after.survey(name)
        self.old, self.new = self.was.machine, self.now.machine
        self.old_steps = bodies(declarations_of(name, change.before.behaviour))
        self.new_steps = bodies(declarations_of(name, change.after.behaviour))
        self.old_states, self.new_states = states_of(self.old.chart), states_of(self.new.chart)
        self._redefined: dict[str, Definitions] = {}

    @cached_property
    def mended(self) -> list[str]:
        """The claims that hold, and did not."""
        before, after = self.change.before.claims, self.change.after.claims
        known = (claim.element for claim in self.new.claims if claim.element in before)
        return [name for name in known if after[name].verdict.holds and not before[name].verdict.holds]

    def scopes(self) -> Iterator[tuple[Scope, Scope]]:
        new = scopes_of(self.new)
        return ((scope, new[owner]) for owner, scope in scopes_of(self.old).items() if owner in new)

    def scopes_around(self, element: str) -> tuple[Scope, Scope]:
        inside = (pair for pair in self.scopes() if element.startswith(f"{holder_of(pair[0])}."))
        return max(inside, key=lambda pair: len(holder_of(pair[0])))

    @cached_property
    def heirs(self) -> dict[str, str]:
        """The id of each old transition, entry or exit that is still there, with the id that it has now."""
        clues: list[Callable[[str, Step], Hashable]] = [
            lambda id_, step: (id_.partition("#")[0], step),
            lambda id_, step: id_,
            lambda id_, step: (_ends(step), step.body),
            lambda id_, step: _ends(step),
            lambda id_, step: (type(step).__name__, step.body or id_),
        ]
        heirs: dict[str, str] = {}
        for clue in clues:
            taken = set(heirs.values())
            free = {clue(id_, step): id_ for id_, step in self.new_steps.items() if id_ not in taken}
            for id_, step in self.old_steps.items():
                if id_ not in heirs and clue(id_, step) in free:
                    heirs[id_] = free.pop(clue(id_, step))
        return heirs

    def transitions(self) -> Iterator[tuple[str, d.Transition | None, d.Transition]]:
        """Each transition as it is now, after its id and what it was."""
        forebears = {new: self.old_steps[old] for old, new in self.heirs.items()}
        for id_, step in self.new_steps.items():
            if isinstance(step, d.Transition):
                forebear = forebears.get(id_)
                yield id_, forebear if isinstance(forebear, d.Transition) else None, step

    def redefined(self, owner: str) -> Definitions:
        """The old meaning of each constant or type that has another in this instance, or none."""
        if owner not in self._redefined:
            new = scopes_of(self.new).get(owner)
            now = definitions(new) if new else {}
            was = definitions(scopes_of(self.old)[owner])
            self._redefined[owner] = {name: expr for name, expr in was.items() if now.get(name) != expr}
        return self._redefined[owner]

    def pinned(self, tree: Tree, owner: str) -> Tree:
        """Old text, made to mean in the new machine what it meant in the old."""
        elsewhere = {name: expr for one in scopes_of(self.old) for name, expr in self.redefined(one).items()}

        def pin(node: e.Node) -> e.Node:
            if isinstance(node, e.Attribute) and isinstance(node.base, e.SetLiteral):
                return e.Name(node.name, span=node.span)
            return elsewhere.get(node.name, node) if isinstance(node, e.Attribute) else node

        return rewritten(substituted(tree, self.redefined(owner)), pin)


def _ends(step: Step) -> Hashable:
    if isinstance(step, d.Transition):
        return step.sources, step.targets, step.triggers
    return replace(step, body=()), step.span
