"""Reads an attribute in a formula: what is set, or else what is derived, or the default."""

from collections.abc import Callable, Mapping
from typing import Any

from rebut.graph.elements import Element
from rebut.graph.terms import WORLD, Env, Run, Term, World
from rebut.graph.vocabulary import Attribute
from rebut.model.expressions import Literal

EVIDENCE = "evidence"

Defaults = Callable[[Attribute], Term | None]


def reader(base: Term, found: Mapping[str, Attribute], absent: Any, default_of: Defaults) -> Run:
    """`found` is by sort. The result is `absent` where `base` is `none`, or of another sort."""
    holder, name = base.run, next(iter(found.values())).name
    may_be_doubted = name == EVIDENCE or any(one.assumed for one in found.values())
    if not may_be_doubted and len(found) == len(base.type.options):
        if not any(one.derive or one.default for one in found.values()):
            return lambda env: one.values.get(name, absent) if (one := holder(env)) else absent
        first, *others = (one.default for one in found.values())
        if isinstance(first, Literal) and all(other == first for other in others):
            unset = first.value
            return lambda env: one.values.get(name, unset) if (one := holder(env)) else absent
    readers = {sort: _unset(attribute, absent, default_of) for sort, attribute in found.items()}

    def read(env: Env) -> Any:
        one = holder(env)
        if not one or one.sort not in readers:
            return absent
        if name in one.values and not (may_be_doubted and env[WORLD].doubted == name):
            return one.values[name]
        return readers[one.sort](one, env[WORLD])

    return read


def _unset(attribute: Attribute, absent: Any, default_of: Defaults) -> Callable[[Element, World], Any]:
    """Its value for an element that does not set it."""
    if derive := attribute.derive:
        return lambda one, _: derive(one)
    if attribute.name == EVIDENCE and not attribute.default:
        return lambda one, world: absent if world.doubted == EVIDENCE else world.evidence.get(one, absent)
    if not attribute.default:
        return lambda one, _: absent
    typed = default_of(attribute)

    def by_default(one: Element, world: World) -> Any:
        default = typed or default_of(attribute)  # one that reads itself is still being typed
        assert default
        if not default.free:
            return default.run({WORLD: world})
        known, key = world.known, (default, one)
        if key not in known:
            known[key] = absent  # which ends a circle of defaults
            known[key] = default.run({WORLD: world, "self": one})
        return known[key]

    return by_default
