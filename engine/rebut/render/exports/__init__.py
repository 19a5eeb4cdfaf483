"""A design written out in another language. What an export lacks is named in it, or it is refused."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from rebut.checking import CheckedDesign
from rebut.lang.machines import Machine, is_comparison
from rebut.model import declarations as d
from rebut.model.claims import Claim, Comparison
from rebut.model.mappings import Mapping
from rebut.render.exports import dot, mermaid
from rebut.render.exports.models import Model, chosen_claims, model_of
from rebut.render.exports.outlines import Outline
from rebut.render.exports.promela import promela
from rebut.render.exports.source import BEHAVIOUR, source_lines
from rebut.render.exports.ties import with_rivals_together
from rebut.render.exports.tla import module_name, tla
from rebut.render.exports.words import comment
from rebut.report.exports import ExportReport
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted, did_you_mean, listing

Written = tuple[Iterable[str], Sequence[str]]
"""The lines of an export, and a sentence for each thing that it lacks."""


@dataclass(frozen=True)
class Request:
    to: str
    machine: str | None = None
    claims: Sequence[str] = ()
    graph: bool = False
    module: str | None = None


def export(checked: CheckedDesign, request: Request) -> ExportReport:
    if request.to not in _WRITERS:
        message = f"There is no format `{request.to}`." if request.to else "Say which format to export to."
        raise Refusal.of("input.argument", message, fix=did_you_mean(request.to, _WRITERS))
    for argument, formats in _ONLY_FOR.items():
        if getattr(request, argument) and request.to not in formats:
            raise Refusal.of("input.argument", f"`{argument}` goes with {listing(formats, 'or')}.")
    if request.graph and request.machine is not None:
        raise Refusal.of("input.argument", "Give `graph` or `machine`, not both.")
    lines, lacks = _WRITERS[request.to](checked, request)
    text = "".join(f"{line}\n" for line in lines)
    length = counted(text.count("\n"), "line")
    return ExportReport(
        verdict=Verdict.PASS,
        summary=f"Exported {length} of {request.to}. Nothing was checked.",
        digest=checked.design.digest,
        findings=tuple(Finding.of("export.partial", lack) for lack in lacks),
        format=request.to,
        text=text,
    )


def _as_source(checked: CheckedDesign, request: Request) -> Written:
    scopes = {machine.name: machine.scope for machine in _some(checked, request)}
    kept: list[d.Declaration] = [
        with_rivals_together(one, scopes[one.name])
        if isinstance(one, d.Machine) and one.name in scopes
        else one
        for one in checked.design.declarations
        if isinstance(one, BEHAVIOUR)
    ]
    lacks = []
    if len(scopes) < len(checked.machines.all):
        kept = _without_comparisons(
            one for one in kept if _concerns(one, checked.machines.one(request.machine))
        )
        lacks += _left_out(checked.machines.comparisons)
    others = {type(one) for one in checked.design.declarations if not isinstance(one, BEHAVIOUR)}
    kinds = {
        "mappings" if one is Mapping else "the application graph" for one in others - {d.Import, d.Remark}
    }
    lacks += [f"Only machines are exported, not {listing(sorted(kinds))}."] * bool(kinds)
    notes = [f"# {note}" for note in _notes(checked, lacks)]
    return [*notes, *[""] * bool(notes), *source_lines(kept)], lacks


def _concerns(declaration: d.Declaration, machine: Machine) -> bool:
    if isinstance(declaration, d.Extension):
        elements = [machine.name, *(instance.element for instance in machine.chart.instances)]
        return any(f".{element}".endswith(f".{declaration.target}") for element in elements)
    return not isinstance(declaration, d.Machine | d.System) or declaration.name == machine.name


def _without_comparisons(declarations: Iterable[d.Declaration]) -> list[d.Declaration]:
    """They name machines that are not there."""
    return [
        replace(one, members=tuple(_without_comparisons(one.members))) if isinstance(one, _HOLDERS) else one
        for one in declarations
        if not (isinstance(one, d.Claim) and is_comparison(one))
    ]


def _as_mermaid(checked: CheckedDesign, request: Request) -> Written:
    if _draws_the_graph(checked, request):
        return mermaid.flowchart(_outline(checked), _notes(checked, [])), []
    machine = checked.machines.one(request.machine)
    lacks = _left_out(_claims_on(checked, machine))
    lines, why = mermaid.state_diagram(machine, _notes(checked, lacks))
    return lines, [*[f"This is a picture only: {why}."] * bool(why), *lacks]


def _as_dot(checked: CheckedDesign, request: Request) -> Written:
    notes = ["A picture only: Rebut does not read DOT.", *_notes(checked, [])]
    if _draws_the_graph(checked, request):
        return dot.structure(_outline(checked), notes), []
    return dot.statecharts(_some(checked, request), notes), []


def _as_promela(checked: CheckedDesign, request: Request) -> Written:
    model, lacks = _model(checked, request, "Promela")
    apart = dict.fromkeys(one.claim.id for one in model.invariants if one.is_cover or one.debts)
    runs = [f"SPIN needs a run of its own for {listing(apart, most=len(apart))}: see the opening comment."]
    return promela(model, _model_notes(checked, model, lacks)), [*lacks, *runs * bool(apart)]


def _as_tla(checked: CheckedDesign, request: Request) -> Written:
    model, lacks = _model(checked, request, "TLA+")
    module = module_name(request.module or model.name)
    if request.module and module != request.module:
        message = f"A TLA+ module has the name of its file, and `{request.module}` cannot be one."
        raise Refusal.of("input.argument", message, fix=f"Call it `{module}`.")
    return tla(model, _model_notes(checked, model, lacks), module), lacks


def _some(checked: CheckedDesign, request: Request) -> Sequence[Machine]:
    return checked.machines.some(request.machine) or [checked.machines.one(None)]  # which refuses


def _draws_the_graph(checked: CheckedDesign, request: Request) -> bool:
    return request.graph or (not checked.machines.all and request.machine is None)


def _outline(checked: CheckedDesign) -> Outline:
    if not (outline := Outline(checked.graph)).boxes:
        raise Refusal.of("input.argument", "The design has no node, route or store to draw.")
    return outline


def _model(checked: CheckedDesign, request: Request, language: str) -> tuple[Model, list[str]]:
    machine = checked.machines.one(request.machine)
    declared = _claims_on(checked, machine)
    chosen = chosen_claims(declared, request.claims)
    return model_of(machine, chosen, language), _left_out([one for one in declared if one not in chosen])


def _claims_on(checked: CheckedDesign, machine: Machine) -> list[Claim | Comparison]:
    comparisons = (one for one in checked.machines.comparisons if machine.name in (one.left, one.right))
    return [*machine.claims, *comparisons]


def _left_out(claims: Sequence[Claim | Comparison]) -> list[str]:
    names = listing((claim.id for claim in claims), most=len(claims))
    return [f"Left out: the claim{'s' * (len(claims) > 1)} {names}."] * bool(claims)


def _model_notes(checked: CheckedDesign, model: Model, lacks: Sequence[str]) -> list[str]:
    grown = [
        "Its claims remember the past, so it may have more states than Rebut counts."
    ] * model.has_observers
    return [comment(f"{model.name}, exported by Rebut."), *_notes(checked, lacks), *grown]


def _notes(checked: CheckedDesign, lacks: Sequence[str]) -> list[str]:
    """With what the readers of imported files assumed, which the export takes over."""
    remarks = (f"{remark.location}: {remark.message}" for remark in checked.design.remarks)
    return [comment(note) for note in (*lacks, *remarks)]


_HOLDERS = d.Machine | d.System | d.State | d.Extension
_WRITERS: dict[str, Callable[[CheckedDesign, Request], Written]] = {
    "rebut": _as_source,
    "mermaid": _as_mermaid,
    "dot": _as_dot,
    "promela": _as_promela,
    "tla": _as_tla,
}
_ONLY_FOR = {"claims": ("promela", "tla"), "graph": ("mermaid", "dot"), "module": ("tla",)}
