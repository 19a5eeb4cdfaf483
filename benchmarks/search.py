"""`rebut check` beside SPIN and Rumur on the same state spaces. The method is in docs/benchmarks.md."""

import shutil
import sys
from functools import partial

from peers.cases import CASES
from peers.running import medians, options, print_table, rebut, rumur, spin

USUAL = ["two-phase-9", "philosophers-16", "orders-5"]
SPIN_MODES = {"SPIN depth-first": [], "SPIN breadth-first": ["-DBFS"]}
COLUMNS = [
    *("Design", "States"),
    *(f"{tool}, s" for tool in ("Rebut", *SPIN_MODES, "Rumur")),
    *("Times SPIN", "Times Rumur", "Bytes a state: Rebut", "SPIN", "Rumur"),
]


def compare(name: str, repeats: int, clock: str) -> list[str]:
    case = CASES[name]
    modes = {mode: partial(spin, case, *flags) for mode, flags in SPIN_MODES.items()}
    costs = medians({"Rebut": partial(rebut, case), **modes, "Rumur": partial(rumur, case)}, repeats)
    seconds = {tool: getattr(cost, clock) for tool, cost in costs.items()}
    peers = [min(SPIN_MODES, key=seconds.get), "Rumur"]
    return [
        *(name, f"{case.states:,}"),
        *(f"{median:.2f}" for median in seconds.values()),
        *(f"{seconds[peer] / seconds['Rebut']:.1f}" for peer in peers),
        *(f"{costs[tool].peak_bytes / case.states:.0f}" for tool in ("Rebut", *peers)),
    ]


def main() -> None:
    arguments = options(__doc__, CASES)
    if not all(map(shutil.which, ("spin", "rumur", "gcc"))):
        sys.exit("This benchmark needs its peers and a C compiler: apt-get install spin rumur gcc")
    rows = (compare(name, arguments.repeats, arguments.clock) for name in arguments.case or USUAL)
    print_table(COLUMNS, rows)


if __name__ == "__main__":
    main()
