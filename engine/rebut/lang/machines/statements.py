"""Checks the body of a transition, and turns it into a program."""

from collections.abc import Iterable, Sequence

from rebut.lang.machines.context import Context, invalid, type_error, typed
from rebut.lang.machines.expressions import bound_by, condition, elements, meaning, type_of, value
from rebut.lang.machines.names import as_value
from rebut.lang.machines.operators import arithmetic
from rebut.lang.machines.scopes import Meaning, OneOf
from rebut.lang.machines.signals import applied, event_named, payload
from rebut.lang.machines.unrolling import listable
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.chart import Channel
from rebut.model.conditions import decided
from rebut.model.marks import Halt
from rebut.model.programs import (
    Assign,
    Assume,
    Instruction,
    Pick,
    Program,
    instructions,
    joined,
    terms_of,
    when,
)
from rebut.model.spelling import spell
from rebut.model.stores import arbitrary, snapshot, store
from rebut.model.terms import Term
from rebut.model.values import Value
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

_METHODS = {
    ty.Set: ("add", "remove", "discard", "clear"),
    ty.Queue: ("append", "add", "pop", "popleft", "clear"),
}


def body(cx: Context, statements: Sequence[d.Statement]) -> Program:
    program: list[Instruction] = []
    for statement in statements:
        if isinstance(statement, d.Choose):
            with typed(statement):  # what follows needs its name, so an error ends the body
                cx = _choose(cx, statement, program)
            continue
        with cx.scope.work.errors.collect(), typed(statement):
            program += _statement(cx, statement)
    return tuple(program)


def _statement(cx: Context, statement: d.Statement) -> Program:
    match statement:
        case d.If(test, then, otherwise):
            term = decided(condition(cx, test).term)
            arms = body(cx, then), body(cx, otherwise)
            _keep_ghosts_apart(cx, [term], arms[0] + arms[1], statement)
            return when(term, *arms)
        case d.For():
            return _for(cx, statement)
        case d.Assignment():
            program = _assignment(cx, statement)
        case d.Raise(event):
            program = _raise(cx, event)
        case d.Send(message):
            program = _send(cx, message)
        case d.Mutation(e.Call(e.Attribute(container, method), arguments)):
            program = _mutation(cx, container, method, arguments)
        case _:
            fix = "Write an assignment, `if`, `for`, `choose`, `raise`, `send`, or a call such as `s.add(v)`."
            raise invalid("This statement does nothing.", statement, fix)
    cx.scope.work.build(len(program), statement.span)
    _keep_ghosts_apart(cx, terms_of(program), program, statement)
    return program


def forbid_ghosts(cx: Context, terms: Iterable[Term], node: e.Node) -> None:
    ghosts = cx.scope.chart.ghosts
    for term in terms if ghosts else ():
        if ghost := next((slot.variable for slot in t.slots_read(term) if slot.variable in ghosts), None):
            message = f"The design may not read the ghost variable `{ghost}`."
            raise Refusal.of(
                "lang.ghost", message, node.span, "Keep what the system itself knows in a plain `var`."
            )


def _keep_ghosts_apart(cx: Context, read: Iterable[Term], effect: Program, node: e.Node) -> None:
    """A ghost may be read only to update ghosts."""
    if any(_steers(cx, instruction) for instruction in instructions(effect)):
        forbid_ghosts(cx, read, node)


def _steers(cx: Context, instruction: Instruction) -> bool:
    match instruction:
        case Assign(t.Slot() as slot):
            return slot.variable not in cx.scope.chart.ghosts
        case Assume(test):
            return not isinstance(test, t.Fail)
    return isinstance(instruction, Pick)


