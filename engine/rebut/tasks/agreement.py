"""A whole design held against a log: one of its machines, or its application graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import BinaryIO

from rebut.checking import CheckedDesign, Examination, compile_design
from rebut.conform.conformance import Terms, conform_graph, conform_machine
from rebut.conform.logs.formats import recognise
from rebut.conform.logs.source import Source
from rebut.conform.spans import Topology, Use
from rebut.conform.translation import mapping_for
from rebut.explore.limits import Limits
from rebut.graph.elements import Element
from rebut.model.declarations import Declaration
from rebut.model.declarations import Path as ElementPath
from rebut.model.expressions import Literal
from rebut.model.mappings import Mapping
from rebut.model.structure import Component, Effect, Members, Setting
from rebut.project.files import Project
from rebut.report.conformance import ConformReport
from rebut.report.findings import Finding, worst_first
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.snapshots import SnapshotReport
from rebut.report.verdicts import Severity, Verdict, worst

Oracle = str | Path | BinaryIO


def conform(
    checked: CheckedDesign, machine: str | None, oracle: Oracle, terms: Terms, limits: Limits
) -> ConformReport:
    with _opened(checked.project, oracle, limits) as source:
        design, machines = checked.design, checked.machines
        mapped = [one.machine for one in design.declarations if isinstance(one, Mapping) and one.machine]
        general = mapping_for(design, "", machines.names)
        for_a_machine = machine or mapped or general.case or general.action
        if checked.graph.of_sort("Node") and not for_a_machine and recognise(source, general) == "otlp":
            return conform_graph(design, _topology(checked, limits), general, source, terms)
        machine = machine or (mapped[0] if len(mapped) == 1 else None)
        return conform_machine(design, machines, machine, source, terms, limits)


def with_agreement(snapshot: SnapshotReport, agreement: ConformReport) -> SnapshotReport:
    """Traces raise a claim that no search decided. They never raise one that a search refuted."""
    assert snapshot.manifest and agreement.manifest
    undecided = {claim.id for claim in snapshot.claims if claim.verdict is Verdict.INCONCLUSIVE}
    levels = {one.id: one for one in snapshot.manifest.claims}
    levels |= {
        one.id: one for one in agreement.manifest.claims if one.id not in levels or one.id in undecided
    }
    trusted = (*snapshot.manifest.trusted_base, *agreement.manifest.trusted_base)
    return replace(
        snapshot,
        verdict=worst([snapshot.verdict, agreement.verdict]),
        summary=f"{snapshot.summary} {agreement.summary} {agreement.evidence_scope}",
        findings=worst_first([*snapshot.findings, *agreement.findings]),
        manifest=replace(
            snapshot.manifest, claims=tuple(levels.values()), trusted_base=tuple(dict.fromkeys(trusted))
        ),
    )


def _topology(checked: CheckedDesign, limits: Limits) -> Topology:
    graph = checked.graph
    uses: dict[str, list[Use]] = {"": [], **{node.id: [] for node in graph.of_sort("Node")}}

    def add(holder: Element | None, kind: str, target: object, element: Element) -> None:
        node = holder and holder.values.get("node")
        name = target.id if isinstance(target, Element) else str(target)
        if node or kind == "route":
            uses[node.id if node else ""].append(Use(kind, name, element.id))

    for effect in graph.of_sort("Effect"):
        if effect.values["kind"] in ("read", "write", "call", "emit", "opaque"):
            add(effect, effect.values["kind"], effect.values.get("target"), effect)
    for subscription in graph.of_sort("Subscription"):
        add(subscription, "on", subscription.values["topic"], subscription)
    for route in graph.of_sort("Route"):
        add(route, "route", route.name, route)
    for edge in graph.of_sort("Edge"):
        if provider := edge.values.get("provider"):
            add(edge.values.get("consumer"), "call", provider.values["node"], edge)
    stores = tuple(store.id for store in graph.of_sort("Store"))
    return Topology({node: tuple(its) for node, its in uses.items()}, stores, _Trials(checked, limits).breach)


class _Trials:
    """Checks the graph again with an observed effect declared in it."""

    def __init__(self, checked: CheckedDesign, limits: Limits) -> None:
        self._checked, self._limits = checked, limits

    def breach(self, node: str, kind: str, target: str) -> Finding | None:
        """Spans do not show whether an effect is idempotent, so the error must arise either way."""
        declared = self._checked.graph.by_id[node].declaration
        span, errors = declared.span, []
        for idempotent in (False, True):
            setting = Setting("idempotent", Literal(idempotent, span=span), span=span)
            effect = Effect(kind, ElementPath(tuple(target.split(".")), span=span), (setting,), span=span)
            design = self._checked.design
            grown = replace(design, declarations=_with_member(design.declarations, declared, effect))
            found = self._errors(compile_design(grown, self._checked.project))
            errors.append([finding for key, finding in found.items() if key not in self._old_errors])
        either_way = {finding.invariant for finding in errors[0]}
        return next((finding for finding in errors[1] if finding.invariant in either_way), None)

    @cached_property
    def _old_errors(self) -> dict[tuple[str, tuple[str, ...]], Finding]:
        return self._errors(self._checked)

    @cached_property
    def _behaviour(self) -> Report:
        return Examination(self._checked, self._limits).behaviour

    def _errors(self, checked: CheckedDesign) -> dict[tuple[str, tuple[str, ...]], Finding]:
        findings = Examination(checked, self._limits, self._behaviour).graph.findings
        return {(one.invariant, one.elements): one for one in findings if one.severity is Severity.ERROR}


def _with_member(declarations: Members, holder: Declaration, member: Declaration) -> Members:
    return tuple(
        replace(
            one,
            members=(*one.members, member) if one is holder else _with_member(one.members, holder, member),
        )
        if isinstance(one, Component)
        else one
        for one in declarations
    )


@contextmanager
def _opened(project: Project, oracle: Oracle, limits: Limits) -> Iterator[Source]:
    """A log is known by its bare name, so that a report does not depend on where it lay."""
    if not isinstance(oracle, str | Path):
        yield Source(oracle, PurePath(str(getattr(oracle, "name", "<oracle>"))).name, limits.progress)
    elif oracle == "":
        raise Refusal.of("input.argument", "`oracle` is missing.", fix="Name a file of recorded traces.")
    else:
        with project.open(oracle) as file:
            yield Source(file, PurePath(oracle).name, limits.progress)
