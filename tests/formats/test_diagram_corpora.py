"""Other people's Mermaid, PlantUML and SysML files, held to the answers that come with them."""

import html
import json
import re
from collections import Counter
from dataclasses import fields, replace

import pytest

from accounting import account
from corpus import CORPUS
from drawings import Drawing
from rebut import api
from rebut.lang.parser import parse
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.project import loading

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not at ../shared/corpus")

REFUSED = {
    "contract.negotiation.state.machine.puml": "!include",
    "transfer-process-state-machine.puml": "!include",
    "Alias3.plantuml": "$parent_alias",
    "PartTest.sysml": "no state that holds states",
}


def answers(folder):
    file = CORPUS / folder / "expected.json"
    return json.loads(file.read_text()) if file.is_file() else {}


def nested(holder, ancestors=()):
    for member in holder.members:
        yield member, ancestors
        if isinstance(member, d.State):
            yield from nested(member, (*ancestors, member.name))


@pytest.mark.parametrize(("name", "expected"), answers("mermaid").items(), ids=list(answers("mermaid")))
def test_states_and_edges_are_those_of_mermaids_parser(name, expected):
    members = list(nested(Drawing(CORPUS / "mermaid" / name).declarations[0]))
    nodes = {node["id"]: node for node in expected["nodes"]}
    drawn = {id_ for id_, node in nodes.items() if node["shape"] not in ("stateStart", "stateEnd", "divider")}

    def their_place(id_):
        """The composites around a node, outermost first, and the position of each region among them."""
        parent = nodes[id_]["parent"]
        if parent is None:
            return ()
        regions = [one for one in nodes if nodes[one]["parent"] == nodes[parent]["parent"]]
        return (*their_place(parent), parent if parent in drawn else regions.index(parent) + 1)

    def our_place(ancestors):
        kept = (name for name in ancestors if "_branch" not in name)
        return tuple(name if name in drawn else int(name.rpartition("region")[2]) for name in kept)

    states = {one.name: (one, our_place(around)) for one, around in members if isinstance(one, d.State)}
    ours = {name: name if name in drawn else place for name, (_, place) in states.items()}
    theirs = {id_: id_ if id_ in drawn else their_place(id_) for id_ in nodes}
    made_up = r"(.*_)?(start|end|region\d|branch\d|branches)"
    assert {name: states[name][1] for name in states if name in drawn or not re.fullmatch(made_up, name)} == {
        id_: their_place(id_) for id_ in drawn
    }
    edges = []
    for one, around in members:
        if isinstance(one, d.Start):
            edges += [(our_place(around), str(one.targets[0]), None)]
        elif isinstance(one, d.Transition):
            words = [node.text for node in e.walk((one.triggers, one.guard)) if isinstance(node, e.Name)]
            joined = [
                word for word in words if word in drawn and nodes[str(one.targets[0])]["shape"] == "join"
            ]
            label = next((word for word in words if word not in (*states, "unknown")), "")
            edges += [
                (ours[a], ours[str(b)], label) for a in (str(one.sources[0]), *joined) for b in one.targets
            ]
    for source, target, text in expected["edges"]:
        fitting = [edge for edge in edges if edge[:2] == (theirs[source], theirs[target])]
        edges.remove(
            next(edge for edge in fitting if edge[2] is None or labels_fit(edge[2], html.unescape(text)))
        )
    assert not edges


def labels_fit(ours, theirs):
    return theirs.removeprefix("if ").startswith(ours) and bool(ours) == bool(theirs)


def arrow_lines(file):
    """The arrows that leave a fork are one transition, and so are those that enter a join."""
    text, seen = file.read_text(), set()
    forks, joins = (re.findall(rf"state (\w+) <<{kind}>>", text) for kind in ("fork", "join"))
    for number, line in enumerate(text.splitlines(), 1):
        if arrow := re.match(r"\s*([\w\[\]*:]+) *-[a-z]*-?> *(\w*)", line):
            key = arrow[1] if arrow[1] in forks else arrow[2] if arrow[2] in joins else number
            if key not in seen:
                seen.add(key)
                yield number


