"""OpenTelemetry spans in OTLP/JSON: one export, or one a line as the collector writes them."""

from collections.abc import Iterator
from typing import Any

from rebut.conform.logs.rows import Row
from rebut.conform.logs.source import Malformed, Source

BATCHES = ("resourceSpans", "resourceMetrics", "resourceLogs")
KINDS = ("unspecified", "internal", "server", "client", "producer", "consumer")


def rows(source: Source) -> Iterator[tuple[int, Row]]:
    """A row has the attributes of a span and of its resource, and the span's own fields over them."""
    for line, batch in source.values():
        try:
            if not any(key in batch for key in BATCHES):
                raise KeyError(BATCHES[0])
            found = list(_spans(batch))
        except KeyError as missing:
            source.complain(line, Malformed(f"This batch of spans lacks a `{missing.args[0]}`."))
        except (AttributeError, IndexError, OverflowError, TypeError, ValueError):
            source.complain(line, Malformed("This batch of spans is not in the shape of OTLP/JSON."))
        else:
            yield from ((line, row) for row in found)


def _spans(batch: dict[str, Any]) -> Iterator[Row]:
    for resource in batch.get("resourceSpans") or ():
        shared = _attributes((resource.get("resource") or {}).get("attributes"))
        for scope in resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans") or ():
            for span in scope.get("spans") or ():
                kind = span.get("kind") or 0
                own = {
                    "trace_id": span["traceId"].lower(),
                    "span_id": span["spanId"].lower(),
                    "parent_span_id": (span.get("parentSpanId") or "").lower(),
                    "name": _text(span.get("name") or ""),
                    "kind": KINDS[kind] if isinstance(kind, int) else kind.removeprefix("SPAN_KIND_").lower(),
                    "start_time": _time(span.get("startTimeUnixNano")),
                    "finish_time": _time(span.get("endTimeUnixNano")),
                }
                yield shared | _attributes(span.get("attributes")) | own


def _time(nanoseconds: str | int | None) -> str:
    """With its unit, because the size of a number only hints at one."""
    whole, rest = divmod(int(nanoseconds or 0), 10**6)
    return f"{whole}.{rest:06}ms"


def _attributes(pairs: list[dict[str, Any]] | None) -> Row:
    return {_text(pair["key"]): _value(pair.get("value") or {}) for pair in pairs or ()}


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _value(value: dict[str, Any]) -> Any:
    match value:
        case {"intValue": digits}:
            return int(digits)
        case {"arrayValue": items}:
            return [_value(item) for item in items.get("values", ())]
        case {"kvlistValue": pairs}:
            return _attributes(pairs.get("values"))
    return next(iter(value.values()), None)
