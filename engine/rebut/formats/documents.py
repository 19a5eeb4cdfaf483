"""JSON and YAML as plain data that knows where each key and value stands.

A mapping is a `dict` and a sequence a `list`, so `match` and `isinstance` work as usual. Every key is text,
as it was written. Scalars follow YAML 1.2, in which `on`, `no`, `22:22` and dates are text. What an alias
names is shared and not copied, so a reader must not change a document.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from rebut.collector import collector_paused
from rebut.formats.slips import JSON_SLIPS, YAML_SLIPS, advice
from rebut.formats.text import composed, decode
from rebut.model.limits import MAX_DOCUMENT_DEPTH, too_deep, too_many_digits
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MAX_ALIASED_VALUES = 1_000_000
CHARACTERS_IN_A_VALUE = 20  # a longer text counts as several

Value: TypeAlias = "Mapping | Sequence | Tagged | str | int | float | bool | None"
Position = tuple[int, int]


class Mapping(dict[str, Value]):
    __slots__ = ("_positions", "span")

    def __init__(self, span: Span) -> None:
        self.span = span
        self._positions: dict[str, tuple[Position, Position]] = {}

    def key_span(self, key: str) -> Span:
        """Where the key stands, or the mapping if it lacks the key."""
        return Span(self.span.file, *self._positions[key][0]) if key in self else self.span

    def value_span(self, key: str) -> Span:
        return Span(self.span.file, *self._positions[key][1]) if key in self else self.span

    def _put(self, key: str, value: Value, key_at: Position, value_at: Position) -> None:
        if key in self:
            message = f"The key `{key}` is already on line {self.key_span(key).line}."
            raise Refusal.of("input.format", message, Span(self.span.file, *key_at), "Keep one of the two.")
        self[key], self._positions[key] = value, (key_at, value_at)


class Sequence(list[Value]):
    __slots__ = ("_positions", "span")

    def __init__(self, span: Span) -> None:
        self.span = span
        self._positions: list[Position] = []

    def located(self) -> Iterator[tuple[Value, Span]]:
        return ((item, Span(self.span.file, *at)) for item, at in zip(self, self._positions, strict=True))

    def _put(self, item: Value, at: Position) -> None:
        self.append(item)
        self._positions.append(at)


@dataclass(frozen=True)
class Tagged:
    """A value under a tag that is not YAML's own, such as `!Sub`. A tagged scalar is its text."""

    tag: str
    value: Value


def parse(data: bytes, file: str) -> Value:
    """A file whose name ends in `.json` is strict JSON, and any other is YAML."""
    reader = _Json if file.lower().endswith(".json") else _Yaml
    if not (text := decode(data, file)).strip():
        raise Refusal.of("input.format", f"`{file}` is empty.", Span(file))
    with collector_paused():
        return reader(text, file).document()


class _Json:
    """The standard parser gives no positions, but its keys and values come in the order of their tokens."""

    _TOKEN = re.compile(r'"(?:[^"\\]+|\\.)*+"|[\[{]|[^\s,:\]}]+')

    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._tokens = self._TOKEN.finditer(text)
        self._line_starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]

    def document(self) -> Value:
        try:
            parsed = json.loads(self._text, object_pairs_hook=tuple)
        except json.JSONDecodeError as error:
            span = Span(self._file, error.lineno, error.colno)
            fix = advice(self._text, span.line, JSON_SLIPS)
            raise Refusal.of("input.format", f"`{self._file}` is not JSON: {error.msg}.", span, fix) from None
        except RecursionError:
            raise too_deep(Span(self._file), MAX_DOCUMENT_DEPTH) from None
        except ValueError:
            raise too_many_digits(Span(self._file)) from None
        return self._located(parsed, self._next(), 0)

    def _next(self) -> Position:
        offset = next(self._tokens).start()
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def _located(self, parsed: Any, at: Position, depth: int) -> Value:
        if not isinstance(parsed, tuple | list):
            scalar: Value = self._whole(parsed, at) if isinstance(parsed, str) else parsed
            return scalar
        span = Span(self._file, *at)
        if depth == MAX_DOCUMENT_DEPTH:
            raise too_deep(span, MAX_DOCUMENT_DEPTH)
        if isinstance(parsed, list):
            sequence = Sequence(span)
            for item in parsed:
                at = self._next()
                sequence._put(self._located(item, at, depth + 1), at)
            return sequence
        mapping = Mapping(span)
        for key, item in parsed:
            key_at, at = self._next(), self._next()
            mapping._put(self._whole(key, key_at), self._located(item, at, depth + 1), key_at, at)
        return mapping

    def _whole(self, text: str, at: Position) -> str:
        """JSON can escape half of a surrogate pair, which could be neither hashed nor printed."""
        if not text.isascii() and re.search("[\ud800-\udfff]", text):
            raise Refusal.of("input.encoding", "This text has half of a character.", Span(self._file, *at))
        return composed(text)


