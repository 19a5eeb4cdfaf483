"""The configuration of an XState machine, version 4 or 5, as JSON."""

from collections.abc import Iterator

from rebut.formats.charts.tree import Node
from rebut.formats.charts.writing import machine
from rebut.formats.documents import Mapping
from rebut.formats.files import Files
from rebut.formats.xstate.dialects import V4, V5, detect
from rebut.formats.xstate.handlers import Handler, Handlers
from rebut.formats.xstate.moves import (
    Move,
    check_completion_in_4,
    check_history_in_4,
    check_rivals_in_4,
    moves_in_4,
    moves_in_5,
)
from rebut.formats.xstate.states import States
from rebut.formats.xstate.wiring import Wiring, completion
from rebut.model import declarations as d
from rebut.report.refusals import Errors, each
from rebut.report.wording import listing


def read(document: Mapping, files: Files) -> tuple[d.Declaration, ...]:
    errors = Errors()
    stated, remarks = detect(document)
    dialect, states = stated or V5, States(document, errors)
    handlers = Handlers(states, dialect, errors)
    errors.raise_if_any()
    root = states.root
    moves = _moves_in_4(root, handlers) if dialect is V4 else {one: moves_in_5(one) for one in handlers.all}
    members = Wiring(root, handlers, moves, dialect).connect()
    if root.kind == "parallel" and root.can_complete:
        members.append(d.FinalWhen(completion(root), span=root.span))
    remarks += (*states.remarks, *_unread(handlers), *_unhandled(handlers))
    if stated is None:
        remarks += _assumed_version(moves)
    return machine(root, members), *remarks


def _moves_in_4(root: Node, handlers: Handlers) -> dict[Handler, list[Move]]:
    each(check_history_in_4, (state for state in root.walk() if state.is_history))
    events = dict.fromkeys([*handlers.named, *(echo.name for echo in handlers.echoes)])
    each(check_rivals_in_4, map(handlers.takers, events))
    awaited = [
        one for one in handlers.echoes if one.kind in ("completed", "reached") and handlers.takers(one.name)
    ]
    each(check_completion_in_4, (one for echo in awaited for one in handlers.named.get(echo.name, [])))
    busy = {echo.owner for echo in handlers.echoes if echo.kind not in ("completed", "reached")}
    busy |= {state for echo in awaited for state in echo.owner.walk() if state.kind == "final"}
    return dict(each(lambda one: (one, moves_in_4(one, busy.__contains__)), handlers.all))


def _unread(handlers: Handlers) -> Iterator[d.Remark]:
    if actions := handlers.actions:
        names = listing((f"`{name}`" for name in actions), most=4)
        message = f"Actions are code that was not read, and are taken neither to raise nor to throw: {names}."
        yield d.Remark("import.unread", message, span=next(iter(actions.values())))


def _unhandled(handlers: Handlers) -> Iterator[d.Remark]:
    if failures := [one for one in handlers.echoes if one.kind == "failed" and not handlers.takers(one.name)]:
        names = listing(f"`{one.cause}`" for one in failures)
        message = f"Nothing handles a failure of {names}, so none was tried."
        fix = "Add `onError`. In XState 5 such a failure stops the whole machine."
        yield d.Remark("import.suspect", message, fix, span=failures[0].span)


def _assumed_version(moves: dict[Handler, list[Move]]) -> Iterator[d.Remark]:
    """It is worth saying only where version 4 might do something else."""
    for handler, (move,) in moves.items():
        is_to_history = any(target.is_history and target.start for target in handler.targets)
        to_itself, kinds = handler.source in handler.targets, {one.kind for one in handler.source.walk()}
        among_regions = move.internal and ("parallel" in kinds or move.leaves(handler.source))
        if handler.targets and (to_itself or among_regions or is_to_history):
            message = (
                "Nothing says which XState this is for, so version 5 was assumed. Version 4 differs here."
            )
            fix = 'For version 4, add `"predictableActionArguments": true` at the top.'
            yield d.Remark("import.assumed", message, fix, span=handler.span)
            return
