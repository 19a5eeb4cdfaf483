"""Follows a function's statements for a request that brings no credentials."""

import ast
from enum import Enum, auto

from rebut.formats.python.values import External, Made, Parameter, Scope, Value, kind_of, own_nodes

IDENTITIES = (External("flask.g.user"), External("flask.request.authorization"))
CARRIERS = {"headers", "cookies", "args", "query_params", "session"}


class Outcome(Enum):
    """Of a request without credentials."""

    REFUSED = auto()
    GIVES_NONE = auto()
    GOES_ON = auto()
    UNKNOWN = auto()


class AnonymousRun:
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
