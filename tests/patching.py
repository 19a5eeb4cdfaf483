"""What the tests of patches share."""

import shutil
import subprocess
import tomllib
from pathlib import Path

from rebut import api
from rebut.plans.editing.drafts import Draft
from rebut.project.files import Project
from rebut.project.loading import load
from rebut.report.findings import Operation

FIXTURES = Path(__file__).parents[1] / "fixtures"


def rows(kind):
    return tomllib.loads((FIXTURES / "patches" / f"{kind}.toml").read_text(encoding="utf-8"))


def copy_design(name, folder):
    """Gives the name of the copy."""
    homes = (FIXTURES / "patches" / "designs", FIXTURES / "cases")
    source = next(file for home in homes if (file := home / f"{name}.rebut").exists())
    shutil.copy(source, folder)
    return source.name


def as_json(ops):
    return [dict(zip(("op", "target", "text"), op, strict=False)) for op in ops]


def edit(root, path, ops):
    """Applies operations straight to the files, as an agent with a shell might."""
    project = Project(root)
    draft = Draft.of(load(project, path), project, path)
    for name, data in draft.history(Operation(*op) for op in ops)[-1].files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(data)


def propose(root, path, *ops, **arguments):
    return api.propose_patch(path, ops=as_json(ops), root=root, **arguments)


def codes(report):
    return [finding.code for finding in report.findings]


def weakened(report):
    return [finding.elements[0] for finding in report.findings if finding.code == "patch.weakens"]


def commit(root):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-q", "--allow-empty", "-m", "Base"]):
        subprocess.run(["git", *command], cwd=root, check=True)
