"""Whether a dependency, decorator or hook turns away a request that brings no credentials.

A name proves nothing. It must be a library's own guard, or code that ends in a 401 or a redirect to a login
page when it is followed with every credential absent. How credentials are then verified is not examined.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rebut.formats.python.anonymous import AnonymousRun, Outcome
from rebut.formats.python.values import (
    UNKNOWN,
    FunctionNode,
    Made,
    Scope,
    Value,
    argument,
    kind_of,
)

DEPENDS = {"fastapi.Depends", "fastapi.Security"}
SCHEMES = {
    f"fastapi.{name}"
    for name in (
        *("OAuth2", "OAuth2PasswordBearer", "OAuth2AuthorizationCodeBearer", "OpenIdConnect"),
        *("HTTPBasic", "HTTPBearer", "HTTPDigest", "APIKeyHeader", "APIKeyCookie", "APIKeyQuery"),
    )
}
DECORATORS = {
    "flask_login.login_required",
    "flask_login.fresh_login_required",
    "flask_security.login_required",
    "flask_security.auth_token_required",
    "flask_security.auth_required",
    "flask_jwt_extended.jwt_required",
}
HTTP_AUTH = {f"flask_httpauth.{name}" for name in ("HTTPBasicAuth", "HTTPDigestAuth", "HTTPTokenAuth")}
SENT = {"fastapi.Header", "fastapi.Cookie"}


@dataclass(frozen=True)
class Protection:
    """`guards` names all that runs before a handler, for a design to vouch for where no `login` is seen."""

    login: bool = False
    guards: frozenset[str] = frozenset()

    def __or__(self, other: "Protection") -> "Protection":
        return Protection(self.login or other.login, self.guards | other.guards)

    def weakest(self, other: "Protection") -> "Protection":
        if self.login != other.login:
            return other if self.login else self
        return Protection(self.login, self.guards & other.guards)


class Dependencies:
    """Those of FastAPI."""

    def __init__(self) -> None:
        self._outcomes: dict[Value, Outcome] = {}

    def listed(self, markers: Value) -> Protection:
        """For `dependencies=[...]`."""
        items = markers if isinstance(markers, tuple) else ()
        return Protection(Outcome.REFUSED in map(self._of_marker, items), frozenset(_names(items)))

    def before(self, handler: Value) -> Protection:
        return self.listed(_own_markers(handler))

    def _of_marker(self, marker: Value) -> Outcome:
        if not (isinstance(marker, Made) and marker.kind in DEPENDS):
            return Outcome.UNKNOWN
        dependency = marker.argument("dependency", 0)
        if dependency not in self._outcomes:
            self._outcomes[dependency] = Outcome.UNKNOWN  # which ends a circle
            self._outcomes[dependency] = self._of_dependency(dependency)
        return self._outcomes[dependency]

    def _of_dependency(self, dependency: Value) -> Outcome:
        match dependency:
            case Made(kind=kind) if kind in SCHEMES:
                outcomes: dict[Value, Outcome] = {True: Outcome.REFUSED, False: Outcome.GIVES_NONE}
                is_plain = len(dependency.call.args) <= 2  # a later one might be `auto_error`
                insists = dependency.argument("auto_error", default=True) if is_plain else UNKNOWN
                return outcomes.get(insists, Outcome.UNKNOWN)
            case Made(maker=Scope(node=ast.ClassDef())):
                return self._of_dependency(dependency.scope.attribute(dependency, "__call__"))
            case Scope(node=ast.ClassDef()):
                made = self._of_dependency(dependency.attribute(dependency, "__init__"))
                return made if made is Outcome.REFUSED else Outcome.UNKNOWN
            case Scope() if all(_keeps_function(dependency, one) for one in _decorators(dependency)):
                return Outcome.REFUSED if self.before(dependency).login else self._run(dependency)
        return Outcome.UNKNOWN

    def _run(self, function: Scope) -> Outcome:
        absent = {
            name
            for name, marker in _markers(function)
            if self._of_marker(marker) is Outcome.GIVES_NONE or _is_unsent(marker, function, name)
        }
        return AnonymousRun(function, absent, responds=False).outcome()


def _markers(function: Scope) -> Iterator[tuple[str, Value]]:
    """What each parameter's default or its last `Annotated` note says."""
    assert function.outer
    for parameter, default in function.parameters:
        notes = function.outer.value(parameter.annotation)
        values = [*(notes if isinstance(notes, tuple) else ()), function.outer.value(default)]
        markers = [one for one in values if isinstance(one, Made) and one.kind in DEPENDS | SENT]
        yield parameter.arg, markers[-1] if markers else None


