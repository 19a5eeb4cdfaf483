"""Published OpenAPI descriptions and Compose files, held to their answers."""

import json

import pytest

from corpus import CORPUS
from imported import graph

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not at ../shared/corpus")


def answers(folder):
    file = CORPUS / folder / "expected.json"
    rows = json.loads(file.read_text()) if file.is_file() else {}
    return pytest.mark.parametrize(("file", "expected"), rows.items(), ids=list(rows))


def alternative(schemes):
    spelled = [name + (f"({', '.join(scopes)})" if scopes else "") for name, scopes in schemes.items()]
    return " and ".join(spelled) or "anonymous"


@answers("openapi")
def test_routes_have_their_effective_security(file, expected):
    routes = graph(CORPUS / "openapi", file).of_sort("Route")
    assert {route.name: list(route.all("security")) for route in routes} == {
        name: list(map(alternative, security)) for name, security in expected["effective_security"].items()
    }
    assert [one.name for one in routes if one.values["auth"] == "public"] == expected["anonymous_allowed"]
    assert not any(route.all("effects") for route in routes)


@answers("compose")
def test_services_are_what_compose_derives(file, expected):
    nodes = graph(CORPUS / "compose", file).of_sort("Node")
    assert sorted(node.name for node in nodes) == sorted(expected["services"])
    for node in nodes:
        service = expected["services"][node.name]
        assert [used.name for used in node.all("depends")] == service["depends_on"]
        assert list(node.all("networks")) == service["networks"]
        assert node.values.get("network_mode") == service.get("network_mode")
        assert list(node.all("exposed")) == list(map(str, service.get("expose", [])))
        ports = ["{published}:{target}/{protocol}".format(**port) for port in service.get("ports", [])]
        assert list(node.all("published")) == ports
