"""The one way to a user's files. Nothing outside the root gets through it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath
from typing import BinaryIO

from rebut.formats.text import composed
from rebut.project.links import list_folder, open_file, resolved
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

DEFAULT_PATH = "design"
MAX_FILE_BYTES = 20_000_000


@dataclass(frozen=True)
class Project:
    """Files are named by their path from `root`. `overlay` stands in for the disk; None there is absent."""

    root: Path
    overlay: Mapping[str, bytes | None] = field(default_factory=dict)

    def name(self, path: str | PurePath, span: Span | None = None) -> str:
        """The name of a path that is absolute or starts at the root, once links have been followed."""
        try:
            root = Path(os.path.realpath(self.root))
            return resolved(root / path).relative_to(root).as_posix()
        except ValueError:
            raise Refusal.of("input.path", f"`{path}` is not inside the project root.", span) from None

    def read(self, path: str | Path, span: Span | None = None) -> bytes:
        name = self.name(path, span)
        if not self.is_file(name):
            raise self._absent(name, span)
        if (data := self.overlay.get(name)) is None:
            try:
                with open_file(self.root, name) as file:
                    data = file.read(MAX_FILE_BYTES + 1)
            except OSError as error:
                raise unreadable(name, error, span) from None
        check_size(len(data), name, span)
        return data

    def open(self, path: str | Path) -> BinaryIO:
        """For a file on the disk that may be too large to hold, such as a log."""
        if not self.is_file(name := self.name(path)):
            raise self._absent(name)
        try:
            return open_file(self.root, name)
        except OSError as error:
            raise unreadable(name, error) from None

    def _absent(self, name: str, span: Span | None = None) -> Refusal:
        """Some systems overlook case, and how an accent is saved, in the name of a file."""
        path, fix = PurePosixPath(name), ""
        for entry in self.entries(str(path.parent)):
            if entry != path.name and composed(entry).lower() == composed(path.name).lower():
                fix = f"`{entry}` differs only in case, or in how its accents are saved. Rename it."
        return Refusal.of("input.path", f"There is no file `{name}`.", span, fix)

    def is_file(self, name: str) -> bool:
        return self.overlay[name] is not None if name in self.overlay else os.path.isfile(self.root / name)  # noqa: PTH113

    def design_files(self, path: str | Path) -> list[str]:
        """The file at `path`, or the `.rebut` files of the folder there: none if there is neither."""
        name = self.name(path)
        if self.is_file(name):
            return [name]
        names = {self.name(PurePosixPath(name, file)) for file in self.entries(name) if _is_design(file)}
        return sorted(filter(self.is_file, names))

    def entries(self, folder: str) -> list[str]:
        """The names directly in a folder: none if it is no folder."""
        name = self.name(folder)
        try:
            on_disk = list_folder(self.root, name) if os.path.isdir(self.root / name) else []  # noqa: PTH112
        except OSError as error:
            raise unreadable(name, error) from None
        start = "" if name == "." else f"{name}/"
        inside = {
            file.removeprefix(start): data for file, data in self.overlay.items() if file.startswith(start)
        }
        added = {file.partition("/")[0] for file, data in inside.items() if data is not None}
        return sorted(added | {entry for entry in on_disk if entry not in inside})


def check_size(size: int, name: str, span: Span | None = None) -> None:
    if size > MAX_FILE_BYTES:
        raise Refusal.of("input.limit", f"`{name}` is over the limit of {MAX_FILE_BYTES:,} bytes.", span)


def unreadable(name: str, error: OSError, span: Span | None = None) -> Refusal:
    return Refusal.of("input.path", f"Cannot read `{name}`: {error.strerror}.", span)


def _is_design(file: str) -> bool:
    return file.lower().endswith(".rebut") and not file.startswith(".")
