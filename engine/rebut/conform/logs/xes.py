"""XES (IEEE 1849), a trace at a time. No entity is expanded and nothing is fetched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from rebut.conform.logs.rows import Row, RowReader
from rebut.conform.logs.source import CHUNK, Source
from rebut.conform.traces import Case
from rebut.conform.translation import Translator

NAME = "case:concept:name"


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
    try:
        with source.binary() as stream:
            while chunk := stream.read(CHUNK):
                handler.parser.feed(chunk)
                yield from handler.drain()
        handler.parser.close()
        yield from handler.drain()
    except SAXParseException as error:
        message = f"`{source.name}` is not well-formed XML: {error.getMessage()}."
        raise source.refusal(error.getLineNumber() or 1, message) from None
    except DefusedXmlException:
        message = f"`{source.name}` declares an entity or refers to another file, and Rebut follows neither."
        raise source.refusal(handler.line, message, "Remove its DOCTYPE.") from None
    except (LookupError, ValueError):
        message = f"`{source.name}` declares an encoding that Rebut cannot read."
        raise source.refusal(1, message, "Save it as UTF-8.", "input.encoding") from None


class _Handler(ContentHandler):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source
        self._open: list[str] = []
        self._trace = _Trace(0)
        self._finished: list[_Trace] = []
        self.parser = create_parser()
        self.parser.setContentHandler(self)

    @property
    def line(self) -> int:
        return self.parser.getLineNumber() or 1

    def drain(self) -> list[_Trace]:
        finished, self._finished = self._finished, []
        return finished

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self._open.append(name.rpartition(":")[2])
        match self._open:
            case ["log", "trace"]:
                self._trace = _Trace(self.line)
            case ["log", "trace", "event"]:
                self._trace.events.append((self.line, {}))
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
