"""Lowers a claim that needs memory to observer slots, which a program updates after every step.

Scopes follow Dwyer's patterns: one opens where its first condition holds, and the configuration in which
its second holds is no longer in it. `before` and `between` count a violation only once they close.
"""

from dataclasses import dataclass, replace

from rebut.model import terms as t
from rebut.model.chart import Chart, Watches
from rebut.model.claims import Goal
from rebut.model.conditions import Condition
from rebut.model.lowering.watches import watched
from rebut.model.programs import Assign, Assume, Memory, Program, when
from rebut.model.system import TransitionSystem
from rebut.model.terms import Slot, Term

OBSERVER = "<observer>"


@dataclass(frozen=True)
class Observed:
    """A machine with the observer of one goal. `system` is the machine's own if the goal needs no memory.

    A run has broken the goal where `broken` holds (for a cover: has met it), and breaks it by staying for
    ever where `pending` holds. The goal says nothing unless `engaged` holds somewhere. `upkeep` is what the
    observer runs after each step, if it only follows the machine: it forbids nothing, and reads no `old`.
    """

    system: TransitionSystem
    broken: Term = t.FALSE
    pending: Term = t.FALSE
    engaged: Term = t.TRUE
    upkeep: Program | None = None


@dataclass(frozen=True)
class _Pattern:
    """A property inside one stretch of its scope. `violated` is read before `update` runs."""

    violated: Term = t.FALSE
    premise: Term = t.TRUE
    update: Program = ()
    restart: Program = ()
    slots: tuple[Slot, ...] = ()
    pending: Term = t.FALSE
    deadline: tuple[Slot, Term] | None = None


def observe(chart: Chart, system: TransitionSystem, goal: Goal) -> Observed:
    """The observer's slots follow the machine's own, and its steps match the machine's one for one."""
    memory = goal.memory.fork()
    pattern = _pattern(chart, goal, memory)
    if goal.scope or pattern.slots:
        begin, update, observed = _monitor(goal, pattern, memory, system)
    else:
        begin, update, observed = (), (), Observed(system, pattern.violated, engaged=pattern.premise)
    tolerance = _tolerance(system, goal.tolerating, memory)
    if len(memory.slots) == len(system.slots):
        return observed
    system = watched(replace(system, slots=tuple(memory.slots)), goal.watches)
    start = replace(system.start, body=system.start.body + begin + update)
    steps = (replace(step, body=tolerance.get(step.fault, ()) + step.body + update) for step in system.steps)
    upkeep = None if tolerance or goal.watches.old else update
    return replace(observed, system=TransitionSystem(system.slots, start, tuple(steps)), upkeep=upkeep)


def _tolerance(system: TransitionSystem, most: int | None, memory: Memory) -> dict[str, Program]:
    """For each kind of fault, what keeps it from being one kind too many."""
    if most is None:
        return {}
    kinds = dict.fromkeys(step.fault for step in system.steps if step.fault)
    struck = {kind: _slot(memory, f"{kind} struck") for kind in kinds}
    tolerated = Assume(t.apply("<=", t.fold("+", list(struck.values())), most))
    return {kind: (Assign(slot, t.TRUE), tolerated) for kind, slot in struck.items()}


def _monitor(
    goal: Goal, pattern: _Pattern, memory: Memory, system: TransitionSystem
) -> tuple[Program, Program, Observed]:
    """What runs once at the start, what runs in every configuration, and what the two keep."""
    inside, broken, engaged = (_slot(memory, role) for role in ("in scope", "broken", "engaged"))
    closes = goal.closes.term if goal.closes else t.FALSE
    opens = t.conjoin([goal.opens.term, t.negate(closes)]) if goal.opens else t.FALSE
    if goal.scope == "after":
        opens = t.conjoin([t.negate(inside), opens])
    open_ = _set(inside) + pattern.restart

    waits_for_close = goal.scope in ("before", "between")
    suspect, arisen = (
        (_slot(memory, "suspect"), _slot(memory, "arisen")) if waits_for_close else (broken, engaged)
    )
    close = (
        *when(t.disjoin([suspect, pattern.pending]), _set(broken)),
        *when(arisen, _set(engaged)),
        *_clear(inside, *pattern.slots, *([suspect, arisen] if waits_for_close else [])),
    )
    watch = (*when(pattern.violated, _set(suspect)), *when(pattern.premise, _set(arisen)), *pattern.update)
    update = (
        *_clear(broken, engaged),
        *_count_time(pattern, suspect),
        *when(t.conjoin([inside, closes]), close),
        *when(opens, open_),
        *when(inside, watch),
    )
    observed = Observed(system, broken, t.FALSE if waits_for_close else pattern.pending, engaged)
    return () if goal.opens else open_, update, observed


