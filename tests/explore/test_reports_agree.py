"""No report depends on the engine: not its counts, its verdicts or its witnesses."""

from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings

from machine_strategies import designs
from rebut.behaviour import questions
from rebut.explore import graphs
from rebut.explore.limits import Limits
from rebut.lang.machines import check_machines
from rebut.project.files import Project
from rebut.project.loading import load
from spaces import ENGINES

pytest.importorskip("llvmlite")


def reports(design, engine):
    machines = check_machines(load(Project(Path()), source=design.text))
    limits = Limits(max_states=150, runner=engine)
    return [
        questions.reach(machines, None, limits).to_json(),
        questions.cover(machines, None, design.condition, False, limits).to_json(),
        questions.recovery(machines, None, design.condition, None, (), limits).to_json(),
        questions.check(machines, None, None, limits).to_json(),
    ]


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(designs())
def test_both_engines_give_the_same_reports(design):
    with patch.object(graphs, "LARGE", 0):
        plain, native = (reports(design, engine) for engine in ENGINES)
    assert native == plain
