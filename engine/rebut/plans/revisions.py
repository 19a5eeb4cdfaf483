"""The project as it was at a git commit. Only what lies under the root is read, and never the disk."""

import os
import posixpath
import subprocess
from dataclasses import dataclass, field
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple, Self

from rebut.project.files import Project, check_size
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MOST_LINKS = 40
GIT_SECONDS = 60
_LINK = "120000"


class Blob(NamedTuple):
    mode: str
    id: str
    size: int


def commit_of(root: Path, revision: str) -> str:
    """The full id of the commit that `revision` names."""
    if revision.startswith("-") or not revision.isprintable():
        raise Refusal.of("input.argument", f"`base` must be a git revision, and {revision!r} is not.")
    _git(root, "rev-parse", "--git-dir")
    try:
        return (
            _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
        )
    except Refusal:
        fix = "In CI, fetch it first: a shallow checkout has only one commit."
        raise Refusal.of("input.argument", f"Git knows no commit `{revision}`.", fix=fix) from None


def is_committed_above(root: Path, commit: str, name: str) -> bool:
    """Whether a folder of the repository that holds the root has a file of this name."""
    depth = _git(root, "rev-parse", "--show-prefix").count(b"/")
    places = ["../" * levels + name for levels in range(1, depth + 1)]
    return bool(places and _git(root, "ls-tree", "--name-only", commit, "--", *places))


def _git(root: Path, *arguments: str) -> bytes:
    command = ["git", "--no-replace-objects", "-C", os.fspath(root.absolute()), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        raise Refusal.of("input.argument", "`base` needs git, which could not be run.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
        raise Refusal.of("input.argument", f"Git cannot read the project's history: {cause}")
    return done.stdout


@dataclass(frozen=True)
class Revision(Project):
    """Links are followed as they were then: one that is on the disk now is part of the change."""

    blobs: dict[str, Blob] = field(default_factory=dict)

    @classmethod
    def at(cls, root: Path, commit: str) -> Self:
        blobs = {}
        for row in _git(root, "ls-tree", "-r", "-l", "-z", commit).split(b"\0")[:-1]:
            details, _, name = os.fsdecode(row).partition("\t")
            mode, kind, id_, size = details.split()
            if kind == "blob":
                blobs[name] = Blob(mode, id_, int(size) if size.isdecimal() else 0)
        return cls(root, blobs=blobs)

    def name(self, path: str | PurePath, span: Span | None = None) -> str:
        root = os.path.realpath(self.root)
        name = Path(os.path.relpath(Path(root, path), root)).as_posix()
        for _ in range(MOST_LINKS):
            file = PurePosixPath(name)
            if file.is_absolute() or file.parts[:1] == ("..",):
                break
            ways = reversed([file, *file.parents])
            link = next(
                (way for way in ways if (blob := self.blobs.get(str(way))) and blob.mode == _LINK), None
            )
            if link is None:
                return name
            target = os.fsdecode(self._content(str(link)))
            name = posixpath.normpath(link.parent / target / file.relative_to(link))
        raise Refusal.of("input.path", f"`{path}` is not inside the project root.", span)

    def read(self, path: str | Path, span: Span | None = None) -> bytes:
        name = self.name(path, span)
        if not self.is_file(name):
            raise Refusal.of("input.path", f"The base revision has no file `{name}`.", span)
        check_size(self.blobs[name].size, name, span)
        return self._content(name)

    def is_file(self, name: str) -> bool:
        return name in self.blobs

    def entries(self, folder: str) -> list[str]:
        start = "" if (name := self.name(folder)) == "." else f"{name}/"
        return sorted(
            {file.removeprefix(start).partition("/")[0] for file in self.blobs if file.startswith(start)}
        )

    def _content(self, name: str) -> bytes:
        return _git(self.root, "cat-file", "blob", self.blobs[name].id)
