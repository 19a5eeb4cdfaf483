"""`rebut export`, which prints the exported text itself. What that lacks goes to stderr."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from rebut import api
from rebut.cli.design_command import constants_of, locate
from rebut.cli.output import answer, remark
from rebut.project.files import DEFAULT_PATH
from rebut.report.refusals import Refusal
from rebut.report.reports import Report


def export(
    to: Annotated[
        str, Option("--to", "--format", metavar="FORMAT", help="rebut, mermaid, dot, promela or tla.")
    ],
    path: Annotated[str, Argument(metavar="PATH", help="A design: a file or a folder.")] = DEFAULT_PATH,
    machine: Annotated[str | None, Option(metavar="NAME", help="Only this machine or system.")] = None,
    claims: Annotated[
        str, Option(metavar="A,B|safety|none", help="The claims for promela or tla.", show_default="all")
    ] = "",
    graph: Annotated[bool, Option("--graph", help="Draw the application graph instead.")] = False,
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write it here.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Give a const another value.")
    ] = None,
    root: Annotated[
        Path | None, Option(metavar="DIR", help="The project root, which imports may not leave.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a report that holds the text.")] = False,
) -> None:
    """Write a design in another language."""
    folder, inside = locate(path, root)

    def ask() -> Report:
        report = api.export(
            inside,
            to=to,
            machine=machine,
            claims=claims,
            graph=graph,
            module=output.stem
            if output and output.suffix == ".tla" and to.lower().startswith("tla")
            else None,
            root=folder,
            constants=constants_of("--set", settings),
        )
        if output and report.text:
            _write(output, report.text, Path(path))
        if not as_json and (report.text or not sys.stdout.isatty()):
            for finding in report.findings:
                remark(f"{finding.location} {finding.message} {finding.fix}".strip())
        if as_json or not report.text:
            return report
        if not output:
            echo(report.text.encode(errors="replace"), nl=False)  # UTF-8, whatever the terminal's encoding
        raise Exit

    answer(ask, as_json or None, folder)


def _write(file: Path, text: str, design: Path) -> None:
    """An export holds less than its source, so it must not take that one's place."""
    try:
        in_design = design.is_dir() and file.suffix == ".rebut" and file.resolve().parent == design.resolve()
        if file.exists() and (in_design or file.samefile(design)):
            raise Refusal.of("input.path", f"`{file}` is part of the design.", fix="Export to another file.")
        file.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise Refusal.of("input.path", f"Cannot write `{file}`: {error.strerror}.") from None
