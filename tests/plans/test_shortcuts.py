"""What a patch does not work out again must be what working it out again would give."""

import os
import random
from dataclasses import replace

import pytest

from patching import FIXTURES, propose
from rebut.graph import rules
from rebut.lang.parser import parse
from rebut.model.design import Design
from rebut.model.expressions import walk
from rebut.plans import recalling
from rebut.plans.editing.drafts import Draft
from rebut.project.files import Project
from rebut.project.loading import load_files
from rebut.report.findings import Operation
from rebut.report.refusals import Refusal

ROUNDS = int(os.environ.get("REBUT_SHORTCUT_ROUNDS", "1"))
DESIGNS = sorted([*FIXTURES.glob("cases/*.rebut"), *FIXTURES.glob("patches/designs/*.rebut")])
CROWDED = """use auth; store s, t; scope a {
  node N # }
}; node M; scope b
{ node O }; node P

  invariant INV-X-1 { for n in Node; require true; message "{n.name} is {1 + 1}" }; node Q
const K = 1 +
  2; node R"""
TEXTS = [
    "state z",
    "state y # }\n",
    "node Z { x = 1 }",
    "node Y {\n\n  effect call é\n} # {",
    "x = 2 # {",
    "z -> z when a and\n b",
    "store p, q",
]


def with_spans(declarations):
    return declarations, [node.span for node in walk(declarations)]


@pytest.mark.parametrize("seed", range(40 * ROUNDS))
def test_parsing_only_the_lines_that_changed_agrees_with_parsing_it_all(seed):
    pick = random.Random(seed).choice
    text = (pick(DESIGNS).read_text(encoding="utf-8") if seed % 2 else CROWDED).replace(
        "\n", pick(["\n", "\r\n"])
    )
    project = Project(FIXTURES, {"a.rebut": text.encode()})
    draft = Draft.of(Design(parse(text, "a.rebut"), {"a.rebut": text}), project, "a.rebut")
    for _ in range(8):
        target = pick(["a.rebut", *(one.id for one in draft.addresses)])
        try:
            draft = draft.history(
                [Operation(pick(["add", "replace", "remove", "set"]), target, pick(TEXTS))]
            )[-1]
        except Refusal:
            continue
        whole = parse(draft.sheets["a.rebut"].text, "a.rebut")
        assert draft.design(exact=False).declarations == whole
        assert with_spans(draft.design(exact=True).declarations) == with_spans(whole)


def test_a_declaration_that_shares_its_lines_can_be_removed():
    draft = Draft.of(Design(parse(CROWDED, "a.rebut"), {"a.rebut": CROWDED}), Project(FIXTURES), "a.rebut")
    for address in draft.addresses:
        left = draft.history([Operation("remove", address.id)])[-1]
        whole = parse(left.sheets["a.rebut"].text, "a.rebut")
        assert with_spans(left.design(exact=True).declarations) == with_spans(whole)


MAIN = """use auth, work, secrets
partition web { public = true }
partition server
store rows
contract Call
scope shop {
  partition = server
  node Till { provides sell: Call { effect write rows }; source = "till.py" }
  route "POST /sell" -> Till.sell { auth = user }
}
scope vault { partition = server; node Keys { effect secret key } }
invariant INV-OWN-1 { for n in Node; require len(n.effects) < 4; message "{n} does too much" }
"""
JOB = """machine Job {
  ghost var done: 0..2 = 0
  initial state a; state b; final state c
  a -> b; b -> c { done += 1 }
  claim ONCE: always done <= 1
}
node Runner { behaviour = Job; effect timer; effect write rows }
"""
# Each file, with the contents that it takes in turn. None is no file.
FILES = {
    "design/a.rebut": [
        MAIN,
        "# Only the lines move.\n" + MAIN,
        MAIN.replace("auth = user", "role = user"),
        MAIN.replace("< 4", "< 1"),
        MAIN.replace(", secrets", ""),
    ],
    "design/b.rebut": [None, JOB, JOB.replace("+= 1", "+= 2"), 'import "../lib.rebut"\n'],
    "lib.rebut": ["node Lib\n", "node Lib { effect read nowhere }\n", "\nnode Lib { effect read nowhere }\n"],
    "till.py": ["x = 1\n", None],
}
PATCHES = [
    [],
    [("add", "shop", "node Push { effect emit sold }"), ("add", "shop", 'route "GET /push" -> Push')],
    [("add", "design/a.rebut", "store more"), ("set", "vault", "partition = web")],
    [("remove", "store rows")],
    [
        ("replace", "contract Call", "contract Call {\n  secret = true\n}"),
        ("add", "vault", "node X { x = 1 }"),
    ],
    [("set", "POST /sell", "auth = user")],
    [("add", "shop", "store\n")],
    [("remove", "use auth"), ("add", "Keys", "effect read rows")],
]


