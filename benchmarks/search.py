"""`rebut check` beside SPIN on the same state spaces. The method is in docs/benchmarks.md."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REBUT = Path(sys.executable).with_name("rebut")
SPIN_MODES = {"depth-first": [], "breadth-first": ["-DBFS"]}


def promela(variables: str, actions: list[tuple[str, str]], forbidden: str) -> str:
    """One process with a `d_step` for each action, so that a state of SPIN's is a state of Rebut's."""
    steps = [f":: d_step {{ {guard} -> {body} }}" for guard, body in actions]
    claim = f":: d_step {{ {forbidden} -> assert(false) }}"
    return "\n".join([variables, "active proctype design() {", "end: do", *steps, claim, "od }"])


def two_phase(n: int) -> str:
    def any_is(value: int) -> str:
        return "(" + " || ".join(f"rm[{r}] == {value}" for r in range(n)) + ")"

    actions = [(f"tm == 0 && heard == {2**n - 1}", "tm = 1"), ("tm == 0", "tm = 2")]
    for r in range(n):
        actions += [
            (f"rm[{r}] == 0", f"rm[{r}] = 1; offered = offered | {1 << r}"),
            (f"rm[{r}] == 0", f"rm[{r}] = 3"),
            (f"tm == 0 && (offered & {1 << r})", f"heard = heard | {1 << r}"),
            ("tm == 1", f"rm[{r}] = 2"),
            ("tm == 2", f"rm[{r}] = 3"),
        ]
    return promela(f"byte rm[{n}]; byte tm; short heard, offered;", actions, f"{any_is(2)} && {any_is(3)}")


def philosophers(n: int) -> str:
    seats, actions = [(p, (p + 1) % n) for p in range(n)], []
    for p, right in seats:
        actions += [
            (f"mood[{p}] == 0 && !taken[{p}]", f"taken[{p}] = 1; mood[{p}] = 1"),
            (f"mood[{p}] == 1 && !taken[{right}]", f"taken[{right}] = 1; mood[{p}] = 2"),
            (f"mood[{p}] == 2", f"taken[{p}] = 0; taken[{right}] = 0; mood[{p}] = 0"),
        ]
    together = " || ".join(f"(mood[{p}] == 2 && mood[{right}] == 2)" for p, right in seats)
    return promela(f"byte mood[{n}]; bool taken[{n}];", actions, together)


@dataclass(frozen=True)
class Case:
    design: str
    n: int
    states: int
    promela: Callable[[int], str]
    depth: int = 10_000  # SPIN's default, where its depth-first search fits in that


CASES = {
    "two-phase-8": Case("fixtures/cases/two_phase.rebut", 8, 1_745_408, two_phase),
    "philosophers-16": Case(
        "benchmarks/models/philosophers.rebut", 16, 1_331_714, philosophers, depth=1_400_000
    ),
    "two-phase-9": Case("fixtures/cases/two_phase.rebut", 9, 10_340_352, two_phase),
}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str


def measure(folder: Path, *commands: list[str], exit_code: int = 0) -> Run:
    """The time of all the commands, and the memory and output of the last."""
    started = time.perf_counter()
    for command in commands:
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) == exit_code, f"{command} failed:\n{output}"
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - started, peak, output)


def run_rebut(case: Case) -> Run:
    run = measure(ROOT, [str(REBUT), "check", case.design, "--set", f"N={case.n}", "--json"])
    report = json.loads(run.output)
    assert (report["verdict"], report["machines"][0]["states"]) == ("pass", case.states), report
    return run


def run_spin(case: Case, flags: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "design.pml").write_text(case.promela(case.n))
        run = measure(
            Path(folder),
            ["spin", "-a", "design.pml"],
            ["gcc", "-w", "-O2", "-DNOREDUCE", "-DSAFETY", "-DNOFAIR", *flags, "-o", "pan", "pan.c"],
            ["./pan", "-n", f"-w{case.states.bit_length() + 1}", f"-m{case.depth}"],
        )
    stored = int(re.search(r"(\d+) states, stored", run.output)[1])
    assert stored == case.states and "errors: 0" in run.output, run.output
    return run


def compare(name: str, case: Case, repeats: int) -> None:
    runs: dict[str, list[Run]] = {tool: [] for tool in ("Rebut", *SPIN_MODES)}
    for _ in range(repeats):  # in turn, so that a change in load falls on all alike
        runs["Rebut"].append(run_rebut(case))
        for mode, flags in SPIN_MODES.items():
            runs[mode].append(run_spin(case, flags))
    seconds = {tool: statistics.median(run.seconds for run in some) for tool, some in runs.items()}
    faster = min(SPIN_MODES, key=seconds.get)
    memory = [max(run.peak_bytes for run in runs[tool]) / case.states for tool in ("Rebut", faster)]
    cells = [f"{case.states:,}", *(f"{median:.2f}" for median in seconds.values())]
    cells += [f"{seconds[faster] / seconds['Rebut']:.1f}", *(f"{size:.0f}" for size in memory)]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="by default, all of them")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if not (shutil.which("spin") and shutil.which("gcc")):
        sys.exit("This benchmark needs SPIN and a C compiler: apt-get install spin gcc")
    columns = ["Design", "States", "Rebut, s", *(f"SPIN {mode}, s" for mode in SPIN_MODES), "Times faster"]
    columns += ["Rebut, bytes a state", "SPIN, bytes a state"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for name in arguments.case or CASES:
        compare(name, CASES[name], arguments.repeats)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
