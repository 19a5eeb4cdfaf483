"""Bodies that can wait: on a full `blocking` channel, or on a `choose` with nothing to choose."""

from itertools import islice

from rebut.model import terms as t
from rebut.model.programs import Assign, Assume, Branch, Instruction, Pick, Program, instructions
from rebut.model.terms import Term
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MOST_PARTS = 20_000


def can_wait(body: Program) -> bool:
    return any(
        isinstance(one, Assume) and not isinstance(one.condition, t.Fail) for one in instructions(body)
    )


def waiting_first(body: Program) -> Program:
    """Moves up each wait that nothing before it affects, so that a step which waits breaks no range."""
    waits = [
        position
        for position, one in enumerate(body)
        if isinstance(one, Assume)
        and not t.can_halt(one.condition)
        and not _affects(body[:position], one.condition)
    ]
    return (*(body[n] for n in waits), *(one for n, one in enumerate(body) if n not in waits))


def can_finish(program: Program, span: Span, afterwards: Term = t.TRUE) -> Term:
    """Where some run of `program` gets to its end, and `afterwards` holds there."""
    for instruction in reversed(program):
        afterwards = _before(instruction, span, afterwards)
        if any(islice(t.subterms(afterwards), MOST_PARTS, None)):
            message = "This transition can wait in too many ways."
            fix = "Let it lead to a state of its own, and send or choose from there."
            raise Refusal.of("input.limit", message, span, fix)
    return afterwards


def _before(instruction: Instruction, span: Span, afterwards: Term) -> Term:
    matters = _affects((instruction,), afterwards)
    match instruction:
        case Assume(condition):
            return t.conjoin([condition, afterwards])
        case Assign(target, value) if matters:
            return t.substitute(afterwards, {target: value})
        case Pick(target) if matters:
            values = range(target.low, target.high + 1)
            return t.disjoin(t.substitute(afterwards, {target: t.Const(value)}) for value in values)
        case Branch(condition, then, otherwise):
            inside, outside = (afterwards, t.TRUE) if matters else (t.TRUE, afterwards)
            arms = can_finish(then, span, inside), can_finish(otherwise, span, inside)
            return t.conjoin([arms[0] if arms[0] == arms[1] else t.ite(condition, *arms), outside])
    return afterwards


def _affects(program: Program, term: Term) -> bool:
    written = {one.target for one in instructions(program) if isinstance(one, Assign | Pick)}
    return any(part in written for part in t.subterms(term) if isinstance(part, t.Slot | t.Local))
