"""XML as a tree of elements that know where they stand. No entity is expanded and nothing is fetched."""

from dataclasses import dataclass, field
from io import BytesIO
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, feature_namespaces
from xml.sax.xmlreader import AttributesNSImpl, Locator

from defusedxml import DefusedXmlException
from defusedxml.expatreader import create_parser

from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MAX_DEPTH = 200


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


def parse(data: bytes, file: str) -> Element:
    """The root element. The encoding is the one that the document declares."""
    builder, parser = _Builder(file), create_parser()
    parser.setFeature(feature_namespaces, True)
    parser.setContentHandler(builder)
    try:
        parser.parse(BytesIO(data))
    except SAXParseException as error:
        message = f"`{file}` is not well-formed XML: {error.getMessage()}."
        raise Refusal.of("input.format", message, builder.here()) from None
    except DefusedXmlException:
        message = f"`{file}` declares an entity or refers to another file, and Rebut follows neither."
        raise Refusal.of("input.format", message, builder.here(), "Remove its DOCTYPE.") from None
    except (LookupError, ValueError):
        message = f"`{file}` declares an encoding that Rebut cannot read."
        raise Refusal.of("input.encoding", message, Span(file), "Save it as UTF-8.") from None
    return builder.root


class _Builder(ContentHandler):
    root: Element

    def __init__(self, file: str) -> None:
        super().__init__()
        self._file = file
        self._open: list[tuple[Element, list[str]]] = []

    def here(self) -> Span:
        line, column = self._position.getLineNumber(), self._position.getColumnNumber()
        return Span(self._file, line or 1, (column or 0) + 1)

    def setDocumentLocator(self, locator: Locator) -> None:
        self._position = locator

    def startElementNS(
        self, name: tuple[str | None, str], qname: str | None, attrs: AttributesNSImpl
    ) -> None:
        if len(self._open) == MAX_DEPTH:
            message = f"Elements are nested past the limit of {MAX_DEPTH} levels."
            raise Refusal.of("input.limit", message, self.here())
        attributes = {key: value for (namespace, key), value in attrs.items() if not namespace}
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
        element.text = "".join(pieces)
