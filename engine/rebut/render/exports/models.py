"""A machine made ready for another model checker, or refused with all that stands in the way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rebut.lang.machines import Machine
from rebut.model import terms as t
from rebut.model.claims import PROSE, Claim, Comparison
from rebut.model.programs import terms_of
from rebut.render.exports.cells import Cell, cells_of
from rebut.render.exports.effects import Effect, flatten
from rebut.render.exports.fairness import Fairness, with_fairness
from rebut.render.exports.monitors import COVER, LIVENESS, SAFETY, Invariant, Monitors
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

LARGEST = 2**31 - 1
"""Of the integers of both SPIN and TLC."""


@dataclass(frozen=True)
class Model:
    """`start` gives every cell its value. `has_observers` if it has more states than the machine."""

    name: str
    cells: tuple[Cell, ...]
    start: Effect
    effects: tuple[Effect, ...]
    invariants: tuple[Invariant, ...]
    fairness: tuple[Fairness, ...]
    has_observers: bool


def chosen_claims(declared: Sequence[Claim | Comparison], wanted: Sequence[str]) -> list[Claim | Comparison]:
    """By id, or by the name of a group that no claim has as its id."""
    groups = {
        "all": [claim for claim in declared if claim.kind != PROSE],
        "safety": [claim for claim in declared if claim.kind in SAFETY],
        "none": [],
        **{claim.id: [claim] for claim in declared},
    }
    for name in wanted:
        if name not in groups:
            raise Refusal.of("input.argument", f"There is no claim `{name}`.", fix=did_you_mean(name, groups))
    if not wanted:
        return [claim for claim in declared if claim.kind != PROSE]
    return [claim for claim in declared if any(claim in groups[name] for name in wanted)]


def model_of(machine: Machine, claims: Sequence[Claim | Comparison], language: str) -> Model:
    # A run that is cut at a bound would pass for one that stops there.
    kinds = (*SAFETY, COVER, *(() if _has_a_bound(machine) else LIVENESS))
    translated = [claim for claim in claims if isinstance(claim, Claim) and claim.kind in kinds]
    untranslated = (_untranslated(claim, language) for claim in claims if claim not in translated)
    _refuse_any([*untranslated, *_unknowns(machine, language), *_wide_variables(machine, language)])
    monitors = Monitors(machine, translated)
    system, fairness = monitors.system, list[Fairness]()
    if any(invariant.debts for invariant in monitors.invariants):
        system, fairness = with_fairness(machine.chart, system)
    model = Model(
        machine.name,
        cells_of(machine.chart, system.slots, monitors.owners),
        flatten(system.start, zip(system.slots, map(t.Const, system.blank), strict=True)),
        tuple(map(flatten, system.steps)),
        tuple(monitors.invariants),
        tuple(fairness),
        len(system.slots) > len(machine.system.slots),
    )
    _refuse_any(_overflows(model, machine, language))
    return model


def _refuse_any(refusals: Iterable[Refusal]) -> None:
    if findings := dict.fromkeys(finding for refusal in refusals for finding in refusal.findings):
        raise Refusal(*findings)


def _inexpressible(message: str, span: Span | None, fix: str) -> Refusal:
    return Refusal.of("export.inexpressible", message, span, fix)


def _untranslated(claim: Claim | Comparison, language: str) -> Refusal:
    reason = ", since the machine has a `bound`" if claim.kind in LIVENESS else ""
    message = f"The `{claim.kind}` claim {claim.id} is not translated to {language}{reason}."
    return _inexpressible(message, claim.span, "Set `claims` to `safety`, or to the ids of those to export.")


def _subterms(machine: Machine) -> Iterator[t.Term]:
    steps = (machine.system.start, *machine.system.steps)
    return (part for step in steps for term in terms_of(step.body) for part in t.subterms(term))


def _has_a_bound(machine: Machine) -> bool:
    return any(
        isinstance(part, t.Within | t.Fail) and part.halt.kind == "bound" for part in _subterms(machine)
    )


def _unknowns(machine: Machine, language: str) -> Iterator[Refusal]:
    for doubt in dict.fromkeys(part.doubt for part in _subterms(machine) if isinstance(part, t.Unknown)):
        message = (
            f"{language} has no unknown, such as `{doubt.text}`: a failure through it would look certain."
        )
        yield _inexpressible(message, doubt.span, "Define the condition, or `choose` a bool in its place.")


def _wide_variables(machine: Machine, language: str) -> Iterator[Refusal]:
    wide = (slot.variable for slot in machine.system.slots if max(-slot.low, slot.high) > LARGEST)
    for name in dict.fromkeys(wide):
        message = f"`{name}` can hold more than the 32-bit integers of {language}."
        yield _inexpressible(message, machine.chart.span, "Give it a smaller range, or a `bound`.")


def _overflows(model: Model, machine: Machine, language: str) -> Iterator[Refusal]:
    spans = {str(one.mark): one.span for one in machine.chart.transitions}
    places = [
        (one.step.name, spans.get(one.step.name, machine.chart.span), list(one.terms))
        for one in (model.start, *model.effects)
    ]
    places += [(one.claim.id, one.claim.span, [one.holds]) for one in model.invariants]
    for name, span, terms in places:
        parts = (part for term in terms for part in t.subterms(term))
        if any(abs(end) > LARGEST for part in parts for end in t.interval(part)):
            message = f"Arithmetic in `{name}` can go past the 32-bit integers of {language}."
            yield _inexpressible(message, span, "Give what it reads smaller ranges.")
