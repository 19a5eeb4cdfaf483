"""Runs each tool from its text to its answer, and fails unless it counts the states that there are."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from peers.cases import Case

REBUT = Path(sys.executable).with_name("rebut")


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    peak_bytes: int


def measure(files: Mapping[str, str], *commands: list[str], exit_code: int = 0) -> tuple[Cost, str]:
    """The time of all the commands in a folder of `files`, and the memory and output of the last."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        started, processor_seconds = time.perf_counter(), 0.0
        for command in commands:
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
                output = process.stdout.read()
                _, status, usage = os.wait4(process.pid, 0)
            assert os.waitstatus_to_exitcode(status) == exit_code, f"{command} failed:\n{output}"
            processor_seconds += usage.ru_utime + usage.ru_stime
        seconds = time.perf_counter() - started
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, processor_seconds, peak), output


def rebut(case: Case, tool: str = "check", *arguments: str, extension: str = "") -> Cost:
    constants = [f"--set={name}={value}" for name, value in case.constants.items()]
    cost, output = measure(
        {"design.rebut": case.design.rebut.read_text() + extension},
        [str(REBUT), tool, "design.rebut", *arguments, *constants, "--json"],
    )
    report = json.loads(output)
    machine = report["machines"][0]
    assert (report["verdict"], machine["states"], machine["exhaustive"]) == ("pass", case.states, True), (
        report
    )
    assert "engine" not in machine, "the states were not enumerated"
    return cost


def spin(case: Case, *flags: str) -> Cost:
    cost, output = measure(
        {"design.pml": case.design.promela(*case.constants.values())},
        ["spin", "-a", "design.pml"],
        ["gcc", "-w", "-O2", "-DNOREDUCE", "-DSAFETY", "-DNOFAIR", *flags, "-o", "pan", "pan.c"],
        ["./pan", "-n", f"-w{case.states.bit_length() + 1}", f"-m{case.depth}"],
    )
    stored = int(re.search(r"(\d+) states, stored", output)[1])
    assert stored == case.states and "errors: 0" in output and "too small" not in output, output
    return cost


def rumur(case: Case) -> Cost:
    text = case.design.murphi.read_text()
    for name, value in case.constants.items():
        text = re.sub(rf"const {name}: \d+", f"const {name}: {value}", text)
    wide_swaps = ["-mcx16"] if os.uname().machine == "x86_64" else []
    cost, output = measure(
        {"design.m": text},
        ["rumur", "--deadlock-detection=off", "--colour=off", "--output=checker.c", "design.m"],
        [
            "gcc",
            "-w",
            "-std=c11",
            "-O3",
            "-march=native",
            *wide_swaps,
            "-o",
            "checker",
            "checker.c",
            "-pthread",
        ],
        ["./checker"],
    )
    found = int(re.search(r"(\d+) states, \d+ rules fired", output)[1])
    assert found == case.states and "No error found" in output, output
    return cost


def options(description: str, cases: Iterable[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--case", action="append", choices=list(cases), help="may be given several times")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--processor-time",
        dest="clock",
        action="store_const",
        const="processor_seconds",
        default="seconds",
        help="for a busy machine; it counts each of Rumur's threads",
    )
    return parser.parse_args()


def medians(runs: Mapping[str, Callable[[], Cost]], repeats: int) -> dict[str, Cost]:
    """They run by turns, so that a change in load falls on all alike."""
    rounds = [{name: run() for name, run in runs.items()} for _ in range(repeats)]
    return {name: _median([costs[name] for costs in rounds]) for name in runs}


def _median(costs: list[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.processor_seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
    )


def print_table(columns: list[str], rows: Iterable[list[str]]) -> None:
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.\n")
