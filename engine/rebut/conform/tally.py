"""The records of a corpus, and its divergences grouped by cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

from rebut.conform.data import spelled
from rebut.conform.hearing import Progress
from rebut.conform.rulings import Ruling
from rebut.conform.traces import Sighting
from rebut.model.marks import call_name, qualified
from rebut.report.conformance import Record, TraceVerdict
from rebut.report.findings import Finding, Missing
from rebut.report.verdicts import Severity
from rebut.report.witnesses import Trace, TraceStep
from rebut.report.wording import counted, listing


@dataclass
class _Cause:
    """`length` is how many steps of the example show it."""

    example: str
    line: int
    length: int
    ruling: Ruling
    reason: str
    steps: Sequence[Sighting] | None
    count: int = 1


class Tally:
    def __init__(self, file: str, evaluated: Sequence[str], closed_world: bool) -> None:
        """`evaluated` names the claims that every trace is held to."""
        self._file, self._evaluated, self._closed_world = file, tuple(sorted(evaluated)), closed_world
        self._records: list[Record] = []
        self._causes: dict[tuple[str, str, str], _Cause] = {}

    def add(self, name: str, line: int, progress: Progress, steps: Sequence[Sighting] | None = None) -> None:
        ruling = progress.ruling
        assert ruling
        reason = self.record(name, ruling, progress.step, progress.matched)
        if ruling.verdict is not TraceVerdict.PERMITTED:
            self.note(
                name, line, progress.length if progress.step is None else progress.step, ruling, reason, steps
            )

    def record(self, name: str, ruling: Ruling, step: int | None = None, matched: int | None = None) -> str:
        """Returns the reason as it is worded there."""
        reason, claims = _worded(ruling, step, self._evaluated)
        self._records.append(
            Record(
                scenario_id=name,
                verdict=ruling.verdict,
                reason=reason,
                evaluated_claim_ids=claims,
                closed_world=self._closed_world,
                matched_prefix=matched,
                false_guard=ruling.guard,
                possible=ruling.possible,
            )
        )
        return reason

    def note(
        self, name: str, line: int, length: int, ruling: Ruling, reason: str, steps: Sequence[Sighting] | None
    ) -> None:
        """Counts a trace towards a cause."""
        self._count(_Cause(name, line, length, ruling, reason, steps))

    def absorb(self, other: "Tally") -> None:
        self._records += other._records
        for cause in other._causes.values():
            self._count(cause)

    def _count(self, cause: _Cause) -> None:
        key = cause.ruling.verdict, cause.ruling.code, cause.ruling.subject
        if known := self._causes.get(key):
            count = known.count + cause.count
            cause = min(known, cause, key=attrgetter("length", "example"))
            cause.count = count
        self._causes[key] = cause

    def examples_without_steps(self) -> set[str]:
        return {cause.example for cause in self._causes.values() if cause.steps is None}

    def supply(self, example: str, steps: Sequence[Sighting]) -> None:
        for cause in self._causes.values():
            if cause.example == example:
                cause.steps = steps

    def records(self) -> tuple[Record, ...]:
        return tuple(sorted(self._records, key=attrgetter("scenario_id")))

    def counts(self) -> dict[str, int]:
        found = Counter(record.verdict for record in self._records)
        return {verdict.value: found[verdict] for verdict in TraceVerdict}

    def findings(self) -> Iterator[Finding]:
        """The worst first, and among those the commonest."""
        order = list(TraceVerdict)
        ranked = sorted(
            self._causes.items(), key=lambda one: (order.index(one[1].ruling.verdict), -one[1].count, one[0])
        )
        return (self._finding(cause) for _, cause in ranked)

    def _finding(self, cause: _Cause) -> Finding:
        ruling, place = cause.ruling, f"{self._file}:{cause.line}"
        traces = counted(cause.count, f"{ruling.verdict} trace") + ("," if cause.count == 1 else ", such as")
        named = ruling.code in ("conform.claim_broken", "conform.external", "conform.prose")
        steps = tuple(map(_told, (cause.steps or ())[: cause.length]))
        return Finding.of(
            ruling.code,
            f"{traces} `{cause.example}` ({place}). {cause.reason}",
            severity=Severity.ERROR if ruling.verdict.fails else Severity.WARNING,
            **({"invariant": ruling.claims[0]} if named else {}),
            elements=ruling.elements,
            location=ruling.location,
            because=(f"possible instead: {listing(ruling.possible, 'or')}",) if ruling.possible else (),
            witness=Trace(steps=steps) if steps else None,
            missing=(Missing(ruling.fix),) if ruling.fix else (),
        )


@lru_cache(10_000)
def _worded(ruling: Ruling, step: int | None, evaluated: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    place = "" if step is None else f"Step {step}: " if step else "Setup: "
    return place + ruling.reason, tuple(sorted({*evaluated, *ruling.claims}))


def _told(step: Sighting) -> TraceStep:
    args = (
        step.args.values()
        if isinstance(step.args, dict)
        else step.args
        if isinstance(step.args, list)
        else ()
    )
    name = call_name(qualified(step.instance, step.action), tuple(map(spelled, args)))
    return TraceStep(step=name or "(observed)", changed=step.observations)
