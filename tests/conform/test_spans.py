"""Spans against the application graph."""

import pytest

from conforming import conform, lines

GRAPH = """
use data
contract Stock
store orders { owner = Checkout }
store items { owner = Inventory }
node Inventory { provides stock: Stock; effect read items; effect write items; on placed }
node Checkout { consumes stock: Stock; effect write orders; effect emit placed; effect call stripe }
node Legacy { opaque "sdk" }
edge Inventory.stock -> Checkout.stock
route "POST /orders/{id}" -> Checkout { auth = user }
mapping { rename "api.stripe.com" = stripe; ignore collector }
"""
SERVER, CLIENT, PRODUCER, CONSUMER = 2, 3, 4, 5


def span(service, kind, number=1, parent="", **attributes):
    def listed(values):
        return [{"key": key.replace("_", "."), "value": {"stringValue": one}} for key, one in values.items()]

    own = {"traceId": "AB", "spanId": str(number), "parentSpanId": str(parent), "name": "s", "kind": kind}
    scopes = [{"spans": [own | {"attributes": listed(attributes)}]}]
    return {
        "resourceSpans": [
            {"resource": {"attributes": listed({"service_name": service})}, "scopeSpans": scopes}
        ]
    }


def query(service, text, table):
    return span(service, CLIENT, db_system="postgresql", db_statement=text, db_sql_table=table)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([span("inventory", SERVER, 2, parent=1), span("checkout", CLIENT)], "permitted"),
        ([span("checkout", SERVER, 2, parent=1), span("inventory", CLIENT)], "underspecified"),
        ([span("checkout", CLIENT, peer_service="inventory")], "permitted"),
        ([span("checkout", CLIENT, server_address="api.stripe.com")], "permitted"),
        ([span("checkout", CLIENT, server_address="example.org")], "underspecified"),
        ([span("checkout", CLIENT, server_address="collector")], "permitted"),
        ([span("checkout", CLIENT)], "unknown"),
        ([span("legacy", CLIENT, server_address="example.org")], "unknown"),
        ([span("stranger", SERVER)], "underspecified"),
        ([query("checkout", "INSERT INTO orders", "orders")], "permitted"),
        ([query("checkout", "SELECT 1", "orders")], "underspecified"),
        ([query("checkout", "CALL tidy()", "orders")], "unknown"),
        ([query("checkout", "UPDATE items", "items")], "forbidden"),
        ([span("checkout", SERVER, http_method="POST", http_route="/orders/:order")], "permitted"),
        ([span("checkout", SERVER, http_method="GET", http_route="/admin")], "underspecified"),
        ([span("checkout", PRODUCER, messaging_destination_name="refunded")], "underspecified"),
        (
            [
                span("checkout", PRODUCER, messaging_destination_name="placed"),
                span("inventory", CONSUMER, 2, parent=1, messaging_destination_name="placed"),
            ],
            "permitted",
        ),
    ],
)
def test_what_spans_show_must_be_declared(spans, expected):
    (record,) = conform(GRAPH, lines(*spans)).records
    assert record.verdict == expected, record.reason
    (closed,) = conform(GRAPH, lines(*spans), closed_world=True).records
    assert closed.verdict == expected.replace("underspecified", "forbidden")


def test_an_effect_that_would_break_an_invariant_names_it():
    report = conform(GRAPH, lines(query("checkout", "UPDATE items", "items")))
    assert report.findings[0].invariant == report.records[0].evaluated_claim_ids[0] == "INV-DATA-1"


def test_what_no_span_showed_is_listed():
    unexercised = conform(GRAPH, lines(query("checkout", "DELETE", "orders"))).unexercised
    assert "Checkout.call stripe" in unexercised and "Checkout.write orders" not in unexercised
