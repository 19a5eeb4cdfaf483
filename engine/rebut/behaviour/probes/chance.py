"""`probability p >= x`: the chance of ever reaching `p`, at its worst over the choices that have no weight.

The weighted transitions that leave one state, for one event or for none, share a lottery. Every other
choice is an adversary's, who may also stop, or go round for ever, wherever a fair run may.
"""

from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from math import prod

import numpy as np

from rebut.behaviour.inquiry import Breach, GaveUp, Inquiry, meets_limit, watch_the_clock
from rebut.behaviour.liveness import fair_cycles, fairness, may_stop
from rebut.behaviour.probes.odds import Distribution, Node, best_chances
from rebut.behaviour.views import View
from rebut.explore.space import Mask
from rebut.explore.traces import Run
from rebut.model.chart import State
from rebut.model.marks import Fired
from rebut.model.system import Label, StepKind

MOST_EDGES = 300_000

Lottery = dict[tuple[Fired, ...], list[int]]
"""The edges that each draw may take. A step without a weight is a lottery with one empty draw."""


def seek_poor_odds(inquiry: Inquiry, view: View) -> Breach | None:
    chance, run = _worst_case(inquiry, view)
    if meets_limit(inquiry.goal, chance) or run is None:
        return None
    at_bound = not view.rule.doubtful_exits and bool(view.exploration.bounds)
    remedy = (
        "Change the weights, or give one to the choices on this run: those without are taken at their worst."
    )
    return Breach(run, f"the chance can be {_decimal(chance)}", remedy, at_bound=at_bound)


def worst_chance(inquiry: Inquiry, view: View) -> str:
    return _decimal(_worst_case(inquiry, view)[0])


def _decimal(chance: Fraction) -> str:
    text = f"{float(chance):.12g}"
    return text if Fraction(text) == chance else f"about {text}"


def _worst_case(inquiry: Inquiry, view: View) -> tuple[Fraction, Run | None]:
    """The chance, and a run to where the adversary wants to be."""
    graph = view.graph
    if len(graph.targets) > MOST_EDGES:
        raise GaveUp(f"a probability is computed exactly, for at most {MOST_EDGES:,} transitions")
    reached = view.exploration.where(inquiry.goal.conditions[0].term)
    lotteries = _lotteries(view, ~reached)
    avoids = ">" in inquiry.goal.comparison
    wins = _can_stay_away(view, ~reached, lotteries) if avoids else reached
    if not view.rule.doubtful_exits:
        wins = wins | (~reached & view.unseen_after(view.taken))
    choices: dict[Node, list[Distribution]] = defaultdict(list)
    for number, lottery in enumerate(lotteries):
        weights = {draw: prod(mark.weight or 1 for mark in draw) for draw in lottery}
        shares: Distribution = {
            (number, draw): Fraction(weight) / sum(weights.values()) for draw, weight in weights.items()
        }
        choices[int(graph.sources[next(iter(lottery.values()))[0]])].append(shares)
        for draw, edges in lottery.items():
            choices[number, draw] = [{int(graph.targets[edge]): Fraction(1)} for edge in edges]
    chances = best_chances(choices, np.flatnonzero(wins).tolist(), lambda: watch_the_clock(view))
    starts = np.flatnonzero(view.starts).tolist()
    best = max((chances.get(start, Fraction()) for start in starts), default=Fraction())
    run = view.run_to(wins, view.taken & ~reached[graph.sources]) or (Run(starts[0]) if starts else None)
    return (1 - best if avoids else best), run


def _lotteries(view: View, sources: Mask) -> list[Lottery]:
    graph = view.graph
    leaves = {transition.mark: transition.source for transition in view.exploration.chart.transitions}
    pools: dict[Hashable, Lottery] = defaultdict(lambda: defaultdict(list))
    for edge in np.flatnonzero(sources[graph.sources] & graph.edges(view.allows_fault)).tolist():
        label = graph.label(edge)
        draw = tuple(mark for mark in label.fired if mark.weight)
        pools[(graph.sources[edge], _pool(label, leaves[draw[0]])) if draw else edge][draw].append(edge)
    lotteries: list[Lottery] = []
    for lottery in pools.values():
        edges = [edge for draw in lottery.values() for edge in draw]
        if not any(graph.label(edge).doubts for edge in edges):
            lotteries.append(lottery)
        elif view.rule.doubtful_runs:  # the odds are not known, so the adversary has the pick
            lotteries += ({(): [edge]} for edge in edges)
    return lotteries


def _pool(label: Label, source: State) -> Hashable:
    """A weighted fault is one of the things that may happen to a state, beside its own steps."""
    step = label.step
    unweighted = tuple(mark for mark in label.fired if not mark.weight)
    return (step if step.signal and step.kind is not StepKind.FAULT else source), unweighted


def _can_stay_away(view: View, away: Mask, lotteries: list[Lottery]) -> Mask:
    """Where the adversary can stop, or keep to a fair cycle that no draw leads out of."""
    graph, constraints = view.graph, fairness(view)
    edges = graph.among(away)
    while True:
        kept = np.zeros(len(edges), bool)
        for lottery in lotteries:
            if all(edges[draw].any() for draw in lottery.values()):
                kept[[edge for draw in lottery.values() for edge in draw]] = True
        _, cyclic = fair_cycles(view, edges & kept, constraints)
        if np.array_equal(cyclic, edges):
            return graph.left_by(cyclic) | (away & may_stop(view, constraints))
        edges = cyclic
        watch_the_clock(view)
