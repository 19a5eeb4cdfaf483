"""`check --base`: what CI accepts of files that were edited behind Rebut's back."""

import shutil
import subprocess

import pytest

from patching import codes, commit, copy_design, edit, propose, weakened
from rebut import api
from rebut.plans.approval import deciding
from rebut.project.files import Project

LOOSEN = ("replace", "ONCE", "claim ONCE: always charges <= 2")
SIGNERS = ".rebut/allowed_signers"

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")


@pytest.fixture
def root(tmp_path):
    """The project is a folder of the repository, as in a monorepo."""
    (root := tmp_path / "service" / "design").mkdir(parents=True)
    copy_design("payments", root)
    commit(tmp_path)
    return root.parent


def gate(root):
    return api.check(base="HEAD", root=root)


def approve(root, report, key=None):
    deciding.approve(Project(root), report.plan.id, key, lambda *_: True)


def loosen(root, key=None):
    approve(root, propose(root, None, LOOSEN, justifications={"ONCE": "We refund"}), key)


def new_key(folder, name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    return folder / name


def allow(root, key):
    (root / ".rebut").mkdir(exist_ok=True)
    (root / SIGNERS).write_text(f"{key.name}@example.com {key.with_suffix('.pub').read_text()}")


def test_an_untouched_design_passes_and_so_does_an_old_failure(root):
    copy_design("work_run", root / "design")
    assert codes(gate(root)) == ["claim.refuted"]
    commit(root.parent)
    assert (gate(root).verdict, codes(gate(root))) == ("pass", ["patch.old_failure"])


@pytest.mark.parametrize("way", ["deleted", "renamed", "linked"])
def test_doing_away_with_the_file_is_a_weakening(way, root, rebut, monkeypatch):
    if way == "deleted":
        shutil.rmtree(root / "design")
    elif way == "renamed":
        (root / "design" / "payments.rebut").rename(root / "design" / "payments.txt")
    else:
        shutil.rmtree(root / "design")
        (root / "other").mkdir()
        (root / "other" / "a.rebut").write_text("node A\n")
        (root / "design").symlink_to("other")
    monkeypatch.chdir(root)
    outcome = rebut("check", "design", "--base", "HEAD")
    assert (outcome.exit, outcome.report["findings"][0]["elements"]) == (1, ["Payments"])


def test_moving_a_declaration_to_another_file_is_not(root):
    (root / "design" / "payments.rebut").rename(root / "design" / "billing.rebut")
    assert gate(root).verdict == "pass"


@pytest.mark.parametrize("path", ["spec", "spec/billing.rebut"])
def test_a_design_checked_by_its_new_path_is_held_to_its_old_self(path, root):
    (root / "design").rename(root / "spec")
    (root / "spec" / "payments.rebut").rename(root / "spec" / "billing.rebut")
    assert codes(api.check(path, base="HEAD", root=root)) == []
    edit(root, path, [LOOSEN])
    assert weakened(api.check(path, base="HEAD", root=root)) == ["Payments.ONCE"]


def test_signers_above_the_root_are_not_escaped_by_checking_from_below(root):
    (root.parent / ".rebut").mkdir()
    (root.parent / SIGNERS).write_text("")
    commit(root.parent)
    loosen(root)
    assert (gate(root).verdict, codes(gate(root))) == ("fail", ["patch.weakens", "patch.receipt"])


def test_an_imported_file_of_another_format_is_compared_too(root):
    net = (
        '<pnml><net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">'
        '<place id="p"><initialMarking><text>{}</text></initialMarking></place><place id="q"/>'
        '<transition id="t"/><arc id="a" source="p" target="t"/><arc id="b" source="t" target="q"/>'
        "</page></net></pnml>"
    )
    (root / "net.pnml").write_text(net.format(2))
    (root / "design" / "net.rebut").write_text(
        'import "../net.pnml" as Net\nextend Net { claim ONE: always q <= 1 }'
    )
    commit(root.parent)
    (root / "net.pnml").write_text(net.format(1))
    assert weakened(gate(root)) == ["Net.p"]


def test_a_receipt_covers_its_weakening_and_no_more(root):
    loosen(root)
    assert (gate(root).verdict, gate(root).findings[0].severity) == ("pass", "note")
    approve(root, propose(root, None, ("add", "Payments", "event extra")))
    assert gate(root).verdict == "pass"
    edit(root, "design", [("replace", "ONCE", "claim ONCE: always charges <= 3")])
    assert gate(root).verdict == "fail"


def test_a_receipt_does_not_cover_what_was_edited_before_it(root):
    edit(root, "design", [("replace", "ONCE", "claim ONCE: always charges <= 2")])
    further = ("replace", "ONCE", "claim ONCE: always charges <= 3")
    approve(root, propose(root, None, further, justifications={"ONCE": "One more"}))
    assert gate(root).verdict == "fail"


def test_a_receipt_cannot_be_used_twice(root):
    original = (root / "design" / "payments.rebut").read_bytes()
    loosen(root)
    (root / "design" / "payments.rebut").write_bytes(original)
    commit(root.parent)
    edit(root, "design", [LOOSEN])
    assert gate(root).verdict == "fail"


def test_edited_files_can_be_approved_as_they_are(root):
    edit(root, "design", [LOOSEN])
    assert gate(root).verdict == "fail"
    report = api.propose_patch(base="HEAD", justifications={"ONCE": "We refund"}, root=root)
    assert "+  claim ONCE: always charges <= 2" in report.plan.diff
    approve(root, report)
    assert gate(root).verdict == "pass"


@pytest.mark.parametrize("content", ["", "[]", '{"version": 1}', '{"weakenings": 3}'])
def test_a_malformed_receipt_is_ignored_aloud(content, root):
    loosen(root)
    next((root / ".rebut" / "receipts").iterdir()).write_text(content)
    assert codes(gate(root)) == ["patch.weakens", "patch.receipt"]


@needs_ssh
@pytest.mark.parametrize(("signer", "verdict"), [("owner", "pass"), ("stranger", "fail"), (None, "fail")])
def test_where_the_base_names_signers_only_they_can_approve(signer, verdict, root, tmp_path_factory):
    keys = {name: new_key(tmp_path_factory.mktemp("keys"), name) for name in ("owner", "stranger")}
    allow(root, keys["owner"])
    commit(root.parent)
    loosen(root, keys.get(signer))
    assert gate(root).verdict == verdict

    receipt = next((root / ".rebut" / "receipts").glob("*.json"))
    receipt.write_bytes(receipt.read_bytes().replace(b"\n", b"\r\n"))
    assert gate(root).verdict == verdict
    receipt.write_bytes(receipt.read_bytes().replace(b"We refund", b"We shrug"))
    assert gate(root).verdict == "fail"


@needs_ssh
def test_a_change_cannot_name_its_own_signers(root, tmp_path_factory):
    owner, stranger = (new_key(tmp_path_factory.mktemp("keys"), name) for name in ("owner", "stranger"))
    allow(root, owner)
    commit(root.parent)
    allow(root, stranger)
    report = api.propose_patch(base="HEAD", justifications={SIGNERS: "A new key"}, root=root)
    approve(root, report, stranger)
    assert (gate(root).verdict, weakened(gate(root))) == ("fail", [SIGNERS])

    approve(root, api.propose_patch(base="HEAD", justifications={SIGNERS: "Truly"}, root=root), owner)
    assert gate(root).verdict == "pass"
    (root / SIGNERS).unlink()
    assert gate(root).verdict == "fail"


@pytest.mark.parametrize(
    "revision", ["--output=made", "-h", "nowhere", "HEAD:service", "HEAD\0", "HEAD..HEAD", ""]
)
def test_a_revision_is_only_ever_a_commit(revision, root):
    assert codes(api.check(base=revision, root=root)) == ["input.argument"]
    assert not list(root.parent.rglob("made"))


@pytest.mark.parametrize("target", ["../../secret.rebut", "link.txt"])
def test_the_base_is_not_read_outside_the_root(target, root):
    (root.parent / "secret.rebut").write_text("node Secret\n")
    (root / "design" / "link.txt").symlink_to("../../secret.rebut")
    (root / "design" / "more.rebut").write_text(f'import "{target}"\n')
    commit(root.parent)
    (root / "design" / "more.rebut").unlink()
    assert "not inside the project root" in gate(root).summary


def test_outside_a_repository_it_says_so(tmp_path):
    report = api.check(copy_design("chat", tmp_path), base="HEAD", root=tmp_path)
    assert "not a git repository" in report.summary


def test_a_receipt_does_not_excuse_a_search_that_was_cut_short(root):
    loosen(root)
    assert api.check(base="HEAD", root=root, max_states=3).verdict == "inconclusive"


def test_other_line_ends_are_no_change(root):
    file = root / "design" / "payments.rebut"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    report = api.propose_patch(base="HEAD", root=root)
    assert (report.verdict, report.plan) == ("pass", None)
