"""Logs with one event to a row, and which of a row's fields means what."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from rebut.conform.data import spelled
from rebut.conform.logs.source import Malformed, Source
from rebut.conform.logs.times import Clock
from rebut.conform.names import STATE
from rebut.conform.traces import Case, Sighting
from rebut.conform.translation import MOST_KEPT, Memo, Translator
from rebut.formats.text import composed
from rebut.report.wording import did_you_mean, listing

Row = dict[str, Any]
Rows = Callable[[], Iterable[tuple[int, Row]]]

# In order of preference, and compared without case or punctuation.
USUAL = {
    "case": "case:concept:name case_id case scenario_id trace_id correlation_id workflow_id execution_id "
    "run_id job_id order_id session_id request_id trace",
    "action": "concept:name action activity activity_name event event_name event_type name type",
    "time": "time:timestamp timestamp time ts at datetime event_time complete_timestamp end_time "
    "end_timestamp event_timestamp occurred_at logged_at recorded_at start_time start_timestamp "
    "created_at date",
    "date": "date",
    "instance": "instance",
    "lifecycle": "lifecycle:transition",
    "state": "state to_state new_state next_state",
}
_TIME_OF_DAY = re.compile(r"[0-9]{1,2}:[0-9]{2}")
_OF_ONE_EVENT = {"eventid", "logid", "rowid", "spanid", "messageid", "activityid"}


class Event(NamedTuple):
    case: str
    line: int
    time: int | None
    sighting: Sighting | None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def usual_field(role: str, fields: Iterable[str]) -> str:
    by_plain = {_plain(field): field for field in reversed(list(fields))}
    usual = next((by_plain[name] for name in map(_plain, USUAL[role].split()) if name in by_plain), "")
    if role == "case" and not usual:
        named = (field for plain, field in by_plain.items() if plain not in _OF_ONE_EVENT)
        ids = [field for field in named if re.fullmatch(r"\w+([_ -](?i:id)|(?<=[a-z])I[Dd])", field)]
        return ids[0] if len(ids) == 1 else ""
    return usual


@dataclass(frozen=True)
class _Layout:
    """For rows with the same fields. `content` gives all that a sighting depends on."""

    case: tuple[str, ...]
    action: str
    time: str
    date: str
    instance: str
    lifecycle: str
    observed: dict[str, str]
    content: Callable[[Row], Any]
    seen: Memo[str]


class RowReader:
    def __init__(self, source: Source, rows: Rows, translator: Translator) -> None:
        self._source, self._rows, self._translator = source, rows, translator
        self._mapping = mapping = translator.mapping
        self._clock = Clock(mapping.time_format, self._times)
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self._chosen: dict[str, str] = {}
        self._asked = [field for _, field in (*mapping.observed, *mapping.arguments)]
        self._asked += filter(None, [mapping.time, mapping.instance])
        self._dotted = [field for field in (*self._asked, *mapping.case, mapping.action) if "." in field]

    def events(self, only: Collection[str] | None = None) -> Iterator[Event]:
        """Those of all cases, or `only` of some."""
        for line, row in self._rows():
            try:
                layout = self._layout(row)
                case = row[layout.case[0]]
                if type(case) is not str or len(layout.case) > 1:
                    case = "/".join(_filled(row, field, "case") for field in layout.case)
                case = case.strip() or _filled(row, layout.case[0], "case")
                case = case if case.isascii() else composed(case)
                if only is None or case in only:
                    yield Event(case, line, *self._read(row, layout))
            except Malformed as fault:
                self._source.complain(line, fault)
        self._source.errors.raise_if_any()
        self.check_mapping()

    def case(self, name: str, line: int, rows: Iterable[tuple[int, Row]]) -> Case:
        """For a format that keeps the rows of a case together."""
        events = []
        for at, row in rows:
            try:
                events.append(Event(name, at, *self._read(row, self._layout(row))))
            except Malformed as fault:
                self._source.complain(at, fault)
        return assembled(name, line, events)

    def check_mapping(self) -> None:
        """A misspelt field would silently observe nothing."""
        present = {field for fields in self._layouts for field in fields}
        for field in self._asked if self._layouts else ():
            if field not in present:
                message = f"The mapping names the field `{field}`, which no event has."
                raise self._source.refusal(1, message, did_you_mean(field, present))

    def _read(self, row: Row, layout: _Layout) -> tuple[int | None, Sighting | None]:
        if (sighting := layout.seen.get(key := repr(layout.content(row)), False)) is False:
            sighting = layout.seen.keep(key, self._sighting(row, layout))
        time = _dated(row.get(layout.time), row[layout.date]) if layout.date else row.get(layout.time)
        return None if time is None or time == "" else self._clock.read(time), sighting

    def _sighting(self, row: Row, layout: _Layout) -> Sighting | None:
        if str(row.get(layout.lifecycle) or "complete").strip().lower() != "complete":
            return None  # an activity is one step, at its completion
        if not isinstance(nested := _embedded(row, "observations"), dict | None):
            raise Malformed("`observations` is an object.", 'Write {"state": "held", "seats": 2}.')
        observations = dict(nested or {})
        observations |= {name: row[field] for name, field in layout.observed.items() if row[field] != ""}
        action = _filled(row, layout.action, "action")
        fields = self._translator.argument_fields(action)
        named = {name: row[field] for name, field in fields.items() if row.get(field, "") not in ("", None)}
        args = named or _embedded(row, "args")
        return self._translator.sighting(action, row.get(layout.instance), args, observations, nulls=False)

    def _layout(self, row: Row) -> _Layout:
        if type(row) is not dict:
            raise Malformed("An event is a JSON object.")
        for field in self._dotted:
            _lift(row, field)
        if (layout := self._layouts.get(fields := tuple(row))) is None:
            layout = self._lay_out(fields)
            if len(self._layouts) < MOST_KEPT:
                self._layouts[fields] = layout
        return layout

    def _lay_out(self, fields: tuple[str, ...]) -> _Layout:
        mapping, translator = self._mapping, self._translator
        case = mapping.case or (self._field("case", fields),)
        action = mapping.action or self._field("action", fields)
        for role, field in (*(("case", one) for one in case), ("action", action)):
            if field not in fields:
                message = (
                    f"This event has no field `{field}`." if field else f"No field is named for the {role}."
                )
                fix = f"Declare `mapping {{ {role} = FIELD }}` in the design. There are {listing(fields)}."
                raise Malformed(message, fix)
        time = mapping.time or self._field("time", fields)
        instance = mapping.instance or (usual_field("instance", fields) if translator.has_instances else "")
        date = "" if mapping.time_format else usual_field("date", (one for one in fields if one != time))
        lifecycle = usual_field("lifecycle", fields)
        free = [field for field in fields if field not in (*case, action, time, instance, *self._asked)]
        observed = {name: field for field in free if (name := translator.observed_as(field))}
        if (state := usual_field("state", free)) and translator.observed_as(STATE):
            observed = observed if state in observed.values() else {STATE: state} | observed
        observed |= {name: field for name, field in mapping.observed if field in fields}
        used = {
            action,
            instance,
            lifecycle,
            "observations",
            "args",
            *observed.values(),
            *translator.arguments,
        }
        parents = {field.partition(".")[0] for field in self._dotted}
        translator.unread.update(set(fields) - used - parents - {*case, time, date, ""})
        content = itemgetter(*(field for field in fields if field in used))
        return _Layout(case, action, time, date, instance, lifecycle, observed, content, Memo())

    def _field(self, role: str, fields: tuple[str, ...]) -> str:
        """The first choice stands, so an event with a further id does not fall out of its case."""
        if (chosen := self._chosen.get(role, "")) in fields and chosen:
            return chosen
        if field := usual_field(role, fields):
            self._chosen.setdefault(role, field)
        return field

    def _times(self) -> Iterator[Any]:
        for _, row in self._rows():
            if type(row) is dict:
                _lift(row, self._mapping.time)
                time = row.get(self._mapping.time or usual_field("time", row))
                yield _dated(time, row.get(usual_field("date", row), ""))


def assembled(name: str, line: int, events: Iterable[Event]) -> Case:
    """In the order of their times. Events at one time keep their order, and one without follows the last."""
    timed, latest = [], float("-inf")
    for event in events:
        latest = latest if event.time is None else event.time
        if event.sighting:
            timed.append((latest, event.sighting, event.time))
    timed.sort(key=itemgetter(0))
    return Case(name, line, [one[1] for one in timed], None, [one[2] for one in timed])


def _filled(row: Row, field: str, role: str) -> str:
    value = row[field]
    if isinstance(value, dict | list | None) or not (text := spelled(value).strip()):
        raise Malformed(f"`{field}` gives the {role}, so it must be text or a number, and not empty.")
    return text


def _dated(time: Any, date: Any) -> Any:
    """A spreadsheet often keeps the day and the time of day in two columns."""
    return f"{date} {time}" if isinstance(time, str) and _TIME_OF_DAY.match(time) else time


def _embedded(row: Row, field: str) -> Any:
    """A table holds a list or an object as JSON text."""
    value = row.get(field)
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return None if value == "" else value


def _lift(row: Row, path: str) -> None:
    """Makes `a.b` a field of the row, where it lies in a nested object."""
    value: Any = row
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            return
        value = value[key]
    row.setdefault(path, value)
