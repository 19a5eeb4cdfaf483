"""Bytes to text, for every format that is plain text."""

from rebut.report.findings import Span
from rebut.report.refusals import Refusal


def decode(data: bytes, file: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        span = Span(file, data.count(b"\n", 0, error.start) + 1)
        raise Refusal.of(
            "input.encoding", f"`{file}` is not UTF-8 text.", span, "Save it as UTF-8."
        ) from None
