"""Types the clauses of a graph, with the checker that machines use."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from rebut.graph.contracts.clauses import Clause, Reference, in_force
from rebut.graph.elements import Element, Graph
from rebut.graph.literals import within_limits
from rebut.lang.machines.context import Context, invalid, type_error
from rebut.lang.machines.definitions import define_members
from rebut.lang.machines.expressions import condition, constant, type_of, value
from rebut.lang.machines.scopes import Meaning, Scope
from rebut.lang.machines.work import Work
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.chart import Chart
from rebut.model.contracts import ContractClause, Quantity, Stipulation
from rebut.model.declarations import Constant, Declaration, TypeAlias
from rebut.model.values import Value
from rebut.report.findings import Span
from rebut.report.refusals import Errors, Refusal

_SIZES = {f"{prefix}B": 1000**power for power, prefix in enumerate("KMG", 1)} | {
    f"{prefix}iB": 1024**power for power, prefix in enumerate("KMG", 1)
}
_BUILT_IN: dict[str, Meaning] = {"duration": ty.Time()} | {
    name: v.integer(t.Const(size)) for name, size in _SIZES.items()
}
_NOWHERE = Span("")


class Sheets:
    """The typed quantities and clauses of each element. `shared` is what stands outside all of them."""

    def __init__(self, graph: Graph, shared: Iterable[Declaration], errors: Errors) -> None:
        self.graph, self._written = graph, graph.stipulations
        self._chart, self._work = Chart("", _NOWHERE), Work(errors)
        self._references: dict[t.Term, Reference] = {}
        self._scopes: dict[Element, Scope] = {}
        self._in_force: dict[Element, tuple[Clause, ...]] = {}
        self._outermost = self._new_scope(self._built_in(), shared)
        self._own = {holder: tuple(self._clauses(holder)) for holder in self._written}
        for holder in (*graph.of_sort("Contract"), *graph.of_sort("Port"), *graph.of_sort("Route")):
            with errors.collect():
                self._require_one_meaning(holder)
                self._require_one_declaration(holder)
            if holder.sort == "Route" and holder in self._written and not contracts_of(holder):
                fix = "Lead it to a port, as in `-> Node.port`."
                errors.add(invalid("Only a route to a port has clauses.", holder.declaration, fix))

    def own(self, holder: Element) -> tuple[Clause, ...]:
        return self._own.get(holder, ())

    def in_force(self, holder: Element) -> tuple[Clause, ...]:
        """A port that provides inherits from its contract, as a contract does from its bases."""
        if holder not in self._in_force:
            inherited = (clause for base in bases(holder) for clause in self.in_force(base))
            self._in_force[holder] = in_force(self.own(holder), inherited)
        return self._in_force[holder]

    def quantities(self, holder: Element) -> dict[str, Reference]:
        """Those that it declares or inherits."""
        names = (name for name, ones in self._declarers(holder).items() if isinstance(ones[0][1], Quantity))
        values = {name: self._scope(holder).meaning(name) for name in names}
        return {name: self._references[one.term] for name, one in values.items() if isinstance(one, Value)}

    def _built_in(self) -> Scope:
        scope = Scope(self._chart, self._work)
        for name, meaning in _BUILT_IN.items():
            scope.define(name, _NOWHERE, partial(_itself, meaning))
        typed = (
            one for ones in self._written.values() for one in ones if isinstance(one, Quantity | TypeAlias)
        )
        enums = (node for node in e.walk(tuple(typed)) if isinstance(node, e.SetLiteral))
        scope.enum_names = {item.text for enum in enums for item in enum.items if isinstance(item, e.Name)}
        return scope

    def _new_scope(self, outer: Scope, members: Iterable[Declaration]) -> Scope:
        constants = [one for one in members if isinstance(one, Constant | TypeAlias)]
        scope = Scope(self._chart, self._work, outer, members=[(one, None) for one in constants])
        define_members(scope)
        return scope

    def _scope(self, holder: Element | None) -> Scope:
        if holder is None:
            return self._outermost
        if holder not in self._scopes:
            written = self._written.get(holder, ())
            scope = self._scopes[holder] = self._new_scope(self._scope(holder.container), written)
            for quantity in (one for one in written if isinstance(one, Quantity)):
                with self._work.errors.collect():
                    scope.define(quantity.name, quantity.span, partial(self._quantity, holder, quantity))
            for name, ((source, nearest), *_) in self._declarers(holder).items():
                if source is not holder:
                    scope.define(name, nearest.span, partial(self._scope(source).meaning, name))
            seen = self._scope if holder.sort == "Port" else self._view
            for port in {"Port": [holder], "Node": list(holder.all("ports"))}.get(holder.sort, []):
                if not scope.defines(port.name):
                    scope.define(port.name, port.span, partial(seen, port))
        return self._scopes[holder]

    def _declarers(self, holder: Element) -> dict[str, list[tuple[Element, Stipulation]]]:
        """Each name that it or one of its contracts declares, with where: the nearest first."""
        found: dict[str, list[tuple[Element, Stipulation]]] = {}
        for source in (holder, *contracts_of(holder)):
            for one in self._written.get(source, ()):
                if not isinstance(one, ContractClause):
                    found.setdefault(one.name, []).append((source, one))
        return found

    def _view(self, port: Element) -> Scope:
        """A port as the rest of its node sees it."""

        def seen(name: str) -> Meaning:
            found = self._scope(port).meaning(name)
            if isinstance(found, Value) and (reference := self._reference_of(found)):
                return self._stand_in(replace(reference, place=port))
            return found

        view = Scope(self._chart, self._work)
        for name in self._declarers(port):
            view.define(name, port.span, partial(seen, name))
        return view

    def _quantity(self, holder: Element, declared: Quantity) -> Value:
        type_, ranges = _layout(Context(self._scope(holder)), declared.type)
        shape = Value(type_, tuple(t.Slot(0, low, high, "") for low, high in ranges))
        return self._stand_in(
            Reference(declared.name, holder, shape, holder if holder.sort == "Node" else None)
        )

    def _stand_in(self, like: Reference) -> Value:
        cells = tuple(self._chart.memory.slot(like.name, *t.interval(cell)) for cell in like.value.cells)
        reference = replace(like, value=Value(like.value.type, cells))
        self._references |= dict.fromkeys(cells, reference)
        return reference.value

    def _reference_of(self, found: Value) -> Reference | None:
        reference = self._references.get(found.term) if found.cells else None
        return reference if reference and reference.value == found else None

    def _total(self, cx: Context, expr: e.Expr) -> Value:
        part = self._reference_of(value(cx, expr))
        if not part or part.is_total or not isinstance(part.value.type, ty.Int) or not _is_of_callers(part):
            fix = "Write `total(rate)`, or for another port that the node provides `total(port.rate)`."
            raise type_error(
                "`total` adds up one whole-number quantity over the callers of a port.", expr, fix
            )
        low, high = t.interval(part.value.term)
        cell = t.Slot(0, -t.INT_LIMIT if low < 0 else 0, t.INT_LIMIT if high > 0 else 0, "")
        return self._stand_in(replace(part, value=v.integer(cell), is_total=True))

    def _clauses(self, holder: Element) -> Iterator[Clause]:
        functions = {"total": self._total, "unknown": _unknown}
        cx = Context(self._scope(holder), functions=functions, hints=dict(self._hints(holder)))
        cx.scope.work_out_definitions()
        names: set[str] = set()
        for written in (one for one in self._written[holder] if isinstance(one, ContractClause)):
            with self._work.errors.collect():
                if written.label and written.label in names:
                    raise Refusal.of(
                        "lang.duplicate", f"Two clauses are named `{written.label}`.", written.span
                    )
                names.add(written.label)
                for expr in _conjuncts(written.condition):
                    term = _unbounded(within_limits(condition(cx, expr).term, expr))
                    reads = tuple(dict.fromkeys(self._references[slot] for slot in t.slots_read(term)))
                    yield _placed(Clause(holder, written.kind, written.label, expr, term, reads))

    def _hints(self, holder: Element) -> Iterator[tuple[str, str]]:
        for port in holder.all("ports") if holder.sort == "Node" else ():
            for name in self._declarers(port):
                dotted = f", or write `{port.name}.{name}`" if port.values["direction"] == "consumes" else ""
                yield name, f"Move the clause into the port `{port.name}`{dotted}."

    def _require_one_meaning(self, holder: Element) -> None:
        for name, ((source, nearest), *others) in self._declarers(holder).items():
            for other, _ in others:
                if _shape(self._scope(source).meaning(name)) != _shape(self._scope(other).meaning(name)):
                    message = f"`{name}` is declared one way in {source.id}, and another in {other.id}."
                    fix = "Declare it once. To narrow a quantity, write a clause."
                    raise Refusal.of("lang.duplicate", message, nearest.span, fix)

    def _require_one_declaration(self, port: Element) -> None:
        """Quantities are matched across an edge by name, so two ends must not each have their own."""
        for edge in port.all("edges") if port.values.get("direction") == "consumes" else ():
            theirs = self._declarers(edge.values["provider"])
            for name, declarers in self._declarers(port).items():
                source, mine = declarers[-1]
                other, declared = theirs.get(name, declarers)[-1]
                both = isinstance(mine, Quantity) and isinstance(declared, Quantity)
                if both and source is port and other is not port:
                    message = f"Both {port.id} and {other.id} declare `{name}`."
                    raise Refusal.of(
                        "lang.duplicate", message, mine.span, "Declare it once, in the contract."
                    )


def bases(holder: Element) -> list[Element]:
    if holder.values.get("direction") == "provides":
        return [holder.values["contract"]]
    return list(holder.all("bases"))


def contracts_of(holder: Element) -> list[Element]:
    """Those whose names it may use."""
    if (handler := holder.values.get("handler")) and handler.sort == "Port":
        return [handler, *contracts_of(handler)]
    if holder.sort == "Port":
        return [holder.values["contract"], *holder.values["contract"].all("extends")]
    return list(holder.all("extends")) if holder.sort == "Contract" else []


def _shape(meaning: Meaning) -> object:
    if isinstance(meaning, Value):
        return meaning.type, [(type(cell), t.interval(cell)) for cell in meaning.cells]
    return meaning


def _itself(meaning: Meaning) -> Meaning:
    return meaning


def _unknown(_: Context, expr: e.Expr) -> Value:
    raise invalid("A clause cannot rest on `unknown`.", expr, "Declare a quantity of the type `bool`.")


def _is_of_callers(reference: Reference) -> bool:
    return reference.place is None or reference.place.values.get("direction") == "provides"


def _layout(cx: Context, expr: e.Expr) -> tuple[ty.Type, list[tuple[int, int]]]:
    """A quantity's type, and the range of each cell. Only here may a range be one of durations."""
    if isinstance(expr, e.Binary) and expr.operator == "..":
        low, high = constant(cx, expr.left), constant(cx, expr.right)
        if high.type == ty.Time() and (low.type == ty.Time() or low.term == t.FALSE):
            ends = t.interval(low.term)[0], t.interval(high.term)[0]
            if ends[0] > ends[1]:
                raise type_error(f"The range {low}..{high} is empty.", expr)
            return ty.Time(), [ends]
    type_ = type_of(cx, expr)
    if not _is_plain(type_):
        raise type_error(f"A quantity cannot be {type_}.", expr, "Use a `bool` beside a range or an enum.")
    return type_, ty.ranges(type_)


