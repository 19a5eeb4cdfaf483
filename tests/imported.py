"""Writes small projects, and looks at the graphs that their files give."""

from pathlib import Path
from textwrap import dedent

from rebut import api
from rebut.checking import compile_design
from rebut.project.files import Project
from rebut.project.loading import load

CHECKOUT = Path(__file__).resolve().parents[1]
FIXTURES = CHECKOUT / "fixtures" / "imports"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
    return root


def graph(root, path, overlay=None):
    project = Project(root, overlay or {})
    return compile_design(load(project, path), project).graph


def auth(root, path):
    return {route.name: route.values.get("auth", "public") for route in graph(root, path).of_sort("Route")}


def dependencies(root, path, overlay=None):
    """By id, without the alias of a Python tree."""
    nodes = graph(root, path, overlay).of_sort("Node")
    names = {node: ".".join(node.parts[1:]) or node.name for node in nodes}
    return {names[node]: [names[used] for used in node.all("depends")] for node in nodes}


def findings(root, path=None, code="", **options):
    """The code and location of each finding whose code begins so."""
    report = api.check(path, root=root, **options)
    return sorted((one.code, one.location) for one in report.findings if one.code.startswith(code))
