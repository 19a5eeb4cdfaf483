"""The one way from a user's text to a terminal: never as markup, and never as a control sequence."""

import re
from typing import Any

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

# Control characters but the line end, those that reorder or break a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    spaced = text.replace("\r\n", "\n").replace("\t", "    ")
    return Text(_UNSAFE.sub(lambda unsafe: ascii(unsafe[0])[1:-1], spaced), style)


def spelled(value: Any) -> str:
    """A value of a report as the language would write it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(spelled, value)) + "]"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def indented(part: RenderableType) -> Padding:
    return Padding(part, (0, 0, 0, 2), expand=False)


def table(rows: list[dict[str, Text]], *, header: bool = True) -> Table:
    """Leaves out a column that is empty, and folds a long cell rather than cutting it."""
    columns = [
        name for name in dict.fromkeys(n for row in rows for n in row) if any(r.get(name) for r in rows)
    ]
    grid = Table(box=None, pad_edge=False, show_header=header, header_style="dim")
    for name in columns:
        grid.add_column(plain(name), overflow="fold")
    for row in rows:
        grid.add_row(*(row.get(name, Text()) for name in columns))
    return grid
