"""The machines of a run as a statechart, with the parts that each step lights up."""

from collections.abc import Iterator

from rebut.model.chart import History, Instance, State, Transition
from rebut.model.spelling import spell
from rebut.render.phrases import numbered
from rebut.render.pictures.figures import Figure
from rebut.render.pictures.runs import Frame, Leaves, Run

MOST_ARROWS = 40
"""Past this many, only the transitions that the run takes are drawn."""

Vertex = State | History
Link = tuple[str, State, Vertex]
"""What the values of a transition's parameters share."""


class Statechart:
    def __init__(self, run: Run) -> None:
        self.figure = Figure()
        self._boxes: dict[Vertex, str] = {}
        self._arrows: dict[Link, str] = {}
        self._steps: dict[Link, list[str]] = {}
        for number, frame in enumerate(run.frames, 1):
            for link in _taken(frame):
                self._steps.setdefault(link, []).append(str(number))
        moments = (run.start, *(frame.leaves for frame in run.frames))
        self._visited = {leaf for leaves in moments for states in leaves.values() for leaf in states}
        cast = [one for one in run.cast or run.chart.instances if one.root.children]
        links = {link: one for instance in cast for one in instance.transitions for link in _links(one)}
        self.is_partial = len(links) > MOST_ARROWS
        drawn = {link: one for link, one in links.items() if link in self._steps or not self.is_partial}
        self._needed = self._visited | {end for _, *ends in drawn for end in ends}
        for instance in cast:
            self._instance(instance)
        for link, transition in drawn.items():
            self._transition(link, transition)

    def lit(self, leaves: Leaves, frame: Frame | None = None) -> list[str]:
        """The ids of the active states, and of the transitions that led to them."""
        active = (one for states in leaves.values() for leaf in states for one in (leaf, *leaf.ancestors()))
        boxes = {self._boxes[state] for state in active if state in self._boxes and state.parent}
        links = _taken(frame) if frame else ()
        return sorted(boxes | {self._arrows[link] for link in links if link in self._arrows})

    def _instance(self, instance: Instance) -> None:
        frame = self.figure.box(instance.name, "machine") if instance.name else ""
        self._boxes |= {instance.root: frame} if frame else {}
        self._inside(instance.root, frame)

    def _inside(self, holder: State, frame: str) -> None:
        for state in filter(self._is_drawn, holder.children):
            marks = {"final": state.final, "region": holder.parallel, "visited": state in self._visited}
            style = " ".join(name for name, applies in marks.items() if applies)
            self._boxes[state] = self.figure.box(state.path[-1], style, parent=frame)
            self._inside(state, self._boxes[state])
        for history in holder.histories:
            self._boxes[history] = self.figure.box("H*" if history.deep else "H", "history", parent=frame)
        if starts := [one for one in holder.start.targets if one in self._boxes and not holder.parallel]:
            dot = self.figure.box("", "start", parent=frame)
            for target in starts:
                self.figure.arrow(dot, self._boxes[target])

    def _is_drawn(self, state: State) -> bool:
        return not self.is_partial or any(
            one in self._needed or not self._needed.isdisjoint(one.histories)
            for one in (state, *state.descendants())
        )

    def _transition(self, link: Link, transition: Transition) -> None:
        _, source, target = link
        if source in self._boxes and target in self._boxes:
            steps = self._steps.get(link, [])
            self._arrows[link] = self.figure.arrow(
                self._boxes[source],
                self._boxes[target],
                numbered(steps),
                *_caption(transition),
                style="visited" if steps else "",
            )


def _links(transition: Transition) -> Iterator[Link]:
    """An action of a state is a loop on it. One of the whole machine has no place in the picture."""
    source = transition.source
    targets = transition.targets or ((source,) if source.parent else ())
    trigger = transition.trigger.name if transition.trigger else ""
    return ((f"{transition.element} {trigger}", source, target) for target in targets)


def _taken(frame: Frame) -> Iterator[Link]:
    return (link for _, transition in frame.taken for link in _links(transition))


def _caption(transition: Transition) -> tuple[str, str]:
    name = "" if "->" in transition.mark.transition else transition.mark.transition
    trigger = f"on {transition.trigger.name}" if transition.trigger else "timed" if transition.timer else ""
    guard = f"[{spell(transition.guard.expr)}]" if transition.guard.expr else ""
    return " ".join(filter(None, (name, trigger))), guard
