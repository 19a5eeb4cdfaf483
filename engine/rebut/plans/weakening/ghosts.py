"""What a design records about the world, and what a fault does to it, are not the design's to edit."""

from collections.abc import Iterator

from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.plans.bodies import Body, assigned, slice_of, written_by
from rebut.plans.trees import names_in, substituted
from rebut.plans.weakening.pairs import Pair, definitions, element_of
from rebut.plans.weakening.signs import Sign


def signs(pair: Pair) -> Iterator[Sign]:
    old, new = pair.old.chart, pair.new.chart
    for name in sorted(old.ghosts - new.ghosts):
        element = element_of(pair.old, name)
        how = "is no longer a ghost, so the design can read it" if name in new.variables else "is gone"
        yield Sign(element, f"{element} {how}.")
    ghosts = {_bare(pair, name) for name in old.ghosts & new.ghosts}
    for ghost in sorted(ghosts):
        yield from _updates(pair, ghost)
    yield from _damage(pair, {_bare(pair, name) for name in old.variables if name in new.variables} - ghosts)


def _bare(pair: Pair, name: str) -> str:
    return element_of(pair.old, name).rpartition(".")[2]


def _updates(pair: Pair, ghost: str) -> Iterator[Sign]:
    before = {id_: update for id_, step in pair.old_steps.items() if (update := slice_of(step.body, {ghost}))}
    for id_, update in before.items():
        heir = pair.new_steps.get(pair.heirs.get(id_, ""))
        now = slice_of(heir.body, {ghost}) if heir else ()
        if not _same(pair, id_, update, now):
            how = (
                "updates the ghost {} differently, or only at times"
                if now
                else "no longer updates the ghost {}"
            )
            yield Sign(pair.heirs.get(id_, id_), f"{id_} {how.format(ghost)}.", heir.span if heir else None)
    usual = {one for update in before.values() for one in e.walk(update) if written_by(one)}
    continued = {pair.heirs.get(id_) for id_ in before}
    for id_, step in pair.new_steps.items():
        updates = (one for one in e.walk(slice_of(step.body, {ghost})) if written_by(one))
        if usual and id_ not in continued and any(one not in usual for one in updates):
            yield Sign(id_, f"{id_} changes the ghost {ghost} in a way that no step did.", step.span)


def _damage(pair: Pair, variables: set[str]) -> Iterator[Sign]:
    faults = {one.signal.name for one in pair.old.chart.stimuli if one.kind == "fault"}
    for element, old, new in pair.transitions():
        if old and names_in(old.triggers) & names_in(new.triggers) & faults:
            for name in (name for name in assigned(old.body + new.body) if name in variables):
                if not _same(pair, element, slice_of(old.body, {name}), slice_of(new.body, {name})):
                    yield Sign(element, f"{element} changes what its fault does to {name}.", new.span)


def _same(pair: Pair, element: str, old: Body, new: Body) -> bool:
    """A loop over a type that grew is the same loop, but a sum with a constant that did is another sum."""
    was, now = pair.scopes_around(element)
    constants = {
        one.name for scope in was.outwards() for one, _ in scope.members if isinstance(one, d.Constant)
    }
    if old == new and not names_in(old) & constants & pair.redefined(was.owner).keys():
        return True
    return substituted(old, definitions(was)) == substituted(new, definitions(now))
