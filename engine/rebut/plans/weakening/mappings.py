"""A `mapping` that was changed so that `conform` sees less of a log, or reads it more kindly."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from rebut.model.mappings import Mapping, Shrinking
from rebut.plans.changes import Change
from rebut.plans.editing.addresses import name_of
from rebut.plans.versions import Version
from rebut.plans.weakening.signs import Sign
from rebut.report.findings import Span

_ABSENT = Mapping(span=Span(""))


def signs(change: Change) -> Iterator[Sign]:
    before, after = _declared(change.base), _declared(change.after)
    if before == after:
        return
    graph = [""] if change.base.checked.graph.of_sort("Node") else []
    for machine in (*graph, *change.base.checked.machines.names):
        heir = change.renames.get(machine, machine)
        if heir and heir not in change.after.checked.machines.names:
            continue
        old, new = (one.get(name) or one.get("", _ABSENT) for one, name in ((before, machine), (after, heir)))
        element, span = (name_of(old), None) if new is _ABSENT else (name_of(new), new.span)
        for loss in _losses(old, new, change.renames):
            yield Sign(element, f"The mapping {loss}.", span)


def _declared(version: Version) -> dict[str, Mapping]:
    return {one.machine: one for one in version.checked.design.declarations if isinstance(one, Mapping)}


def _losses(old: Mapping, new: Mapping, renames: dict[str, str]) -> Iterator[str]:
    for pattern in new.ignored:
        if not any(_covers(wider, pattern) for wider in old.ignored):
            yield f"now ignores `{pattern}`"
    was, now = dict(old.renamed), dict(new.renamed)
    for value in was | now:
        meant = was.get(value, value)
        if now.get(value, value) not in (meant, renames.get(meant)):
            yield f"now reads `{value}` as `{now.get(value, value)}`"
    shrunk = {renames.get(name, name): one for one in old.shrunk for name in one.names}
    for rule in new.shrunk:
        yield from (f"shrinks more of `{name}`" for name in rule.names if _hides_more(shrunk.get(name), rule))
    for name, _ in old.observed:
        if renames.get(name, name) not in dict(new.observed):
            yield f"no longer observes `{name}`"
    for field in ("case", "action", "time", "instance"):
        if getattr(old, field) and not getattr(new, field):
            yield f"no longer reads `{field}`"
    if old is not _ABSENT and new.resolution > (old.resolution or 1000):
        yield "has a coarser `resolution`"


def _covers(wider: str, pattern: str) -> bool:
    """`?` and `[…]` stand for one character, which the `*` of a pattern is not."""
    is_comparable = "*" not in pattern or not set(wider) & set("?[")
    return wider == pattern or (is_comparable and fnmatchcase(pattern, wider))


def _hides_more(old: Shrinking | None, new: Shrinking) -> bool:
    if old is None or old.method != new.method:
        return True
    return new.number < old.number if new.method == "cap" else new.number != old.number
