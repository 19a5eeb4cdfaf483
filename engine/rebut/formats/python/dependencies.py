"""What each module imports, as grimp reads it.

`grimp.build_graph` finds a package through `sys.path` and reads the disk itself. Its scanner, used here,
takes texts, so nothing is imported, cached or read around the project. pyproject.toml pins the version.
"""

import ast
from dataclasses import dataclass, field
from importlib.util import resolve_name

from grimp import Module as GrimpModule
from grimp import _rustgrimp as scanner  # type: ignore[attr-defined]
from grimp.application.ports.modulefinder import FoundPackage, ModuleFile
from grimp.exceptions import SourceSyntaxError

from rebut.formats.python.tree import INIT, Module, Parts, Tree
from rebut.formats.python.values import External, Program, argument

IMPORTERS = (External("importlib.import_module"), External("__import__"))
# The scanner's files in memory lose the indentation that their lines share, leaving out the first.
PREAMBLE = "#\n#\n"


@dataclass
class Imports:
    """`packages` are those outside the tree, and `gaps` what could not be read, with its line."""

    modules: set[Parts] = field(default_factory=set)
    packages: set[str] = field(default_factory=set)
    gaps: dict[str, int] = field(default_factory=dict)

    def add(self, name: str, tree: Tree) -> None:
        if name in tree.by_name:
            self.modules.add(tree.by_name[name].parts)
        elif (top := name.partition(".")[0]).isidentifier() and top not in tree.packages:
            self.packages.add(top)


def imports_of(tree: Tree, program: Program) -> dict[Parts, Imports]:
    scan = _Scan(tree)
    readable = [module for module in tree.modules.values() if module.text is not None]
    scan.read(readable)
    for module in tree.modules.values():
        if module.text is None:
            scan.found[module.parts].gaps[module.problem] = 1
        elif "import_module" in module.text or "__import__" in module.text:
            _add_computed(scan.found[module.parts], module, program)
    return scan.found


class _Scan:
    def __init__(self, tree: Tree) -> None:
        self.found = {parts: Imports() for parts in tree.modules}
        self._tree = tree
        by_top: dict[str, set[ModuleFile]] = {}
        for name in tree.by_name:
            by_top.setdefault(name.partition(".")[0], set()).add(ModuleFile(GrimpModule(name), 0))
        self._packages = {FoundPackage(top, f"/{top}", frozenset(files)) for top, files in by_top.items()}

    def read(self, modules: list[Module]) -> None:
        """One syntax error stops a whole scan, so the halves are tried until it stands alone."""
        try:
            self._read_together(modules)
        except SourceSyntaxError as error:
            if modules[1:]:
                self.read(modules[: len(modules) // 2])
                self.read(modules[len(modules) // 2 :])
            else:
                line = max((error.lineno or 1) - PREAMBLE.count("\n"), 1)
                self.found[modules[0].parts].gaps["a module with a syntax error"] = line

    def _read_together(self, modules: list[Module]) -> None:
        names = {self._tree.full_name(module): module for module in modules}
        texts = {_file(name, module): f"{PREAMBLE}{module.text}" for name, module in names.items()}
        scanned = scanner.scan_for_imports(
            module_files=tuple(ModuleFile(GrimpModule(name), 0) for name in names),
            found_packages=self._packages,
            include_external_packages=True,
            exclude_type_checking_imports=False,
            file_system=scanner.FakeBasicFileSystem(content_map=texts),
        )
        for importer, imports in scanned.items():
            for one in imports:
                self.found[names[importer.name].parts].add(one.imported.name, self._tree)


def _file(name: str, module: Module) -> str:
    return "/" + name.replace(".", "/") + (f"/{INIT}.py" if module.parts[-1] == INIT else ".py")


def _add_computed(imports: Imports, module: Module, program: Program) -> None:
    """Calls of `import_module`, which grimp does not see."""
    if (top := program.scope_of(module)) is None:
        imports.gaps.setdefault("a module that may compute its imports", 1)
        return
    for made in (*top.calls_of("import_module"), *top.calls_of("__import__")):
        if made.maker in IMPORTERS:
            call, scope = made.call, made.scope
            name, anchor = scope.value(argument(call, "name", 0)), argument(call, "package", 1)
            if isinstance(name, str) and name.startswith("."):
                own = isinstance(anchor, ast.Name) and anchor.id == "__package__"
                name = _absolute(name, program.package_of(module) if own else scope.value(anchor))
            if isinstance(name, str):
                imports.add(name, program.tree)
            else:
                imports.gaps.setdefault("an import whose name is computed", call.lineno)


def _absolute(name: str, package: object) -> str | None:
    try:
        return resolve_name(name, package) if isinstance(package, str) else None
    except ImportError:
        return None
