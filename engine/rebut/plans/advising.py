"""Gives the findings of a plain check of the graph the repairs that a patch's findings have."""

from dataclasses import replace
from typing import TypeVar

from rebut.checking import Examination
from rebut.explore.limits import Limits
from rebut.plans.editing.drafts import Draft
from rebut.plans.patches import Patch
from rebut.plans.repairs.search import Mender
from rebut.plans.versions import Version
from rebut.plans.workbench import Workbench
from rebut.report.reports import Report

R = TypeVar("R", bound=Report)

MOST_FINDINGS = 20


def with_repairs(report: R, examination: Examination, limits: Limits, path: str) -> R:
    """`report` holds findings of `examination`."""
    version = Version(examination.checked, limits)
    version.examination = examination
    shown = {id(finding) for finding in report.findings}
    violations = {id(one.finding) for one in version.examination.graph.violations} & shown
    findings = {key: one for key, one in version.findings().items() if id(one) in violations}
    first = dict(sorted(findings.items(), key=lambda pair: pair[1].severity)[:MOST_FINDINGS])
    bench, draft = (
        Workbench(version, Patch()),
        Draft.of(version.checked.design, version.checked.project, path),
    )
    mended = Mender(bench, draft, bench.judge(version)).mended(first)
    better = {id(first[key]): finding for key, finding in mended.items()}
    return replace(report, findings=tuple(better.get(id(finding), finding) for finding in report.findings))
