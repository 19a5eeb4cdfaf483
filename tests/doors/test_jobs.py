"""Work that is shared out gives the bytes that one process gives."""

import io
import json
import os
import signal
import threading
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path
from pickle import dumps, loads
from random import Random

import pytest
from typer.testing import CliRunner

from rebut import api
from rebut.behaviour import exploration
from rebut.cli.commands import app

FIXTURES = Path(__file__).parents[2] / "fixtures"
CASES = FIXTURES / "cases"


class Elsewhere(Executor):
    """Keeps of a job and its result only what would cross a wire, and loses the jobs numbered in `lost`."""

    def __init__(self, lost=()):
        self.jobs, self._lost = 0, lost

    def submit(self, function, *arguments):
        future, self.jobs = Future(), self.jobs + 1
        function, arguments = loads(dumps((function, arguments)))
        if self.jobs in self._lost:
            future.set_exception(ConnectionError("the worker died"))
        else:
            future.set_result(loads(dumps(function(*arguments))))
        return future


def same_either_way(ask, lost=(), jobs=3):
    """Returns the report, and how many jobs were handed over."""
    executor = Elsewhere(lost)
    serial, shared = ask(), ask(executor=executor, jobs=jobs)
    assert json.dumps(shared.to_json()) == json.dumps(serial.to_json())
    return serial, executor.jobs


def corpus(as_events):
    random, actions = Random(1), ["enqueue", "dequeue", "charge", "ack", "crash", "nonsense"]
    traces = {f"t{n}": ["enqueue", *random.choices(actions, k=random.randint(0, 4))] for n in range(60)}
    if as_events:
        rows = [{"case": name, "action": action} for name, trace in traces.items() for action in trace]
    else:
        rows = [{"id": name, "trace": [{"action": one} for one in trace]} for name, trace in traces.items()]
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize("lost", [(), (2,)])
@pytest.mark.parametrize("as_events", [False, True])
def test_shards_of_a_corpus(as_events, lost):
    def conform(**crew):
        return api.conform("work_run.rebut", io.BytesIO(corpus(as_events)), root=CASES, **crew)

    report, jobs = same_either_way(conform, lost)
    assert (len(report.records), jobs) == (60, 3)
    assert len(report.findings) > 2


@pytest.mark.parametrize("tool", [api.check, api.reach])
@pytest.mark.parametrize("name", ["modes", "liveness"])
def test_machines(name, tool):
    report, jobs = same_either_way(partial(tool, f"{name}.rebut", root=CASES, max_states=500), lost=(2,))
    assert jobs == len(report.machines) > 1


REPLICAS = """system Store {
  const NOISE = 0
  machine Clock { var noise: 0..NOISE = 0; action drift { noise = (noise + 1) % (NOISE + 1) } }
  machine Replica[i: 0..3] {
    fault crash
    initial state empty; state full; final state gone
    fill: empty -> full
    full -> gone on crash
  }
  claim FILLS: eventually Replica[0].full
  claim SOME: always not (Replica[0].gone and Replica[1].gone)
  claim ORDER for i in 0..1: Replica[i].full precedes Replica[i].gone
  claim ONCE: at most 1 Replica[2].empty
}"""


@pytest.mark.parametrize(("noise", "jobs_wanted"), [(0, 3 + 3), (9, 3)])
def test_claims_and_sets_of_faults(noise, jobs_wanted, monkeypatch):
    monkeypatch.setattr(exploration, "GLANCE", 200)  # with noise, the claims are then searched on slices
    report, jobs = same_either_way(
        partial(api.check, source=REPLICAS, constants={"NOISE": noise}), lost=(1, 5)
    )
    assert [one.verdict for one in report.claims] == ["pass", "fail", "pass", "pass"]
    assert report.claims[1].cut_sets == (("Replica[0].crash", "Replica[1].crash"),)
    assert (jobs, bool(report.claims[2].left_out)) == (jobs_wanted, bool(noise))


def test_a_sweep_gives_each_verdict_and_the_first_worst_report():
    def check(**crew):
        return api.check("work_run.rebut", root=CASES, sweep={"MAX": "1, 2..3"}, **crew)

    report, jobs = same_either_way(check, lost=(1,))
    assert [(one.constants["MAX"], one.verdict, one.states) for one in report.sweep] == [
        ("1", "pass", 7),
        ("2", "fail", 11),
        ("3", "fail", 15),
    ]
    assert (report.verdict, report.constants, jobs) == ("fail", {"MAX": "2"}, 3)
    assert report.findings == api.check("work_run.rebut", root=CASES, constants={"MAX": 2}).findings


def test_a_sweep_takes_every_combination_and_survives_a_bad_value():
    source = "machine M { const A = 1; const B = 1; var n: 0..A = B; initial state s }"
    report = api.cover(source=source, expr="n == 2", sweep={"A": [1, 2], "B": range(1, 3)})
    assert [one.verdict for one in report.sweep] == ["not-covered", "refused", "not-covered", "covered"]
    assert report.verdict == "refused"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sweep": {"MAX": "3..1"}}, "no values"),
        ({"sweep": {"MAX": "1..999999999999"}}, "1,000 combinations"),
        ({"sweep": {"MAX": "1,2"}, "constants": {"MAX": 1}}, "both set and swept"),
        ({"sweep": {"MIX": "1,2"}}, "no constant `MIX`"),
        ({"jobs": 0}, "from 1 to"),
        ({"jobs": 2}, "needs an `executor`"),
    ],
)
def test_what_cannot_be_shared_out_is_refused(options, cause):
    report = api.check("work_run.rebut", root=CASES, **options)
    assert report.verdict == "refused"
    assert cause in report.summary


def printed(*flags):
    sweep = ["check", str(CASES / "two_phase.rebut"), "--sweep", "N=1..4", "--json"]
    return CliRunner().invoke(app, [*sweep, *flags]).stdout


def test_processes_of_this_machine():
    assert printed("--jobs", "2") == printed()
    assert json.loads(printed())["sweep"][2]["states"] == 288


def test_a_dask_cluster_whose_worker_is_killed_in_the_middle_of_a_job():
    distributed = pytest.importorskip("distributed")

    class Killer(distributed.SchedulerPlugin):
        killed = threading.Event()

        def transition(self, key, start, finish, *_, **__):
            if finish == "processing" and not self.killed.is_set():
                self.killed.set()
                os.kill(cluster.scheduler.tasks[key].processing_on.pid, signal.SIGKILL)

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        cluster.scheduler.add_plugin(Killer())
        assert printed("--scheduler", cluster.scheduler_address) == printed()
        assert Killer.killed.is_set()
        assert cluster.scheduler.n_tasks >= 4
