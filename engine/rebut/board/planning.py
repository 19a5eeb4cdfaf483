"""A plan's way past the seats: what its proposer is told, and what a person does about a seat."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rebut.board.seats import changing, has_seats, own_seat, retire, seat_named, speaker
from rebut.board.upkeep import Upkeep
from rebut.board.viewing import Board
from rebut.explore.limits import Limits
from rebut.plans.approval.consent import with_consent
from rebut.plans.approval.deciding import Confirm, approve
from rebut.plans.approval.records import PERSON
from rebut.plans.approval.store import reading
from rebut.plans.patches import Patch
from rebut.plans.proposing import propose
from rebut.project.files import Project
from rebut.report.findings import Finding, worst_first
from rebut.report.patches import PatchReport, ReviewReport
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.verdicts import Severity, Verdict


def propose_among_seats(project: Project, path: str, patch: Patch, limits: Limits) -> PatchReport:
    """Whoever proposes it, with a seat or without. Where there are no seats it adds nothing."""
    if not speaker() and not has_seats(project.root):
        return propose(project, path, patch, limits).report
    if speaker():
        with reading(project.root) as store:
            own_seat(store)
    upkeep = Upkeep(project, Limits(deadline=limits.deadline))  # `max_states` is not for others' plans
    upkeep.files.design(path)  # before the plan is derived, so that an edit in between shows
    derivation = propose(project, path, patch, limits, speaker())
    report = derivation.report
    if not report.plan:
        return report
    plan = report.plan.id
    if limits.max_states == upkeep.limits.max_states:  # a shorter search may miss a change of verdict
        upkeep.derived[plan] = derivation
    if not upkeep.catch_up():
        message = "Time ran out before this plan was held against the seats' claims and the other plans."
        report = _with(report, [Finding.of("seat.behind", message, fix="Read `board`.")])
    with reading(project.root) as store:
        board = Board(store, upkeep)
    return with_consent(_with(report, _clashes_of(plan, board)), board.says.get(plan, []))


def with_clashes(report: PatchReport, project: Project) -> PatchReport:
    """A clash blocks no approval, but the person should know what this one will make stale."""
    assert report.plan
    with reading(project.root) as store:
        return _with(report, _clashes_of(report.plan.id, Board(store, Upkeep(project, Limits()))))


def _clashes_of(plan: str, board: Board) -> list[Finding]:
    return [replace(one, severity=Severity.WARNING) for one in board.clashes() if plan in one.elements]


def _with(report: PatchReport, findings: list[Finding]) -> PatchReport:
    return replace(report, findings=worst_first([*findings, *report.findings]))


def approve_among_seats(
    project: Project, plan: str | None, key: Path | None, confirm: Confirm, overrule: str | None
) -> ReviewReport:
    def confirm_knowing_clashes(report: Report, phrase: str) -> bool:
        assert isinstance(report, PatchReport)
        return confirm(with_clashes(report, project), phrase)

    report = approve(project, plan, key, confirm_knowing_clashes, overrule)
    kept_up(project)
    return report


def kept_up(project: Project) -> Project:
    """A person's decision stands whether or not what follows from it can be stored."""
    with suppress(Refusal):
        Upkeep(project, Limits()).catch_up()
    return project


def retire_seat(project: Project, name: str, why: str, confirm: Confirm) -> Report:
    with reading(project.root) as store:
        name = seat_named(store, name).name
    warning = f"Retiring {name} frees what it claims and withdraws what it asked. It cannot be undone."
    if not confirm(Report(verdict=Verdict.PASS, summary=warning), "yes"):
        raise Refusal.of("patch.unconfirmed", f"{name} keeps its seat.")
    with changing(project.root) as store:
        retire(store, seat_named(store, name), PERSON, why)
    return Report(verdict=Verdict.PASS, summary=f"The seat {name} has retired.")
