"""A log's bytes, which may be gzipped, and can be read more than once."""

import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, BinaryIO, TextIO

from rebut.explore.limits import Progress
from rebut.formats.slips import JSON_SLIPS, advice
from rebut.formats.text import not_utf8
from rebut.model.limits import MAX_DOCUMENT_DEPTH, too_deep, too_many_digits
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

MOST_AT_ONCE = 100_000_000  # characters of one line, or of a JSON document that is not in lines
MOST_VALUES = 5_000_000  # of those, counted by their commas
MOST_EVENTS = 1_000_000  # of a trace that is held whole
MOST_UNPACKED, MOST_PACKING = 20_000_000, 200  # gzip may pass either: the bytes, or so many for each one
MOST_ERRORS = 20
CHUNK = 1 << 16


class Malformed(Exception):
    """A fault in one line of a log. Whoever knows the line adds it."""

    def __init__(self, message: str, fix: str = "") -> None:
        self.message, self.fix = message, fix


class Source:
    def __init__(self, file: BinaryIO, name: str, progress: Progress | None = None) -> None:
        """`progress` is told how many of the file's bytes have been read, and how many it has."""
        self.name, self._progress = name, progress
        self._file = file if file.seekable() else io.BytesIO(file.read())
        self._size = self._file.seek(0, io.SEEK_END)
        self.errors, self._complaints = Errors(), 0

    def copies(self) -> Callable[[], "Source"]:
        """Opens the same log afresh, in any process."""
        self._file.seek(0)
        return partial(_of_bytes, self._file.read(), self.name)

    @property
    def suffix(self) -> str:
        return self.name.lower().removesuffix(".gz").rpartition(".")[2]

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        self._file.seek(0)
        while chunk := self._file.read(CHUNK):
            digest.update(chunk)
        return digest.hexdigest()

    def complain(self, line: int, fault: Malformed, code: str = "input.format") -> None:
        self._add(self.refusal(line, fault.message, fault.fix, code))

    def _add(self, refusal: Refusal) -> None:
        self.errors.add(refusal)
        self._complaints += 1
        if self._complaints >= MOST_ERRORS:
            self.errors.raise_if_any()

    def refusal(self, line: int, message: str, fix: str = "", code: str = "input.format") -> Refusal:
        return Refusal.of(code, message, Span(self.name, line), fix)

    def check_trace(self, line: int, events: int) -> None:
        if events > MOST_EVENTS:
            message = f"This trace is past the limit of {MOST_EVENTS:,} events."
            raise self.refusal(line, message, "Divide it into several cases.", "input.limit")

    @contextmanager
    def binary(self) -> Iterator[io.BufferedIOBase]:
        stream = io.BufferedReader(_View(self._file, self._size, self._progress), CHUNK)
        try:
            yield gzip.GzipFile(fileobj=stream) if self._is_packed else stream
        except (OSError, EOFError, zlib.error) as error:
            raise self.refusal(1, f"Cannot read `{self.name}` to its end: {error}.") from None

    @cached_property
    def _is_packed(self) -> bool:
        """To unpack a log costs little beside judging it, so one that unpacks too far is refused first."""
        if _View(self._file, self._size, None).read(2) != b"\x1f\x8b":
            return False
        stream = gzip.GzipFile(fileobj=(packed := _View(self._file, self._size, None)))
        while stream.read(CHUNK):
            if stream.tell() > max(MOST_UNPACKED, MOST_PACKING * packed.position):
                message = f"`{self.name}` unpacks past the limit of {MOST_PACKING} times its size."
                raise self.refusal(1, message, "If it is a real log, unpack it first.", "input.limit")
        return True

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        with self.binary() as stream:
            try:
                yield io.TextIOWrapper(stream, "utf-8-sig", newline="")  # type: ignore[type-var]
            except UnicodeDecodeError:
                raise not_utf8(Span(self.name, self._undecodable_line())) from None

    def lines(self) -> Iterator[str]:
        with self._text() as stream:
            while line := stream.readline(MOST_AT_ONCE + 1):
                if len(line) > MOST_VALUES:
                    self._check_length("A line", len(line), line.count(","))
                yield line

    def _undecodable_line(self) -> int:
        with self.binary() as stream:
            return next(
                (n for n, line in enumerate(stream, 1) if line.decode(errors="ignore").encode() != line), 1
            )

    def _check_length(self, what: str, characters: int, commas: int) -> None:
        for found, limit, unit in ((characters, MOST_AT_ONCE, "characters"), (commas, MOST_VALUES, "values")):
            if found > limit:
                message = f"{what} of `{self.name}` is past the limit of {limit:,} {unit}."
                raise self.refusal(1, message, "Write one JSON object a line.", "input.limit")

    def values(self) -> Iterator[tuple[int, Any]]:
        """The JSON values, each with its line: one a line, or those of a document that spans lines."""
        if self._spans_lines:
            yield from self._document()
            return
        loads = json.loads
        for number, line in enumerate(self.lines(), 1):
            try:
                yield number, loads(line)
            except (ValueError, RecursionError) as error:
                if line.strip():
                    self._add(self._unparsed(error, number))

    @cached_property
    def _spans_lines(self) -> bool:
        """A first line that is merely broken is followed by another object at the margin."""
        filled = (line for line in self.lines() if line.strip())
        first, second = next(filled, "{}").strip(), next(filled, "{")
        if first.startswith("["):
            return first == "[" or self.suffix not in ("jsonl", "ndjson")
        try:
            json.loads(first)
        except (ValueError, RecursionError):
            return first.endswith(("{", "[")) or not second.startswith("{")
        return False

    def _document(self) -> Iterator[tuple[int, Any]]:
        """Values one after another, or the items of one list."""
        with self._text() as stream:
            text = stream.read(MOST_AT_ONCE + 1)
        self._check_length("The JSON document", len(text), text.count(","))
        text = text.rstrip()
        listed = text.lstrip().startswith("[") and text.endswith("]")
        at, end = (text.index("[") + 1, len(text) - 1) if listed else (0, len(text))
        line, counted, decode = 1, 0, json.JSONDecoder().raw_decode
        while True:
            while at < end and text[at] in (" \t\r\n," if listed else " \t\r\n"):
                at += 1
            if at >= end:
                return
            line, counted = line + text.count("\n", counted, at), at
            try:
                value, at = decode(text, at)
            except (ValueError, RecursionError) as error:
                raise self._unparsed(error, getattr(error, "lineno", line)) from None
            yield line, value

    def _unparsed(self, error: ValueError | RecursionError, line: int) -> Refusal:
        if isinstance(error, json.JSONDecodeError):
            cause, fix = error.msg.removesuffix(" at"), advice(error.doc, error.lineno, JSON_SLIPS)
            return self.refusal(line, f"This is not JSON: {cause} at column {error.colno}.", fix)
        span = Span(self.name, line)
        return too_many_digits(span) if isinstance(error, ValueError) else too_deep(span, MAX_DOCUMENT_DEPTH)


def _of_bytes(content: bytes, name: str) -> Source:
    return Source(io.BytesIO(content), name)


class _View(io.RawIOBase):
    """Reads a file from its start, whatever other views of it are doing."""

    def __init__(self, file: BinaryIO, size: int, progress: Progress | None) -> None:
        self._file, self._size, self._progress, self.position = file, size, progress, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self.position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        if self._progress:
            self._progress(self.position, self._size)
        return len(data)
