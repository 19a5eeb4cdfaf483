"""Whether a first-order formula has a model."""

from dataclasses import dataclass

import z3

from rebut.model.logic import Assignment, Formula, Node
from rebut.solver.queries import Undecided, Unsatisfiable, limit, undecided

_SPELLINGS = {"if": "ite", "==": "=", "!=": "distinct", "//": "div", "%": "mod"}


@dataclass(frozen=True)
class Interpretation:
    values: Assignment


def satisfy(
    formula: Formula, deadline: float | None, work: int
) -> Interpretation | Unsatisfiable | Undecided:
    script = _Script(formula)
    solver = z3.SimpleSolver(ctx=z3.Context())  # in a shared one, earlier questions would sway the answer
    solver.from_string(script.text)
    limit(solver, work, deadline)
    result = solver.check()
    if result == z3.unsat:
        return Unsatisfiable(())
    if result != z3.sat:
        return undecided(deadline)
    model = solver.model()
    found = {one.name(): model[one] for one in model.decls() if not one.arity()}
    values = ((name, found[symbol]) for name, symbol in script.symbols.items() if symbol in found)
    return Interpretation({name: z3.is_true(v) if z3.is_bool(v) else v.as_long() for name, v in values})


class _Script:
    """A formula in SMT-LIB, which z3 reads far faster than it is built call by call.

    Every symbol is made up here, so no text of a user's is in it.
    """

    def __init__(self, formula: Formula) -> None:
        self.symbols: dict[str, str] = {}
        self._declarations: list[str] = []
        self._count = 0
        self._variables: dict[Formula, str] = {}
        body = self._block(formula)
        self.text = "\n".join([*self._declarations, f"(assert {body})"])

    def _block(self, formula: Formula) -> str:
        """Each part is written once, in a `let`."""
        named: dict[Node, str] = {}
        lets: list[str] = []

        def name(part: Formula) -> str:
            if not isinstance(part, Node):
                return str(part).lower() if part >= 0 else f"(- {-part})"
            if part.operator == "variable":
                return self._variables[part]
            if part not in named:
                is_quantifier = part.operator == "exists"
                text = (
                    self._quantified(part)
                    if is_quantifier
                    else self._applied(part, *map(name, part.operands))
                )
                named[part] = self._fresh()
                lets.append(f"(let (({named[part]} {text})) ")
            return named[part]

        last = name(formula)
        return "".join(lets) + last + ")" * len(lets)

    def _quantified(self, node: Node) -> str:
        body, *variables = node.operands
        names = [self._variables.setdefault(one, self._fresh()) for one in variables]
        return f"(exists ({' '.join(f'({name} Int)' for name in names)}) {self._block(body)})"

    def _applied(self, node: Node, *operands: str) -> str:
        if node.name and node.name not in self.symbols:
            self.symbols[node.name] = symbol = self._fresh()
            result = "Bool" if node.operator == "test" else "Int"
            self._declarations.append(f"(declare-fun {symbol} ({'Int ' * len(operands)}) {result})")
        head = self.symbols[node.name] if node.name else _SPELLINGS.get(node.operator, node.operator)
        return f"({head} {' '.join(operands)})" if operands else head

    def _fresh(self) -> str:
        self._count += 1
        return f"s{self._count}"
