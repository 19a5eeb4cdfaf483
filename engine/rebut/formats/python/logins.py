"""Whether a dependency, decorator or hook turns away a request that brings no credentials.

A name proves nothing. It must be a library's own guard, or code that ends in a 401 or a redirect to a login
page when it is followed with every credential absent. How credentials are then verified is not examined.
"""

import ast
from collections.abc import Iterator
from enum import Enum, auto

from rebut.formats.python.values import (
    UNKNOWN,
    External,
    FunctionNode,
    Made,
    Parameter,
    Scope,
    Value,
    kind_of,
    own_nodes,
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
IDENTITIES = (External("flask.g.user"), External("flask.request.authorization"))
CARRIERS = {"headers", "cookies", "args", "query_params", "session"}


class Outcome(Enum):
    """Of a request without credentials."""

    REFUSED = auto()
    GIVES_NONE = auto()
    GOES_ON = auto()
    UNKNOWN = auto()


class Logins:
    def __init__(self) -> None:
        self._outcomes: dict[Value, Outcome] = {}

    def among(self, dependencies: Value) -> bool:
        """For FastAPI's `dependencies=[...]`."""
        return isinstance(dependencies, tuple) and Outcome.REFUSED in map(self.of_marker, dependencies)

    def before(self, handler: Value) -> bool:
        """For the parameters of a FastAPI handler."""
        return isinstance(handler, Scope) and self.among(tuple(marker for _, marker in _markers(handler)))

    def of_marker(self, marker: Value) -> Outcome:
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
                return Outcome.REFUSED if self.before(dependency) else self._run(dependency)
        return Outcome.UNKNOWN

    def _run(self, function: Scope) -> Outcome:
        absent = {
            name
            for name, marker in _markers(function)
            if self.of_marker(marker) is Outcome.GIVES_NONE or _is_unsent(marker, function, name)
        }
        return _AnonymousRun(function, absent, responds=False).outcome()


def _markers(function: Scope) -> Iterator[tuple[str, Value]]:
    """What each parameter's default or its last `Annotated` note says."""
    assert function.outer
    for parameter, default in function.parameters:
        notes = function.outer.value(parameter.annotation)
        values = [*(notes if isinstance(notes, tuple) else ()), function.outer.value(default)]
        markers = [one for one in values if isinstance(one, Made) and one.kind in DEPENDS | SENT]
        yield parameter.arg, markers[-1] if markers else None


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


def is_guarded(view: Value, below: ast.expr | None = None, is_hook: bool = False) -> bool:
    """For a Flask view or hook. A decorator above the one that registers it is never reached."""
    if isinstance(view, Made):
        return _is_guard(view.call.func, view.scope) and len(view.call.args) == 1
    if not (isinstance(view, Scope) and view.outer and isinstance(view.node, FunctionNode)):
        return False
    decorators = _decorators(view)
    applied = decorators[decorators.index(below) + 1 :] if below in decorators else decorators
    if any(_is_guard(decorator, view.outer) for decorator in applied):
        return True
    # A view's own body is not followed, since it may do its work before it checks.
    stands_before = is_hook or bool(applied)
    return stands_before and all(_keeps_function(view, one) for one in applied) and _refuses(view)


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
    return _AnonymousRun(function, set(), responds=True).outcome() is Outcome.REFUSED


class _AnonymousRun:
    """`absent` holds the variables that are None. What a function returns is sent only if it `responds`."""

    def __init__(self, function: Scope, absent: set[str], responds: bool) -> None:
        self._scope, self._absent, self._responds = function, absent, responds

    def outcome(self) -> Outcome:
        outcome = self._block(self._scope.node.body)
        return Outcome.UNKNOWN if outcome is Outcome.GOES_ON else outcome

    def _block(self, statements: list[ast.stmt]) -> Outcome:
        outcomes = (self._statement(statement) for statement in statements)
        return next((one for one in outcomes if one is not Outcome.GOES_ON), Outcome.GOES_ON)

    def _statement(self, statement: ast.stmt) -> Outcome:
        match statement:
            case ast.If(test, then, otherwise) if (truth := self._truth(test)) is not None:
                return self._block(then if truth else otherwise)
            case ast.Raise(ast.expr() as error):
                return Outcome.REFUSED if self._is_401(self._scope.value(error)) else Outcome.UNKNOWN
            case ast.Expr(call) | ast.Return(ast.Call() as call) if self._aborts(self._scope.value(call)):
                return Outcome.REFUSED
            case ast.Return(given):
                if given is None or self._is_absent(given):
                    return Outcome.GIVES_NONE
                return Outcome.REFUSED if self._responds and self._sends_away(given) else Outcome.UNKNOWN
            case ast.Assign([ast.Name(name)], given) if self._is_absent(given):
                self._absent.add(name)
                return Outcome.GOES_ON
        nodes = list(own_nodes(statement))
        self._absent -= {
            one.id for one in nodes if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)
        }
        return Outcome.UNKNOWN if any(map(self._may_admit, nodes)) else Outcome.GOES_ON

    def _may_admit(self, node: ast.AST) -> bool:
        """It leaves the function, calls the wrapped view, or may make up a user."""
        match node:
            case ast.Return() | ast.Yield() | ast.YieldFrom():
                return True
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                return True
            case ast.Name():
                value = self._scope.value(node)
                wrapped = isinstance(value, Parameter) and value.function is self._scope.outer
                return (wrapped and self._responds) or kind_of(value) == "flask_login.login_user"
        return False

    def _truth(self, test: ast.expr) -> bool | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return None if (truth := self._truth(operand)) is None else not truth
            case ast.BoolOp(operator, operands):
                truths, decisive = [self._truth(one) for one in operands], isinstance(operator, ast.Or)
                return decisive if decisive in truths else None if None in truths else not decisive
            case ast.Compare(left, [operator], [right]):
                return self._comparison(left, operator, right)
            case ast.Attribute(user, "is_authenticated") if self._kind(user).endswith(".current_user"):
                return False
        return False if self._is_absent(test) else None

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> bool | None:
        negated = isinstance(operator, ast.IsNot | ast.NotEq | ast.NotIn)
        if isinstance(operator, ast.In | ast.NotIn):
            return negated if self._is_carrier(right) else None
        if not (self._is_absent(left) and isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq)):
            return None
        # A secret from the environment may be unset, and would then equal a missing token.
        other = self._scope.value(right)
        return (
            not negated if self._is_absent(right) else negated if isinstance(other, str) and other else None
        )

    def _is_absent(self, expr: ast.expr) -> bool:
        match expr:
            case ast.Constant(None):
                return True
            case ast.Name(name):
                return name in self._absent
            case ast.Call(ast.Attribute(carrier, "get"), [_] | [_, ast.Constant(None)], []):
                return self._is_carrier(carrier)
            case ast.Attribute():
                return self._scope.value(expr) in IDENTITIES
        return False

    def _is_carrier(self, expr: ast.expr) -> bool:
        if isinstance(expr, ast.Attribute) and expr.attr in CARRIERS:
            owner = self._scope.value(expr.value)
            is_own = isinstance(owner, Parameter) and owner.name == "request"
            return is_own or kind_of(owner) == "flask.request"
        return self._kind(expr) == "flask.session"

    def _kind(self, expr: ast.expr) -> str:
        return kind_of(self._scope.value(expr))

    def _aborts(self, call: Value) -> bool:
        if not isinstance(call, Made):
            return False
        if call.kind == "flask_jwt_extended.verify_jwt_in_request":
            return not call.argument("optional", 0)
        return call.kind == "flask.abort" and self._is_401(call)

    def _is_401(self, value: Value) -> bool:
        if isinstance(value, Made):
            return self._is_401(value.maker) or self._is_401(value.argument("status_code", 0))
        return value == 401 or kind_of(value).endswith(
            ("_401_UNAUTHORIZED", ".UNAUTHORIZED", ".Unauthorized")
        )

    def _sends_away(self, response: ast.expr) -> bool:
        match response:
            case ast.Tuple([_, status, *_]):
                return self._is_401(self._scope.value(status))
            case ast.Call(function, [target, *_]) if self._kind(function) == "flask.redirect":
                page = target.args[0] if isinstance(target, ast.Call) and target.args else target
                return isinstance(name := self._scope.value(page), str) and "login" in name.lower()
        return False
