"""What an expression stands for, as far as the text alone shows.

A name has a value only if its scope binds it exactly once. Whatever is in doubt is `UNKNOWN`.
"""

import ast
import builtins
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from rebut.formats.python.tree import INIT, Module, Tree
from rebut.report.findings import Span

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
MAX_STEPS = 40
MAX_TEXT = 2000


@dataclass(frozen=True)
class External:
    """A module, or a name from outside the tree, by its dotted name."""

    name: str


@dataclass(frozen=True)
class Made:
    """The result of one call in the text."""

    call: ast.Call
    scope: "Scope"

    @property
    def maker(self) -> "Value":
        return self.scope.value(self.call.func)

    @property
    def kind(self) -> str:
        return kind_of(self.maker)

    def argument(self, name: str, position: int | None = None, default: "Value" = None) -> "Value":
        if (given := argument(self.call, name, position)) is not None:
            return self.scope.value(given)
        spread = any(keyword.arg is None for keyword in self.call.keywords)
        return UNKNOWN if spread or any(isinstance(one, ast.Starred) for one in self.call.args) else default


@dataclass(frozen=True)
class Parameter:
    name: str
    function: "Scope"


@dataclass(frozen=True)
class OneOf:
    """The variable of a loop."""

    options: tuple["Value", ...]


@dataclass(frozen=True)
class Unknown:
    pass


UNKNOWN = Unknown()
Value: TypeAlias = (
    "External | Made | Scope | Parameter | OneOf | Unknown | tuple[Value, ...] | str | int | None"
)


def kind_of(value: Value) -> str:
    """`fastapi.security.http.HTTPBearer` is a `fastapi.HTTPBearer`, wherever it was imported from."""
    parts = value.name.split(".") if isinstance(value, External) else []
    return f"{parts[0]}.{parts[-1]}" if parts[1:] else "".join(parts)


def argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        spread = [one for one in call.args[: position + 1] if isinstance(one, ast.Starred)]
        return spread[0] if spread else call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All that is under a node, but for the bodies of functions and classes."""
    pending = [node]
    for one in pending:
        yield one
        if isinstance(one, FunctionNode):
            pending += one.decorator_list
        elif not isinstance(one, ast.ClassDef):
            pending += ast.iter_child_nodes(one)


class Program:
    """The modules of a tree, each parsed when it is first needed."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.steps = 0
        self._scopes: dict[str, Scope | None] = {}

    def scope_of(self, module: Module) -> "Scope | None":
        if module.file not in self._scopes:
            self._scopes[module.file] = None
            try:
                with warnings.catch_warnings(action="ignore"):
                    node = None if module.text is None else ast.parse(module.text)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                node = None
            self._scopes[module.file] = Scope(node, None, module, self) if node else None
        return self._scopes[module.file]

    def package_of(self, module: Module) -> str:
        name = self.tree.full_name(module)
        return name if module.parts[-1] == INIT else name.rpartition(".")[0]

    def member(self, module: str, name: str, asker: "Scope | None" = None) -> Value:
        """A package that imports its own submodule means that, and not what it is about to bind."""
        found = self.tree.by_name.get(module)
        scope = found and self.scope_of(found)
        if scope and scope is not asker and scope.binds(name):
            return scope.lookup(name)
        dotted = f"{module}.{name}"
        if not found or dotted in self.tree.by_name or dotted in self.tree.packages:
            return External(dotted)
        return scope.starred(name) if scope else UNKNOWN


