"""A report as SARIF 2.1.0. To a viewer no error means clean, so only a run that holds has none."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from rebut import __version__
from rebut.render.phrases import assignments, cause, extent, postscript
from rebut.render.pictures.runs import run_of
from rebut.render.subjects import Place, Subject
from rebut.report.catalogue import catalogue
from rebut.report.conformance import ConformReport
from rebut.report.findings import Finding
from rebut.report.identities import Identity, identity
from rebut.report.reports import Report, has_errors, to_json
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Model, Structural, Trace, TraceStep

Json = dict[str, Any]

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
MOST_STEPS = 1000  # what GitHub keeps of one result

_UNDECIDED = (Verdict.REFUSED, Verdict.INCONCLUSIVE)


def as_sarif(report: Report, subject: Subject) -> str:
    findings = [*_verdict(report), *report.findings]
    codes = sorted({finding.code for finding in findings})
    results = [
        {"ruleIndex": codes.index(finding.code), **_result(finding, subject), "partialFingerprints": mark}
        for finding, mark in zip(findings, _fingerprints(findings), strict=True)
    ]
    scope = report.evidence_scope if isinstance(report, ConformReport) else ""
    facts = {"verdict": report.verdict, "summary": report.summary, "digest": report.digest}
    why = {claim.id: to_json(claim.why) for claim in report.claims if claim.why}
    run = {
        "tool": {"driver": {"name": "Rebut", "version": __version__, "rules": list(map(_rule, codes))}},
        "invocations": [_invocation(report)],
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": _filled(facts | {"evidence_scope": scope, "why": why}),
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _verdict(report: Report) -> Iterator[Finding]:
    if not report.verdict.holds and not has_errors(report.findings):
        yield Finding.of("run.no_pass", f"The verdict is {report.verdict}, not a pass. {report.summary}")


def _invocation(report: Report) -> Json:
    """A run that failed to finish closes none of the alerts that it had no chance to repeat."""
    undecided = [claim.id for claim in report.claims if claim.verdict in _UNDECIDED and not claim.unchecked]
    notes = [
        *([report.summary] if report.verdict in _UNDECIDED else []),
        *(f"{claim} is undecided." for claim in undecided),
        *(extent(machine) for machine in report.machines if not machine.exhaustive),
    ]
    level = "error" if report.verdict in _UNDECIDED else "warning"
    return {
        "executionSuccessful": report.verdict not in _UNDECIDED,
        "exitCode": report.exit_code,
        "toolExecutionNotifications": [{"level": level, "message": _message(note)} for note in notes],
    }


def _rule(code: str) -> Json:
    meaning = catalogue()[code].meaning if code in catalogue() else "An invariant of the design is broken."
    return {
        "id": code,
        "shortDescription": _message(code),
        "fullDescription": _message(" ".join(meaning.split())),
        "help": _message(f"`rebut guide {code}` explains this."),
    }


def _fingerprints(findings: list[Finding]) -> Iterator[Json]:
    seen = Counter[Identity]()
    for key in map(identity, findings):
        seen[key] += 1
        yield {"rebutIdentity/v1": f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}:{seen[key]}"}


def _result(finding: Finding, subject: Subject) -> Json:
    place = Place.of(finding.location)
    model = finding.witness.values if isinstance(finding.witness, Model) else {}
    lines = [
        finding.message,
        *([f"At {finding.location}."] if finding.location and not subject.holds(place.file) else []),
        *([f"With {assignments(model)}."] if model else []),
        *(f"Because {reason}." for reason in finding.because),
        *filter(None, [finding.fix]),
        *(f"Missing{' (weakens the design)' * bool(x.weakens)}: {x.requirement}" for x in finding.missing),
    ]
    logical = [{"fullyQualifiedName": element} for element in dict.fromkeys(finding.elements)]
    return _filled(
        {
            "ruleId": finding.code,
            "level": finding.severity,
            "message": _message("\n".join(lines)),
            "locations": [_location(place, subject) | _filled({"logicalLocations": logical})],
            "codeFlows": _flows(finding, subject),
            "properties": _filled(
                {"invariant": finding.invariant, "model": model, "missing": to_json(finding.missing)}
            ),
        }
    )


def _location(place: Place, subject: Subject) -> Json:
    """GitHub refuses a result that is in no file."""
    place = place if subject.holds(place.file) else Place(subject.first_file)
    region = _filled({"startLine": place.line or 1, "startColumn": place.column})
    artifact = {"uri": quote(place.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _flows(finding: Finding, subject: Subject) -> list[Json]:
    stops = [
        {"location": _location(place, subject) | {"message": _message(text)}}
        for place, text in list(_stops(finding, subject))[-MOST_STEPS:]
    ]
    return [{"threadFlows": [{"locations": stops}]}] if stops else []


def _stops(finding: Finding, subject: Subject) -> Iterator[tuple[Place, str]]:
    """A stop that has no line of its own is put at the finding's."""
    witness, here = finding.witness, replace(Place.of(finding.location), column=0)
    if isinstance(witness, Structural):
        known = subject.design.graph.by_id if subject.design else {}
        for id_ in witness.path:
            yield subject.place_of(known[id_].span) if id_ in known else here, id_
    elif isinstance(witness, Trace):
        run = run_of(witness, subject, finding.invariant, finding.elements)
        if witness.initial:
            yield here, f"at the start, {assignments(witness.initial.values)}"
        for number, step in enumerate(witness.steps):
            taken = run.frames[number].taken if run else ()
            yield subject.place_of(taken[0][1].span) if taken else here, _told(step)
        if again := postscript(witness):
            yield here, again


def _told(step: TraceStep) -> str:
    state = step.state and f"now in {', '.join(step.state)}"
    return "; ".join(
        map(str, filter(None, (step.step, cause(step), state, assignments(step.changed), step.error)))
    )


def _message(text: str) -> Json:
    """Braces would be placeholders, and `[words](target)` a link."""
    doubled = text.replace("{", "{{").replace("}", "}}")
    if "](" in text:
        doubled = doubled.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return {"text": doubled}


def _filled(data: Json) -> Json:
    return {name: value for name, value in data.items() if value}
