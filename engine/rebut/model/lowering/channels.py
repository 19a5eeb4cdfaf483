"""The steps of a channel: receipt, loss and duplication."""

from collections.abc import Iterator
from dataclasses import replace

from rebut.model import terms as t
from rebut.model.chart import Channel, Chart, Instance
from rebut.model.lowering.firing import Firing
from rebut.model.marks import qualified
from rebut.model.programs import Assume, Memory, Pick, Program
from rebut.model.stores import store
from rebut.model.system import Rank, Signal, Step, StepKind
from rebut.model.terms import Term
from rebut.model.values import pick, without


def channel_steps(chart: Chart) -> Iterator[Step]:
    receivers: dict[Signal | None, list[Instance]] = {}
    for instance in chart.instances:
        for trigger in instance.by_trigger:
            receivers.setdefault(trigger, []).append(instance)
    for channel in chart.channels:
        for instance in receivers.get(channel.signal, ()):
            yield from _receipts(chart.memory, channel, instance)
        if "lossy" in channel.properties:
            place, located = _locate(chart.memory, channel, anywhere=True)
            body = located + store(chart.memory, channel.queue, without(channel.queue, place))
            yield Step(f"lose {channel.name}", body, StepKind.FAULT, fault=f"{channel.name}.loss")


def _receipts(memory: Memory, channel: Channel, instance: Instance) -> Iterator[Step]:
    takers = instance.by_trigger.get(channel.signal, [])
    for rank in (Rank.URGENT, Rank.ORDINARY):
        if not (candidates := [taker for taker in takers if taker.urgent == (rank is Rank.URGENT)]):
            continue
        place, located = _locate(memory, channel, anywhere="unordered" in channel.properties)
        read = located + store(memory, channel.message, pick(place, channel.queue.parts[1:]))
        consume = store(memory, channel.queue, without(channel.queue, place))
        receipt = Step(
            qualified(instance.name, f"receive {channel.name}"),
            read + Firing(memory, instance, candidates, consume).alone(),
            rank=rank,
            instance=instance.name,
            signal=channel.signal,
        )
        yield receipt
        if "duplicating" in channel.properties:
            # A receipt that leaves the message behind needs no room, so a full channel duplicates too.
            fault = f"{channel.name}.duplication"
            body = read + Firing(memory, instance, candidates).alone()
            yield replace(receipt, body=body, kind=StepKind.FAULT, fault=fault)


def _locate(memory: Memory, channel: Channel, anywhere: bool) -> tuple[Term, Program]:
    """The place of a message that is there: the head, or each place in turn."""
    occupied = Assume(t.apply(">", channel.queue.term, 0))
    if not anywhere:
        return t.Const(0), (occupied,)
    place = memory.local(0, len(channel.queue.parts) - 2)
    return place, (occupied, Pick(place), Assume(t.apply("<", place, channel.queue.term)))
