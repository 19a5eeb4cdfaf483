"""Which statements a test runs, and which way each condition goes, so that a mutant meets only its tests."""

import ast
import gc
from dataclasses import is_dataclass
from inspect import CO_NEWLOCALS, unwrap
from types import CodeType, FunctionType
from typing import NamedTuple


class Span(NamedTuple):
    start: tuple[int, int]
    end: tuple[int, int]

    def holds(self, other):
        return self.start <= other.start and other.end <= self.end


def span_of(node):
    return Span((node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset))


def conditions(node):
    """Those directly under a node, each with the constants that would drop it."""
    match node:
        case ast.BoolOp(op, values):
            return [(value, [isinstance(op, ast.And)]) for value in values]
        case ast.If(test) | ast.IfExp(test):
            return [(test, [False] if _is_and(test) else [True] if _is_or(test) else [False, True])]
        case ast.comprehension(ifs=tests):
            return [(test, [True]) for test in tests if not _is_and(test)]
    return []


def _is_and(node):
    return isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And)


def _is_or(node):
    return isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or)


class Probed(ast.NodeTransformer):
    """A module whose functions call `_probe(file, number, value)`. `spans` has the place of each number."""

    def __init__(self, file, source):
        self.file, self.spans, tree = file, [], ast.parse(source)
        functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
        inside = [node for function in functions for line in function.body for node in ast.walk(line)]
        self._statements = {node for node in inside if isinstance(node, ast.stmt)}
        self._conditions = {condition for node in inside for condition, _ in conditions(node)}
        self.tree = ast.fix_missing_locations(self.visit(tree))

    def visit(self, node):
        self.generic_visit(node)
        if node in self._statements:
            return [ast.Expr(self._call(node, ast.Constant(None))), node]
        return self._call(node, node) if node in self._conditions else node

    def _call(self, node, value):
        self.spans.append(span_of(node))
        place = ast.Constant(self.file), ast.Constant(len(self.spans) - 1)
        return ast.Call(ast.Name("_probe", ast.Load()), [*place, value], [])

    def around(self, span):
        """The number of the innermost probe, if the span is in a function at all."""
        return next((number for number, one in enumerate(self.spans) if one.holds(span)), None)


class Loaded:
    """The functions of an imported module, whose code can be exchanged without importing anything again."""

    def __init__(self, module, source):
        self.module = module
        own = [f for f in gc.get_objects() if type(f) is FunctionType and f.__globals__ is vars(module)]
        self._functions = [[f for f in own if f.__code__ == code] for code in self._codes(source)]

    def become(self, source):
        for functions, code in zip(self._functions, self._codes(source), strict=True):
            for function in functions:
                function.__code__ = code

    def take_constants(self, source):
        """In place where that can be done, since other modules have imported them."""
        old = vars(self.module)
        exec(source, new := dict(old))
        for name, value in new.items():
            if name not in old or value is old[name]:
                continue
            if callable(value):
                _take_defaults(old[name], value)
            elif repr(value) == repr(old[name]):
                continue
            elif is_dataclass(value):
                vars(old[name]).update(vars(value))
            elif isinstance(value, dict):
                old[name].update(value)
            else:
                old[name] = value

    def _codes(self, source):
        return list(_definitions(compile(source, self.module.__file__, "exec")))


def _take_defaults(old, new):
    """Of a function or of a class's methods. They are no part of the code that `become` exchanges."""
    if isinstance(new, type):
        for name in vars(new).keys() & vars(old).keys():
            if isinstance(getattr(new, name, None), FunctionType):
                _take_defaults(getattr(old, name), getattr(new, name))
    elif isinstance(new, FunctionType):
        old, new = unwrap(old), unwrap(new)
        old.__defaults__, old.__kwdefaults__ = new.__defaults__, new.__kwdefaults__


def _definitions(code):
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and not inner.co_name.startswith("<"):
            yield from [inner] if inner.co_flags & CO_NEWLOCALS else _definitions(inner)
