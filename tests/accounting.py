"""Holds a reader to the edges of its file: each is walked, doubtful or refused, and none is lost.

The account is drawn from what the reader gave, and not from what it says of itself. An edge is a position
at which a `Transition`, a `Start` or a `History` with a default stands. So a reader gives everything that
it makes of one edge the same span, and two edges different spans. A step that stands for no edge may have
any span on a line without edges, or that of an edge which it serves.
"""

from collections import Counter

from rebut.checking import compile_design
from rebut.model import declarations as d
from rebut.model import expressions as e
from rebut.project.files import Project
from rebut.project.loading import load
from rebut.report.refusals import Refusal


def account(file, edge_lines):
    """How many edges are `walked`, `doubtful` and `refused`. It fails if one is none of these.

    `edge_lines` has the line of each edge, found in the raw file without the reader's help. A refusal
    takes the whole file, and must name a line of it.
    """
    project, expected = Project(file.parent), Counter(edge_lines)
    try:
        design = load(project, file.name)
        compile_design(design, project)
    except Refusal as refusal:
        assert refusal.findings
        assert all(finding.location.startswith(f"{file.name}:") for finding in refusal.findings), refusal
        return Counter(refused=expected.total())
    doubts = {}
    for edge in filter(_is_edge, e.walk(design.declarations)):
        if edge.span.line in expected:
            doubts[edge.span] = doubts.get(edge.span, False) or _is_doubtful(edge)
    read = Counter(span.line for span in doubts)
    assert read == expected, f"{file.name}: lost on lines {expected - read}, invented on {read - expected}"
    return Counter("doubtful" if doubt else "walked" for doubt in doubts.values())


def _is_edge(node):
    return isinstance(node, d.Transition | d.Start) or (isinstance(node, d.History) and node.default)


def _is_doubtful(edge):
    calls = (node.function for node in e.walk(edge) if isinstance(node, e.Call))
    return any(isinstance(function, e.Name) and function.text == "unknown" for function in calls)