def _count_time(pattern: _Pattern, late: Slot) -> Program:
    if not pattern.deadline:
        return ()
    waited, elapsed = pattern.deadline
    total = t.apply("+", waited, elapsed)
    return when(pattern.pending, when(t.apply(">", total, waited.high), _set(late), [Assign(waited, total)]))


def _pattern(chart: Chart, goal: Goal, memory: Memory) -> _Pattern:
    terms = [condition.term for condition in goal.conditions]
    match goal.kind:
        case "always":
            return _Pattern(t.negate(terms[0]), goal.conditions[0].premise)
        case "never" | "cover":
            return _Pattern(terms[0])
        case "at most":
            return _entries(
                terms[0], _outlasts_the_step(terms[0], goal.watches), int(goal.limit or 0), memory
            )
        case "precedes":
            (cause, effect), seen = terms, _slot(memory, "seen")
            early = t.conjoin([effect, t.negate(seen), t.negate(cause)])
            return _Pattern(early, effect, when(cause, _set(seen)), _clear(seen), (seen,))
        case "eventually":
            owed = _slot(memory, "owed")
            return _Pattern(
                update=when(terms[0], _clear(owed)), restart=_set(owed), slots=(owed,), pending=owed
            )
        case "leadsto":
            return _response(chart, goal, memory)
        case "recovery":
            return _Pattern(premise=t.conjoin(terms[1:]))
        case "paired" | "atomic":
            return _bracket(goal.conditions[0], t.disjoin(terms[1:]), _slot(memory, "open"))
    return _Pattern()


def _outlasts_the_step(condition: Term, watches: Watches) -> Term:
    """False where only `fired`, `received` or `old` make it true, so that each such step counts."""
    at_rest: dict[Slot | t.Local, Term] = dict.fromkeys(watches.last.values(), t.FALSE)
    at_rest |= {copy: slot for slot, copy in watches.old.items()}
    return t.conjoin([condition, t.substitute(condition, at_rest)]) if at_rest else condition


def _entries(condition: Term, lasts: Term, most: int, memory: Memory) -> _Pattern:
    held, entries = _slot(memory, "held"), _slot(memory, "entries", most)
    enters, full = t.conjoin([condition, t.negate(held)]), t.apply("==", entries, most)
    count = when(t.conjoin([enters, t.negate(full)]), [Assign(entries, t.apply("+", entries, 1))])
    return _Pattern(t.conjoin([enters, full]), update=(*count, Assign(held, lasts)), slots=(held, entries))


def _response(chart: Chart, goal: Goal, memory: Memory) -> _Pattern:
    (request, answer), owed = (condition.term for condition in goal.conditions), _slot(memory, "owed")
    clock = [] if goal.limit is None else [_slot(memory, "waited", int(goal.limit) // chart.tick)]
    return _Pattern(
        premise=request,
        update=when(request, _set(owed)) + when(answer, _clear(owed, *clock)),
        slots=(owed, *clock),
        pending=owed,
        deadline=(clock[0], chart.elapsed) if clock else None,
    )


def _bracket(opener: Condition, closing: Term, held: Slot) -> _Pattern:
    """A step that does both closes what is open and opens it again, or else opens and closes."""
    opening, open_at_start = opener.term, t.disjoin(part.term for part in opener.parts)
    unmatched = t.ite(held, t.conjoin([opening, t.negate(closing)]), t.conjoin([closing, t.negate(opening)]))
    update = when(t.apply("!=", opening, closing), [Assign(held, opening)])
    return _Pattern(
        unmatched, t.disjoin([opening, held]), update, (Assign(held, open_at_start),), (held,), held
    )


def _slot(memory: Memory, role: str, high: int = 1) -> Slot:
    return memory.slot(f"{OBSERVER} {role}", 0, high)


def _set(slot: Slot) -> Program:
    return (Assign(slot, t.TRUE),)


def _clear(*slots: Slot) -> Program:
    return tuple(Assign(slot, t.FALSE) for slot in slots)
