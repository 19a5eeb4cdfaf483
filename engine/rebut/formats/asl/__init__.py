"""The Amazon States Language, in JSON or YAML. `docs/formats/asl.md` says what each state becomes."""

from pathlib import PurePosixPath

from rebut.formats.asl.parsing import parse_definition
from rebut.formats.asl.remarks import remarks
from rebut.formats.asl.translation import Translation
from rebut.formats.documents import Mapping
from rebut.formats.files import Files
from rebut.formats.text import composed
from rebut.model.declarations import Declaration


def read(document: Mapping, files: Files) -> tuple[Declaration, ...]:
    flow = parse_definition(document)
    title = PurePosixPath(document.span.file).name.lstrip(".").partition(".")[0]
    return Translation(flow).machine(composed(title)), *remarks(flow)
