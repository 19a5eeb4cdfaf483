"""`propose_patch`: derives the report, and keeps the ledger of plans and attempts."""

from dataclasses import replace

from rebut.explore.limits import Limits
from rebut.plans.approval.ledger import MOST_ATTEMPTS, Ledger
from rebut.plans.deriving import Derivation, derive
from rebut.plans.patches import Patch
from rebut.plans.revisions import commit_of
from rebut.project.files import Project
from rebut.project.loading import INLINE
from rebut.report.findings import Finding, Missing
from rebut.report.patches import PatchReport
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict


def propose(project: Project, path: str, patch: Patch, limits: Limits, author: str = "") -> Derivation:
    """`author` is the seat that proposes it, if any."""
    if patch.base:
        patch = replace(patch, base=commit_of(project.root, patch.base))
    derivation, ledger = derive(project, path, patch, limits), Ledger(project.root)
    report, aims = derivation.report, derivation.judgement.fixes
    stopped = _escalated(ledger, path, aims)
    if not stopped and report.verdict is not Verdict.PASS and (patch.ops or patch.base):
        aims = aims or _obstacles(derivation)
        ledger.record_attempt(path, aims, bool(patch.fixes), _account(patch, report))
        stopped = _escalated(ledger, path, aims)
    if not stopped and report.plan:
        stopped = _rejected(ledger, report.plan.id)
    if stopped:
        findings = (*stopped, *report.findings)
        report = replace(
            report, verdict=Verdict.FAIL, summary=stopped[0].message, findings=findings, plan=None
        )
    if report.plan:
        ledger.record_plan(path, patch, report.plan, aims, author)
    return replace(derivation, report=report)


def rehearse(project: Project, source: str, patch: Patch, limits: Limits) -> PatchReport:
    """A design that is given inline has no file to approve a plan into, so nothing is recorded."""
    if patch.base:
        raise Refusal.of("input.argument", "`base` compares files, so it takes `path` rather than `source`.")
    report = derive(
        replace(project, overlay={INLINE: source.encode(errors="replace")}), INLINE, patch, limits
    ).report
    summary = "The patch passes. Only a design in a file can have its plan approved."
    return replace(report, summary=summary) if report.plan else report


def _obstacles(derivation: Derivation) -> list[str]:
    judgement = derivation.judgement
    after, findings = judgement.change.after, (judgement.findings[key] for key in judgement.blocking)
    names = (
        one.elements[0] if one.code == "patch.weakens" else after.element_of(one.invariant)
        for one in findings
    )
    return list(dict.fromkeys(names))


def _account(patch: Patch, report: PatchReport) -> str:
    ops = (" ".join([op.op, op.target, *op.text.split()]) for op in patch.ops)
    tried = "; ".join(ops) or f"the files, against {patch.base[:12]}"
    return (
        f"{f'{patch.intent}: ' if patch.intent else ''}{tried} => {report.summary.removeprefix('No plan: ')}"
    )


def _escalated(ledger: Ledger, path: str, aims: list[str]) -> list[Finding]:
    return [
        Finding.of(
            "patch.escalated",
            f"{MOST_ATTEMPTS} attempts at {one.obligation} have failed, so it is now for a person to decide.",
            elements=(one.obligation,),
            because=one.attempts,
            missing=(
                Missing(f"Stop, and ask them to run `rebut review`. `--reset {one.obligation}` reopens it."),
            ),
        )
        for one in ledger.escalations()
        if one.path == path and one.obligation in aims
    ]


def _rejected(ledger: Ledger, plan: str) -> list[Finding]:
    statuses = (entry.status for entry in ledger.entries())
    return [
        Finding.of("patch.rejected", f"A person rejected this plan: {one.why}")
        for one in statuses
        if one.id == plan and one.status == "rejected"
    ]