def _is_plain(type_: ty.Type) -> bool:
    """Whether every choice of its cells is a value of its own."""
    return not isinstance(type_, ty.Optional | ty.Queue) and all(map(_is_plain, set(ty.components(type_))))


def _conjuncts(expr: e.Expr) -> list[e.Expr]:
    match expr:
        case e.Logic("and", operands):
            return [part for operand in operands for part in _conjuncts(operand)]
        case e.Compare(operators, operands) if operators[1:]:
            links = zip(operators, pairwise(operands), strict=True)
            return [e.Compare((operator,), pair, span=expr.span) for operator, pair in links]
        case e.Compare(("in",), (subject, e.Binary("..", low, high))):
            return [
                e.Compare((op,), (subject, end), span=expr.span) for op, end in ((">=", low), ("<=", high))
            ]
    return [expr]


def _unbounded(term: t.Term) -> t.Term:
    """No word has to hold a quantity, so its arithmetic does not overflow."""
    if isinstance(term, t.Within) and term.halt is t.TOO_LARGE:
        return _unbounded(term.term)
    return t.with_parts(term, tuple(map(_unbounded, t.parts(term))))


def _placed(clause: Clause) -> Clause:
    """Each caller of a port has quantities of its own, and only in the port is it clear whose are meant."""
    for reference in clause.reads if clause.holder.sort == "Node" else ():
        if reference.place and _is_of_callers(reference) and not reference.is_total:
            message = f"A node's own clause cannot read `{reference.place.name}`, which it provides."
            fix = (
                f"Move the clause into `{reference.place.name}`: as a `guarantee` if it is what callers get, "
                "such as a latency budget, or as an `assume` if it is what they must do."
            )
            raise invalid(message, clause.expr, fix)
    is_a_caller = clause.holder.sort == "Route" or clause.holder.values.get("direction") == "consumes"
    for reference in clause.reads if is_a_caller and clause.kind == "guarantee" else ():
        if reference.is_total and not reference.place:
            message = f"One caller cannot guarantee `{reference.text}`, which adds up all of them."
            raise invalid(message, clause.expr, f"Guarantee its own share, `{reference.name}`.")
    return clause
