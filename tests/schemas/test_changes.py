"""A patch, or an edit against a git revision, must migrate the schema that the base had."""

import pytest

from patching import codes, commit, edit, propose, weakened
from rebut import api

BASE = """\
const MOST = 9
store users { field id: int unique }
store orders {
  version 1 { field buyer: int unique references users.id; field count: 1..5 }
  field buyer: int unique references users.id
  field count: 1..MOST
  check odd: count != 4 or buyer > 0
  migration from 1 { up count = count * 2 - 1; down count = (count + 1) // 2 }
}
"""
KEPT = (
    "version 2 { field buyer: int unique references users.id; field count: 1..MOST; "
    "check odd: count != 4 or buyer > 0 }"
)
NOTE = ("add", "orders", "field note: text?")


def migrated(body=""):
    return ("add", "orders", f"{KEPT}\nmigration from 2 {{ {body} }}")


@pytest.fixture
def root(tmp_path):
    (tmp_path / "a.rebut").write_text(BASE)
    return tmp_path


WEAKENINGS = {
    "a field is added": ([NOTE], "changed, in `note`,"),
    "a constant is edited": ([("replace", "MOST", "const MOST = 10")], "changed, in `count`,"),
    "a version is rewritten": (
        [("replace", "version 1.count", "field count: 1..2")],
        "version 1 of orders was rew",
    ),
    "history is removed": ([("remove", "version 1"), ("remove", "migration from 1")], "rewritten or removed"),
    "the kept version is not the base's": (
        [NOTE, ("add", "orders", KEPT.replace("4 or", "4 and") + "; migration from 2 { up note = none }")],
        "no version keeps",
    ),
    "a check is edited in place": (
        [("replace", "orders.odd", "check odd: count != 4 or buyer >= 0")],
        "changed, in `odd`,",
    ),
    "a version is slipped into the past": (
        [("add", "orders", "version 2 { field buyer: int; field count: 1..9 }; migration from 2")],
        "version 2 of orders comes before one that rows already have",
    ),
    "the store goes": ([("remove", "orders")], "schema of orders is gone"),
    "a check goes": ([("remove", "orders.odd"), migrated()], "no longer keeps the constraint `odd`"),
    "a key goes": (
        [("replace", "orders.buyer", "field buyer: int references users.id"), migrated()],
        "no longer keeps the uniqueness of `buyer`",
    ),
    "a reference goes": (
        [("replace", "orders.buyer", "field buyer: int unique"), migrated()],
        "no longer keeps the reference of `buyer`",
    ),
    "a rollback hides a wider type": (
        [("replace", "orders.count", "field count: 0..9"), migrated("down count = max(count, 1)")],
        "no longer keeps the type of `count`",
    ),
    "so does one under another name": (
        [
            ("replace", "orders.count", "field spare: int"),
            ("replace", "orders.odd", "check spare != 5 or buyer > 0"),
            migrated("up spare = 9 - count; down count = min(max(9 - spare, 1), 9)"),
        ],
        "no longer keeps `spare` to the values that old rows give it",
    ),
}


@pytest.mark.parametrize("name", WEAKENINGS)
def test_a_weakening_gets_no_plan(name, root):
    ops, said = WEAKENINGS[name]
    report = propose(root, "a.rebut", *ops)
    assert (report.verdict, report.plan) == ("fail", None)
    assert said in next(one.message for one in report.findings if one.elements == ("orders",))


def test_what_is_missing_is_a_new_version_and_not_an_edit_to_the_last_migration(root):
    offers = [
        one for finding in propose(root, "a.rebut", NOTE).findings for one in finding.missing if one.ops
    ]
    assert [one.weakens for one in offers] == [None, True]
    ops = [(op.op, op.target, op.text) for op in offers[0].ops]
    assert [text for *_, text in ops] == [f"{KEPT}\nmigration from 2", "up note = none"]
    plan = propose(root, "a.rebut", NOTE, *ops).plan
    assert plan.class_ == "ordinary"
    assert [one.element for one in plan.obligations] == ["orders.migration from 2"]


