"""A folder of Python, read and never run: modules are nodes, packages scopes, and web routes routes."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rebut.collector import collector_paused
from rebut.formats.elements import rules, settings, unread
from rebut.formats.files import Files
from rebut.formats.python.dependencies import Imports, imports_of
from rebut.formats.python.routes import routes_of
from rebut.formats.python.tree import INIT, Module, Parts, Tree
from rebut.formats.python.values import Program
from rebut.model.declarations import Declaration
from rebut.model.structure import Component
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

# By the text, so that the routes of a module with a syntax error are opaque rather than absent.
_WEB_IMPORT = re.compile(r"(?:from|import)\s[\w\s,.]{0,200}?\b(?:fastapi|flask)")


def default_alias(path: str) -> str:
    """`src/my_app` gives `MyApp`."""
    words = re.findall(r"[^\W_]+", PurePosixPath(path).name)
    alias = "".join(word[0].upper() + word[1:] for word in words)
    return alias if alias.isidentifier() else "App"


@collector_paused()
def read_tree(files: Files, folder: str, alias: str, span: Span | None) -> tuple[Declaration, ...]:
    """What belongs in the scope `alias`, by which its modules name one another."""
    tree = Tree(files, folder)
    if not any(module.text is not None for module in tree.modules.values()):
        raise Refusal.of("input.path", f"There is no Python module that can be read in `{folder}`.", span)
    if any(alias in parts[:-1] for parts in tree.modules):
        message = f"`{folder}` holds a package named `{alias}`, so that name could mean either."
        raise Refusal.of("input.argument", message, span, "Import it under another alias.")
    program = Program(tree)
    imports = imports_of(tree, program)
    used = {parts for one in imports.values() for parts in one.modules}
    nodes = {
        parts: _node(module, imports[parts], alias)
        for parts, module in tree.modules.items()
        if parts[-1] != INIT or parts in used or imports[parts].modules or _has_code(module)
    }
    is_web = any(_WEB_IMPORT.search(module.text or "") for module in tree.modules.values())
    return rules(Span(folder)), *_nested(nodes), *(routes_of(program) if is_web else ())


def _has_code(module: Module) -> bool:
    """An `__init__.py` with at most a docstring and comments only marks its folder."""
    return module.text is None or not re.fullmatch(r'(?:\s|#.*)*+(?:"""[^"]*"""(?:\s|#.*)*+)?', module.text)


def _node(module: Module, imports: Imports, alias: str) -> Component:
    span = Span(module.file)
    depends = sorted(".".join((alias, *parts)) for parts in imports.modules if parts != module.parts)
    members = (
        *settings(span, depends=depends, packages=sorted(imports.packages)),
        *(unread(what, Span(module.file, line)) for what, line in imports.gaps.items()),
    )
    return Component("Node", module.parts[-1], members, span=span)


def _nested(nodes: dict[Parts, Component]) -> Iterator[Component]:
    packages: dict[str, dict[Parts, Component]] = {}
    for (first, *rest), node in nodes.items():
        if rest:
            packages.setdefault(first, {})[tuple(rest)] = node
        else:
            yield node
    for name, inner in packages.items():
        members = tuple(_nested(inner))
        yield Component("Scope", name, members, span=members[0].span)
