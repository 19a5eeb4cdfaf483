"""Other people's logs, held to the answers that came with them."""

import json
import re

import pytest

from conforming import conform, verdicts
from corpus import CORPUS
from rebut import api
from rebut.conform.logs import otlp
from rebut.conform.logs.source import Source

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not at ../shared/corpus")


def answers(folder):
    return json.loads((CORPUS / folder / "expected.json").read_text())


def test_exactly_the_cases_that_fit_a_net_are_permitted():
    pairs = [(log, row, net) for log, row in answers("eventlog").items() for net in row["against"]]
    assert len(pairs) == 4
    for log, row, net in pairs:
        found = verdicts(api.conform(net, log, complete=True, root=CORPUS / "eventlog"))
        misfits = {name for name, verdict in found.items() if verdict != "permitted"}
        assert (len(found), misfits) == (row["cases"], set(row["against"][net]["deviations_by_case"]))


def test_every_case_of_a_log_with_no_model_is_read():
    assert (
        len(conform("machine M { }", (CORPUS / "eventlog" / "roadtraffic100traces.xes").read_bytes()).records)
        == 100
    )


def test_every_itf_trace_is_read_and_none_fits_a_design_without_its_variables():
    for name in answers("itf"):
        assert list(verdicts(conform("machine M { }", (CORPUS / "itf" / name).read_bytes())).values()) == [
            "underspecified"
        ]


def test_every_span_and_trace_is_read():
    for name, row in answers("otlp").items():
        with (CORPUS / "otlp" / name).open("rb") as file:
            assert len(list(otlp.rows(Source(file, name)))) == row["spans"]
        assert len(conform("node A", (CORPUS / "otlp" / name).read_bytes()).records) == row["traces"]


def test_every_call_between_services_is_seen():
    row = answers("otlp")["otel-demo-traces.jsonl"]
    nodes = "\n".join(f'node "{service}"' for service in row["services"])
    report = conform(nodes, (CORPUS / "otlp" / "otel-demo-traces.jsonl").read_bytes())
    calls = re.findall(
        r"(\S+) does not declare `call (\S+)`", " ".join(one.message for one in report.findings)
    )
    assert {f"{caller} -> {callee}" for caller, callee in calls} >= row["service_edges"].keys()
