import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from imported import CHECKOUT, dependencies, findings, graph, write
from rebut import api


def package(root, **modules):
    return write(root, {"app/__init__.py": "", **{f"app/{name}.py": text for name, text in modules.items()}})


@pytest.mark.parametrize(
    "text",
    [
        "import app.b",
        "from app import b",
        "from . import b",
        "from .b import thing",
        "from ..app import b",
        "def f():\n    import app.b",
        "if TYPE_CHECKING:\n\timport app.b",
        "type Newer = int\nimport app.b",
        "from importlib import import_module\nimport_module('.b', __package__)",
        "import importlib\nNAME = 'b'\nimportlib.import_module(f'app.{NAME}')",
        b"\xef\xbb\xbfimport app.b\r\n",
        b"# coding: latin-1\nimport app.b  # caf\xe9",
    ],
)
def test_every_way_to_import_is_a_dependency(tmp_path, text):
    assert dependencies(package(tmp_path, a=text, b=""), "app") == {"a": ["b"], "b": []}


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("src/app", {"src/app/a.py": "import app.sub.b", "src/app/sub/b.py": ""}),
        ("src/app", {"src/app/a.py": "from src.app.sub import b", "src/app/sub/b.py": ""}),
        ("my code", {"my code/a.py": "from sub import b", "my code/sub/b.py": ""}),
        ("sub", {"sub/a.py": "from sub import b", "sub/sub/b.py": ""}),
        (
            ".",
            {"a.py": "import sub.b", "sub/b.py": "", "env/pyvenv.cfg": "", "env/c.py": "", ".git/d.py": ""},
        ),
    ],
)
def test_it_does_not_matter_where_the_search_path_begins(tmp_path, folder, files):
    assert dependencies(write(tmp_path, files), folder) == {"a": ["sub.b"], "sub.b": []}


def test_a_name_is_not_taken_for_a_nearer_one(tmp_path):
    package(tmp_path, **{"util": "", "json": "", "x/util": "", "x/a": "import app.util, json"})
    node = graph(tmp_path, "app").by_id["App.x.a"]
    assert ([used.id for used in node.all("depends")], list(node.all("packages"))) == (["App.util"], ["json"])
    assert api.check(source='import "app" as x', root=tmp_path).verdict == "refused"


def test_what_cannot_be_read_is_opaque_and_hides_nothing_else(tmp_path):
    root = package(tmp_path / "root", a="import app.b", b="\ndef (", c=b"\xff", d="\n\n__import__(input())")
    write(tmp_path, {"outside/secret.py": "import app.a"})
    (root / "app/e.py").symlink_to(tmp_path / "outside/secret.py")
    (root / "app/f").symlink_to(tmp_path / "outside")
    assert dependencies(root, "app") == {"a": ["b"], "b": [], "c": [], "d": [], "e": [], "f": []}
    places = ["app/b.py:2", "app/c.py:1", "app/d.py:3", "app/e.py:1", "app/f:1"]
    assert findings(root, "app") == [("import.opaque", place) for place in places]


@pytest.mark.parametrize(("text", "level"), [("x = 1", "runtime-checked"), ("import app.a\ndef (", "opaque")])
def test_a_layer_rule_says_when_it_rests_on_an_unread_module(tmp_path, text, level):
    source = 'use architecture; import "app"\n'
    source += "layer up { rank = 2; holds = a }; layer down { rank = 1; holds = b }"
    claims = api.graph_snapshot(source=source, root=package(tmp_path, a="", b=text)).manifest.claims
    assert {claim.id: claim.level for claim in claims}["INV-ARCH-2"] == level


def test_nothing_is_run_or_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package(tmp_path, __init__="open('ran', 'w')", a="import app")
    before, path = sorted(tmp_path.rglob("*")), list(sys.path)
    assert dependencies(tmp_path, "app")["a"] == ["__init__"]
    assert (sorted(tmp_path.rglob("*")), sys.path, "app" in sys.modules) == (before, path, False)


def test_an_edit_shows_at_once_and_so_does_an_overlay(tmp_path):
    file = package(tmp_path, a="import app.b", b="", c="") / "app/a.py"
    assert dependencies(tmp_path, "app")["a"] == ["b"]
    was = file.stat()
    file.write_text("import app.c")
    os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert dependencies(tmp_path, "app")["a"] == ["c"]
    overlay = {"app/b.py": None, "app/new/d.py": b"from .. import a"}
    assert dependencies(tmp_path, "app", overlay) == {"a": ["c"], "c": [], "new.d": ["a"]}


def test_code_is_not_checked_in_place_of_a_design_further_down(tmp_path):
    write(package(tmp_path, a=""), {"design/main.rebut": "node A"})
    assert api.check(".", root=tmp_path).verdict == "refused"


def layers_as_a_design(root):
    """The layers of pyproject.toml, for the packages that there are."""
    contract = tomllib.loads((root / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"][0]
    lines = ["use architecture", 'import "engine" as Own']
    for rank, level in enumerate(reversed(contract["layers"])):
        for name in re.findall(r"[\w.]+", level):
            path = root.joinpath("engine", *name.split("."))
            if path.is_dir() or path.with_suffix(".py").is_file():
                lines.append(f'layer "in {name}" {{ rank = {rank}; holds = Own.{name} }}')
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("planted", "chain"),
    [
        ({}, []),
        ({"model/planted": "from ..lang import parser"}, ["rebut.model.planted", "rebut.lang.parser"]),
        (
            {
                "graph/planted": "def f():\n    import rebut.between",
                "between": "import rebut.behaviour.table",
            },
            ["rebut.graph.planted", "rebut.between", "rebut.behaviour.table"],
        ),
    ],
    ids=["as it is", "upward", "sideways and indirect"],
)
def test_the_layer_rule_agrees_with_import_linter_on_rebut_itself(tmp_path, planted, chain):
    for folder in ("engine", "mcp_server"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / folder, tmp_path / "engine", ignore=ignored, dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "pyproject.toml", tmp_path)
    write(tmp_path, {f"engine/rebut/{name}.py": text for name, text in planted.items()})
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "engine"), "COLUMNS": "200"}
    linter = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    steps = re.findall(r"([\w.]+) -> ([\w.]+) \(l\.", linter.stdout)
    assert (linter.returncode, list(dict.fromkeys(sum(steps, ())))) == (bool(chain), chain), linter.stdout

    report = api.check(source=layers_as_a_design(tmp_path), claim="INV-ARCH-2", root=tmp_path)
    assert report.verdict == ("fail" if chain else "pass"), report.summary
    assert [name.removeprefix("Own.") for one in report.findings for name in one.witness.path] == chain
