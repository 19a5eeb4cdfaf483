"""A report as GitHub's Markdown, for a pull request or a job's summary. The verdict comes first."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rebut.render.phrases import (
    afterwards,
    assignments,
    cause,
    claim_notes,
    extent,
    postscript,
    quotations,
    reasons,
    unsaid_invariant,
    visible,
)
from rebut.render.pictures.mermaid import flowchart, run_diagram
from rebut.render.pictures.runs import run_of
from rebut.render.pictures.structures import structure_of
from rebut.render.subjects import Subject
from rebut.report.conformance import ConformReport
from rebut.report.differences import DiffReport
from rebut.report.findings import Finding, Missing
from rebut.report.patches import PatchReport, Plan
from rebut.report.reports import Report
from rebut.report.witnesses import Model, Structural, Trace
from rebut.report.wording import counted

MOST_FINDINGS = 25
MOST_ROWS = 100

# With `:` and `www.`, which would start an emoji or a link.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]", re.IGNORECASE)


def as_markdown(report: Report, subject: Subject) -> str:
    return "\n\n".join(filter(None, _blocks(report, subject)))


def _blocks(report: Report, subject: Subject) -> Iterator[str]:
    yield f"## Rebut: {report.verdict}"
    yield prose(report.summary)
    yield from _particulars(report)
    for finding in report.findings[:MOST_FINDINGS]:
        yield from _finding(finding, subject)
    yield _more(len(report.findings) - MOST_FINDINGS, "finding")
    for claim in report.claims:
        if isinstance(claim.witness, Trace):
            yield f"### {code(claim.id)} is {claim.verdict} by this run"
            yield from _trace(claim.witness, subject, claim.id, [one.name for one in report.machines])
    if report.claims:
        ordered = sorted(report.claims, key=lambda claim: claim.verdict.holds)
        yield "### Claims"
        rows = [(code(one.id), one.verdict, prose(claim_notes(one))) for one in ordered]
        yield table(("Claim", "Verdict", "Notes"), rows)
    for title, clauses in (reason for claim in report.claims for reason in reasons(claim)):
        yield from (f"**Why:** {prose(title)}", _bullets(map(prose, clauses)))
    yield _bullets(text(extent(machine)) for machine in report.machines)


def _particulars(report: Report) -> Iterator[str]:
    if isinstance(report, PatchReport):
        yield from _plan(report.plan) if report.plan else ()
        if report.old_failures:
            yield from ("### Already failing, and left alone", _bullets(map(prose, report.old_failures)))
    if isinstance(report, ConformReport):
        yield table(("Verdict", "Traces"), [(name, f"{count:,}") for name, count in report.counts.items()])
        yield text(report.evidence_scope)
    if isinstance(report, DiffReport):
        for name, group in report.groups.items():
            rows = [
                (x.severity, code(x.code), prose(x.message), code(x.location), text(x.why)) for x in group
            ]
            yield from (f"### {name.title()}", table(("Severity", "Code", "Finding", "Place", "Why"), rows))


def _plan(plan: Plan) -> Iterator[str]:
    for one in plan.weakenings:
        yield f"### Weakens {code(one.element)}"
        yield from (prose(one.message), f"Justification: {text(one.justification)}")
    yield from (f"### Plan {code(plan.id)}", text(plan.intent), plan.diff and _fenced(plan.diff, "diff"))
    changes = [(code(one.id), text(one.before), prose(afterwards(one))) for one in plan.manifest]
    yield table(("Manifest", "Before", "After"), changes)
    duties = [(code(one.element), prose(one.requirement)) for one in plan.obligations]
    yield table(("Element", "The code must now make this true"), duties)


def _finding(finding: Finding, subject: Subject) -> Iterator[str]:
    names = filter(None, (finding.code, unsaid_invariant(finding)))
    yield f"### {finding.severity}: {' '.join(map(code, names))}"
    yield prose(finding.message) + (f" ({code(finding.location)})" if finding.location else "")
    if isinstance(finding.witness, Trace):
        yield from _trace(finding.witness, subject, finding.invariant, finding.elements)
    elif isinstance(finding.witness, Structural):
        yield " → ".join(map(code, finding.witness.path))
        if figure := structure_of(finding, subject):
            yield _fenced("\n".join(flowchart(figure)), "mermaid")
    elif isinstance(finding.witness, Model) and finding.witness.values:
        yield f"With {code(assignments(finding.witness.values))}"
    else:
        yield ", ".join(map(code, finding.elements))
    blame = [f"Introduced by operation {finding.introduced_by}"] if finding.introduced_by else []
    fix = [f"**Fix:** {prose(finding.fix)}"] if finding.fix else []
    causes = (f"Because {prose(reason)}" for reason in finding.because)
    yield _bullets([*causes, *blame, *fix, *map(_missing, finding.missing)])


def _missing(missing: Missing) -> str:
    label = "Missing (weakens the design)" if missing.weakens else "Missing"
    ops = (f"\n  - {op.op} {code(op.target)} {code(op.text)}".rstrip() for op in missing.ops)
    return f"**{label}:** {prose(missing.requirement)}{''.join(ops)}"


def _trace(trace: Trace, subject: Subject, claim: str, elements: Sequence[str] = ()) -> Iterator[str]:
    if (run := run_of(trace, subject, claim, elements)) and (lines := run_diagram(run)):
        yield _fenced("\n".join(lines), "mermaid")
    rows = [
        (
            str(number),
            *map(code, (one.step, cause(one), ", ".join(one.state), assignments(one.changed), one.error)),
        )
        for number, one in enumerate(trace.steps, 1)
    ]
    if start := trace.initial:
        rows.insert(0, ("", "start", "", code(", ".join(start.state)), code(assignments(start.values)), ""))
    if (skipped := len(rows) - MOST_ROWS) > 0:
        yield f"After {counted(skipped, 'step')} that `--json` gives:"
    heading = ("#", "Step", "On", "State", "Changed", "Error")
    yield table(heading, rows[-MOST_ROWS:]) or "At the start, before any step."
    yield postscript(trace)


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Of cells that are already Markdown. Leaves out a column that is empty."""
    kept = [column for column in range(len(heading)) if any(row[column] for row in rows)]
    lines = (
        "| " + " | ".join(row[column].replace("|", "\\|") for column in kept) + " |"
        for row in (heading, ["---"] * len(heading), *rows[:MOST_ROWS])
    )
    return "\n".join([*lines, "", _more(len(rows) - MOST_ROWS, "row")]).rstrip() if kept else ""


def text(words: str) -> str:
    """GitHub looks for people to notify after it has read the escapes, so a word joiner follows each `@`."""
    escaped = _MARKUP.sub(lambda markup: f"&#{ord(markup[0])};", _one_line(words))
    return escaped.replace("@", "@&#8288;")


def code(words: str) -> str:
    fence = _fence(words, 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{_one_line(words)}{padding}{fence}" if words.strip() else ""


def prose(message: str) -> str:
    """A message's `quotations` become code, and the rest is only text."""
    parts = quotations(message)
    return "".join(code(part) if number % 2 else text(part) for number, part in enumerate(parts))


def _one_line(words: str) -> str:
    return re.sub(r"\s+", " ", visible(words))


def _fenced(body: str, language: str) -> str:
    fence = _fence(body, 3)
    return f"{fence}{language}\n{visible(body).rstrip()}\n{fence}"


def _fence(body: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", body))])


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _more(count: int, noun: str) -> str:
    return f"`--json` gives {counted(count, f'more {noun}')}." if count > 0 else ""
