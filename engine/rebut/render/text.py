"""A report on a terminal. The verdict comes last, where the eye is when the output stops."""

import sys
from collections.abc import Iterator
from dataclasses import fields
from functools import singledispatch
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.text import Text

from rebut.model.types import show_data
from rebut.project.files import Project
from rebut.render.conformance import conformance, simulation
from rebut.render.differences import differences
from rebut.render.findings import FindingView
from rebut.render.phrases import claim_notes, extent, reasons
from rebut.render.plain import hanging, indented, plain, table
from rebut.render.plans import patch_sections
from rebut.render.subjects import Subject
from rebut.render.witnesses import witness
from rebut.report.conformance import ConformReport
from rebut.report.differences import DiffReport
from rebut.report.guidance import GuideReport
from rebut.report.patches import PatchReport
from rebut.report.reports import MachineResult, Report
from rebut.report.simulations import SimulationReport
from rebut.report.verdicts import Verdict

PIPED_WIDTH = 110
_ASKED = ("claim", "cover", "recovery")  # the ids of questions, which have no name of their own


def as_text(report: Report, project: Project, console: Console | None = None) -> str:
    """Wrapped and coloured to suit `console`, which by default is standard output."""
    if isinstance(report, GuideReport) and report.text:
        return plain(report.text.rstrip()).plain  # wrapping would break its examples
    console = console or Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)
    with console.capture() as captured:
        console.print(_whole(report, project))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _whole(report: Report, project: Project) -> RenderableType:
    sections = [
        *particulars(report),
        *map(FindingView(Subject(project)), report.findings),
        *_covering_runs(report),
        *_proofs(report),
        *_claims(report),
    ]
    ending = Text.assemble(_verdict(report.verdict), ": ", plain(report.summary))
    return Group(*(Group(section, Text()) for section in sections), *map(_machine, report.machines), ending)


@singledispatch
def particulars(report: Report) -> Iterator[RenderableType]:
    """What a subclass of `Report` adds: an outline of its fields, unless it registers something better."""
    common = {field.name for field in fields(Report)}
    if added := {name: value for name, value in report.to_json().items() if name not in common}:
        yield outline(added)


particulars.register(PatchReport, patch_sections)
particulars.register(DiffReport, differences)
particulars.register(ConformReport, conformance)
particulars.register(SimulationReport, simulation)


def outline(data: Any) -> RenderableType:
    if isinstance(data, dict):
        return Group(*(_entry(name, value) for name, value in data.items()))
    if not isinstance(data, list):
        return plain(show_data(data))
    if all(isinstance(item, dict) and all(map(_is_brief, item.values())) for item in data):
        return table([{name: _brief(value) for name, value in item.items()} for item in data])
    return Group(*map(outline, data))


def _entry(name: str, value: Any) -> RenderableType:
    label = plain(f"{name}: ", "bold")
    return Text.assemble(label, _brief(value)) if _is_brief(value) else Group(label, indented(outline(value)))


def _is_brief(value: Any) -> bool:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        flat = not any(isinstance(item, list | dict) for item in items)
        return flat and (len(show_data(value)) < PIPED_WIDTH or not any(" " in str(item) for item in items))
    return "\n" not in str(value)


def _brief(value: Any) -> Text:
    return plain(show_data(value)[1:-1] if isinstance(value, list | dict) else show_data(value))


def _verdict(verdict: Verdict) -> Text:
    bad = verdict in (Verdict.FAIL, Verdict.REFUSED)
    return plain(verdict, "bold green" if verdict.holds else "bold red" if bad else "bold yellow")


def _covering_runs(report: Report) -> Iterator[RenderableType]:
    for claim in report.claims:
        if claim.witness is not None:
            named = f"{claim.id} is {claim.verdict} by this run:"
            title = "This run gets there:" if claim.id in _ASKED else named
            yield Group(plain(title, "bold"), indented(witness(claim.witness)))


def _proofs(report: Report) -> Iterator[RenderableType]:
    for title, clauses in (reason for claim in report.claims for reason in reasons(claim)):
        yield Group(plain(title, "bold"), indented(Group(*map(plain, clauses))))


def _claims(report: Report) -> Iterator[RenderableType]:
    """Those with nothing to note share a line for each verdict. A lone question would repeat the summary."""
    bare = [claim for claim in report.claims if not claim_notes(claim)]
    if len(bare) == len(report.claims) == 1 and bare[0].verdict is report.verdict and bare[0].id in _ASKED:
        return
    rows = [
        {"verdict": _verdict(claim.verdict), "claim": plain(claim.id, "bold"), "notes": plain(notes)}
        for claim in report.claims
        if (notes := claim_notes(claim))
    ]
    lines = [
        hanging(_verdict(verdict) + " ", plain(", ".join(ids), "bold"))
        for verdict in Verdict
        if (ids := [claim.id for claim in bare if claim.verdict is verdict])
    ]
    if report.claims:
        yield Group(*([table(rows, header=False)] if rows else []), *lines)


def _machine(machine: MachineResult) -> Text:
    return plain(extent(machine), "dim")
