"""Reads a design's files, and those that they import."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from rebut.formats import read_foreign
from rebut.formats.files import walk
from rebut.formats.text import decode
from rebut.lang.parser import parse, parse_expression
from rebut.model.declarations import Constant, Declaration, Import, Machine, System
from rebut.model.design import Design
from rebut.model.limits import check_chain
from rebut.model.marks import qualified
from rebut.model.structure import Component, ElementDeclaration, Port, Route, Use
from rebut.project.files import DEFAULT_PATH, Project
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import did_you_mean

INLINE = "<source>"
MAX_ALIASES = 100

Parsed = Mapping[str, tuple[str, Iterable[Declaration]]]
"""Some files' text with its declarations. A file that still has that text is not parsed again."""


def load(
    project: Project, path: str | Path | None = None, source: str | None = None, parsed: Parsed | None = None
) -> Design:
    """The design at `path`, or the one written in `source`."""
    if source is not None:
        if path is not None:
            raise Refusal.of("input.argument", "Give `path` or `source`, not both.")
        return load_files(replace(project, overlay={INLINE: source.encode(errors="replace")}), [INLINE])
    path = DEFAULT_PATH if path is None else path
    if files := project.design_files(path):
        return load_files(project, files, parsed)
    if _is_only_code(project, folder := project.name(path)):
        return _alone(_python_tree(project, folder, "", None), folder)
    message = f"There is no design at `{project.name(path)}`."
    raise Refusal.of(
        "input.path",
        message,
        fix="Name a file or a folder of .rebut files, give the text as `source`, or run `rebut init`.",
    )


def load_files(project: Project, files: list[str], parsed: Parsed | None = None) -> Design:
    loader = _Loader(project, files, parsed or {})
    declarations = [declaration for file in files for declaration in loader.read(file)]
    loader.errors.raise_if_any()
    return (
        Design(tuple(declarations), loader.texts)
        if loader.texts or not files
        else _alone(declarations, files[0])
    )


def _alone(declarations: list[Declaration], file: str) -> Design:
    """Code or services that no design speaks of are held to the rules of architecture."""
    has_nodes = any(isinstance(declaration, Component) for declaration in declarations)
    return Design((*declarations, *([Use("architecture", span=Span(file))] if has_nodes else [])))


def _is_only_code(project: Project, folder: str) -> bool:
    """Where a design lies further down, a pass for the code might be taken for that design's."""
    suffixes = {PurePosixPath(file).suffix for file in walk(project, folder)}
    return ".py" in suffixes and ".rebut" not in suffixes


def _python_tree(project: Project, folder: str, alias: str, span: Span | None) -> list[Declaration]:
    from rebut.formats.python import default_alias, read_tree

    alias = alias or default_alias(folder)
    return _scoped(list(read_tree(project, folder, alias, span)), alias, folder)


class _Loader:
    def __init__(self, project: Project, own_files: list[str], parsed: Parsed) -> None:
        self.project = project
        self.errors = Errors()
        self.texts: dict[str, str] = {}
        self._own_files, self._parsed = set(own_files), parsed
        self._aliases: dict[str, set[str]] = {}

    def read(self, file: str, span: Span | None = None, depth: int = 0) -> list[Declaration]:
        declarations: list[Declaration] = []
        with self.errors.collect():
            for declaration in self._declarations(file, self.project.read(file, span)):
                declarations.append(declaration)
                if isinstance(declaration, Import):
                    with self.errors.collect():
                        declarations += self._follow(declaration, depth + 1)
        return declarations

    def _declarations(self, file: str, data: bytes) -> Iterable[Declaration]:
        if file != INLINE and not file.lower().endswith(".rebut"):
            return read_foreign(data, file, self.project)
        text = decode(data, file)
        if file in self._own_files:
            self.texts[file] = text
        known, declarations = self._parsed.get(file, (None, ()))
        return declarations if known == text else parse(text, file)

    def _follow(self, request: Import, depth: int) -> list[Declaration]:
        file = self.project.name(PurePosixPath(request.span.file).parent / request.path, request.span)
        aliases = self._aliases.setdefault(file, set())
        if file in self._own_files or request.alias in aliases:
            return []
        check_chain(depth, "imports", request.span)
        if len(aliases) == MAX_ALIASES:
            message = f"`{file}` is imported under more than the limit of {MAX_ALIASES} aliases."
            raise Refusal.of("input.limit", message, request.span)
        aliases.add(request.alias)
        if self.project.entries(file):
            return _python_tree(self.project, file, request.alias, request.span)
        return _scoped(_aliased(self.read(file, request.span, depth), request.alias), request.alias, file)


def _aliased(declarations: list[Declaration], alias: str) -> list[Declaration]:
    """An alias renames a file's one machine, and is a prefix where it has several."""
    several = sum(isinstance(declaration, Machine | System) for declaration in declarations) > 1
    return [
        replace(declaration, name=f"{alias}.{declaration.name}" if several else alias)
        if alias and isinstance(declaration, Machine | System)
        else declaration
        for declaration in declarations
    ]


def _scoped(declarations: list[Declaration], alias: str, file: str) -> list[Declaration]:
    """An alias is also the scope of a file's graph. Its span lies in that file, so no patch may edit it."""
    elements = tuple(one for one in declarations if isinstance(one, ElementDeclaration))
    if not (alias and elements):
        return declarations
    others = [one for one in declarations if not isinstance(one, ElementDeclaration)]
    return [*others, Component("Scope", alias, elements, span=Span(file))]


def with_constants(design: Design, values: Mapping[str, str]) -> Design:
    """The design with other values for some constants, each named alone or after what holds it."""
    if not values:
        return design
    declared: set[str] = set()

    def rewrite(declaration: Declaration, owner: str) -> Declaration:
        if isinstance(declaration, Machine | System | Component | Port | Route):
            members = tuple(rewrite(member, declaration.name) for member in declaration.members)
            return replace(declaration, members=members)
        if isinstance(declaration, Constant):
            declared.update(names := (qualified(owner, declaration.name), declaration.name))
            for name in names:
                if name in values:
                    return replace(declaration, value=parse_expression(values[name], f"<{name}>"))
        return declaration

    declarations = tuple(rewrite(declaration, "") for declaration in design.declarations)
    for name in values:
        if name not in declared:
            message = f"The design has no constant `{name}`."
            raise Refusal.of("input.argument", message, fix=did_you_mean(name, declared))
    return replace(design, declarations=declarations)