@pytest.fixture
def answer(tmp_path, tmp_path_factory, monkeypatch):
    """Each call has an empty ledger, which would otherwise count the attempts."""

    def call(ops, **arguments):
        monkeypatch.setenv("REBUT_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        return propose(tmp_path, "design", *ops, **arguments).to_json()

    (tmp_path / "design").mkdir()
    for name, (first, *_) in FILES.items():
        write(tmp_path / name, first)
    return call


def write(file, text):
    if text is None:
        file.unlink(missing_ok=True)
    else:
        file.write_text(text, encoding="utf-8")


def parsed_afresh(draft, exact):
    edited = replace(draft.project, overlay={**draft.project.overlay, **draft.files})
    return load_files(edited, list(draft.sheets))


def plainly(answer, ops, **arguments):
    """With nothing kept from another call, and every file parsed whole."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recalling, "_last", type(recalling._last)())
        patch.setattr(Draft, "design", parsed_afresh)
        patch.setattr(rules, "_shipped", rules.lru_cache(rules._shipped.__wrapped__))
        return answer(ops, **arguments)


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_a_call_that_follows_others_answers_as_a_first_one_would(seed, answer, tmp_path):
    pick = random.Random(seed).choice
    for _ in range(8):
        if name := pick([*FILES, None, None]):
            write(tmp_path / name, pick(FILES[name]))
        ops = pick(PATCHES)
        assert answer(ops) == plainly(answer, ops)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"design/a.rebut": FILES["design/a.rebut"][2]}),
        ({}, {"till.py": None}),
        ({"design/b.rebut": JOB}, {"design/b.rebut": None}),
        ({"design/b.rebut": 'import "../lib.rebut"'}, {"lib.rebut": FILES["lib.rebut"][1]}),
    ],
    ids=["a file of the same size", "tied code", "a file that has gone", "an import"],
)
def test_a_change_on_the_disk_is_seen(before, after, answer, tmp_path):
    reports = []
    for files in (before, after):
        for name, text in files.items():
            write(tmp_path / name, text)
        reports.append(answer(PATCHES[0]))
    assert reports[0] != reports[1] == plainly(answer, PATCHES[0])


def test_an_import_whose_lines_have_moved_is_not_the_same(answer, tmp_path):
    write(tmp_path / "design/b.rebut", 'import "../lib.rebut"')
    for line, text in enumerate(FILES["lib.rebut"][1:], 1):
        write(tmp_path / "lib.rebut", text)
        assert answer([], fixes=["INV-GRAPH-1"])["findings"][0]["location"] == f"lib.rebut:{line}"


@pytest.mark.parametrize("limit", [{"max_states": 1}, {"timeout": 1e-9}], ids=["states", "time"])
def test_what_a_limit_left_open_is_not_kept(limit, answer, tmp_path, monkeypatch):
    monkeypatch.setattr("rebut.graph.terms._BINDINGS_BETWEEN_LOOKS", 0)
    write(tmp_path / "design/b.rebut", JOB if "max_states" in limit else None)
    assert answer([], **limit) != answer([]) == plainly(answer, [])


def test_an_unchanged_base_is_assessed_once(answer):
    answer(PATCHES[1])
    kept = recalling._last.assessment
    answer(PATCHES[2])
    assert kept is recalling._last.assessment is not None