def _for(cx: Context, loop: d.For) -> Program:
    """Goes through the container as it was when the loop began."""
    before: list[Instruction] = []
    turns: list[Instruction] = []
    for item, there in cx.scope.work.through(elements(cx, loop.source), loop.span):
        taken, reads = cx.memory.freeze(there, before), list[Instruction]()
        inner = cx.binding(loop.name, snapshot(cx.memory, item, reads))
        before += when(taken, reads) if reads else ()
        turns += when(taken, body(inner, loop.body))
    _keep_ghosts_apart(cx, terms_of(tuple(before)), tuple(turns), loop)
    return (*before, *turns)


def _choose(cx: Context, choice: d.Choose, program: list[Instruction]) -> Context:
    if any(choice.name in scope.places for scope in cx.scope.outwards()):
        fix = f"Choose a new name, then assign it: `choose v: T; {choice.name} = v`."
        raise invalid(f"`choose` makes a new name, and would hide the variable `{choice.name}`.", choice, fix)
    picks: list[Instruction] = []
    if type_ := _as_type(cx, choice.source):
        chosen = snapshot(cx.memory, arbitrary(cx.memory, listable(type_, choice), picks), picks)
    elif cases := list(bound_by(cx, [e.Clause(choice.name, choice.source, span=choice.span)])):
        place = arbitrary(cx.memory, ty.Int(0, len(cases) - 1), picks).term
        picks.append(Assume(t.select(place, [there for _, there in cases])))
        chosen = snapshot(
            cx.memory, v.pick(place, [inner.bindings[choice.name] for inner, _ in cases]), picks
        )
    else:
        raise type_error("There is nothing to choose from.", choice)
    cx = cx.binding(choice.name, chosen)
    if choice.condition:
        picks.append(Assume(decided(condition(cx, choice.condition).term)))
    forbid_ghosts(cx, terms_of(tuple(picks)), choice)
    program += picks
    return cx


def _as_type(cx: Context, source: e.Expr) -> ty.Type | None:
    if isinstance(source, e.TypeForm):
        return type_of(cx, source)
    found = meaning(cx, source) if isinstance(source, e.Name) else None
    return found if isinstance(found, ty.Type) else None


def _place(cx: Context, target: e.Expr) -> Value:
    root = target
    while isinstance(root, e.Index | e.Attribute):
        root = root.base
    place = value(cx, target)
    name = root.text if isinstance(root, e.Name) and root.text not in cx.bindings else ""
    if not any(name in scope.places for scope in cx.scope.outwards()):
        fix = "A machine changes only its own variables and those of its system."
        raise type_error(f"`{spell(target)}` cannot be assigned to.", target, fix)
    cx.scope.chart.written.update(slot.variable for slot in t.slots_read(value(cx, root).cells[0]))
    return place


def _assignment(cx: Context, statement: d.Assignment) -> Program:
    place, site = _place(cx, statement.target), cx.site(statement.target)
    match statement.value:
        case e.Call(e.Attribute(queue, "pop" | "popleft" as method), arguments) if statement.operator == "=":
            program: list[Instruction] = []
            head = v.element_at(
                value(cx, queue), v.integer(t.FALSE), v.Site(f"{spell(queue)}[0]", queue.span)
            )
            taken = snapshot(cx.memory, head, program)
            return (
                *program,
                *_mutation(cx, queue, method, arguments),
                *store(cx.memory, place, v.fill(taken, place.type, site)),
            )
    new = value(cx, statement.value, place.type)
    if isinstance(new.type, ty.Bool):
        new = v.boolean(decided(new.term))
    if statement.operator != "=":
        new = arithmetic(
            statement.operator[0], v.unwrap(place, site), v.unwrap(new, cx.site(statement.value)), site
        )
    with typed(statement.value):
        return store(cx.memory, place, v.fill(new, place.type, site))


