"""`rebut init`, which writes under the project root and so is no MCP tool."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rebut import api
from rebut.cli.output import Format, answer


def init(
    root: Annotated[Path, Argument(metavar="DIR", help="The project root.", show_default=False)] = Path(),
    client: Annotated[
        list[str] | None,
        Option(metavar="claude|codex", help="Also register the server there, and install the skill."),
    ] = None,
    as_json: Format = None,
) -> None:
    """Write a first design from what is here, and set up an agent's client."""
    answer(lambda: api.init(root, client=",".join(client or [])), as_json, root)
