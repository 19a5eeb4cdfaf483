"""`cost <= n`: the most that any run can cost. A cycle that costs anything makes that unbounded."""

from graphlib import TopologicalSorter
from math import inf

import numpy as np

from rebut.behaviour.inquiry import Breach, Inquiry, meets_limit, watch_the_clock
from rebut.behaviour.views import View
from rebut.explore.traces import Run


def dearest_run(view: View) -> tuple[float, Run | None]:
    graph, exploration = view.graph, view.exploration
    prices = [sum(mark.cost for mark in label.fired) for label in exploration.space.labels]
    costs = np.array(prices, object)[graph.labels]  # Python's integers, which cannot overflow
    edges = view.taken & view.reachable[graph.sources] & ~graph.halted
    components, cyclic = graph.cycles(edges)
    if lasso := view.lasso_along(cyclic & (costs > 0).astype(bool), cyclic):
        return inf, lasso
    ways_in: dict[int, dict[int, int]] = {}
    between = edges & ~cyclic
    ends = components[graph.sources[between]].tolist(), components[graph.targets[between]].tolist()
    for source, target, cost in zip(*ends, costs[between], strict=True):
        ways = ways_in.setdefault(target, {})
        ways[source] = max(cost, ways.get(source, 0))
    most = np.zeros(graph.size, object)
    for component in TopologicalSorter(ways_in).static_order():
        watch_the_clock(view)
        most[component] = max(
            (most[source] + cost for source, cost in ways_in.get(component, {}).items()), default=0
        )
    spent = most[components]
    total = max(spent, default=0)
    dearest = edges & (spent[graph.sources] + costs == spent[graph.targets])
    path = graph.path(view.starts & (spent == 0), spent == total, dearest)
    return total, Run(path[0], exploration.hops(path[1])) if path else None


def seek_overspending(inquiry: Inquiry, view: View) -> Breach | None:
    total, run = dearest_run(view)
    if run is None or meets_limit(inquiry.goal, total):
        return None
    if total == inf:
        return Breach(
            run, "its cost is unbounded, since a loop costs something", "Limit the rounds of this loop."
        )
    return Breach(run, f"a run costs {total}", "Make this run cheaper or shorter.")


def worst_cost(inquiry: Inquiry, view: View) -> str:
    total, _ = dearest_run(view)
    return "unbounded" if total == inf else str(total)


def has_costs(inquiry: Inquiry, view: View) -> bool:
    return any(mark.cost for label in view.exploration.labels for mark in label.fired)