def transition_lines(file):
    """Where each statement with a `then` or `->` begins, directly inside a state."""
    text = re.sub(
        r"(?:doc\s*)?/?/\*.*?\*/|//[^\n]*",
        lambda note: "\n" * note[0].count("\n"),
        file.read_text(),
        flags=re.S,
    )
    holders, cut = [""], None
    for statement in re.finditer(r"([^;{}\s][^;{}]*)?([;{}])", text):
        words, line = statement[1] or "", text.count("\n", 0, statement.start()) + 1
        if re.match(r"(exhibit )?state\b", holders[-1]):
            if re.search(r"\bthen\b|->", words):
                yield cut or line
            cut = line if words.startswith("accept") and "then" not in words else None
        holders = (
            [*holders, words] if statement[2] == "{" else holders[:-1] if statement[2] == "}" else holders
        )


@pytest.mark.parametrize(
    ("folder", "pattern", "edge_lines", "files", "edges"),
    [
        ("mermaid", "*/*.mmd", arrow_lines, 39, {"walked": 245, "doubtful": 20}),
        ("plantuml", "*/*.p*uml", arrow_lines, 31, {"walked": 239, "doubtful": 47, "refused": 37}),
        ("sysml", "*/*.sysml", transition_lines, 22, {"walked": 106, "doubtful": 20}),
    ],
)
def test_every_file_loads_or_says_why_not_and_no_edge_is_lost(folder, pattern, edge_lines, files, edges):
    found, total = sorted((CORPUS / folder).glob(pattern)), Counter()
    for file in found:
        total += account(file, list(edge_lines(file)))
        if file.name in REFUSED:
            assert all(REFUSED[file.name] in message for _, message in Drawing(file).refusals())
        else:
            assert Drawing(file).ask(api.reach).verdict.value == "pass", file.name
    assert (len(found), total) == (files, edges)


def with_guards_as_variables(node):
    match node:
        case e.Call(e.Name("unknown"), (e.Name(text),)):
            return e.Name(text.partition("(")[0], span=node.span)
        case tuple():
            return tuple(map(with_guards_as_variables, node))
        case e.Node():
            return replace(
                node, **{one.name: with_guards_as_variables(getattr(node, one.name)) for one in fields(node)}
            )
    return node


@pytest.mark.parametrize(
    "name", [name for name, answer in answers("plantuml").items() if "golden_trace" in answer]
)
def test_a_stars_diagram_goes_through_the_states_of_its_trace(name, monkeypatch):
    """The script sets the guards, and the trace's entry calls tell the state after each event."""
    file = CORPUS / "plantuml" / name
    drawing, text = Drawing(file), file.read_text()
    script = re.findall(r"^\s*(\w.*?)\s*$", file.with_suffix(".events.txt").read_text(), re.MULTILINE)
    spelling = {event.upper(): event for event in re.findall(r"\bev\d+", text, re.IGNORECASE)}
    script = [spelling.get(line.upper(), line) for line in script]
    guards = set(re.findall(r"\[(\w+)\(", text)) | {line.split()[0] for line in script if "=" in line}
    switches = "".join(
        f"var {one}: bool = false; event {one}_true, {one}_false;"
        f"action {one}_true on {one}_true {{ {one} = true }};"
        f"action {one}_false on {one}_false {{ {one} = false }};"
        for one in sorted(guards)
    )
    machine = with_guards_as_variables(drawing.declarations[0])
    machine = replace(machine, members=machine.members + parse(f"machine M {{ {switches} }}", "m")[0].members)
    monkeypatch.setattr(loading, "read_foreign", lambda *_: (machine,))
    report = drawing.ask(api.simulate, events=[re.sub(r"\s*=\s*", "_", line) for line in script])
    assert report.initial, report.findings
    moments = [
        report.initial,
        *(step for step, line in zip(report.steps, script, strict=True) if "=" not in line),
    ]
    entries = dict(re.findall(r"(\w+):Entry: (\w+)", text))
    last = None
    for moment, calls in zip(moments, file.with_suffix(".golden.txt").read_text().split("-->"), strict=True):
        entered = [
            state
            for call in re.findall(r"_([a-zA-Z0-9]+)\(", calls)
            for state in entries
            if entries[state] == call
        ]
        (state,) = moment.state
        assert not moment.outcomes
        assert state == (entered[-1] if entered else last) or (not entered and state not in entries)
        last = state
