"""Exported `.rebut` text means what its design did."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings

from corpus import CORPUS
from machine_strategies import designs
from rebut import api, formats
from rebut.lang.machines import check_machines
from rebut.lang.parser import parse
from rebut.model import declarations as d
from rebut.model.design import Design
from rebut.project.files import Project
from rebut.project.loading import load
from rebut.render.exports.source import BEHAVIOUR, source_lines
from rebut.report.refusals import Refusal

CHECKOUT = Path(__file__).parents[2]
SUFFIXES = {*formats.READERS, *formats.INCLUDING_READERS, *formats.DOCUMENT_SUFFIXES}
SAMPLE = 8


def behaviour(declarations):
    return tuple(one for one in declarations if isinstance(one, BEHAVIOUR))


def printed(declarations):
    return "\n".join(source_lines(behaviour(declarations)))


def meaning(declarations):
    """What the type checker makes of them, but for places in the text and the numbers of locals."""
    facts = []
    for machine in check_machines(Design(tuple(declarations))).all:
        chart = machine.chart
        facts += [chart.name, chart.initialise, chart.endings, [*map(str, chart.assumptions)]]
        facts += sorted(repr((one.signal, one.kind)) for one in chart.stimuli)
        facts += sorted(repr((one.variable, one.low, one.high)) for one in chart.memory.slots)
        facts += sorted((c.id, c.kind, c.text, c.known, len(c.goals)) for c in machine.claims)
        for instance in chart.instances:
            facts += [instance.name, instance.ordered, instance.endings]
            for state in (instance.root, *instance.root.descendants()):
                starts = [state.start, *(history.default for history in state.histories)]
                facts += [state.path, state.parallel, state.final, state.idle, state.entry, state.exit]
                facts += [(paths(start.targets), start.body) for start in starts]
                leaving = [
                    (rivalry(one), transition_facts(one))
                    for one in instance.transitions
                    if one.source is state
                ]
                facts += sorted(leaving, key=lambda pair: pair[0] if instance.ordered else pair)
    return [placeless(fact) for fact in facts]


def transition_facts(one):
    timer = one.timer and (one.timer.opens, one.timer.deadline)
    parts = (
        one.mark,
        paths(one.targets),
        one.trigger,
        one.guard.term,
        one.body,
        timer,
        one.urgent,
        one.internal,
    )
    return placeless(parts)


def rivalry(one):
    """Transitions from one state can tie only if this is the same."""
    return str(one.trigger or (one.urgent and not one.timer) or one.mark)


def paths(states):
    return [state.path for state in states]


def placeless(fact):
    text = re.sub(r"Token\('\w+', ('.*?')\)", r"\1", str(fact))
    return re.sub(r"Span\(file=.*?, end=\d+\)|(?<=Local\(index=)\d+", "", text)


@pytest.mark.parametrize("file", sorted((CHECKOUT / "fixtures").rglob("*.rebut")), ids=lambda file: file.stem)
def test_a_fixture_keeps_its_meaning(file):
    declared = behaviour(load(Project(CHECKOUT), file).declarations)
    again = parse(printed(declared), "again.rebut")
    assert meaning(again) == meaning(declared)
    assert printed(again) == printed(declared)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(designs())
def test_a_generated_design_keeps_its_meaning(design):
    declared = parse(design.text, "design.rebut")
    assert meaning(parse(printed(declared), "again.rebut")) == meaning(declared)


def imported_machines(folder, most=None):
    """The files of a corpus that hold machines and load, with their declarations."""
    files = sorted(file for file in (CORPUS / folder).rglob("*") if file.suffix in SUFFIXES)
    for file in files[:: len(files) // most + 1 if most else 1]:
        try:
            design = load(Project(CORPUS), file)
            if check_machines(design).all:
                yield file, design.declarations
        except Refusal:
            continue


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not at ../shared/corpus")
@pytest.mark.parametrize("folder", ["mermaid", "plantuml", "scxml", "xstate", "asl", "sysml"])
def test_an_import_keeps_its_meaning(folder):
    imports = list(imported_machines(folder, SAMPLE))
    assert imports
    for file, declared in imports:
        text = api.export(file, "rebut", root=CORPUS).text
        assert meaning(parse(text, "again.rebut")) == meaning(declared), file


@pytest.mark.parametrize(
    "name",
    ["initial", "urgent", "when", "on", "state", "in", "else", "action", 'a "b" \\ #', "x\ny", "é", "1"],
)
def test_any_name_survives(name):
    word = json.dumps(name)
    text = f"machine {word} {{ event e; state {word}; initial state b; {word}: {word} -> {word} on e }}"
    declared = parse(text, "names.rebut")
    assert parse(printed(declared), "again.rebut") == declared


def test_a_diagram_is_taken_over_in_good_style(tmp_path):
    diagram = "stateDiagram-v2\n[*] --> Draft\nDraft --> Sent : send it [valid]\nSent --> [*]\n"
    (tmp_path / "letter.mmd").write_text(diagram)
    assert api.export("letter.mmd", "rebut", root=tmp_path).text == (
        "machine letter {\n"
        '  event "send it"\n'
        "  final state end\n"
        "  initial state Draft\n"
        "  state Sent\n"
        '  Draft -> Sent on "send it" when unknown("valid")\n'
        "  Sent -> end\n"
        "}\n"
    )


def test_one_machine_keeps_its_extensions_and_names_what_it_loses():
    source = """
        machine A { initial state a }
        machine B { initial state a; claim SAME: A refines B }
        extend A { claim FIRST: always a }
        extend B { claim SECOND: always a }
        node N
    """
    report = api.export(to="rebut", machine="B", source=source)
    assert [claim.id for claim in api.check(source=report.text).claims] == ["SECOND"]
    for finding, lost in zip(report.findings, ("SAME", "application graph"), strict=True):
        assert lost in finding.message
        assert f"# {finding.message}" in report.text


def test_ties_keep_the_order_of_the_file_and_not_of_the_reader():
    (machine,) = parse(
        "machine M { ordered; event e; initial state a; state b; a -> b on e; a -> a on e }", "m"
    )
    backwards = d.Machine("M", machine.members[::-1], span=machine.span)
    assert api.reach(source=printed([backwards])).machines[0].states == 2


def test_a_tie_with_an_action_keeps_its_order(tmp_path):
    (tmp_path / "ties.scxml").write_text(
        """<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" initial="a">
          <state id="a">
            <transition event="stay"/>
            <transition event="stay" target="never"/>
            <transition event="go" target="b"/>
            <transition event="go"/>
          </state>
          <state id="b"/>
          <state id="never"/>
        </scxml>"""
    )
    text = api.export("ties.scxml", "rebut", root=tmp_path).text
    assert api.cover(expr="b", source=text).verdict == "covered"
    assert api.cover(expr='"never"', source=text).verdict == "not-covered"
