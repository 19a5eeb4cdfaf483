"""The questions that need edges, beside a safety search. The method is in docs/benchmarks.md."""

from dataclasses import dataclass
from functools import partial
from math import log10

from peers.cases import CASES
from peers.running import medians, options, print_table, rebut


@dataclass(frozen=True)
class Questions:
    """Each holds, so that it takes the whole space. `smaller` is the same design with fewer states."""

    goal: str
    liveness: str
    smaller: str
    extension: str = ""


QUESTIONS = {
    "two-phase-9": Questions(
        goal="all(rm[r] in {committed, aborted} for r in RM)",
        liveness="eventually tm != undecided",
        smaller="two-phase-8",
        extension="extend TwoPhase { assume fair decideAbort }",
    ),
    "orders-6": Questions(
        goal="all(Shopper[i].browsing for i in Id)",
        liveness="Shopper[0].waiting leadsto not Shopper[0].waiting",
        smaller="orders-5",
    ),
}
COLUMNS = ["Design", "States", "Safety, s", "`reach`", "`recovery`", "Liveness", "Ten times the states"]


def compare(name: str, repeats: int, clock: str) -> list[str]:
    case, asked = CASES[name], QUESTIONS[name]
    smaller = CASES[asked.smaller]
    runs = {
        "safety": partial(rebut, case),
        "smaller": partial(rebut, smaller),
        "reach": partial(rebut, case, "reach"),
        "recovery": partial(rebut, case, "recovery", asked.goal),
        "liveness": partial(rebut, case, "check", "--claim", asked.liveness, extension=asked.extension),
    }
    costs = medians(runs, repeats)
    seconds = {run: getattr(cost, clock) for run, cost in costs.items()}
    safety = seconds.pop("safety")
    growth = (safety / seconds.pop("smaller")) ** (1 / log10(case.states / smaller.states))
    ratios = (f"{seconds[run] / safety:.1f} times, {costs[run].peak_bytes / 1e9:.1f} GB" for run in seconds)
    return [name, f"{case.states:,}", f"{safety:.2f}", *ratios, f"{growth:.1f} times"]


def main() -> None:
    arguments = options(__doc__, QUESTIONS)
    print_table(
        COLUMNS, (compare(name, arguments.repeats, arguments.clock) for name in arguments.case or QUESTIONS)
    )


if __name__ == "__main__":
    main()
