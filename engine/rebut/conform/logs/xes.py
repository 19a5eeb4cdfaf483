"""XES (IEEE 1849), a trace at a time. No entity is expanded and nothing is fetched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.sax.xmlreader import AttributesImpl

from rebut.conform.logs.rows import Row, RowReader
from rebut.conform.logs.source import CHUNK, Source
from rebut.conform.traces import Case
from rebut.conform.translation import Translator
from rebut.formats import xml
from rebut.report.findings import Span

NAME = "case:concept:name"
LONGEST_TAG = 2_000_000


@dataclass
class _Trace:
    """A trace's own attributes are fields of each of its events, as `case:` and their key."""

    line: int
    attributes: Row = field(default_factory=dict)
    events: list[tuple[int, Row]] = field(default_factory=list)


def read(source: Source, translator: Translator) -> Iterator[Case]:
    reader = RowReader(source, tuple, translator)
    for number, trace in enumerate(_traces(source), 1):
        shared = {NAME: f"trace {number}"} | trace.attributes
        name = (
            "/".join(str(shared.get(one, "")) for one in translator.mapping.case).strip("/") or shared[NAME]
        )
        yield reader.case(name, trace.line, ((line, shared | row) for line, row in trace.events))
    reader.check_mapping()


def _traces(source: Source) -> Iterator[_Trace]:
    handler = _Handler(source)
    with source.binary() as stream:
        while chunk := stream.read(CHUNK):
            handler.feed(chunk, is_last=False)
            yield from handler.drain()
    handler.feed(b"", is_last=True)
    yield from handler.drain()


class _Handler(xml.Reader):
    def __init__(self, source: Source) -> None:
        super().__init__(source.name)
        self._source = source
        self._open: list[str] = []
        self._trace = _Trace(0)
        self._finished: list[_Trace] = []
        self._since_a_tag = 0

    def here(self) -> Span:
        return Span(self._source.name, self.line)

    def feed(self, data: bytes, is_last: bool) -> None:
        """The parser reads an unfinished tag again with each piece."""
        if self._since_a_tag > LONGEST_TAG:
            message = f"An element of `{self._source.name}` is past the limit of {LONGEST_TAG:,} bytes."
            raise self._source.refusal(self.line, message, code="input.limit")
        self._since_a_tag += len(data)
        super().feed(data, is_last)

    def drain(self) -> list[_Trace]:
        finished, self._finished = self._finished, []
        return finished

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.check_depth(len(self._open))
        self._since_a_tag = 0
        self._open.append(name.rpartition(":")[2])
        match self._open:
            case ["log", "trace"]:
                self._trace = _Trace(self.line)
            case ["log", "trace", "event"]:
                self._trace.events.append((self.line, {}))
                self._source.check_trace(self._trace.line, len(self._trace.events))
            case ["log", "trace", "event", _] if "value" in attrs:
                self._trace.events[-1][1][attrs.get("key", "")] = attrs["value"]
            case ["log", "trace", _] if "value" in attrs:
                self._trace.attributes[f"case:{attrs.get('key', '')}"] = attrs["value"]
            case ["log", "event"]:
                raise self._source.refusal(self.line, "This event is in no trace.", "Put it in a <trace>.")
            case [root] if root != "log":
                raise self._source.refusal(self.line, f"An XES file is a <log>, not a <{root}>.")

    def endElement(self, name: str) -> None:
        if self._open == ["log", "trace"]:
            self._finished.append(self._trace)
        self._open.pop()
