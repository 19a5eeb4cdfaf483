"""Each kind of log says the same thing, however it was saved, and a bad one is refused by line."""

import gzip
import json

import pytest

from conforming import BOOKING, conform, lines, step, verdicts
from rebut.conform import corpus

EVENTS = [
    ("a", "add", "2024-03-13T09:00:00", 2),
    ("b", "confirm", "2024-03-13T09:00:01", 1),
    ("a", "confirm", "2024-03-13T13:00:02", 2),
    ("é", "expire", "2024-03-13T13:00:03", 1),
    ("b", "cancel", "2024-03-14T01:00:04", 0),
]
EXPECTED = {"a": "permitted", "b": "forbidden", "é": "underspecified"}
HEADER = ("Case ID", "Activity", "Timestamp", "seats")


def table(events=EVENTS, between=",", end="\n", cell="{}"):
    return "".join(between.join(map(cell.format, row)) + end for row in [HEADER, *events])


def flat(events=EVENTS):
    return [dict(zip(("case_id", "event", "ts", "seats"), row, strict=True), host="h") for row in events]


def xes():
    def event(action, time, seats, stage):
        pairs = {
            "concept:name": action,
            "time:timestamp": time,
            "seats": seats,
            "lifecycle:transition": stage,
        }
        return "<event>" + "".join(f'<string key="{k}" value="{v}"/>' for k, v in pairs.items()) + "</event>"

    traces = (
        f'<trace><string key="concept:name" value="{name}"/>'
        + "".join(
            event(*row[1:], stage) for row in EVENTS if row[0] == name for stage in ("start", "COMPLETE")
        )
        + "</trace>\n"
        for name in EXPECTED
    )
    return f'<log xmlns="http://www.xes-standard.org/">\n{"".join(traces)}</log>'


def otlp():
    def batch(number, case, action, _, seats):
        attributes = [{"key": "seats", "value": {"intValue": str(seats)}}]
        span = {"traceId": case, "spanId": str(number), "name": action, "attributes": attributes}
        return {"resourceSpans": [{"scopeSpans": [{"spans": [span | {"startTimeUnixNano": str(number)}]}]}]}

    return lines(*reversed([batch(number, *row) for number, row in enumerate(EVENTS)]))


def dated(pattern):
    return [
        (case, action, pattern.format(time[8:10], time[11:]), n) for case, action, time, n in EVENTS[::-1]
    ]


