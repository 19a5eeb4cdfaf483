"""A job queue in SQLite, with one bug planted in it: see `JobQueue.reap`."""

import sqlite3

MAX_ATTEMPTS = 3
LEASE_SECONDS = 30
RETRY_OR_BURY = f"CASE WHEN attempts < {MAX_ATTEMPTS} THEN 'queued' ELSE 'dead' END"

SCHEMA = """
CREATE TABLE IF NOT EXISTS jobs (
    id INTEGER PRIMARY KEY,
    payload TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'queued',
    attempts INTEGER NOT NULL DEFAULT 0,
    leased_until REAL
)"""


class JobQueue:
    def __init__(self, path=":memory:"):
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.execute(SCHEMA)

    def submit(self, payload):
        return self.db.execute("INSERT INTO jobs (payload) VALUES (?)", [payload]).lastrowid

    def lease(self, now):
        """The id and payload of the oldest waiting job, or None."""
        leased = self.db.execute(
            "UPDATE jobs SET status = 'running', attempts = attempts + 1, leased_until = ?"
            " WHERE id = (SELECT min(id) FROM jobs WHERE status = 'queued') RETURNING id, payload",
            [now + LEASE_SECONDS],
        ).fetchall()
        return leased[0] if leased else None

    def succeed(self, job):
        self.db.execute("UPDATE jobs SET status = 'done' WHERE id = ? AND status = 'running'", [job])

    def fail(self, job):
        self.db.execute(
            f"UPDATE jobs SET status = {RETRY_OR_BURY} WHERE id = ? AND status = 'running'", [job]
        )

    def reap(self, now):
        """Takes back the jobs of dead workers.

        The bug: unlike `fail`, it forgets the limit, so a job that kills its worker is retried for ever.
        """
        self.db.execute(
            "UPDATE jobs SET status = 'queued' WHERE status = 'running' AND leased_until < ?", [now]
        )

    def requeue(self, job):
        self.db.execute(
            "UPDATE jobs SET status = 'queued', attempts = 0 WHERE id = ? AND status = 'dead'", [job]
        )

    def look_up(self, job):
        """Its status and attempts, or None."""
        return self.db.execute("SELECT status, attempts FROM jobs WHERE id = ?", [job]).fetchone()


class MendedJobQueue(JobQueue):
    def reap(self, now):
        self.db.execute(
            f"UPDATE jobs SET status = {RETRY_OR_BURY} WHERE status = 'running' AND leased_until < ?", [now]
        )
