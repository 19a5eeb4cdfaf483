import pytest

from graphs import compiled, complaints, examined, findings, verdict
from rebut import api
from rebut.lang.parser import parse
from rebut.model.structure_spelling import spell_element

EVERY_FORM = """
contract C; store s
scope chat {
  node A { provides p: C { effect write s { idempotent = true } }; effect clock; effect clock; on posted }
  node B { consumes q: C; opaque "sdk.charge" assumes Sdk }
  route "GET /a.json" -> A.p { auth = user }
  edge A.p -> B.q
  grant A: write s, clock
}
waive INV-WORK-1 for B "Deduplicated"
"""


def test_every_element_has_an_id_and_the_span_of_its_declaration():
    texts = {one.id: EVERY_FORM[one.span.start : one.span.end] for one in compiled(EVERY_FORM).graph.elements}
    assert list(texts) == [
        *["C", "s", "chat", "chat.A", "chat.A.p", "chat.A.p.write s", "chat.A.clock", "chat.A.clock #2"],
        *["chat.A.on posted", "chat.B", "chat.B.q", "chat.B.opaque sdk.charge", "chat.GET /a.json"],
        *["chat.A.p->B.q", "chat.grant A: write s", "chat.grant A: clock", "waive INV-WORK-1 for B"],
    ]
    assert texts["chat.A.p.write s"] == "effect write s { idempotent = true }"
    assert texts["chat.A.p->B.q"] == "edge A.p -> B.q"


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("p", ["chat.A.p"]),
        ("edge A.p -> B.q", ["chat.A.p->B.q"]),
        ('route "GET /a.json"', ["chat.GET /a.json"]),
        ('chat."GET /a.json"', ["chat.GET /a.json"]),
        ("A.p.effect write s", ["chat.A.p.write s"]),
        ("json", []),
        ("hat.A", []),
    ],
)
def test_a_suffix_names_an_element(text, ids):
    assert [one.id for one in compiled(EVERY_FORM).graph.named(text)] == ids


def test_elements_are_spelled_as_text_that_parses_the_same():
    declarations = parse(EVERY_FORM, "a")
    assert parse("\n".join(map(spell_element, declarations)), "b") == declarations


def test_keywords_are_names_too():
    text = """
    partition partition; contract contract; store store { owner = node }
    node node { partition = partition; provides on: contract { effect read store }; on on; effect call cost }
    machine edge { initial state node; state route; node -> route }
    """
    assert verdict(text, "INV-GRAPH-1") == "pass"


@pytest.mark.parametrize("word", ["node", "on", "use", "message", "missing", "set", "code", "system", "type"])
def test_a_keyword_of_one_block_is_a_name_in_another(word):
    text = f"""attribute Store.{word}: bool
    store s {{ tenant = room; {word} = true }}
    machine M {{
      var {word}: bool = false
      initial state a
      a -> a {{
        {word} = true
      }}
      claim SET: cover M.{word}
    }}
    machine N {{ initial state {word}; {word} -> {word} }}"""
    assert len(parse(text, "a")) == 4


def test_every_mistake_is_reported_at_once_with_a_fix():
    text = """use atuh
    store s { tenent = room }
    node A { effect read s { idempotent = yes; durability = exactly_once }; auth = user; node B }
    route "GET /" -> A { auth = usr; auth = user }
    machine M { initial state a; a -> b }"""
    said = complaints(text)
    assert said[:-1] == [
        "1:1 There is no module `atuh`. Did you mean `auth`?",
        "2:15 Store has no attribute `tenent`. Did you mean `tenant`?",
        "3:43 `idempotent` takes bool, not `yes`. Write `true` or `false`.",
        "3:61 `durability` takes {fire_and_forget, at_least_once, effectively_once}, not `exactly_once`. "
        "Choose from at_least_once, effectively_once or fire_and_forget.",
        "3:77 Node has no attribute `auth`. It belongs to Route.",
        "3:90 This node cannot stand directly in this node. Move it into a file or a scope.",
        "4:33 `auth` takes {public, user, service}, not `usr`. Did you mean `user`?",
        "4:38 `auth` is set twice.",
    ]
    assert said[-1].startswith("5:")


def test_what_follows_from_the_graph_cannot_be_set():
    assert "cannot be set" in complaints("node A { evidence = holds }")[0]


def test_the_nearest_declaration_wins_and_a_tie_is_reported():
    text = """scope a { store s; node A { effect read s } }
    scope b { store s }
    node Z { effect read s }"""
    assert compiled(text).graph.by_id["a.A.read s"].values["store"].id == "a.s"
    assert [f.message for f in findings(text, "INV-GRAPH-1")] == ["Z.read s: `s` could be `a.s` or `b.s`."]


def test_a_name_that_means_nothing_leaves_other_rules_undecided():
    text = 'use auth; store s; node Writer { effect write s }; route "POST /" -> Writter'
    assert "Did you mean `Writer`?" in findings(text, "INV-GRAPH-1")[0].message
    assert verdict(text, "INV-AUTH-1") == "inconclusive"
    waived = text + '\nwaive INV-GRAPH-1 for "POST /" "Later"'
    assert examined(waived).report.verdict == "inconclusive"


@pytest.mark.parametrize(
    "text",
    [
        "node A { behaviour = Nothing }",
        "node A { partition = nowhere }",
        'contract C; node A { consumes c: C }; route "GET /" -> A.c',
        "node A; node B; edge A -> B",
        "grant Nobody: clock",
    ],
)
def test_every_kind_of_reference_is_checked(text):
    assert verdict(text, "INV-GRAPH-1") == "fail"


def test_a_scope_may_go_on_in_another_block():
    assert verdict("scope a { node A }; scope a { node B }", "INV-GRAPH-3") == "pass"
    assert verdict("scope a { node A }; scope a { node A }", "INV-GRAPH-3") == "fail"


@pytest.mark.parametrize("text", ["", "use auth", "# nothing\n"])
def test_an_empty_graph_is_not_a_pass(text):
    report = examined(text).report
    assert (report.verdict, report.claims) == ("inconclusive", ())


def test_an_alias_is_a_scope_that_lies_in_the_imported_file(tmp_path):
    (tmp_path / "lib.rebut").write_text('store s; node A { effect write s }; route "POST /" -> A')
    text = 'use auth; import "lib.rebut" as Api'
    checked = compiled(text, tmp_path)
    assert {one.span.file for one in checked.graph.elements} == {"lib.rebut"}
    assert "lib.rebut" not in checked.design.texts
    assert api.check(source=text, root=tmp_path).findings[0].elements == ("Api.POST /",)


def test_a_file_as_people_save_it_gives_the_same_report(tmp_path):
    reports = []
    for text in (EVERY_FORM, "\ufeff" + EVERY_FORM.replace("\n", "\r\n").replace("  ", "\t")):
        (tmp_path / "a b.rebut").write_bytes(text.encode())
        reports.append(api.graph_snapshot("a b.rebut", root=tmp_path))
    assert reports[0] == reports[1]
    assert reports[0].verdict == "pass"
