"""What a person does with a plan. None of it is offered over MCP."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rebut.checking import approved_sources
from rebut.explore.limits import Limits
from rebut.plans.approval.consent import Say, blocking, says_in, take_stance, with_consent
from rebut.plans.approval.ledger import Entry, Ledger
from rebut.plans.approval.receipts import receipt_files
from rebut.plans.approval.records import PERSON, Holding
from rebut.plans.approval.store import reading, writing
from rebut.plans.approval.writing import sole_writer, write_all
from rebut.plans.deriving import Derivation, derive
from rebut.plans.footprints import footprint
from rebut.project.files import Project
from rebut.report.patches import PatchReport, ReviewReport
from rebut.report.refusals import Refusal
from rebut.report.reports import Report, to_json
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
    entry = Ledger(project.root).entry(plan)
    derivation = _derived_again(project, entry)
    return with_consent(derivation.report, _says(project, entry, derivation))


def approve(
    project: Project, plan: str | None, key: Path | None, confirm: Confirm, overrule: str | None = None
) -> ReviewReport:
    """The ledger is not trusted: what is shown is derived from the files, and so is what is written.

    `overrule` is the reason to go ahead although seats have not signed, or have objected.
    """
    ledger = Ledger(project.root)
    entry = ledger.entry(plan)
    derivation, plan = _derived_again(project, entry), entry.status.id
    report, says = derivation.report, _says(project, entry, derivation)
    assert report.plan
    overruled = _overruled(plan, says, overrule)
    verbs = ["overrule"] * bool(overruled) + ["weaken"] * bool(report.plan.weakenings)
    if not confirm(with_consent(report, says), f"{' and '.join(verbs)} {plan}" if verbs else "yes"):
        raise Refusal.of("patch.unconfirmed", f"Plan {plan} was not confirmed. Nothing was changed.")
    consent = _on_record(entry, says, overrule if overruled else None)
    receipt = receipt_files(project, entry.status.path, report.digest, report.plan, key, consent)
    with sole_writer(project.root):  # which keeps seats from posting, too
        entry = ledger.entry(plan)
        derivation = _derived_again(project, entry)
        _require_consent(plan, [one for one in _says(project, entry, derivation) if one not in overruled])
        if overrule and overruled:
            _record_overruling(project, entry, overruled, overrule)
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
        _require_unapproved(entry)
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


def _says(project: Project, entry: Entry, derivation: Derivation) -> list[Say]:
    with reading(project.root) as store:
        watched = [one.path for one in store.all(Holding)]
    touches = footprint(derivation, entry.status.path, watched, Limits())
    with reading(project.root) as store:
        return says_in(store, entry.proposal, touches)


def _require_consent(plan: str, says: list[Say]) -> None:
    fix = f"Wait for the signature, or run `rebut approve {plan} --overrule REASON`."
    if findings := blocking(plan, says, fix=fix):
        raise Refusal(*findings)


def _overruled(plan: str, says: list[Say], reason: str | None) -> list[Say]:
    if reason is None:
        _require_consent(plan, says)
    elif not reason.strip():
        raise Refusal.of("input.argument", "`--overrule` is blank.", fix="Give the reason, for the record.")
    return [one for one in says if one.blocks]


def _record_overruling(project: Project, entry: Entry, overruled: list[Say], reason: str) -> None:
    with writing(project.root) as store:
        for one in overruled:
            take_stance(store, entry.proposal, one, "overruled", reason)
            store.log(PERSON, "overrule", f"{entry.status.id} {one.seat}", reason)


def _on_record(entry: Entry, says: list[Say], overrule: str | None) -> dict[str, object]:
    record = {"author": entry.proposal.author, "seats": to_json(says), "overruled": overrule}
    return {name: value for name, value in record.items() if value}


def _require_unapproved(entry: Entry) -> None:
    if entry.status.status == "approved":
        raise Refusal.of("patch.conflict", f"Plan {entry.status.id} has already been approved.")


def _derived_again(project: Project, entry: Entry) -> Derivation:
    _require_unapproved(entry)
    try:
        derivation = derive(project, entry.status.path, entry.patch, Limits())
        plan, outcome = derivation.report.plan, derivation.report.summary
    except Refusal as refusal:
        plan, outcome = None, refusal.findings[0].message
    if plan and (plan.id, plan.fingerprint) == (entry.status.id, entry.proposal.fingerprint):
        return derivation
    message = f"The design, or Rebut, has changed since plan {entry.status.id} was made."
    raise Refusal.of("patch.conflict", message if plan else f"{message} {outcome}", fix="Propose it again.")
