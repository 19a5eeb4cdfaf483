"""A run of several machines as a sequence diagram.

A channel has a lifeline of its own. A trace says what entered and left it, but not which copy of a message
was the one received, so an arrow from sender to receiver would be a guess.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from rebut.model.types import show_data
from rebut.render.phrases import cause
from rebut.render.pictures.runs import Frame, Run


@dataclass(frozen=True)
class Message:
    sender: str
    receiver: str
    text: str


@dataclass(frozen=True)
class Act:
    lane: str
    text: str


@dataclass(frozen=True)
class Beat:
    """One step. Without `acts` it concerns every lifeline, as time does."""

    number: int
    cause: str
    is_fault: bool
    receipts: tuple[Message, ...]
    acts: tuple[Act, ...]
    sends: tuple[Message, ...]


@dataclass(frozen=True)
class Sequence:
    lanes: tuple[str, ...]
    channels: frozenset[str]
    beats: tuple[Beat, ...]


def sequence_of(run: Run) -> Sequence | None:
    """None unless several machines take part."""
    if len(run.cast) < 2:
        return None
    queues: dict[str, list[Any]] = {channel.name: [] for channel in run.chart.channels}
    queues |= {name: value for name, value in run.values.items() if name in queues}
    beats = []
    for number, frame in enumerate(run.frames, 1):
        beats.append(_beat(number, frame, queues))
        queues |= {name: value for name, value in frame.step.changed.items() if name in queues}
    used = dict.fromkeys(lane for beat in beats for lane in _lanes(beat))
    return Sequence(tuple(used), frozenset(used.keys() & queues.keys()), tuple(beats))


def _lanes(beat: Beat) -> Iterator[str]:
    yield from (message.sender for message in beat.receipts)
    yield from (act.lane for act in beat.acts)
    yield from (message.receiver for message in beat.sends)


def _beat(number: int, frame: Frame, queues: dict[str, list[Any]]) -> Beat:
    step = frame.step
    changed = {name: value for name, value in step.changed.items() if name in queues}
    if not frame.taken:
        acts = tuple(Act(name, show_data(value)) for name, value in changed.items())
        return Beat(number, cause(step) or step.step, bool(step.fault), (), acts, ())
    acts = tuple(Act(mover.name, _deeds(frame, mover.name)) for mover in frame.movers)
    receipts = [Message(step.event, acts[0].lane, "")] if step.event in queues else []
    sends = [
        Message(acts[0].lane, name, ", ".join(map(show_data, added)))
        for name, value in changed.items()
        if len(acts) == 1 and (added := _added(queues[name], value))
    ]
    said = cause(replace(step, event="") if receipts else step)
    return Beat(number, said, bool(step.fault), tuple(receipts), acts, tuple(sends))


def _deeds(frame: Frame, instance: str) -> str:
    marks = (str(one.mark) for owner, one in frame.taken if owner.name == instance)
    return ", ".join(mark.removeprefix(f"{instance}.") for mark in marks)


def _added(before: list[Any], after: list[Any]) -> list[Any]:
    added = list(after)
    for message in before:
        if message in added:
            added.remove(message)
    return added
