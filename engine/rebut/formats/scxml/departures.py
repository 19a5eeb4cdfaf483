"""Refuses the two cases in which an `ordered` machine would not run content as the W3C does."""

from rebut.formats.charts.tree import Edge, Node
from rebut.report.refusals import Refusal


def check_order(state: Node) -> None:
    for edge in state.edges:
        if edge.body and edge.span is not state.span:  # the root's own steps have its span
            _check_content_beside(state, edge)
        for history in (target for target in edge.targets if target.kind == "deep"):
            _check_return_from_inside(state, edge, history)


def _check_content_beside(state: Node, edge: Edge) -> None:
    """The W3C runs an ancestor's content in the turn of the first region that left the event to it."""
    parallels = (one for one in state.walk() if one.kind == "parallel")
    later = (inner for parallel in parallels for region in parallel.children[1:] for inner in region.walk())
    for other in (other for inner in later for other in inner.edges):
        together = (edge.urgent and other.urgent) or not set(edge.triggers).isdisjoint(other.triggers)
        if together and other.body and not (edge.targets and other.targets):
            message = (
                f"This transition and the one on line {other.span.line}, in a region inside it, can both run "
                "content in one step. That is not supported."
            )
            raise Refusal.of("input.format", message, edge.span, "Move this one into a region.")


def _check_return_from_inside(state: Node, edge: Edge, history: Node) -> None:
    """Which states the W3C leaves then depends on what the history holds."""
    assert history.parent
    if history.parent.holds(state) and any(one.exit for one in history.parent.down_to(state)[:-1]):
        message = f"Going to `{history.name}` from inside its state, past an `<onexit>`, is not supported."
        raise Refusal.of("input.format", message, edge.span)
