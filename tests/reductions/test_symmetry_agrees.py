"""On random systems, a search of classes gives the verdicts of the whole search, and real witnesses."""

from itertools import permutations
from random import Random

import pytest

from rebut.behaviour import exploration, questions
from rebut.behaviour.exploration import Explorer
from rebut.behaviour.reductions import Reducer
from rebut.explore.limits import Limits
from rebut.explore.reductions.cells import Index, Indices
from rebut.explore.reductions.mirrors import renamed
from reducing import CrowdMaker, follow, is_witnessed, machines_of, seeds, witnesses_in

WHOLE, CLASSES = Limits(max_states=1500), Limits(max_states=1500, symmetry=True)


def gist(report):
    """Of the failures of a claim with a `for`, classes may show another binding's."""
    claims = [(one.id, one.verdict) for one in report.claims]
    codes = {one.code for one in report.findings if one.code != "machine.range" or not is_witnessed(report)}
    unused = [
        one.elements for one in report.findings if one.code in ("machine.dead_transition", "machine.trap")
    ]
    return claims, codes, unused, report.machines[0].never_fired, report.machines[0].bounds


def lengths(report):
    refuted = (one for one in report.findings if one.code == "claim.refuted")
    return [len(one.witness.steps) for one in (*refuted, *report.claims) if one.witness]


def assert_every_class_is_met(machine, whole):
    classes = Reducer(machine, CLASSES, keep_edges=False).own(glance=False)
    indices = Indices(machine)
    cells = indices.cells(machine.system.slots, {}, ())
    values = [
        Index(sort, value) for sort in indices.sorts if sort.name in classes.sorts for value in sort.values
    ]
    renamings = [cells.images(dict(zip(values, order, strict=True))) for order in permutations(values)]
    met = {renamed(one, images) for one in configurations(classes) for images in renamings}
    assert met == set(configurations(whole))


def configurations(explored):
    return (explored.space.configurations[number] for number in range(len(explored.space)))


@pytest.mark.parametrize("seed", seeds(5))
def test_classes_give_the_verdicts_of_the_whole_space(seed, monkeypatch):
    maker = CrowdMaker(Random(seed))
    machines = machines_of(maker.text())
    [machine] = machines.all
    whole = Explorer(machine, WHOLE, keep_edges=False).own(glance=False)
    if whole.space.stop:
        return
    assert_every_class_is_met(machine, whole)
    expected = questions.reach(machines, None, WHOLE), questions.check(machines, None, None, WHOLE)
    monkeypatch.setattr(exploration, "GLANCE", 2)  # so that every witness has to be lifted
    found = questions.reach(machines, None, CLASSES), questions.check(machines, None, None, CLASSES)
    for reduced, plain in zip(found, expected, strict=True):
        if not any(one.code == "search.incomplete" for one in plain.findings):
            assert gist(reduced) == gist(plain)
            assert lengths(reduced) == lengths(plain) or machine.chart.timers
        for witness in witnesses_in(reduced):
            ways = follow(machine, witness)
            assert ways
            assert witness.loop_from is None or any(way[witness.loop_from] == way[-1] for way in ways)
