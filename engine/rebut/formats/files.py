"""What a reader may ask of a project, for formats in which one file names another."""

from typing import Protocol

from rebut.report.findings import Span


class Files(Protocol):
    """Files are named by their path from the project root, and nothing outside it is within reach."""

    def name(self, path: str, span: Span | None = None) -> str: ...

    def read(self, path: str, span: Span | None = None) -> bytes: ...

    def is_file(self, name: str) -> bool: ...
