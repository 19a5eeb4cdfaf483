"""A witness in Mermaid."""

from collections.abc import Iterator

from rebut.model.chart import History, State
from rebut.render.exports.mermaid import quoted
from rebut.render.phrases import cause, numbered
from rebut.render.pictures.figures import Figure
from rebut.render.pictures.runs import Run
from rebut.render.pictures.sequences import Beat, Sequence, sequence_of

MOST_STEPS = 60

_LINKS = {"witness": "==>", "context": "-->", "missing": "-.->", "missing note": "-.-"}
_STYLES = {"blamed": "stroke:#d1242f,stroke-width:3px", "missing": "stroke-dasharray:5 4"}


def run_diagram(run: Run) -> list[str]:
    """Empty if the run is too long to read, or never leaves a state."""
    if len(run.frames) > MOST_STEPS:
        return []
    if sequence := sequence_of(run):
        return _sequence_diagram(sequence)
    figure = _route(run)
    return flowchart(figure) if figure.arrows else []


def flowchart(figure: Figure) -> list[str]:
    lines = [f'{box.id}["{_label(box.label)}"]' for box in figure.boxes]
    for arrow in figure.arrows:
        label = f'|"{"<br>".join(map(_label, arrow.lines))}"|' if arrow.lines else ""
        lines.append(f"{arrow.source} {_LINKS[arrow.style]}{label} {arrow.target}")
    for box in figure.boxes:
        lines += (f"style {box.id} {_STYLES[style]}" for style in box.style.split() if style in _STYLES)
    return ["flowchart LR", *(f"  {line}" for line in lines)]


def _route(run: Run) -> Figure:
    """The transitions that the run takes, each with the numbers of its steps."""
    steps: dict[tuple[State, State | History, str], list[str]] = {}
    for number, frame in enumerate(run.frames, 1):
        for _, taken in frame.taken:
            for target in taken.targets:
                name = "" if "->" in taken.mark.transition else taken.mark.transition
                said = ", ".join(filter(None, (name, cause(frame.step))))
                steps.setdefault((taken.source, target, said), []).append(str(number))
    figure = Figure()
    ends = dict.fromkeys(end for source, target, _ in steps for end in (source, target))
    boxes = {end: figure.box(".".join(end.path)) for end in ends}
    for (source, target, said), numbers in steps.items():
        figure.arrow(boxes[source], boxes[target], numbered(numbers), said, style="context")
    return figure


def _sequence_diagram(sequence: Sequence) -> list[str]:
    ids = {lane: f"p{number}" for number, lane in enumerate(sequence.lanes)}
    lines = [f"participant {id_} as {_label(lane)}" for lane, id_ in ids.items()]
    lines += (line for beat in sequence.beats for line in _beat(beat, ids))
    return ["sequenceDiagram", *(f"  {line}" for line in lines)]


def _beat(beat: Beat, ids: dict[str, str]) -> Iterator[str]:
    yield from (f"{ids[one.sender]}->>{ids[one.receiver]}: receive" for one in beat.receipts)
    for act in beat.acts:
        said = f"{act.text} ({beat.cause})" if beat.cause else act.text
        yield f"Note over {ids[act.lane]}: {beat.number}. {_label(said)}"
    if not beat.acts:
        yield f"Note over p0,p{len(ids) - 1}: {beat.number}. {_label(beat.cause)}"
    yield from (f"{ids[one.sender]}->>{ids[one.receiver]}: {_label(one.text)}" for one in beat.sends)


def _label(text: str) -> str:
    return quoted(text) or "#32;"
