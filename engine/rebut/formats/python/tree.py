"""The modules of a folder, and the names by which Python would import them."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import PurePosixPath

from rebut.formats.files import Files, is_link, walk
from rebut.report.refusals import Refusal

INIT = "__init__"
_REBINDING = re.compile(
    r"(?:^|[:;])[ \t]*(?:global|nonlocal)[ \t]+(\w+(?:[\s\\]*,[\s\\]*\w+)*)[ \t]*(?:$|[#;])", re.MULTILINE
)

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Module:
    """`parts` is its path from the folder, without `.py`. It has no `text` if `problem` says why."""

    parts: Parts
    file: str
    text: str | None
    problem: str = ""

    @cached_property
    def rebound(self) -> set[str]:
        """The names in its `global` and `nonlocal` statements."""
        return {name for names in _REBINDING.findall(self.text or "") for name in re.findall(r"\w+", names)}

    @property
    def is_test(self) -> bool:
        *folders, name = self.parts
        named = name in ("conftest", "tests") or name.startswith("test_") or name.endswith("_test")
        return named or "tests" in folders


class Tree:
    """Nothing says where `sys.path` begins, so a module answers to its path from each folder above it."""

    def __init__(self, files: Files, folder: str) -> None:
        self.modules = _modules(files, folder)
        self._path = PurePosixPath(folder).parts
        self.by_name = {
            ".".join(name): module
            for prefix in self._prefixes()
            for parts, module in self.modules.items()
            if (name := (*prefix, *_importable(parts)))
        }
        self.by_name |= {self.full_name(module): module for module in self.modules.values()}
        self.packages = {
            name.rsplit(".", n)[0] for name in self.by_name for n in range(1, name.count(".") + 1)
        }

    def full_name(self, module: Module) -> str:
        """A name that no absolute import uses, and under which every relative one has room."""
        return ".".join(
            ("<root>", *(part.replace(".", "-") for part in self._path), *_importable(module.parts))
        )

    def _prefixes(self) -> list[Parts]:
        is_package = (INIT,) in self.modules
        hidden = {*sys.stdlib_module_names, *(() if is_package else (parts[0] for parts in self.modules))}
        suffixes = (self._path[start:] for start in range(len(self._path)))
        named = [one for one in suffixes if all(map(str.isidentifier, one)) and one[0] not in hidden]
        return named if is_package else [*named, ()]


def _importable(parts: Parts) -> Parts:
    return parts[:-1] if parts[-1] == INIT else parts


def _modules(files: Files, folder: str) -> dict[Parts, Module]:
    found: dict[Parts, Module] = {}
    for file in walk(files, folder):
        *folders, name = PurePosixPath(file).relative_to(folder).parts
        parts = (*folders, name.removesuffix(".py"))
        if any("." in part for part in parts):
            continue
        if name.endswith(".py"):
            found[parts] = _module(files, file, parts)
        elif is_link(files, file) and not files.is_file(file):
            found[parts] = Module(parts, file, None, "a linked folder")
    # Where a module and a folder share a name, Python takes the folder only if it has an `__init__.py`.
    found = {parts: module for parts, module in found.items() if (*parts, INIT) not in found}
    return {
        parts: found[parts]
        for parts in sorted(found)
        if not any(parts[:length] in found for length in range(1, len(parts)))
    }


def _module(files: Files, file: str, parts: Parts) -> Module:
    try:
        return Module(parts, file, decode_source(files.read(file)))
    except Refusal:
        return Module(parts, file, None, "a file that is too large, locked, or outside the project")
    except (SyntaxError, UnicodeError, LookupError):
        return Module(parts, file, None, "a file that is not in its declared encoding")
