"""What a reader may ask of a project, for formats in which one file names another."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Protocol

from rebut.report.findings import Span
from rebut.report.refusals import Refusal

INSTALLED = {"node_modules", "site-packages", "__pycache__"}
MAX_WALKED = 200_000


class Files(Protocol):
    """Files are named by their path from the project root, and nothing outside it is within reach."""

    def name(self, path: str, span: Span | None = None) -> str: ...

    def read(self, path: str, span: Span | None = None) -> bytes: ...

    def is_file(self, name: str) -> bool: ...

    def entries(self, folder: str) -> list[str]: ...


def is_remote(path: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+:|//|git@", path))


def is_link(files: Files, path: str) -> bool:
    try:
        return files.name(path) != path
    except Refusal:
        return True


def walk(files: Files, folder: str, skipped: frozenset[str] = frozenset()) -> Iterator[str]:
    """The files and links under a folder, the nearest first, but for what is hidden or installed."""
    pending, count = [folder], 0
    for current in pending:
        entries = files.entries(current)
        if (count := count + len(entries)) > MAX_WALKED:
            raise Refusal.of("input.limit", f"`{folder}` holds more than the limit of {MAX_WALKED:,} files.")
        if current != folder and ("pyvenv.cfg" in entries or "conda-meta" in entries):
            continue
        for entry in entries:
            if not (entry.startswith(".") or entry in INSTALLED or entry in skipped):
                path = str(PurePosixPath(current, entry))
                if is_link(files, path) or files.is_file(path):
                    yield path
                else:
                    pending.append(path)
