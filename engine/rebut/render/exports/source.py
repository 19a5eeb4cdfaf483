"""A design's machines as `.rebut` text, whatever format they were read from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from rebut.model import declarations as d
from rebut.model.expressions import Expr
from rebut.model.spelling import SUM, quote, spell, spell_clause, spell_id, spell_name, spell_property

WIDTH = 100
BEHAVIOUR = d.Machine | d.System | d.Extension | d.Constant | d.TypeAlias | d.Claim

# The grammar takes most keywords as names. These would be misread where a name may also be left out.
_MISLEADING = {"initial", "urgent", "internal", "action", "on", "after", "within", "when", "cost", "weight"}
_PARAGRAPHS = (
    d.Ordered,
    d.Constant | d.TypeAlias | d.Variable | d.Channel | d.Event,
    d.State | d.History | d.Start | d.Hook,
    d.Transition,
    d.Assumption | d.FinalWhen | d.Claim,
)


def source_lines(declarations: Sequence[d.Declaration]) -> list[str]:
    """Lines that parse to the same machines. Kinds of declaration stand in paragraphs of their own."""
    members = _in_order_of_ties(list(_with_initial_marked(declarations)))
    paragraphs = [
        [line for run in _runs(list(paragraph)) for line in _declaration(run)]
        for _, paragraph in groupby(members, _paragraph)
    ]
    spacing = [""] * (sum(map(len, paragraphs)) > 6 or any(isinstance(one, BEHAVIOUR) for one in members))
    return [line for paragraph in paragraphs for line in (*spacing, *paragraph)][len(spacing) :]


def _paragraph(member: d.Declaration) -> int:
    return next((n for n, kinds in enumerate(_PARAGRAPHS) if isinstance(member, kinds)), id(member))


def _with_initial_marked(members: Sequence[d.Declaration]) -> Iterator[d.Declaration]:
    """`initial -> a` is written `initial state a` where that says the same."""
    children = {(one.name,) for one in members if isinstance(one, d.State)}
    starts = [one for one in members if isinstance(one, d.Start)]
    match starts:
        case [d.Start((d.Path(first),), ()) as start] if first in children:
            for one in members:
                if isinstance(one, d.State) and (one.name,) == first:
                    yield replace(one, markers=tuple(sorted({*one.markers, "initial"})))
                elif one is not start:
                    yield one
        case _:
            yield from members


def _in_order_of_ties(members: list[d.Declaration]) -> list[d.Declaration]:
    """Ties go by where a transition stood in its file, which need not be how a reader listed them."""
    transitions = (one for one in members if isinstance(one, d.Transition))
    ordered = iter(sorted(transitions, key=lambda one: one.span.start))
    return [next(ordered) if isinstance(one, d.Transition) else one for one in members]


def _runs(members: list[d.Declaration]) -> Iterator[list[d.Declaration]]:
    """Neighbours that can share a line, such as `state a, b`."""
    for _, alike in groupby(members, _shared_keywords):
        run: list[d.Declaration] = []
        for member in alike:
            if run and len(_declaration([*run, member])[0]) > WIDTH:
                yield run
                run = []
            run.append(member)
        yield run


def _shared_keywords(member: d.Declaration) -> object:
    match member:
        case d.State(_, markers, parallel, ()):
            return markers, parallel
        case d.Event(kind=kind):
            return kind
    return id(member)


def _declaration(run: list[d.Declaration]) -> list[str]:
    match one := run[0]:
        case d.Machine(name, members, parameters):
            return _block(f"machine {_name(name)}{_parameters(parameters, '[]')}", source_lines(members))
        case d.System(name, members):
            return _block(f"system {_name(name)}", source_lines(members))
        case d.Extension(target, members):
            return _block(f"extend {_paths([target])}", source_lines(members))
        case d.State(_, markers, parallel, members):
            keywords = [marker for marker in ("initial", "final", "idle") if marker in markers]
            names = ", ".join(_name(state.name) for state in run if isinstance(state, d.State))
            head = " ".join([*keywords, "parallel" if parallel else "state", names])
            return _block(head, source_lines(members)) if members else [head]
        case d.Event(kind=kind):
            events = ", ".join(_event(event) for event in run if isinstance(event, d.Event))
            return [f"{'sync event' if kind == 'sync' else kind} {events}"]
        case d.History(name, deep, default, body):
            head = f"{'deep ' * deep}history {_name(name)}" + (f" -> {_paths(default)}" if default else "")
            return _with_body(head, body)
        case d.Start(targets, body):
            return _with_body(f"initial -> {_paths(targets)}", body)
        case d.Hook(moment, body):
            return _with_body(moment, body) if body else [f"{moment} {{}}"]
        case d.Transition():
            return _with_body(_transition(one), one.body)
    return [_line(one)]


def _line(one: d.Declaration) -> str:
    match one:
        case d.Constant(name, value, type_):
            return f"const {_name(name)}{_clause(':', type_).lstrip()} = {spell(value)}"
        case d.TypeAlias(name, type_):
            return f"type {_name(name)} = {spell(type_)}"
        case d.Variable(name, type_, initial, ghost):
            return f"{'ghost ' * ghost}var {_name(name)}: {spell(type_)} = {spell(initial)}"
        case d.Channel(name, type_, index, properties):
            indexed = _parameters([index] if index else [], "[]")
            return " ".join([f"channel {_name(name)}{indexed}: {spell(type_)}", *properties])
        case d.FinalWhen(condition):
            return f"final when {spell(condition)}"
        case d.Ordered():
            return "ordered"
        case d.Assumption(kind, subject, each):
            return f"assume {kind} {'each ' * each}{spell(subject)}"
        case d.Claim():
            return _claim(one)
    raise TypeError(one)


def _event(event: d.Event) -> str:
    return _name(event.name) + _parameters(event.parameters) + _clause("at most", event.budget, SUM)


def _transition(one: d.Transition) -> str:
    if one.sources:
        head = f"{_name(one.name)}: " * bool(one.name) + f"{_paths(one.sources)} -> {_paths(one.targets)}"
    else:
        head = f"action {_name(one.name)}{_parameters(one.parameters)}"
    return "".join(
        (
            "urgent " * one.urgent + "internal " * one.internal + head,
            f" on {', '.join(map(spell, one.triggers))}" * bool(one.triggers),
            _clause("after", one.after, SUM) + _clause("within", one.within, SUM),
            _clause("when", one.guard),
            _clause("cost", one.cost, SUM) + _clause("weight", one.weight, SUM),
        )
    )


def _claim(claim: d.Claim) -> str:
    parts = ["claim", spell_id(claim.name)]
    parts += [quote(claim.sentence)] * bool(claim.sentence)
    parts += map(spell_clause, claim.clauses)
    parts += [f"about {', '.join(map(spell, claim.about))}"] * bool(claim.about)
    parts += [f"known {quote(claim.known)}"] * bool(claim.known)
    return " ".join(parts) + (f": {spell_property(claim.property)}" if claim.property else "")


def statement_lines(body: Iterable[d.Statement]) -> list[str]:
    return [line for statement in body for line in _statement(statement)]


def _statement(statement: d.Statement) -> list[str]:
    match statement:
        case d.Assignment(target, value, operator):
            return [f"{spell(target)} {operator} {spell(value)}"]
        case d.If(condition, then, otherwise):
            head = f"if {spell(condition)}"
            if not otherwise:
                return _short_block(head, statement_lines(then))
            chained = len(otherwise) == 1 and isinstance(otherwise[0], d.If)
            return _if_else(head, statement_lines(then), statement_lines(otherwise), chained)
        case d.For(name, source, body):
            return _short_block(f"for {_name(name)} in {spell(source)}", statement_lines(body))
        case d.Choose(name, source, condition):
            return [f"choose {_name(name)}: {spell(source)}{_clause('where', condition)}"]
        case d.Raise(event):
            return [f"raise {spell(event)}"]
        case d.Send(message):
            return [f"send {spell(message)}"]
        case d.Mutation(call):
            return [spell(call)]
    raise TypeError(statement)


def _if_else(head: str, then: list[str], otherwise: list[str], chained: bool) -> list[str]:
    short = [*_short_block(head, then), *(otherwise if chained else _short_block("else", otherwise))]
    if len(short) == 2 and len(joined := (" else " if chained else " ").join(short)) <= WIDTH:
        return [joined]
    first, *rest = otherwise if chained else _block("", otherwise)
    return [*_block(head, then)[:-1], f"}} else {first.lstrip()}", *rest]


def _with_body(head: str, body: Sequence[d.Statement]) -> list[str]:
    return _short_block(head, statement_lines(body)) if body else [head]


def _short_block(head: str, lines: list[str]) -> list[str]:
    """On one line, if it fits and holds no block that does not."""
    joined = f"{head} {{ {'; '.join(lines)} }}" if lines else f"{head} {{}}"
    is_flat = not any(line.endswith("{") for line in lines)
    return [joined] if is_flat and len(joined) <= WIDTH else _block(head, lines)


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" if line else "" for line in lines), "}"]


def _clause(keyword: str, value: Expr | None, binding: int = 0) -> str:
    return f" {keyword} {spell(value, binding)}" if value else ""


def _parameters(parameters: Sequence[d.Parameter], brackets: str = "()") -> str:
    listed = ", ".join(f"{_name(one.name)}: {spell(one.type)}" for one in parameters)
    return f"{brackets[0]}{listed}{brackets[1]}" if parameters else ""


def _paths(paths: Sequence[d.Path]) -> str:
    return ", ".join(".".join(map(_name, path.parts)) for path in paths)


def _name(name: str) -> str:
    return quote(name) if name in _MISLEADING else spell_name(name)
