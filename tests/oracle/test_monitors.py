"""The oracle's monitors mean what Dwyer's LTL formulas mean, on words that end in a loop."""

from random import Random
from types import SimpleNamespace

import pytest

from oracle.monitors import Monitor, advance

# `U` is until and `W` weak until. In the formulas for `after`, only the first `q` counts.
FORMULAS = {
    "never": {
        "globally": "G(~p)",
        "before": "F(r) >> U(~p, r)",
        "after": "G(q >> G(~p))",
        "between": "G((q & ~r & F(r)) >> U(~p, r))",
        "until": "G((q & ~r) >> W(~p, r))",
    },
    "eventually": {
        "globally": "F(p)",
        "before": "W(~r, p & ~r)",
        "after": "G(~q) | F(q & F(p))",
        "between": "G((q & ~r) >> W(~r, p & ~r))",
        "until": "G((q & ~r) >> U(~r, p & ~r))",
    },
    "precedes": {
        "globally": "W(~p, s)",
        "before": "F(r) >> U(~p, s | r)",
        "after": "W(~q, q & W(~p, s))",
        "between": "G((q & ~r & F(r)) >> U(~p, s | r))",
        "until": "G((q & ~r) >> W(~p, s | r))",
    },
    "leadsto": {
        "globally": "G(p >> F(s))",
        "before": "F(r) >> U(p >> U(~r, s & ~r), r)",
        "after": "G(q >> G(p >> F(s)))",
        "between": "G((q & ~r & F(r)) >> U(p >> U(~r, s & ~r), r))",
        "until": "G((q & ~r) >> W(p >> U(~r, s & ~r), r))",
    },
    "at most": {
        "globally": "W(~p, W(p, G(~p)))",
        "before": "F(r) >> U(~p & ~r, r | U(p & ~r, r | U(~p, r)))",
        "after": "W(~q, q & W(~p, W(p, G(~p))))",
        "between": "G((q & F(r)) >> U(~p & ~r, r | U(p & ~r, r | U(~p, r))))",
        "until": "G(q >> W(~p & ~r, r | W(p & ~r, r | W(~p, r))))",
    },
}
LENGTH, LOOP_FROM = 6, 4
LOOP = list(range(LOOP_FROM, LENGTH))


class Truths(frozenset):
    """The places in a word at which a formula holds."""

    def __invert__(self):
        return Truths(set(range(LENGTH)) - self)

    def __and__(self, other):
        return Truths(self.intersection(other))

    def __or__(self, other):
        return Truths(self.union(other))

    def __rshift__(self, other):
        return ~self | other


def until(a, b):
    def holds_from(start):
        return next((place in b for place in [*range(start, LENGTH), *LOOP] if place in b | ~a), False)

    return Truths(filter(holds_from, range(LENGTH)))


def always(a):
    return ~until(~Truths(), ~a)


OPERATORS = {"U": until, "G": always, "F": lambda a: ~always(~a), "W": lambda a, b: until(a, b) | always(a)}


@pytest.mark.parametrize(("kind", "scope"), [(kind, scope) for kind in FORMULAS for scope in FORMULAS[kind]])
def test_a_monitor_accepts_just_the_words_of_its_formula(kind, scope):
    random, claim, answers = Random(0), SimpleNamespace(kind=kind, scope=scope, n=1), set()
    for _ in range(150):
        word = {atom: Truths(n for n in range(LENGTH) if random.random() < 0.35) for atom in "psqr"}
        monitors = [Monitor()]
        for place in [*range(LENGTH), *LOOP * 3]:
            monitors.append(advance(claim, monitors[-1], *(place in word[atom] for atom in "psqr")))
        accepted = not monitors[-1].broken and not all(each.owes for each in monitors[-len(LOOP) :])
        assert accepted == (0 in eval(FORMULAS[kind][scope], OPERATORS | word)), word
        answers.add(accepted)
    assert answers == {True, False}
