"""The steps that a logged action stands for, and how its arguments are compared."""

from dataclasses import dataclass, replace
from functools import cached_property

from rebut.conform.data import spelled, truth
from rebut.explore.traces import Move, read
from rebut.model.chart import Channel, Transition
from rebut.model.marks import Fired, split_list
from rebut.model.system import Signal

Given = list[str | None]
"""Arguments as they are spelt. One that is None may have any value."""


@dataclass(frozen=True)
class Wanted:
    """`signals` is empty where it names a transition or action. A receipt from `channels` takes `message`."""

    transitions: tuple[Transition, ...] = ()
    signals: frozenset[Signal] = frozenset()
    fault: str = ""
    message: str | None = None
    channels: tuple[Channel, ...] = ()

    @cached_property
    def _pairs(self) -> frozenset[tuple[Fired, Signal | None]]:
        return frozenset((one.mark, one.trigger) for one in self.transitions)

    def matches(self, move: Move) -> bool:
        step, fired = move.label.step, move.label.fired
        if self.fault:
            return step.fault == self.fault
        if self.message is not None and not self._receives(move):
            return False
        if move.label.halt and not fired:  # it halted in a guard
            return any(step.signal == on if on else step.name == str(mark) for mark, on in self._pairs)
        return any((mark, step.signal) in self._pairs for mark in fired)

    def _receives(self, move: Move) -> bool:
        for channel in self.channels:
            if channel.signal == move.label.step.signal:
                place = move.choices[0] if "unordered" in channel.properties else 0
                return _is_alike(self.message, spelled(read(channel.queue, move.before)[place]))
        return False

    def by_instance(self) -> dict[str, "Wanted"]:
        movers = dict.fromkeys(one.mark.instance for one in self.transitions)
        return {
            mover: replace(self, transitions=tuple(t for t in self.transitions if t.mark.instance == mover))
            for mover in movers
        }


def split_arguments(text: str) -> list[str]:
    return [one.strip('"') for one in split_list(text)]


def arguments_of(transition: Transition) -> tuple[str, ...]:
    return transition.mark.arguments or (transition.trigger.arguments if transition.trigger else ())


def fits(given: Given | None, arguments: tuple[str, ...]) -> bool:
    return given is None or (len(given) == len(arguments) and all(map(_is_alike, given, arguments)))


def _is_alike(given: str | None, argument: str) -> bool:
    if given is not None and argument in ("true", "false"):
        return truth(given) is truth(argument)
    return given in (None, argument)
