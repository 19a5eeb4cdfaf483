import json
from dataclasses import dataclass

import pytest
from typer.testing import CliRunner

from rebut.cli.commands import app


@pytest.fixture(autouse=True)
def state_dir(tmp_path_factory, monkeypatch):
    """Each test has a ledger of its own, and none touches the user's."""
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("REBUT_STATE_DIR", str(folder))
    return folder


@dataclass(frozen=True)
class Outcome:
    exit: int
    stdout: str
    stderr: str

    @property
    def report(self):
        return json.loads(self.stdout)


@pytest.fixture
def rebut():
    """Runs a command line in this process: `rebut("check", "a.rebut").report`."""

    def run(*arguments, typed=None):
        result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
        assert "Traceback" not in result.stderr, result.stderr
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run
