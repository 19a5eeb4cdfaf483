import re
import shutil

import pytest

from imported import CHECKOUT, FIXTURES, write
from rebut import api

API = '{"info": {}, "openapi": "3.1.0", "paths": {"/a": {"get": {}}}}'


def contents(root):
    return {file: file.read_bytes() for file in root.rglob("*") if file.is_file()}


def test_it_imports_what_it_finds_and_the_design_checks(tmp_path, rebut, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "library", tmp_path / "a library"))
    before, outcome = contents(tmp_path), rebut("init")
    assert (outcome.exit, outcome.report["imported"]) == (
        0,
        ["src/library", "docs/openapi.yaml", "compose.yaml"],
    )
    assert [file.name for file, data in contents(tmp_path).items() if before.get(file) != data] == [
        "main.rebut"
    ]
    checked = rebut("check")
    assert (checked.exit, checked.report["digest"]) == (0, outcome.report["digest"])


@pytest.mark.parametrize(
    ("files", "imported"),
    [
        ({"README.md": "", "setup.py": "", "package.json": '{"swagger": "^2.0"}'}, ()),
        ({"app.py": "import flask", "pkg/__init__.py": "import app"}, (".",)),
        ({"src/a/__init__.py": "import b", "src/b/__init__.py": ""}, ("src",)),
        ({"a/api.json": API, 'b "é"/api.json': API}, ("a/api.json", 'b "é"/api.json')),
        ({"tests/api.json": API, "node_modules/x/api.json": API, ".venv/x/__init__.py": "x = 1"}, ()),
        ({"compose.yaml": "services: {a: {}}", "compose.prod.yaml": "services: {a: {}}"}, ("compose.yaml",)),
    ],
)
def test_each_layout_gives_a_design_that_passes(tmp_path, files, imported):
    assert api.init(write(tmp_path, files)).imported == imported
    assert api.check(root=tmp_path).verdict == "pass"


def test_what_would_not_pass_is_left_as_a_comment_and_reported(tmp_path):
    files = {"app/__init__.py": "import app.a", "app/a.py": "import app", "old.yaml": "swagger: '2.0'"}
    report = api.init(write(tmp_path, files))
    assert [line.partition(":")[0] for line in report.left_out] == ["old.yaml", "use architecture"]
    assert "\n# use architecture\n" in (tmp_path / "design/main.rebut").read_text()
    assert api.check(root=tmp_path).verdict == "pass"


@pytest.mark.parametrize("name", ["design/main.rebut", "design/other.rebut", "design", "design/main.rebut/x"])
def test_nothing_is_overwritten(tmp_path, name):
    before = contents(write(tmp_path, {name: "mine"}))
    assert api.init(tmp_path).verdict == "refused"
    assert contents(tmp_path) == before


def test_nothing_is_written_outside_the_root(tmp_path):
    write(tmp_path, {"root/README.md": "", "outside/README.md": ""})
    (tmp_path / "root/design").symlink_to(tmp_path / "outside")
    assert [api.init(tmp_path / folder).verdict for folder in ("root", "missing")] == ["refused"] * 2
    assert [file.name for file in contents(tmp_path)] == ["README.md"] * 2


def test_the_designs_in_the_manual_pass(tmp_path):
    designs = re.findall(r"```rebut\n(.*?)```", (CHECKOUT / "docs/imports.md").read_text(), re.DOTALL)
    root = write(shutil.copytree(FIXTURES / "library", tmp_path / "a"), {"design/a.rebut": "".join(designs)})
    assert {claim.id: claim.verdict for claim in api.check(root=root).claims}["INV-ARCH-2"] == "pass"
    assert api.check(root=root).verdict == "pass"
