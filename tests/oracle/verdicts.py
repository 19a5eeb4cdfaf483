"""Verdicts by brute force, one function for each row of what may be claimed."""

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import networkx as nx

from oracle.designs import PROPERTIES, SCOPES
from oracle.monitors import Monitor, advance
from oracle.semantics import TIME, Configuration


class Node(NamedTuple):
    at: Configuration
    monitor: Monitor = Monitor()
    struck: frozenset[str] = frozenset()


def subsets(items):
    return [set(each) for size in range(len(items) + 1) for each in combinations(items, size)]


def distances(starts, successors):
    found, queue = dict.fromkeys(starts, 0), list(starts)
    for node in queue:
        for successor in successors(node):
            if successor not in found:
                found[successor] = found[node] + 1
                queue.append(successor)
    return found


class Judge:
    """One claim about one design. Only the `allowed` faults strike."""

    def __init__(self, semantics, claim, allowed=None):
        self.semantics, self.claim = semantics, claim
        self.allowed = set(semantics.faults) if allowed is None else allowed
        self.starts = [Node(at, self._observe(Monitor(), at, 0)) for at in semantics.starts]
        self._moves = {}
        self.possible = distances(self.starts, lambda n: [to for _, to in self.moves(n)])
        self.certain = distances(self.starts, lambda n: [to for s, to in self.moves(n) if not s.doubtful])

    def _observe(self, monitor, at, elapsed):
        claim = self.claim
        if claim.kind == "recovery":
            return monitor
        truths = [self.semantics.holds(each, at) for each in (claim.p, claim.s, claim.q, claim.r)]
        return advance(claim, monitor, *truths, elapsed)

    def moves(self, node):
        if node not in self._moves:
            self._moves[node] = list(self._list_moves(node))
        return self._moves[node]

    def _list_moves(self, node):
        limit = self.claim.tolerating
        for step in self.semantics.steps(node.at):
            struck = node.struck | {step.fault} if step.fault and limit is not None else node.struck
            if (not step.fault or step.fault in self.allowed) and len(struck) <= (limit or 0):
                elapsed = self.semantics.tick if step.name == TIME else 0
                yield step, Node(step.target, self._observe(node.monitor, step.target, elapsed), struck)

    @cached_property
    def verdict(self):
        if self.claim.kind == "cover":
            return "covered" if self.fails() else "inconclusive" if self.may_fail() else "not-covered"
        if self.fails():
            return "fail"
        return "inconclusive" if self.may_fail() else "vacuous" if self.is_vacuous() else "pass"

    def fails(self):
        if self.claim.kind == "recovery":
            return any(self.is_stranded(node.at) for node in self.certain)
        owing = {node for node in self.certain if node.monitor.owes}
        return self.shortest_breach() is not None or self.can_stay(owing, surely=True)

    def may_fail(self):
        if self.claim.kind == "recovery":
            return any(self.is_stranded(node.at, self._is_dependable) for node in self.possible)
        owing = {node for node in self.possible if node.monitor.owes}
        if self.claim.kind == "within" and any(self.semantics.is_untimed(node.at) for node in owing):
            return True
        return any(node.monitor.broken for node in self.possible) or self.can_stay(owing, surely=False)

    def shortest_breach(self):
        return min((length for node, length in self.certain.items() if node.monitor.broken), default=None)

    def is_vacuous(self):
        claim = self.claim
        text = (PROPERTIES[claim.kind] + SCOPES[claim.scope]).format(**vars(claim))
        if not self.semantics.is_written(text):
            return True
        if claim.kind == "recovery":
            return not any(self._is_origin(node.at) for node in self.possible)
        return not any(node.monitor.tested for node in self.possible)

    def modality(self):
        if self.can_stay({node for node in self.certain if not node.monitor.broken}, surely=True):
            return "potential"
        avoidable = self.can_stay({node for node in self.possible if not node.monitor.broken}, surely=False)
        return None if avoidable else "guaranteed"

    def cut_sets(self, order):
        """Withheld if a set that could be one of them is undecided."""
        minimal = []
        for faults in subsets(self.semantics.faults):
            if len(faults) <= order and not any(smaller < faults for smaller in minimal):
                verdict = Judge(self.semantics, self.claim, faults).verdict
                if verdict == "inconclusive":
                    return []
                minimal += [faults] * (verdict == "fail")
        return sorted(sorted(faults) for faults in minimal if faults)

    def _is_origin(self, at):
        return self.claim.scope != "from" or self.semantics.holds(self.claim.q, at)

    def _is_dependable(self, step):
        promised = self.semantics.assumed("available", "fair", "strongly fair")
        return not step.doubtful and (not step.event or step.event in promised or step.name in promised)

    def is_stranded(self, at, usable=lambda step: True):
        def onward(here):
            return [step.target for step in self.semantics.steps(here) if not step.fault and usable(step)]

        return self._is_origin(at) and not any(
            self.semantics.holds(self.claim.p, there) for there in distances([at], onward)
        )

    def owed(self, at, surely):
        """The fairness that is enabled. To be sure that a run is fair, doubtful steps count as well."""
        steps = [step for step in self.semantics.steps(at) if surely or not step.doubtful]
        return {duty for step in steps for duty in self.semantics.duties(step)}

    def is_fair(self, configurations, steps, surely):
        """Whether a run is fair that visits just these, and takes just these, again and again."""
        owed = [self.owed(at, surely) for at in configurations]
        served = {duty for step in steps for duty in self.semantics.duties(step)}
        neglected = set().union(*owed) - served
        return not any(strong or all((name, strong) in each for each in owed) for name, strong in neglected)

    def can_stay(self, nodes, surely):
        """Whether a run can stop among the nodes, or go round them fairly for ever."""
        owed = {node: self.owed(node.at, surely) for node in nodes}
        if not all(owed.values()):
            return True
        # A fair cycle takes each strongly fair step or avoids wherever it is enabled: try every split.
        for avoided in subsets({duty for each in owed.values() for duty in each if duty[1]}):
            kept = {node for node in nodes if not owed[node] & avoided}
            edges = [
                (node, to, step)
                for node in kept
                for step, to in self.moves(node)
                if to in kept and not (surely and step.doubtful)
            ]
            for part in nx.strongly_connected_components(nx.DiGraph([edge[:2] for edge in edges])):
                steps = [step for node, to, step in edges if node in part and to in part]
                if steps and self.is_fair([node.at for node in part], steps, surely):
                    return True
        return False


def stuck(semantics):
    """The deadlocked configurations, and those in traps, that a run with no doubtful step reaches."""
    certain = distances(
        semantics.starts, lambda at: [s.target for s in semantics.steps(at) if not s.doubtful]
    )
    goals = [claim.p for claim in semantics.design.claims if claim.kind == "recovery"]

    def onward(at):
        return [step.target for step in semantics.steps(at) if not step.fault]

    def all_are(at, *markers):
        return all(machine.states[at[i]] in markers for i, machine in semantics.machines.items())

    def is_restful(at):
        is_goal = any(semantics.holds(goal, at) for goal in goals)
        return all_are(at, "final", "idle") or all_are(at, "initial") or is_goal

    graph = nx.DiGraph([(at, to) for at in distances(certain, onward) for to in onward(at)])
    closed = [part for part in nx.attracting_components(graph) if all(map(onward, part))]
    deadlocks = {at for at in certain if not onward(at) and not all_are(at, "final", "idle")}
    return deadlocks, {
        at for part in closed if not any(map(is_restful, part)) for at in part if at in certain
    }
