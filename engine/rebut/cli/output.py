"""Prints a report: text for a person at a terminal, and JSON for anything else."""

import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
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
    from rich.console import Console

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
    except (Exit, SystemExit, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in Rust too: Python would exit with 1, as for a refuted claim
        traceback.print_exc()
        return crashed(error)


def show(report: Report, as_json: bool | None, root: Path | Project) -> None:
    on_terminal = sys.stdout.isatty()
    if as_json or (as_json is None and not on_terminal):
        print(json.dumps(report.to_json(), indent=2 if on_terminal else None))
        return
    from rebut.render.text import as_text

    print(as_text(report, root if isinstance(root, Project) else Project(root)))


def progress_line() -> AbstractContextManager[Progress | None]:
    """Counts a search's states."""

    def start(stack: ExitStack, console: "Console") -> Progress:
        status = stack.enter_context(console.status("Searching"))
        return lambda expanded, found: status.update(
            f"Searching: {found:,} states found, {found - expanded:,} still to expand"
        )

    return _once_noticeable(start)


def progress_bar() -> AbstractContextManager[Progress | None]:
    """Shows how much of a file has been read."""

    def start(stack: ExitStack, console: "Console") -> Progress:
        from rich import progress

        bar = stack.enter_context(progress.Progress(console=console, transient=True))
        task = bar.add_task("Reading")
        return lambda read, size: bar.update(task, completed=read, total=size)

    return _once_noticeable(start)


@contextmanager
def _once_noticeable(start: "Callable[[ExitStack, Console], Progress]") -> Iterator[Progress | None]:
    """Starts a display on stderr, if that is a terminal, once the work has lasted long enough to notice."""
    started = time.monotonic()
    with ExitStack() as stack:

        @cache
        def display() -> Progress:
            from rich.console import Console

            return start(stack, Console(stderr=True))

        def update(done: int, total: int) -> None:
            if time.monotonic() - started > QUIET_SECONDS:
                display()(done, total)

        yield update if sys.stderr.isatty() else None


def remark(text: str) -> None:
    """On stderr, beside output that is not a report. No character of it can command a terminal."""
    print(ascii(text)[1:-1], file=sys.stderr)


def print_lines(report: SimulationReport) -> NoReturn:
    """Prints the runs alone, so that they can be saved as a corpus. What else there is goes to stderr."""
    for run in report.runs:
        print(json.dumps(run))
    for message in (*(finding.message for finding in report.findings), report.summary):
        remark(message)
    raise Exit(report.exit_code)
