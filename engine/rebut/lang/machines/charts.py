"""Checks one machine or system, and gives its chart and its claims."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from math import gcd, prod

from rebut.lang.machines.claims import check_assumption, check_claim
from rebut.lang.machines.context import Context, invalid
from rebut.lang.machines.definitions import define_members
from rebut.lang.machines.expressions import condition, index_type
from rebut.lang.machines.scopes import Family, Meaning, Scope, duplicate
from rebut.lang.machines.signals import declare_events, declare_raised
from rebut.lang.machines.states import check_states, declare_states
from rebut.lang.machines.transitions import check_transitions, find_tick
from rebut.lang.machines.unrolling import listable, members
from rebut.lang.machines.work import Work
from rebut.model import declarations as d
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model.chart import Assumption, Chart, Instance, State
from rebut.model.claims import Claim
from rebut.model.lowering import lower
from rebut.model.spelling import spell_property
from rebut.model.system import TransitionSystem
from rebut.model.values import Value

_ONLY_IN_A_MACHINE = d.State | d.History | d.Start | d.Hook | d.Transition | d.Ordered


@dataclass(frozen=True, eq=False)
class Machine:
    """A checked machine or system. Claims and assumptions given later are checked in its scope."""

    chart: Chart
    claims: tuple[Claim, ...]
    scope: Scope
    again: Callable[[], "Machine"] | None = None

    def __reduce__(self) -> tuple[Callable[[], "Machine"], tuple[()]]:
        """Another process checks the declarations for itself."""
        assert self.again
        return self.again, ()

    @property
    def name(self) -> str:
        return self.chart.name

    @cached_property
    def system(self) -> TransitionSystem:
        return lower(self.chart)

    def claim(self, declared: d.Claim) -> Claim:
        """A claim that is asked, and is no element of the design."""
        claim = _claim([self.scope], declared, None)
        return replace(claim, element=self.name, span=self.chart.span, asked=True)

    def assumptions(self, declared: d.Assumption) -> list[Assumption]:
        return check_assumption(Context(self.scope), declared)


def check_chart(
    declared: d.Machine | d.System,
    shared: Sequence[d.Declaration],
    extensions: Sequence[d.Extension],
    tick: int = 0,
) -> Machine:
    """`shared` holds the constants and types that stand outside any machine."""
    chart, work = Chart(declared.name, declared.span), Work()
    outermost = Scope(chart, work, members=[(member, None) for member in shared])
    define_members(outermost)
    outermost.work_out_definitions()
    if isinstance(declared, d.System):
        top = _system_scope(outermost, declared)
    elif declared.parameters:
        raise invalid(
            "Only a machine inside a `system` has instances.", declared, "Wrap it in `system Name { … }`."
        )
    else:
        top = _instance_scope(outermost, declared, "", declared.name, {})
    if not outermost.defines(declared.name):
        outermost.define(declared.name, declared.span, lambda: top)
    scopes, instances = [top, *top.inner], top.inner if isinstance(declared, d.System) else [top]
    for extension in extensions:
        with work.errors.collect():
            _extend(top, extension)
    for scope in scopes:
        scope.work_out_definitions()
        declare_events(Context(scope))
    chart.tick = gcd(find_tick(instances), tick)
    for _, alike in groupby(instances, lambda scope: scope.instance and scope.instance.element):
        with work.errors.collect():
            for scope in work.through(list(alike), declared.span):
                declare_raised(Context(scope))
                check_states(scope)
                check_transitions(scope)
    claims = _check_statements_about(scopes)
    work.errors.raise_if_any()
    return Machine(chart, tuple(claims), top)


def _system_scope(outer: Scope, declared: d.System) -> Scope:
    scope = Scope(outer.chart, outer.work, outer, members=[(member, None) for member in declared.members])
    define_members(scope)
    for member in declared.members:
        with scope.work.errors.collect():
            if isinstance(member, _ONLY_IN_A_MACHINE):
                raise invalid("This belongs in one of the system's machines.", member)
            if isinstance(member, d.Machine):
                scope.define(member.name, member.span, partial(_family, scope, member))
    scope.work_out_definitions()
    if not any(isinstance(member, d.Machine) for member in declared.members):
        raise invalid("A system has at least one machine.", declared)
    return scope


def _family(system: Scope, declared: d.Machine) -> Meaning:
    indices = [listable(index_type(Context(system), one.type), one) for one in declared.parameters]
    system.work.expand(prod(map(ty.count, indices)) * _size(declared), declared.span)
    return _instances(system, declared, declared.name, {})


def _instances(system: Scope, declared: d.Machine, name: str, given: dict[d.Parameter, Value]) -> Meaning:
    if len(given) == len(declared.parameters):
        system.inner.append(
            _instance_scope(system, declared, name, f"{system.chart.name}.{declared.name}", given)
        )
        return system.inner[-1]
    cx, parameter = Context(system), declared.parameters[len(given)]
    index = index_type(cx, parameter.type)
    values = members(cx, index, parameter)
    return Family(
        index,
        tuple(_instances(system, declared, f"{name}[{one}]", {**given, parameter: one}) for one in values),
    )


def _size(declared: d.Declaration) -> int:
    return 1 + sum(map(_size, declared.members)) if isinstance(declared, d.Machine | d.State) else 1


def _instance_scope(
    outer: Scope, declared: d.Machine, name: str, element: str, given: dict[d.Parameter, Value]
) -> Scope:
    ordered = any(isinstance(member, d.Ordered) for member in declared.members)
    instance = Instance(name, element, State((), declared.span), ordered)
    outer.chart.instances.append(instance)
    scope = Scope(outer.chart, outer.work, outer, instance)
    declare_states(scope, declared.members)
    for parameter, value in given.items():
        scope.define(parameter.name, parameter.span, _always(value))
    define_members(scope)
    for member, _ in scope.members:
        if isinstance(member, d.Machine):
            scope.work.errors.add(invalid("Machines that run together stand in a `system`.", member))
    return scope


def _always(value: Value) -> Callable[[], Meaning]:
    return lambda: value


def _extend(top: Scope, extension: d.Extension) -> None:
    for member in extension.members:
        if not isinstance(member, d.Claim | d.Assumption | d.FinalWhen):
            raise invalid("`extend` adds only claims, assumptions and `final when`.", member)
    target = f".{extension.target}"
    extended = [
        scope for scope in top.inner if scope.instance and f".{scope.instance.element}".endswith(target)
    ]
    for scope in [top] if str(extension.target) == top.chart.name else extended:
        scope.members += ((member, None) for member in extension.members)


def _check_statements_about(scopes: list[Scope]) -> list[Claim]:
    """Endings, assumptions and claims, which come last because they speak of everything else."""
    chart, errors = scopes[0].chart, scopes[0].work.errors
    holders: dict[int, tuple[d.Claim, State | None, list[Scope]]] = {}
    for scope in scopes:
        for member, state in scope.members:
            with errors.collect():
                if isinstance(member, d.FinalWhen):
                    (scope.instance or chart).endings.append(_ending(Context(scope, state), member))
                elif isinstance(member, d.Assumption):
                    chart.assumptions += check_assumption(Context(scope, state), member)
                elif isinstance(member, d.Claim) and not is_comparison(member):
                    holders.setdefault(id(member), (member, state, []))[2].append(scope)
    claims: dict[str, Claim] = {}
    for declared, state, holding in holders.values():
        with errors.collect():
            claim = _claim(holding, declared, state if len(holding) == 1 else None)
            if claims.setdefault(claim.element, claim) is not claim:
                raise duplicate(declared.name, declared.span, claims[claim.element].span)
    return sorted(claims.values(), key=lambda claim: (claim.span.file, claim.span.start))


def is_comparison(claim: d.Claim) -> bool:
    return claim.property is not None and claim.property.kind in ("refines", "equivalent")


def _ending(cx: Context, declared: d.FinalWhen) -> t.Term:
    term = condition(cx, declared.condition).term
    if t.is_doubtful(term):
        raise invalid("An ending cannot rest on `unknown`.", declared)
    return t.conjoin([cx.state.active if cx.state else t.TRUE, term])


def _claim(scopes: list[Scope], declared: d.Claim, state: State | None) -> Claim:
    holder = scopes[0].instance.element if scopes[0].instance else scopes[0].chart.name
    text = spell_property(declared.property) if declared.property else ""
    return check_claim(
        [Context(scope, state) for scope in scopes], declared, f"{holder}.{declared.name}", text
    )
