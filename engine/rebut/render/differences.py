"""The report of `diff` on a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from rebut.render.findings import STYLES
from rebut.render.plain import indented, plain
from rebut.report.differences import DiffReport, Mention

_GROUP_STYLES = {"new": "bold red", "unconfirmed": "bold yellow", "mended": "bold green", "unchanged": "bold"}


def differences(report: DiffReport) -> Iterator[RenderableType]:
    for name, group in report.groups.items():
        yield Group(plain(name, _GROUP_STYLES[name]), *map(_mention, group))


def _mention(one: Mention) -> RenderableType:
    label = plain(f"{one.severity}[{one.code}]", STYLES[one.severity])
    place = " in ".join(filter(None, (", ".join(one.elements), one.location)))
    details = [plain(text, style) for text, style in ((place, "dim"), (one.why, "yellow")) if text]
    return indented(Group(Text.assemble(label, ": ", plain(one.message)), indented(Group(*details))))
