"""Times the refusal of each input that is past a limit, and how the time grows with an input that is not.

Run it with `python benchmarks/limits.py [WORD ...]`, for the inputs whose names hold one of the words. Each
runs in a process of its own, under a cap on memory. Times are of the processor, and leave out imports.
"""

import json
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from oversized import (
    BIT,
    PAST_A_LIMIT,
    TICKER,
    calling,
    check,
    conform,
    machine,
    repeated,
    scxml,
    write,
)
from rebut import api

MEMORY = 1 << 30
GIVE_UP_SECONDS = 60
REFUSAL_SECONDS = 1
MOST_GROWTH = 20  # for ten times the input: about 10 is linear, and 100 quadratic
RUNS = 2

reach, snapshot = calling(api.reach, max_states=1), calling(api.graph_snapshot)


def design(name, text, size, ask=reach):
    return size, lambda n: {name: text(n)}, ask


def log(name, text, size):
    return size, lambda n: TICKER | {name: text(n)}, conform


def listed(pattern, n):
    return repeated(pattern.replace("'", '"'), n, ",\n")


def spans(n):
    one = [{"traceId": f"{i // 10:x}", "spanId": f"{i:x}", "name": "e"} for i in range(n)]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": one}]}]})


def net(n):
    parts = '<place id="p§"/><transition id="t§"/><arc id="a§" source="p§" target="t§"/>'
    kind = "http://www.pnml.org/version-2009/grammar/ptnet"
    return f'<pnml><net id="n" type="{kind}"><page id="g">{repeated(parts, n)}</page></net></pnml>'


ARROWS = "s§ --> s¶ : e§"
# The smaller size, the files of a size, and the question. A search stops at once, so reading is what counts.
GROWING = {
    "blank lines": (50_000, lambda n: machine(" \n" * n), reach),
    "comment lines": (50_000, lambda n: machine("# a remark\n" * n), reach),
    "a long comment": (500_000, lambda n: machine("# " + "a " * n), reach),
    "constants": (1000, lambda n: machine(repeated("const c§ = §", n)), reach),
    "variables": (
        500,
        lambda n: machine(repeated("var v§: bool = false\naction a§ { v§ = true }", n)),
        reach,
    ),
    "states": (500, lambda n: machine(repeated("state s§\ns§ -> z", n)), reach),
    "transitions": (500, lambda n: machine(BIT, repeated("event e§\nz -> z on e§ { x = 1 }", n)), reach),
    "timers": (300, lambda n: machine(repeated("state s§\ns§ -> z after 1", n)), reach),
    "ways to an end": (500, lambda n: machine("final state f", repeated("state s§\ns§ -> f", n)), reach),
    "events with two takers": (
        500,
        lambda n: machine(repeated("state s§; event e§; s§, z -> s§ on e§", n)),
        reach,
    ),
    "rivals for one event": (500, lambda n: machine("event e", repeated("state s§; z -> s§ on e", n)), reach),
    "claims": (100, lambda n: machine("z -> z", repeated("claim C§: always z", n)), check),
    "machines": design("a.rebut", lambda n: repeated("machine M§ { initial state a; a -> a }", n), 100),
    "nodes": design("a.rebut", lambda n: repeated("node N§ { effect call t§ }", n), 1000, check),
    "files": (
        100,
        lambda n: (
            {"a.rebut": repeated('import "§.rebut"', n)} | {f"{i}.rebut": f"node N{i} {{}}" for i in range(n)}
        ),
        check,
    ),
    "lines before a syntax error": (2000, lambda n: machine(repeated("state s§", n), "z => z"), check),
    "blank lines before a syntax error": (20_000, lambda n: machine(" \n" * n, "z => z"), check),
    "syntax errors among lines": (
        100,
        lambda n: machine(*["z => z\n" + repeated("state s§", n)] * 10),
        check,
    ),
    "Mermaid": design("a.mmd", lambda n: "stateDiagram-v2\n[*] --> s0\n" + repeated(ARROWS, n), 300),
    "branches of a choice": design(
        "a.mmd", lambda n: "stateDiagram\nstate c <<choice>>\n[*] --> c\n" + repeated("c --> s§", n), 200
    ),
    "Markdown": design(
        "a.md", lambda n: "Some *prose*.\n\n" * n + "```mermaid\nstateDiagram\n[*] --> a\n```", 2000
    ),
    "PlantUML": design("a.puml", lambda n: f"@startuml\n[*] --> s0\n{repeated(ARROWS, n)}\n@enduml", 300),
    "SysML": design(
        "a.sysml",
        lambda n: f"state def M {{ entry; then s0; {repeated('state s§; accept E§ then s0;', n)} }}",
        300,
    ),
    "SysML notes": design(
        "a.sysml", lambda n: "state def M { entry; then a; state a; }" + "\n//***" * n, 20_000
    ),
    "SCXML": (
        300,
        lambda n: scxml(repeated('<state id="s§"><transition event="e§" target="s0"/></state>', n)),
        reach,
    ),
    "PNML": design("a.pnml", net, 300),
    "XState": design(
        "a.json",
        lambda n: '{"initial": "s0", "states": {' + listed("'s§': {'on': {'e§': 's0'}}", n) + "}}",
        300,
    ),
    "Step Functions": design(
        "a.yaml",
        lambda n: (
            "StartAt: s0\nStates:\n"
            + repeated("  s§: {Type: Task, Resource: r, Next: s¶}", n)
            + f"\n  s{n}: {{Type: Succeed}}"
        ),
        200,
    ),
    "OpenAPI": design(
        "a.yaml", lambda n: "openapi: 3.0.3\npaths:\n" + repeated("  /p§: {get: {}}", n), 500, snapshot
    ),
    "Compose": design(
        "a.yaml", lambda n: "services:\n  db: {}\n" + repeated("  s§: {depends_on: [db]}", n), 300, snapshot
    ),
    "CSV rows": log("a.csv", lambda n: "case,action,time\n" + repeated("c§,e,§", n), 5000),
    "CSV rows of one case": log("a.csv", lambda n: "case,action,time\n" + repeated("c,e,§", n), 10_000),
    "a long action": log("a.jsonl", lambda n: json.dumps({"case": 1, "action": "(a.," * n}), 50_000),
    "JSON events": log("a.json", lambda n: "[" + listed("{'case': 'c§', 'action': 'e'}", n) + "]", 5000),
    "scenarios": log("a.jsonl", lambda n: repeated('{"id": "§", "trace": [{"action": "e"}]}', n), 5000),
    "XES": log(
        "a.xes",
        lambda n: (
            "<log>" + '<trace><event><string key="concept:name" value="e"/></event></trace>' * n + "</log>"
        ),
        2000,
    ),
    "OTLP": log("a.json", spans, 5000),
    "ITF": log("a.json", lambda n: json.dumps({"vars": [], "states": [{"state": "z"}] * n}), 5000),
}


