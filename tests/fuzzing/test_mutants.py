"""A few seeded mutants for each parser. `make fuzz` tries many more."""

from random import Random

import pytest

from fuzzing.targets import TARGETS

MUTANTS, TRIALS = 12, 2


@pytest.mark.parametrize("name", TARGETS)
def test_every_input_ends_in_a_report(name, tmp_path):
    target, random = TARGETS[name], Random(name)
    seeds = target.seeds()
    for _ in range(MUTANTS):
        print(data := target.mutant(random.choice(seeds), seeds, random))
        target.run(data, tmp_path, lambda trials: random.sample(trials, min(TRIALS, len(trials))))
