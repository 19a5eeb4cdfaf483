"""A ledger that an earlier Rebut wrote opens whole."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from patching import as_json
from rebut import api
from rebut.board.seats import note_presence
from rebut.plans.approval import deciding, store
from rebut.plans.approval.state import project_key
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from seating import SET_A, Agent, approve

VERSION_1 = """
CREATE TABLE IF NOT EXISTS plans (
  project TEXT, id TEXT, path TEXT, fingerprint TEXT, weakens INTEGER, patch TEXT, status TEXT, why TEXT,
  PRIMARY KEY (project, id));
CREATE TABLE IF NOT EXISTS attempts (
  project TEXT, path TEXT, obligation TEXT, declared INTEGER, account TEXT);
PRAGMA user_version = 1;
"""


def run(state_dir, query):
    with closing(sqlite3.connect(state_dir / "ledger.sqlite3")) as database, database:
        return database.execute(query).fetchall()


@pytest.fixture
def waiting(root, nobody, state_dir):
    """The id of the plan that waits in a ledger of version 1."""
    plan, project, patch = (
        nobody.propose(SET_A).plan,
        project_key(root),
        json.dumps({"ops": as_json([SET_A])}),
    )
    (state_dir / "ledger.sqlite3").unlink()
    plans = [
        (project, "b" * 10, "design", f"sha256:{'b' * 64}", 1, '{"intent": "Café"}', "rejected", "Too loose"),
        (project, "a" * 10, "design", f"sha256:{'a' * 64}", 0, "{}", "approved", ""),
        (project, plan.id, "design", plan.fingerprint, 0, patch, "waiting", ""),
        ("another project", plan.id, "design", plan.fingerprint, 0, patch, "rejected", "Not here"),
    ]
    attempts = [(project, "design", "Pay.ONCE", 1, f"try {number}") for number in range(5)]
    with closing(sqlite3.connect(state_dir / "ledger.sqlite3")) as database, database:
        database.executescript(VERSION_1)
        database.executemany("INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?, ?, ?)", plans)
        database.executemany("INSERT INTO attempts VALUES (?, ?, ?, ?, ?)", attempts)
    return plan.id


def test_a_ledger_of_version_1_opens_whole(waiting, root, state_dir):
    def seen():
        return deciding.overview(Project(root)).escalations, api.graph_snapshot(root=root).plans

    rows, (escalations, plans) = run(state_dir, "SELECT * FROM plans"), seen()
    assert escalations[0].attempts == tuple(f"try {number}" for number in range(5))
    assert [(one.id, one.status, one.intent, one.why) for one in plans] == [
        (waiting, "waiting", "", ""),
        ("a" * 10, "approved", "", ""),
        ("b" * 10, "rejected", "Café", "Too loose"),
    ]
    assert run(state_dir, "PRAGMA user_version") == [(1,)]

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(note_presence, [root] * 4, "abcd"))  # writers that race to upgrade it
    assert (run(state_dir, "PRAGMA user_version"), seen()) == (
        [(len(store.MIGRATIONS),)],
        (escalations, plans),
    )
    assert run(state_dir, "SELECT * FROM plans") == [(*row, "") for row in rows]

    bob = Agent(root, "bob")
    bob.post("claim", "Pay")
    bob.post("sign", waiting)
    assert approve(root, waiting).verdict == "pass"


def test_a_migration_that_fails_leaves_the_old_ledger(waiting, root, state_dir, monkeypatch):
    before = run(state_dir, "SELECT * FROM sqlite_master")
    monkeypatch.setattr(store, "MIGRATIONS", (store.MIGRATIONS[0], f"{store.MIGRATIONS[1]}; NOT SQL"))
    with pytest.raises(Refusal, match="Cannot use the ledger"):
        Agent(root, "ann")
    assert (run(state_dir, "SELECT * FROM sqlite_master"), run(state_dir, "PRAGMA user_version")) == (
        before,
        [(1,)],
    )


def test_a_newer_ledger_is_refused(ann, state_dir):
    run(state_dir, f"PRAGMA user_version = {len(store.MIGRATIONS) + 1}")
    assert ann.board().findings[0].fix == "Upgrade Rebut."