def _mutation(cx: Context, container: e.Expr, method: str, arguments: Sequence[e.Expr]) -> Program:
    place, site = _place(cx, container), cx.site(container)
    if not isinstance(place.type, ty.Set | ty.Queue) or method not in _METHODS[type(place.type)]:
        fix = did_you_mean(method, _METHODS.get(type(place.type), ()))
        raise type_error(f"`{site.name}` is {place.type}, which has no `{method}`.", container, fix)
    if method == "clear" and not arguments:
        return store(cx.memory, place, v.constant(place.type, ty.resting(place.type)))
    if method in ("pop", "popleft") and [spell(argument) for argument in arguments] in ([], ["0"]):
        has_head = t.ite(t.apply(">", place.term, 0), t.TRUE, t.Fail(site.error("is empty")))
        check = Assign(cx.memory.local(), has_head)
        return (check, *store(cx.memory, place, v.without(place, t.FALSE)))
    if len(arguments) != 1 or method in ("clear", "pop", "popleft"):
        raise type_error(f"`{method}` does not take these arguments.", container)
    program: list[Instruction] = []
    item = value(cx, arguments[0], place.type.element)
    if method in ("add", "append"):
        item = v.coerce(item, place.type.element, v.Site(arguments[0], container.span))
    item = snapshot(cx.memory, item, program)
    if isinstance(place.type, ty.Queue):
        changed = v.appended(place, item, site.error("is full"))
    else:
        both, holds = v.unify(place.type.element, item.type), t.Const(int(method == "add"))
        hits = (
            (v.equal(v.coerce(item, both), v.coerce(member, both)), there) for member, there in v.items(place)
        )
        changed = Value(place.type, tuple(t.ite(hit, holds, there) for hit, there in hits))
    return (*program, *store(cx.memory, place, changed))


def _raise(cx: Context, expr: e.Expr) -> Program:
    subject, arguments = applied(expr)
    event, instance = event_named(cx, subject), cx.scope.instance
    assert instance
    if event.signals[0][0] not in instance.raisable:
        fix = "Declare it in this machine. Reach other machines through a channel or a `sync event`."
        raise invalid(f"`{spell(subject)}` cannot be raised: only a machine's own events can.", expr, fix)
    if len(arguments) != len(event.types):
        raise type_error(f"`{spell(subject)}` takes {len(event.types)} arguments.", expr)
    program: list[Instruction] = []
    given = [
        snapshot(cx.memory, v.coerce(value(cx, argument, type_), type_, cx.site(argument)), program)
        for argument, type_ in zip(arguments, event.types, strict=True)
    ]
    places = [
        t.ite(t.conjoin(map(v.equal, given, values)), t.Const(instance.raisable.index(signal)), t.FALSE)
        for signal, values in event.signals
    ]
    return (*program, *instance.raising(cx.memory, t.fold("max", places)))


def _send(cx: Context, expr: e.Expr) -> Program:
    subject, arguments = applied(expr)
    program: list[Instruction] = []

    def send_to(target: Meaning) -> Program:
        if isinstance(target, OneOf):
            place = cx.memory.freeze(target.position, program)
            arms = (when(t.apply("==", place, n), send_to(member)) for n, member in enumerate(target.members))
            return joined(arms)
        if not isinstance(target, Channel):
            as_value(target, subject)
            raise type_error(f"`{spell(subject)}` is not a channel.", subject)
        return _enqueue(cx, target, payload(cx, target, arguments, expr), expr)

    sends = send_to(meaning(cx, subject))
    return (*program, *sends)


def _enqueue(cx: Context, channel: Channel, message: Value, node: e.Node) -> Program:
    assert isinstance(channel.queue.type, ty.Queue)
    cx.scope.chart.written.add(channel.name)
    program: list[Instruction] = []
    if "blocking" in channel.properties:
        program.append(Assume(t.apply("<", channel.queue.term, channel.queue.type.capacity)))
    full = Halt("range", f"the channel `{channel.name}` is full", node.span)
    queued = v.appended(channel.queue, snapshot(cx.memory, message, program), full)
    return (*program, *store(cx.memory, channel.queue, queued))
