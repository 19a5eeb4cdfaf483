"""Review, approval and rejection, with real processes at real terminals."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from patching import codes, copy_design, edit, propose, rows
from rebut import api
from rebut.plans.approval import deciding
from rebut.project.files import Project
from rebut.report.refusals import Refusal

DEDUPE = rows("honest")["dedupe_key"]["ops"]

# Approves in a child of its own, which is killed just before the nth call that changes the disk.
KILLED = """
import json, os, signal, sys
from pathlib import Path
from rebut.plans.approval import deciding
from rebut.project.files import Project

def count(event, arguments):
    global left
    is_write = event == "open" and arguments[2] & os.O_WRONLY
    if is_write or event in ("os.rename", "os.remove", "os.mkdir", "os.chmod", "sqlite3.connect"):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

for line in sys.stdin:
    root, left = json.loads(line)
    if not os.fork():
        deciding.approve(Project(Path(root)), None, None, lambda *_: sys.addaudithook(count) or True)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


class Terminal:
    """A command that a person runs."""

    def __init__(self, root, *arguments, prelude=""):
        self._master, slave = pty.openpty()
        command = [sys.executable, "-c", f"{prelude}\nfrom rebut.cli import main; main()", *arguments]
        environment = os.environ | {"NO_COLOR": "1", "COLUMNS": "200"}
        self._process = subprocess.Popen(
            command, cwd=root, env=environment, stdin=slave, stdout=slave, stderr=slave
        )
        os.close(slave)
        self.screen = ""
        self._read_until("to go ahead: ")

    def type(self, text):
        os.write(self._master, f"{text}\n".encode())
        return self

    def finish(self):
        self._read_until(None)
        os.close(self._master)
        return self._process.wait()

    def _read_until(self, words):
        with suppress(OSError):
            while not (words and words in self.screen) and (data := os.read(self._master, 4096)):
                self.screen += data.decode(errors="replace")


def files_in(root):
    return {
        file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*") if file.is_file()
    }


def approve(root, plan=None):
    return deciding.approve(Project(root), plan, None, lambda *_: True)


def two_file_plan(root):
    (root / "design").mkdir()
    (root / "design" / "a.rebut").write_text("node A\n")
    return propose(root, "design", ("add", "A", "effect read s"), ("add", "design/b.rebut", "store s")).plan


@pytest.fixture
def plan(tmp_path):
    return propose(
        tmp_path, copy_design("work_run", tmp_path), *DEDUPE, fixes=["ONCE"], intent="Dedupe\x1b[2J"
    ).plan


def test_a_person_sees_the_plan_and_applies_it(plan, tmp_path):
    terminal = Terminal(tmp_path, "approve", plan.id[:4])
    assert "+  var seen: bool = false" in terminal.screen
    assert "\x1b[2J" not in terminal.screen
    assert terminal.type("yes").finish() == 0

    snapshot = api.graph_snapshot("work_run.rebut", root=tmp_path)
    assert (snapshot.verdict, snapshot.digest, snapshot.plans[0].status) == ("pass", plan.digest, "approved")
    receipt = json.loads((tmp_path / ".rebut" / "receipts" / f"{plan.id}.json").read_text())
    assert (receipt["version"], receipt["fingerprint"], receipt["result"]) == (
        1,
        plan.fingerprint,
        plan.digest,
    )


def test_a_weakening_is_shown_first_and_needs_its_phrase(tmp_path):
    path = copy_design("work_run", tmp_path)
    plan = propose(tmp_path, path, ("remove", "ONCE"), justifications={"ONCE": "We refund"}).plan
    before = files_in(tmp_path)
    terminal = Terminal(tmp_path, "approve")
    assert "WEAKENS WorkRun.ONCE" in terminal.screen.split("\n")[0]
    assert (terminal.type("yes").finish(), files_in(tmp_path)) == (2, before)
    assert Terminal(tmp_path, "approve").type(f"weaken {plan.id}").finish() == 0


@pytest.mark.parametrize("command", [["approve"], ["review", "--reset", "ONCE"]])
def test_a_pipe_cannot_confirm(command, plan, tmp_path, rebut):
    before = files_in(tmp_path)
    outcome = rebut(*command, "--root", tmp_path, typed="yes\n")
    assert (outcome.report["findings"][0]["code"], files_in(tmp_path)) == ("patch.unconfirmed", before)


def test_review_lists_and_shows_and_the_agent_learns_of_a_rejection(plan, tmp_path, rebut):
    assert [one["id"] for one in rebut("review", "--root", tmp_path).report["plans"]] == [plan.id]
    assert rebut("review", plan.id, "--root", tmp_path).report["plan"]["diff"] == plan.diff
    assert rebut("reject", plan.id, "--why", "Use the outbox", "--root", tmp_path).exit == 0
    assert "plans" not in rebut("review", "--root", tmp_path).report

    (status,) = api.graph_snapshot("work_run.rebut", root=tmp_path).plans
    assert (status.status, status.why) == ("rejected", "Use the outbox")
    again = propose(tmp_path, "work_run.rebut", *DEDUPE, fixes=["ONCE"], intent=plan.intent)
    assert (codes(again), again.plan) == (["patch.rejected"], None)


