"""Runs SPIN on an export, and asks Rebut the same questions."""

import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest

needs_spin = pytest.mark.skipif(
    not (shutil.which("spin") and shutil.which("gcc")), reason="spin and gcc are not both installed"
)


@dataclass(frozen=True)
class SpinResult:
    """`violated` holds the text of each assertion that failed."""

    states: int
    violated: frozenset[str]
    has_fair_cycle: bool


def spin(text, folder, define=None):
    def run(*command):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    is_liveness = bool(define) and define.startswith("PROVE")
    (folder / "model.pml").write_text(text, encoding="utf-8")
    assert "rror" not in run("spin", *([f"-D{define}"] if define else []), "-o2", "-o3", "-a", "model.pml")
    run("gcc", "-w", "-O0", "-DNOREDUCE", *([] if is_liveness else ["-DSAFETY"]), "-o", "pan", "pan.c")
    output = run("./pan", "-n", "-w20", "-m1000000", *(["-a", "-A"] if is_liveness else ["-c0"]))
    assert "too small" not in output
    return SpinResult(
        int(re.search(r"(\d+) states, stored", output)[1]),
        frozenset(re.findall(r"assertion violated (.*) \(at depth", output)),
        "acceptance cycle (at" in output,
    )
