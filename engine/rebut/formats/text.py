"""Bytes to text, for every format that is plain text."""

from unicodedata import normalize

from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MAX_ELEMENTS = 1_000_000
_SEPARATORS = {b"\n": "lines", b"\r": "lines", b",": "commas", b";": "semicolons", b"<": "tags"}


def check_elements(data: bytes, file: str) -> None:
    """Counts what separates them, because to parse so many would itself take minutes."""
    for separator, name in _SEPARATORS.items():
        if data.count(separator) > MAX_ELEMENTS:
            message = f"`{file}` has more than the limit of {MAX_ELEMENTS:,} {name}."
            raise Refusal.of("input.limit", message, Span(file))


def decode(data: bytes, file: str) -> str:
    check_elements(data, file)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(Span(file, data.count(b"\n", 0, error.start) + 1)) from None


def composed(text: str) -> str:
    """An accented letter can be saved as one character or as two, and is the same letter."""
    return normalize("NFC", text)


def not_utf8(span: Span) -> Refusal:
    return Refusal.of("input.encoding", f"`{span.file}` is not UTF-8 text.", span, "Save it as UTF-8.")
