"""The contest's nets that are too large for the test suite: by enumeration, and then past it."""

import json
import math
import sys
from pathlib import Path

from peers.running import REBUT, measure

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from contest import FOLDER, answers, expected_answers, nets

LARGE, TOO_LARGE = 1_000_000, 20_000_000
TWO_PHASE = Path(__file__).resolve().parents[1] / "fixtures" / "cases" / "two_phase.rebut"


def run(net: str, finishes: bool) -> None:
    command = [str(REBUT), "reach", net, "--engine=explicit", "--json"]
    cost, output = measure({net: (FOLDER / net).read_text()}, command, exit_code=0 if finishes else 2)
    report = json.loads(output)
    found = answers(report)
    assert found == expected_answers(net) if finishes else report["verdict"] == "inconclusive", report
    cells = [net.removesuffix(".pnml"), report["verdict"], f"{found['states']:,}", f"{found['edges']:,}"]
    print(f"| {' | '.join(cells)} | {cost.seconds:.1f} | {cost.peak_bytes / 1e9:.1f} |", flush=True)


def run_symbolically(file: Path, tool: str, *flags: str) -> dict:
    """With the default engine, which must find for itself that enumeration will not do."""
    cost, output = measure({file.name: file.read_text()}, [str(REBUT), tool, file.name, *flags, "--json"])
    report = json.loads(output)
    (machine,) = report["machines"]
    assert (report["verdict"], machine["exhaustive"], machine["engine"]) == ("pass", True, "symbolic"), report
    cells = [f"`{' '.join([tool, file.name, *flags])}`", f"{machine['states']:.1e}"]
    print(f"| {' | '.join(cells)} | {cost.processor_seconds:.1f} | {cost.peak_bytes / 1e9:.1f} |", flush=True)
    return report


def past_enumeration() -> None:
    print("| Command | States | Processor seconds | Peak GB |\n|---|---|---|---|")
    for tool in ("check", "reach"):
        report = run_symbolically(TWO_PHASE, tool, "--set=N=50")
        assert report["machines"][0]["states"] == 6**50 + 4**50 + 2**50
    for net, states in nets().items():
        if TOO_LARGE < states < math.inf:
            assert answers(run_symbolically(FOLDER / net, "reach")) == expected_answers(net)


def main() -> None:
    past_enumeration()
    if not FOLDER.is_dir():
        print("Skipped: the corpus is not at ../shared/corpus.")
        return
    print("\n| Net | Verdict | States | Edges | Seconds | Peak GB |\n|---|---|---|---|---|---|")
    for net, states in nets().items():
        if states > LARGE:
            run(net, finishes=states <= TOO_LARGE)


if __name__ == "__main__":
    main()
