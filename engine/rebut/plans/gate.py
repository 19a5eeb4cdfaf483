"""`check --base`: the gate in CI. A weakening passes only with the receipts of those who approved it."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.explore.limits import Limits
from rebut.plans.approval.receipts import FOLDER, SIGNERS, Receipt, hash_of, read_receipt, signers_of
from rebut.plans.deriving import derive
from rebut.plans.patches import Patch
from rebut.plans.revisions import Revision, commit_of, is_committed_above
from rebut.project.files import Project
from rebut.report.findings import Finding, Missing, worst_first
from rebut.report.patches import PatchReport
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.verdicts import Severity, Verdict, worst
from rebut.report.wording import counted


def check_against(project: Project, path: str, base: str, limits: Limits) -> Report:
    commit = commit_of(project.root, base)
    derivation = derive(project, path, Patch(base=commit), limits)
    report, judgement = derivation.report, derivation.judgement
    digest = judgement.change.after.checked.design.digest
    findings, excused = list(report.findings), set()
    if judgement.weakenings:
        receipts, complaints = _receipts(project, commit)
        approved = _approvals(_on_the_way(receipts, report.digest, digest), hash_of(signers_of(project)))
        excused = {("patch.weakens", element) for element in approved}
        findings = [*(_with_receipt(finding, approved) for finding in findings), *complaints]
    findings += _old_failures(report)
    verdict = worst([Verdict.PASS, *(one for key, one in judgement.blocking.items() if key not in excused)])
    ordered = worst_first(findings)
    passed = f"Against {commit[:12]}, nothing new fails and nothing is weakened without a receipt."
    summary = passed if verdict is Verdict.PASS else ordered[0].message
    more = (
        f" ({counted(len(ordered) - 1, 'more finding')})"
        if verdict is not Verdict.PASS and ordered[1:]
        else ""
    )
    claims = tuple(judgement.change.after.claims.values())
    return Report(
        verdict=verdict,
        summary=summary + more,
        digest=digest,
        machines=report.machines,
        claims=claims,
        findings=ordered,
    )


def _receipts(project: Project, commit: str) -> tuple[list[Receipt], list[Finding]]:
    """Those that the change brings. One that the base already had was for an earlier change."""
    receipts, complaints = list[Receipt](), list[Finding]()
    signers = signers_of(base := Revision.at(project.root, commit))
    if signers is None and is_committed_above(project.root, commit, SIGNERS):
        message = f"No receipt counts, since the base has its `{SIGNERS}` in a folder above the root."
        fix = "Approve and check from that folder, or give this one a list of its own."
        return [], [Finding.of("patch.receipt", message, severity=Severity.WARNING, fix=fix)]
    for name in (f"{FOLDER}/{entry}" for entry in project.entries(FOLDER) if entry.endswith(".json")):
        try:
            receipts += [] if base.is_file(name) else [read_receipt(project, name, signers)]
        except Refusal as refusal:
            complaints += (replace(one, severity=Severity.WARNING) for one in refusal.findings)
    return receipts, complaints


def _on_the_way(receipts: list[Receipt], base: str, result: str) -> list[Receipt]:
    """Those on an unbroken chain of approvals from one digest to the other."""
    onward = _closure(base, [(one.base, one.result) for one in receipts])
    back = _closure(result, [(one.result, one.base) for one in receipts])
    return [one for one in receipts if one.base in onward and one.result in back]


def _closure(start: str, links: list[tuple[str, str]]) -> set[str]:
    reached = {start}
    while more := {target for source, target in links if source in reached} - reached:
        reached |= more
    return reached


def _approvals(receipts: list[Receipt], signers: str) -> dict[str, str]:
    """Each element with the plan that weakened it. The digest says nothing of the list of signers."""
    return {
        element: receipt.plan
        for receipt in receipts
        for element in receipt.weakened
        if element != SIGNERS or receipt.signers == signers
    }


def _with_receipt(finding: Finding, approved: dict[str, str]) -> Finding:
    if finding.code != "patch.weakens":
        return finding
    if plan := approved.get(finding.elements[0]):
        message = f"{finding.message} Plan {plan} approved this."
        return replace(finding, severity=Severity.NOTE, message=message, witness=None, missing=())
    way = f"Undo this, or propose it with `base`, justify `{finding.elements[0]}`, and commit the receipt."
    remedies = (one for one in finding.missing if "`justifications`" not in one.requirement)
    return replace(finding, missing=(*remedies, Missing(way)))


def _old_failures(report: PatchReport) -> Iterator[Finding]:
    return (
        Finding.of("patch.old_failure", f"Already failing in the base: {one}.") for one in report.old_failures
    )
