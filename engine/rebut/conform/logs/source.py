"""A log's bytes, which may be gzipped, and can be read more than once."""

import gzip
import hashlib
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, BinaryIO

from rebut.explore.limits import Progress
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

MOST_AT_ONCE = 100_000_000  # characters of one line, or of a JSON document that is not in lines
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
        self.errors.add(Refusal.of(code, fault.message, Span(self.name, line), fault.fix))
        self._complaints += 1
        if self._complaints >= MOST_ERRORS:
            self.errors.raise_if_any()

    def refusal(self, line: int, message: str, fix: str = "", code: str = "input.format") -> Refusal:
        return Refusal.of(code, message, Span(self.name, line), fix)

    @contextmanager
    def binary(self) -> Iterator[io.BufferedIOBase]:
        stream = io.BufferedReader(_View(self._file, self._size, self._progress), CHUNK)
        try:
            yield gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
        except (OSError, EOFError, zlib.error) as error:
            raise self.refusal(1, f"Cannot read `{self.name}` to its end: {error}.") from None

    def lines(self) -> Iterator[str]:
        with self.binary() as stream:
            text = io.TextIOWrapper(stream, "utf-8-sig", newline="")  # type: ignore[type-var]
            try:
                while line := text.readline(MOST_AT_ONCE):
                    if len(line) == MOST_AT_ONCE:
                        raise self._too_long("A line")
                    yield line
            except UnicodeDecodeError:
                message, fix = f"`{self.name}` is not UTF-8 text.", "Save it as UTF-8."
                raise self.refusal(self._undecodable_line(), message, fix, "input.encoding") from None

    def _undecodable_line(self) -> int:
        with self.binary() as stream:
            return next(
                (n for n, line in enumerate(stream, 1) if line.decode(errors="ignore").encode() != line), 1
            )

    def _too_long(self, what: str) -> Refusal:
        message = f"{what} of `{self.name}` is past the limit of {MOST_AT_ONCE:,} characters."
        return self.refusal(1, message, "Write one JSON object a line.", "input.limit")

    def values(self) -> Iterator[tuple[int, Any]]:
        """The JSON values, each with its line: one a line, or those of a document that spans lines."""
        if self._spans_lines:
            yield from self._document()
            return
        loads = json.loads
        for number, line in enumerate(self.lines(), 1):
            try:
                yield number, loads(line)
            except ValueError as error:
                if line.strip():
                    self.complain(number, _not_json(error))

    @cached_property
    def _spans_lines(self) -> bool:
        """A first line that is merely broken is followed by another object at the margin."""
        filled = (line for line in self.lines() if line.strip())
        first, second = next(filled, "{}").strip(), next(filled, "{")
        if first.startswith("["):
            return first == "[" or self.suffix not in ("jsonl", "ndjson")
        try:
            json.loads(first)
        except ValueError:
            return first.endswith(("{", "[")) or not second.startswith("{")
        return False

    def _document(self) -> Iterator[tuple[int, Any]]:
        """Values one after another, or the items of one list."""
        pieces, size = [], 0
        for piece in self.lines():
            pieces.append(piece)
            if (size := size + len(piece)) > MOST_AT_ONCE:
                raise self._too_long("The JSON document")
        text = "".join(pieces).rstrip()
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
            except ValueError as error:
                raise self.refusal(getattr(error, "lineno", line), _not_json(error).message) from None
            yield line, value


def _of_bytes(content: bytes, name: str) -> Source:
    return Source(io.BytesIO(content), name)


def _not_json(error: ValueError) -> Malformed:
    if isinstance(error, json.JSONDecodeError):
        return Malformed(f"This is not JSON: {error.msg.removesuffix(' at')} at column {error.colno}.")
    return Malformed("This has a number with too many digits.")


class _View(io.RawIOBase):
    """Reads a file from its start, whatever other views of it are doing."""

    def __init__(self, file: BinaryIO, size: int, progress: Progress | None) -> None:
        self._file, self._size, self._progress, self._position = file, size, progress, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        if self._progress:
            self._progress(self._position, self._size)
        return len(data)
