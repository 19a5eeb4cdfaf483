"""The translation of rules into logic, held to the exact pass. REBUT_RULES raises the number of trials."""

import os
from functools import cache
from random import Random

import pytest

from graphs import compiled
from rebut.explore.limits import Limits
from rebut.graph.modules import ALWAYS, shipped_names
from rebut.graph.reasoning.bounded import MODELLED, Bounded
from rebut.graph.reasoning.loose import Loose
from rebut.graph.reasoning.questions import Rules, implies, loosening, mentions_of
from rebut.graph.reasoning.universes import holders_of
from rebut.graph.reasoning.values import Inexpressible
from rebut.graph.reasoning.writing import Writer
from rebut.model import logic
from rebut.report.witnesses import Model
from rule_strategies import PRELUDE, assignment, expression, rule

TRIALS = int(os.environ.get("REBUT_RULES", "8"))


def each_rule(text):
    checked = compiled(text)
    return {one.id: Rules([one], checked.rulebook, checked.graph, Limits()) for one in checked.rulebook.rules}


@cache
def shipped():
    return each_rule("use " + ", ".join(shipped_names()))


def verdicts(rules, universe, random, designs):
    """For random designs: whether the rules fail and whether they hold, once both ways agree on it."""
    claims = rules.fail(universe), rules.hold(universe)
    conditions = logic.every(universe.conditions())
    parts = [*universe.atoms.values(), *universe.parts.values()]
    formulas = [*claims, *(formula for value in parts for one in value for formula in (one.guard, one.code))]
    for _ in range(designs):
        values = assignment(random, formulas, list(universe.spellings))
        value = logic.Valuation(values)
        if value(conditions):
            design = Writer(universe, values).design()
            (outcome,) = rules.judged(design)
            exact = bool(outcome.violations), outcome.tested and not outcome.violations
            assert tuple(bool(value(claim)) for claim in claims) == exact, (rules.rules[0].id, design)
            yield exact


def test_random_rules_mean_in_a_small_design_what_the_exact_pass_says():
    random = Random(1)
    texts = [rule(f"R{number}", expression(random, "bool", 2)) for number in range(2 * TRIALS)]
    found, seen = each_rule(PRELUDE + "".join(texts)), set()
    for number, text in enumerate(texts):
        rules = found[f"R{number}"]
        try:
            seen.update(verdicts(rules, Bounded(2, mentions_of(rules)), random, 6))
        except AssertionError as error:
            error.add_note(text)
            raise
    assert {(True, False), (False, True)} <= seen


def test_so_do_the_shipped_rules():
    random, expressed, failed = Random(2), [], set()
    for name, rules in shipped().items():
        try:
            found = list(verdicts(rules, Bounded(2, mentions_of(rules)), random, TRIALS * 2 // 3))
        except Inexpressible:
            continue
        expressed.append(name)
        failed.update(name for fails, _ in found if fails)
    assert len(expressed) >= 33
    assert len(failed) >= 8


def test_names_are_looked_up_as_the_exact_pass_does_it():
    random = Random(3)
    module = [rules for rules in shipped().values() if rules.rules[0].module == ALWAYS]
    seen = {exact for rules in module for exact in verdicts(rules, Loose(2), random, TRIALS)}
    assert {(True, False), (False, True)} <= seen


@pytest.mark.parametrize("seed", range(TRIALS // 8))
def test_no_design_belies_a_proof(seed):
    """Each pair of rules differs in one part, so that the one often implies the other."""
    random, pairs = Random(seed), []
    for number in range(8):
        kind = random.choice(["bool", "Nodes", "int"])
        a, b, c = (expression(random, kind, 1) for _ in range(3))
        old, new = {
            "bool": (f"({a}) or ({b})", f"({a}) and ({c})"),
            "Nodes": (f"len({a} & {b}) <= 1", f"len({a}) <= 1"),
            "int": (f"not {a} > 2", f"{a} < 2"),
        }[kind][:: random.choice([1, 1, -1])]
        pairs.append(rule(f"OLD{number}", old) + rule(f"NEW{number}", new))
    found, proofs = each_rule(PRELUDE + "".join(pairs)), 0
    for number, text in enumerate(pairs):
        old, new = found[f"OLD{number}"], found[f"NEW{number}"]
        if implies(new, old, old.cases[0]):
            proofs += 1
            assert not isinstance(loosening(old, new), Model), text
    assert proofs >= 1


def test_the_structure_knows_all_that_may_hold_an_element():
    assert {outer for sort in MODELLED for outer in holders_of(sort)} == {"Scope", "Node", "Port", "Route"}
