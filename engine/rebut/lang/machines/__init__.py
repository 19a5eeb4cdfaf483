"""The type checker of machines: from declarations to charts and claims."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rebut.lang.machines.charts import Machine, check_chart, is_comparison
from rebut.lang.machines.context import invalid
from rebut.lang.machines.scopes import duplicate
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.claims import Claim, Comparison
from rebut.model.design import Design
from rebut.model.marks import qualified
from rebut.model.spelling import spell
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean, listing

__all__ = ["Machine", "Machines", "check_machines", "checked_comparison", "is_comparison"]


@dataclass(frozen=True)
class Machines:
    all: tuple[Machine, ...]
    comparisons: tuple[Comparison, ...] = ()

    @property
    def names(self) -> list[str]:
        return [machine.name for machine in self.all]

    def some(self, name: str | None) -> tuple[Machine, ...]:
        """The machine of that name, or without a name all of them."""
        if name is None:
            return self.all
        if name not in self.names:
            message = f"The design has no machine or system `{name}`."
            raise Refusal.of("input.argument", message, fix=did_you_mean(name, self.names))
        return (self.all[self.names.index(name)],)

    def one(self, name: str | None) -> Machine:
        """The machine of that name, or without a name the only one."""
        found = self.some(name)
        if not found:
            raise Refusal.of("input.argument", "The design has no machine.")
        if len(found) > 1:
            fix = f"Set `machine` to {listing(self.names, 'or', most=20)}."
            raise Refusal.of("input.argument", "The design has several machines.", fix=fix)
        return found[0]


def check_machines(design: Design, tick: int = 0) -> Machines:
    """Each machine's tick divides its own durations, and also `tick` milliseconds."""
    errors, declarations = Errors(), design.declarations
    shared = [one for one in declarations if isinstance(one, d.Constant | d.TypeAlias)]
    declared: dict[str, d.Machine | d.System] = {}
    for one in declarations:
        if isinstance(one, d.Machine | d.System) and declared.setdefault(one.name, one) is not one:
            errors.add(duplicate(one.name, one.span, declared[one.name].span))
    extensions: dict[str, list[d.Extension]] = {name: [] for name in declared}
    holders = _holders(list(declared.values()))
    for extension in _extensions(declarations, list(declared), errors):
        with errors.collect():
            extensions[_extended(extension.target, holders)].append(extension)
    machines, comparisons = [], []
    for name, one in declared.items():
        with errors.collect():
            machines.append(check_chart(one, shared, extensions[name], tick))
    for holder, claim in _comparisons(declarations):
        with errors.collect():
            comparisons.append(checked_comparison(claim, holder, list(declared)))
    errors.raise_if_any()
    machines = [replace(one, again=partial(_machine, design, tick, one.name)) for one in machines]
    return _with_unique_ids(machines, comparisons)


def _machine(design: Design, tick: int, name: str) -> Machine:
    return check_machines(design, tick).one(name)


def _extensions(
    declarations: Sequence[d.Declaration], names: list[str], errors: Errors
) -> Iterator[d.Extension]:
    """A claim that stands outside any machine extends the only one."""
    for one in declarations:
        if isinstance(one, d.Extension):
            yield one
        elif isinstance(one, d.Claim) and not is_comparison(one):
            if len(names) == 1:
                yield d.Extension(d.Path((names[0],), span=one.span), (one,), span=one.span)
            else:
                errors.add(
                    invalid(
                        "Say which machine this claim is about.",
                        one,
                        "Put it inside the machine, or in `extend Name { … }`.",
                    )
                )


def _holders(declared: list[d.Machine | d.System]) -> dict[str, str]:
    """For each dotted name, the machine or system that it is, or is a machine of."""
    holders = {one.name: one.name for one in declared}
    for one in declared:
        holders |= {f"{one.name}.{m.name}": one.name for m in one.members if isinstance(m, d.Machine)}
    return holders


def _extended(target: d.Path, holders: dict[str, str]) -> str:
    if str(target) in holders:
        return holders[str(target)]
    found = [holder for name, holder in holders.items() if name.endswith(f".{target}")]
    if len(found) == 1:
        return found[0]
    message = f"`{target}` names {'several machines' if found else 'no machine'}."
    raise Refusal.of("lang.unknown_name", message, target.span, did_you_mean(str(target), holders))


def _comparisons(declarations: Sequence[d.Declaration], holder: str = "") -> Iterator[tuple[str, d.Claim]]:
    for one in declarations:
        if isinstance(one, d.Claim) and is_comparison(one):
            yield holder, one
        elif isinstance(one, d.Machine | d.System | d.State | d.Extension):
            name = str(one.target) if isinstance(one, d.Extension) else one.name
            yield from _comparisons(
                one.members, holder if isinstance(one, d.State) else qualified(holder, name)
            )


def checked_comparison(claim: d.Claim, holder: str, names: list[str]) -> Comparison:
    stated = claim.property
    assert stated
    if stated.scope or stated.tolerating or claim.clauses:
        raise invalid(f"`{stated.kind}` takes no scope, `for` or `tolerating`.", claim)
    left, right = (_machine_name(operand, names) for operand in stated.operands)
    return Comparison(
        claim.name, qualified(holder, claim.name), claim.span, stated.kind, left, right, claim.known
    )


def _machine_name(operand: e.Expr, names: list[str]) -> str:
    name = operand.text if isinstance(operand, e.Name) else spell(operand)
    if name not in names:
        message = f"There is no machine or system `{name}` at the top level."
        raise Refusal.of("lang.unknown_name", message, operand.span, did_you_mean(name, names))
    return name


def _with_unique_ids(machines: list[Machine], comparisons: list[Comparison]) -> Machines:
    """A claim goes by its dotted id where another has its name."""
    claims: list[Claim | Comparison] = [
        *(claim for machine in machines for claim in machine.claims),
        *comparisons,
    ]
    first: dict[str, Span] = {}
    for claim in claims:
        if first.setdefault(claim.element, claim.span) is not claim.span:
            raise duplicate(claim.id, claim.span, first[claim.element])
    shared = {name for name, uses in Counter(claim.id for claim in claims).items() if uses > 1}
    return Machines(
        tuple(
            replace(
                machine,
                claims=tuple(replace(c, id=c.element) if c.id in shared else c for c in machine.claims),
            )
            for machine in machines
        ),
        tuple(replace(c, id=c.element) if c.id in shared else c for c in comparisons),
    )
