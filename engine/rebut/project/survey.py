"""Finds what a repository has that a design can import."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from rebut.formats import DOCUMENT_SUFFIXES
from rebut.formats.compose import DEFAULT_NAMES
from rebut.formats.files import is_link, walk
from rebut.formats.names import Fresh
from rebut.formats.python import default_alias
from rebut.project.files import Project
from rebut.report.refusals import Refusal

NOT_THE_PRODUCT = frozenset(
    {
        "test",
        "tests",
        "testdata",
        "fixtures",
        "examples",
        "benchmarks",
        "vendor",
        "third_party",
        "build",
        "dist",
    }
)
_OPENAPI = re.compile(
    rb"""(?:^|\A\xef\xbb\xbf|")['"]?(?:openapi|swagger)['"]?\s*:\s*['"]?[23]\.\d""", re.MULTILINE
)
_WEB_IMPORT = re.compile(rb"(?:^|\A\xef\xbb\xbf)(?:from|import) (?:fastapi|flask)\b", re.MULTILINE)


@dataclass(frozen=True)
class Importable:
    path: str
    alias: str


def survey(project: Project) -> list[Importable]:
    walked = walk(project, ".", NOT_THE_PRODUCT)
    files = [PurePosixPath(file) for file in walked if not is_link(project, file)]
    documents = (file for file in files if file.suffix.lower() in DOCUMENT_SUFFIXES)
    found = [
        *((folder, default_alias(str(folder))) for folder in _python_trees(project, files)),
        *((file, "Api") for file in documents if _holds(project, file, _OPENAPI)),
        *((file, "Services") for file in _compose_files(files)),
    ]
    fresh = Fresh(joint="")
    return [Importable(str(path), fresh(alias)) for path, alias in found]


def _holds(project: Project, file: PurePosixPath, pattern: re.Pattern[bytes]) -> bool:
    with suppress(Refusal):
        return bool(pattern.search(project.read(str(file))))
    return False


def _python_trees(project: Project, files: list[PurePosixPath]) -> list[PurePosixPath]:
    """Packages, and folders with a web application. Siblings may import each other, so they are one."""
    modules = (file for file in files if file.suffix == ".py" and file.stem != "conftest")
    folders = _outermost(
        {file.parent for file in modules if file.stem == "__init__" or _holds(project, file, _WEB_IMPORT)}
    )
    packages = [folder for folder in folders if project.is_file(str(folder / "__init__.py"))]
    siblings = Counter(folder.parent for folder in packages)
    return _outermost({*folders, *(parent for parent, count in siblings.items() if count > 1)})


def _outermost(folders: set[PurePosixPath]) -> list[PurePosixPath]:
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


def _compose_files(files: list[PurePosixPath]) -> Iterator[PurePosixPath]:
    """In each folder the one that Compose would take. Others beside it are as a rule laid over it."""
    named = {file for file in files if file.name in DEFAULT_NAMES}
    for folder in sorted({file.parent for file in named}):
        yield next(folder / name for name in DEFAULT_NAMES if folder / name in named)
