import json

import pytest
import yaml

from imported import FIXTURES, auth, findings, graph, write
from rebut import api

HEAD = """\
openapi: 3.0.3
security: [{key: []}]
components:
  securitySchemes:
    key: {type: apiKey}
    cert: {type: mutualTLS}
    robot: {$ref: "#/x-robot"}
x-robot: {type: oauth2, flows: {clientCredentials: {}}}
paths:
"""


def described(root, paths, **others):
    return write(root, {"api.yaml": HEAD + paths, **others})


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("{}", "user"),
        ("{security: []}", "public"),
        ("{security: [{}]}", "public"),
        ("{security: [{key: []}, {}]}", "public"),
        ("{security: [{cert: []}, {robot: [a]}]}", "service"),
        ("{security: [{cert: []}, {key: []}]}", "user"),
        ("{security: [{key: []}, {misspelt: []}]}", "public"),
        ("{security: [{key: [], misspelt: []}]}", "user"),
    ],
)
def test_the_weakest_alternative_decides(tmp_path, operation, expected):
    assert auth(described(tmp_path, f"  /a: {{get: {operation}}}"), "api.yaml") == {"GET /a": expected}


def test_a_reference_is_relative_to_its_own_file_and_locates_findings_there(tmp_path):
    parts = {"my parts/a.yaml": "/a~b:\n  $ref: b.json", "my parts/b.json": '{\n"post": {"security": []}}'}
    described(tmp_path, "  /a: {$ref: 'my%20parts/a.yaml#/~1a~0b', get: {}}", **parts)
    assert auth(tmp_path, "api.yaml") == {"GET /a": "user", "POST /a": "public"}
    assert findings(tmp_path, "api.yaml") == [("api.route.public_mutation", "my parts/b.json:2")]


@pytest.mark.parametrize(
    "target", ["https://a.example/x.yaml", "../x.yaml", "link.yaml", "none.yaml", "#/no"]
)
def test_a_reference_that_cannot_be_followed_is_opaque(tmp_path, target):
    root = described(tmp_path / "root", f"  /a: {{$ref: '{target}'}}\n  /b: {{get: {{$ref: '{target}'}}}}")
    (root / "link.yaml").symlink_to(write(tmp_path, {"x.yaml": "get: {}"}) / "x.yaml")
    assert auth(root, "api.yaml") == {"* /a": "public", "GET /b": "public"}
    assert findings(root, "api.yaml") == [("import.opaque", "api.yaml:10"), ("import.opaque", "api.yaml:11")]


def test_no_operation_is_lost(tmp_path):
    described(tmp_path, "  /a: {query: {}, additionalOperations: {COPY: {}}, POST: {}, x-note: 1}\n  x-b: 1")
    assert auth(tmp_path, "api.yaml") == {"QUERY /a": "user", "COPY /a": "user", "* /a": "public"}


@pytest.mark.parametrize(
    ("text", "location", "words"),
    [
        ("swagger: '2.0'", "api.yaml:1:1", "OpenAPI 3"),
        ("title: x", "api.yaml:1:1", "`openapi` for OpenAPI"),
        (HEAD + "  /a: {get: {security: {key: []}}}", "api.yaml:10:14", "list of mappings"),
        (HEAD + "  /a: [get]", "api.yaml:10:3", "must be a mapping"),
        (HEAD + "  /a: {$ref: '#/paths/~1a'}", "api.yaml:10:14", "back to itself"),
        (HEAD + "  /a: {get: {}}\n  /b: {$ref: '#/paths/~1a', get: {}}", "api.yaml:11:14", "both beside"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_would_be_misread_is_refused(tmp_path, text, location, words):
    (finding,) = api.check("api.yaml", root=write(tmp_path, {"api.yaml": text})).findings
    assert (finding.code, finding.location) == ("input.format", location)
    assert words in finding.message + finding.fix


def test_json_and_yaml_give_one_digest(tmp_path):
    text = HEAD + "  /a: {get: {}}"
    write(tmp_path, {"a.yml": text, "a.json": json.dumps(yaml.safe_load(text), indent="\t")})
    assert api.check("a.yml", root=tmp_path).digest == api.check("a.json", root=tmp_path).digest != ""


def test_the_difference_from_declared_routes_is_reported_where_it_lies():
    source = """import "docs/openapi.yaml" as Api
        route "GET /books" { auth = user }
        route "POST /v1/books" { auth = user }
        route "get /books/:id"
        route "DELETE /books/{id}"
        route "GET /loans/" { auth = service }
        route "PUT /loans" { auth = user }"""
    assert findings(FIXTURES / "library", source=source) == [
        ("api.route.auth", "docs/openapi.yaml:11"),
        ("api.route.auth", "docs/openapi.yaml:19"),
        ("api.route.missing", "<source>:7"),
        ("api.route.undeclared", "docs/loans.yaml:3"),
    ]


def test_the_code_is_compared_with_its_description():
    source = 'import "docs/openapi.yaml" as Api; import "src/library" as App'
    drift = [
        one for one in api.check(source=source, root=FIXTURES / "library").findings if "drift" in one.code
    ]
    assert [(one.location, one.witness.path) for one in drift] == [
        ("src/library/api/books.py:25", ("App.DELETE /v1/books/{number}",))
    ]


def test_a_pass_about_imported_routes_is_opaque():
    source = 'use auth; import "docs/openapi.yaml" as Api'
    manifest = api.graph_snapshot(source=source, root=FIXTURES / "library").manifest
    assert {claim.id: claim.level for claim in manifest.claims}["INV-AUTH-1"] == "opaque"


def test_a_server_gives_its_path_to_the_operations_under_it(tmp_path):
    paths = "  /a: {servers: [{url: '//h/p/'}], get: {}, put: {servers: [{url: /q}, {url: 'https://h'}]}}"
    routes = graph(described(tmp_path, paths), "api.yaml").of_sort("Route")
    assert [list(route.all("served_as")) for route in routes] == [["GET /p/a"], ["PUT /q/a"]]
