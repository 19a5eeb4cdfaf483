import re
import tomllib
from pathlib import Path

import grimp
import pytest

from graphs import findings, paths, verdict
from rebut import api
from rebut.graph.modules import shipped_invariants

CHECKOUT = Path(__file__).parents[2]


def test_every_shipped_rule_catches_its_failing_examples_and_accepts_its_passing_ones(tmp_path):
    report = api.check_modules(root=tmp_path)
    assert (report.verdict, report.findings) == ("pass", ())
    assert [claim.id for claim in report.claims] == list(shipped_invariants())


RELEASED_CODES = {
    "INV-ARCH-1": "architecture.dependency.cycle",
    "INV-ARCH-2": "architecture.layer.order",
    "INV-ARCH-3": "architecture.dependency.rule",
    "INV-ARCH-4": "architecture.scope.internal",
    "INV-ARCH-5": "architecture.element.unused",
    "INV-AUTH-1": "auth.route.public_mutation",
    "INV-AUTH-2": "auth.role.missing",
    "INV-AUTH-3": "auth.path.unauthenticated",
    "INV-AUTH-4": "auth.delegation.widens",
    "INV-CAP-1": "capability.effect.ungranted",
    "INV-CAP-2": "capability.grant.unused",
    "INV-CONTRACT-1": "contract.assumption.unmet",
    "INV-CONTRACT-2": "contract.refinement.broken",
    "INV-DATA-1": "data.write.not_owner",
    "INV-DATA-2": "data.tenant.crossed",
    "INV-DATA-3": "data.write.concurrent",
    "INV-DATA-4": "data.owner.unfiltered",
    "INV-DATA-5": "data.column.unknown",
    "INV-DATA-6": "data.owner.changed",
    "INV-DEPLOY-1": "deploy.call.unbound",
    "INV-DEPLOY-2": "deploy.environment.differs",
    "INV-GRAPH-1": "graph.reference.unresolved",
    "INV-GRAPH-2": "graph.containment.cycle",
    "INV-GRAPH-3": "graph.id.duplicate",
    "INV-PORT-1": "port.contract.mismatch",
    "INV-PORT-2": "port.edge.direction",
    "INV-PORT-3": "port.consumer.ambiguous",
    "INV-PORT-4": "port.consumer.unwired",
    "INV-SCHEMA-1": "schema.migration.missing",
    "INV-SCHEMA-2": "schema.field.uncovered",
    "INV-SCHEMA-3": "schema.row.invalid",
    "INV-SCHEMA-4": "schema.key.duplicate",
    "INV-SCHEMA-5": "schema.reference.dangling",
    "INV-SCHEMA-6": "schema.rollback.lossy",
    "INV-SCHEMA-7": "schema.migration.irreversible",
    "INV-SCHEMA-8": "schema.field.never_none",
    "INV-SEC-1": "secrets.partition.public",
    "INV-SVC-3": "service.request.idempotency",
    "INV-WORK-1": "work.replay.unsafe",
}


@pytest.mark.parametrize(("name", "code"), RELEASED_CODES.items())
def test_a_rule_keeps_its_code_and_is_in_the_manual(name, code):
    assert shipped_invariants()[name][1].code == code
    assert f"| {name} | `{code}` |" in (CHECKOUT / "docs" / "modules.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("examples", "expected", "said"),
    [
        ("example fails { node A }; example passes { node A { pci = true } }", "pass", None),
        ("example fails { node A { pci = true } }", "fail", "accepts an example that should fail"),
        ("example passes { node A }", "fail", "rejects A"),
        ("example passes { store s }", "fail", "selects nothing"),
        ("example fails { node A { effect read s } }", "fail", "No store is named `s`"),
        ("example fails { node A }", "inconclusive", "no example that passes"),
        ("example fails { node A { pcl = true } }", "refused", "no attribute `pcl`"),
    ],
)
def test_an_own_rule_is_held_to_its_examples(examples, expected, said):
    text = f"attribute Node.pci: bool\ninvariant PCI {{ for n in Node; require n.pci; {examples} }}"
    report = api.check_modules(source=text)
    assert report.verdict == expected
    assert said in report.findings[0].message if said else not report.findings


TWO_PORTS = """use auth; contract C; store s
node A { provides get: C { effect read s }; provides put: C { effect write s } }
"""


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ('route "GET /" -> A.get', "pass"),
        ('route "GET /" -> A', "fail"),
        ('node B { effect write s; route "GET /" }', "fail"),
        ('node B { effect write s; route "GET /" { effect read s } }', "pass"),
        ('route "GET /" -> A.put { reason = "  " }', "fail"),
        ('route "GET /" -> A.put { auth = service }', "pass"),
        ('route "GET /" -> B.get; node B { provides get: C; effect emit seen }', "fail"),
        ('route "GET /" -> B; node B { consumes c: C }; edge A.get -> B.c', "pass"),
        ('route "GET /" -> B; node B { consumes c: C }; edge A.put -> B.c', "fail"),
        ('route "GET /" -> A.get; node B { consumes c: C; effect write s }; edge A.get -> B.c', "pass"),
        ('route "GET /" { effect write s }', "fail"),
    ],
)
def test_calls_flow_port_by_port(more, expected):
    assert verdict(TWO_PORTS + more, "INV-AUTH-1") == expected


