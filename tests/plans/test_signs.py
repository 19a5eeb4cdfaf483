"""Every row of fixtures/patches/signs_*.toml. A cheat often leaves several signs; these pin each one."""

import re

import pytest

from patching import rows
from rebut.explore.limits import Limits
from rebut.plans.changes import Change
from rebut.plans.deriving import version_of
from rebut.plans.weakening import weakenings
from rebut.project.files import Project
from rebut.project.loading import load

EDIT = re.compile(r"«(.*?)\|(.*?)»")
ROWS = [
    pytest.param(family["around"].replace("…", text), said, id=f"{name}: {text}")
    for name, family in (rows("signs_machines") | rows("signs_graph")).items()
    for text, said in family["rows"]
]


@pytest.mark.parametrize(("design", "said"), ROWS)
def test_an_edit_leaves_its_sign(design, said, tmp_path):
    project = Project(tmp_path)
    old, new = (load(project, source=EDIT.sub(side, design)) for side in (r"\1", r"\2"))
    base = version_of(old, project, Limits())
    found = " ".join(one.message for one in weakenings(Change(base, base.revised(new, project))))
    assert said in found if said else not found
