"""Judges every case of a log against a machine."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from rebut.conform.hearing import Hearing, Progress
from rebut.conform.logs import itf, otlp, scenarios, tables
from rebut.conform.logs.formats import Format
from rebut.conform.logs.rows import Event, RowReader, Rows, assembled
from rebut.conform.logs.source import Malformed, Source
from rebut.conform.tally import Tally
from rebut.conform.traces import Case
from rebut.conform.translation import Translator

MOST_HELD = 500_000  # events of cases that must be seen whole, in one pass over the log


@dataclass(slots=True)
class _OpenCase:
    """`progress` is dropped when the case turns out to need all its events at once."""

    line: int
    progress: Progress | None
    events: int = 0
    latest: int | None = None


@dataclass(frozen=True)
class Shard:
    """The cases that one of `count` judges takes. Each reads the whole log, so all find the same errors."""

    number: int
    count: int

    def __contains__(self, case: str) -> bool:
        return self.count == 1 or zlib.crc32(case.encode(errors="replace")) % self.count == self.number


class Corpus:
    def __init__(
        self, source: Source, translator: Translator, hearing: Hearing, tally: Tally, shard: Shard
    ) -> None:
        self._shard = shard
        self._source, self._translator, self._hearing, self._tally = source, translator, hearing, tally

    def judge(self, format_: Format) -> None:
        rows: dict[Format, Rows] = {
            "events": self._source.values,
            "csv": partial(tables.rows, self._source, self._translator.mapping),
            "otlp": partial(otlp.rows, self._source),
        }
        if format_ in rows:
            self._judge_events(RowReader(self._source, rows[format_], self._translator))
        else:
            self._judge_cases(_whole_case_reader(format_)(self._source, self._translator))

    def _judge_cases(self, cases: Iterable[Case]) -> None:
        lines: dict[str, int] = {}
        for case in cases:
            if case.id in lines:
                fault = Malformed(f"The id `{case.id}` is already taken on line {lines[case.id]}.")
                self._source.complain(case.line, fault)
            else:
                lines[case.id] = case.line
                if case.id in self._shard:
                    self._judge(case)
        self._source.errors.raise_if_any()

    def _judge(self, case: Case) -> None:
        case = self._translator.shrunk(case)
        self._tally.add(case.id, case.line, self._hearing.hear(case), case.steps)

    def _judge_events(self, reader: RowReader) -> None:
        """Follows each case as its events go by, and reads again for those where that is not enough."""
        cases = self._follow(reader.events())
        for name, case in cases.items():
            if case.progress:
                self._tally.add(name, case.line, self._hearing.close(case.progress))
        wanted = self._tally.examples_without_steps()
        again = {name: case for name, case in cases.items() if not case.progress or name in wanted}
        for case in again.values():
            if not case.progress:
                self._source.check_trace(case.line, case.events)
        for whole in _gathered(reader, again):
            if whole.id in wanted:
                self._tally.supply(whole.id, whole.steps)
            else:
                self._judge(whole)

    def _follow(self, events: Iterable[Event]) -> dict[str, _OpenCase]:
        hearing, cases = self._hearing, dict[str, _OpenCase]()
        can_stream = not self._translator.mapping.shrunk
        for name, line, time, sighting in events:
            if (case := cases.get(name)) is None:
                if name not in self._shard:
                    continue
                case = cases[name] = _OpenCase(line, hearing.open() if can_stream else None)
            case.events += 1
            if time is not None:
                if hearing.minds_time or (case.latest is not None and time < case.latest):
                    case.progress = None
                case.latest = time
            if sighting and case.progress:
                hearing.step(case.progress, sighting)
        return cases


def _gathered(reader: RowReader, cases: dict[str, _OpenCase]) -> Iterator[Case]:
    """Each case as soon as its last event is read. One that there is no room for waits for the next pass."""
    waiting = dict(cases)
    while waiting:
        held: dict[str, list[Event]] = {}
        room, passed_over = MOST_HELD, dict[str, _OpenCase]()
        for event in reader.events(waiting):
            name, case = event.case, waiting[event.case]
            if name not in held:
                if held and case.events > room:
                    passed_over[name] = waiting.pop(name)
                    continue
                held[name], room = [], room - case.events
            held[name].append(event)
            if len(held[name]) == case.events:
                room += waiting.pop(name).events
                yield assembled(name, case.line, held.pop(name))
                if not waiting:
                    break
        waiting = passed_over


def _whole_case_reader(format_: Format) -> Callable[[Source, Translator], Iterator[Case]]:
    if format_ == "xes":
        from rebut.conform.logs import xes  # the XML parser is slow to import

        return xes.read
    return itf.read if format_ == "itf" else scenarios.read
