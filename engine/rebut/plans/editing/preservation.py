"""Whether an operation that meets its preconditions can break a rule of the `graph` module.

The design before and the design after are two views of one universe, which differ in the operation's subject.
Which names clash is asked of `operations` itself, and whatever the solver finds is replayed as a real patch.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Literal

from rebut.graph.modules import ALWAYS
from rebut.graph.reasoning import values as v
from rebut.graph.reasoning.bounded import atom_of
from rebut.graph.reasoning.loose import MOVABLE, Loose
from rebut.graph.reasoning.questions import Rules
from rebut.graph.reasoning.searching import Posed, Result, search
from rebut.graph.reasoning.values import Option, Value
from rebut.graph.reasoning.writing import Writer
from rebut.lang.parser import parse
from rebut.model import logic as f
from rebut.model.declarations import Declaration
from rebut.model.logic import Assignment, Formula
from rebut.plans.editing import operations
from rebut.plans.editing.addresses import members_of
from rebut.plans.editing.drafts import Draft
from rebut.project.files import Project
from rebut.project.loading import INLINE, load
from rebut.report.findings import Operation
from rebut.report.refusals import Refusal

Verb = Literal["add", "replace", "remove", "set"]
# The element that an operation takes away is `old`, that which it brings `new`, and which it alters `set`.
_ROLES: dict[Verb, list[str]] = {"add": ["new"], "replace": ["old", "new"], "remove": ["old"], "set": ["set"]}
VERBS = tuple(_ROLES)
_SET_TO = f.number("set to")
_NAMESAKES = {
    "Contract": "contract a",
    "Scope": "scope a",
    "Node": "node a",
    "Port": "provides a: C",
    "Route": 'route "a"',
    "Edge": "edge a -> b",
}


def breach(verb: Verb, rule: Rules, scope: int) -> Result:
    """A design that keeps the whole module, and one operation after which it fails `rule`."""
    module = replace(rule, rules=[one for one in rule.rulebook.rules if one.module == ALWAYS])

    def confirms(design: str, op: Verb, target: str, text: str = "") -> bool:
        project = Project(Path())
        draft = Draft.of(load(project, source=design), project, INLINE)
        patched = draft.history([Operation(op, target, text)])[-1].sheets[INLINE].text
        return module.accept(design) and rule.reject(patched)

    def pose(size: int) -> Posed:
        step = _Step(verb, size)
        formula = f.both(f.negate(module.fail(step.before)), rule.fail(step.after), *step.conditions())
        return Posed(formula, step.elements, step.written, confirms)

    return search(pose, scope, rule.limits)


def _has_role(verb: Verb, role: str, place: Option) -> Formula:
    sort, number = atom_of(place)
    code = number * len(Loose.sorts) + Loose.sorts.index(sort)
    return role in _ROLES[verb] and f.equal(f.number(role), code)


class _View(Loose):
    """The design before the operation, or with a view `before` it, the design after."""

    def __init__(self, verb: Verb, scope: int, before: Loose | None = None) -> None:
        super().__init__(scope)
        self._is, self._is_after = partial(_has_role, verb), before is not None
        if before:
            self.words, self.spellings = before.words, before.spellings

    def in_role(self, role: str) -> Value:
        return tuple(one.given(self._is(role, one)) for one in self.elements("Element"))

    def is_declared(self, place: Option) -> Formula:
        is_absent = self._is("old" if self._is_after else "new", place)
        return f.both(super().is_declared(place), f.negate(is_absent))

    def cell(self, free: Callable[..., Formula], holder: Option, field: str) -> Formula:
        shared = super().cell(free, holder, field)
        if self._is_after and field == "set parent":
            return f.choose(self._is("set", holder), _SET_TO, shared)
        return shared

    def container_of(self, subject: Value) -> Value:
        return v.or_none(v.gathered(subject, partial(self.part, field="parent")))


class _Step:
    """To `replace` is to take one element away, with all that is in it, and to bring one in its place."""

    def __init__(self, verb: Verb, scope: int) -> None:
        self._verb = verb
        self.before = _View(verb, scope)
        self.after = _View(verb, scope, self.before)
        self._was, self._now = self.before.elements("Element"), self.after.elements("Element")
        self.elements = v.merged(one for pair in zip(self._was, self._now, strict=True) for one in pair)
        self._old, self._new = self.before.in_role("old"), self.after.in_role("new")
        self._set = tuple(one for one in self.before.in_role("set") if one.sort in MOVABLE)

    def conditions(self) -> Iterator[Formula]:
        yield from (*self.before.conditions(), *self.after.conditions())
        subjects = {"old": self._old, "new": self._new, "set": self._set}
        yield from (v.any_of(subjects[role]) for role in _ROLES[self._verb])
        yield v.all_of(
            self._now, partial(v.holding, self._was + self._new)
        )  # nothing comes inside the new one
        yield f.negate(f.equal(_SET_TO, 0))
        if self._verb == "replace":
            place = self.before.container_of(self._old)
            yield v.any_of(self.after.container_of(self._new), partial(v.holding, place))
        for new, other in product(self._new, self._now):
            if atom_of(new) != atom_of(other) and _is_refused(new.sort, other.sort):
                yield f.negate(f.both(new.guard, other.guard, self.after.are_namesakes(new, other)))

    def written(self, assignment: Assignment) -> dict[str, str]:
        before = Writer(self.before, assignment)
        after = Writer(self.after, assignment, like=before)
        old, changed = (next(map(atom_of, before.chosen(one)), None) for one in (self._old, self._set))
        new = next(map(atom_of, after.chosen(self._new)), None)
        target = old or changed or (after.container(new) if new else None)
        text = after.declaration(new) if new else after.settings(changed).get("parent") if changed else ""
        operation = {"op": self._verb, "target": before.address(target) if target else INLINE}
        return {"design": before.design(), **operation, **({"text": text} if text else {})}


def _is_refused(added: str, present: str) -> bool:
    """Whether an element of one sort may not join one of another that has its name."""
    try:
        operations.require_free([_namesake(added)], [_namesake(present)], "")
    except Refusal:
        return True
    return False


@cache
def _namesake(sort: str) -> Declaration:
    (node,) = parse(f"node n {{ {_NAMESAKES[sort]} }}", "")
    return members_of(node)[0]
