"""Types a formula, and turns it into closures. Every part is checked, even if no binding comes to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any, Protocol

from rebut.graph import operators
from rebut.graph.functions import FUNCTIONS, METHODS, Function
from rebut.graph.operators import mistyped, truth
from rebut.graph.terms import WORLD, Env, Loop, Run, Term, TypedRelation, binder, compound
from rebut.graph.types import BOOL, INT, NONE, TEXT, Type, fits, join, set_of
from rebut.model import expressions as e
from rebut.model.spelling import spell
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import counted, did_you_mean


class Names(Protocol):
    """What a formula's names may mean, besides its variables."""

    def attribute(self, expr: e.Attribute, base: Term) -> Term: ...

    def constant(self, expr: e.Expr, hint: Type, variables: list[str]) -> Term: ...

    def relation(self, name: e.Name) -> TypedRelation | None: ...

    def relation_names(self) -> list[str]: ...

    def sort(self, name: str) -> Type | None: ...


@dataclass(frozen=True)
class Scope:
    """`variables` gives each name its key in the environment, and its type."""

    names: Names
    variables: Mapping[str, tuple[str, Type]] = field(default_factory=dict)

    def binding(self, name: str, type_: Type) -> "Scope":
        key = self.variables[name][0] + "'" if name in self.variables else name or "'"
        return replace(self, variables={**self.variables, name: (key, type_)})

    def loops(self, clauses: tuple[e.Clause, ...]) -> tuple[tuple[Loop, ...], "Scope"]:
        loops, scope = [], self
        for clause in clauses:
            source = scope.term(clause.source)
            if not source.type.is_collection:
                raise mistyped(source, "a set")
            scope = scope.binding(clause.name, source.type.item)
            condition = truth(scope.term(clause.condition)) if clause.condition else None
            loops.append(Loop(scope.variables[clause.name][0], source, condition))
        return tuple(loops), scope

    def term(self, expr: e.Expr, hint: Type = NONE) -> Term:
        """`hint` is the type that the place suggests. It tells what a bare word means."""
        match expr:
            case e.Literal(bool() | int() | None as value):
                type_ = NONE if value is None else BOOL if isinstance(value, bool) else INT
                return Term(expr, type_, lambda _: value)
            case e.Name(text, False) if text in self.variables:
                key, type_ = self.variables[text]
                return Term(expr, type_, itemgetter(key), free=frozenset([key]))
            case e.Name(text, False) if hint.kind != "text" and (sorts := self.names.sort(text)):
                return compound(expr, set_of(sorts), lambda env: env[WORLD].graph.of_sort(text), reads=[text])
            case e.Name():
                return self.names.constant(expr, hint, list(self.variables))
            case e.Attribute(base):
                return self._attribute(expr, base, hint)
            case e.Unary("not", operand):
                return operators.logic(expr, "not", self.term(operand))
            case e.Unary(_, operand):
                return operators.negative(expr, self.term(operand))
            case e.Logic(word, operands):
                return operators.logic(expr, word, *self._conditions(operands))
            case e.Binary("implies", left, right):
                return operators.logic(expr, "implies", *self._conditions((left, right)))
            case e.Binary(_, left, right):
                return operators.binary(expr, *self._pair(left, right, hint))
            case e.Compare():
                return self._chain(expr)
            case e.Conditional(then, condition, otherwise):
                return operators.conditional(expr, self.term(condition), *self._pair(then, otherwise, hint))
            case e.SetLiteral(items) | e.ListLiteral(items):
                return self._literal(expr, items, hint)
            case e.Comprehension():
                return self._comprehension(expr)
            case e.Call(e.Name() as name, arguments):
                return self._call(expr, name, arguments)
            case e.Call(e.Attribute(base, method), arguments) if method in METHODS:
                return self._built_in(expr, METHODS[method], (base, *arguments))
        raise Refusal.of("lang.type", f"`{spell(expr)}` has no meaning in a rule about the graph.", expr.span)

    def _conditions(self, operands: tuple[e.Expr, ...]) -> list[Term]:
        errors, terms = Errors(), []
        for operand in operands:
            with errors.collect():
                terms.append(truth(self.term(operand)))
        errors.raise_if_any()
        if len(terms) < len(operands):
            raise Refusal  # it follows from an error that is reported elsewhere
        return terms

    def _attribute(self, expr: e.Attribute, base: e.Expr, hint: Type) -> Term:
        if self._is_constant(expr):
            try:
                return self.names.constant(expr, hint, list(self.variables))
            except Refusal:
                pass  # no element has this dotted name, so its last part is an attribute
        return self.names.attribute(expr, self.term(base))

    def _is_constant(self, expr: e.Expr) -> bool:
        match expr:
            case e.Name(text, quoted):
                return quoted or text not in self.variables
            case e.Attribute(base):
                return self._is_constant(base)
            case e.SetLiteral(items) | e.ListLiteral(items):
                return all(map(self._is_constant, items))
        return False

    def _vagueness(self, expr: e.Expr) -> int:
        """A dotted name may yet turn out to be an attribute of an element, which has a type of its own."""
        return self._is_constant(expr) * (1 if isinstance(expr, e.Attribute) else 2)

    def _pair(self, left: e.Expr, right: e.Expr, hint: Type = NONE) -> tuple[Term, Term]:
        """Each side suggests a type for the other. Bare words wait for the side that has one."""
        if self._vagueness(left) > self._vagueness(right):
            second = self.term(right, hint)
            return self.term(left, _suggested(second, hint)), second
        first = self.term(left, hint)
        return first, self.term(right, _suggested(first, hint))

    def _chain(self, expr: e.Compare) -> Term:
        links = []
        for word, left, right in zip(expr.operators, expr.operands, expr.operands[1:], strict=False):
            link = e.Compare((word,), (left, right), span=expr.span)
            links.append(operators.comparison(link, word, *self._pair(left, right)))
        return operators.logic(expr, "and", *links) if links[1:] else links[0]

    def _literal(self, expr: e.Expr, items: tuple[e.Expr, ...], hint: Type) -> Term:
        terms = [self.term(item, hint) for item in items]
        type_ = terms[0].type if terms else NONE
        for term in terms:
            either = join(type_, term.type)
            if either is None or either.is_collection:
                raise mistyped(term, "a single value" if either else str(type_))
            type_ = either
        runs = [term.run for term in terms]
        return compound(expr, set_of(type_), lambda env: _set([run(env) for run in runs]), *terms)

    def _comprehension(self, expr: e.Comprehension) -> Term:
        loops, inner = self.loops(expr.clauses)
        item = inner.term(expr.element)
        bind, each = binder(loops), item.run
        if expr.brackets == "{}" and item.type.is_collection:
            raise mistyped(item, "a single value", "Add another `for` to go through it.")
        collect, type_ = (
            (_set, set_of(item.type)) if expr.brackets == "{}" else (list, Type("list", of=item.type))
        )
        return compound(expr, type_, lambda env: collect(map(each, bind(env))), item, loops=loops, form="for")

    def _call(self, expr: e.Expr, name: e.Name, arguments: tuple[e.Expr, ...]) -> Term:
        if name.text in FUNCTIONS:
            return self._built_in(expr, FUNCTIONS[name.text], arguments)
        relation = self._relation(name)
        if len(arguments) != len(relation.parameters):
            message = f"`{name.text}` takes {counted(len(relation.parameters), 'argument')}."
            raise Refusal.of("lang.type", message, expr.span)
        terms = []
        for argument, wanted in zip(arguments, relation.parameters.values(), strict=True):
            terms.append(term := self.term(argument, _item_or_itself(wanted)))
            if not fits(term.type, wanted):
                raise mistyped(term, str(wanted))
        return _applied(expr, relation, terms)

    def _relation(self, name: e.Expr) -> TypedRelation:
        if isinstance(name, e.Name) and (relation := self.names.relation(name)):
            return relation
        fix = did_you_mean(spell(name), [*FUNCTIONS, *self.names.relation_names()])
        raise Refusal.of("lang.unknown_name", f"There is no relation `{spell(name)}`.", name.span, fix)

    def _built_in(self, expr: e.Expr, function: Function, arguments: tuple[e.Expr, ...]) -> Term:
        if len(arguments) not in function.counts:
            message = f"`{spell(expr)}` has the wrong number of arguments."
            raise Refusal.of("lang.type", message, expr.span, f"Write `{function.usage}`.")
        if function.along:
            return function.build(expr, self._steps(arguments[0]), *map(self.term, arguments[1:]))
        return function.build(expr, *map(self.term, arguments))

    def _steps(self, name: e.Expr) -> Term:
        """A relation as a table, from each element to those that it gives."""
        relation = self._relation(name)
        body, parameters = relation.body, list(relation.parameters.items())
        if [type_.kind for _, type_ in parameters] != ["element"] or body.type.item.kind != "element":
            message = f"`{spell(name)}` must take one element and give a set of elements."
            raise Refusal.of("lang.type", message, name.span)
        ((key, domain),) = parameters

        def run(env: Env) -> Any:
            sources = (one for sort in domain.options for one in env[WORLD].graph.of_sort(sort))
            return {one: body.run({WORLD: env[WORLD], key: one}) for one in sources}

        return Term(name, TEXT, run, form=str(id(relation)), reads=body.reads, along=relation)


