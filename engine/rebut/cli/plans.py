"""The commands with which a person decides on plans. An agent has no terminal, and there is no `--yes`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, Option, Typer

from rebut.calls import opened
from rebut.cli.output import Format, answer, show
from rebut.cli.views import PageOption, with_review_page
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from rebut.report.reports import Report

PlanId = Annotated[str | None, Argument(metavar="PLAN", help="A plan's id, or the start of one.")]
Root = Annotated[Path, Option(metavar="DIR", help="The project root.")]

app = Typer()


@app.command()
def review(
    plan: PlanId = None,
    reset: Annotated[
        str | None, Option(metavar="ID", help="Let an escalated obligation be tried again.")
    ] = None,
    root: Root = Path(),
    as_json: Format = None,
    html: PageOption = None,
) -> None:
    """List the plans and escalations that wait, or show one plan."""
    from rebut.board.planning import with_clashes
    from rebut.plans.approval import deciding

    def ask(project: Project) -> Report:
        if reset and plan:
            raise Refusal.of("input.argument", "Give a plan or `--reset`, not both.")
        if reset:
            return deciding.reset(project, reset, _confirmation(root))
        return with_clashes(deciding.show(project, plan), project) if plan else deciding.overview(project)

    _answer(lambda project: with_review_page(html, project, ask), as_json, root)


@app.command()
def approve(
    plan: PlanId = None,
    sign: Annotated[Path | None, Option(metavar="KEY", help="Sign the receipt with this SSH key.")] = None,
    overrule: Annotated[
        str | None, Option(metavar="REASON", help="Go ahead without the seats' signatures, on the record.")
    ] = None,
    root: Root = Path(),
    as_json: Format = None,
) -> None:
    """Show a plan, ask for confirmation, and write it."""
    from rebut.board.planning import approve_among_seats

    _answer(
        lambda project: approve_among_seats(project, plan, sign, _confirmation(root), overrule), as_json, root
    )


@app.command()
def reject(
    why: Annotated[str, Option(metavar="TEXT", help="The reason, which the agent will see.")],
    plan: PlanId = None,
    root: Root = Path(),
    as_json: Format = None,
) -> None:
    """Turn a plan down."""
    from rebut.plans.approval import deciding

    _answer(lambda project: deciding.reject(project, plan, why), as_json, root)


@app.command()
def retire(
    seat: Annotated[str, Argument(metavar="SEAT", help="The seat's name.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the record.")] = "",
    root: Root = Path(),
    as_json: Format = None,
) -> None:
    """End an agent's seat for good, and free what it claims."""
    from rebut.board.planning import retire_seat

    _answer(lambda project: retire_seat(project, seat, why, _confirmation(root)), as_json, root)


def _answer(ask: Callable[[Project], Report], as_json: bool | None, root: Path) -> NoReturn:
    from rebut.board.planning import kept_up

    answer(lambda: ask(kept_up(opened(root))), as_json, root)


def _confirmation(root: Path) -> Callable[[Report, str], bool]:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        message = "This needs a person's confirmation, and there is no terminal to ask at."
        raise Refusal.of("patch.unconfirmed", message, fix="Ask a person to run this command.")
    return partial(_confirmed, root)


def _confirmed(root: Path, report: Report, phrase: str) -> bool:
    show(report, False, root)
    try:
        typed = input(f"\nType `{phrase}` to go ahead: ").strip()
    except EOFError:
        return False
    return typed == phrase or (phrase == "yes" and typed.lower() in ("y", "yes"))
