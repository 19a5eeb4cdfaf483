"""The words that every view uses for the same part of a report."""

import re
from typing import Any

from rebut.model.types import show_data
from rebut.report.catalogue import catalogue
from rebut.report.findings import Finding
from rebut.report.patches import ManifestChange
from rebut.report.reports import ClaimResult, MachineResult, Why
from rebut.report.witnesses import Trace, TraceStep
from rebut.report.wording import counted, listing

# Control characters but the line end, those that reorder or break a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """With whatever could hide or move other text spelled out."""
    spaced = text.replace("\r\n", "\n").replace("\t", "    ")
    return _UNSAFE.sub(lambda unsafe: ascii(unsafe[0])[1:-1], spaced)


def quotations(message: str) -> list[str]:
    """A message in parts, of which every second one stood in `backticks`."""
    return re.split(r"`([^`]+)`(?!`)", message)


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {show_data(value)}" for name, value in values.items())


def unsaid_invariant(finding: Finding) -> str:
    """Its invariant, unless the code or the message says as much, or it is a question with no name."""
    built_in = catalogue().get(finding.code)
    is_implied = built_in is not None and built_in.invariant == finding.invariant
    is_asked = finding.code.startswith("claim.") and finding.message.startswith("`")
    is_said = re.match(rf"{re.escape(finding.invariant)}(?![\w-])", finding.message)
    return "" if is_implied or is_asked or is_said else finding.invariant


def causes(step: TraceStep) -> list[tuple[str, str]]:
    """What set a step off, each with its kind."""
    said = [
        ("event", step.event),
        ("fault", step.fault and f"fault {step.fault}"),
        ("time", step.elapsed and f"after {step.elapsed}"),
        *(("unknown", f"unknown: {condition}") for condition in step.unknown),
    ]
    return [(kind, text) for kind, text in said if text]


def cause(step: TraceStep) -> str:
    return ", ".join(text for _, text in causes(step))


def numbered(steps: list[str]) -> str:
    return f"step{'s' * (len(steps) > 1)} {listing(steps, most=4)}" if steps else ""


def postscript(trace: Trace) -> str:
    return "; ".join(
        filter(None, (repetition(trace), "there may be a shorter run" * (trace.shortest is False)))
    )


def repetition(trace: Trace) -> str:
    if trace.loop_from is None or trace.loop_from >= len(trace.steps):
        return ""
    return f"and again from step {trace.loop_from + 1}, for ever"


def claim_notes(claim: ClaimResult) -> str:
    cut_sets = " or ".join(f"{{{', '.join(faults)}}}" for faults in claim.cut_sets)
    order = "" if claim.cut_set_order is None else f" (sought up to {counted(claim.cut_set_order, 'fault')})"
    notes = (
        claim.modality,
        claim.value,
        claim.unchecked and f"{claim.unchecked}, not checked",
        claim.known and f"known: {claim.known}",
        cut_sets and f"needs {cut_sets}{order}",
        claim.inductive_invariant and not claim.why and f"invariant: {claim.inductive_invariant}",
        claim.assumes and f"assumes {', '.join(claim.assumes)}",
        claim.left_out and f"cannot depend on {', '.join(claim.left_out)}",
    )
    return "; ".join(str(note) for note in notes if note)


def reasons(claim: ClaimResult) -> list[tuple[str, tuple[str, ...]]]:
    """For each of its proofs a title, and the clauses that suffice."""
    return [(f"{why.goal or f'{claim.id} holds'}, {_sufficiency(why)}", why.clauses) for why in claim.why]


def _sufficiency(why: Why) -> str:
    if not why.clauses:
        return "by the types alone"
    return (
        "by these clauses, each of which is needed" if why.minimal else "by these clauses, which are enough"
    )


def afterwards(change: ManifestChange) -> str:
    return f"stale, as {change.stale}; now {change.after or 'gone'}" if change.stale else change.after


def extent(machine: MachineResult) -> str:
    seen = "exhaustive" if machine.exhaustive else f"not exhaustive: {machine.stopped}".removesuffix(": ")
    counts = (counted(machine.states, "state"), counted(machine.transitions, "transition"))
    reduced = [f"up to symmetry in {listing(machine.symmetry)}"] if machine.symmetry else []
    reduced += [f"leaving out {', '.join(machine.left_out)}"] if machine.left_out else []
    reduced += ["counted symbolically"] if machine.engine else []
    line = f"{machine.name}: {', '.join((*counts, *reduced, seen, *machine.bounds))}"
    return ". Not reduced: ".join([line, " ".join(machine.not_reduced)]) if machine.not_reduced else line
