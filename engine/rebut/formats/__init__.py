"""One reader for each format, all giving the declarations that `rebut.lang` gives.

A reader is a module with `read(data: bytes, file: str) -> tuple[Declaration, ...]` that raises `Refusal`.
"""

from importlib import import_module
from pathlib import PurePosixPath

from rebut.model.declarations import Declaration
from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import listing

READERS = {".pnml": "pnml"}


def read_foreign(data: bytes, file: str) -> tuple[Declaration, ...]:
    reader = READERS.get(PurePosixPath(file).suffix.lower())
    if reader is None:
        fix = f"Rebut reads {listing(['.rebut', *READERS], most=20)} files."
        raise Refusal.of("input.format", f"`{file}` is in no format that Rebut knows.", Span(file), fix)
    return tuple(import_module(f"rebut.formats.{reader}").read(data, file))
