"""Ties elements to code. The code is read and hashed, and never run."""

import ast
import codecs
import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property

from rebut.graph.elements import Element, Graph
from rebut.project.files import Project
from rebut.project.loading import INLINE
from rebut.report.findings import Finding, Missing, Span
from rebut.report.manifest import Tie
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

RECORD = ".rebut/sources.json"
RECORD_VERSION = 1


class Sources:
    """What another format gave was read from the code a moment ago, so only `.rebut` text can drift."""

    def __init__(self, graph: Graph, project: Project) -> None:
        self._project = project
        self._trees: dict[str, ast.Module] = {}
        self._tied: dict[Element, str] = {
            element: source
            for element in graph.elements
            if (source := element.values.get("source"))
            and (element.span.file == INLINE or element.span.file.lower().endswith(".rebut"))
        }
        self._hashes: dict[str, str] = {}
        self._problems: dict[str, Finding] = {}
        for source in dict.fromkeys(self._tied.values()):
            try:
                self._hashes[source] = "sha256:" + hashlib.sha256(self._content(source)).hexdigest()
            except Refusal as refusal:
                self._problems[source] = refusal.findings[0]

    @cached_property
    def ties(self) -> tuple[Tie, ...]:
        return tuple(self._tie(element, source) for element, source in self._tied.items())

    def _tie(self, element: Element, source: str) -> Tie:
        if source in self._problems:
            return Tie(element=element.id, source=source, status="missing")
        if source not in self._recorded:
            return Tie(element=element.id, source=source, status="unapproved")
        same = self._recorded[source] == self._hashes[source]
        return Tie(element=element.id, source=source, status="approved" if same else "changed")

    def findings(self) -> Iterator[Finding]:
        for element, tie in zip(self._tied, self.ties, strict=True):
            where = {"elements": (element.id,), "location": str(element.span)}
            if problem := self._problems.get(tie.source):
                missing = Missing("Set `source` to where the code is now, from the project root.")
                yield Finding.of(
                    "source.missing", problem.message, fix=problem.fix, missing=(missing,), **where
                )
            elif tie.status == "changed":
                message = f"`{tie.source}` has changed since the design was last approved."
                missing = Missing(
                    f"Compare {element.id} with the code. The next approval records the new hash."
                )
                yield Finding.of("source.changed", message, missing=(missing,), **where)

    def record(self) -> bytes | None:
        """The new content of `RECORD`, or None if it needs no change. Other designs' entries stay."""
        hashes = self._recorded | self._hashes
        if hashes == self._recorded:
            return None
        content = {"version": RECORD_VERSION, "sources": dict(sorted(hashes.items()))}
        return (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode()

    @cached_property
    def _recorded(self) -> dict[str, str]:
        if not self._project.is_file(self._project.name(RECORD)):
            return {}
        try:
            content = json.loads(self._project.read(RECORD))
        except ValueError:
            content = None
        match content:
            case {"version": version, "sources": dict(hashes)} if version == RECORD_VERSION:
                return hashes
        message = f"`{RECORD}` is not a record of version {RECORD_VERSION}."
        raise Refusal.of(
            "input.format", message, Span(RECORD), "Restore it from version control, or upgrade Rebut."
        )

    def _content(self, source: str) -> bytes:
        """A file as it is, whatever its line ends. A Python symbol without its comments and layout."""
        file, _, symbol = source.partition("::")
        if not symbol:
            return self._project.read(file).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        if not file.endswith((".py", ".pyi")):
            message = f"`{file}` is not Python, so Rebut cannot find `{symbol}` in it."
            raise Refusal.of("source.missing", message, fix=f'Write `source = "{file}"`.')
        found: list[ast.AST] = [self._tree(file)]
        for name in symbol.replace("::", ".").split("."):
            defined = [pair for outer in found for pair in _definitions(getattr(outer, "body", ()))]
            found = [statement for candidate, statement in defined if candidate == name]
            if not found:
                fix = did_you_mean(name, dict(defined))
                raise Refusal.of("source.missing", f"`{file}` does not define `{symbol}`.", fix=fix)
        return "\n".join(map(ast.unparse, found)).encode(errors="backslashreplace")

    def _tree(self, file: str) -> ast.Module:
        if file not in self._trees:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._trees[file] = ast.parse(self._project.read(file))
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                line = f", at line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
                raise Refusal.of("source.missing", f"`{file}` cannot be read as Python{line}.") from None
        return self._trees[file]


def _definitions(statements: Iterable[ast.AST]) -> Iterator[tuple[str, ast.AST]]:
    """What a block defines, even under an `if` or a `try`."""
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield statement.name, statement
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            yield from ((name.id, statement) for name in names if isinstance(name.ctx, ast.Store))
        elif not isinstance(statement, ast.expr):
            yield from _definitions(ast.iter_child_nodes(statement))
