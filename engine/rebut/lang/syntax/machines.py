"""Builds machines as the parser finds them. Each method is named for its rule in `grammar/machines.lark`."""

from dataclasses import replace
from typing import Any

from rebut.lang.syntax.expressions import ExpressionBuilder
from rebut.model import declarations as d
from rebut.model.expressions import Clause, Compare, Expr, Logic, TypeForm, Unary
from rebut.report.findings import Span

Members = tuple[d.Declaration, ...]
Parameters = tuple[d.Parameter, ...]
Paths = tuple[d.Path, ...]
Body = tuple[d.Statement, ...]

_DETAIL_FIELDS = {"on": "triggers", "when": "guard"}


class MachineBuilder(ExpressionBuilder):
    members = ExpressionBuilder.declarations
    lone_property = ExpressionBuilder.only
    indices = parameters = paths = triggers = subjects = clauses = ExpressionBuilder.sequence
    body = event = detail = record_field = ExpressionBuilder.sequence
    event_kind = state_kind = assumption_kind = ExpressionBuilder.keywords
    channel_property = manner = assigner = ExpressionBuilder.keywords

    def machine(self, span: Span, name: str, indices: Parameters, members: Members) -> d.Machine:
        return d.Machine(name, members, indices, span=span)

    def system(self, span: Span, name: str, members: Members) -> d.System:
        return d.System(name, members, span=span)

    def extension(self, span: Span, target: d.Path, members: Members) -> d.Extension:
        return d.Extension(target, members, span=span)

    def parameter(self, span: Span, name: str, type_: Expr) -> d.Parameter:
        return d.Parameter(name, type_, span=span)

    def constant_(self, span: Span, name: str, type_: Expr | None, value: Expr) -> d.Constant:
        return d.Constant(name, value, type_, span=span)

    def type_alias(self, span: Span, name: str, type_: Expr) -> d.TypeAlias:
        return d.TypeAlias(name, type_, span=span)

    def variable(self, span: Span, ghost: str | None, name: str, type_: Expr, initial: Expr) -> d.Variable:
        return d.Variable(name, type_, initial, bool(ghost), span=span)

    def events(self, span: Span, keywords: str, *events: tuple[str, Parameters, Expr | None]) -> Members:
        kind: Any = keywords.split()[0]
        return tuple(
            d.Event(name, parameters, kind, budget, span=span) for name, parameters, budget in events
        )

    def channel(
        self, span: Span, name: str, index: d.Parameter | None, type_: Expr, *traits: str
    ) -> d.Channel:
        return d.Channel(name, type_, index, tuple(sorted(set(traits))), span=span)

    def optional_type(self, span: Span, inner: Expr) -> Expr:
        return TypeForm("optional", (inner,), span=span)

    def array_type(self, span: Span, *types: Expr) -> Expr:
        *indices, element = types
        for index in reversed(indices):
            element = TypeForm("array", (index, element), span=span)
        return element

    def queue_type(self, span: Span, capacity: Expr, element: Expr) -> Expr:
        return TypeForm("queue", (capacity, element), span=span)

    def set_type(self, span: Span, element: Expr) -> Expr:
        return TypeForm("set", (element,), span=span)

    def bound_type(self, span: Span, range_: Expr) -> Expr:
        return TypeForm("bound", (range_,), span=span)

    def record_type(self, span: Span, *fields: tuple[str, Expr]) -> Expr:
        return TypeForm("record", (self.record_literal(span, *fields),), span=span)

    def states(self, span: Span, keywords: str, *parts: Any) -> Members:
        *markers, kind = keywords.split()
        *names, members = parts
        if members is not None and len(names) > 1:
            self.complain("A block belongs to one state.", span, f"Declare `{names[-1]}` on its own line.")
        return tuple(
            d.State(name, tuple(sorted(set(markers))), kind == "parallel", members or (), span=span)
            for name in names
        )

    def history(
        self, span: Span, deep: str | None, name: str, default: Paths | None, body: Body | None
    ) -> d.History:
        return d.History(name, bool(deep), default or (), body or (), span=span)

    def start_(self, span: Span, _: str, targets: Paths, body: Body | None) -> d.Start:
        return d.Start(targets, body or (), span=span)

    def hook(self, span: Span, moment: str, body: Body) -> d.Hook:
        return d.Hook("entry" if moment == "entry" else "exit", body, span=span)

    def final_when(self, span: Span, condition: Expr) -> d.FinalWhen:
        return d.FinalWhen(condition, span=span)

    def ordered(self, span: Span) -> d.Ordered:
        return d.Ordered(span=span)

    def transition(
        self, span: Span, manner: str | None, name: str | None, sources: Paths, targets: Paths, *rest: Any
    ) -> d.Transition:
        return self._detailed(d.Transition(name or "", sources, targets, span=span), manner or "", *rest)

    def action(
        self, span: Span, manner: str | None, name: str, parameters: Parameters, *rest: Any
    ) -> d.Transition:
        return self._detailed(d.Transition(name, parameters=parameters, span=span), manner or "", *rest)

    def _detailed(self, transition: d.Transition, manner: str, *rest: Any) -> d.Transition:
        *details, body = rest
        fields = {_DETAIL_FIELDS.get(keyword, keyword): value for keyword, value in details}
        if len(fields) < len(details):
            self.complain("This transition has the same clause twice.", transition.span)
        return replace(
            transition, body=body or (), urgent="urgent" in manner, internal="internal" in manner, **fields
        )

    def assignment(self, span: Span, target: Expr, operator: Any, value: Expr) -> d.Statement:
        return d.Assignment(target, value, operator, span=span)

    def if_(self, span: Span, condition: Expr, then: Body, otherwise: Body | d.If | None) -> d.Statement:
        return d.If(
            condition, then, (otherwise,) if isinstance(otherwise, d.If) else otherwise or (), span=span
        )

    def for_(self, span: Span, name: str, source: Expr, body: Body) -> d.Statement:
        return d.For(name, source, body, span=span)

    def choose(self, span: Span, name: str, source: Expr, condition: Expr | None) -> d.Statement:
        return d.Choose(name, source, condition, span=span)

    def raise_(self, span: Span, event: Expr) -> d.Statement:
        return d.Raise(event, span=span)

    def send(self, span: Span, message: Expr) -> d.Statement:
        return d.Send(message, span=span)

    def mutation(self, span: Span, call: Expr) -> d.Statement:
        return d.Mutation(call, span=span)

    def assumption(self, span: Span, kind: Any, each: str | None, subjects: tuple[Expr, ...]) -> Members:
        return tuple(d.Assumption(kind, subject, bool(each), span=span) for subject in subjects)

    def claim(
        self,
        span: Span,
        name: str,
        sentence: str | None,
        clauses: tuple[Clause, ...],
        about: tuple[Expr, ...] | None,
        known: str | None,
        property_: d.Property | None,
    ) -> d.Claim:
        if not sentence and not property_:
            self.complain("A claim needs a sentence or a property.", span, f"Write `claim {name}: always …`.")
        if known is not None and not known.strip():
            self.complain("`known` needs the reason why the failure is accepted.", span)
        return d.Claim(name, sentence or "", property_, clauses, about or (), known or "", span=span)

    def property(
        self, span: Span, pattern: d.Property, scope: dict[str, Any] | None, faults: Expr | None
    ) -> d.Property:
        return replace(pattern, tolerating=faults, span=span, **scope or {})

    def prefix_pattern(self, span: Span, keyword: str, *operands: Expr) -> d.Property:
        return d.Property(keyword, operands, span=span)

    def infix_pattern(
        self, span: Span, left: Expr, keyword: str, right: Expr, limit: Expr | None = None
    ) -> d.Property:
        return d.Property(keyword, (left, right), limit, span=span)

    def at_most(self, span: Span, limit: Expr, condition: Expr) -> d.Property:
        return d.Property("at most", (condition,), limit, span=span)

    def cost_pattern(self, span: Span, _: str, comparison: str, limit: Expr) -> d.Property:
        if comparison not in ("<=", "<"):
            self.complain("A cost has an upper limit.", span, "Write `cost <= n`.")
        return d.Property("cost", (), limit, comparison, span=span)

    def probability(self, span: Span, expr: Expr) -> d.Property:
        if found := _split_threshold(expr):
            goal, comparison, limit = found
            return d.Property("probability", (goal,), limit, comparison, span=span)
        self.complain("A probability is compared with a number.", span, "Write `probability (p) >= 0.9`.")
        return d.Property("probability", span=span)

    def before(self, _: Span, closes: Expr) -> dict[str, Any]:
        return {"scope": "before", "closes": closes}

    def after(self, _: Span, __: str, opens: Expr, closes: Expr | None) -> dict[str, Any]:
        return {"scope": "until" if closes else "after", "opens": opens, "closes": closes}

    def between(self, _: Span, opens: Expr, closes: Expr) -> dict[str, Any]:
        return {"scope": "between", "opens": opens, "closes": closes}


def _split_threshold(expr: Expr) -> tuple[Expr, str, Expr] | None:
    """`a or b >= 0.9` is parsed as if the number were compared with `b`, but it is meant for the whole."""
    match expr:
        case Compare((*inner, ">=" | ">" | "<=" | "<" as comparison), (*operands, limit)):
            goal = Compare(tuple(inner), tuple(operands), span=expr.span) if inner else operands[0]
            return goal, comparison, limit
        case Logic(_, (*others, last)) if found := _split_threshold(last):
            return replace(expr, operands=(*others, found[0])), *found[1:]
        case Unary("not", operand) if found := _split_threshold(operand):
            return replace(expr, operand=found[0]), *found[1:]
    return None
