"""Two saved reports, compared. Silence is not a repair: `mended` needs a second run that looked."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rebut.report.differences import DiffReport, Mention
from rebut.report.findings import Finding
from rebut.report.identities import Identity, identity
from rebut.report.refusals import Refusal, each
from rebut.report.reports import ClaimResult, Report
from rebut.report.verdicts import Severity, Verdict
from rebut.report.wording import listing

# Each of these is one finding for many faults, which are mended one by one.
_LISTS = ("machine.unreachable_state", "machine.dead_transition")
# Each of these says that something was not seen, so that other findings may hide behind it.
_BLIND_SPOTS = (
    "search.incomplete",
    "machine.range",
    "machine.guard_undetermined",
    "invariant.undecided",
    "patch.undecided",
    "conform.cut_short",
    "conform.doubtful",
    "conform.unknown_name",
)
# A report does not name its tool, but these fields give away one that looks for other things.
_TELLTALES = ("counts", "steps", "runs", "focus")
_ANOTHER_QUESTION = "the second report answers another question"
_DECIDED = ("claim.refuted", "claim.not_covered", "claim.vacuous")
_OF_REACH = ("machine.deadlock", "machine.trap", "machine.livelock", "machine.choice", *_LISTS)


@dataclass(frozen=True)
class Saved:
    report: Report
    data: Mapping[str, Any]

    @property
    def question(self) -> tuple[object, ...]:
        has = (name in self.data for name in _TELLTALES)
        return *has, self.data.get("focus"), self.data.get("closed_world"), self.data.get("complete")

    @property
    def traces(self) -> set[str]:
        records = self.data.get("records")
        listed = records if isinstance(records, list) else ()
        return {str(record.get("scenario_id")) for record in listed if isinstance(record, dict)}

    def claim(self, id_: str) -> ClaimResult | None:
        return next((claim for claim in self.report.claims if claim.id == id_), None)


def compare(first: object, second: object) -> DiffReport:
    before, after = each(lambda pair: _read(*pair), [(first, "first"), (second, "second")])
    earlier: dict[Identity, list[Finding]] = {}
    for finding in _faults(before.report):
        earlier.setdefault(identity(finding), []).append(finding)
    new, unchanged = [], []
    for finding, twin in _paired(earlier, list(_faults(after.report))):
        if twin and not _is_worse(finding, twin):
            unchanged.append(_mention(finding))
        else:
            new.append(_mention(finding, f"it was only a {twin.severity}" if twin else ""))
    absent = [(one, _doubt(one, before, after)) for group in earlier.values() for one in group]
    report = DiffReport(
        verdict=Verdict.PASS,
        summary="",
        digest=after.report.digest,
        new=tuple(new),
        unconfirmed=tuple(_mention(one, doubt) for one, doubt in absent if doubt),
        mended=tuple(_mention(one, _grounds(one, after)) for one, doubt in absent if not doubt),
        unchanged=tuple(unchanged),
    )
    return _concluded(report, before, after)


def _read(given: object, which: str) -> Saved:
    data = given.to_json() if isinstance(given, Report) else given
    fix = "Save one with `rebut check --json > FILE`."
    if not isinstance(data, Mapping) or data.get("schema") != Report.schema:
        raise Refusal.of("input.format", f"The {which} is not a report of schema {Report.schema}.", fix=fix)
    if "page" in data or data.keys() & {"new", "unconfirmed", "mended", "unchanged"}:
        what = "only one page of a report" if "page" in data else "itself a comparison"
        raise Refusal.of("input.format", f"The {which} is {what}.", fix=fix)
    try:
        return Saved(TypeAdapter(Report).validate_python(data), data)
    except ValidationError as error:
        fault = error.errors()[0]
        message = f"The {which} report is damaged at `/{'/'.join(map(str, fault['loc']))}`: {fault['msg']}."
        raise Refusal.of("input.format", message, fix=fix) from None


def _faults(report: Report) -> Iterator[Finding]:
    for finding in report.findings:
        if finding.code in _LISTS and finding.elements:
            yield from (replace(finding, elements=(element,)) for element in finding.elements)
        else:
            yield finding


def _paired(
    earlier: dict[Identity, list[Finding]], later: list[Finding]
) -> list[tuple[Finding, Finding | None]]:
    """Takes each one's twin out of `earlier`. Among several of one identity, the same words go together."""
    twins: dict[int, Finding] = {}
    for same_words in (True, False):
        for number, finding in enumerate(later):
            group = [] if number in twins else earlier.get(identity(finding), [])
            if twin := next((x for x in group if x.message == finding.message or not same_words), None):
                group.remove(twin)
                twins[number] = twin
    return [(finding, twins.get(number)) for number, finding in enumerate(later)]


