"""Writes all of an approval's files or none, wherever the process is killed.

The new files are staged beside the old ones. A journal, kept outside the project so that nothing in a
checkout can pose as one, then says that they count. The next command discards what was only staged, and
finishes what was committed.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from rebut.plans.approval.ledger import Ledger
from rebut.plans.approval.state import journal_of
from rebut.project.saving import require_writable
from rebut.report.refusals import Refusal

VERSION = 1
PATIENCE = 600.0  # seconds, for another approval to derive its plan and write it


@dataclass(frozen=True)
class Journal:
    """`replaces` has the hash of what each file held, and `folders` those that were made for them."""

    plan: str
    replaces: dict[str, str]
    folders: list[str]
    committed: bool = False
    version: int = VERSION


@contextmanager
def sole_writer(root: Path) -> Iterator[None]:
    """SQLite's lock is the same on every system, and dies with the process that holds it."""
    lock = journal_of(root).with_suffix(".lock")
    with _storing("the lock on approvals"):
        lock.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(lock, PATIENCE, isolation_level=None)
    with closing(database):
        with _storing("the lock on approvals"):
            database.execute("BEGIN EXCLUSIVE")
        _settle(root)
        yield


def write_all(root: Path, plan: str, files: Mapping[str, bytes]) -> None:
    """To be called by the `sole_writer`."""
    for name in files:
        require_writable(root, name, "patch.storage")
    folders = {folder.as_posix() for name in files for folder in Path(name).parents}
    missing = sorted(folder for folder in folders if not (root / folder).exists())
    with _storing("the design"):
        journal = Journal(plan, {name: _hash(root / name) for name in files}, missing)
    try:
        _keep(root, journal)
        for name, data in files.items():
            with _storing(f"`{name}`"):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                _write(staged := _staged(root / name, plan), data)
                if (root / name).exists():
                    shutil.copymode(root / name, staged)
        _keep(root, replace(journal, committed=True))
    finally:
        _settle(root)


def _settle(root: Path) -> None:
    file = journal_of(root)
    if not file.exists():
        return
    with _storing("the approved files", "They are staged, and the next command will put them in place."):
        stored = json.loads(file.read_bytes())
        if stored["version"] > VERSION:
            raise Refusal.of(
                "patch.storage", "A newer Rebut left an approval unfinished.", fix="Upgrade Rebut."
            )
        journal = Journal(**stored)
        (_finish if journal.committed else _discard)(root, journal)
        file.unlink()


def _finish(root: Path, journal: Journal) -> None:
    for name, old in journal.replaces.items():
        staged = _staged(root / name, journal.plan)
        # Whoever has edited a file since the approval was killed keeps their edit, beside the staged one.
        if staged.exists() and _hash(root / name) == old:
            staged.replace(root / name)
            _flush(staged.parent)
    Ledger(root).decide(journal.plan, "approved")


def _discard(root: Path, journal: Journal) -> None:
    for name in journal.replaces:
        with suppress(FileNotFoundError, NotADirectoryError):
            _staged(root / name, journal.plan).unlink()
    for folder in reversed(journal.folders):
        with suppress(OSError):
            (root / folder).rmdir()


def _keep(root: Path, journal: Journal) -> None:
    with _storing("the journal of the approval"):
        _write(draft := journal_of(root).with_suffix(".next"), json.dumps(asdict(journal)).encode())
        draft.replace(journal_of(root))
        _flush(draft.parent)


def _staged(file: Path, plan: str) -> Path:
    return file.with_name(f".{file.name}.{plan}.staged")


def _hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else ""


def _write(file: Path, data: bytes) -> None:
    file.unlink(missing_ok=True)  # it might be a link
    with file.open("xb") as opened:
        opened.write(data)
        opened.flush()
        os.fsync(opened.fileno())
    _flush(file.parent)


def _flush(folder: Path) -> None:
    with suppress(OSError):  # not every system can flush a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _storing(what: str, outcome: str = "Nothing was changed.") -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Refusal.of("patch.storage", f"Cannot write {what}: {cause}. {outcome}") from None
