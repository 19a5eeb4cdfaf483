"""The best chance of reaching a goal in a Markov decision process, as an exact fraction."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction

Node = Hashable
Distribution = Mapping[Node, Fraction]

_CERTAIN = object()


def best_chances(
    choices: Mapping[Node, Sequence[Distribution]], goals: Sequence[Node], heartbeat: Callable[[], None]
) -> dict[Node, Fraction]:
    """By policy iteration. A node that is left out has no chance.

    The first policy heads for the goals and is changed only for a strictly better one, so none goes round
    for ever without a chance of getting there, and each has one solution.
    """
    policy = _towards(choices, goals)
    while True:
        chances = _solve(policy, goals, heartbeat)

        def worth(choice: Distribution, chances: dict[Node, Fraction] = chances) -> Fraction:
            return sum((share * chances.get(node, 0) for node, share in choice.items()), Fraction())

        best = {node: max(choices[node], key=worth) for node in policy}
        better = {node: choice for node, choice in best.items() if worth(choice) > chances[node]}
        if not better:
            return chances
        policy |= better


def _towards(
    choices: Mapping[Node, Sequence[Distribution]], goals: Sequence[Node]
) -> dict[Node, Distribution]:
    leading_to: dict[Node, list[tuple[Node, Distribution]]] = defaultdict(list)
    for node, options in choices.items():
        for option in options:
            for target in option:
                leading_to[target].append((node, option))
    policy: dict[Node, Distribution] = {}
    queue, settled = deque(goals), set(goals)
    while queue:
        for node, option in leading_to[queue.popleft()]:
            if node not in settled:
                settled.add(node)
                policy[node] = option
                queue.append(node)
    return policy


def _solve(
    policy: dict[Node, Distribution], goals: Sequence[Node], heartbeat: Callable[[], None]
) -> dict[Node, Fraction]:
    """Gaussian elimination: each node in turn is written in terms of those that come after it."""
    chances: dict[Node, Fraction] = dict.fromkeys([_CERTAIN, *goals], Fraction(1))
    rows: dict[Node, dict[Node, Fraction]] = {node: defaultdict(Fraction) for node in policy}
    users: dict[Node, set[Node]] = defaultdict(set)
    for node, choice in policy.items():
        for target, share in choice.items():
            if target in chances or target in policy:
                rows[node][_CERTAIN if target in chances else target] += share
                users[target].add(node)
    eliminated = set()
    for node, row in rows.items():
        heartbeat()
        eliminated.add(node)
        escape = 1 - row.pop(node, Fraction())
        for target in row:
            row[target] /= escape
        for user in users[node] - eliminated:
            through = rows[user].pop(node)
            for target, share in row.items():
                rows[user][target] += through * share
                users[target].add(user)
    for node, row in reversed(rows.items()):
        chances[node] = sum((share * chances[target] for target, share in row.items()), Fraction())
    return chances
