"""`rebut fmt`, which writes under the project root and so is no MCP tool."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rebut import api
from rebut.cli.design_command import locate
from rebut.cli.output import Format, answer
from rebut.project.files import DEFAULT_PATH


def fmt(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH...", help="Files or folders.", show_default=DEFAULT_PATH)
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Write nothing, and exit 1 if a file would change.")
    ] = False,
    as_json: Format = None,
) -> None:
    """Give designs the standard layout."""
    located = [locate(path) for path in paths or [DEFAULT_PATH]]
    root = Path(os.path.commonpath([folder for folder, _ in located]))
    answer(
        lambda: api.fmt([folder / inside for folder, inside in located], check=check, root=root),
        as_json,
        root,
    )
