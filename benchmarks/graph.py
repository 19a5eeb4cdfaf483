"""Times `rebut check` on generated application graphs that use every shipped module.

Run it with `python benchmarks/graph.py [NODES ...]`. Each time is of the whole command, in a new process.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODULES = "auth, capability, data, secrets, work, service, deploy, architecture"
NODES_IN_A_SERVICE = 10
TENANTS = LAYERS = 5
RUNS = 3


def service(number: int) -> str:
    """Two handlers, a chain of six steps, a repository and a worker. The chain goes on into the next."""
    tenant, topic = number % TENANTS, f"changed{number}"
    lines = [
        f"scope service{number} {{",
        "  partition = server",
        f"  store rows {{ owner = Repository; tenant = tenant{tenant} }}",
        "  node Repository {",
        "    provides load: Call { effect read rows }",
        "    provides save: Call {",
        "      effect write rows { idempotent = true }",
        f"      effect emit {topic} {{ durability = at_least_once }}",
        "    }",
        "  }",
        f"  node Worker {{ on {topic}; effect call search {{ idempotent = true }} }}",
        f"  grant Repository: read rows, write rows, emit {topic}",
        "  grant Worker: call search",
    ]
    for handler, method, port in (("Reader", "GET", "load"), ("Writer", "PUT", "save")):
        lines += [
            f"  node {handler} {{ consumes member: Member{tenant}; consumes rows: Call }}",
            f"  edge Members.of{tenant} -> {handler}.member",
            f"  edge Repository.{port} -> {handler}.rows",
            f'  route "{method} /{number}" -> {handler} {{ auth = user; idempotency = natural }}',
        ]
    lines.append(f'  route "GET /{number}/status" -> Step0.run')
    for step in range(6):
        following = f"Step{step + 1}" if step < 5 else f"service{number - 1}.Step0" if number else "Members"
        lines += [
            f"  node Step{step} {{ provides run: Call; consumes next: Call }}",
            f"  edge {following}.run -> Step{step}.next",
        ]
    return "\n".join([*lines, "}"])


def design(nodes: int) -> str:
    services = range(nodes // NODES_IN_A_SERVICE)
    lines = [f"use {MODULES}", "partition server", "contract Call"]
    lines += [f"contract Member{tenant} {{ membership = tenant{tenant} }}" for tenant in range(TENANTS)]
    ports = "; ".join(f"provides of{tenant}: Member{tenant}" for tenant in range(TENANTS))
    lines.append(f"node Members {{ partition = server; provides run: Call; {ports} }}")
    for rank in range(LAYERS):
        held = (f"service{number}" for number in services if number * LAYERS // len(services) == rank)
        lines.append(f"layer level{rank} {{ rank = {rank}; holds = {{{', '.join(held)}}} }}")
    return "\n".join([*lines, *map(service, services), ""])


def seconds(folder: Path) -> tuple[float, float]:
    """On the clock, and of processor time."""
    started, used = time.perf_counter(), sum(os.times()[2:4])
    command = [sys.executable, "-m", "rebut", "check", "graph.rebut", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    elapsed = time.perf_counter() - started
    report = json.loads(done.stdout)
    if report["verdict"] != "pass" or report.get("findings"):
        sys.exit(f"The generated design should pass: {report['summary']}")
    return elapsed, sum(os.times()[2:4]) - used


def main() -> None:
    sizes = [int(argument) for argument in sys.argv[1:]] or [1_000, 3_000, 10_000]
    print(f"{'nodes':>8} {'lines':>8} {'seconds':>8} {'of CPU':>8} {'CPU ms a node':>14}")
    with tempfile.TemporaryDirectory() as folder:
        for nodes in sizes:
            text = design(nodes)
            Path(folder, "graph.rebut").write_text(text, encoding="utf-8")
            wall, cpu = min(seconds(Path(folder)) for _ in range(RUNS))
            print(f"{nodes:>8,} {len(text.splitlines()):>8,} {wall:>8.2f} {cpu:>8.2f}", end=" ")
            print(f"{1000 * cpu / nodes:>14.2f}")


if __name__ == "__main__":
    main()
