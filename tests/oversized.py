"""Inputs that are past a limit. `benchmarks/limits.py` times their refusals."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from rebut import api

Files = dict[str, str | bytes]


def repeated(pattern, times, between="\n"):
    """In `pattern`, `§` counts from 0 and `¶` from 1."""
    return between.join(pattern.replace("§", str(n)).replace("¶", str(n + 1)) for n in range(times))


def machine(*lines):
    return {"a.rebut": "\n".join(["machine M {", "initial state z", *lines, "}"])}


def system(*lines):
    return {"a.rebut": "\n".join(["system S {", *lines, "}"])}


def scxml(body):
    return {
        "a.scxml": f'<scxml xmlns="http://www.w3.org/2005/07/scxml" datamodel="ecmascript">{body}</scxml>'
    }


def chain(name, link, length, last=""):
    return {name.format(n): link.format(n + 1) for n in range(length)} | {name.format(length): last}


TICKER = machine("const N = 1", "event e", "z -> z on e")


def bomb(head, body):
    """Half a gigabyte."""
    return gzip.compress(head, mtime=0) + gzip.compress(body * (500_000 // len(body)), mtime=0) * 1000


def write(files, root):
    for name, content in files.items():
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        Path(root, name).write_bytes(content if isinstance(content, bytes) else content.encode())


def check(names, root):
    return api.check(names[0], root=root)


def conform(names, root):
    return api.conform(names[0], names[1], root=root)


def calling(tool, **arguments):
    return lambda names, root: tool(names[0], root=root, **arguments)


class Excess(NamedTuple):
    """`limit` is what the refusal must say. One that is not `quick` is left to the benchmark."""

    limit: str
    files: Callable[[], Files]
    ask: Callable = check
    quick: bool = True


def nested(opening, inner, closing, times=40):
    return opening * times + inner + closing * times


def log(limit, name, content, quick=True):
    return Excess(limit, lambda: TICKER | {name: content()}, conform, quick)


BIT, FLAGS = "var x: 0..1 = 0", "var a: array[0..4999] of bool = false"
PAST_A_LIMIT = {
    "a large file": Excess("20,000,000 bytes", lambda: {"a.rebut": " " * 20_000_001}),
    "many nodes": Excess("1,000,000 lines", lambda: {"a.rebut": "node A {}\n" * 1_000_001}),
    "many JSON values": Excess("1,000,000 commas", lambda: {"a.json": "[" + "[]," * 1_000_001 + "0]"}),
    "many XML elements": Excess("1,000,000 tags", lambda: scxml("<a/>" * 1_000_001)),
    "brackets never closed": Excess("100 levels", lambda: machine("z -> z when " + "(" * 1_000_000)),
    "deep JSON": Excess("200 levels", lambda: {"a.json": "[" * 100_000}),
    "deep YAML": Excess("200 levels", lambda: {"a.yaml": "[" * 100_000}),
    "deep XML": Excess("200 levels", lambda: scxml("<state>" * 100_000)),
    "deep states": Excess("100 levels", lambda: scxml(repeated('<state id="s§">', 150) + "</state>" * 150)),
    "many elseif": Excess(
        "100 levels",
        lambda: scxml(
            '<state><onentry><if cond="a">' + '<elseif cond="b"/>' * 500 + "</if></onentry></state>"
        ),
    ),
    "deep diagram": Excess("40 levels", lambda: {"a.mmd": "stateDiagram-v2\n" + repeated("state s§ {", 500)}),
    "a long line": Excess("2,000 characters", lambda: {"a.mmd": "stateDiagram-v2\na --> " + "b" * 9999}),
    "a long number": Excess("19 digits", lambda: machine("const C = " + "9" * 5000)),
    "a long JSON number": Excess("4,300 digits", lambda: {"a.json": "9" * 5000}),
    "a large exponent": Excess("limit of 61", lambda: machine("const C = pow(10, 1000)")),
    "squared decimals": Excess(
        "100 digits", lambda: machine("const c0 = 1.5", repeated("const c¶ = c§ * c§", 40))
    ),
    "doubled lists": Excess(
        "20,000 cells", lambda: machine("const c0 = 1", repeated("const c¶ = [c§, c§]", 40))
    ),
    "a deep type": Excess(
        "100 levels", lambda: machine("type t0 = bool", repeated("type t¶ = queue[1] of t§", 120))
    ),
    "arrays of arrays": Excess(
        "20,000 cells", lambda: machine("var a: array[0..999] of array[0..999] of bool = false")
    ),
    "large channels": Excess(
        "20,000 cells", lambda: system("channel c[i: 0..9]: queue[10001] of bool", "machine M { state a }")
    ),
    "a large set": Excess("20,000 members", lambda: machine("var s: set of 0..99999 = {}")),
    "a wide range": Excess("20,000 values", lambda: machine("action a(i: 0..999999999999) {}")),
    "many parameters": Excess(
        "200,000 cases", lambda: machine(f"action a({repeated('i§: 0..9999', 50, ',')}) {{}}")
    ),
    "many instances": Excess(
        "200,000 cases", lambda: system("machine M[i: 0..9999, j: 0..9999] { state a }")
    ),
    "large instances": Excess(
        "10,000,000 terms",
        lambda: system(BIT, f"machine M[i: 0..4999] {{ state a; a -> a when {'x != 2 and ' * 2000}true }}"),
        quick=False,
    ),
    "nested loops": Excess(
        "200,000 cases", lambda: machine(BIT, "z -> z { for i in 0..999 { for j in 0..999 { x = 1 } } }")
    ),
    "a loop that fills an array": Excess(
        "10,000,000 terms", lambda: machine(FLAGS, "z -> z { for i in 0..9999 { a = false } }")
    ),
    "a set of unknown members": Excess(
        "200,000 terms", lambda: machine(BIT, "z -> z when len({x + i for i in 0..499}) > 0")
    ),
    "nested divisors": Excess(
        "200,000 terms", lambda: machine(BIT, f"z -> z when {nested('1 // (', 'x', ')')} > 0"), quick=False
    ),
    "nested abs": Excess(
        "200,000 terms", lambda: machine(BIT, f"z -> z when {nested('abs(', 'x', ')')} > 0"), quick=False
    ),
    "a chain of constants": Excess("limit of 50", lambda: machine(repeated("const c§ = c¶", 200))),
    "a chain of imports": Excess("limit of 50", lambda: chain("{}.rebut", 'import "{}.rebut"', 60)),
    "a chain of includes": Excess("limit of 50", lambda: chain("{}.yaml", "include: [{}.yaml]", 60)),
    "a chain of services": Excess(
        "limit of 50", lambda: {"a.yaml": "services:\n" + repeated("  s§: {extends: s¶}", 60) + "\n  s60: {}"}
    ),
    "many aliases": Excess(
        "100 aliases", lambda: {"a.rebut": repeated('import "b.rebut" as A§', 150), "b.rebut": "node N {}"}
    ),
    "doubled YAML aliases": Excess(
        "1,000,000 values", lambda: {"a.yaml": "a0: &a0 [1]\n" + repeated("a¶: &a¶ [*a§, *a§]", 40)}
    ),
    "a long text under aliases": Excess(
        "1,000,000 values", lambda: {"a.yaml": f"a: &a {'x' * 500_000}\n" + repeated("b§: *a", 3000)}
    ),
    "doubled SysML states": Excess(
        "20,000 states",
        lambda: {"a.sysml": "state def D0;" + repeated("state def D¶ { state a : D§; state b : D§; }", 30)},
        quick=False,
    ),
    "many errors": Excess("100 errors", lambda: machine(repeated("z -> missing§", 2000))),
    "a gzip bomb of blank lines": log("200 times its size", "a.jsonl.gz", lambda: bomb(b"", b"\n")),
    "a gzip bomb of rows": log("200 times its size", "a.csv.gz", lambda: bomb(b"case,action\n", b"1,e\n")),
    "deep XES": log("200 levels", "a.xes", lambda: "<log>" + "<a>" * 100_000),
    "a long XES tag": log("2,000,000 bytes", "a.xes", lambda: '<log a="' + "a" * 5_000_000),
    "a deep scenario": log("200 levels", "a.jsonl", lambda: '{"id": "a", "trace": ' + "[" * 100_000),
    "a line of many values": log("5,000,000 values", "a.jsonl", lambda: '{"a": [' + "0," * 5_000_001),
    "a long trace": log("1,000,000 events", "a.jsonl", lambda: f'{{"id": 1, "trace": [{"0," * 10**6}0]}}'),
    "many operations": Excess(
        "500 operations",
        lambda: TICKER,
        calling(api.propose_patch, ops=[{"op": "remove", "target": "e"}] * 501),
    ),
    "many inputs": Excess("100,000 inputs", lambda: TICKER, calling(api.simulate, events="e," * 100_001)),
    "a long --set": Excess("19 digits", lambda: TICKER, calling(api.check, constants={"N": "9" * 5000})),
    "a wide --sweep": Excess(
        "1,000 combinations", lambda: TICKER, calling(api.check, sweep={"N": "1..999999999999"})
    ),
}
