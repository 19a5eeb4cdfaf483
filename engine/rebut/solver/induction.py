"""Looks for an inductive invariant that rules a target out: first among simple facts, then with Spacer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import z3

from rebut.model import terms as t
from rebut.model.marks import Halt
from rebut.model.system import Configuration, TransitionSystem
from rebut.solver.conjectures import Conjectures, Point
from rebut.solver.decoding import Inexpressible, decoded
from rebut.solver.encoding import Formula
from rebut.solver.obligations import Clauses, Obligations
from rebut.solver.potentials import Potentials
from rebut.solver.queries import limit
from rebut.solver.transitions import Relation, Target, ranges

MOST_ROUNDS_FOR_POTENTIALS = 24
MOST_CLAUSES_TO_MINIMISE = 20

_SPACER = {
    "engine": "spacer",
    "spacer.global": True,  # without it, an invariant that relates two counters is sought value by value
    "xform.slice": False,  # these three would rewrite the relation whose invariant is wanted
    "xform.inline_linear": False,
    "xform.inline_eager": False,
}


@dataclass(frozen=True)
class Invariant:
    """With the ranges of the types, `clauses` hold wherever a run gets, up to the `bounds` that it may meet.

    It `is_minimal` if it was shown to be no proof without any one of its clauses.
    """

    clauses: tuple[t.Term, ...]
    is_minimal: bool
    bounds: tuple[Halt, ...]


@dataclass(frozen=True)
class Hints:
    """Some of what is reachable, from a start on, and the quantities in which to look for a pattern."""

    configurations: Sequence[Configuration]
    quantities: Sequence[t.Term]
    measure: Callable[[Configuration], Point]


def prove(
    system: TransitionSystem, target: Target, hints: Hints, work: int, deadline: float | None
) -> Invariant | None:
    """An invariant is given only after a fresh solver has checked it. `work` is Spacer's."""
    relation = Relation(system, target.doubtful)
    obligations = Obligations(relation, target, deadline)
    clauses = [] if obligations.may_fail([]) is False else _inductive_facts(obligations, hints)
    if obligations.may_fail(clauses):
        clauses += _inductive_sums(obligations, hints, clauses, deadline)
    if obligations.may_fail(clauses) is not False:
        if (learnt := _spacer(relation, target, clauses, work, deadline)) is None:
            return None
        clauses = list(dict.fromkeys([*clauses, *learnt]))
    fewer, is_minimal = _pruned(Obligations(relation, target, deadline), clauses)
    return checked(system, target, fewer, deadline, is_minimal)


def checked(
    system: TransitionSystem,
    target: Target,
    clauses: Clauses,
    deadline: float | None,
    is_minimal: bool = False,
) -> Invariant | None:
    relation = Relation(system, target.doubtful)
    obligations = Obligations(relation, target, deadline)
    if not obligations.are_met(clauses):
        return None
    bounds = (
        halt
        for effect in (relation.start, *relation.steps)
        for halt, where in effect.halts.items()
        if halt.kind == "bound" and obligations.allow(clauses, where) is not False
    )
    return Invariant(tuple(clauses), is_minimal, tuple(dict.fromkeys(bounds)))


def _inductive_facts(obligations: Obligations, hints: Hints) -> list[t.Term]:
    """Widens what the hints share until no step leads out of it."""
    conjectures = Conjectures(hints.quantities, list(map(hints.measure, hints.configurations)))
    while clauses := list(conjectures.clauses()):
        escapes = obligations.may_start_outside(clauses)
        if escapes is False:
            escapes = obligations.may_step_outside(clauses, clauses)
        if not escapes:
            return [] if escapes is None else clauses
        conjectures.admit(hints.measure(obligations.outside))
    return []


def _inductive_sums(
    obligations: Obligations, hints: Hints, known: Clauses, deadline: float | None
) -> list[t.Term]:
    """Cuts off one failure after another, and learns from each step that crosses a cut.

    It gives none unless they finish the proof, since idle ones lead Spacer astray.
    """
    measure = hints.measure
    potentials = Potentials(hints.quantities, measure(hints.configurations[0]), deadline)
    for before, after in obligations.moves(known):
        potentials.admit_move(measure(before), measure(after))
    nearest_first = [[potentials.near_the_start(2)], []]
    for _ in range(MOST_ROUNDS_FOR_POTENTIALS):
        sums = list(potentials.clauses())
        if obligations.may_start_outside(sums):
            potentials.admit_start(measure(obligations.outside))
        elif obligations.may_step_outside([*known, *sums], sums):
            potentials.admit_move(measure(obligations.inside), measure(obligations.outside))
        elif not any(obligations.may_fail([*known, *sums, *near]) for near in nearest_first):
            return sums if obligations.are_met([*known, *sums]) else []
        elif not potentials.exclude(measure(obligations.inside)):
            break
    return []


def _spacer(
    relation: Relation, target: Target, known: Clauses, work: int, deadline: float | None
) -> list[t.Term] | None:
    now, truth = relation.now, z3.BoolSort(relation.context)
    reachable = z3.Function("reachable", *(cell.sort() for cell in now), truth)
    failed = z3.Function("failed", truth)
    engine = z3.Fixedpoint(ctx=relation.context)
    engine.set(**_SPACER)
    engine.register_relation(reachable, failed)

    def rule(head: Formula, body: Sequence[Formula], choices: Sequence[Formula] = ()) -> None:
        engine.add_rule(z3.ForAll([*now, *choices], z3.Implies(relation.all(body), head)))

    facts = map(relation.reading(now).holds, (*ranges(relation.system.slots), *known))
    here = [reachable(*now), *facts]
    rule(failed(), [*here, relation.meets(target, now)])
    for before, effect in (([], relation.start), *((here, step) for step in relation.steps)):
        rule(reachable(*effect.after), [*before, effect.taken], effect.choices)
        if target.errors and effect.errors:
            rule(failed(), [*before, relation.any(effect.errors)], effect.choices)
    limit(engine, work, deadline)
    try:
        if engine.query(failed()) != z3.unsat:
            return None
        invariant = decoded(engine.get_cover_delta(-1, reachable), relation.system.slots)
    except (z3.Z3Exception, Inexpressible):  # the first is how it says that it has run out of work
        return None
    return list(invariant.operands) if isinstance(invariant, t.And) else [invariant]


def _pruned(obligations: Obligations, clauses: Clauses) -> tuple[Clauses, bool]:
    """Keeps what the target needs, and what that needs in turn. Then it tries to do without each."""
    if obligations.may_fail(clauses) is not False:
        return clauses, False
    needed = obligations.used(clauses)
    for clause in needed:
        if obligations.may_step_outside(clauses, [clause]) is not False:
            return clauses, False
        needed += [other for other in obligations.used(clauses) if other not in needed]
    kept = [clause for clause in clauses if clause in needed]
    while len(kept) <= MOST_CLAUSES_TO_MINIMISE:
        is_minimal = True
        for clause in reversed(kept):
            fewer = [other for other in kept if other is not clause]
            if met := obligations.are_met(fewer):
                kept = fewer
                break
            is_minimal &= met is False
        else:
            return kept, is_minimal
    return kept, False
