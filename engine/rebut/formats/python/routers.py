"""Finds the calls that build FastAPI and Flask applications: routes, the routers they are on, and mounts."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from rebut.formats.python.tree import Module
from rebut.formats.python.values import UNKNOWN, Made, OneOf, Parameter, Program, Scope, Value, argument

APPLICATIONS = {"fastapi.FastAPI", "flask.Flask"}
ROUTERS = {*APPLICATIONS, "fastapi.APIRouter", "flask.Blueprint"}
VERBS = {"get", "put", "post", "delete", "patch", "options", "head", "trace"}
DECORATING = {*VERBS, "route", "api_route", "websocket", "websocket_route"}
ADDING = {"add_url_rule", "add_api_route", "add_route", "add_api_websocket_route", "add_websocket_route"}
MOUNTING = {"include_router", "register_blueprint", "mount"}
# Extensions add routes of their own making: Flask-RESTful and Flask-RESTX, Flask-Admin.
FOREIGN = {"add_resource", "add_namespace", "add_view"}
HOOK = "before_request"

_SIGNS = re.compile(
    r"\b(?:FastAPI|APIRouter|Flask|Blueprint)\b"
    rf"|\.(?:{'|'.join(sorted({*ADDING, *MOUNTING, *FOREIGN, HOOK, 'route', 'api_route'}))})\b"
    rf"|^[ \t\f]*@.*\.(?:{'|'.join(sorted(DECORATING))})\b|\.(?:{'|'.join(sorted(VERBS))})\(.*\)\(",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Registration:
    """One call of `method` on `owner`, which is None if no router can be traced. `target` is what it adds."""

    method: str
    owner: Made | None
    call: Made
    target: Value


@dataclass
class Wiring:
    program: Program
    routes: list[Registration] = field(default_factory=list)
    mounts: list[Registration] = field(default_factory=list)
    hooks: dict[Made, list[tuple[Value, ast.expr | None]]] = field(default_factory=dict)
    prefilled: list[Made] = field(default_factory=list)
    unparsed: list[Module] = field(default_factory=list)
    _passed: dict[Parameter, tuple[Value, ...]] = field(default_factory=dict)

    @cached_property
    def modules(self) -> list[Module]:
        """Tests build applications of their own, and override the real one's guards."""
        return [module for module in self.program.tree.modules.values() if not module.is_test]

    def read(self) -> None:
        for module in self.modules:
            if module.text and _SIGNS.search(module.text):
                if top := self.program.scope_of(module):
                    for scope in top.scopes:
                        self._read_scope(scope)
                else:
                    self.unparsed.append(module)

    def _read_scope(self, scope: Scope) -> None:
        applied: dict[ast.expr, Value] = {}
        for node, inner in scope.inner.items():
            applied |= dict.fromkeys(node.decorator_list, inner)
        calls = [node for node in scope.nodes if isinstance(node, ast.Call)]
        applied |= {call.func: scope.value(call.args[0]) for call in calls if _applies_decorator(call)}
        for call in calls:
            made = Made(call, scope)
            if any(keyword.arg == "routes" for keyword in call.keywords) and as_router(made):
                self.prefilled.append(made)
            elif isinstance(call.func, ast.Attribute):
                self._read_call(made, call.func, applied)
        self._read_hooks(scope)

    def _read_call(self, call: Made, function: ast.Attribute, applied: dict[ast.expr, Value]) -> None:
        method = function.attr
        if method not in {*DECORATING, *ADDING, *MOUNTING, *FOREIGN}:
            return
        if method in VERBS and call.call not in applied and not _has_path(call.call):
            return  # tracing every dictionary's `get` would take minutes
        for owner in self._owners(function.value, call.scope):
            router = as_router(owner)
            if router is None and not _looks_registered(method, call, call.call in applied):
                continue
            if method in MOUNTING:
                given = call.argument("app", 1) if method == "mount" else _first(call, "router", "blueprint")
                self.mounts += (Registration(method, router, call, one) for one in self._options(given))
            else:
                handler = call.argument("view_func", 2) if "url" in method else call.argument("endpoint", 1)
                target = applied.get(call.call, UNKNOWN) if method in DECORATING else handler
                self.routes.append(Registration(method, router, call, target))

    def _read_hooks(self, scope: Scope) -> None:
        """Only a hook that is registered whenever its router is made can be counted on."""
        for statement in scope.node.body:
            uses: list[tuple[ast.expr, Value, ast.expr | None]] = []
            match statement:
                case ast.FunctionDef(decorator_list=marks) | ast.AsyncFunctionDef(decorator_list=marks):
                    uses = [(mark, scope.inner[statement], mark) for mark in marks]
                case ast.Expr(ast.Call(function, [hook])):
                    uses = [(function, scope.value(hook), None)]
            for function, value, mark in uses:
                if isinstance(function, ast.Attribute) and function.attr == HOOK:
                    router = as_router(scope.value(function.value))
                    if router and router.scope is scope:
                        self.hooks.setdefault(router, []).append((value, mark))

    def _owners(self, expr: ast.expr, scope: Scope) -> list[Value]:
        if isinstance(expr, ast.Attribute) and expr.attr == "router" and as_router(scope.value(expr.value)):
            expr = expr.value
        return self._options(scope.value(expr))

    def _options(self, value: Value, seen: tuple[Value, ...] = ()) -> list[Value]:
        """All that a loop's variable or a function's parameter may be."""
        if value in seen or not isinstance(value, OneOf | Parameter):
            return [value]
        if isinstance(value, Parameter) and value not in self._passed:
            self._passed[value] = tuple(self._arguments(value))
        options = value.options if isinstance(value, OneOf) else self._passed[value]
        found = (one for option in dict.fromkeys(options) for one in self._options(option, (*seen, value)))
        return list(dict.fromkeys(found)) or [UNKNOWN]

    def _arguments(self, parameter: Parameter) -> Iterator[Value]:
        function = parameter.function
        name = getattr(function.node, "name", "")
        position = [one.arg for one, _ in function.parameters].index(parameter.name)
        if parameter.name in ("self", "cls", "request"):
            return
        for module in self.modules:
            top = self.program.scope_of(module) if name in (module.text or "") else None
            for call in top.calls_of(name) if top else ():
                if call.maker is function:
                    yield call.argument(parameter.name, position, UNKNOWN)


def as_router(value: Value) -> Made | None:
    return value if isinstance(value, Made) and value.kind in ROUTERS else None


def _first(call: Made, *names: str) -> Value:
    return next(filter(None, (call.argument(name, 0) for name in names)), UNKNOWN)


def _applies_decorator(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Call) and len(call.args) == 1


def _has_path(call: ast.Call) -> bool:
    written = argument(call, "path", 0)
    return isinstance(written, ast.Constant) and str(written.value).startswith("/")


def _looks_registered(method: str, call: Made, decorates: bool) -> bool:
    """For a call on something unknown, which may as well be `mock.patch` or a dictionary's `get`."""
    written = call.argument("path", 0, UNKNOWN)
    if method in DECORATING:
        return decorates and (not isinstance(written, str) or written[:1] in ("", "/"))
    return method != "mount" or (isinstance(written, str) and written.startswith("/"))