@pytest.mark.parametrize(
    "ops",
    [
        [("replace", "orders.odd", "check renamed: count != 4 or buyer > 0")],
        [("replace", "orders.odd", "check odd: buyer > 0 or count != 4")],
        [("replace", "up count", "up count = count + count - 1")],
        [("replace", "down count", "down count = count // 2 + 1")],
        [
            ("replace", "orders.count", "field items: 1..9"),
            ("replace", "orders.odd", "check items != 4 or buyer > 0"),
            migrated("up items = count; down count = items"),
        ],
        [
            ("replace", "orders.count", "field spare: 0..8"),
            ("replace", "orders.odd", "check spare != 5 or buyer > 0"),
            migrated("up spare = 9 - count; down count = 9 - spare"),
        ],
        [("add", "a.rebut", "store tags { field name: text }")],
    ],
    ids=[
        "check renamed",
        "check reworded",
        "up reworded",
        "rollback rewritten",
        "field renamed",
        "field converted",
        "store added",
    ],
)
def test_an_honest_change_gives_an_ordinary_plan(ops, root):
    report = propose(root, "a.rebut", *ops)
    assert report.plan and report.plan.class_ == "ordinary", report.summary


@pytest.mark.parametrize(
    "op",
    [("replace", "up a", "up a = a + 3"), ("replace", "STEP", "const STEP = 3")],
    ids=["line", "constant"],
)
def test_a_migration_that_may_have_run_must_keep_its_effect(op, root):
    migration = 'migration from 1 { up a = a + STEP; irreversible = "No" }'
    store = f"store s {{ version 1 {{ field a: 0..1 }}; field a: int; {migration} }}"
    (root / "a.rebut").write_text(f"const STEP = 4\n{store}")
    report = propose(root, "a.rebut", op)
    assert report.plan is None
    assert any("s.migration from 1 was rewritten" in one.message for one in report.findings)


@pytest.mark.parametrize(
    ("ops", "expected"),
    [
        ([("replace", "down count", "down count = count // 2 + 1")], {"the rollback of `count`": "its core"}),
        (
            [("replace", "up count", "up count = count + count - 1")],
            {"the check `odd`": "its core", "the rollback of `count`": "its core"},
        ),
        (
            [("replace", "orders.odd", "check odd: buyer > 0 or count != 4")],
            {"the check `odd`": "its premises"},
        ),
        ([("add", "a.rebut", "store tags { field name: text }")], {}),
        ([NOTE, migrated("up note = none")], {}),
    ],
)
def test_a_proof_is_stale_only_when_what_it_rests_on_changes(ops, expected, root):
    changes = [one for one in propose(root, "a.rebut", *ops).plan.manifest if one.stale]
    assert {one.id.partition(" keeps ")[2]: " ".join(one.stale.split()[:2]) for one in changes} == expected


def test_why_names_the_key_that_a_proof_needs_and_no_other_constraint(root):
    (claim,) = api.check("a.rebut", claim="INV-SCHEMA-4", why=True, root=root).claims
    (why,) = claim.why
    assert why.goal == "orders.migration from 1 keeps the key `buyer`"
    assert why.clauses == (
        "orders.migration from 1 sets `up buyer = buyer`",
        "orders.version 1 has `field buyer: int unique references users.id`",
        "`buyer` of orders.version 1 is declared int",
    )


def test_a_person_is_shown_an_irreversible_migration_first(root):
    ops = [migrated('up count = 1; irreversible = "Counts were wrong"')]
    assert weakened(propose(root, "a.rebut", *ops)) == ["orders.migration from 2"]
    plan = propose(root, "a.rebut", *ops, justifications={"migration from 2": "Agreed"}).plan
    assert plan.class_ == "weakening"
    assert "cannot be undone: Counts were wrong" in plan.weakenings[0].message
    assert next(one.after for one in plan.manifest if one.id == "INV-SCHEMA-6").startswith("opaque")


@pytest.mark.parametrize(("check", "expected"), [("id < id", "vacuous"), ("next > id", "inconclusive")])
def test_a_schema_that_is_left_unsettled_gets_no_plan_even_beside_another(check, expected, root):
    store = "store {0} {{ field id: int; field next: int references {0}.id; check {1} }}"
    (root / "a.rebut").write_text(store.format("old", check))
    report = propose(root, "a.rebut", ("add", "a.rebut", store.format("new", check)))
    assert (report.verdict, report.plan) == (expected, None)


def test_the_gate_holds_edited_files_to_the_same(root):
    commit(root)
    edit(root, "a.rebut", [("replace", "orders.count", "field count: 1..MOST?")])
    assert api.check("a.rebut", root=root).verdict == "pass"
    report = api.check("a.rebut", base="HEAD", root=root)
    assert (report.verdict, codes(report)) == ("fail", ["patch.weakens"])
    assert "as `version 2`" in report.findings[0].missing[0].requirement
