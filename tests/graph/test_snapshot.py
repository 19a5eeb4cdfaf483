import os
import subprocess
import sys
from pathlib import Path

import pytest

from rebut import api

CHAT = Path(__file__).parents[2] / "fixtures" / "graph_chat"


def snapshot(focus=None):
    return api.graph_snapshot("buggy.rebut", focus=focus, root=CHAT)


def test_a_focus_shows_an_element_and_its_neighbours():
    assert [" ".join(line.split()[:2]) for line in snapshot("Upload").graph] == [
        *["contract FileAccess", "contract RoomMembership", "node rooms.Memberships", "node messaging.Files"],
        *["node api.Upload", "edge Memberships.inRoom", "edge Files.upload", 'route "POST'],
    ]


def test_a_focus_never_hides_the_verdict():
    whole, narrow = snapshot(), snapshot("Upload")
    assert (narrow.verdict, narrow.summary, narrow.findings) == ("fail", whole.summary, ())


def test_a_focus_may_be_a_machine():
    assert any(line.startswith("node jobs.Push ") for line in snapshot("PushDelivery").graph)


@pytest.mark.parametrize(
    ("focus", "said"), [("Moderaton", "Did you mean `Moderation`?"), ("list", "could be")]
)
def test_a_focus_names_one_element(focus, said):
    (finding,) = snapshot(focus).findings
    assert finding.code == "input.argument"
    assert said in f"{finding.message} {finding.fix}"


def test_each_planted_defect_is_one_finding():
    planted = [
        line.split("# ")[-1] for line in (CHAT / "buggy.rebut").read_text().splitlines() if "# INV" in line
    ]
    assert len(planted) == 12
    assert [f.invariant for f in snapshot().findings if f.severity == "error"] == sorted(planted)


def test_the_output_does_not_depend_on_hash_order():
    command = [sys.executable, "-m", "rebut", "snapshot", "buggy.rebut", "--json"]
    first, second = (
        subprocess.run(
            command, cwd=CHAT, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True
        ).stdout
        for seed in "12"
    )
    assert b"INV-AUTH-3" in first
    assert first == second