def _is_worse(finding: Finding, twin: Finding) -> bool:
    return list(Severity).index(finding.severity) < list(Severity).index(twin.severity)


def _doubt(finding: Finding, before: Saved, after: Saved) -> str:
    """Why the absence of a finding proves nothing, if it does not."""
    if after.report.verdict is Verdict.REFUSED:
        return "the second run was refused"
    if any(one.code.startswith("run.") for one in after.report.findings):
        return "the second run did not finish"
    if before.report.verdict is Verdict.REFUSED or finding.code.startswith("run."):
        return ""
    if before.question != after.question or (finding.code in _OF_REACH and after.report.claims):
        return _ANOTHER_QUESTION
    if before.claim(finding.invariant):
        cannot_differ = finding.code in _DECIDED and before.report.digest == after.report.digest
        return _doubt_of_claim(finding, after) or (_ANOTHER_QUESTION if cannot_differ else "")
    if gone := sorted(before.traces - after.traces):
        return f"the second corpus lacks {listing(gone, most=3)}"
    return _doubt_of_search(finding, before, after)


def _doubt_of_claim(finding: Finding, after: Saved) -> str:
    claim = after.claim(finding.invariant)
    if claim is None or claim.unchecked:
        return f"the second run did not check {finding.invariant}"
    undecided = any(one.code in _BLIND_SPOTS and one.invariant == claim.id for one in after.report.findings)
    fails_elsewhere = (
        claim.verdict is Verdict.FAIL and not finding.code.startswith("claim.") and not undecided
    )
    return "" if claim.verdict.holds or fails_elsewhere else f"the verdict on {claim.id} is {claim.verdict}"


def _doubt_of_search(finding: Finding, before: Saved, after: Saved) -> str:
    """For a finding that no claim stands behind: was all that it could hide in searched?"""
    names = [machine.name for machine in before.report.machines]
    own = [name for name in names if _is_in(finding, name)]
    searched = {machine.name: machine for machine in after.report.machines}
    for earlier in (machine for machine in before.report.machines if machine.name in own):
        if not (later := searched.get(earlier.name)) or not later.exhaustive:
            return f"the second run did not search all of {earlier.name}"
        if later.bounds and later.bounds != earlier.bounds:
            return f"the second run searched {later.name} only with {listing(later.bounds)}"
    for other in after.report.findings:
        is_near = not own or any(_is_in(other, name) for name in own)
        if other.code in _BLIND_SPOTS and is_near:
            return f"it may hide behind {other.code}"
    if not own and after.report.verdict is Verdict.INCONCLUSIVE:
        return "the second run is inconclusive"
    return _ANOTHER_QUESTION if before.report.claims and not after.report.claims else ""


def _is_in(finding: Finding, machine: str) -> bool:
    return any(f"{element}.".startswith(f"{machine}.") for element in finding.elements)


def _grounds(finding: Finding, after: Saved) -> str:
    claim = after.claim(finding.invariant)
    return f"assumes {listing(claim.assumes)}" if claim and claim.assumes else ""


def _mention(finding: Finding, why: str = "") -> Mention:
    same = ("code", "severity", "invariant", "elements", "message", "location")
    return Mention(**{name: getattr(finding, name) for name in same}, why=why)


def _concluded(report: DiffReport, before: Saved, after: Saved) -> DiffReport:
    """An old failure does not fail the comparison, but it must not hide a claim that is newly undecided."""
    later = after.report.verdict
    slipped = [
        claim.id
        for claim in after.report.claims
        if not (claim.verdict.holds or claim.verdict is Verdict.FAIL or claim.unchecked == "prose")
        and claim.verdict is not getattr(before.claim(claim.id), "verdict", None)
    ]
    if later is not Verdict.REFUSED and any(one.severity is Severity.ERROR for one in report.new):
        verdict = Verdict.FAIL
    elif report.unconfirmed or slipped or not (later.holds or later is Verdict.FAIL):
        verdict = Verdict.INCONCLUSIVE
    else:
        verdict = Verdict.PASS
    counts = listing(f"{len(group):,} {name}" for name, group in report.groups.items()) or "No findings"
    unsettled = f" Newly unsettled: {listing(slipped)}." if slipped else ""
    summary = f"{counts}.{unsettled} The second report's own verdict is {later}."
    return replace(report, verdict=verdict, summary=summary)