LOGS = {
    "csv": table(),
    "out of order": table(EVENTS[::-1]),
    "excel": "\ufeff" + table(between=";", end="\r\n", cell='"{}"') + ";;;\r\n",
    "tabs": table(between="\t"),
    "old mac": table(end="\r"),
    "padded": table(cell=" {} ", end=",,\n\n"),
    "title": "sep=;\nBookings, March\n\n" + table(between=";"),
    "decimals": table([(*row[:3], f"{row[3]}.0") for row in EVENTS]),
    "decomposed": table().replace("é", "e\u0301"),
    "day first": table(dated("{}/03/2024 {}")),
    "month first": table(dated("3/{}/24 {}")),
    "dotted": table(dated("{}.03.2024 {}")),
    "json lines": lines(*flat(EVENTS[::-1])),
    "json list": json.dumps(flat(), indent=1),
    "xes": xes(),
    "otlp": otlp(),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", LOGS)
def test_every_kind_of_log_gives_the_same_records(kind, pack):
    report = conform(BOOKING, pack(LOGS[kind].encode()))
    assert verdicts(report) == EXPECTED
    assert report.records == conform(BOOKING, table()).records
    assert [one.step for one in report.findings[0].witness.steps] == ["confirm", "cancel"]


def test_cases_that_do_not_fit_in_one_pass_take_several(monkeypatch):
    monkeypatch.setattr(corpus, "MOST_HELD", 1)
    assert verdicts(conform(BOOKING, LOGS["out of order"])) == EXPECTED


GOOD = lines({"id": "a", "trace": []})


@pytest.mark.parametrize(
    ("log", "line", "cause"),
    [
        (GOOD + '{"id": "b", "trace": [}\n', 2, "not JSON"),
        ('{"id": "b", "trace"\n' + GOOD, 1, "not JSON"),
        (GOOD + "\n" + GOOD, 3, "already taken on line 1"),
        (GOOD + "[]\n", 2, "JSON object"),
        (lines({"id": "a", "trce": []}), 1, "Did you mean `trace`"),
        (lines({"id": "a", "trace": "confirm"}), 1, "list of steps"),
        (lines({"trace": []}), 1, "needs an `id`"),
        (lines({"id": "a", "trace": [], "setup": "all"}), 1, "`setup`"),
        (GOOD + lines({"id": "b", "trace": [{"action": "add", "observation": {}}]}), 2, "`observations`"),
        (lines({"id": "a", "trace": [{"observations": {"seats": 1}}]}), 1, "needs an `action`"),
        (lines({"id": "a", "trace": [step("add", 2), step("add", 1)]}), 1, "backwards"),
        (lines({"id": "a", "trace": [step("add", "noon")]}), 1, "not a time"),
        (lines({"id": "a", "trace": [step("add", float("nan"))]}), 1, "not a time"),
        (lines(*flat(), {"event": "add"}), 6, "mapping { case"),
        (lines({"case": "a", "action": ""}), 1, "not empty"),
        (table() + "a,add\n", 7, "2 cells"),
        (table() + ",add,,\n", 7, "not empty"),
        (table() + 'a,"add,,\nb,add,,\n', 7, "quotes"),
        ("case,action,action\n", 1, "Two columns"),
        ("who,what\n1,add\n", 1, "mapping"),
        ("case,action,time\n1,add,01/02/2024\n1,add,02/01/2024\n", 2, "day or its month"),
        (table().encode("latin-1"), 5, "UTF-8"),
        (gzip.compress(GOOD.encode(), mtime=0)[:-6], 1, "to its end"),
        (xes().replace('value="b"', 'value="a"'), 3, "already taken"),
        (xes()[:-3], 5, "well-formed"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log/>', 1, "entity"),
        ("<pnml/>", 1, "<log>"),
        (otlp().replace("traceId", "trace", 1), 1, "traceId"),
        ('{"vars": [], "states": [{"x": {"#bigint": "many"}}]}', 1, "encoding"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(log, line, cause):
    report = conform(BOOKING, log)
    assert (report.verdict, report.records) == ("refused", None)
    assert report.findings[0].location == f"log:{line}:1"
    assert cause in report.findings[0].message + report.findings[0].fix


def test_all_bad_lines_are_reported_at_once_up_to_a_limit():
    assert len(conform(BOOKING, GOOD + "x\n" * 3).findings) == 3
    assert len(conform(BOOKING, GOOD + "x\n" * 999).findings) == 20


def test_a_state_of_an_itf_trace_may_follow_from_any_one_step():
    def trace(*seats):
        return {"vars": ["seats"], "states": [{"seats": {"#bigint": str(n)}} for n in seats]}

    report = conform(BOOKING, lines(trace(1, 2, 2), trace(2), trace(1, 2, 1), trace(1, 2, 3)))
    assert list(verdicts(report).values()) == ["permitted", "forbidden", "forbidden", "forbidden"]
    assert verdicts(conform(BOOKING, lines({"vars": ["x"], "states": [{"x": 1}]}))) == {
        "trace 1": "underspecified"
    }


MAILER = """
machine Mailer {
  var sent: set of 0..1 = {}
  var tries: 0..2 = 0
  var epoch: 1..2 = 1
  event send(m: 0..1), bump
  initial state up
  action deliver on send(m) when m not in sent { sent.add(m); tries = min(tries + 1, 2) }
  action next on bump { epoch += 1 }
}
mapping for Mailer {
  case = tenant, ctx.box
  action = "what.kind"
  time = when
  time_format = "%d %b %Y"
  argument m = message
  observe state = phase
  observe tries = retry_count
  rename "mail.sent", "mail.resent" = send
  rename RUNNING = up
  ignore "debug.*"
  shrink m = index(0)
  shrink tries = cap(1)
  shrink epoch = offset(1)
}
"""


def mail(box, day, kind, **fields):
    usual = {"tenant": "t", "ctx": {"box": box}, "what": {"kind": kind}, "when": f"{day} May 2024"}
    return usual | {"phase": "RUNNING"} | fields


def test_a_mapping_names_fields_renames_ignores_and_shrinks():
    log = lines(
        mail(1, 4, "bump", epoch=9001),
        mail(1, 1, "mail.sent", message="f00", retry_count=17, epoch=9000),
        mail(2, 1, "mail.sent", message="abc"),
        mail(1, 2, "debug.ping"),
        mail(1, 3, "mail.sent", message="abc"),
        mail(2, 2, "mail.resent", message="abc"),
    )
    assert verdicts(conform(MAILER, log)) == {"t/1": "permitted", "t/2": "forbidden"}
    assert "`retry_count`, which no event has" in conform(MAILER, log.replace("retry_", "")).summary


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ("mapping { acton = x }", "Did you mean `action`"),
        ("mapping { action = x, y }", "action = field"),
        ("mapping { shrink seats = halve(2) }", "cap(3)"),
        ("mapping { time = a; time = b }", "twice"),
        ("mapping { observe seat = x }", "Did you mean `seats`"),
        ("mapping for Bookin { }", "Did you mean `Booking`"),
        ("mapping { }\nmapping { }", "already"),
    ],
)
def test_a_bad_mapping_is_refused(mapping, cause):
    (finding,) = conform(BOOKING + mapping, table()).findings
    assert cause in finding.message + finding.fix and finding.location.startswith("<source>:1")


def test_fields_that_nothing_was_compared_with_are_listed():
    assert conform(BOOKING, lines(*flat())).unread_fields == ("host",)
    assert conform(BOOKING + "mapping { ignore host }", lines(*flat())).unread_fields == ()
