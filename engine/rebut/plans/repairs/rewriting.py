"""A transition's own text with one thing changed, so that a repair reads as its author wrote it."""

from dataclasses import dataclass
from textwrap import dedent

from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model.spelling import spell, spell_path
from rebut.plans.editing.operations import Site
from rebut.plans.editing.splices import TOKEN
from rebut.plans.trees import conjuncts
from rebut.report.findings import Operation

_OPPOSITES = {
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "==": "!=",
    "!=": "==",
    "in": "not in",
    "not in": "in",
}


def both(*parts: e.Expr | None) -> e.Expr | None:
    operands = tuple(operand for part in parts for operand in conjuncts(part))
    return (
        e.Logic("and", operands, span=operands[0].span) if len(operands) > 1 else next(iter(operands), None)
    )


def negated(expr: e.Expr) -> e.Expr:
    match expr:
        case e.Unary("not", operand):
            return operand
        case e.Compare((operator,), operands):
            return e.Compare((_OPPOSITES[operator],), operands, span=expr.span)
    return e.Unary("not", expr, span=expr.span)


def arrow(source: str, target: str, triggers: str = "", guard: e.Expr | None = None) -> str:
    return (
        f"{source} -> {target}"
        + (f" on {triggers}" if triggers else "")
        + (f" when {spell(guard)}" if guard else "")
    )


@dataclass(frozen=True)
class Written:
    """A transition in a file that may be edited."""

    site: Site
    declaration: d.Transition

    @property
    def id(self) -> str:
        return self.site.address.id

    @property
    def holder(self) -> str:
        return ".".join(self.site.address.machine)

    @property
    def sources(self) -> str:
        paths, source = self.declaration.sources, self.site.address.source
        return ", ".join(spell_path(path.parts) for path in (paths if source is None else [paths[source]]))

    @property
    def triggers(self) -> str:
        return ", ".join(map(spell, self.declaration.triggers))

    def edited(self, guard: e.Expr | None = None, statement: str = "", target: str = "") -> Operation:
        one, text = self.declaration, self.site.sheet.text
        start, end = self.site.extent(one)
        block = self._block()
        edits = []
        if one.sources:
            edits.append((*self._between(one.sources), self.sources))
        if target:
            edits.append((*self._between(one.targets), target))
        if guard and one.guard:
            edits.append((*self.site.extent(one.guard), spell(guard)))
        elif guard:
            heading = start + len(text[start : end if block is None else block].rstrip())
            edits.append((heading, heading, f" when {spell(guard)}"))
        if statement and one.body:
            last = self.site.extent(one.body[-1])[1]
            edits.append((last, last, f"; {statement}"))
        elif statement:
            edits.append(
                (end, end, f" {{ {statement} }}") if block is None else (block, end, f"{{ {statement} }}")
            )
        written = text[start:end]
        for first, last, new in reversed(edits):
            written = written[: first - start] + new + written[last - start :]
        indent = self.site.layout.indent(start)
        return Operation("replace", self.id, dedent(indent + written.replace("\r\n", "\n")))

    def _between(self, paths: tuple[d.Path, ...]) -> tuple[int, int]:
        return self.site.extent(paths[0])[0], self.site.extent(paths[-1])[1]

    def _block(self) -> int | None:
        """Where its body opens."""
        one = self.declaration
        start, end = self.site.extent(one)
        heading = (*one.parameters, *one.triggers, *filter(None, [one.guard]))
        after = max([start, *(self.site.extent(part)[1] for part in heading)])
        return next(
            (token.start() for token in TOKEN.finditer(self.site.sheet.text, after, end) if token[0] == "{"),
            None,
        )
