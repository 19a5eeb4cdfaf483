"""A design's graph and rules, with every error in them reported at once."""

from collections.abc import Collection

from rebut.collector import collector_paused
from rebut.graph.building import build_graph
from rebut.graph.elements import Graph
from rebut.graph.modules import CONTRACTS, modules_of, vocabulary_of
from rebut.graph.rules import Rulebook, compile_rules
from rebut.model.design import Design
from rebut.report.refusals import Errors


@collector_paused()
def compile_graph(design: Design, machines: Collection[str], errors: Errors) -> tuple[Graph, Rulebook]:
    modules = modules_of(design.declarations, errors)
    vocabulary = vocabulary_of((*modules.shipped, *modules.own), errors)
    graph = build_graph(design.declarations, vocabulary, machines, errors)
    if graph.stipulations:
        modules = modules.including(CONTRACTS)
    return graph, compile_rules(modules, vocabulary, graph, errors)
