import pytest

from imported import FIXTURES, dependencies, findings, graph, write
from rebut import api


def test_dependencies_are_those_that_compose_derives():
    """The answers are from `docker-compose config`, version 5.5.1."""
    assert dependencies(FIXTURES / "stack", "compose.yaml") == {
        "admin": ["queue"],
        "billing": ["cache", "db"],
        "cache": [],
        "db": [],
        "mailer": ["queue", "web"],
        "proxy": ["web"],
        "queue": [],
        "tunnel": ["billing", "mailer", "proxy"],
        "web": ["cache", "db"],
    }


def test_ports_have_one_spelling():
    services = graph(FIXTURES / "stack", "compose.yaml").by_id
    published = ["127.0.0.1:443:8443/tcp", "22:22/tcp", "5353:53/udp", "9000/tcp"]
    assert list(services["proxy"].all("published")) == published
    assert not services["cache"].all("published")


def test_an_override_resets_and_replaces_services(tmp_path):
    files = {
        "compose.yml": "services: {a: {depends_on: [b]}, b: {}, c: {links: [a]}}",
        "compose.override.yml": "services: {a: !override {image: x}, c: !reset null}",
    }
    assert dependencies(write(tmp_path, files), "compose.yml") == {"a": [], "b": []}


def test_a_cycle_and_a_missing_service_are_found_in_the_file(tmp_path):
    write(
        tmp_path, {"a.yaml": "services:\n  a: {links: [b]}\n  b: {depends_on: [a]}\n  c: {depends_on: [d]}"}
    )
    assert findings(tmp_path, "a.yaml") == [
        ("architecture.dependency.cycle", "a.yaml:2"),
        ("graph.reference.unresolved", "a.yaml:4"),
    ]


def test_a_design_speaks_of_imported_services():
    source = 'use architecture; import "compose.yaml" as S; layer edge { holds = S.proxy; forbids = S.db }'
    (finding,) = api.check(source=source, root=FIXTURES / "stack").findings
    assert finding.witness.path == ("S.proxy", "S.web", "S.db")


@pytest.mark.parametrize(
    "text",
    [
        "services:\n  a: {depends_on: ['${DB:-b}']}\n  b: {}",
        "services:\n  a: {links: ['${DB:-b}']}\n  b: {}",
        "services:\n  a: {network_mode: '${MODE}'}",
        "services:\n  a: {extends: {file: ../outside.yaml, service: b}}",
        "include:\n  - oci://registry.example/stack",
        "include:\n  - ../outside.yaml",
    ],
)
def test_what_cannot_be_read_is_opaque(tmp_path, text):
    write(tmp_path, {"root/a.yaml": text, "outside.yaml": "services: {b: {}}"})
    assert findings(tmp_path / "root", "a.yaml") == [("import.opaque", "a.yaml:2")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("services: [a]", "must be a mapping"),
        ("services: {a: text}", "must be a mapping"),
        ("services: {a: {extends: a}}", "extends itself"),
        ("services: {a: {extends: b}}", "no service `b`"),
        ("services: {a: {depends_on: [[b]]}}", "must be text"),
        ("include: [a.yaml]", "back to its own file"),
    ],
)
def test_what_compose_refuses_is_refused(tmp_path, text, words):
    report = api.check("a.yaml", root=write(tmp_path, {"a.yaml": text}))
    assert report.verdict == "refused" and words in report.summary