def answer(files, ask):
    """The report, and the least time that it took."""
    with tempfile.TemporaryDirectory() as root:
        write(files, root)
        times = []
        for _ in range(RUNS):
            started = time.process_time()
            report = ask(list(files), Path(root))
            times.append(time.process_time() - started)
    return report, min(times)


def refusal(name):
    excess = PAST_A_LIMIT[name]
    report, seconds = answer(excess.files(), excess.ask)
    is_named = any(excess.limit in finding.message for finding in report.findings)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    return f"{seconds:>8.2f} {megabytes:>8.0f}", is_named and seconds < REFUSAL_SECONDS


def growth(name):
    size, files, ask = GROWING[name]
    (_, short), (report, long) = answer(files(size), ask), answer(files(10 * size), ask)
    is_read = (report.verdict == "refused") == ("syntax error" in name)
    return (
        f"{size:>8,} {short:>8.3f} {long:>8.3f} {long / short:>8.1f}",
        is_read and long < MOST_GROWTH * short,
    )


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (GIVE_UP_SECONDS, GIVE_UP_SECONDS))


def table(title, columns, measure, names):
    """Prints it, and tells whether every row met its target."""
    print(f"{title:<36}", *(f"{column:>8}" for column in columns))
    all_met = True
    for name in names:
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), capped) as pool:
            try:
                figures, is_met = pool.submit(measure, name).result()
            except (BrokenProcessPool, MemoryError):
                figures, is_met = "out of time or memory", False
        print(f"{name:<36} {figures}{'' if is_met else '  MISSED'}", flush=True)
        all_met &= is_met
    return all_met


def main():
    refusals = table("Past a limit", ["seconds", "MB"], refusal, PAST_A_LIMIT)
    growths = table("Within the limits", ["size", "seconds", "at 10x", "ratio"], growth, GROWING)
    sys.exit(not (refusals and growths))


if __name__ == "__main__":
    main()
