"""A small run of `benchmarks/load.py`."""

import runpy
from pathlib import Path

LOAD = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "load.py"))


async def test_a_cancellation_and_a_fault_in_machine_code_cost_only_their_own_calls(tmp_path):
    calls = LOAD["answered"](call for n in range(2) for call in LOAD["light_calls"](n))
    load, _ = await LOAD["run"](tmp_path, 2, [["native", "cancel", *calls]])
    assert (load.faults, load.done) == ([], {"calls": 20, "native": 1, "cancel": 1})
    assert "Segmentation fault" in (tmp_path / "stderr").read_text()
