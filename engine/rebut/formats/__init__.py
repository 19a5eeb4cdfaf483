"""One reader for each format, all giving the declarations that `rebut.lang` gives, or raising `Refusal`.

A module in `READERS` is chosen by a file's suffix, and has `read(data: bytes, file: str)`. One in
`DOCUMENT_FORMATS` is chosen by what a JSON or YAML file holds, and has
`read(document: documents.Mapping, files: Files)`.
"""

from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from rebut.formats.files import Files
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import listing

if TYPE_CHECKING:
    from rebut.model.declarations import Declaration


class DocumentFormat(NamedTuple):
    """A document is in this format if any of `keys` stands at its top."""

    reader: str
    title: str
    keys: tuple[str, ...]


READERS = {".pnml": "pnml", ".scxml": "scxml"}
READERS |= {".mmd": "mermaid", ".mermaid": "mermaid", ".sysml": "sysml"}
# These may include other files, so their `read` also takes `files`.
INCLUDING_READERS = {".puml": "plantuml", ".plantuml": "plantuml", ".pu": "plantuml", ".wsd": "plantuml"}
INCLUDING_READERS |= {".md": "markdown", ".markdown": "markdown", ".mdx": "markdown"}
DOCUMENT_SUFFIXES = (".json", ".yaml", ".yml")
# The first row that fits is taken.
DOCUMENT_FORMATS = (
    DocumentFormat("openapi", "OpenAPI", ("openapi", "swagger")),
    DocumentFormat("asl", "the Amazon States Language", ("StartAt", "States")),
    DocumentFormat("xstate", "XState", ("states",)),
    DocumentFormat("compose", "Compose", ("services", "include")),
)


def read_foreign(data: bytes, file: str, files: Files) -> tuple["Declaration", ...]:
    suffix = PurePosixPath(file).suffix.lower()
    if suffix in DOCUMENT_SUFFIXES:
        return _read_document(data, file, files)
    if reader := INCLUDING_READERS.get(suffix):
        return tuple(import_module(f"rebut.formats.{reader}").read(data, file, files))
    if suffix not in READERS:
        suffixes = [".rebut", *READERS, *INCLUDING_READERS, *DOCUMENT_SUFFIXES]
        fix = f"Rebut reads {listing(suffixes, most=20)} files."
        raise _unknown_format(file, fix)
    return tuple(import_module(f"rebut.formats.{READERS[suffix]}").read(data, file))


def document_format(document: object) -> DocumentFormat | None:
    keys = set(document if isinstance(document, dict) else ())
    return next((row for row in DOCUMENT_FORMATS if keys.intersection(row.keys)), None)


def _read_document(data: bytes, file: str, files: Files) -> tuple["Declaration", ...]:
    from rebut.formats.documents import parse

    document = parse(data, file)
    if (row := document_format(document)) is None:
        signs = (f"`{row.keys[0]}` for {row.title}" for row in DOCUMENT_FORMATS)
        raise _unknown_format(file, f"Rebut looks for a key at the top: {listing(signs, 'or')}.")
    return tuple(import_module(f"rebut.formats.{row.reader}").read(document, files))


def _unknown_format(file: str, fix: str) -> Refusal:
    return Refusal.of("input.format", f"`{file}` is in no format that Rebut knows.", Span(file), fix)
