"""What Mermaid and PlantUML have in common: ids that are global, and `[*]` scoped to its composite."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from rebut.formats.diagrams.arrows import Caption, add_arrows
from rebut.formats.diagrams.diagram import MAX_DEPTH, Diagram, Kind, Vertex, refused
from rebut.formats.names import Fresh
from rebut.model.limits import too_deep
from rebut.report.findings import Span
from rebut.report.refusals import each

Role = Literal["named", "started", "declared", "opened"]

_HISTORY = re.compile(r"(.*)\[H(\*?)\]", re.IGNORECASE)


@dataclass(frozen=True)
class Mention:
    region: Vertex
    role: Role
    span: Span
    is_at_top: bool

    @property
    def place(self) -> str:
        owner = self.region.parent
        return "at the top level" if self.is_at_top or not owner else f"in `{owner.name}`"


HomeRule = Callable[[Vertex, list[Mention]], Mention]
"""Picks the mention of a state that decides which composite holds it."""


class Sketch:
    """Every composite has regions while it is being drawn. `finish` drops those that stand alone."""

    def __init__(self, name: str, span: Span) -> None:
        self._root = Vertex(name, span)
        self._diagram = Diagram(self._root, "[*] --> {}")
        self._states: dict[str, Vertex] = {}
        self._mentions: defaultdict[Vertex, list[Mention]] = defaultdict(list)
        self._unnamed: dict[tuple[Vertex, Kind], Vertex] = {}
        self._regions: defaultdict[Vertex, list[Vertex]] = defaultdict(list)
        self._captions: list[Caption] = []
        self._open = [self._new_region(self._root, span)]

    def state(self, name: str, span: Span, role: Role = "named", kind: Kind | None = None) -> Vertex:
        vertex = self._states.setdefault(name, Vertex(name, span))
        if kind and vertex.kind not in ("state", kind):
            raise refused(f"`{name}` is already a {vertex.kind}, so it cannot be a {kind}.", span)
        vertex.kind = kind or vertex.kind
        if all(one.parent is not vertex for one in self._open):
            self._mentions[vertex].append(Mention(self._open[-1], role, span, len(self._open) == 1))
        return vertex

    def arrow(self, source: str, target: str, label: str, span: Span) -> None:
        tail = self._endpoint(source, "start", "named", span)
        head = self._endpoint(target, "end", "started" if source == "[*]" else "named", span)
        self._captions.append(Caption(tail, head, label, span))

    def describe(self, vertex: Vertex, text: str, span: Span) -> None:
        self._captions.append(Caption(vertex, None, text, span))

    def open(self, name: str, span: Span) -> None:
        if len(self._open) > MAX_DEPTH:
            raise too_deep(span, MAX_DEPTH)
        self._enter(self.state(name, span, "opened"), span)

    def nest(self, outer: str, inner: str, span: Span) -> None:
        """Declares one state in another, from outside both."""
        self._enter(self.state(outer, span), span)
        self.state(inner, span, "declared")
        self._open.pop()

    def divide(self, span: Span) -> None:
        owner = self._open[-1].parent
        assert owner
        self._open[-1] = self._new_region(owner, span)

    def close(self, span: Span) -> None:
        if len(self._open) == 1:
            raise refused("No composite state is open here.", span, "Remove this line.")
        self._open.pop()

    def remark(self, code: str, message: str, span: Span, fix: str = "") -> None:
        self._diagram.remark(code, message, span, fix)

    def finish(self, home_of: HomeRule) -> Diagram:
        if len(self._open) > 1 and (owner := self._open[-1].parent):
            raise refused(f"The `{{` of `{owner.name}` is never closed.", self._open[-1].span)
        if not self._states:
            raise refused("This diagram has no states.", self._root.span)
        each(
            lambda vertex: self._place(vertex, home_of(vertex, self._mentions[vertex])), self._states.values()
        )
        each(_check_place, self._states.values())
        fresh = Fresh(self._states)
        for owner, regions in self._regions.items():
            self._settle_regions(owner, [region for region in regions if region.children], fresh)
        for (_, kind), vertex in self._unnamed.items():
            vertex.name = fresh(self._prefix(vertex.parent) + kind.replace(" ", "_"))
        add_arrows(self._diagram, self._captions)
        return self._diagram

    def _enter(self, owner: Vertex, span: Span) -> None:
        self._open.append(self._regions[owner][0] if self._regions[owner] else self._new_region(owner, span))

    def _new_region(self, owner: Vertex, span: Span) -> Vertex:
        self._regions[owner].append(region := Vertex("", span, parent=owner))
        return region

    def _endpoint(self, text: str, dot: Kind, role: Role, span: Span) -> Vertex:
        if text == "[*]":
            return self._unnamed_in(self._open[-1], dot, span)
        if history := _HISTORY.fullmatch(text):
            # `S[H]` remembers all the regions of `S`, and `[H]` only the one that it stands in.
            holder = self.state(history[1], span) if history[1] else self._open[-1]
            return self._unnamed_in(holder, "deep history" if history[2] else "history", span)
        return self.state(text, span, role)

    def _unnamed_in(self, holder: Vertex, kind: Kind, span: Span) -> Vertex:
        if (holder, kind) not in self._unnamed:
            self._unnamed[holder, kind] = holder.adopt(Vertex("", span, kind))
        return self._unnamed[holder, kind]

    def _place(self, vertex: Vertex, home: Mention) -> None:
        if vertex in home.region.outwards():
            message = (
                f"`{vertex.name}` is named inside a state that it holds, so each would lie in the other."
            )
            raise refused(message, home.span, "Move this line out of both.")
        home.region.adopt(vertex)
        mentions = self._mentions[vertex]
        is_settled = any(one.role != "named" and one.region is home.region for one in mentions)
        for stray in (one for one in mentions if one.region is not home.region):
            if stray.role == "opened" or (stray.role == "started" and not is_settled):
                message = f"`{vertex.name}` is drawn {home.place}, which also names it, and not here."
                self.remark(
                    "suspect", message, stray.span, "Draw an arrow in the state that holds both ends."
                )
                break

    def _settle_regions(self, owner: Vertex, regions: list[Vertex], fresh: Fresh) -> None:
        owner.parallel = len(regions) > 1
        for number, region in enumerate(regions, 1):
            if owner.parallel:
                region.name = fresh(f"{self._prefix(owner)}region{number}")
                owner.children.append(region)
            else:
                self._merge_histories(owner, region)
                for child in region.children:
                    child.parent = owner
                owner.children += region.children
        if owner.children and owner.kind != "state":
            raise refused(f"The {owner.kind} `{owner.name}` cannot hold states.", owner.span)

    def _merge_histories(self, owner: Vertex, region: Vertex) -> None:
        """In a state `S` with one region, `[H]` is `S[H]`."""
        for outer in list(owner.children):
            if inner := self._unnamed.get((region, outer.kind)):
                owner.children.remove(self._unnamed.pop((owner, outer.kind)))
                for caption in self._captions:
                    caption.source = inner if caption.source is outer else caption.source
                    caption.target = inner if caption.target is outer else caption.target

    def _prefix(self, holder: Vertex | None) -> str:
        return f"{holder.name}_" if holder and holder is not self._root else ""


def _check_place(vertex: Vertex) -> None:
    if next(islice(vertex.outwards(), 2 * MAX_DEPTH + 3, None), None):
        raise too_deep(vertex.span, MAX_DEPTH)
