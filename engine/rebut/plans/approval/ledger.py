"""The plans that wait or were decided, and the failed attempts, of each of a user's projects."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rebut.plans.approval.state import project_key, state_folder
from rebut.plans.patches import Patch
from rebut.report.patches import Escalation, Plan, PlanStatus
from rebut.report.refusals import Refusal
from rebut.report.reports import to_json
from rebut.report.wording import did_you_mean, listing

VERSION = 1
MOST_ATTEMPTS = 5
MOST_SHOWN = 5
PATIENCE = 30.0  # seconds, for another process's transaction

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS plans (
  project TEXT, id TEXT, path TEXT, fingerprint TEXT, weakens INTEGER, patch TEXT, status TEXT, why TEXT,
  PRIMARY KEY (project, id));
CREATE TABLE IF NOT EXISTS attempts (
  project TEXT, path TEXT, obligation TEXT, declared INTEGER, account TEXT);
PRAGMA user_version = {VERSION};
"""


@dataclass(frozen=True)
class Entry:
    status: PlanStatus
    fingerprint: str
    patch: Patch


class Ledger:
    def __init__(self, root: Path) -> None:
        self._project = project_key(root)
        self._file = state_folder() / "ledger.sqlite3"

    def entries(self) -> list[Entry]:
        """The latest first."""
        query = "SELECT id, status, path, weakens, why, fingerprint, patch FROM plans WHERE project = ?"
        entries = []
        for id_, status, path, weakens, why, fingerprint, stored in self._rows(
            f"{query} ORDER BY rowid DESC"
        ):
            patch = Patch.read({"ops": []} | json.loads(stored))
            shown = PlanStatus(
                id=id_, status=status, path=path, intent=patch.intent, weakens=bool(weakens) or None, why=why
            )
            entries.append(Entry(shown, fingerprint, patch))
        return entries

    def entry(self, prefix: str | None) -> Entry:
        """The plan whose id starts so, or without a `prefix` the only one that waits."""
        entries = self.entries()
        waiting = [one for one in entries if one.status.status == "waiting"]
        found = [one for one in entries if one.status.id.startswith(prefix)] if prefix else waiting
        if len(found) == 1:
            return found[0]
        if found:
            fix = f"Name one: {listing((one.status.id for one in found), 'or')}."
            raise Refusal.of("input.argument", "Several plans could be meant.", fix=fix)
        fix = did_you_mean(prefix or "", (one.status.id for one in waiting))
        message = f"This project has no plan `{prefix}`." if prefix else "No plan waits in this project."
        raise Refusal.of(
            "input.argument", message, fix=fix or "Run this in the project's root, or give `--root`."
        )

    def statuses(self, path: str) -> tuple[PlanStatus, ...]:
        """Of the design at `path`: the latest plans that wait, and the latest that were decided."""
        own = [replace(one.status, path="") for one in self.entries() if one.status.path == path]
        waiting = [one for one in own if one.status == "waiting"]
        return (*waiting[:MOST_SHOWN], *[one for one in own if one.status != "waiting"][:MOST_SHOWN])

    def escalated(self, path: str) -> tuple[str, ...]:
        return tuple(one.obligation for one in self.escalations() if one.path == path)

    def record_plan(self, path: str, patch: Patch, plan: Plan, settled: Iterable[str]) -> None:
        """A plan ends the attempts at what it has `settled`, and those that declared no aim."""
        row = (
            self._project,
            plan.id,
            path,
            plan.fingerprint,
            bool(plan.weakenings),
            json.dumps(to_json(patch)),
        )
        with self._connection() as database:
            database.execute("INSERT OR REPLACE INTO plans VALUES (?, ?, ?, ?, ?, ?, 'waiting', '')", row)
            database.executemany(
                "DELETE FROM attempts WHERE project = ? AND path = ? AND (obligation = ? OR NOT declared)",
                [(self._project, path, obligation) for obligation in ["", *settled]],
            )

    def decide(self, plan: str, status: Literal["approved", "rejected"], why: str = "") -> None:
        with self._connection() as database:
            query = "UPDATE plans SET status = ?, why = ? WHERE project = ? AND id = ?"
            database.execute(query, (status, why, self._project, plan))

    def record_attempt(self, path: str, obligations: Iterable[str], declared: bool, account: str) -> None:
        with self._connection() as database:
            rows = [(self._project, path, obligation, declared, account) for obligation in obligations]
            database.executemany("INSERT INTO attempts VALUES (?, ?, ?, ?, ?)", rows)

    def escalations(self) -> list[Escalation]:
        histories: dict[tuple[str, str], list[str]] = {}
        query = "SELECT path, obligation, account FROM attempts WHERE project = ? ORDER BY rowid"
        for path, obligation, account in self._rows(query):
            histories.setdefault((path, obligation), []).append(account)
        return [
            Escalation(obligation=obligation, path=path, attempts=tuple(attempts))
            for (path, obligation), attempts in histories.items()
            if len(attempts) >= MOST_ATTEMPTS
        ]

    def reset(self, escalation: Escalation) -> None:
        with self._connection() as database:
            query = "DELETE FROM attempts WHERE project = ? AND path = ? AND obligation = ?"
            database.execute(query, (self._project, escalation.path, escalation.obligation))

    def _rows(self, query: str) -> list[sqlite3.Row]:
        if not self._file.exists():
            return []
        with self._connection() as database:
            return database.execute(query, (self._project,)).fetchall()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._file, PATIENCE)) as database, database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    message = f"The ledger is of version {version}, and this Rebut reads up to {VERSION}."
                    raise Refusal.of("patch.storage", message, fix="Upgrade Rebut.")
                if not version:
                    database.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
                yield database
        except (OSError, sqlite3.Error) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            fix = "Free some space, or set REBUT_STATE_DIR to a folder that can be written."
            raise Refusal.of("patch.storage", f"Cannot use the ledger: {cause}.", fix=fix) from None
