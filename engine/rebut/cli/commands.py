"""One command for each function of `rebut.api`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, cast

from typer import Argument, Exit, Option, Typer

from rebut import __version__, api
from rebut.calls import Options, SearchOptions
from rebut.cli import plans
from rebut.cli.board_command import board
from rebut.cli.design_command import design_command
from rebut.cli.diff_command import diff
from rebut.cli.export_command import export
from rebut.cli.fmt_command import fmt
from rebut.cli.init_command import init
from rebut.cli.named_files import open_named, read_patch
from rebut.cli.output import Format, answer, print_lines, progress_bar
from rebut.cli.views import Patched
from rebut.report.refusals import Refusal
from rebut.report.reports import Report

Machine = Annotated[str | None, Option(metavar="NAME", help="The machine or system to ask about.")]

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"rebut {__version__}")
        raise Exit


@app.callback()
def rebut(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Check a design instead of trusting it. Exits 0 if it holds, 1 if it fails, and 2 otherwise."""


app.command()(init)


@app.command()
@design_command
def check(
    path: str,
    options: SearchOptions,
    claim: Annotated[str | None, Option(metavar="TEXT", help="A property to check instead.")] = None,
    machine: Machine = None,
    modules: Annotated[
        bool, Option("--modules", help="Test each invariant on its examples instead.")
    ] = False,
    base: Annotated[
        str | None, Option(metavar="REF", help="Fail what breaks or weakens the design at this git revision.")
    ] = None,
    why: Annotated[
        bool, Option("--why", help="List each proof's clauses. For an invariant, show how it can fail.")
    ] = False,
    scope: Annotated[
        int | None, Option(metavar="N", help="Elements of each sort, for --modules and --why. 3 by default.")
    ] = None,
) -> Report:
    """Check every declared claim, or one given now."""
    if modules:
        if claim or machine or base is not None:
            raise Refusal.of("input.argument", "`--modules` takes no `--claim`, `--machine` or `--base`.")
        return api.check_modules(path, scope=scope, **cast(Options, options))  # which refuses search flags
    return api.check(path, claim=claim, machine=machine, base=base, why=why, scope=scope, **options)


@app.command()
@design_command
def reach(path: str, options: SearchOptions, machine: Machine = None) -> Report:
    """What is unreachable, dead, stuck or trapped?"""
    return api.reach(path, machine=machine, **options)


@app.command()
@design_command
def cover(
    path: str,
    options: SearchOptions,
    expr: Annotated[str, Argument(metavar="EXPR", help="The condition to reach.")],
    required: Annotated[bool, Option("--required", help="Exit 1 if it cannot happen.")] = False,
    machine: Machine = None,
) -> Report:
    """Can this happen, and how?"""
    return api.cover(path, expr, required=required, machine=machine, **options)


@app.command()
@design_command
def recovery(
    path: str,
    options: SearchOptions,
    expr: Annotated[str, Argument(metavar="EXPR", help="The condition to get back to.")],
    origin: Annotated[
        str | None, Option("--from", metavar="EXPR", help="Only from where this holds.")
    ] = None,
    assume: Annotated[
        list[str] | None, Option(metavar="E,F|all", help="Events that come when they are needed.")
    ] = None,
    machine: Machine = None,
) -> Report:
    """Can it always get back?"""
    return api.recovery(path, expr, origin=origin, assume=",".join(assume or []), machine=machine, **options)


@app.command()
@partial(design_command, without=["form", "html", "jobs", "scheduler"])  # it has a `--format` of its own
def simulate(
    path: str,
    options: Options,
    events: Annotated[str | None, Option(metavar="A,B,C", help="The inputs, in order.")] = None,
    generate: Annotated[int | None, Option(metavar="N", help="Make N runs to test instead.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed gives other runs.")] = 0,
    lines: Annotated[
        str | None, Option("--format", metavar="scenarios|itf", help="Print only the runs, one a line.")
    ] = None,
    machine: Machine = None,
) -> Report:
    """What happens on these inputs? Which runs should I test?"""
    if lines and generate is None:
        raise Refusal.of("input.argument", "`--format` goes with `--generate`.")
    report = api.simulate(
        path,
        events=events,
        generate=generate,
        seed=seed,
        format=lines or "scenarios",
        machine=machine,
        **options,
    )
    if lines and report.runs:
        print_lines(report)
    return report


@app.command()
@design_command
def conform(
    path: str,
    options: Options,
    oracle: Annotated[Path, Option(metavar="FILE", help="Scenarios, an event log, spans or ITF.")],
    closed_world: Annotated[
        bool, Option("--closed-world", help="Forbid what the design does not mention.")
    ] = False,
    complete: Annotated[bool, Option("--complete", help="Forbid a trace that cannot end.")] = False,
    min_permitted: Annotated[
        str | None, Option(metavar="90%", help="Fail if fewer of the traces are permitted.")
    ] = None,
    machine: Machine = None,
) -> Report:
    """Did the real system do what the design says?"""
    with open_named(oracle) as file, progress_bar() as progress:
        options["progress"] = progress
        return api.conform(
            path,
            file,
            closed_world=closed_world,
            complete=complete,
            min_permitted=min_permitted,
            machine=machine,
            **options,
        )


@app.command()
@design_command
def snapshot(
    path: str,
    options: Options,
    focus: Annotated[str | None, Option(metavar="ID", help="Only this element and its neighbours.")] = None,
    oracle: Annotated[
        Path | None, Option(metavar="FILE", help="Traces, whose agreement it then shows.")
    ] = None,
) -> Report:
    """The graph, with its digest, findings and manifest."""
    with open_named(oracle) if oracle else nullcontext() as file:
        return api.graph_snapshot(path, focus=focus, oracle=file, **options)


@app.command()
@design_command
def propose(
    path: str,
    options: Options,
    patch: Annotated[Path | None, Option(metavar="FILE", help='A JSON object: {"ops": [...]}.')] = None,
    base: Annotated[
        str | None, Option(metavar="REF", help="Judge the edits since this git revision.")
    ] = None,
) -> Patched:
    """Try a patch: findings, or a plan for a person to approve."""
    given = read_patch(patch) if patch else {}
    if base is not None:
        given["base"] = base
    return Patched(api.propose_patch(path, **given, **options), given.get("ops", ()))


app.add_typer(plans.app)
app.command()(board)
app.command()(export)
app.command()(diff)
app.command()(fmt)


@app.command()
def guide(
    topic: Annotated[str | None, Argument(metavar="TOPIC", help="A topic, code or invariant.")] = None,
    as_json: Format = None,
) -> None:
    """The language on one page; any code explained."""
    answer(lambda: api.guide(topic), as_json, Path())
