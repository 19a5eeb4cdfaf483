"""Rewrites the trees of declarations and expressions."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from rebut.model import expressions as e
from rebut.model.structure import Template
from rebut.report.findings import Span

Tree = TypeVar("Tree")


def rewritten(tree: Tree, rule: Callable[[Any], Any]) -> Tree:
    """With `rule` applied to every node, children first."""
    built: Any = tree
    if isinstance(tree, tuple):
        built = tuple(rewritten(item, rule) for item in tree)
    elif isinstance(tree, e.Node):
        parts = {part.name: rewritten(getattr(tree, part.name), rule) for part in fields(tree)}
        built = rule(replace(tree, **parts))
    result: Tree = built
    return result


def moved(tree: Tree, lines: int, characters: int) -> Tree:
    """As if it had been written further on in its file. It costs a fraction of parsing it there."""
    spans: dict[int, Span] = {}  # what shares a span, as in `state a, b`, still must

    def move(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple([move(item) for item in part])
        if not isinstance(part, e.Node):
            return part
        old, kind = part.span, type(part)
        if id(old) not in spans:
            start, end = old.start + characters, old.end + characters
            spans[id(old)] = Span(old.file, old.line + lines, old.column, start, end)
        if kind is Template:  # the spans in its holes count from the hole
            return replace(part, span=spans[id(old)])
        names: tuple[str, ...] = kind.__match_args__
        return kind(*[move(getattr(part, name)) for name in names], span=spans[id(old)])

    result: Tree = move(tree)
    return result


def substituted(tree: Tree, values: Mapping[str, e.Expr]) -> Tree:
    """With an expression in place of each of some names. A name that a `for` in it binds is left alone."""
    bound = {node.name for node in e.walk(tree) if isinstance(node, e.Clause)}

    def substitute(node: e.Node) -> e.Node:
        return values.get(node.text, node) if isinstance(node, e.Name) and node.text not in bound else node

    return rewritten(tree, substitute)


def names_in(tree: object) -> set[str]:
    nodes = (node for node in e.walk(tree) if isinstance(node, e.Name | e.Attribute))
    return {node.text if isinstance(node, e.Name) else node.name for node in nodes}


def conjuncts(expr: e.Expr | None) -> list[e.Expr]:
    if isinstance(expr, e.Logic) and expr.operator == "and":
        return [part for operand in expr.operands for part in conjuncts(operand)]
    return [expr] if expr else []
