"""What a transition leaves and enters, on which the two versions differ from SCXML and each other."""

from collections.abc import Callable
from typing import NamedTuple

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE, TRUE
from rebut.formats.charts.tree import Active, Node
from rebut.formats.xstate.handlers import Handler
from rebut.formats.xstate.states import malformed
from rebut.model.expressions import Expr
from rebut.report.refusals import Refusal


class Move(NamedTuple):
    """An edge to make, which applies where `condition` holds."""

    source: Node
    targets: tuple[Node, ...] = ()
    internal: bool = False
    condition: Expr = TRUE

    def leaves(self, state: Node) -> bool:
        """Whether it is sure to leave `state`, which holds or is its source."""
        return bool(self.targets) and not (self.internal and all(map(state.holds, self.targets)))


def moves_in_5(handler: Handler) -> list[Move]:
    """The source stays unless asked to re-enter, and so does a parallel state around the move."""
    source, targets = handler.source, handler.targets
    if not handler.reenters and all(one is source or source.holds(one) for one in targets):
        inner = tuple(one for one in targets if one is not source)
        return [Move(source, inner or (_defaults(source) if targets else ()), internal=True)]
    around = _around(handler)
    if targets and around and around.kind == "parallel":
        is_inward = all(map(source.holds, targets))  # naming the source too makes an internal edge leave it
        return [Move(source, (*targets, source) if is_inward else targets, internal=True)]
    return [Move(source, targets)]


def moves_in_4(handler: Handler, is_busy: Callable[[Node], bool]) -> list[Move]:
    """A region that no target names stays as it is, and an internal move re-enters nothing.

    Only a state that `is_busy`, with a delay, an actor or an `onDone` to set off, would notice re-entry.
    """
    source, targets = handler.source, handler.targets
    if not targets:
        return [Move(source)]
    if any(one.is_history and one.parent in (source, *source.ancestors()) for one in targets):
        raise _unsupported(handler, "to the history of a state that is still active")
    if all(map(source.holds, targets)):
        if handler.reenters and source.kind == "state" and (source.parent or source).kind == "state":
            _check_no_region_is_kept(handler, source, targets)
            return [Move(source, targets)]
        if handler.reenters and any(map(is_busy, source.walk())):
            raise _unsupported(handler, "that restarts the delays, actors or endings of regions")
        return _inward(handler, source, targets, is_busy)
    around = _around(handler)
    if around and around.kind == "parallel":
        return _within_region(handler, around, is_busy)
    if not handler.reenters and targets != (source,):
        if any(one.holds(source) for one in targets):
            raise _unsupported(handler, "that is internal and leads to an ancestor")
    elif not handler.reenters:
        return _inward(handler, source, _defaults(source), is_busy) if source.children else [Move(source)]
    return [Move(source, targets)]


def _within_region(handler: Handler, parallel: Node, is_busy: Callable[[Node], bool]) -> list[Move]:
    region = parallel.down_to(handler.source)[0]
    if handler.targets != (region,):
        raise _unsupported(handler, "from one region into another")
    if is_busy(region) or region.kind == "parallel":
        raise _unsupported(handler, "that re-enters a region which has delays, actors or regions")
    return [Move(handler.source, _defaults(region), internal=region is handler.source)]


def _inward(
    handler: Handler, source: Node, targets: tuple[Node, ...], is_busy: Callable[[Node], bool]
) -> list[Move]:
    if source.kind == "parallel":
        moves: list[Move] = []
        for region in source.children:
            inside = tuple(filter(region.holds, targets)) or (_defaults(region) if region in targets else ())
            moves += _inward(handler, region, inside, is_busy) if inside else ()
        return moves or [Move(source)]
    _check_no_region_is_kept(handler, source, targets)
    child = source.down_to(targets[0])[0]
    if not any(map(is_busy, child.walk())):
        return [Move(source, targets, internal=True)]
    if child.children:
        raise _unsupported(handler, "that is internal and leads into nested delays, actors or endings")
    there = Active(child, span=ANYWHERE)
    return [Move(source, targets, True, p.negate(there)), Move(source, condition=there)]


def _check_no_region_is_kept(handler: Handler, source: Node, targets: tuple[Node, ...]) -> None:
    if any(state.kind == "parallel" for target in targets for state in source.down_to(target)[:-1]):
        raise _unsupported(handler, "into a region of a parallel state that may be active")


def check_completion_in_4(handler: Handler) -> None:
    if handler.source.kind == "parallel" and any(one.kind == "parallel" for one in handler.source.children):
        raise _unsupported(handler, "on the completion of regions that are parallel themselves")


def check_history_in_4(history: Node) -> None:
    if history.start and history.parent and history.start.targets != _defaults(history.parent):
        message = (
            "XState 4 heeds the `target` of a history only in a machine's first step. That is not supported."
        )
        raise malformed(message, history.start.span, "Remove it, or make it the `initial` state.")


def check_rivals_in_4(rivals: list[Handler]) -> None:
    """Version 4 settles no conflict between regions, and can end up in both outcomes at once."""
    for one in (one for one in rivals if one.targets and not all(map(one.source.holds, one.targets))):
        left = (state for state in one.source.ancestors() if not all(map(state.holds, one.targets)))
        for parallel in (state for state in left if state.kind == "parallel"):
            region = parallel.down_to(one.source)[0]
            for other in rivals:
                is_beside = parallel.holds(other.source) and parallel.down_to(other.source)[0] is not region
                if is_beside and other.targets != one.targets:
                    what = (
                        f"that leaves `{parallel.name}` on an event which line {other.span.line} also takes"
                    )
                    raise _unsupported(one, what, "Move it up to the parallel state, or rename one event.")


def _defaults(state: Node) -> tuple[Node, ...]:
    return state.start.targets if state.start else tuple(state.children)


def _around(handler: Handler) -> Node | None:
    return next((one for one in handler.source.ancestors() if all(map(one.holds, handler.targets))), None)


def _unsupported(
    handler: Handler, what: str, fix: str = "Give each state a transition of its own."
) -> Refusal:
    return malformed(f"In XState 4, a transition {what} is not supported.", handler.span, fix)
