"""What each door adds to a small check, beside the same check inside a warm Python process."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from rebut import api

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
DESIGN = "work_run.rebut"
RUNS = 15


async def median_ms(call) -> float:
    await call()
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        await call()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def in_process() -> None:
    assert api.check(DESIGN, root=CASES).verdict == "fail"


async def command_line() -> None:
    command = [sys.executable, "-m", "rebut", "check", DESIGN]
    assert subprocess.run(command, cwd=CASES, capture_output=True).returncode == 1


async def main() -> None:
    times = {"rebut.api, warm": await median_ms(in_process), "command line": await median_ms(command_line)}
    server = StdioServerParameters(command=sys.executable, args=["-m", "rebut_mcp", "--root", str(CASES)])
    async with Client(server) as client:

        async def over_stdio() -> None:
            assert (await client.call_tool("check", {"path": DESIGN})).structured_content["verdict"] == "fail"

        times["MCP over stdio, warm"] = await median_ms(over_stdio)
    for door, took in times.items():
        print(f"{door:22}{took:8.1f} ms{took / times['rebut.api, warm']:8.1f} times")


if __name__ == "__main__":
    anyio.run(main)
