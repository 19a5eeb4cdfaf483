"""What the report of `conform` promises."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from conforming import BOOKING, CASES, WORK_RUN, conform, lines, step, verdicts
from rebut import api
from rebut.conform import judging

CORPUS = (CASES / "booking.jsonl").read_text()
HAPPY, WRONG, _, UNHEARD, PROSE, EXTERNAL, _ = CORPUS.splitlines(keepends=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("booking.rebut", "booking.jsonl"):
        shutil.copy(CASES / name, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_fields_of_the_report_and_its_records():
    report = conform(BOOKING, "".join(reversed(CORPUS.splitlines(keepends=True)))).to_json()
    assert (report["report_schema_version"], report["closed_world"]) == (1, False)
    assert report["counts"] == {
        "forbidden": 2,
        "unsupported": 1,
        "underspecified": 2,
        "unknown": 1,
        "permitted": 1,
    }
    assert [record["scenario_id"][0] for record in report["records"]] == list("1234567")
    for record in report["records"]:
        assert {"verdict", "reason", "evaluated_claim_ids", "closed_world"} < record.keys()
    assert report["records"][5]["evaluated_claim_ids"] == ["BOOKS", "SMALL"]


def test_reruns_are_byte_identical_whatever_the_hash_seed_or_the_order_of_arguments(project):
    def run(seed, *arguments):
        command = [sys.executable, "-m", "rebut", "conform", *arguments]
        return subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONHASHSEED": seed}).stdout

    first = run("1", "booking.rebut", "--oracle", "booking.jsonl", "--closed-world")
    assert first == run("2", "--closed-world", "--oracle", str(project / "booking.jsonl"), "booking.rebut")
    assert json.loads(first)["counts"]["forbidden"] == 4


def test_the_scope_moves_with_one_byte_of_the_corpus_and_with_the_design_but_not_with_a_comment():
    scope = conform(BOOKING, CORPUS).scope_sha256
    assert conform(f"# a comment\n\n{BOOKING}", CORPUS, name="other").scope_sha256 == scope
    assert conform(BOOKING, CORPUS + " ").scope_sha256 != scope
    assert conform(BOOKING.replace("<= 2", "<= 3"), CORPUS).scope_sha256 != scope


@pytest.mark.parametrize("empty", ["", "\n\n", "\ufeff", "case,action\n", "<log/>", "[]"])
def test_an_empty_corpus_exits_0_with_a_warning(empty):
    report = conform(BOOKING, empty)
    assert (report.exit_code, report.to_json()["records"], sum(report.counts.values())) == (0, [], 0)
    assert [finding.code for finding in report.findings] == ["conform.nothing_permitted"]


@pytest.mark.parametrize(
    ("corpus", "options", "code"),
    [
        (HAPPY + UNHEARD + PROSE, {}, 0),
        (HAPPY + UNHEARD, {"closed_world": True}, 1),
        (WRONG, {}, 1),
        (EXTERNAL, {}, 1),
        (HAPPY + PROSE, {"min_permitted": "50%"}, 0),
        (HAPPY + PROSE, {"min_permitted": "50.1%"}, 1),
        (HAPPY + PROSE, {"min_permitted": 0.9}, 1),
        ("", {"min_permitted": "1%"}, 1),
        (HAPPY, {"min_permitted": "90"}, 2),
        ("{", {}, 2),
    ],
)
def test_exit_codes(corpus, options, code):
    assert conform(BOOKING, corpus, **options).exit_code == code


def test_a_design_with_errors_is_refused_with_no_records():
    report = conform(BOOKING.replace("seats > 0", "seat > 0"), CORPUS).to_json()
    assert report["verdict"] == "refused" and not {"records", "counts"} & report.keys()


def test_every_view_gives_the_scope_of_the_evidence_and_nothing_is_written(project, rebut, state_dir):
    before = {file: file.read_bytes() for file in project.rglob("*")}
    for view in ("--json", "--text"):
        assert (
            "not equal behaviour"
            in rebut("conform", "booking.rebut", "--oracle", "booking.jsonl", view).stdout
        )
    assert {file: file.read_bytes() for file in project.rglob("*")} == before
    assert not list(state_dir.iterdir())


def test_an_oracle_outside_the_root_is_refused(project):
    (project / "inner").mkdir()
    (project / "inner" / "link.jsonl").symlink_to(project / "booking.jsonl")
    for oracle in ("../booking.jsonl", "link.jsonl", "absent.jsonl"):
        assert api.conform(source=BOOKING, oracle=oracle, root="inner").findings[0].code == "input.path"


def test_divergences_are_grouped_by_cause_with_the_shortest_example():
    wrong = [{"id": f"w{n}", "trace": [*["add"] * (n < 40), "confirm"]} for n in range(50)]
    for scenario in wrong:
        scenario["trace"] = [step(name, state="held") for name in scenario["trace"]]
    report = conform(BOOKING, HAPPY + UNHEARD + lines(*wrong))
    result, name = report.findings
    assert result.message.startswith("50 forbidden traces, such as `w40` (log:43).")
    assert [one.step for one in result.witness.steps] == ["confirm"]
    assert (name.code, name.severity) == ("conform.unknown_name", "warning")


def test_a_transition_is_exercised_only_if_a_trace_needed_it():
    def unexercised(*actions):
        report = conform(WORK_RUN, lines({"id": "s", "trace": list(map(step, actions))}))
        return [element.removeprefix("WorkRun.") for element in report.unexercised]

    assert unexercised("enqueue") == ["ack", "charge", "dequeue", "queued->dead", "redeliver"]
    assert unexercised("enqueue", "ack") == ["queued->dead", "redeliver"]


def test_agreement_is_property_tested_and_anything_less_is_not(project):
    def levels(report):
        return {one.id: one.level for one in report.manifest.claims}

    assert levels(conform(BOOKING, HAPPY)) == {"Booking": "property-tested", "SMALL": "property-tested"}
    for corpus in ("", PROSE, HAPPY + WRONG):
        assert set(levels(conform(BOOKING, corpus)).values()) == {"unverified"}
    (project / "happy.jsonl").write_text(HAPPY)
    in_snapshot = levels(api.graph_snapshot("booking.rebut", oracle="happy.jsonl"))
    assert (in_snapshot["Booking"], in_snapshot["SMALL"]) == (
        "property-tested",
        "unverified",
    )  # a search refutes it
    assert "Booking" not in levels(api.graph_snapshot("booking.rebut"))


def test_forgetting_what_was_remembered_changes_no_verdict(monkeypatch):
    remembered = conform(BOOKING, CORPUS)
    monkeypatch.setattr(judging, "MOST_REMEMBERED", 1)
    assert verdicts(conform(BOOKING, CORPUS)) == verdicts(remembered)


def test_progress_counts_bytes():
    told = []
    conform(BOOKING, CORPUS, progress=lambda *pair: told.append(pair))
    assert told[-1] == (len(CORPUS), len(CORPUS))
