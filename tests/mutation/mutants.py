"""The mutants of one file: cosmic-ray's, and those that drop a condition, an operand or a statement."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.provider import OperatorProvider
from probes import Span, conditions, span_of

# Of its replacements for an operator only the nearest, since the others mostly raise a TypeError.
OPERATORS = re.compile(
    r"Replace(True|False|And|Or|Break|Continue)With.*|NumberReplacer|ZeroIterationForLoop"
    r"|ReplaceUnaryOperator_Delete_(Not|Invert|USub)"
    r"|ReplaceComparisonOperator_(Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is|Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt)"
    r"|ReplaceBinaryOperator_(Add_Sub|Sub_Add|BitAnd_BitOr|BitOr_BitAnd)"
)


@dataclass(frozen=True)
class Mutant:
    """It can only differ from the original where the code at `span` runs and, if `needs` is set, is that."""

    span: Span
    change: str
    source: Callable[[], str]
    needs: bool | None = None

    @property
    def drops(self):
        return self.change.startswith("drop")


def mutants_of(source, names=None):
    """With `names`, only in those classes and functions."""
    tree = ast.parse(source)
    skipped = [span_of(node) for node in tree.body if names and getattr(node, "name", "") not in names]
    skipped += [span_of(hint) for node in ast.walk(tree) for hint in _decorations(node) if hint]
    found = [*_dropped(source, tree), *_replaced(source)]
    return [one for one in found if not any(span.holds(one.span) for span in skipped)]


def _decorations(node):
    hints = getattr(node, "annotation", None), getattr(node, "returns", None)
    return *hints, *getattr(node, "decorator_list", ())


def _replaced(source):
    nodes, provider = list(ast_nodes(get_ast(source))), OperatorProvider()
    for name in filter(OPERATORS.fullmatch, provider):
        operator = provider[name]()
        places = (place for node in nodes for place in operator.mutation_positions(node))
        for number, place in enumerate(places):
            yield Mutant(Span(*place), f"{name} {number}", partial(mutate_code, source, operator, number))


def _dropped(source, tree):
    def drop(node, whole, text, needs=None):
        change = f"drop `{ast.unparse(node)}`" + (f" for {text}" if needs is not None else "")
        return Mutant(span_of(node if needs is not None else whole), change, splice(whole, text), needs)

    def splice(node, text):
        return partial(_spliced, source, span_of(node), text)

    for node in ast.walk(tree):
        for condition, constants in conditions(node):
            yield from (drop(condition, condition, str(one), not one) for one in constants)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr):
            yield drop(node.left, node, f"({ast.unparse(node.right)})")
            yield drop(node.right, node, f"({ast.unparse(node.left)})")
        if isinstance(node, ast.AugAssign) or (isinstance(node, ast.Expr) and _acts(node.value)):
            # Left in as dead code, so that a generator stays one and `super()` keeps its closure.
            yield drop(node, node, f"if False: {ast.unparse(node)}")
        for row in _listings(node):
            for item in row.elts:
                rest = ast.Tuple([other for other in row.elts if other is not item])
                yield drop(item, row, ast.unparse(rest))


def _acts(node):
    return isinstance(node, ast.Yield | ast.YieldFrom | ast.Call)


def _listings(node):
    """The tuples that list cases: those that are looped over, looked in, or the rows of a table."""
    match node:
        case ast.For(iter=one) | ast.comprehension(iter=one):
            found = [one]
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=found) | ast.Dict(values=found):
            pass
        case _:
            found = []
    return [one for one in found if isinstance(one, ast.Tuple) and len(one.elts) > 1]


def _spliced(source, span, text):
    lines = source.encode().splitlines(keepends=True)
    start, end = (sum(map(len, lines[: line - 1])) + column for line, column in span)
    return (source.encode()[:start] + text.encode() + source.encode()[end:]).decode()
