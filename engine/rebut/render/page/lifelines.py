"""Where the parts of a sequence diagram go."""

from dataclasses import dataclass

from rebut.render.page.layout import width_of
from rebut.render.pictures.sequences import Beat, Sequence

GUTTER, HEADING, ROW, LINE = 30, 38, 34, 14


@dataclass(frozen=True)
class Wire:
    start: float
    end: float
    y: float
    text: str


@dataclass(frozen=True)
class Band:
    """The stretch of the diagram that one step takes. Its acts are centred on `middle`."""

    beat: Beat
    top: float
    height: float
    middle: float
    wires: list[Wire]
    meeting: list[float]


class Lifelines:
    def __init__(self, sequence: Sequence) -> None:
        self.channels = sequence.channels
        self.centres: dict[str, float] = {}
        self.width: float = GUTTER
        for lane in sequence.lanes:
            said = (t for b in sequence.beats for a in b.acts if a.lane == lane for t in (a.text, b.cause))
            width = width_of(lane, *said) + 48
            self.centres[lane] = self.width + width / 2
            self.width += width
        self.bands: list[Band] = []
        self.height: float = HEADING
        for beat in sequence.beats:
            self.bands.append(self._band(beat, self.height))
            self.height += self.bands[-1].height

    def _band(self, beat: Beat, top: float) -> Band:
        middle = top + ROW / 2 + (LINE - 2) * bool(beat.cause and beat.acts)
        wires = []
        for receipt in beat.receipts:
            start, end = self.centres[receipt.sender], self.centres[receipt.receiver]
            edge = width_of(beat.acts[0].text) / 2 + 9
            wires.append(Wire(start, end - edge if start < end else end + edge, middle, receipt.text))
        for number, sent in enumerate(beat.sends, 1):
            y = middle + 10 + number * (LINE + 4)
            wires.append(Wire(self.centres[sent.sender], self.centres[sent.receiver], y, sent.text))
        bottom = max([middle + ROW / 2, *(wire.y + 8 for wire in wires)])
        return Band(beat, top, bottom - top, middle, wires, [self.centres[act.lane] for act in beat.acts])
