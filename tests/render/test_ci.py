"""The commands of the example workflow and of the hooks, run as they are written."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from viewing import CASES, CHECKOUT

STEPS = yaml.safe_load((CHECKOUT / "examples/ci/rebut.yml").read_text())["jobs"]["design"]["steps"]
HOOKS = {hook["id"]: hook for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """In a repository whose one commit has a design with a claim that fails."""
    design = tmp_path / "repository" / "design"
    design.mkdir(parents=True)
    shutil.copy(CASES / "work_run.rebut", design)
    monkeypatch.chdir(design.parent)
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "BASE": "HEAD",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
    }

    def run(command):
        return subprocess.run(["sh", "-ec", command], env=env, capture_output=True).returncode

    assert run("git init; git add .; git -c user.name=a -c user.email=a@example.com commit -m a") == 0
    return run


def loosen_the_claim():
    file = Path("design/work_run.rebut")
    file.write_text(file.read_text().replace("charges <= 1", "charges <= 3"))


def test_the_workflow_stops_a_loosened_claim_and_leaves_its_reports(shell, tmp_path):
    loosen_the_claim()
    exits = {step["name"]: shell(step["run"]) for step in STEPS if step.get("run", "").startswith("rebut")}
    assert exits == {"Gate": 1, "Layout": 0, "Findings": 0}
    assert "patch.weakens" in (tmp_path / "summary.md").read_text()
    assert 'class="badge fail"' in (tmp_path / "rebut.html").read_text()
    assert json.loads((tmp_path / "rebut.sarif").read_text())["version"] == "2.1.0"


def test_the_hook_lets_an_old_failure_through_but_not_a_weakening(shell):
    assert shell(HOOKS["rebut-check"]["entry"]) == 0
    loosen_the_claim()
    assert shell(HOOKS["rebut-check"]["entry"]) == 1
