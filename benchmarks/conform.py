"""Times `rebut conform` on distinct traces, beside the time that Python takes to parse the same JSON.

python benchmarks/conform.py [EVENTS]
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

DESIGN = """
machine Cart {
  var items: 0..7 = 0
  event add, remove, view, checkout, back, pay
  fault timeout
  initial state open
  state review, charging
  final state paid
  open -> open on add when items < 7 { items += 1 }
  open -> open on remove when items > 0 { items -= 1 }
  open -> open on view
  open -> review on checkout when items > 0
  review -> open on back
  review -> open on timeout
  review -> charging on pay
  charging -> paid
  claim FULL: always paid implies items > 0
  claim SEEN: review precedes paid
}
"""
PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
OPEN_AT_ONCE = 1000


def trace(random, length):
    """A random run of the cart. One in a hundred has a wrong count in it."""
    state, items, steps = "open", 0, []
    for _ in range(length):
        offers = ["view", *["add"] * (items < 7), *["remove", "checkout"] * (items > 0)]
        action = random.choice(offers) if state == "open" else "back"
        items += (action == "add") - (action == "remove")
        state = "review" if action == "checkout" else "open"
        steps.append((action, state, items))
    if random.random() < 0.01:
        steps[-1] = (action, state, (items + 1) % 8)
    return tuple(steps)


def distinct_traces(count, length):
    random, seen = Random(0), set()
    while len(seen) < count:
        if (key := hash(steps := trace(random, length))) not in seen:
            seen.add(key)
            yield steps


def scenarios(traces):
    for number, steps in enumerate(traces):
        told = [{"action": a, "observations": {"state": s, "items": n}} for a, s, n in steps]
        yield {"id": f"t{number}", "trace": told}


def events(traces):
    """Interleaved, a thousand cases at a time."""
    numbered, now = enumerate(traces), 1_700_000_000
    while batch := [pair for _, pair in zip(range(OPEN_AT_ONCE), numbered, strict=False)]:
        for place in range(len(batch[0][1])):
            for number, steps in batch:
                (action, state, items), now = steps[place], now + 1
                yield {"case": f"t{number}", "action": action, "time": now, "state": state, "items": items}


def save(log, write, count, length):
    with log.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in write(distinct_traces(count, length)))


def measure(*command, output):
    """Processor seconds and peak megabytes."""
    with output.open("w") as file:
        _, _, usage = os.wait4(subprocess.Popen([sys.executable, *command], stdout=file).pid, 0)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(total):
    print("| Log | Traces | Parsing | conform | Ratio | Peak memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        design, log, output = (Path(name, file) for file in ("cart.rebut", "log.jsonl", "report.json"))
        design.write_text(DESIGN)
        for write in (scenarios, events):
            for length in (12, 200):
                count = total // length
                with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
                    apart.submit(save, log, write, count, length).result()
                parsing, _ = measure("-c", PARSE, log, output=output)
                seconds, peak = measure("-m", "rebut", "conform", design, "--oracle", log, output=output)
                with output.open() as file:
                    assert f" of {count:,} traces permitted" in file.read(200)
                cells = f"{count:,} of {length} events | {parsing:.1f} s | {seconds:.1f} s"
                print(f"| {write.__name__} | {cells} | {seconds / parsing:.1f} | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
