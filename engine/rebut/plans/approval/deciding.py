"""What a person does with a plan. None of it is offered over MCP."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rebut.checking import approved_sources
from rebut.explore.limits import Limits
from rebut.plans.approval.ledger import Entry, Ledger
from rebut.plans.approval.receipts import receipt_files
from rebut.plans.approval.writing import sole_writer, write_all
from rebut.plans.deriving import Derivation, derive
from rebut.project.files import Project
from rebut.report.patches import PatchReport, ReviewReport
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted, did_you_mean

Confirm = Callable[[Report, str], bool]
"""Shows a report to a person, and says whether they then typed the phrase."""


def overview(project: Project) -> ReviewReport:
    ledger = Ledger(project.root)
    waiting = tuple(one.status for one in ledger.entries() if one.status.status == "waiting")
    escalations = tuple(ledger.escalations())
    escalated = f", and {counted(len(escalations), 'escalation')}" if escalations else ""
    summary = f"{counted(len(waiting), 'plan')} to decide{escalated}."
    return ReviewReport(verdict=Verdict.PASS, summary=summary, plans=waiting, escalations=escalations)


def show(project: Project, plan: str) -> PatchReport:
    return _derived_again(project, Ledger(project.root).entry(plan)).report


def approve(project: Project, plan: str | None, key: Path | None, confirm: Confirm) -> ReviewReport:
    """The ledger is not trusted: what is shown is derived from the files, and so is what is written."""
    ledger = Ledger(project.root)
    entry = ledger.entry(plan)
    report, plan = _derived_again(project, entry).report, entry.status.id
    assert report.plan
    if not confirm(report, f"weaken {plan}" if report.plan.weakenings else "yes"):
        raise Refusal.of("patch.unconfirmed", f"Plan {plan} was not confirmed. Nothing was changed.")
    receipt = receipt_files(project, entry.status.path, report.digest, report.plan, key)
    with sole_writer(project.root):
        derivation = _derived_again(project, replace(entry, status=ledger.entry(plan).status))
        files = derivation.files | approved_sources(derivation.judgement.change.after.checked) | receipt
        write_all(project.root, plan, {project.name(name): data for name, data in files.items()})
    summary = f"Plan {plan} is applied. Commit what was written, the receipt included."
    return ReviewReport(
        verdict=Verdict.PASS, summary=summary, digest=report.plan.digest, written=tuple(files)
    )


def reject(project: Project, plan: str | None, why: str) -> ReviewReport:
    if not why.strip():
        raise Refusal.of(
            "input.argument", "`--why` is blank.", fix="The agent needs the reason to do better."
        )
    ledger = Ledger(project.root)
    with sole_writer(project.root):
        entry = ledger.entry(plan)
        _require_open(entry)
        ledger.decide(entry.status.id, "rejected", why)
    rejected = replace(entry.status, status="rejected", why=why)
    return ReviewReport(verdict=Verdict.PASS, summary=f"Plan {rejected.id} is rejected.", plans=(rejected,))


def reset(project: Project, obligation: str, confirm: Confirm) -> ReviewReport:
    ledger = Ledger(project.root)
    escalated = ledger.escalations()
    meant = tuple(one for one in escalated if f".{one.obligation}".endswith(f".{obligation}"))
    if not meant:
        fix = did_you_mean(obligation, (one.obligation for one in escalated))
        raise Refusal.of("input.argument", f"`{obligation}` has not been escalated.", fix=fix)
    history = ReviewReport(verdict=Verdict.FAIL, summary=f"{obligation} is escalated.", escalations=meant)
    if not confirm(history, "yes"):
        raise Refusal.of("patch.unconfirmed", f"{obligation} stays escalated.")
    for escalation in meant:
        ledger.reset(escalation)
    return ReviewReport(verdict=Verdict.PASS, summary=f"{obligation} may be attempted again.")


def _require_open(entry: Entry) -> None:
    if entry.status.status == "approved":
        raise Refusal.of("patch.conflict", f"Plan {entry.status.id} has already been approved.")


def _derived_again(project: Project, entry: Entry) -> Derivation:
    _require_open(entry)
    try:
        derivation = derive(project, entry.status.path, entry.patch, Limits())
        plan, outcome = derivation.report.plan, derivation.report.summary
    except Refusal as refusal:
        plan, outcome = None, refusal.findings[0].message
    if plan and (plan.id, plan.fingerprint) == (entry.status.id, entry.fingerprint):
        return derivation
    message = f"The design, or Rebut, has changed since plan {entry.status.id} was made."
    raise Refusal.of("patch.conflict", message if plan else f"{message} {outcome}", fix="Propose it again.")
