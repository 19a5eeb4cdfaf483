"""Prints a report: text for a person at a terminal, and JSON for anything else."""

import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TypeVar

from typer import Exit, Option

from rebut.explore.limits import Progress
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.simulations import SimulationReport
from rebut.report.unfinished import crashed

if TYPE_CHECKING:
    from rich.status import Status

QUIET_SECONDS = 1.0

Answer = TypeVar("Answer")

Format = Annotated[
    bool | None,
    Option("--json/--text", help="By default text on a terminal, and JSON otherwise.", show_default=False),
]


def answer(ask: Callable[[], Report], as_json: bool | None, root: Path) -> NoReturn:
    """Prints the report that `ask` gives, and exits with its code."""
    report = settled(ask)
    show(report, as_json, root)
    raise Exit(report.exit_code)


def settled(ask: Callable[[], Answer]) -> Answer | Report:
    """What `ask` gives, or a report of why it gave nothing."""
    try:
        return ask()
    except Refusal as refusal:
        return Report.refused(refusal)
    except Exit:
        raise
    except Exception as error:  # Python's own exit code for this, 1, would mean a refuted claim
        traceback.print_exc()
        return crashed(error)


def show(report: Report, as_json: bool | None, root: Path | Project) -> None:
    on_terminal = sys.stdout.isatty()
    if as_json or (as_json is None and not on_terminal):
        print(json.dumps(report.to_json(), indent=2 if on_terminal else None))
        return
    from rebut.render.text import as_text

    print(as_text(report, root if isinstance(root, Project) else Project(root)))


@contextmanager
def progress_line() -> Iterator[Progress | None]:
    """Counts states on stderr, if that is a terminal, once a search has lasted long enough to notice."""
    started = time.monotonic()
    with ExitStack() as stack:

        @cache
        def status() -> "Status":
            from rich.console import Console

            return stack.enter_context(Console(stderr=True).status("Searching"))

        def update(expanded: int, found: int) -> None:
            if time.monotonic() - started > QUIET_SECONDS:
                status().update(f"Searching: {found:,} states found, {found - expanded:,} still to expand")

        yield update if sys.stderr.isatty() else None


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Shows how much of a file has been read, as `progress_line` shows a search."""
    started = time.monotonic()
    with ExitStack() as stack:

        @cache
        def bar() -> Progress:
            from rich import progress
            from rich.console import Console

            shown = stack.enter_context(progress.Progress(console=Console(stderr=True), transient=True))
            task = shown.add_task("Reading")
            return lambda read, size: shown.update(task, completed=read, total=size)

        def update(read: int, size: int) -> None:
            if time.monotonic() - started > QUIET_SECONDS:
                bar()(read, size)

        yield update if sys.stderr.isatty() else None


def print_lines(report: SimulationReport) -> NoReturn:
    """Prints the runs alone, so that they can be saved as a corpus. What else there is goes to stderr."""
    for run in report.runs:
        print(json.dumps(run))
    for message in (*(finding.message for finding in report.findings), report.summary):
        print(ascii(message)[1:-1], file=sys.stderr)
    raise Exit(report.exit_code)
