"""The ledger's database: its versions, and transactions on the records of one project."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from rebut.plans.approval.records import Change, Record, Seat
from rebut.plans.approval.state import project_key, state_folder
from rebut.report.refusals import Refusal

PATIENCE = 30.0  # seconds, for another process's transaction

MIGRATIONS = (
    """
    CREATE TABLE plans (
      project TEXT, id TEXT, path TEXT, fingerprint TEXT, weakens INTEGER, patch TEXT, status TEXT, why TEXT,
      PRIMARY KEY (project, id));
    CREATE TABLE attempts (project TEXT, path TEXT, obligation TEXT, declared INTEGER, account TEXT)
    """,
    """
    ALTER TABLE plans ADD COLUMN author TEXT NOT NULL DEFAULT '';
    CREATE TABLE changes (
      project TEXT, id INTEGER, actor TEXT, action TEXT, subject TEXT, text TEXT, at REAL,
      PRIMARY KEY (project, id));
    CREATE TABLE seats (
      project TEXT, name TEXT, role TEXT, seen REAL, note TEXT, retired INTEGER, PRIMARY KEY (project, name));
    CREATE TABLE holdings (
      project TEXT, seat TEXT, path TEXT, element TEXT, PRIMARY KEY (project, seat, path, element));
    CREATE TABLE touches (project TEXT, plan TEXT, path TEXT, element TEXT, account TEXT);
    CREATE TABLE stances (
      project TEXT, fingerprint TEXT, seat TEXT, stance TEXT, why TEXT,
      PRIMARY KEY (project, fingerprint, seat));
    CREATE TABLE checks (
      project TEXT, plan TEXT, other TEXT, stamp TEXT, finding TEXT, PRIMARY KEY (project, plan, other));
    CREATE TABLE items (
      project TEXT, number INTEGER, author TEXT, addressee TEXT, text TEXT, at REAL,
      claim TEXT, path TEXT, wording TEXT, stamp TEXT, verdict TEXT, PRIMARY KEY (project, number));
    CREATE TABLE closed_items (
      project TEXT, number INTEGER, author TEXT, addressee TEXT, text TEXT, claim TEXT,
      outcome TEXT, answer TEXT, change INTEGER, PRIMARY KEY (project, number));
    CREATE TABLE dependencies (project TEXT, item INTEGER, needs INTEGER, PRIMARY KEY (project, item, needs))
    """,
    """
    ALTER TABLE touches ADD COLUMN base TEXT NOT NULL DEFAULT '';
    ALTER TABLE stances ADD COLUMN bases TEXT NOT NULL DEFAULT ''
    """,
)
"""The nth takes a ledger to version n. One that was released is never edited."""

R = TypeVar("R", bound=Record)


class Store:
    """One transaction. Keywords pick records by their fields, and the oldest come first."""

    def __init__(self, database: sqlite3.Connection, project: str) -> None:
        self._database, self._project = database, project

    def all(self, kind: type[R], **where: object) -> list[R]:
        return self._select(kind, where, "ORDER BY rowid")

    def one(self, kind: type[R], **where: object) -> R | None:
        return next(iter(self._select(kind, where, "LIMIT 1")), None)

    def put(self, record: Record) -> None:
        """In the place of the one that has its key, if there is one."""
        values = {"project": self._project} | vars(record)
        query = f"INSERT INTO {record.table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        if record.key:
            changed = ", ".join(f"{name} = excluded.{name}" for name in values)
            query += f" ON CONFLICT (project, {', '.join(record.key)}) DO UPDATE SET {changed}"
        self._database.execute(query, tuple(values.values()))

    def drop(self, kind: type[Record], **where: object) -> None:
        self._run("DELETE", kind, where)

    def log(self, actor: str, action: str, subject: str = "", text: str = "") -> int:
        """Gives the id of the change. A project that has never had a seat keeps no history."""
        if not self.one(Seat):
            return 0
        self.put(change := Change(self.cursor() + 1, actor, action, subject, text, time.time()))
        return change.id

    def cursor(self) -> int:
        return int(self._run("SELECT max(id)", Change, {})[0][0] or 0)

    def changes_after(self, cursor: int) -> list[Change]:
        return self._select(Change, {}, f"AND id > {cursor:d} ORDER BY id")

    def _select(self, kind: type[R], where: Mapping[str, object], rest: str) -> list[R]:
        columns = ", ".join(field.name for field in fields(kind))
        return [kind(*row) for row in self._run(f"SELECT {columns}", kind, where, rest)]

    def _run(self, verb: str, kind: type[Record], where: Mapping[str, object], rest: str = "") -> list[Any]:
        given = {"project": self._project, **where}
        query = f"{verb} FROM {kind.table} WHERE {' AND '.join(f'{name} = ?' for name in given)} {rest}"
        return self._database.execute(query, tuple(given.values())).fetchall()


def reading(root: Path) -> AbstractContextManager[Store]:
    """Sees one moment of the ledger, and neither makes nor upgrades it: the folder may be read-only."""
    return _transaction(root, writes=False)


def writing(root: Path) -> AbstractContextManager[Store]:
    """Has the ledger to itself, and is on the disk, whole, once the block ends without an exception."""
    return _transaction(root, writes=True)


@contextmanager
def _transaction(root: Path, writes: bool) -> Iterator[Store]:
    file = state_folder() / "ledger.sqlite3"
    try:
        if writes:
            file.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            database = stack.enter_context(_connected(file if writes or file.exists() else ":memory:"))
            if _version(database) < len(MIGRATIONS):
                if not writes:
                    database.backup(copy := stack.enter_context(_connected(":memory:")))
                    database = copy
                _migrate(database)
            with database:
                database.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield Store(database, project_key(root))
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        fix = "Free some space, or set REBUT_STATE_DIR to a folder that can be written."
        raise Refusal.of("patch.storage", f"Cannot use the ledger: {cause}.", fix=fix) from None


def _connected(place: Path | str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(place, PATIENCE, isolation_level=None))


def _version(database: sqlite3.Connection) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        message = f"The ledger is of version {version}, and this Rebut reads up to {len(MIGRATIONS)}."
        raise Refusal.of("patch.storage", message, fix="Upgrade Rebut.")
    return int(version)


def _migrate(database: sqlite3.Connection) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        for script in MIGRATIONS[_version(database) :]:  # another process may have got there first
            for statement in script.split(";"):
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
