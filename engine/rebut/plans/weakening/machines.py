"""Runs every comparison on each machine that a change touches."""

from collections.abc import Iterator

from rebut.plans.changes import Change
from rebut.plans.weakening import bounds, claims, endings, faults, ghosts, horizons, losses, steps, unbounded
from rebut.plans.weakening.pairs import Pair
from rebut.plans.weakening.signs import Sign


def signs(change: Change) -> Iterator[Sign]:
    yield from claims.of_comparisons(change)
    before, after = change.before.checked.machines, change.after.checked.machines
    for name in (name for name in change.touched if name in before.names):
        if name not in after.names:
            yield Sign(name, f"{name} is gone, with all that it claimed.")
            continue
        pair = Pair(change, name)
        for family in (claims, bounds, steps, ghosts):
            yield from family.signs(pair)
        if pair.now.is_endless and pair.was.is_cut_short:
            for family in (unbounded, endings, horizons):
                yield from family.signs(pair)
            continue
        if pair.now.is_undecided or not len(pair.now.exploration.space):
            continue  # what was not found may still be there, and the verdict says that it is undecided
        if pair.was.is_cut_short:
            yield Sign(name, f"{name} was too large to search, so what it has lost is not known.")
        for family in (faults, losses, endings, horizons):
            yield from family.signs(pair)
