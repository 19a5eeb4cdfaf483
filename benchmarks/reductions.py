"""Each reduction beside the search that it replaces. The method is in docs/reductions.md."""

import statistics
import time
from pathlib import Path
from unittest import mock

from rebut import api
from rebut.behaviour.reductions.sharing import Sharing

RUNS = 3
TWO_PHASE = (Path(__file__).parents[1] / "fixtures/cases/two_phase.rebut").read_text()
OBSERVERS = """extend TwoPhase {
  claim ORDER for r in RM: r in offered precedes rm[r] == committed
  claim ONCE for r in RM: at most 1 fired(prepare(r))
}"""
COUNTER = (
    "ghost var aborts: 0..199 = 0\n  action obeyAbort(r: RM) when tm == abort { aborts = (aborts + 1) % 200;"
)


def two_phase(managers: int) -> str:
    return TWO_PHASE.replace("N = 3\n", f"N = {managers}\n")


def measured(design: str, **options: object) -> tuple[float, int, list[str]]:
    seconds = []
    for _ in range(RUNS):
        started = time.process_time()
        report = api.check(source=design, engine="explicit", **options)
        seconds.append(time.process_time() - started)
    return statistics.median(seconds), report.machines[0].states, [one.verdict for one in report.claims]


def compare(work: str, whole: tuple[float, int, list[str]], reduced: tuple[float, int, list[str]]) -> None:
    assert whole[2] == reduced[2], "the verdicts differ"
    print(f"| {work} | {whole[1]:,} | {reduced[1]:,} | {whole[0]:.2f} s | {reduced[0]:.2f} s |", flush=True)


def main() -> None:
    compare("Symmetry, 9 managers", measured(two_phase(9)), measured(two_phase(9), symmetry=True))
    counting = two_phase(6).replace("action obeyAbort(r: RM) when tm == abort {", COUNTER)
    compare("A slice, 6 managers and a counter", measured(counting, max_states=10**8), measured(counting))
    for managers in (3, 5, 6):
        design = two_phase(managers) + OBSERVERS
        with mock.patch.object(Sharing, "_graph", None):
            apart = measured(design)
        compare(f"A shared graph, {managers} managers and {2 * managers} observers", apart, measured(design))


if __name__ == "__main__":
    main()
