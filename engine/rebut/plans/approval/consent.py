"""Whose signature a plan needs: that of each seat, other than its author, whose claims it touches."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from rebut.plans.approval.records import Holding, Position, Proposal, Stance, Touch
from rebut.plans.approval.store import Store
from rebut.report.findings import Finding, worst_first
from rebut.report.patches import PatchReport
from rebut.report.verdicts import Severity
from rebut.report.wording import listing


@dataclass(frozen=True)
class Say:
    """A seat's say in a plan. `grounds` tells what the plan does to what the seat claims."""

    seat: str
    grounds: tuple[str, ...]
    bases: tuple[str, ...]
    stance: str = "unsigned"
    why: str = ""

    @property
    def blocks(self) -> bool:
        return self.stance in ("unsigned", "objected")


def lies_in(element: str, holder: str) -> bool:
    return f"{element}.".startswith(f"{holder}.")


def says_in(store: Store, plan: Proposal, touches: Iterable[Touch] | None = None) -> list[Say]:
    """By the claims that stand now, and by the `touches` that were last stored unless others are given."""
    holdings = [one for one in store.all(Holding) if one.seat != plan.author]
    felt: dict[str, list[Touch]] = {}
    for touch in store.all(Touch, plan=plan.id) if touches is None else touches:
        for held in holdings:
            if held.path == touch.path and (not touch.element or lies_in(touch.element, held.element)):
                felt.setdefault(held.seat, []).append(touch)
    stances = {one.seat: one for one in store.all(Stance, fingerprint=plan.fingerprint)}
    return [_say(seat, felt[seat], stances.get(seat)) for seat in sorted(felt)]


def _say(seat: str, touches: list[Touch], taken: Stance | None) -> Say:
    bases = tuple(sorted({one.base for one in touches if one.base}))
    say = Say(seat, tuple(dict.fromkeys(one.account for one in touches)), bases)
    if taken and (taken.stance == "objected" or set(bases) <= set(taken.bases.split())):
        return replace(say, stance=taken.stance, why=taken.why)
    return say


def take_stance(store: Store, plan: Proposal, say: Say, stance: Position, why: str) -> None:
    store.put(Stance(plan.fingerprint, say.seat, stance, why, " ".join(say.bases)))


def hindrance(says: Iterable[Say]) -> str:
    """What keeps a plan from a person, in a few words: nothing, if it is ready."""
    says = list(says)
    objectors = listing(one.seat for one in says if one.stance == "objected")
    unsigned = listing(one.seat for one in says if one.stance == "unsigned")
    parts = (objectors and f"is objected to by {objectors}", unsigned and f"is open for {unsigned} to sign")
    return ", and ".join(filter(None, parts))


def blocking(plan: str, says: Iterable[Say], **details: object) -> list[Finding]:
    return [
        Finding.of(
            "seat.objection" if one.stance == "objected" else "seat.open",
            f"Plan {plan} {hindrance([one])}: it {listing(one.grounds, most=4)}.",
            elements=(plan, one.seat),
            because=(f"{one.seat} wrote: {one.why}",) if one.why else (),
            **details,
        )
        for one in says
        if one.blocks
    ]


def with_consent(report: PatchReport, says: list[Say]) -> PatchReport:
    """The patch has passed all the same, so that a plan is open is only a warning here."""
    if not report.plan or not (hindered := hindrance(says)):
        return report
    plan, kind = report.plan.id, " It weakens the design." if report.plan.weakenings else ""
    findings = worst_first([*blocking(plan, says, severity=Severity.WARNING), *report.findings])
    return replace(
        report, summary=f"Plan {plan} {hindered}. After that it needs a person.{kind}", findings=findings
    )
