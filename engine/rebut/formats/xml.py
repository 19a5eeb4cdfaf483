"""XML as a tree of elements that know where they stand. No entity is expanded and nothing is fetched."""

from dataclasses import dataclass, field
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, feature_namespaces
from xml.sax.xmlreader import AttributesNSImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from rebut.collector import collector_paused
from rebut.formats.text import check_elements, composed
from rebut.model.limits import MAX_DOCUMENT_DEPTH, too_deep
from rebut.report.findings import Span
from rebut.report.refusals import Refusal


@dataclass(eq=False)
class Element:
    """`attributes` holds those in no namespace, and `text` what stands directly inside the element."""

    tag: str
    namespace: str
    attributes: dict[str, str]
    span: Span
    children: list["Element"] = field(default_factory=list)
    text: str = ""

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]


class Reader(ContentHandler):
    """Is fed a document piece by piece. The encoding is the one that the document declares."""

    def __init__(self, file: str) -> None:
        super().__init__()
        self._file, self._parser = file, create_parser()
        self._parser.setContentHandler(self)

    def here(self) -> Span:
        return Span(self._file, self.line, (self._parser.getColumnNumber() or 0) + 1)

    @property
    def line(self) -> int:
        return self._parser.getLineNumber() or 1

    def feed(self, data: bytes, is_last: bool) -> None:
        try:
            self._parser.feed(data)
            if is_last:
                self._parser.close()
        except SAXParseException as error:
            message = f"`{self._file}` is not well-formed XML: {error.getMessage()}."
            raise Refusal.of("input.format", message, self.here()) from None
        except DefusedXmlException:
            message = (
                f"`{self._file}` declares an entity or refers to another file, and Rebut follows neither."
            )
            raise Refusal.of("input.format", message, self.here(), "Remove its DOCTYPE.") from None
        except (LookupError, ValueError):
            message = f"`{self._file}` declares an encoding that Rebut cannot read."
            raise Refusal.of("input.encoding", message, Span(self._file), "Save it as UTF-8.") from None

    def check_depth(self, open_elements: int) -> None:
        if open_elements == MAX_DOCUMENT_DEPTH:
            raise too_deep(self.here(), MAX_DOCUMENT_DEPTH)


def parse(data: bytes, file: str) -> Element:
    """The root element."""
    check_elements(data, file)
    builder = _Builder(file)
    with collector_paused():
        builder.feed(data, is_last=True)
    return builder.root


class _Builder(Reader):
    root: Element

    def __init__(self, file: str) -> None:
        super().__init__(file)
        self._parser.setFeature(feature_namespaces, True)
        self._open: list[tuple[Element, list[str]]] = []

    def startElementNS(
        self, name: tuple[str | None, str], qname: str | None, attrs: AttributesNSImpl
    ) -> None:
        self.check_depth(len(self._open))
        attributes = {key: composed(value) for (namespace, key), value in attrs.items() if not namespace}
        element = Element(name[1], name[0] or "", attributes, self.here())
        if self._open:
            self._open[-1][0].children.append(element)
        else:
            self.root = element
        self._open.append((element, []))

    def characters(self, content: str) -> None:
        self._open[-1][1].append(content)

    def endElementNS(self, name: tuple[str | None, str], qname: str | None) -> None:
        element, pieces = self._open.pop()
        element.text = composed("".join(pieces))