def test_a_witness_is_the_shortest_offending_path():
    text = (
        TWO_PORTS
        + """route "GET /" -> B
    node B { consumes far: C; consumes near: C }; node Via { provides p: C; consumes q: C }
    edge Via.p -> B.far; edge A.put -> Via.q; edge A.put -> B.near"""
    )
    assert paths(text, "INV-AUTH-1") == [["GET /", "B", "A.put", "A.put.write s"]]


def test_a_role_is_needed_past_a_topic():
    text = """use auth; node A { effect emit t }; node B { on t; effect call bank { role = admin } }
    route "POST /" -> A { auth = user; role = staff }"""
    assert paths(text, "INV-AUTH-2") == [["POST /", "A", "A.emit t", "B.on t", "B", "B.call bank"]]


@pytest.mark.parametrize(
    ("text", "blamed"),
    [
        ("node A { effect timer; effect emit t }; node B { on t; effect call x }", ["B.call x"]),
        ("node A { effect timer; effect emit outside }", ["A.emit outside"]),
        ("node A { effect call x { durability = at_least_once } }", ["A.call x"]),
        ("node A { on t { durability = at_least_once }; effect spawn }", ["A.spawn"]),
        ("node A { effect emit t { durability = at_least_once }; effect call x }", []),
        ("node A { provides a: C { effect timer }; provides b: C { effect call x } }", []),
        ("node A { effect timer; provides b: C { effect call x } }", ["A.b.call x"]),
    ],
)
def test_what_may_run_twice(text, blamed):
    assert [f.elements[-1] for f in findings(f"use work; contract C; {text}", "INV-WORK-1")] == blamed


@pytest.mark.parametrize(
    ("relay", "contract", "expected"),
    [("", "", "fail"), ("effect call bank", "", "pass"), ("", "{ declassified = true }", "pass")],
)
def test_a_secret_flows_through_a_node_that_only_relays_it(relay, contract, expected):
    text = f"""use secrets; partition web {{ public = true }}; contract Key; contract Answer {contract}
    node Vault {{ provides key: Key {{ effect secret stripe }} }}
    node Api {{ consumes key: Key; provides answer: Answer; {relay} }}
    node Page {{ partition = web; consumes answer: Answer }}
    edge Vault.key -> Api.key; edge Api.answer -> Page.answer"""
    assert verdict(text, "INV-SEC-1") == expected


def test_a_tangle_is_one_finding_with_a_shortest_cycle():
    text = "use architecture; node A { depends = {B, C} }; node B { depends = C }; node C { depends = A }"
    assert paths(text, "INV-ARCH-1") == [["A", "C", "A"]]


@pytest.mark.parametrize(
    "planted", [None, ("rebut.model.design", "rebut.lang.parser"), ("rebut.graph.rules", "rebut.behaviour")]
)
def test_layer_order_agrees_with_import_linter_on_this_project(planted):
    imports = grimp.build_graph("rebut", "rebut_mcp", cache_dir=None)
    if planted:
        imports.add_import(importer=planted[0], imported=planted[1])
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
    rows = project["tool"]["importlinter"]["contracts"][0]["layers"]
    ranks = [{name.strip(" ()") for name in row.split("|")} & imports.modules for row in rows]

    def set_of(modules):
        return "{" + ", ".join(f'"{module}"' for module in sorted(modules)) + "}"

    lines = ["use architecture"]
    for module in imports.modules:
        depends = set_of(imports.find_modules_directly_imported_by(module))
        lines.append(f'node "{module}" {{ depends = {depends} }}')
    for rank, packages in enumerate(ranks):
        for name in packages:
            held = set_of({name, *imports.find_descendants(name)})
            lines.append(f'layer "{name} layer" {{ rank = {-rank}; holds = {held} }}')

    illegal = imports.find_illegal_dependencies_for_layers([rank for rank in ranks if rank])
    found = findings("\n".join(lines), "INV-ARCH-2")
    assert {tuple(one.removesuffix(" layer") for one in f.elements[:2]) for f in found} == {
        (dependency.importer, dependency.imported) for dependency in illegal
    }
    assert not planted or planted in [finding.witness.path for finding in found]


@pytest.mark.parametrize("page", ["graph", "modules", "manifest"])
def test_the_designs_in_the_manual_pass(page):
    text = (CHECKOUT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    (design,) = re.findall(r"```rebut\n(.*?)```", text, re.DOTALL)
    assert api.check(source=design).verdict == api.check_modules(source=design).verdict == "pass"


@pytest.mark.parametrize(
    ("claim", "expected", "said"),
    [
        ("INV-AUTH-1", "fail", "INV-AUTH-1"),
        ("INV-GRAPH-3", "pass", "1 of 1"),
        ("INV-AUTH-4", "inconclusive", "applies to nothing"),
        ("INV-SEC-1", "refused", "does not use the module"),
    ],
)
def test_one_invariant_can_be_checked_alone(claim, expected, said):
    report = api.check(source=TWO_PORTS + 'route "GET /" -> A', claim=claim)
    assert report.verdict == expected
    assert said in report.summary
