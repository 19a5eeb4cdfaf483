"""Short ways to check a design that is given as text."""

from pathlib import Path

import pytest

from rebut.checking import Examination, compile_design
from rebut.explore.limits import Limits
from rebut.project.files import Project
from rebut.project.loading import load
from rebut.report.refusals import Refusal


def compiled(text, root="."):
    project = Project(Path(root))
    return compile_design(load(project, source=text), project)


def examined(text, root="."):
    return Examination(compiled(text, root), Limits())


def findings(text, invariant):
    return [finding for finding in examined(text).report.findings if finding.invariant == invariant]


def paths(text, invariant):
    return [list(finding.witness.path) for finding in findings(text, invariant)]


def verdict(text, invariant):
    return next((claim.verdict for claim in examined(text).report.claims if claim.id == invariant), None)


def assurance(text, invariant):
    return next(claim for claim in examined(text).manifest.claims if claim.id == invariant)


def complaints(text):
    with pytest.raises(Refusal) as refusal:
        compiled(text)
    return str(refusal.value).replace("<source>:", "").splitlines()
