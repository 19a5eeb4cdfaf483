"""Time, memory, progress, and the change from one engine to the other."""

import subprocess
import sys
import time
import weakref
from pathlib import Path

import pytest

from rebut.explore import memory as machine_memory
from rebut.explore import search as driver
from rebut.explore import watch
from rebut.explore.plain import PlainConfigurations
from rebut.explore.space import Stop
from rebut.model import terms as t
from rebut.model.programs import Assign, Assume, Memory, Pick
from spaces import ENGINES, contents, search, system_of, unbounded

every_engine = pytest.mark.parametrize("engine", [*ENGINES, "auto"])


def counters():
    memory = Memory()
    slots = [unbounded(memory, name) for name in "xyz"]
    return system_of(memory, *([Assign(slot, t.apply("+", slot, 1))] for slot in slots))


def wide_choice(in_start, size, kept):
    """`size` runs of one step, of which the first `kept` give a configuration."""
    memory = Memory()
    x, pick = unbounded(memory, "x"), memory.local(0, size - 1)
    body = [Assume(t.apply("==", x, 0)), Pick(pick), Assume(t.apply("<", pick, kept)), Assign(x, pick)]
    return system_of(memory, start=body) if in_start else system_of(memory, body)


@pytest.fixture
def compiling_is_free(monkeypatch):
    pytest.importorskip("llvmlite")
    monkeypatch.setattr(driver, "LOADING_COST", -1)
    monkeypatch.setattr(driver, "COST_OF_A_TERM", 0)


@every_engine
@pytest.mark.parametrize("in_start", [True, False])
def test_the_clock_stops_a_choice_that_gives_nothing_for_ever(engine, in_start):
    space = search(wide_choice(in_start, 2**60, kept=0), engine, deadline=time.monotonic() + 0.15).run()
    assert (space.stop, space.expanded) == (Stop.TIME, 0)


@every_engine
@pytest.mark.parametrize("in_start", [True, False])
def test_the_state_limit_stops_a_choice_that_never_ends(engine, in_start):
    space = search(wide_choice(in_start, 2**60, kept=2**60), engine, max_states=700).run()
    assert (space.stop, len(space), space.initial) == (Stop.STATES, 700, 700 if in_start else 1)


@every_engine
def test_a_search_stops_when_memory_is_short_and_goes_on_when_it_is_not(engine, monkeypatch):
    monkeypatch.setattr(watch, "INTERVAL", 0)
    monkeypatch.setattr(machine_memory, "available", lambda: watch.MARGIN + 20_000)
    running = search(counters(), engine, max_states=200_000)
    short = running.run()
    assert short.stop == Stop.MEMORY

    monkeypatch.setattr(machine_memory, "available", lambda: 2**40)
    further = len(short) + 100
    assert running.run(further).transitions == search(counters(), "native").run(further).transitions


def test_conditions_on_a_large_space_are_given_up_once_their_grace_is_over(monkeypatch):
    pytest.importorskip("llvmlite")
    monkeypatch.setattr(watch, "WATCHED", 50)
    monkeypatch.setattr(watch, "GRACE", -(10**6))
    running = search(counters(), "native", deadline=time.monotonic() + 10**5)
    assert running.run(50).configurations.truth(t.TRUE).all()
    with pytest.raises(watch.Stopped, match="the time limit"):
        running.run(51).configurations.truth(t.TRUE)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
@pytest.mark.parametrize(("kind", "usage"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_search_stops_short_of_a_ulimit(kind, usage):
    pytest.importorskip("llvmlite")
    run_python(f"""
import psutil, resource, rebut.explore.native.search
from rebut.explore.memory import available
from rebut.model import terms as t
x = unbounded(memory, 'x')
limit = psutil.Process().memory_info().{usage} + (80 << 20)
resource.setrlimit(resource.{kind}, (limit, limit))
space = search(system_of(memory, [Assign(x, t.apply('+', x, 1))]), 'native').run()
assert space.stop == 'the memory limit' and len(space) > 1000 and 16 << 20 < available() < 80 << 20
assert space.configurations.truth(t.apply('<', x, 7)).sum() == 7
""")


@pytest.mark.parametrize(
    ("membership", "folder", "files"),
    [
        ("0::/pod/job", "pod", ("memory.max", "memory.current", "inactive_file")),
        ("0::/", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "5:cpu:/\n4:memory:/not/mounted",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_counts(membership, folder, files, tmp_path, monkeypatch):
    (tmp_path / "pod/job").mkdir(parents=True)
    (tmp_path / "pod/job/memory.max").write_text("max\n")
    (tmp_path / folder).mkdir(exist_ok=True)
    for name, text in {files[0]: "1000", files[1]: "700", "memory.stat": f"anon 1\n{files[2]} 50"}.items():
        (tmp_path / folder / name).write_text(text + "\n")
    (tmp_path / "membership").write_text(membership + "\n")
    monkeypatch.setattr(machine_memory, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine_memory, "CGROUPS", tmp_path)
    assert machine_memory.available() == 350


@pytest.mark.parametrize("engine", ENGINES)
def test_progress_is_told_now_and_then_and_may_cancel(engine):
    told = []

    def progress(expanded, found):
        told.append((time.monotonic(), expanded, found))
        if len(told) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        search(counters(), engine, keep_edges=False, progress=progress, max_states=10**9).run()
    (first, *before), _, (last, *after) = told
    assert last - first >= watch.INTERVAL
    assert before < after and after[0] <= after[1]


@pytest.mark.usefixtures("compiling_is_free")
@pytest.mark.parametrize(
    "system", [counters(), wide_choice(True, 900, kept=600), wide_choice(False, 900, kept=600)]
)
def test_changing_engine_midway_changes_nothing(system):
    plain, auto = search(system, "interpreter"), search(system, "auto")
    for limit in (50, 20, 800, 100):
        assert contents(space := auto.run(limit)) == contents(plain.run(limit))
    assert not isinstance(space.configurations, PlainConfigurations)


def test_a_large_search_goes_native_by_itself():
    pytest.importorskip("llvmlite")
    space = search(counters(), "auto", max_states=300_000).run()
    assert not isinstance(space.configurations, PlainConfigurations)


def run_python(text):
    prelude = "import sys; from rebut.model.programs import *; from spaces import *; memory = Memory()\n"
    subprocess.run([sys.executable, "-c", prelude + text], check=True, cwd=Path(__file__).parents[1])


SPREAD = "system_of(memory, [Pick(pick := memory.local(0, 19)), Assign(memory.slot('x', 0, 19), pick)])"


def test_a_small_search_never_loads_llvmlite():
    run_python(f"assert len(search({SPREAD}, 'auto').run()) == 20 and 'llvmlite' not in sys.modules")


def test_without_llvmlite_the_interpreter_does_the_work():
    run_python(f"""
sys.modules['llvmlite'] = None
from rebut.explore import graphs
graphs.LARGE = 0
graph = graphs.StateGraph(search({SPREAD}, 'native').run(), Limits())
assert graph.size == 20 and len(set(graph.components(graph.everything))) == 1
""")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_search_gives_its_memory_back_without_waiting_for_the_collector(engine):
    running = search(counters(), engine, max_states=50)
    space = running.run()
    remains = [weakref.ref(running), weakref.ref(space.configurations), weakref.ref(space.parents)]
    del running, space
    assert [reference() for reference in remains] == [None] * 3
