"""Executable content. An element that fails raises `error.execution`, and ends its block."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import FALSE, TRUE
from rebut.formats.scxml.data import Data
from rebut.formats.scxml.elements import descendants, is_custom
from rebut.formats.scxml.events import COMMUNICATION_ERROR, EXECUTION_ERROR, Events
from rebut.formats.scxml.sending import Post, goes_out
from rebut.formats.xml import Element
from rebut.model import declarations as d
from rebut.model.expressions import Expr
from rebut.model.limits import MAX_DEPTH, too_deep
from rebut.report.refusals import Refusal, each


@dataclass(frozen=True)
class _Risk(d.Statement):
    """A place where the block may fail."""

    element: Element


class Content:
    """`failed` names a flag that holds only inside a block, from its failure to its end."""

    def __init__(self, data: Data, events: Events, post: Post, failed: str) -> None:
        self._data, self._events, self._post, self.failed = data, events, post, failed
        self.may_abort = False

    def block(self, elements: Sequence[Element], has_event: bool = False) -> list[d.Statement]:
        statements, aborts = self._interruptible(self._statements(elements, has_event), followed=False)
        self.may_abort |= aborts
        return [*statements, p.assign(self.failed, FALSE)] if aborts else statements

    def _statements(self, elements: Sequence[Element], has_event: bool) -> list[d.Statement]:
        parts = each(lambda element: list(self._statement(element, has_event)), elements)
        return [statement for part in parts for statement in part]

    def _statement(self, element: Element, has_event: bool) -> Iterator[d.Statement]:
        if element.tag == "if":
            if len(branches := element.all("elseif")) > MAX_DEPTH:
                raise too_deep(branches[MAX_DEPTH].span)
            yield from self._branches([element, *element.children], has_event)
            return
        if self._may_fail(element, has_event):
            yield _Risk(element, span=element.span)
        match element.tag:
            case "raise":
                yield from self._post.raising(element.attributes["event"].strip(), element)
            case "assign" | "data":
                yield from self._data.assignment(element)
            case "cancel":
                yield from self._post.cancel(element)
            case "send":
                yield from self._undelivered(element) if goes_out(element) else self._post.send(element)
            case "foreach":
                _check_loop(element)

    def _branches(self, elements: Sequence[Element], has_event: bool) -> Iterator[d.Statement]:
        """From an `<if>`, `<elseif>` or `<else>`, and all that follows it in the `<if>`."""
        if not elements:
            return
        head, *rest = elements
        end = next((n for n, one in enumerate(rest) if one.tag in ("elseif", "else")), len(rest))
        text = head.attributes.get("cond") if head.tag != "else" else None
        if text and self._data.may_throw(text, has_event):
            # Processors differ on whether a condition that throws also ends the block.
            yield from p.when(_fails(head), self._post.raising(EXECUTION_ERROR, head))
            yield _Risk(head, span=head.span)
        test = self._data.condition(text, has_event) if text else TRUE
        if test == TRUE:
            yield from self._statements(rest[:end], has_event)
        elif test == FALSE:
            yield from self._branches(rest[end:], has_event)
        else:
            yield from p.when(
                test, self._statements(rest[:end], has_event), self._branches(rest[end:], has_event)
            )

    def _may_fail(self, element: Element, has_event: bool) -> bool:
        if element.tag in ("script", "foreach") or is_custom(element) or "src" in element.attributes:
            return True
        if element.tag == "send" and goes_out(element):
            return True
        for part in (element, *descendants(element)):
            given = part.attributes
            places = [given[key] for key in ("location", "idlocation") if key in given]
            if not all(map(self._data.declares, places + given.get("namelist", "").split())):
                return True
            if "expr" in given and self._data.may_throw(given["expr"], has_event):
                return True
        return False

    def _undelivered(self, send: Element) -> list[d.Statement]:
        """That an event cannot be delivered may come to light at once, or at any later time."""
        if self._events.is_heard(COMMUNICATION_ERROR):
            self._events.also_outside.setdefault(COMMUNICATION_ERROR, send.span)
        lost = p.unknown(f"the <send> on line {send.span.line} cannot be delivered", send.span)
        return p.when(lost, self._post.raising(COMMUNICATION_ERROR, send))

    def _interruptible(self, steps: Sequence[d.Statement], followed: bool) -> tuple[list[d.Statement], bool]:
        """The statements with each risk spelt out, and whether one may set the flag.

        A failure that no transition hears and that cuts nothing off is no doubt at all.
        """
        heard = self._events.is_heard(EXECUTION_ERROR)
        last = max((n for n, step in enumerate(steps) if heard or _acts([step])), default=-1)
        statements: list[d.Statement] = []
        aborted = False
        for number, step in enumerate(steps):
            spelt, aborts = self._spelt(step, followed or number < last)
            statements += p.when(p.negate(p.name(self.failed)), spelt) if aborted else spelt
            aborted |= aborts
        return statements, aborted

    def _spelt(self, step: d.Statement, followed: bool) -> tuple[list[d.Statement], bool]:
        if isinstance(step, _Risk):
            abort = [p.assign(self.failed, TRUE)] if followed else []
            raised = self._post.raising(EXECUTION_ERROR, step.element)
            return p.when(_fails(step.element), raised + abort), followed
        if isinstance(step, d.If):
            then, a = self._interruptible(step.then, followed)
            otherwise, b = self._interruptible(step.otherwise, followed)
            return p.when(step.condition, then, otherwise), a or b
        return [step], False


def _acts(steps: Iterable[d.Statement]) -> bool:
    return any(
        _acts(step.then + step.otherwise) if isinstance(step, d.If) else not isinstance(step, _Risk)
        for step in steps
    )


def _fails(element: Element) -> Expr:
    what = element.text if is_custom(element) else f"<{element.tag}>"
    return p.unknown(f"the {what} on line {element.span.line} fails", element.span)


def _check_loop(loop: Element) -> None:
    """What a loop assigns is opaque, so it can be passed over unless it touches the queues."""
    for element in descendants(loop):
        if element.tag in ("raise", "send", "cancel"):
            message = (
                f"`<{element.tag}>` inside `<foreach>` is not supported: how often it runs is not known."
            )
            raise Refusal.of("input.format", message, element.span)
