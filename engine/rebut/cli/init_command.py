"""`rebut init`, which writes under the project root and so is no MCP tool."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from rebut import api
from rebut.cli.output import Format, answer


def init(
    root: Annotated[Path, Argument(metavar="DIR", help="The project root.", show_default=False)] = Path(),
    as_json: Format = None,
) -> None:
    """Write a first design from the code, OpenAPI and Compose files here."""
    answer(lambda: api.init(root), as_json, root)
