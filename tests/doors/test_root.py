"""Every way to name a file, with every way to lead out of the root. Nothing outside is even opened."""

import json
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from patching import as_json, commit
from rebut import api
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from seating import Agent, approve

MACHINE = "machine M { event go; initial state a; state b; a -> b on go }"
FILES = {
    "x.rebut": "machine Hidden { initial state hidden }",
    "x.jsonl": '{"id": "hidden", "trace": [{"action": "go"}]}',
    "x.py": "def tied(): pass",
    "x.iuml": "a --> hidden",
    "path.yaml": "patch: {operationId: hidden}",
    "base.yaml": "services: {base: {image: hidden, ports: ['80:80']}}",
    "code/app/__init__.py": "",
    "code/app/hidden.py": "import app",
}


def written(root, name, text):
    (root / name).write_text(text)
    return name


def included(root, path):
    text = f"@startuml\n[*] --> a\n!include {path}\n@enduml\n"
    return api.reach(written(root, "chart.puml", text), root=root)


def referred(root, path):
    document = {"openapi": "3.0.0", "paths": {"/a": {"$ref": path}}}
    return api.graph_snapshot(written(root, "openapi.json", json.dumps(document)), root=root)


def extended(root, path):
    document = {"services": {"web": {"extends": {"file": path, "service": "base"}}}}
    return api.graph_snapshot(written(root, "compose.yaml", json.dumps(document)), root=root)


def patched(root, path):
    return api.propose_patch(path, ops=as_json([("add", path, "const N = 1")]), root=root)


def in_source(tool, text):
    return lambda root, path: tool(source=text.replace("PATH", path), root=root)


WAYS = {
    "path": ("x.rebut", lambda root, path: api.reach(path, root=root)),
    "code": ("code", lambda root, path: api.graph_snapshot(path, root=root)),
    "import": ("x.rebut", in_source(api.reach, 'import "PATH"')),
    "imported code": ("code", in_source(api.graph_snapshot, 'import "PATH"')),
    "oracle": ("x.jsonl", lambda root, path: api.conform("m.rebut", path, root=root)),
    "snapshot's oracle": (
        "x.jsonl",
        lambda root, path: api.graph_snapshot("m.rebut", oracle=path, root=root),
    ),
    "tie": ("x.py", in_source(api.graph_snapshot, 'node N { source = "PATH" }')),
    "tie to a symbol": ("x.py", in_source(api.graph_snapshot, 'node N { source = "PATH::tied" }')),
    "patch": ("x.rebut", patched),
    "claim": ("x.rebut", lambda root, path: Agent(root, "ann").attempt("claim", "Hidden", path=path)),
    "fmt": ("x.rebut", lambda root, path: api.fmt(path, root=root)),
    "!include": ("x.iuml", included),
    "$ref": ("path.yaml", referred),
    "extends": ("base.yaml", extended),
}
"""The file that each reads, and the call."""

ESCAPES = [
    "../outside/{name}",
    "inside/../../outside/{name}",
    "{outside}/{name}",
    "../root-too/{name}",  # its path starts as the root's does
    "links/{name}",
    "door/{name}",
    "door/../outside/{name}",
    "loop/../links/{name}",  # `realpath` gives up at a loop, and leaves the rest as it is
    "pipes/{name}",
    "devices/{name}",
    "inside/{name}\0",
    "inside\0/../../outside/{name}",
]


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    for folder in (root / "inside", tmp_path / "outside", tmp_path / "root-too"):
        for name, text in FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            written(folder, name, text)
    for folder in ("links", "pipes", "devices"):
        (root / folder).mkdir()
    for name in {name for name, _ in WAYS.values()}:
        (root / "links" / name).symlink_to(tmp_path / "outside" / name)
        (root / "devices" / name).symlink_to(os.devnull)
        os.mkfifo(root / "pipes" / name)
    (root / "door").symlink_to("../outside")
    (root / "loop").symlink_to("loop")
    written(root, "m.rebut", MACHINE)
    return root


_watches = []


def _audit(event, arguments):
    if _watches and event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str | Path):
        _watches[-1](os.fspath(arguments[0]))


sys.addaudithook(_audit)  # it cannot be taken away again


@contextmanager
def watching(watch):
    _watches.append(watch)
    try:
        yield
    finally:
        _watches.pop()


def is_read(report):
    shown = json.dumps(report.to_json())
    signs = ("idden", "Formatted", "PATCH /a", "the log records", '"unapproved"')
    return report.verdict != "refused" and any(sign in shown for sign in signs)


@pytest.mark.parametrize("way", WAYS)
def test_no_way_in_leads_out(way, root):
    name, call = WAYS[way]
    outside = root.parent / "outside"
    for escape in ESCAPES:
        opened = []
        with watching(opened.append):
            report = call(root, escape.format(name=name, outside=outside))
        reached = {Path(os.path.realpath(os.path.realpath(one))) for one in opened if "\0" not in one}
        near = [one for one in reached if one.is_relative_to(root.parent) and not one.is_relative_to(root)]
        assert (near, is_read(report)) == ([], False), escape
    assert is_read(call(root, f"inside/{name}"))


@pytest.mark.parametrize("way", WAYS)
def test_nor_does_a_folder_that_becomes_a_link_while_it_is_read(way, root):
    """It is swapped at the last moment, after the path has been found to be inside and to be a file."""
    name, call = WAYS[way]

    def swap(path):
        if "inside" in path and not (root / "inside").is_symlink():
            (root / "inside").rename(root / "moved")
            (root / "inside").symlink_to("../outside")

    with watching(swap):
        report = call(root, f"inside/{name}")
    assert (root / "inside").is_symlink()
    assert not is_read(report)


def test_a_file_that_becomes_a_pipe_is_not_waited_for(root):
    def swap(path):
        if path.endswith("m.rebut") and (root / "m.rebut").is_file():
            (root / "pipes" / "x.rebut").replace(root / "m.rebut")

    with watching(swap), pytest.raises(Refusal, match="not a regular file"):
        Project(root).read("m.rebut")


@pytest.mark.parametrize("target", ESCAPES)
def test_a_patch_adds_to_no_file_outside(target, root):
    target = target.format(name="x.rebut", outside=root.parent / "outside")
    report = api.propose_patch("inside", ops=as_json([("add", target, "const N = 1")]), root=root)
    assert report.verdict == "refused"


def test_an_approval_writes_through_no_link_that_is_made_while_the_person_reads(root):
    plan = patched(root, "inside/x.rebut").plan.id

    def swap(*_):
        (root / "inside").rename(root / "moved")
        (root / "inside").symlink_to("../outside")
        return True

    with pytest.raises(Refusal, match="not inside the project root"):
        approve(root, plan, confirm=swap)
    assert (root.parent / "outside" / "x.rebut").read_text() == FILES["x.rebut"]


def test_a_revision_is_no_option(tmp_path):
    written(tmp_path, "m.rebut", MACHINE)
    commit(tmp_path)
    for base in (
        f"--output={tmp_path}/made",
        "-h",
        " --all",
        "HEAD\0--all",
        "HEAD\n--all",
        "HEAD --all",
        "HEAD:../x",
    ):
        for tool in (api.check, api.propose_patch):
            assert tool("m.rebut", base=base, root=tmp_path).findings[0].code == "input.argument", base
    assert not (tmp_path / "made").exists()
    assert api.check("m.rebut", base="HEAD", root=tmp_path).verdict != "refused"
