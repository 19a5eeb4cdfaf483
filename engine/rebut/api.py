"""One function for each tool: all that the command line, the MCP server and Python users call.

Each returns a report, and bad input gives one whose verdict is `refused`. `path` is a file or a folder
under the root, by default `design`. `Options` lists the keywords that they share. The engines are
imported on first use, so that a call pays only for what it needs.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Unpack

from rebut.calls import Call, Options, SearchOptions, listed, tool
from rebut.collector import collector_paused
from rebut.graph.reasoning.scopes import checked_scope
from rebut.report.board import STALL_MINUTES, BoardReport, PostReport
from rebut.report.conformance import ConformReport
from rebut.report.differences import DiffReport
from rebut.report.exports import ExportReport
from rebut.report.guidance import GuideReport
from rebut.report.patches import PatchReport
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.simulations import SimulationReport
from rebut.report.snapshots import SnapshotReport
from rebut.report.starts import InitReport
from rebut.report.tidiness import FormatReport


@tool
def reach(
    path: str | Path | None = None, *, machine: str | None = None, **options: Unpack[SearchOptions]
) -> Report:
    """What is unreachable, dead, stuck or trapped?"""
    from rebut.behaviour import questions
    from rebut.tasks.asking import ask, of_machines

    return ask(Call(path, options), of_machines(questions.reach, machine))


@tool
def cover(
    path: str | Path | None = None,
    expr: str = "",
    *,
    required: bool = False,
    machine: str | None = None,
    **options: Unpack[SearchOptions],
) -> Report:
    """Can `expr` happen, and how? If it is `required`, it is an error that it cannot."""
    from rebut.behaviour import questions
    from rebut.tasks.asking import ask, of_machines

    return ask(Call(path, options), of_machines(questions.cover, machine, expr, required))


@tool
def recovery(
    path: str | Path | None = None,
    expr: str = "",
    *,
    origin: str | None = None,
    assume: str | Iterable[str] = (),
    machine: str | None = None,
    **options: Unpack[SearchOptions],
) -> Report:
    """Can it always get back to `expr`, from wherever `origin` holds, given the events to `assume`?"""
    from rebut.behaviour import questions
    from rebut.tasks.asking import ask, of_machines

    return ask(Call(path, options), of_machines(questions.recovery, machine, expr, origin, listed(assume)))


@tool
def check(
    path: str | Path | None = None,
    *,
    claim: str | None = None,
    machine: str | None = None,
    base: str | None = None,
    why: bool = False,
    scope: int | None = None,
    **options: Unpack[SearchOptions],
) -> Report:
    """Every declared claim and invariant, or the one `claim` given now.

    With `base`, a git revision: whether the edits since then break or weaken anything. With `why`, each
    proof lists the clauses that suffice for it, and an invariant given as `claim` comes with a design that
    fails it and one that keeps it, of up to `scope` elements of each sort.
    """
    from rebut.checking import CheckedDesign, Examination, check_behaviour, check_design
    from rebut.tasks.asking import ask

    call = Call(path, options)
    call.limits = replace(call.limits, why=why)
    if why and claim is not None and machine is None and base is None:
        from rebut.tasks.possibilities import check_and_explain

        return ask(call, partial(check_and_explain, claim=claim, scope=checked_scope(scope)))
    if scope is not None:
        raise Refusal.of("input.argument", "`scope` goes with `--modules`, or with `why` and a `claim`.")
    if base is not None:
        from rebut.plans.gate import check_against

        if claim or machine or call.constants or call.sweep or options.get("source") is not None:
            raise Refusal.of("input.argument", "`base` judges the whole design, as its files have it.")
        return check_against(call.project, call.path, base, call.limits)
    if claim is not None or machine is not None:
        return ask(call, partial(check_design, machine=machine, claim=claim))

    def with_the_graph(checked: CheckedDesign, behaviour: Report) -> Report:
        examination = Examination(checked, call.limits, behaviour)
        return call.with_repairs(examination.report, examination)

    return ask(call, check_behaviour, with_the_graph)


@tool
def check_modules(
    path: str | Path | None = None, *, scope: int | None = None, **options: Unpack[Options]
) -> Report:
    """Does each invariant, shipped or the design's own, judge its examples as they say it should?

    Where one is lacking, the solver looks for it among designs of up to `scope` elements of each sort.
    """
    from rebut.tasks import examples

    call = Call(path, options)
    design = call.design() if call.has_design else None
    return examples.check_modules(design, call.project, checked_scope(scope), call.limits)


@tool
def graph_snapshot(
    path: str | Path | None = None,
    *,
    focus: str | None = None,
    oracle: str | Path | BinaryIO | None = None,
    **options: Unpack[Options],
) -> SnapshotReport:
    """The application graph, or the part around `focus`, with its digest, findings and manifest.

    With an `oracle`, the manifest also says what agrees with its traces.
    """
    from rebut.checking import Examination, snapshot
    from rebut.plans.approval.ledger import Ledger

    call = Call(path, options)
    checked = call.compiled()
    examination, ledger = Examination(checked, call.limits), Ledger(call.project.root)
    report = call.with_repairs(snapshot(examination, focus), examination)
    report = replace(report, plans=ledger.statuses(call.path), escalated=ledger.escalated(call.path))
    if oracle is None:
        return report
    from rebut.conform.conformance import Terms
    from rebut.tasks import agreement

    agreed = agreement.conform(checked, None, oracle, Terms(), call.limits)
    return agreement.with_agreement(report, agreed)


@tool
@collector_paused()  # until its versions have been dropped, so that one collection frees them all
def propose_patch(
    path: str | Path | None = None,
    *,
    ops: Sequence[Mapping[str, Any]] | None = None,
    base: str | None = None,
    base_digest: str | None = None,
    fixes: Sequence[str] = (),
    intent: str = "",
    justifications: Mapping[str, str] | None = None,
    **options: Unpack[Options],
) -> PatchReport:
    """A dry run of `ops`, or of what was edited since the git revision `base`: findings, or a plan."""
    from rebut.board.planning import propose_among_seats
    from rebut.plans.patches import Patch
    from rebut.plans.proposing import rehearse

    call = Call(path, options)
    aims = {"fixes": fixes, "intent": intent, "justifications": justifications}
    patch = Patch.read({"ops": ops, "base": base, "base_digest": base_digest, **aims})
    if call.constants:
        raise Refusal.of("input.argument", "A patch is judged with the design's own constants.")
    if (source := options.get("source")) is None:
        return propose_among_seats(call.project, call.path, patch, call.limits)
    call.design()  # which refuses a `path` beside it
    return rehearse(call.project, source, patch, call.limits)


@tool
def board(
    *,
    cursor: str | int | None = None,
    plan: str | None = None,
    stall_after: float = STALL_MINUTES,
    timeout: float | None = None,
    root: str | Path = ".",
) -> BoardReport:
    """The seats, their plans and their items, with the changes since `cursor`. Or one `plan` in full."""
    from rebut.board.upkeep import Upkeep
    from rebut.board.viewing import view

    call = Call(None, {"root": root, "timeout": timeout})
    return view(Upkeep(call.project, call.limits), None if cursor is None else str(cursor), plan, stall_after)


@tool
def post(
    action: str = "",
    target: str = "",
    text: str = "",
    *,
    until: str = "",
    path: str | None = None,
    timeout: float | None = None,
    root: str | Path = ".",
) -> PostReport:
    """Writes to the board, for the seat that `rebut.board.seats.seated` has put the caller in."""
    from rebut.board import posting
    from rebut.board.upkeep import Upkeep

    call = Call(None, {"root": root, "timeout": timeout})
    return posting.post(Upkeep(call.project, call.limits), posting.Post(action, target, text, until, path))


@tool
def conform(
    path: str | Path | None = None,
    oracle: str | Path | BinaryIO = "",
    *,
    closed_world: bool = False,
    complete: bool = False,
    min_permitted: str | float | None = None,
    machine: str | None = None,
    **options: Unpack[Options],
) -> ConformReport:
    """Did the real system do what the design says? `oracle` is a path under the root, or an open file."""
    from rebut.conform.conformance import Terms, least_share
    from rebut.tasks import agreement

    call = Call(path, options)
    terms = Terms(closed_world, complete, least_share(min_permitted))
    return agreement.conform(call.compiled(), machine, oracle, terms, call.limits)


@tool
def simulate(
    path: str | Path | None = None,
    *,
    events: str | Iterable[str] | None = None,
    generate: int | None = None,
    seed: int = 0,
    format: str = "scenarios",
    machine: str | None = None,
    **options: Unpack[Options],
) -> SimulationReport:
    """What happens on these `events`? Or `generate` so many runs to test, as `scenarios` or `itf`."""
    from rebut.conform.generation import generate_runs
    from rebut.conform.simulation import simulate_events

    call = Call(path, options)
    checked = call.compiled()
    chosen = checked.machines.one(machine)
    if generate is None:
        report = simulate_events(checked.design, chosen, listed(events or ()), call.limits)
    elif events:
        raise Refusal.of("input.argument", "Give `events` or `generate`, not both.")
    else:
        report = generate_runs(chosen, generate, seed, format, call.limits)
    return replace(report, digest=checked.design.digest)


@tool
def export(
    path: str | Path | None = None,
    to: str = "",
    *,
    machine: str | None = None,
    claims: str | Iterable[str] = (),
    graph: bool = False,
    module: str | None = None,
    **options: Unpack[Options],
) -> ExportReport:
    """The design as `rebut`, `mermaid`, `dot`, `promela` or `tla` text. It writes no file."""
    from rebut.render import exports

    request = exports.Request(to.lower().strip(".+"), machine, listed(claims), graph, module)
    return exports.export(Call(path, options).compiled(), request)


@tool
def diff(before: Report | Mapping[str, Any], after: Report | Mapping[str, Any]) -> DiffReport:
    """Which findings are new, mended or unchanged? Each argument is a report, or its JSON data."""
    from rebut.tasks.comparing import compare

    return compare(before, after)


@tool
def fmt(
    paths: str | Path | Iterable[str | Path] = "design", *, check: bool = False, root: str | Path = "."
) -> FormatReport:
    """Gives `.rebut` files the standard layout. With `check` it writes nothing, and fails if it would."""
    from rebut.tasks.tidying import tidy

    project = Call(None, {"root": root}).project
    return tidy(project, [paths] if isinstance(paths, str | Path) else paths, check)


@tool
def init(root: str | Path = ".", *, client: str | Iterable[str] = ()) -> InitReport:
    """Writes a first design from what is under `root`, and sets up each `client`. It only ever adds."""
    from rebut.tasks.starting import start

    return start(Call(None, {"root": root}).project, listed(client))


@tool
def guide(topic: str | None = None) -> GuideReport:
    """The language on one page, or one topic, recipe, module, invariant or code explained."""
    from rebut.guide import explain

    return explain(topic)
