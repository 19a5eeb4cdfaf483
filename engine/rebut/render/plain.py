"""The one way from a user's text to a terminal: never as markup, and never as a control sequence."""

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from rebut.render.phrases import visible


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def indented(part: RenderableType) -> Padding:
    return Padding(part, (0, 0, 0, 2), expand=False)


def hanging(label: Text, text: RenderableType) -> Table:
    """Wraps under itself, and not under its label."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(label, text)
    return grid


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
