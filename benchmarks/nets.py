"""`rebut reach` by enumeration, on the contest's nets that are too large for the test suite."""

import json
import sys
from pathlib import Path

from peers.running import REBUT, measure

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contest import FOLDER, answers, expected_answers, nets

LARGE, TOO_LARGE = 1_000_000, 20_000_000


def run(net: str, finishes: bool) -> None:
    command = [str(REBUT), "reach", net, "--engine=explicit", "--json"]
    cost, output = measure({net: (FOLDER / net).read_text()}, command, exit_code=0 if finishes else 2)
    report = json.loads(output)
    found = answers(report)
    assert found == expected_answers(net) if finishes else report["verdict"] == "inconclusive", report
    cells = [net.removesuffix(".pnml"), report["verdict"], f"{found['states']:,}", f"{found['edges']:,}"]
    print(f"| {' | '.join(cells)} | {cost.seconds:.1f} | {cost.peak_bytes / 1e9:.1f} |", flush=True)


def main() -> None:
    if not FOLDER.is_dir():
        print("Skipped: the corpus is not at ../shared/corpus.")
        return
    print("| Net | Verdict | States | Edges | Seconds | Peak GB |\n|---|---|---|---|---|---|")
    for net, states in nets().items():
        if states > LARGE:
            run(net, finishes=states <= TOO_LARGE)


if __name__ == "__main__":
    main()
