import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rebut.report.findings import Finding, Missing
from rebut.report.refusals import Refusal
from rebut.report.reports import ClaimResult, Report
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Trace, TraceStep
from rebut_mcp.paging import MOST_REPLY_BYTES, REPORTS_KEPT, Pager
from serving import validator


def failure(*findings, **fields):
    return Report(verdict=Verdict.FAIL, summary="It fails.", findings=findings, **fields).to_json()


def finding(message="Wrong.", **details):
    return Finding.of("lang.type", message, **details)


def pages_of(report):
    pager = Pager()
    pages = [pager.first_page(report)]
    while cursor := pages[-1].get("page", {}).get("next"):
        pages.append(pager.page_at(cursor))
    return pages


def merge(whole, part, partial, pointer=""):
    """Puts a page in its place, going only by what the page says of itself."""
    start = int(partial[pointer][1:].split(":")[0]) if partial.get(pointer, "").startswith("[") else 0
    if isinstance(part, str):
        return (whole or "")[:start] + part
    if isinstance(part, dict):
        whole = whole or {}
        return whole | {key: merge(whole.get(key), part[key], partial, f"{pointer}/{key}") for key in part}
    if isinstance(part, list):
        whole = (whole or []) + [None] * (start + len(part) - len(whole or []))
        for index, item in enumerate(part, start):
            whole[index] = merge(whole[index], item, partial, f"{pointer}/{index}")
        return whole
    return part


def assert_paged_faithfully(report):
    pages, whole = pages_of(report), None
    for page in pages:
        assert len(json.dumps(page)) <= MOST_REPLY_BYTES
        assert page["verdict"] == report["verdict"]
        content = {key: value for key, value in page.items() if key != "page"}
        whole = merge(whole, content, page.get("page", {}).get("partial", {}))
    assert whole == report
    return pages


def test_a_short_report_is_left_alone():
    assert pages_of(failure(finding())) == [failure(finding())]


def test_findings_come_first_and_in_order_with_totals():
    claims = tuple(ClaimResult(id=f"C{n}", verdict=Verdict.PASS) for n in range(300))
    report = failure(*(finding(f"Mistake {n}.") for n in range(300)), claims=claims)
    first, *_ = assert_paged_faithfully(report)
    shown = len(first["findings"])
    assert first["findings"] == report["findings"][:shown]
    assert first["page"]["totals"] == {"claims": 300, "findings": 300}
    assert first["page"]["partial"] == {"/findings": f"[0:{shown}] of 300"}


def test_a_long_witness_is_marked_and_does_not_hold_up_what_is_missing():
    steps = tuple(TraceStep(step="tick", changed={"n": n}) for n in range(1000))
    pages = assert_paged_faithfully(
        failure(finding(witness=Trace(steps=steps), missing=(Missing("A guard."),)))
    )
    assert pages[0]["findings"][0]["missing"] == [{"requirement": "A guard."}]
    for page in pages:
        validator(Report).validate(page)
        assert page["findings"][0]["code"] == "lang.type"
        assert page["page"]["partial"]["/findings/0/witness/steps"].endswith("] of 1000")


@pytest.mark.parametrize(
    "report",
    [
        failure(finding("\N{FIRE}" * 5000)),
        failure(finding(elements=tuple(map(str, range(5000))))),
        failure(
            finding(witness=Trace(steps=(TraceStep(step="s", changed={f"v{n}": n for n in range(3000)}),)))
        ),
        failure() | {"summary": "long " * 5000},
    ],
    ids=["message", "elements", "wide step", "summary"],
)
def test_any_one_large_value_is_cut(report):
    for page in assert_paged_faithfully(report):
        validator(Report).validate(page)


def test_a_name_that_is_longer_than_a_page_is_kept_whole():
    name = "v" * 9000
    pages = pages_of(failure(finding(witness=Trace(steps=(TraceStep(step="s", changed={name: 1}),)))))
    assert pages[-1]["findings"][0]["witness"]["steps"][0]["changed"] == {name: 1}


TEXTS = st.builds(str.__mul__, st.text(max_size=3), st.sampled_from([1, 50, 900]))
TREES = st.recursive(
    st.integers() | st.booleans() | TEXTS,
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from("abcdef"), inner),
    max_leaves=30,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(TREES, TREES)
def test_the_pages_of_any_report_add_up_to_it(findings, other):
    assert_paged_faithfully({"verdict": "fail", "findings": findings, "other": other})


def test_only_the_latest_reports_are_kept():
    pager = Pager()
    reports = [failure(finding(str(n) * 9000)) for n in range(REPORTS_KEPT + 1)]
    cursors = [pager.first_page(report)["page"]["next"] for report in reports]
    assert [pager.holds(cursor) for cursor in cursors] == [False] + [True] * REPORTS_KEPT


@pytest.mark.parametrize("start", ["", "-1", "x", "9999", "9" * 5000])
def test_a_cursor_that_was_never_given_is_refused(start):
    pager = Pager()
    name, _ = pager.first_page(failure(finding("x" * 9000)))["page"]["next"].split("-")
    with pytest.raises(Refusal, match="cursor"):
        pager.page_at(f"{name}-{start}")


def test_only_a_covered_claims_witness_is_abridged_and_only_where_that_is_shorter():
    def report(steps, verdict):
        run = Trace(steps=(TraceStep(step="tick"),) * steps)
        return failure(finding(witness=run), claims=(ClaimResult(id="C", verdict=verdict, witness=run),))

    pager = Pager()
    for whole in (report(1, Verdict.COVERED), report(50, Verdict.FAIL), failure()):
        assert pager.abridged(whole) == whole
    abridged = pager.abridged(whole := report(50, Verdict.COVERED))
    assert pager.page_at(abridged.pop("abridged")["cursor"]).items() > whole.items()
    assert abridged == whole | {"claims": [{"id": "C", "verdict": "covered"}]}