def _set(items: Any) -> Any:
    """A set never holds `none`."""
    found = dict.fromkeys(items)
    found.pop(None, None)
    return found


def _item_or_itself(type_: Type) -> Type:
    return type_.item if type_.is_collection else type_


def _suggested(other: Term, hint: Type) -> Type:
    return hint if hint.kind != "none" else _item_or_itself(other.type)


def _applied(expr: e.Expr, relation: TypedRelation, arguments: list[Term]) -> Term:
    given = dict(zip(relation.parameters, arguments, strict=True))
    body, runs = relation.body.run, [(key, term.run) for key, term in given.items()]

    def enter(env: Env) -> Env:
        inner = {WORLD: env[WORLD]}
        for key, run in runs:
            inner[key] = run(env)
        return inner

    def afresh(env: Env) -> Any:
        env[WORLD].spend(1)
        return body(enter(env))

    # A set that is kept is searched from only once. Truths about pairs would be too many to keep.
    keeps = relation.body.type.is_collection or len(arguments) < 2
    keeps &= not any(type_.is_collection for type_ in relation.parameters.values())
    run = _remembered(body, given) if keeps else afresh
    term = compound(expr, relation.body.type, run, *arguments, reads=relation.body.reads)
    return replace(term, form="relation", parts=(relation.body,), enter=enter, arguments=given)


def _remembered(body: Run, arguments: Mapping[str, Term]) -> Run:
    keys, runs = list(arguments), [term.run for term in arguments.values()]

    def of_one(env: Env) -> Any:
        known, call = env[WORLD].known, (body, runs[0](env))
        if call not in known:
            known[call] = body({WORLD: env[WORLD], keys[0]: call[1]})
        return known[call]

    def of_any(env: Env) -> Any:
        known, call = env[WORLD].known, (body, *[run(env) for run in runs])
        if call not in known:
            known[call] = body(dict(zip(keys, call[1:], strict=True)) | {WORLD: env[WORLD]})
        return known[call]

    return of_one if len(runs) == 1 else of_any