def _own_markers(function: Value) -> tuple[Value, ...]:
    return tuple(marker for _, marker in _markers(function)) if isinstance(function, Scope) else ()


def _names(markers: Iterable[Value]) -> Iterator[str]:
    """Of the dependencies as they are written, and of theirs in turn."""
    pending, seen = list(markers), set()
    for marker in pending:
        if isinstance(marker, Made) and marker.kind in DEPENDS and marker not in seen:
            seen.add(marker)
            if written := argument(marker.call, "dependency", 0):
                yield ast.unparse(written)
                pending += _own_markers(marker.scope.value(written))


def _is_unsent(marker: Value, function: Scope, name: str) -> bool:
    """A header or cookie with no default but None."""
    if not (isinstance(marker, Made) and marker.kind in SENT):
        return False
    written = next(default for parameter, default in function.parameters if parameter.arg == name)
    defaults = [None if written is marker.call else written, *marker.call.args[:1]]
    defaults += [one.value for one in marker.call.keywords if one.arg in ("default", "default_factory", None)]
    return all(
        one is None or (isinstance(one, ast.Constant) and one.value in (None, ...)) for one in defaults
    )


def _decorators(function: Scope) -> list[ast.expr]:
    return function.node.decorator_list if isinstance(function.node, FunctionNode) else []


def _keeps_function(function: Scope, decorator: ast.expr) -> bool:
    assert function.outer
    value = function.outer.value(decorator)
    return isinstance(value, Made) and value.kind == "functools.wraps"


def of_view(view: Value, below: ast.expr | None = None, is_hook: bool = False) -> Protection:
    """For a Flask view or hook. A decorator above the one that registers it is never reached."""
    if isinstance(view, Made):
        return Protection(len(view.call.args) == 1 and _is_guard(view.call.func, view.scope))
    if not (isinstance(view, Scope) and view.outer and isinstance(view.node, FunctionNode)):
        return Protection()
    decorators = _decorators(view)
    applied = decorators[decorators.index(below) + 1 :] if below in decorators else decorators
    changing = [one for one in applied if not _keeps_function(view, one)]
    names = frozenset([*map(ast.unparse, changing), *([view.node.name] if is_hook else [])])
    if changing:
        return Protection(any(_is_guard(one, view.outer) for one in changing), names)
    # A view's own body is not followed, since it may do its work before it checks. A wrapper's is.
    return Protection((is_hook or bool(applied)) and _refuses(view), names)


def _is_guard(decorator: ast.expr, scope: Scope) -> bool:
    value = scope.value(decorator)
    if isinstance(value, Made) and value.argument("optional", 0 if "jwt" in value.kind else None):
        return False
    function = decorator.func if isinstance(decorator, ast.Call) else decorator
    if isinstance(function, ast.Attribute) and function.attr == "login_required":
        owner = scope.value(function.value)
        if isinstance(owner, Made) and owner.kind in HTTP_AUTH:
            return True
    if (value.kind if isinstance(value, Made) else kind_of(value)) in DECORATORS:
        return True
    if not (
        isinstance(value, Scope) and isinstance(wrapper := value.returned, Scope) and wrapper.outer is value
    ):
        return False
    others = [one for one in _decorators(wrapper) if not _keeps_function(wrapper, one)]
    return any(_is_library_guard(one, value) for one in others) if others else _refuses(wrapper)


def _is_library_guard(decorator: ast.expr, scope: Scope) -> bool:
    return not isinstance(scope.value(decorator), Scope) and _is_guard(decorator, scope)


def _refuses(function: Scope) -> bool:
    return AnonymousRun(function, set(), responds=True).outcome() is Outcome.REFUSED
