"""Tells the kind of a log from its content."""

from codecs import BOM_UTF8
from contextlib import suppress
from typing import Literal

from rebut.conform.logs.otlp import BATCHES
from rebut.conform.logs.rows import usual_field
from rebut.conform.logs.source import CHUNK, Source
from rebut.model.mappings import Mapping

Format = Literal["scenarios", "events", "csv", "xes", "otlp", "itf"]


def recognise(source: Source, mapping: Mapping) -> Format:
    with source.binary() as stream:
        start = stream.read(CHUNK).removeprefix(BOM_UTF8).lstrip()
    if start.startswith(b"PK\x03\x04"):
        message = f"`{source.name}` is a workbook or a ZIP archive."
        raise source.refusal(1, message, "Save the sheet as CSV in UTF-8, or unpack the log.")
    first = start[:1]
    if first == b"<" or (first and source.suffix == "xes"):
        return "xes"
    if first not in b"{[" and source.suffix not in ("json", "jsonl", "ndjson"):
        return "csv"
    with suppress(StopIteration):
        fields = next(value for _, value in source.values() if isinstance(value, dict))
        if any(key in fields for key in BATCHES):
            return "otlp"
        if "states" in fields and ("vars" in fields or "#meta" in fields):
            return "itf"
        is_event = mapping.action or usual_field("action", fields) or "id" not in fields
        if is_event and not isinstance(fields.get("trace"), list):
            return "events"
    return "scenarios"
