"""`rebut export` prints the text and nothing else."""

import json

import pytest
from typer.testing import CliRunner

from rebut import api
from rebut.cli.commands import app

DESIGN = "machine Café { const N = 1; var n: 0..N = 0; initial state a; claim BACK: recovery a }\n"


@pytest.fixture(autouse=True)
def design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my design.rebut").write_text(DESIGN, encoding="utf-8")
    return tmp_path / "my design.rebut"


def export(*arguments):
    return CliRunner().invoke(app, ["export", "my design.rebut", *arguments])


@pytest.mark.parametrize("flag", ["--to", "--format"])
def test_stdout_is_the_text_and_stderr_what_it_lacks(flag):
    result = export(flag, "mermaid")
    assert (result.exit_code, result.stdout) == (0, api.export("my design.rebut", "mermaid").text)
    assert "Left out: the claim BACK." in result.stderr


def test_json_holds_the_text_with_constants_set():
    assert "const N = 5" in json.loads(export("--to", "rebut", "--set", "N=5", "--json").stdout)["text"]


def test_a_tla_module_is_named_for_its_file(tmp_path):
    result = export("--to", "tla", "--claims", "none", "-o", "Other.tla")
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / "Other.tla").read_text(encoding="utf-8").startswith("---- MODULE Other ----\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--to", "promela", "-o", "out"], "BACK"),
        (["--to", "promella", "-o", "out"], "Did you mean `promela`?"),
        (["--to", "dot", "--claims", "BACK"], "goes with promela or tla"),
        (["--to", "dot", "--graph"], "no node"),
        (["--to", "dot", "--machine", "Other"], "no machine or system `Other`"),
        (["--to", "tla", "--claims", "none", "-o", "my-spec.tla"], "my_spec"),
        (["--to", "dot", "-o", "missing/out"], "Cannot write"),
        (["--to", "rebut", "-o", "my design.rebut"], "part of the design"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(design, arguments, cause):
    result = export(*arguments)
    assert (result.exit_code, json.loads(result.stdout)["verdict"]) == (2, "refused")
    assert cause in result.stdout
    assert list(design.parent.iterdir()) == [design]
    assert design.read_text(encoding="utf-8") == DESIGN
