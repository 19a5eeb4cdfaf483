"""On random designs, slices give the verdicts of the whole search, and witnesses that it can follow."""

from random import Random

import pytest

from machine_strategies import DesignMaker
from rebut.behaviour import exploration, questions
from rebut.explore.limits import Limits
from reducing import follow, is_witnessed, machines_of, seeds, witnesses_in

KINDS = ("always", "never", "cover", "recovery", "eventually", "at most 1")


NOISE = [
    "z = (z + 1) % 3",
    "if z < 2 { z += 1 }",
    "z += 1",
    "y = z",
    "choose w: 0..2; z = w",
    "choose w: 0..2 where w > y; z = w",
    'if unknown("noisy") { y = 1 }',
    "if z == 2 { y = (y + 1) % 3 }",
    "y = 2 // z",
    "log[y] = not log[z]",
]


class NoisyMaker(DesignMaker):
    """Adds variables that no claim reads, though they may block, halt or doubt a step."""

    def members(self):
        noise = ["var z: 0..2 = 0", f"var y: 0..2 = {self.random.choice(['0', 'any'])}"]
        noise += ["var log: array[0..2] of bool = false"]
        hum = self.random.choice(
            ["action hum when z < 2 { z += 1 }", "urgent action hum when z == 1 { z = 0 }", ""]
        )
        return [*noise, hum, *super().members()]

    def body(self):
        parts = [super().body(), self.random.choice(NOISE) if self.maybe(0.4) else ""]
        return "; ".join(filter(None, parts))


def gist(report):
    errors = {one.location for one in report.findings if one.code == "machine.range"}
    claims = [(one.id, one.verdict, one.assumes, one.cut_sets) for one in report.claims]
    return claims, is_witnessed(report) or errors


@pytest.mark.parametrize("seed", seeds(12))
def test_slices_give_the_verdicts_of_the_whole_space(seed, monkeypatch):
    machines = machines_of(NoisyMaker(Random(seed), KINDS).design().text)
    [size] = questions.reach(machines, None, Limits(max_states=600, engine="explicit")).machines
    if not size.exhaustive:
        return
    whole = questions.check(machines, None, None, Limits(engine="explicit"))
    monkeypatch.setattr(exploration, "GLANCE", 1)
    sliced = questions.check(machines, None, None, Limits(engine="explicit"))
    assert gist(sliced) == gist(whole)
    assert sliced.machines[0].never_fired in ((), whole.machines[0].never_fired)
    assert all(a.modality in (None, b.modality) for a, b in zip(sliced.claims, whole.claims, strict=True))
    assert all(follow(machines.all[0], witness) for witness in witnesses_in(sliced))
