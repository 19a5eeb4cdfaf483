"""`rebut fmt`: every file is formatted and parsed again before the first is written."""

import codecs
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from rebut.formats.text import decode
from rebut.lang.formatting import formatted
from rebut.lang.parser import parse
from rebut.project.files import Project
from rebut.project.saving import save_all
from rebut.report.findings import Finding, Span
from rebut.report.refusals import Refusal, each
from rebut.report.tidiness import FormatReport
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted


@dataclass(frozen=True)
class _File:
    name: str
    old: bytes
    new: bytes


def tidy(project: Project, paths: Iterable[str | Path], check: bool) -> FormatReport:
    names = sorted({name for found in each(lambda path: _designs(project, path), paths) for name in found})
    files = [one for one in each(lambda name: _file(project, name), names) if one.old != one.new]
    share = f"{len(files)} of {counted(len(names), 'file')}"
    if check:
        verdict = Verdict.FAIL if files else Verdict.PASS
        return FormatReport(
            verdict=verdict, summary=f"{share} would change.", findings=tuple(map(_differs, files))
        )
    save_all(project, {one.name: one.new for one in files})
    return FormatReport(
        verdict=Verdict.PASS, summary=f"Formatted {share}.", written=tuple(one.name for one in files)
    )


def _designs(project: Project, path: str | Path) -> list[str]:
    names = project.design_files(path)
    if not names or not all(name.lower().endswith(".rebut") for name in names):
        raise Refusal.of("input.path", f"`{project.name(path)}` is not a .rebut file, and holds none.")
    return names


def _file(project: Project, name: str) -> _File:
    old = project.read(name)
    text = decode(old, name)
    declarations, new = parse(text, name), formatted(text)
    with suppress(Refusal):
        if parse(new, name) == declarations:
            return _File(name, old, codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + new.encode())
    message = f"Formatting would change what `{name}` says, so nothing was written."
    raise Refusal.of("layout.unsafe", message, Span(name), "This is a fault in Rebut. Please report it.")


def _differs(file: _File) -> Finding:
    pairs = zip_longest(file.old.split(b"\n"), file.new.split(b"\n"))
    line = next(number for number, (old, new) in enumerate(pairs, 1) if old != new)
    message, place = f"`{file.name}` is not in the standard layout.", f"{file.name}:{line}"
    return Finding.of(
        "layout.differs", message, elements=(file.name,), location=place, fix="Run `rebut fmt`."
    )