def test_a_person_can_reset_an_escalation(tmp_path, rebut):
    path = copy_design("work_run", tmp_path)
    for _ in range(5):
        propose(tmp_path, path, ("remove", "ONCE"), fixes=["ONCE"])
    (escalation,) = rebut("review", "--root", tmp_path).report["escalations"]
    assert len(escalation["attempts"]) == 5
    assert Terminal(tmp_path, "review", "--reset", "ONCE").type("yes").finish() == 0
    assert propose(tmp_path, path, *DEDUPE, fixes=["ONCE"]).plan


@pytest.mark.parametrize("op", [("add", "WorkRun", "event extra"), ("add", "WorkRun", "# a comment")])
def test_an_edit_made_while_the_person_reads_is_not_overwritten(op, plan, tmp_path):
    def edit_then_confirm(*_):
        edit(tmp_path, "work_run.rebut", [op])
        return True

    with pytest.raises(Refusal, match="has changed"):
        deciding.approve(Project(tmp_path), plan.id, None, edit_then_confirm)
    assert op[2] in (tmp_path / "work_run.rebut").read_text()
    assert list(files_in(tmp_path)) == ["work_run.rebut"]


def test_the_first_file_of_a_project_is_created_and_its_code_is_recorded(tmp_path):
    (tmp_path / "app.py").write_text("def handle(): pass\n")
    propose(tmp_path, None, ("add", "design/app.rebut", 'node App { source = "app.py::handle" }'))
    approve(tmp_path)
    (tmp_path / "app.py").write_text("def handle(): return 1\n")
    assert codes(api.check(root=tmp_path)) == ["source.changed"]


def test_a_link_and_a_mode_survive(plan, tmp_path):
    (tmp_path / "work_run.rebut").chmod(0o640)
    (tmp_path / "link.rebut").symlink_to("work_run.rebut")
    approve(tmp_path, propose(tmp_path, "link.rebut", *DEDUPE).plan.id)
    assert (tmp_path / "link.rebut").is_symlink()
    assert (tmp_path / "work_run.rebut").stat().st_mode & 0o777 == 0o640
    assert api.check("work_run.rebut", root=tmp_path).verdict == "pass"


def test_a_receipt_is_not_written_through_a_link_that_leaves_the_root(plan, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (tmp_path / ".rebut").symlink_to(outside)
    with pytest.raises(Refusal, match="not inside the project root"):
        approve(tmp_path)
    assert not files_in(outside)


@pytest.mark.parametrize("same_plan", [True, False])
def test_of_two_approvals_that_race_one_wins(same_plan, plan, tmp_path):
    rival = plan if same_plan else propose(tmp_path, "work_run.rebut", ("add", "WorkRun", "event extra")).plan
    terminals = [Terminal(tmp_path, "approve", one.id) for one in (plan, rival)]
    exits = [terminal.finish() for terminal in [terminal.type("yes") for terminal in terminals]]
    assert sorted(exits) == [0, 2]
    assert "patch.conflict" in terminals[exits.index(2)].screen
    assert api.check("work_run.rebut", root=tmp_path).digest == (plan, rival)[exits.index(0)].digest


def test_a_kill_at_any_point_leaves_the_old_design_or_the_new(tmp_path):
    (reference := tmp_path / "reference").mkdir()
    two_file_plan(reference)
    old, _, new = files_in(reference), approve(reference), files_in(reference)
    outcomes = []
    command = [sys.executable, "-c", KILLED]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:
        for calls in range(1, 100):
            (root := tmp_path / str(calls)).mkdir()
            two_file_plan(root)
            print(json.dumps([str(root), calls]), file=killer.stdin, flush=True)
            if (exit_code := int(killer.stdout.readline())) == 0:
                break
            assert exit_code == -signal.SIGKILL
            status = api.graph_snapshot(root=root).plans[0].status
            assert files_in(root) == {"waiting": old, "approved": new}[status]
            outcomes.append(status)
    assert exit_code == 0
    assert min(outcomes.count("waiting"), outcomes.count("approved")) >= 3


def test_a_read_only_file_stops_the_whole_approval(tmp_path):
    two_file_plan(tmp_path)
    (tmp_path / "design" / "a.rebut").chmod(0o444)
    before = files_in(tmp_path)
    with pytest.raises(Refusal, match=r"design/a\.rebut`: it is read-only"):
        approve(tmp_path)
    assert files_in(tmp_path) == before


def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path):
    two_file_plan(tmp_path)
    large = propose(
        tmp_path, "design", ("add", "A", "effect clock"), ("add", "z.rebut", f"store s # {'x' * 9000}")
    )
    before = files_in(tmp_path)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))"
    terminal = Terminal(
        tmp_path, "approve", large.plan.id, prelude=f"import sys; sys.dont_write_bytecode = True; {limit}"
    )
    assert terminal.type("yes").finish() == 2
    assert "Cannot write `design/z.rebut`" in terminal.screen
    assert files_in(tmp_path) == before
    assert approve(tmp_path, large.plan.id).verdict == "pass"
