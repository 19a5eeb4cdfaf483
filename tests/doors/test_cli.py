import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from rebut import __version__, api
from rebut.cli.commands import app

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
BROKEN = "machine M {\n  initial state a\n  a -> bb\n}\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    (folder / "design").mkdir(parents=True)
    shutil.copy(CASES / "work_run.rebut", folder / "design")
    monkeypatch.chdir(folder)
    return folder


def test_a_pipe_gets_the_json_of_the_api():
    run = subprocess.run([sys.executable, "-m", "rebut", "check"], capture_output=True)
    assert (run.returncode, run.stderr) == (1, b"")
    assert json.loads(run.stdout) == api.check().to_json()


def test_a_terminal_gets_text_and_a_long_search_shows_progress(project):
    pty = pytest.importorskip("pty")
    Path("slow.rebut").write_text("machine M { var n: int = 0; action tick { n += 1 } }")
    quick = "from rebut.cli import main, output; from rebut.explore import watch; "
    quick += "output.QUIET_SECONDS = watch.INTERVAL = 0; main()"
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", quick, "reach", "slow.rebut", "--max-states", "5000"]
    with subprocess.Popen(
        command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as run:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as output, suppress(OSError):  # how Linux says "closed"
            while chunk := output.read(4096):
                shown += chunk
    assert run.returncode == 2
    assert b"states found" in shown
    assert b"\x1b[1;33minconclusive" in shown


def test_starting_up_imports_nothing_heavy():
    probe = "import sys, rebut.cli.commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"lark", "llvmlite", "mcp", "networkx", "numpy", "pydantic", "rich", "z3"} & set(loaded)


def test_locations_start_at_the_working_directory(rebut, project):
    for path in ("design", "design/work_run.rebut", project / "design" / ".." / "design"):
        assert rebut("check", path).report["findings"][0]["location"].startswith("design/work_run.rebut:")


def test_a_design_elsewhere_is_its_own_root(rebut, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (elsewhere / "m.rebut").write_text(BROKEN)
    for path in (elsewhere, "../elsewhere/m.rebut"):
        assert rebut("reach", path).report["findings"][0]["location"] == "m.rebut:3:8"

    (elsewhere / "m.rebut").write_text('import "../my project/design/work_run.rebut"')
    assert "not inside the project root" in rebut("reach", elsewhere).report["summary"]
    assert rebut("reach", elsewhere, "--root", tmp_path).exit == 0


def test_an_oracle_or_a_patch_may_be_anywhere(rebut):
    shutil.copy(CASES / "booking.rebut", ".")
    shutil.copy(CASES / "chat.rebut", ".")
    assert len(rebut("conform", "booking.rebut", "--oracle", CASES / "booking.jsonl").report["records"]) == 7
    assert rebut("propose", "chat.rebut", "--patch", CASES / "chat_token_fixed.patch.json").exit == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["reach", "absent.rebut"], "no design at `absent.rebut`"),
        (["reach", "--set", "MAX"], "NAME=VALUE"),
        (["reach", "--set", "MAX=1", "--set", "MAX=2"], "two values"),
        (["reach", "--set", "MAXX=1"], "no constant `MAXX`"),
        (["reach", "--max-states", "0"], "max_states"),
        (["reach", "--timeout", "nan"], "timeout"),
        (["reach", "--machine", "Workrun"], "Workrun"),
        (["conform", "--oracle", "absent.jsonl"], "Cannot read `absent.jsonl`"),
        (["propose", "--patch", "design"], "Cannot read `design`"),
        (["propose", "--patch", "design/work_run.rebut"], "not JSON"),
        (["guide", "lang.typ"], "nothing on `lang.typ`"),
    ],
)
def test_bad_input_is_a_refusal(rebut, arguments, cause):
    outcome = rebut(*arguments)
    assert (outcome.exit, outcome.report["verdict"]) == (2, "refused")
    assert cause in outcome.report["summary"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[]", "a JSON object"),
        ('{"ops": [], "ops": []}', "`ops` twice"),
        ('{"opps": []}', "no argument `opps`"),
        ('{"root": "/"}', "no argument `root`"),
        ("[" * 100_000, "limit of 200 levels"),
    ],
    ids=["list", "repeated", "misspelt", "root", "deep"],
)
def test_a_bad_patch_file_is_a_refusal(rebut, text, cause):
    Path("patch.json").write_text(text)
    report = rebut("propose", "--patch", "patch.json").report
    assert report["verdict"] == "refused"
    assert cause in report["summary"]


def test_a_name_that_the_terminal_cannot_show_is_escaped():
    Path("m.rebut").write_text("machine Café { initial final state a }", encoding="utf-8")
    command = [sys.executable, "-m", "rebut", "reach", "m.rebut", "--text"]
    assert rb"Caf\xe9" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})


@pytest.mark.parametrize("arguments", [[], ["raech"], ["cover", "design"], ["reach", "--max-state", "3"]])
def test_a_usage_error_exits_2_and_prints_no_report(rebut, arguments):
    outcome = rebut(*arguments)
    assert (outcome.exit, outcome.stdout) == (2, "")
    assert "Usage:" in outcome.stderr


def test_a_crash_is_never_read_as_a_refuted_claim(monkeypatch, capsys):
    monkeypatch.setattr(api, "check", lambda *_, **__: 1 / 0)
    with pytest.raises(SystemExit, match="2"):
        app(["check"])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["verdict"] == "inconclusive"
    assert "ZeroDivisionError" in printed.err


def test_modules_are_tested_with_or_without_a_design(rebut, project):
    rule = (
        "invariant MINE { for n in Node; require true; example fails { node A }; example passes { node A } }"
    )
    (project / "design" / "rules.rebut").write_text(rule)
    assert {"id": "MINE", "verdict": "fail"} in rebut("check", "--modules").report["claims"]
    shutil.rmtree(project / "design")
    assert rebut("check", "--modules").exit == 0
    assert rebut("check", "absent", "--modules").report["verdict"] == "refused"


def test_version(rebut):
    assert rebut("--version").stdout == f"rebut {__version__}\n"
