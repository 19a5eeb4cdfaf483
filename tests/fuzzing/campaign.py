"""A long run of the targets, which goes on after a fault and keeps one input of each kind."""

import argparse
import importlib
import os
import pkgutil
import resource
import shutil
import signal
import sys
import time
import traceback
import zlib
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import psutil

PARSERS = ["rebut.lang", "rebut.formats", "rebut.conform.logs", "rebut.plans.editing"]
HANG_SECONDS = 10
MEMORY = 4 << 30


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


class Campaign:
    def __init__(self, root, findings):
        self.root, self.findings = root, findings
        self.inputs, self.faults = Counter(), set()

    def attempt(self, name, target, data):
        self.inputs[name] += 1
        picker = Random(zlib.crc32(data))
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            target.run(data, self.root, lambda trials: picker.sample(trials, len(trials) // 4))
        except (Exception, Hang) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._keep(name, data, error)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def end(self):
        print(f"{self.inputs.total()} inputs, and {len(self.faults)} kinds of fault", flush=True)
        shutil.rmtree(self.root.parent)
        os._exit(bool(self.faults))  # to libFuzzer any other way out is a crash

    def _keep(self, name, data, error):
        frames = [one for one in traceback.extract_tb(error.__traceback__) if "/rebut/" in one.filename]
        where = (
            f"{Path(frames[-1].filename).name}:{frames[-1].name}" if frames else f"{name} {error.args[:1]}"
        )
        if (fault := f"{type(error).__name__} in {where}") not in self.faults:
            self.faults.add(fault)
            kept = self.findings / f"{name}-{zlib.crc32(fault.encode()):08x}"
            kept.write_bytes(data)
            kept.with_suffix(".log").write_text("".join(traceback.format_exception(error)), errors="replace")
            print(f"{kept}: {fault}", flush=True)


def blind(campaign, targets, seconds, random):
    for name, target in targets.items():
        seeds, end = target.seeds() + target.more_seeds(), time.process_time() + seconds / len(targets)
        while time.process_time() < end:
            campaign.attempt(name, target, target.mutant(random.choice(seeds), seeds, random))
        print(name, campaign.inputs[name], flush=True)


def guided(campaign, targets, seconds, random):
    """An input's first byte picks its target, so that one process and one corpus serve them all."""
    import atheris

    names = list(targets)
    seeds = {name: target.seeds() + target.more_seeds() for name, target in targets.items()}
    end = time.process_time() + seconds

    def name_of(data):
        return names[data[0] % len(names)]

    def mutate(data, most, _):
        if not data or random.random() < 0.2:
            data = bytes([random.randrange(len(names))])
            data += random.choice(seeds[name_of(data)]).encode(errors="replace")
        if random.random() < 0.2:
            return data[:1] + atheris.Mutate(data[1:], most - 1)
        text, name = data[1:].decode(errors="replace"), name_of(data)
        return (data[:1] + targets[name].mutant(text, seeds[name], random))[:most]

    def attempt(data):
        if data:
            campaign.attempt(name_of(data), targets[name_of(data)], data[1:])
        # Unlike a blind run, one under atheris grows with each input that reaches the solver.
        if time.process_time() > end or psutil.Process().memory_info().rss > MEMORY * 3 // 4:
            campaign.end()

    flags = ["-max_len=8000", "-len_control=0", "-rss_limit_mb=0", f"-seed={random.randrange(1, 2**31)}"]
    atheris.Setup(
        [sys.argv[0], *flags, f"-artifact_prefix={campaign.findings}/"], attempt, custom_mutator=mutate
    )
    atheris.Fuzz()


def _import_all(package):
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default all")
    parser.add_argument("--seconds", type=float, default=600, help="of processor time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--blind", action="store_true", help="without atheris: more inputs, and no guidance")
    parser.add_argument("--findings", type=Path, default=Path("fuzz-findings"))
    asked = parser.parse_args()
    if not asked.blind:
        import atheris

        with atheris.instrument_imports(include=["rebut"]):
            for package in PARSERS:
                _import_all(package)
    _import_all("rebut")
    from fuzzing.targets import TARGETS

    signal.signal(signal.SIGPROF, _hang)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    asked.findings.mkdir(parents=True, exist_ok=True)
    (root := Path(mkdtemp(), "root")).mkdir()
    os.environ["REBUT_STATE_DIR"] = str(root.with_name("state"))
    campaign = Campaign(root, asked.findings)
    targets = {name: TARGETS[name] for name in asked.targets or TARGETS}
    (blind if asked.blind else guided)(campaign, targets, asked.seconds, Random(asked.seed))
    campaign.end()


if __name__ == "__main__":
    main()
