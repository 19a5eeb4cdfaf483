"""The plans that wait or were decided, and the failed attempts, of each of a user's projects."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from rebut.plans.approval.consent import hindrance, says_in
from rebut.plans.approval.records import PERSON, UNSEATED, Attempt, Check, Proposal, Stance, Touch
from rebut.plans.approval.store import Store, reading, writing
from rebut.plans.patches import Patch
from rebut.report.patches import Escalation, Plan, PlanStatus
from rebut.report.refusals import Refusal
from rebut.report.reports import to_json
from rebut.report.wording import did_you_mean, listing

MOST_ATTEMPTS = 5
MOST_SHOWN = 5


@dataclass(frozen=True)
class Entry:
    status: PlanStatus
    proposal: Proposal
    patch: Patch


class Ledger:
    def __init__(self, root: Path) -> None:
        self._root = root

    def entries(self) -> list[Entry]:
        """The latest first. A plan that was withdrawn or replaced is no longer among them."""
        with reading(self._root) as store:
            return list(filter(None, (_entry(store, one) for one in reversed(store.all(Proposal)))))

    def entry(self, prefix: str | None) -> Entry:
        with reading(self._root) as store:
            entry = _entry(store, plan_meant(store, prefix))
        assert entry
        return entry

    def statuses(self, path: str) -> tuple[PlanStatus, ...]:
        """Of the design at `path`: the latest plans that wait, and the latest that were decided."""
        own = [replace(one.status, path="") for one in self.entries() if one.status.path == path]
        waiting = [one for one in own if one.status == "waiting"]
        return (*waiting[:MOST_SHOWN], *[one for one in own if one.status != "waiting"][:MOST_SHOWN])

    def escalated(self, path: str) -> tuple[str, ...]:
        return tuple(one.obligation for one in self.escalations() if one.path == path)

    def record_plan(self, path: str, patch: Patch, plan: Plan, settled: Iterable[str], author: str) -> None:
        """A plan ends the attempts at what it has `settled`, and those that declared no aim."""
        with writing(self._root) as store:
            if offer(store, path, patch, plan, author):
                store.log(author or UNSEATED, "propose", plan.id)
            store.drop(Attempt, path=path, declared=False)
            for obligation in settled:
                store.drop(Attempt, path=path, obligation=obligation)

    def decide(self, plan: str, status: Literal["approved", "rejected"], why: str = "") -> None:
        with writing(self._root) as store:
            proposal = store.one(Proposal, id=plan)
            if proposal and (proposal.status, proposal.why) != (status, why):
                conclude(store, replace(proposal, status=status, why=why))
                store.log(PERSON, "approve" if status == "approved" else "reject", plan, why)

    def record_attempt(self, path: str, obligations: Iterable[str], declared: bool, account: str) -> None:
        with writing(self._root) as store:
            for obligation in obligations:
                store.put(Attempt(path, obligation, declared, account))

    def escalations(self) -> list[Escalation]:
        histories: dict[tuple[str, str], list[str]] = {}
        with reading(self._root) as store:
            for one in store.all(Attempt):
                histories.setdefault((one.path, one.obligation), []).append(one.account)
        return [
            Escalation(obligation=obligation, path=path, attempts=tuple(attempts))
            for (path, obligation), attempts in histories.items()
            if len(attempts) >= MOST_ATTEMPTS
        ]

    def reset(self, escalation: Escalation) -> None:
        with writing(self._root) as store:
            store.drop(Attempt, path=escalation.path, obligation=escalation.obligation)


def offer(store: Store, path: str, patch: Patch, plan: Plan, author: str) -> bool:
    """Makes a plan the latest that waits, and says whether it is new. If not, it keeps its author."""
    known = store.one(Proposal, id=plan.id, status="waiting")
    stored = json.dumps(to_json(patch))
    store.drop(Proposal, id=plan.id)
    store.put(
        known or Proposal(plan.id, path, plan.fingerprint, bool(plan.weakenings), stored, author=author)
    )
    return not known


def conclude(store: Store, plan: Proposal) -> None:
    """Stores a plan that no longer waits. A person may yet approve one that they rejected."""
    store.put(plan)
    store.drop(Touch, plan=plan.id)
    store.drop(Check, plan=plan.id)
    store.drop(Check, other=plan.id)
    if plan.status != "rejected":
        store.drop(Stance, fingerprint=plan.fingerprint)


def patch_of(plan: Proposal) -> Patch:
    return Patch.read({"ops": []} | json.loads(plan.patch))


def plan_meant(store: Store, prefix: str | None) -> Proposal:
    """The plan whose id or fingerprint starts so, or without a `prefix` the only one that waits."""
    plans = store.all(Proposal)[::-1]
    waiting = [one for one in plans if one.status == "waiting"]
    start = f"sha256:{(prefix or '').removeprefix('sha256:')}"
    found = [one for one in plans if one.fingerprint.startswith(start)] if prefix else waiting
    if len(found) == 1:
        return _still_offered(found[0], {one.id: one for one in plans})
    if found:
        fix = f"Name one: {listing((one.id for one in found), 'or')}."
        raise Refusal.of("input.argument", "Several plans could be meant.", fix=fix)
    fix = did_you_mean(prefix or "", (one.id for one in waiting))
    message = f"This project has no plan `{prefix}`." if prefix else "No plan waits in this project."
    raise Refusal.of(
        "input.argument", message, fix=fix or "Run this in the project's root, or give `--root`."
    )


def _still_offered(plan: Proposal, plans: dict[str, Proposal]) -> Proposal:
    if plan.status == "withdrawn":
        raise Refusal.of("patch.conflict", f"Plan {plan.id} was withdrawn by {plan.author}.")
    if plan.status != "replaced":
        return plan
    latest = plan
    while latest.status == "replaced":  # a successor is always one that waited at the time, so this ends
        latest = plans[latest.why]
    message = f"The design has changed since plan {plan.id} was made, and its signatures have lapsed."
    raise Refusal.of("patch.conflict", message, fix=f"It was checked again, and is now plan {latest.id}.")


def _entry(store: Store, plan: Proposal) -> Entry | None:
    if plan.status == "withdrawn" or plan.status == "replaced":
        return None
    patch = patch_of(plan)
    hindered = plan.status == "waiting" and hindrance(says_in(store, plan))
    status = PlanStatus(
        id=plan.id,
        status=plan.status,
        path=plan.path,
        intent=patch.intent,
        weakens=bool(plan.weakens) or None,
        why=f"It {hindered}." if hindered else plan.why,
    )
    return Entry(status, plan, patch)
