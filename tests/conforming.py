"""Short ways to put traces to `conform`."""

import io
import json
from pathlib import Path

from rebut import api

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
BOOKING = (CASES / "booking.rebut").read_text()
WORK_RUN = (CASES / "work_run.rebut").read_text()


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def conform(design, log, name="log", **options):
    file = io.BytesIO(log if isinstance(log, bytes) else log.encode())
    file.name = name
    return api.conform(oracle=file, source=design, **options)


def step(action=None, at=None, instance=None, args=None, **observations):
    fields = {"at": at, "instance": instance, "args": args, "observations": observations}
    return {"action": action} | {name: value for name, value in fields.items() if value not in (None, {})}


def judge(design, *steps, setup=None, **options):
    """The record of one scenario. A step may be just the name of its action."""
    trace = [step(one) if isinstance(one, str) else one for one in steps]
    report = conform(design, lines({"id": "s", "setup": setup, "trace": trace}), **options)
    assert report.records, report.summary
    return report.records[0]


def verdict(design, *steps, **options):
    return judge(design, *steps, **options).verdict


def verdicts(report):
    assert report.records is not None, report.summary
    return {record.scenario_id: record.verdict for record in report.records}
