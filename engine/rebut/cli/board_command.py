"""`rebut board`. There is no `rebut post`: a command line could name any seat."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from rebut import api
from rebut.cli.output import Format, settled, show
from rebut.cli.plans import Root
from rebut.report.board import STALL_MINUTES
from rebut.report.verdicts import Verdict


def board(
    plan: Annotated[str | None, Argument(metavar="PLAN", help="Show only this plan, in full.")] = None,
    cursor: Annotated[
        str | None, Option(metavar="N", help="Also list the changes since; 0 gives the whole history.")
    ] = None,
    line: Annotated[bool, Option("--line", help="Print one line, to hand to an agent.")] = False,
    stall_after: Annotated[
        float, Option(metavar="MINUTES", help="When an item has stalled, and a silent seat is inactive.")
    ] = STALL_MINUTES,
    root: Root = Path(),
    as_json: Format = None,
) -> None:
    """Show the seats, their plans and their items. Exits 1 if something blocks."""
    report = settled(lambda: api.board(cursor=cursor, plan=plan, stall_after=stall_after, root=root))
    if line and report.verdict is not Verdict.REFUSED:
        print(report.summary)
        raise Exit
    show(report, as_json, root)
    raise Exit(report.exit_code)
