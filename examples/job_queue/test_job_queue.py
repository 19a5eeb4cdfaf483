"""`pytest examples/job_queue` fails once, with the shortest run that shows the planted bug."""

from pathlib import Path

import pytest
from job_queue import LEASE_SECONDS, JobQueue, MendedJobQueue

from rebut.testing import replay


class QueueAdapter:
    """Does to a real queue what each event of the design stands for, and reads the job back."""

    def __init__(self, queue):
        self.queue, self.job, self.now = queue, None, 0

    def perform(self, step):
        match step.action:
            case "submit":
                self.job = self.queue.submit("send the invoice")
            case "lease":
                self.queue.lease(self.now)
            case "worker_dies":
                self.now += LEASE_SECONDS + 1
                self.queue.reap(self.now)
            case "succeed" | "fail" | "requeue":
                getattr(self.queue, step.action)(self.job)

    def observe(self):
        status, attempts = self.queue.look_up(self.job) or ("absent", 0)
        return {"state": status, "attempts": attempts}

    def close(self):
        self.queue.db.close()


@pytest.mark.parametrize("queue", [JobQueue, MendedJobQueue])
def test_the_queue_follows_its_design(queue):
    left_out = replay("queue.rebut", lambda: QueueAdapter(queue()), root=Path(__file__).parent)
    assert not left_out
