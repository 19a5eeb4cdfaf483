"""Each claim in `fixtures/semantics/` ends in a comment: its verdict, then any of `in N` and `= VALUE`."""

import re
from pathlib import Path

import pytest

from rebut.behaviour import questions
from rebut.explore.limits import Limits
from rebut.lang.machines import check_machines
from rebut.project.files import Project
from rebut.project.loading import load

FOLDER = Path(__file__).parents[2] / "fixtures" / "semantics"
EXPECTATION = re.compile(r"^\s*claim (\w+).*# ([\w-]+)(?: in (\d+))?(?: = (.+))?$", re.MULTILINE)


def steps_of(report, claim):
    witnesses = [claim.witness, *(one.witness for one in report.findings if one.invariant == claim.id)]
    return len(next(filter(None, witnesses)).steps)


@pytest.mark.parametrize("engine", ["interpreter", "native"])
@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.rebut")), ids=lambda file: file.stem)
def test_claims_get_the_verdicts_written_beside_them(file, engine):
    expected = {name: tuple(rest) for name, *rest in EXPECTATION.findall(file.read_text())}
    machines = check_machines(load(Project(FOLDER), file.name))
    report = questions.check(machines, None, None, Limits(engine="explicit", runner=engine))
    found = {
        claim.id: (
            claim.verdict.value,
            str(steps_of(report, claim)) if expected[claim.id][1] else "",
            claim.value if expected[claim.id][2] else "",
        )
        for claim in report.claims
    }
    assert found == expected
