"""Mutation testing: see docs/testing.md. No file is changed; each mutant lives in a forked process."""

import argparse
import gc
import importlib
import multiprocessing
import os
import pkgutil
import random
import re
import resource
import shelve
import signal
import sys
import time
import tomllib
import traceback
from collections import Counter, defaultdict
from pathlib import Path

import hypothesis
import pytest
from _pytest.runner import runtestprotocol
from mutants import mutants_of
from probes import Loaded, Probed

import rebut

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parents[1] / "engine" / "rebut"
GROUPS = tomllib.loads((HERE / "groups.toml").read_text(encoding="utf-8"))
PYTEST = ["-qq", "--tb=no", "--assert=plain", "--capture=sys", "-pno:cacheprovider", "-pno:faulthandler"]
MOST_MEMORY = 6 << 30


def forked(work, *arguments):
    """What `work` yields in a child process, then None if a signal ended it."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
            for answer in work(*arguments):
                writer.send(answer)
            os._exit(0)
        finally:
            traceback.print_exc(file=sys.__stderr__)
            os._exit(1)
    writer.close()
    try:
        while True:
            yield reader.recv()
    except EOFError:
        status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status):
        yield None
    else:
        assert not status, "the runner failed, which says nothing of the mutant"


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


class Run:
    """A pytest plugin that takes over once the tests are collected. `memory` lets a later run go on."""

    def __init__(self, options, memory):
        self.options, self.memory = options, memory
        files = (file for pattern in GROUPS[options.group]["files"] for file in sorted(PACKAGE.glob(pattern)))
        self.sources = {str(file.relative_to(PACKAGE)): file.read_text(encoding="utf-8") for file in files}
        self.probed = {file: Probed(file, source) for file, source in self.sources.items()}
        self.kills, self.sound = defaultdict(Counter), set()

    def pytest_runtestloop(self, session):
        for module in pkgutil.walk_packages(rebut.__path__, "rebut."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
        modules = {getattr(module, "__file__", None): module for module in list(sys.modules.values())}
        self.loaded = {
            file: Loaded(modules[str(PACKAGE / file)], text) for file, text in self.sources.items()
        }
        self.items = {item.nodeid: item for item in session.items}
        for name in GROUPS[self.options.group]["warm_up"]:
            assert passes(next(item for item in session.items if name in item.name)), name
        gc.freeze()
        self._measure_tests()
        self._try_mutants()
        return True

    def _measure_tests(self):
        known = self.memory.get("tests", {})
        known |= dict(forked(self._measured, [test for test in self.items if test not in known]))
        self.memory["tests"] = known
        self.seconds = {test: known[test][0] for test in self.items if known[test]}
        self.hits = {test: known[test][1] for test in self.seconds}
        print(f"{len(self.seconds)} of {len(self.items)} tests pass, in {sum(self.seconds.values()):.0f} s")

    def _measured(self, tests):
        hits = defaultdict(set)

        def probe(file, number, value):
            hits[file].add((number, bool(value) if getattr(value, "ndim", 0) == 0 else True))
            return value

        for file, loaded in self.loaded.items():
            loaded.module._probe = probe
            loaded.become(self.probed[file].tree)
        for test in tests:
            hits.clear()
            start = time.process_time()
            yield test, passes(self.items[test]) and (time.process_time() - start, dict(hits))

    def _try_mutants(self):
        parts = GROUPS[self.options.group].get("parts", {})
        everything = [
            (file, one)
            for file, source in self.sources.items()
            for one in mutants_of(source, parts.get(file))
        ]
        random.Random(0).shuffle(everything)
        everything.sort(key=lambda pair: not pair[1].drops)
        names = [f"{file}:{one.span.start[0]}:{one.span.start[1]} {one.change}" for file, one in everything]
        for name, (file, mutant) in list(zip(names, everything, strict=True))[: self.options.sample]:
            outcome, tried = self.memory.get(name, ("survived", set()))
            if outcome not in ("killed", "hung or crashed") and re.search(self.options.only, name):
                self.memory[name] = outcome, _ = self._try(file, mutant, tried)
                self.memory.sync()
                print(f"{outcome}: {name}")
        print(dict(Counter(self.memory.get(name, ["not run"])[0] for name in names)))

    def _try(self, file, mutant, tried):
        probe = self.probed[file].around(mutant.span)
        waiting = [test for test in self._tests_for(file, probe, mutant.needs) if test not in tried]
        tests, seconds = [], 0
        for test in waiting:
            if seconds < self.options.seconds:
                tests.append(test)
                seconds += self.seconds[test]
        news = list(forked(self._test, tests, file, mutant)) if tests else [True]
        if news[-1] is not True:
            killer, verdict = news[-2:]
            if killer not in self.sound and list(forked(self._test, [killer]))[-1] is not True:
                print(f"left out, since it needs the tests before it: {killer}")
                self.memory["tests"] |= {killer: False}
                del self.hits[killer]
                return self._try(file, mutant, tried)
            self.sound.add(killer)
            self.kills[file][killer] += 1
            return "hung or crashed" if verdict is None else "killed", tried
        tried = tried | set(tests)
        return "survived so far" if tests != waiting else "survived" if tried else "not reached", tried

    def _tests_for(self, file, probe, needs):
        """Cheap and proven ones first, and one for each way through the file before a second for any."""
        wanted = {(probe, value) for value in (False, True) if needs in (None, value)}
        reaches = bool if probe is None else lambda hits: wanted & hits.get(file, set())
        tests = [test for test, hits in self.hits.items() if reaches(hits)]
        tests.sort(key=lambda test: self.seconds[test] / (1 + self.kills[file][test]))
        alike, rank = Counter(), {}
        for test in tests:
            alike[way := frozenset(self.hits[test].get(file, ()))] += 1
            rank[test] = alike[way] * self.seconds[test] / (1 + self.kills[file][test])
        return sorted(tests, key=rank.get)

    def _test(self, tests, file=None, mutant=None):
        """Each test and then whether it passed, up to the first that does not."""
        if mutant:
            source = mutant.source()
            try:
                self.loaded[file].become(source)
                if self.probed[file].around(mutant.span) is None:
                    self.loaded[file].take_constants(source)
            except Exception:  # no test could import it
                yield from (tests[0], False)
                return
        for test in tests:
            yield test
            signal.setitimer(signal.ITIMER_PROF, 2 + 5 * self.seconds[test])
            yield (passed := passes(self.items[test]))
            if not passed:
                return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("folder", type=Path, help="keeps the outcomes; empty it when the code changes")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="of tests for each mutant")
    parser.add_argument("--sample", type=int, help="this many mutants, first those that drop something")
    parser.add_argument("--only", default="", help="a pattern for the names of the mutants")
    options = parser.parse_args()
    assert Path(rebut.__file__).parent == PACKAGE, f"the tests would import {rebut.__file__}"
    hypothesis.settings.register_profile("mutants", phases=["explicit", "generate"], database=None)
    hypothesis.settings.load_profile("mutants")
    options.folder.mkdir(parents=True, exist_ok=True)
    with shelve.open(str(options.folder / options.group)) as memory:
        return pytest.main([*PYTEST, *GROUPS[options.group]["tests"]], plugins=[Run(options, memory)])


if __name__ == "__main__":
    sys.exit(main())
