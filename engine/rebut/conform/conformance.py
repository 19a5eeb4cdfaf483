"""`conform`: did the real system do what the design says?"""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from math import gcd
from typing import NamedTuple

from rebut import __version__
from rebut.collector import collector_paused
from rebut.conform.corpus import Corpus, Shard
from rebut.conform.exercise import unexercised
from rebut.conform.hearing import Hearing
from rebut.conform.judging import Judge, ended
from rebut.conform.logs import otlp
from rebut.conform.logs.formats import recognise
from rebut.conform.logs.source import Source
from rebut.conform.spans import Topology, judge_spans
from rebut.conform.stepping import Stepper
from rebut.conform.tally import Tally
from rebut.conform.translation import Translator, ignores, mapping_for
from rebut.explore.crew import spread
from rebut.explore.limits import Limits
from rebut.lang.machines import Machine, Machines, check_machines
from rebut.model import terms as t
from rebut.model.design import Design
from rebut.model.mappings import Mapping
from rebut.model.marks import Fired
from rebut.report.conformance import EVIDENCE_SCOPE, ConformReport, TraceVerdict
from rebut.report.findings import Finding, worst_first
from rebut.report.manifest import Assurance, Level, Manifest
from rebut.report.refusals import Refusal
from rebut.report.reports import has_errors
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted

MOST_UNREAD = 20
LOG_RESOLUTION = 1000  # milliseconds: real timers are never exact


@dataclass(frozen=True)
class Terms:
    """What the traces are held to, beside the design."""

    closed_world: bool = False
    complete: bool = False
    least_share: Fraction | None = None


def least_share(given: str | float | None) -> Fraction | None:
    """`90%` or `0.9`."""
    if given is None:
        return None
    parts = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,20})?) ?(%?)", str(given).strip())
    if not parts or (share := Fraction(parts[1]) / (100 if parts[2] else 1)) > 1:
        message = f"`min_permitted` is a share such as 90% or 0.9, not `{given}`."
        raise Refusal.of("input.argument", message)
    return share


def conform_machine(
    design: Design, machines: Machines, name: str | None, source: Source, terms: Terms, limits: Limits
) -> ConformReport:
    machine = machines.one(name)
    if terms.complete and ended(machine.chart) == t.FALSE:
        message = f"`complete` needs a way to end, and {machine.name} has none."
        fix = "Declare a final state or `final when`, or give the net a final marking."
        raise Refusal.of("input.argument", message, machine.chart.span, fix)
    count = limits.crew.size if limits.crew else 1
    opened = source.copies() if count > 1 else lambda: source
    judge = partial(
        _judge_shard, design, machine, mapping_for(design, machine.name, machines.names), opened, terms
    )
    whole, *others = spread(judge, [Shard(number, count) for number in range(count)], limits)
    for other in others:
        whole.tally.absorb(other.tally)
        whole.fired.update(other.fired)
    report = reported(design, source, whole.tally, terms, [machine.name, *whole.claims])
    return replace(report, unexercised=unexercised(machine.chart, whole.fired), unread_fields=whole.unread)


class _Judged(NamedTuple):
    tally: Tally
    fired: set[Fired]
    claims: list[str]
    unread: tuple[str, ...]


@collector_paused()
def _judge_shard(
    design: Design,
    machine: Machine,
    mapping: Mapping,
    opened: Callable[[], Source],
    terms: Terms,
    shard: Shard,
    limits: Limits,
) -> _Judged:
    def judge_at(tick: int) -> Judge:
        stepper = Stepper(check_machines(design, tick).one(machine.name) if tick else machine, limits)
        return Judge(
            stepper, closed_world=terms.closed_world, complete=terms.complete, hides_steps=_hides(machine)
        )

    source = opened()
    format_ = recognise(source, mapping)
    usual = 1 if format_ == "scenarios" else gcd(LOG_RESOLUTION, machine.chart.tick)
    hearing = Hearing(judge_at, mapping.resolution or usual)
    claims = list(dict.fromkeys(monitor.claim.id for monitor in hearing.judge.stepper.monitors))
    tally = Tally(source.name, claims, terms.closed_world)
    translator = Translator(mapping, hearing.judge.names)
    Corpus(source, translator, hearing, tally, shard).judge(format_)
    unread = tuple(sorted(field for field in translator.unread if not ignores(mapping, field))[:MOST_UNREAD])
    return _Judged(tally, hearing.fired, claims, unread)


def conform_graph(
    design: Design, topology: Topology, mapping: Mapping, source: Source, terms: Terms
) -> ConformReport:
    if terms.complete:
        raise Refusal.of(
            "input.argument", "`complete` is for a machine, and spans are held against the graph."
        )
    tally = Tally(source.name, (), terms.closed_world)
    unseen = judge_spans(otlp.rows(source), topology, mapping, tally, terms.closed_world)
    source.errors.raise_if_any()
    return replace(reported(design, source, tally, terms, ["graph"]), unexercised=unseen)


def _hides(machine: Machine) -> bool:
    """A net without labels has own steps alone, and a log of it names them all."""
    return bool(machine.chart.stimuli) or not machine.chart.span.file.lower().endswith(".pnml")


@collector_paused()
def reported(
    design: Design, source: Source, tally: Tally, terms: Terms, tested: Sequence[str]
) -> ConformReport:
    counts, causes = tally.counts(), tuple(tally.findings())
    total, permitted = sum(counts.values()), counts[TraceVerdict.PERMITTED]
    findings = worst_first([*causes, *_on_the_whole(permitted, total, terms.least_share)])
    cut_short = any(finding.code == "conform.cut_short" for finding in findings)
    verdict = Verdict.FAIL if has_errors(findings) else Verdict.INCONCLUSIVE if cut_short else Verdict.PASS
    level = Level.PROPERTY_TESTED if verdict is Verdict.PASS and permitted else Level.UNVERIFIED
    bounds = (f"{permitted:,} of {counted(total, 'trace')} permitted",)
    return ConformReport(
        verdict=verdict,
        summary=_summary(counts, len(causes)),
        digest=design.digest,
        findings=findings,
        report_schema_version=1,
        closed_world=terms.closed_world,
        complete=terms.complete or None,
        counts=counts,
        evidence_scope=EVIDENCE_SCOPE,
        scope_sha256=hashlib.sha256(f"{design.digest} {source.sha256}".encode()).hexdigest(),
        manifest=Manifest(
            digest=design.digest,
            claims=tuple(Assurance(id=one, level=level, bounds=bounds) for one in tested),
            trusted_base=(f"Rebut {__version__}", "that the log records what the system did"),
        ),
        records=tally.records(),
    )


def _on_the_whole(permitted: int, total: int, least: Fraction | None) -> Iterator[Finding]:
    if least and Fraction(permitted, total or 1) < least:
        message = f"Under {float(least * 100):g}% is permitted: {permitted:,} of {counted(total, 'trace')}."
        yield Finding.of("conform.below_minimum", message)
    if not permitted:
        message = "No trace is permitted" if total else "The corpus is empty"
        yield Finding.of("conform.nothing_permitted", f"{message}, so nothing speaks for the design.")


def _summary(counts: dict[str, int], causes: int) -> str:
    total = sum(counts.values())
    if not total:
        return "The corpus has no traces, so nothing was checked."
    others = ", ".join(f"{n:,} {verdict}" for verdict, n in counts.items() if n and verdict != "permitted")
    rest = f"; {others}, from {counted(causes, 'cause')}" if others else ""
    return f"{counts['permitted']:,} of {counted(total, 'trace')} permitted{rest}."
