"""Looks for a small design, and believes only what the exact pass confirms."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from rebut.explore.limits import Limits
from rebut.graph.reasoning import values as v
from rebut.graph.reasoning.values import Inexpressible, Value
from rebut.graph.terms import OutOfTime
from rebut.model import logic as f
from rebut.model.logic import Assignment, Formula
from rebut.report.refusals import Refusal
from rebut.report.witnesses import Model
from rebut.report.wording import counted, listing
from rebut.solver.first_order import Interpretation, satisfy
from rebut.solver.queries import MOST_WORK, Undecided, Unsatisfiable

TIDYING_WORK = 500_000


@dataclass(frozen=True)
class Posed:
    """A question at one scope. `gaps` names what it covers only in part."""

    formula: Formula
    elements: Value
    write: Callable[[Assignment], dict[str, str]]
    confirms: Callable[..., bool]
    gaps: Iterable[str] = ()


@dataclass(frozen=True)
class NoneWithin:
    scope: int

    def __str__(self) -> str:
        return f"up to {counted(self.scope, 'element')} of each sort"


Result = Model | NoneWithin | Undecided


def search(pose: Callable[[int], Posed], scope: int, limits: Limits, work: int = MOST_WORK) -> Result:
    """Small scopes first, since they are cheap and their designs are easy to read."""
    result: Result = NoneWithin(scope)
    try:
        for size in [*(size for size in (1, 2, 4) if size < scope), scope]:
            if isinstance(result := _search_at(pose(size), size, limits, work), Model):
                break
    except Inexpressible as lack:
        return Undecided(f"the solver cannot express {lack}")
    except RecursionError:
        return Undecided("the solver cannot express a rule this deep")
    except OutOfTime:
        return Undecided("time ran out")
    return result


def _search_at(posed: Posed, scope: int, limits: Limits, work: int) -> Result:
    answer = satisfy(posed.formula, limits.deadline, work)
    if isinstance(answer, Undecided):
        return Undecided(f"the search for a design of {NoneWithin(scope)} met {answer.reason}")
    partly = f"the solver covers {listing(sorted(posed.gaps))} only in part" if posed.gaps else ""
    if isinstance(answer, Unsatisfiable):
        return Undecided(partly) if partly else NoneWithin(scope)
    verdicts: dict[tuple[str, ...], bool] = {}

    def is_confirmed(assignment: Assignment) -> bool:
        written = posed.write(assignment)
        if (key := tuple(written.values())) not in verdicts:
            verdicts[key] = _judged(posed, written)
        return verdicts[key]

    if not is_confirmed(answer.values):
        return Undecided(partly or "the exact pass did not confirm the solver's design")
    smallest = answer.values
    for fewer in _with_fewer_elements(posed, answer.values, limits):
        smallest = fewer if is_confirmed(fewer) else smallest
    return Model(values=posed.write(_shrunk(smallest, is_confirmed)))


def _with_fewer_elements(posed: Posed, first: Assignment, limits: Limits) -> Iterator[Assignment]:
    """Ever smaller models, with no gap in the numbering of a sort, for as long as they come cheaply."""
    size = v.aggregate("len", posed.elements)
    pairs = (pair for pair in pairwise(posed.elements) if pair[0].sort == pair[1].sort)
    question = f.both(posed.formula, *(f.implies(later.guard, earlier.guard) for earlier, later in pairs))
    most = f.Valuation(first)(size)
    while isinstance(
        found := satisfy(f.both(question, f.apply("<=", size, most)), limits.deadline, TIDYING_WORK),
        Interpretation,
    ):
        yield found.values
        most = f.Valuation(found.values)(size) - 1


def _judged(posed: Posed, written: dict[str, str]) -> bool:
    try:
        return posed.confirms(**written)
    except Refusal:
        return False


def _shrunk(assignment: Assignment, is_confirmed: Callable[[Assignment], bool]) -> Assignment:
    """A value that is left out takes its element or its setting with it."""
    kept = {name: value for name, value in assignment.items() if value}
    earlier = None
    while kept != earlier:
        earlier = kept
        for name in earlier:
            without = {other: value for other, value in kept.items() if other != name}
            in_the_first_place = [kept | {name: 1}] if name.endswith(".parent") else []
            kept = next(filter(is_confirmed, [without, *in_the_first_place]), kept)
    return kept
