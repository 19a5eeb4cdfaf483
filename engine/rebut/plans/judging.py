"""Whether a change may become a plan: what it breaks, leaves undecided, fails to fix, or weakens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rebut.plans.changes import Change
from rebut.plans.versions import Key
from rebut.plans.weakening import weakenings
from rebut.report.catalogue import catalogue
from rebut.report.findings import Finding, Missing
from rebut.report.patches import Weakening
from rebut.report.refusals import Refusal, each
from rebut.report.reports import ClaimResult
from rebut.report.verdicts import Severity, Verdict, worst
from rebut.report.wording import did_you_mean, listing

_CUT_SHORT = ("search.incomplete", "invariant.undecided")
_UNSETTLED = {"invariant.undecided": Verdict.INCONCLUSIVE, "invariant.vacuous": Verdict.VACUOUS}


class Judgement:
    """`findings` are what the change answers for. Some are `new`, and some are `blocking`, with a verdict."""

    def __init__(self, change: Change, fixes: Sequence[str], justifications: Mapping[str, str]) -> None:
        self.change = change
        self.findings: dict[Key, Finding] = {}
        self.blocking: dict[Key, Verdict] = {}
        self.new: set[Key] = set()
        self.old_failures: dict[Key, Finding] = {}
        self.weakenings: list[Weakening] = []
        self.fixes = each(self._meant_by, fixes)
        self._sort_findings()
        self._weigh_weakenings(justifications)
        self._require_decisions()
        self._require_fixes()

    @property
    def verdict(self) -> Verdict:
        return worst([Verdict.PASS, *self.blocking.values()])

    @property
    def claims(self) -> tuple[ClaimResult, ...]:
        after = self.change.after.claims.items()
        return tuple(
            replace(one, witness=None) for name, one in after if name in self.fixes or self._moved(name)
        )

    def _moved(self, claim: str) -> bool:
        before = self.change.before.claims.get(claim)
        return not before or before.verdict is not self.change.after.claims[claim].verdict

    def _meant_by(self, name: str) -> str:
        """The element of the claim, or the id of the invariant, that an item of `fixes` names."""
        change = self.change
        renamed = ".".join(change.renames.get(part, part) for part in name.split("."))
        warnings = (pair for pair in catalogue().items() if pair[1].severity is not Severity.NOTE)
        built_in = {code: entry.invariant for code, entry in warnings if code.startswith("machine.")}
        known = dict.fromkeys(built_in.values())
        for version in (change.after, change.before):
            known |= dict.fromkeys([*version.claims, *(rule.id for rule in version.checked.rulebook.rules)])
            found = [one for one in known if f".{one}".endswith(f".{built_in.get(name, renamed)}")]
            if len(found) == 1:
                return found[0]
            if found:
                message = f"`{name}` in `fixes` is ambiguous."
                raise Refusal.of("input.argument", message, fix=f"Write {listing(found, 'or')}.")
        message = f"`{name}` in `fixes` is no claim or invariant of this design."
        raise Refusal.of("input.argument", message, fix=did_you_mean(name, (x.split(".")[-1] for x in known)))

    def _add(self, key: Key, finding: Finding, verdict: Verdict | None = None) -> None:
        self.findings[key] = finding
        if finding.severity is Severity.ERROR:
            self.blocking[key] = Verdict.FAIL
        elif verdict:
            self.blocking[key] = verdict

    def _sort_findings(self) -> None:
        change, after = self.change, self.change.after
        about_machines = any(name.startswith("MACHINE-") for name in self.fixes)
        surveyed = after.checked.machines.names if about_machines else change.touched
        now, before = after.findings(surveyed), change.before.findings(surveyed)
        old = {change.carried(key): finding.severity for key, finding in before.items()}
        self.new.update(key for key, finding in now.items() if old.get(key) is not finding.severity)
        for key, finding in now.items():
            subject = after.element_of(finding.invariant)
            claim = after.claims.get(subject)
            if subject in self.fixes and not (claim and claim.verdict.holds):
                self._add(key, finding, Verdict.FAIL)
            elif finding.code in _CUT_SHORT and set(finding.elements) <= set(change.touched):
                self._add(key, finding, Verdict.INCONCLUSIVE)
            elif key in self.new and finding.code in _UNSETTLED and finding.elements:
                self._add(key, finding, _UNSETTLED[finding.code])  # whatever the rule's other bindings gave
            elif key in self.new:
                self._add(key, finding, claim.verdict if claim and self._is_left_open(subject) else None)
            elif finding.severity is Severity.ERROR:
                self.old_failures[key] = finding

    def _weigh_weakenings(self, justifications: Mapping[str, str]) -> None:
        for finding in weakenings(self.change):
            element = finding.elements[0]
            reasons = (why for name, why in justifications.items() if f".{element}".endswith(f".{name}"))
            reason = justifications.get(element) or next(reasons, "")
            self.weakenings.append(Weakening(element=element, message=finding.message, justification=reason))
            if not reason:
                self._add((finding.code, element), finding)
                self.new.add((finding.code, element))
                if finding.missing[0].ops:  # its remedy may well remove other findings, so it leads
                    self.findings = {(finding.code, element): finding} | self.findings

    def _is_left_open(self, name: str) -> bool:
        claim = self.change.after.claims[name]
        if claim.verdict.holds or claim.verdict is Verdict.FAIL or claim.unchecked or not self._moved(name):
            return False
        # What a person is asked to give up is not also undecided. A search that was cut short still is.
        return claim.verdict is Verdict.INCONCLUSIVE or name not in self.change.before.claims

    def _require_decisions(self) -> None:
        after = self.change.after
        explained = {after.element_of(self.findings[key].invariant) for key in self.blocking}
        if any(
            verdict is Verdict.FAIL and key[0] != "patch.weakens" for key, verdict in self.blocking.items()
        ):
            return  # an error leaves other claims undecided, and is all that needs saying
        for name, claim in after.claims.items():
            if self._is_left_open(name) and name not in explained:
                self._undecided(name, f"{claim.id} is {claim.verdict} after this change.", claim.verdict)
        told = {self.findings[key].elements for key in self.blocking if key[0] == "search.incomplete"}
        for message, machine in self._unseen():
            if (machine,) not in told:
                self._undecided(machine, message, Verdict.INCONCLUSIVE)

    def _unseen(self) -> Iterator[tuple[str, str]]:
        after = self.change.after
        for name in self.change.touched:
            if name in after.checked.machines.names and after.survey(name).is_undecided:
                yield f"The search of {name} was cut short, so what the change does to it is not known.", name
        if after.limits.out_of_time:
            yield "Time ran out before the two designs had been compared.", ""

    def _undecided(self, element: str, message: str, verdict: Verdict) -> None:
        missing = (Missing("Make the design smaller or more definite, or raise `max_states` or `timeout`."),)
        elements = (element,) if element else ()
        finding = Finding.of("patch.undecided", message, elements=elements, missing=missing)
        self._add((finding.code, element), finding, verdict)

    def _require_fixes(self) -> None:
        """One that is gone has been reported as a weakening, and one that failed has its own error."""
        after = self.change.after
        for name in self.fixes:
            own = [one for one in self.findings.values() if after.element_of(one.invariant) == name]
            claim = after.claims.get(name)
            is_unmet = not claim.verdict.holds if claim else bool(own)
            if is_unmet and all(one.severity is not Severity.ERROR for one in own):
                standing = f"is {claim.unchecked or claim.verdict}" if claim else "is still broken"
                message = f"{claim.id if claim else name} is in `fixes`, but {standing}."
                self._add(("patch.unfixed", name), Finding.of("patch.unfixed", message, elements=(name,)))
