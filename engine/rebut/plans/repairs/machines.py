"""The small edits that might mend a finding about a machine, the likeliest first. None is checked here."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, zip_longest

from rebut.behaviour.exploration import Exploration
from rebut.explore.space import Mask
from rebut.lang.machines import Machine
from rebut.lang.parser import parse_expression
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model.chart import Instance, State
from rebut.model.marks import qualified
from rebut.model.spelling import spell, spell_name, spell_path
from rebut.plans.bodies import assigned
from rebut.plans.editing.drafts import Draft
from rebut.plans.editing.operations import Site
from rebut.plans.repairs import atoms
from rebut.plans.repairs.guards import closing_guards, indices_of
from rebut.plans.repairs.rewriting import Written, arrow, both, negated
from rebut.plans.trees import conjuncts, names_in
from rebut.plans.versions import Version
from rebut.plans.weakening.pairs import holder_of, scopes_of, states_of
from rebut.report.findings import Finding, Missing, Operation
from rebut.report.witnesses import Trace

_STUCK = ("machine.deadlock", "machine.trap")
_SAFETY = ("always", "never", "at most", "precedes")
_NEIGHBOURS = {"<": ("<=",), "<=": ("<",), ">": (">=",), ">=": (">",), "==": (">=", "<="), "!=": ("<", ">")}


def candidates(version: Version, draft: Draft, finding: Finding) -> Iterator[Missing]:
    subject = version.element_of(finding.invariant)
    names = (subject, *finding.elements)
    for machine in version.checked.machines.all:
        is_about_it = any(f"{name}.".startswith(f"{machine.name}.") for name in names)
        if is_about_it and machine.chart.span.file in draft.sheets:
            yield from _Case(version, draft, machine, finding, subject).candidates()


class _Case:
    def __init__(
        self, version: Version, draft: Draft, machine: Machine, finding: Finding, subject: str
    ) -> None:
        self._machine, self._finding, self._draft = machine, finding, draft
        self._survey = version.survey(machine.name)
        self._claim = next((claim for claim in machine.claims if claim.element == subject), None)
        self._steps = finding.witness.steps if isinstance(finding.witness, Trace) else ()
        self._editable = {
            one.id: Written(Site(draft.sheets[one.top.span.file], one), one.declaration)
            for one in draft.addresses
            if isinstance(one.declaration, d.Transition) and one.machine[0] == machine.name
        }

    def candidates(self) -> Iterator[Missing]:
        is_safety = self._finding.code == "machine.range" or (self._claim and self._claim.kind in _SAFETY)
        yield from islice(self._endings(), 1)
        guards = chain(self._guards(), self._once() if is_safety else (), self._guards_with_exits())
        if is_safety:
            yield from guards
            yield from _in_turn(self._tweaks(), self._updates(), self._detours())
        else:
            ways = (self._ways_out(), self._ways_in())
            yield from _in_turn(self._tweaks(), *ways, guards, self._updates(), self._detours())

    @cached_property
    def _suspects(self) -> list[Written]:
        """The transitions of the witness from its end, and then all the others."""
        elements = {str(one.mark): one.element for one in self._machine.chart.transitions}
        taken = (elements.get(name) for step in reversed(self._steps) for name in step.step.split(", "))
        ordered = dict.fromkeys([*self._finding.elements, *taken, *self._editable])
        return [
            self._editable[name] for name in ordered if name in self._editable and not self._is_fault(name)
        ]

    def _is_fault(self, element: str) -> bool:
        faults = {one.signal.name for one in self._machine.chart.stimuli if one.kind == "fault"}
        return bool(names_in(self._editable[element].declaration.triggers) & faults)

    def _harm(self) -> tuple[Exploration, Mask]:
        """The edges that lead to the finding."""
        goals = self._survey.forbidden_by(self._claim) if self._claim else ()
        broken = [(exploration, forbidden) for exploration, forbidden in goals if forbidden.any()]
        exploration = broken[0][0] if broken else self._survey.exploration
        graph = exploration.graph
        harmful = graph.edges(lambda label: label.halt and label.halt.kind == "range")
        for _, forbidden in (pair for pair in broken if pair[0] is exploration):
            harmful = harmful | (forbidden[graph.targets] & ~graph.halted)
        return exploration, harmful

    @cached_property
    def _closers(self) -> list[tuple[Written, e.Expr]]:
        return [
            (one.transition, one.atom) for one in closing_guards(self._machine, *self._harm(), self._editable)
        ]

    def _guards(self) -> Iterator[Missing]:
        for written, atom in self._closers:
            guarded = written.edited(both(written.declaration.guard, atom))
            yield Missing(f"Let {written.id} happen only when `{spell(atom)}`.", (guarded,))

    def _guards_with_exits(self) -> Iterator[Missing]:
        """Where the new guard is false, the machine goes where its other transitions do, or on regardless."""
        for written, atom in (pair for pair in self._closers if pair[0].declaration.targets):
            one = written.declaration
            siblings = (
                x.declaration for x in self._editable.values() if x.declaration.sources == one.sources
            )
            paths = [
                *(path for other in siblings if other is not one for path in other.targets),
                *one.targets,
            ]
            for target in dict.fromkeys(spell_path(path.parts) for path in paths):
                otherwise = arrow(written.sources, target, written.triggers, both(one.guard, negated(atom)))
                ops = (written.edited(both(one.guard, atom)), Operation("add", written.holder, otherwise))
                yield Missing(
                    f"Let {written.id} happen only when `{spell(atom)}`, or else go to {target}.", ops
                )

    def _once(self) -> Iterator[Missing]:
        """A flag that makes a repeated step harmless, as an idempotency key does."""
        for written in (one for one in self._suspects[:2] if one.declaration.body and one.declaration.name):
            one = written.declaration
            flag = parse_expression(spell_name(f"{one.name}_done"), "<repair>")
            added = [f"var {spell(flag)}: bool = false"]
            added += [
                arrow(written.sources, spell_path(x.parts), written.triggers, both(one.guard, flag))
                for x in one.targets[:1]
            ]
            guarded = written.edited(both(one.guard, negated(flag)), f"{spell(flag)} = true")
            ops = (Operation("add", written.holder, "\n".join(added)), guarded)
            yield Missing(f"Record that {written.id} has happened, and skip it when it comes again.", ops)

    def _tweaks(self) -> Iterator[Missing]:
        """One part of a guard off by one, inverted or left out."""
        for written in self._suspects:
            parts = conjuncts(written.declaration.guard)
            for index, part in enumerate(parts):
                signs = (
                    _NEIGHBOURS.get(part.operators[0], ())
                    if isinstance(part, e.Compare) and len(part.operators) == 1
                    else ()
                )
                near = [replace(part, operators=(sign,)) for sign in signs if isinstance(part, e.Compare)]
                for other in (*near, negated(part), *[None] * (len(parts) > 1)):
                    if "unknown" not in names_in(part) and (
                        guard := both(*parts[:index], other, *parts[index + 1 :])
                    ):
                        yield Missing(
                            f"Let {written.id} happen when `{spell(guard)}`.", (written.edited(guard),)
                        )

    def _updates(self) -> Iterator[Missing]:
        """An assignment that was forgotten, first to the variables that the fewest steps write."""
        scopes = {holder_of(scope): scope for scope in scopes_of(self._machine).values()}
        writes = [name for one in self._editable.values() for name in assigned(one.declaration.body)]
        options = [
            (writes.count(variable), written, statement)
            for written in self._suspects
            for variable, statement in atoms.assignments(
                scopes[written.holder], indices_of(self._machine, written)
            )
            if variable not in assigned(written.declaration.body)
        ]
        for _, written, statement in sorted(options, key=lambda option: option[0]):
            yield Missing(f"Let {written.id} do `{statement}`.", (written.edited(statement=statement),))

    def _detours(self) -> Iterator[Missing]:
        for written in (one for one in self._suspects if len(one.declaration.targets) == 1):
            instance = next(one for one in self._machine.chart.instances if one.element == written.holder)
            for state in self._destinations(instance)[:3]:
                target = spell_path(state.path)
                yield Missing(f"Lead {written.id} to {target}.", (written.edited(target=target),))

    @cached_property
    def _waiting(self) -> list[tuple[Instance, State]]:
        """The states in which the witness ends, and then those that it passes."""
        shown = {
            qualified(one.name, state.shown): (one, state)
            for one, state in states_of(self._machine.chart).values()
        }
        first = self._machine.chart.state_names(self._survey.exploration.space.configurations[0])
        names = [*(name for step in reversed(self._steps) for name in step.state), *first]
        found = {
            Instance.element_of(*shown[name]): shown[name]
            for name in names
            if name in shown and not shown[name][1].final
        }
        return list(found.values())

    def _is_reached(self, state: State) -> bool:
        return bool(self._survey.exploration.where(state.active).any())

    def _destinations(self, instance: Instance) -> list[State]:
        """Those that nothing reaches, then those that the claim names, then the endings."""
        goals = self._claim.goals if self._claim else ()
        named = {part for goal in goals for one in goal.conditions[-1:] for part in t.subterms(one.term)}
        leaves = (state for state in instance.root.descendants() if not state.children)
        return sorted(
            leaves, key=lambda state: (self._is_reached(state), state.active not in named, not state.final)
        )

    def _ways_out(self) -> Iterator[Missing]:
        yield from _in_turn(
            *(self._leaving(*place, self._destinations(place[0])) for place in self._waiting[:2])
        )

    def _ways_in(self) -> Iterator[Missing]:
        for instance, source in states_of(self._machine.chart).values():
            if source.path and not source.children and not source.final and self._is_reached(source):
                unreached = [one for one in self._destinations(instance) if not self._is_reached(one)]
                yield from self._leaving(instance, source, unreached)

    def _leaving(self, instance: Instance, source: State, targets: list[State]) -> Iterator[Missing]:
        """On an event that nothing takes, or where the other guards are false, or else freely."""
        taken = {one.trigger.family for one in self._machine.chart.transitions if one.trigger}
        events = (
            one.signal
            for one in self._machine.chart.stimuli
            if one.kind != "fault" and not one.signal.arguments
        )
        idle = [
            spell_name(one.name)
            for one in events
            if one.family not in taken and one.owner in ("", instance.name)
        ]
        leaving = dict.fromkeys(one.element for one in instance.transitions if one.source is source)
        guards = (
            self._editable[element].declaration.guard for element in leaving if element in self._editable
        )
        otherwise = both(*(negated(guard) for guard in guards if guard))
        for target in (one for one in targets if one is not source):
            for trigger, guard in dict.fromkeys(
                [*((event, None) for event in idle), ("", otherwise), ("", None)]
            ):
                text = arrow(spell_path(source.path), spell_path(target.path), trigger, guard)
                yield Missing(
                    f"Add a way from {source.shown} to {target.shown}.",
                    (Operation("add", instance.element, text),),
                )

    def _endings(self) -> Iterator[Missing]:
        for one in self._draft.addresses if self._finding.code in _STUCK else ():
            state = one.declaration
            if (
                isinstance(state, d.State)
                and one.id in self._finding.elements
                and not (state.members or {"final", "idle"} & set(state.markers))
            ):
                text = " ".join([*state.markers, "idle", "state", spell_name(state.name)])
                yield Missing(
                    f"If it is meant to stay in {state.name}, say so.",
                    (Operation("replace", one.id, text),),
                    weakens=True,
                )


def _in_turn(*families: Iterator[Missing]) -> Iterator[Missing]:
    return filter(None, chain.from_iterable(zip_longest(*families)))
