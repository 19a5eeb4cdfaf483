"""Which events there are, and which of them each transition takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE
from rebut.formats.charts.tree import Active, Node
from rebut.formats.xml import Element
from rebut.model import declarations as d
from rebut.model.expressions import Expr
from rebut.report.findings import Span

ANY = "*"
EXECUTION_ERROR = "error.execution"
COMMUNICATION_ERROR = "error.communication"
_PLATFORM = {EXECUTION_ERROR, COMMUNICATION_ERROR, "done.state"}


def descriptors(transition: Element) -> list[str]:
    written = transition.attributes.get("event", "").split()
    return [one.removesuffix(".*").removesuffix(".") or ANY for one in written]


def matching(event: str) -> list[str]:
    """The descriptors that take an event: its name, each prefix of whole tokens, and the wildcard."""
    tokens = event.split(".")
    return [*(".".join(tokens[:end]) for end in range(len(tokens), 0, -1)), ANY]


class Events:
    """Each descriptor is an event, which stands for all those of which it is the longest match."""

    def __init__(self, transitions: Iterable[Element]) -> None:
        self._named: dict[str, Span] = {}
        for transition in transitions:
            for descriptor in descriptors(transition):
                self._named.setdefault(descriptor, transition.span)
        self.raised: dict[str, Span] = {}
        self.also_outside: dict[str, Span] = {}

    def is_heard(self, event: str) -> bool:
        return any(descriptor in self._named for descriptor in matching(event))

    def raising(self, event: str, span: Span) -> list[d.Statement]:
        """Nothing, if no transition would notice."""
        if not self.is_heard(event):
            return []
        self.raised.setdefault(event, span)
        return [p.raising(event)]

    def declarations(self) -> list[d.Event]:
        """Ask once every body has been read, because what the machine raises is its own."""
        outside = {
            event: span
            for event, span in self._named.items()
            if event not in self.raised and _PLATFORM.isdisjoint(matching(event))
        }
        return [d.Event(event, span=span) for event, span in (outside | self.also_outside).items()]

    def kept_inside(self) -> dict[str, Span]:
        """The events that are taken never to come from outside, although nothing forbids it."""
        return {event: span for event, span in self.raised.items() if _PLATFORM.isdisjoint(matching(event))}

    def triggers(self, root: Node) -> dict[str, list[Expr]]:
        """What each descriptor takes."""
        taken = defaultdict(list)
        for event, trigger in self._alphabet(root):
            for descriptor in dict.fromkeys(matching(event)):
                taken[descriptor].append(trigger)
        return taken

    def _alphabet(self, root: Node) -> Iterator[tuple[str, Expr]]:
        for event in dict.fromkeys([*(one.name for one in self.declarations()), *self.raised]):
            yield event, p.name(event)
        for state in root.walk():
            if state.can_complete and state is not root:
                yield f"done.state.{state.name}", p.call("done", Active(state, span=ANYWHERE))