class Scope:
    """A module, function or class, which is also the value of its name."""

    def __init__(
        self,
        node: ast.Module | FunctionNode | ast.ClassDef,
        outer: "Scope | None",
        module: Module,
        program: Program,
    ) -> None:
        self.node, self.outer, self.module, self.program = node, outer, module, program
        self._values: dict[str, Value] = {}

    def span(self, node: ast.expr | ast.stmt) -> Span:
        return Span(self.module.file, node.lineno, node.col_offset + 1)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [one for statement in self.node.body for one in own_nodes(statement)]

    @cached_property
    def inner(self) -> dict[FunctionNode | ast.ClassDef, "Scope"]:
        definitions = (one for one in self.nodes if isinstance(one, FunctionNode | ast.ClassDef))
        return {one: Scope(one, self, self.module, self.program) for one in definitions}

    @cached_property
    def scopes(self) -> list["Scope"]:
        return [self, *(scope for inner in self.inner.values() for scope in inner.scopes)]

    def calls_of(self, name: str) -> Iterator["Made"]:
        """By spelling alone, which spares reading every module that the other calls lead to."""
        spellings = {name, *re.findall(rf"{name}\s+as\s+(\w+)", self.module.text or "")}
        for scope in self.scopes:
            for node in scope.nodes:
                match node:
                    case ast.Call(ast.Name(last) | ast.Attribute(_, last)) if last in spellings:
                        yield Made(node, scope)

    @cached_property
    def parameters(self) -> list[tuple[ast.arg, ast.expr | None]]:
        """Each with its default."""
        if not isinstance(self.node, FunctionNode):
            return []
        given = self.node.args
        positional = [*given.posonlyargs, *given.args]
        defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults, *given.kw_defaults]
        rest = [(one, None) for one in (given.vararg, given.kwarg) if one]
        return [*zip([*positional, *given.kwonlyargs], defaults, strict=True), *rest]

    @cached_property
    def returned(self) -> Value:
        """What a function gives, if it has one `return`."""
        returns = [one for one in self.nodes if isinstance(one, ast.Return)]
        return self.value(returns[0].value) if len(returns) == 1 else UNKNOWN

    @cached_property
    def _bindings(self) -> dict[str, list[ast.AST]]:
        """For each name, the statements that bind it. Only simple ones are looked into."""
        simple: dict[ast.AST, ast.AST] = {}
        bindings: dict[str, list[ast.AST]] = {one.arg: [one] for one, _ in self.parameters}
        for node in self.nodes:
            match node:
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(items)) if _is_paired(targets, items):
                    simple |= {one: ast.Assign([one], item) for one, item in zip(targets, items, strict=True)}
                case ast.Assign(targets):
                    simple |= dict.fromkeys(targets, node)
                case ast.AnnAssign(target) | ast.For(target):
                    simple[target] = node
                case ast.Name(name, ast.Store() | ast.Del()):
                    bindings.setdefault(name, []).append(simple.get(node, node))
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                    bindings.setdefault(name, []).append(node)
                case ast.Import(names) | ast.ImportFrom(_, names):
                    for alias in names:
                        bindings.setdefault(_bound(alias), []).append(node)
        return bindings

    def binds(self, name: str) -> bool:
        return name in self._bindings

    def lookup(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = UNKNOWN  # which ends a circle of names
            self._values[name] = self._resolve(name)
        return self._values[name]

    def _resolve(self, name: str) -> Value:
        if name in self._bindings:
            if name in self.module.rebound:
                return UNKNOWN
            values = {self._bound_by(binding, name) for binding in self._bindings[name]}
            return values.pop() if len(values) == 1 else UNKNOWN
        outer = self.outer
        while outer and isinstance(outer.node, ast.ClassDef):
            outer = outer.outer
        if outer:
            return outer.lookup(name)
        return External(name) if hasattr(builtins, name) else self.starred(name)

    def starred(self, name: str) -> Value:
        """What `from … import *` may have brought, if that leaves no doubt."""
        key = f"*{name}"
        if key not in self._values:
            self._values[key] = UNKNOWN
            values = {self._bound_by(binding, name) for binding in self._bindings.get("*", ())} - {UNKNOWN}
            self._values[key] = values.pop() if len(values) == 1 else UNKNOWN
        return self._values[key]

    def _bound_by(self, binding: ast.AST, name: str) -> Value:
        match binding:
            case ast.Assign(_, expr) | ast.AnnAssign(_, _, ast.expr() as expr):
                return self.value(expr)
            case ast.For(_, expr):
                return OneOf(items) if isinstance(items := self.value(expr), tuple) else UNKNOWN
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self.inner[binding]
            case ast.arg():
                return Parameter(name, self)
            case ast.Import(names):
                return next(
                    External(one.name if one.asname else name) for one in names if _bound(one) == name
                )
            case ast.ImportFrom(_, names):
                original = next((one.name for one in names if _bound(one) == name), name)
                return self.program.member(self._source(binding), original, self)
        return UNKNOWN

    def _source(self, statement: ast.ImportFrom) -> str:
        package = self.program.package_of(self.module).rsplit(".", max(statement.level - 1, 0))[0]
        return ".".join(filter(None, [package if statement.level else "", statement.module]))

    def value(self, expr: ast.expr | None) -> Value:
        if self.program.steps == MAX_STEPS:
            return UNKNOWN
        self.program.steps += 1
        try:
            value = None if expr is None else self._evaluate(expr)
        finally:
            self.program.steps -= 1
        return UNKNOWN if isinstance(value, str | tuple) and len(value) > MAX_TEXT else value

    def _evaluate(self, expr: ast.expr) -> Value:
        match expr:
            case ast.Constant(str() | int() | None as constant):
                return constant
            case ast.Name(name):
                return self.lookup(name)
            case ast.Attribute(base, name):
                return self.attribute(self.value(base), name)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return tuple(map(self.value, items))
            case ast.JoinedStr(pieces):
                return _joined([self.value(piece) for piece in pieces] or [""])
            case ast.FormattedValue(inner, -1, None):
                return self.value(inner)
            case ast.BinOp(left, ast.Add(), right):
                return _joined([self.value(left), self.value(right)])
            case ast.Subscript(base, ast.Tuple([_, *notes])) if self._is_annotated(base):
                return tuple(map(self.value, notes))
            case ast.Call(function):
                made = self.value(function)
                given = made.returned if isinstance(made, Scope) and made.is_factory else UNKNOWN
                return given if isinstance(given, Scope | Made) else Made(expr, self)
        return UNKNOWN

    def _is_annotated(self, base: ast.expr) -> bool:
        return kind_of(self.value(base)) in ("typing.Annotated", "typing_extensions.Annotated")

    @property
    def is_factory(self) -> bool:
        """Whether it is a plain function that builds something under a name, and returns that."""
        match self.node:
            case ast.FunctionDef(decorator_list=[], body=[*_, ast.Return(ast.Name())]):
                return True
        return False

    def attribute(self, base: Value, name: str) -> Value:
        """A class gives only methods and text: a setting's default may make a path, but no guard."""
        match base:
            case External(dotted):
                return self.program.member(dotted, name)
            case OneOf(options):
                return OneOf(tuple(self.attribute(option, name) for option in options))
            case Scope(node=ast.ClassDef()) if base.binds(name):
                value = base.lookup(name)
                return value if isinstance(value, str | Scope) else UNKNOWN
            case Made(maker=Scope(node=ast.ClassDef()) as maker):
                return self.attribute(maker, name)
        return UNKNOWN


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _is_paired(targets: list[ast.expr], items: list[ast.expr]) -> bool:
    return len(targets) == len(items) and not any(isinstance(one, ast.Starred) for one in (*targets, *items))


def _joined(pieces: list[Value]) -> Value:
    if len(texts := [piece for piece in pieces if isinstance(piece, str)]) == len(pieces):
        return "".join(texts)
    lists = [piece for piece in pieces if isinstance(piece, tuple)]
    return sum(lists, ()) if len(lists) == len(pieces) else UNKNOWN
