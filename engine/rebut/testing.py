"""For a test suite: replays a design's runs against the code that implements it.

def test_the_queue_follows_its_design():
    replay("design/queue.rebut", QueueAdapter)
"""

from collections.abc import Callable
from pathlib import Path
from typing import Unpack

from rebut.calls import Call, Options, unknown_arguments
from rebut.conform.generation import Generator
from rebut.conform.replaying import Adapter, Mismatch, Replayer, run_of
from rebut.conform.runs import Step, Walker
from rebut.conform.stepping import Stepper
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.witnesses import Trace, Witness

__all__ = ["Adapter", "Divergence", "Step", "replay"]


class Divergence(AssertionError):
    """`steps` is the shortest run found after which the implementation and the design differ."""

    def __init__(self, mismatch: Mismatch) -> None:
        super().__init__(str(mismatch))
        self.steps = mismatch.steps


def replay(
    path: str | Path | None,
    adapter: Callable[..., Adapter],
    *,
    runs: int = 50,
    seed: int = 0,
    witness: Finding | Witness | None = None,
    machine: str | None = None,
    **options: Unpack[Options],
) -> tuple[str, ...]:
    """Replays generated runs, or one `witness`, and returns the transitions that generated runs left out.

    `adapter` is called for each run, with the start's values if the design leaves any open. Raises
    `Divergence` if the implementation does not follow, and `Refusal` for bad input.
    """
    __tracebackhide__ = True
    if unknown := unknown_arguments(options, Options.__annotations__):
        raise Refusal(*unknown)
    call = Call(path, options)
    walker = Walker(Stepper(call.compiled().machines.one(machine), call.limits))
    replayer, generator = Replayer(walker, adapter), Generator(walker, seed)
    if witness is None:
        generated = generator.runs(runs)
        if generator.stopped:
            raise Refusal.of("input.limit", f"Generation stopped at {generator.stopped}.")
        mismatch = replayer.shortest(generated)
    elif isinstance(trace := witness.witness if isinstance(witness, Finding) else witness, Trace):
        mismatch = replayer.replay(run_of(walker, trace))
    else:
        raise Refusal.of("input.argument", "Only a witness that is a trace can be replayed.")
    if mismatch:
        raise Divergence(mismatch) from mismatch.error
    return () if witness else generator.unexercised