_STANDARD_TAG = "tag:yaml.org,2002:"
_PLAIN_SCALAR = re.compile(
    r"(?P<null>|~|null|Null|NULL)|(?P<bool>true|True|TRUE|false|False|FALSE)"
    r"|(?P<int>[-+]?[0-9]{1,4000})|(?P<based>0o[0-7]{1,3000}|0x[0-9a-fA-F]{1,3000})"
    r"|(?P<float>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
)
_SCALARS: dict[str | None, Callable[[str], Value]] = {
    "null": lambda _: None,
    "bool": lambda text: text.lower() == "true",
    "int": int,
    "based": lambda text: int(text, 0),
    "float": float,
    "special": lambda text: float(text.replace(".", "")),
}
_RESOLVED_TAGS = {_STANDARD_TAG + name for name in ("null", "bool", "int", "float")}
_TRANSPARENT_TAGS = {None, "!", *_RESOLVED_TAGS, *(_STANDARD_TAG + name for name in ("str", "map", "seq"))}


class _Yaml:
    """Builds values from the parser's events, so no tag can construct anything."""

    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self._anchors: dict[str, tuple[Value, int]] = {}
        self._written = self._aliased = 0

    def document(self) -> Value:
        try:
            return self._only_document()
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            span = Span(self._file, mark.line + 1, mark.column + 1) if mark else Span(self._file)
            if "nesting depth" in str(error.problem):  # its scanner runs ahead of the events
                raise too_deep(span, MAX_DOCUMENT_DEPTH) from None
            cause = ", ".join(filter(None, [error.context, error.problem]))
            fix = advice(self._text, span.line, YAML_SLIPS)
            raise Refusal.of("input.format", f"`{self._file}` is not YAML: {cause}.", span, fix) from None
        except yaml.reader.ReaderError as error:
            span = Span(self._file, self._text.partition(chr(error.character))[0].count("\n") + 1)
            message = f"`{self._file}` is not YAML: it holds the control character U+{error.character:04X}."
            raise Refusal.of("input.format", message, span) from None

    def _only_document(self) -> Value:
        found: Value = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if found is not None:
                    raise self._malformed("A second document begins here.", event, "Give each its own file.")
                found = value
        return found

    def _value(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        before = self._written + self._aliased
        self._written += 1
        self._anchors.pop(event.anchor, None)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
            self._written += len(event.value) // CHARACTERS_IN_A_VALUE
        elif depth == MAX_DOCUMENT_DEPTH:
            raise too_deep(self._span(event), MAX_DOCUMENT_DEPTH)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(event, depth + 1)
        else:
            value = self._sequence(event, depth + 1)
        if event.tag not in _TRANSPARENT_TAGS:
            value = Tagged(event.tag, value)
        if event.anchor:
            self._anchors[event.anchor] = value, self._written + self._aliased - before
        return value

    def _alias(self, event: yaml.AliasEvent) -> Value:
        if event.anchor not in self._anchors:
            raise self._malformed(f"`*{event.anchor}` names no value that ends before it.", event)
        value, size = self._anchors[event.anchor]
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            message = f"Aliases repeat more than the limit of {MAX_ALIASED_VALUES:,} values."
            raise Refusal.of("input.limit", message, self._span(event))
        return value

    def _sequence(self, start: Any, depth: int) -> Sequence:
        sequence = Sequence(self._span(start))
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            sequence._put(self._value(event, depth), _position(event))
        return sequence

    def _mapping(self, start: Any, depth: int) -> Mapping:
        mapping, merges = Mapping(self._span(start)), False
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            name, event = self._key(key, depth), next(self._events)
            mapping._put(name, self._value(event, depth), _position(key), _position(event))
            merges |= name == "<<" and not getattr(key, "style", None)
        if merges:
            _merge(mapping)
        return mapping

    def _key(self, event: Any, depth: int) -> str:
        value = self._value(event, depth)
        if isinstance(value, Mapping | Sequence | Tagged):
            raise self._malformed("This key is not text.", event, "Put it in quotes.")
        return composed(event.value) if isinstance(event, yaml.ScalarEvent) else str(value)

    def _span(self, event: Any) -> Span:
        return Span(self._file, *_position(event))

    def _malformed(self, message: str, event: Any, fix: str = "") -> Refusal:
        return Refusal.of("input.format", message, self._span(event), fix)


def _position(event: Any) -> Position:
    mark = event.start_mark
    return mark.line + 1, mark.column + 1


def _scalar(event: yaml.ScalarEvent) -> Value:
    resolves = event.tag in _RESOLVED_TAGS or (event.tag is None and not event.style)
    text = composed(event.value)
    match = resolves and _PLAIN_SCALAR.fullmatch(text)
    return _SCALARS[match.lastgroup](text) if match else text


def _merge(mapping: Mapping) -> None:
    """Its own keys win, and then those of the earlier source."""
    span, merged = mapping.value_span("<<"), mapping.pop("<<")
    for source in merged if isinstance(merged, Sequence) else [merged]:
        if not isinstance(source, Mapping):
            raise Refusal.of("input.format", "`<<` takes a mapping, or a list of mappings.", span)
        for key, value in source.items():
            if key not in mapping:
                mapping._put(key, value, *source._positions[key])
