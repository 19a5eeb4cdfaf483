"""One target for each parser. The quick test and the long campaign both run these."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from fuzzing import promises, seeds
from fuzzing.mutations import rename, spoil_document, spoil_json_lines, spoil_text, spoil_xml
from fuzzing.seeds import files, published, quoted
from fuzzing.splicing import made_up, names_in, phrases_of, splice, spoil_design, spoil_values


@dataclass(frozen=True)
class Target:
    """A campaign starts from `seeds` and `more_seeds`, and the quick test from the first alone."""

    file: str
    spoil: Callable
    seeds: Callable[[], list[str]]
    more_seeds: Callable[[], list[str]] = list
    trials: Callable = promises.design

    def mutant(self, text, others, random):
        for _ in range(random.choice([1, 1, 1, 2, 2, 4])):
            text = rename(text, random) if random.random() < 0.1 else self.spoil(text, others, random)
        return text.encode(errors="replace")

    def run(self, data, root, choose=list):
        """Raises if a promise is broken. `choose` picks among the trials that follow the first."""
        (root / self.file).write_bytes(data)
        for trial in choose(list(self.trials(root, self.file))):
            trial()


def spoil_patch(text, others, random):
    """Mostly it rewrites one declaration of the design, so that the patch applies and is judged."""
    try:
        patch = json.loads(text)
        source, ops = patch["source"], list(patch["ops"])
        _, start, end = random.choice(
            [one for one in phrases_of(source) if source[: one[1]].rstrip(" ")[-1:] in "\n{;"]
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return spoil_document(text, others, random)
    if random.random() < 0.2:
        return spoil_document(text, others, random)
    changed = splice(source, source, random, range(start, end))
    new = changed[start : len(changed) - len(source) + end]
    words = [word.strip(":,(") for word in source[start:end].split()[:3]]
    target = random.choice([*words[:2], *words[:2], *words, random.choice(names_in(source))])
    op = random.choice(["replace", "replace", "replace", "add", "remove", "set"])
    ops = ops[: random.randint(0, len(ops))]
    return json.dumps(patch | {"ops": [*ops, {"op": op, "target": target, "text": new * (op != "remove")}]})


def spoil_argument(text, others, random):
    if random.random() < 0.5:
        return spoil_text(text, others, random)
    return made_up(random.choice(["property", "expr", "triggers"]), names_in(promises.SHOP), random)


def _designs(*patterns, sign):
    more = lambda: [text for text in quoted(sign) if phrases_of(text)]  # noqa: E731
    return Target("a.rebut", spoil_design, lambda: files(*patterns), more)


def _foreign(file, spoil, own, theirs, sign):
    return Target(file, spoil, lambda: files(*own), lambda: published(*theirs) + quoted(sign))


def _log(file, spoil, own, theirs=(), sign="$^"):
    return Target(
        file, spoil, lambda: files(f"fuzz/{own}"), lambda: published(*theirs) + quoted(sign), promises.log
    )


TARGETS = {
    "machines": _designs(
        "cases/*.rebut",
        "semantics/*.rebut",
        "fuzz/*.rebut",
        "recipes/*/*.rebut",
        "unbounded/*.rebut",
        "patches/*/*.rebut",
        sign=r"\bmachine\b",
    ),
    "values": Target("a.rebut", spoil_values, lambda: files("fuzz/values.rebut")),
    "graph": _designs(
        "graph_chat/*.rebut", "cases/chat.rebut", "patches/*/*.rebut", sign=r"\b(node|route)\b"
    ),
    "modules": _designs("rules/*.rebut", "../specs/*.rebut", sign=r"\b(invariant|relation)\b"),
    "contracts": _designs("contracts/*/*.rebut", sign=r"\bguarantee\b"),
    "schemas": _designs("schemas/*.rebut", sign=r"\bfield\b"),
    "mappings": Target("a.rebut", spoil_design, lambda: [promises.MAPPED], trials=promises.mapping),
    "mermaid": _foreign("a.mmd", spoil_text, ["formats/*/*.mmd"], ["mermaid/**/*.mmd"], r"^\s*stateDiagram"),
    "markdown": _foreign("a.md", spoil_text, ["formats/*/*.md"], [], r"```(mermaid|plantuml)"),
    "plantuml": _foreign(
        "a.puml", spoil_text, ["formats/*/*.puml"], ["plantuml/**/*.p*uml"], r"^\s*@startuml"
    ),
    "sysml": _foreign("a.sysml", spoil_text, ["formats/*/*.sysml"], ["sysml/**/*.sysml"], r"\bstate def\b"),
    "scxml": _foreign("a.scxml", spoil_xml, ["formats/*/*.scxml"], ["scxml/**/*.scxml"], r"<scxml.*</scxml>"),
    "pnml": _foreign("a.pnml", spoil_xml, ["conform/*.pnml"], ["pnml/**/*.pnml"], r"<pnml.*</pnml>"),
    "xstate": _foreign(
        "a.json", spoil_document, ["formats/xstate/*"], ["xstate/**/*.json"], r'^\{.*"states"'
    ),
    "asl": _foreign("a.json", spoil_document, ["formats/asl/*"], ["asl/**/*.json"], r"StartAt"),
    "openapi": _foreign(
        "a.yaml", spoil_document, ["imports/*/docs/*.yaml"], ["openapi/**/*.yaml"], r"^\s*(openapi|swagger):"
    ),
    "compose": _foreign(
        "a.yaml", spoil_document, ["imports/*/compose*"], ["compose/**/*.yaml"], r"^\s*services:"
    ),
    "scenarios": _log("a.jsonl", spoil_json_lines, "*.jsonl"),
    "csv": _log("a.csv", spoil_text, "*.csv"),
    "xes": _log("a.xes", spoil_xml, "*.xes"),
    "otlp": _log("a.json", spoil_document, "*.otlp.json", ["otlp/**/*.json"]),
    "itf": _log("a.json", spoil_document, "*.itf.json", ["itf/**/*.itf.json"]),
    "patches": Target("a.json", spoil_patch, seeds.patches, trials=promises.patch),
    "arguments": Target(
        "a.txt",
        spoil_argument,
        lambda: [
            "Buyer[1].buy(0), 2s, Buyer[1].crash",
            "read, take",
            "never Buyer[0].busy and row[1] == x",
            "1..2",
        ],
        trials=promises.argument,
    ),
}
