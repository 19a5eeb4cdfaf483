import pytest

from rebut.formats.pnml import read
from rebut.lang.parser import parse
from rebut.report.refusals import Refusal

NAMESPACE = ' xmlns="http://www.pnml.org/version-2009/grammar/pnml"'
NODES = '<place id="p"/><place id="q"/><transition id="t"/>'


def pnml(*lines, kind="ptnet", namespace=NAMESPACE):
    """The first of `lines` is line 2."""
    net = f'<net id="N" type="http://www.pnml.org/version-2009/grammar/{kind}"><page id="g">'
    return "\n".join([f"<pnml{namespace}>{net}", *lines, "</page></net></pnml>"])


def arc(source, target, weight=None, inside=""):
    inscription = "" if weight is None else f"<inscription><text>{weight}</text></inscription>"
    return f'<arc id="a" source="{source}" target="{target}">{inscription}{inside}</arc>'


def marked(tokens):
    return f'<place id="p"><initialMarking><text>{tokens}</text></initialMarking></place>'


def machine(text):
    return parse(f"machine N {{ {text} }}", "n.rebut")


def errors(text):
    with pytest.raises(Refusal) as refusal:
        read(text.encode(), "n.pnml")
    return refusal.value.findings


INHIBITOR, RESET = '<type value="inhibitor"/>', "<arctype><text>reset</text></arctype>"


@pytest.mark.parametrize(
    ("arcs", "action"),
    [
        ([], ""),
        ([arc("p", "t"), arc("t", "q")], 'when "p" >= 1 { "p" -= 1; "q" += 1 }'),
        ([arc("p", "t", 3), arc("q", "t", " 02\n")], 'when "p" >= 3 and "q" >= 2 { "p" -= 3; "q" -= 2 }'),
        (
            [arc("p", "t", 2), arc("p", "t"), arc("t", "q"), arc("t", "q")],
            'when "p" >= 3 { "p" -= 3; "q" += 2 }',
        ),
        ([arc("p", "t", 2), arc("t", "p", 2)], 'when "p" >= 2'),
        ([arc("p", "t", 2), arc("t", "p", 5)], 'when "p" >= 2 { "p" += 3 }'),
        ([arc("p", "t", 2, INHIBITOR), arc("t", "p")], 'when "p" < 2 { "p" += 1 }'),
        ([arc("p", "t", 2, '<type value="test"/>')], 'when "p" >= 2'),
        (['<arc id="a" source="p" target="t" type="inhibitor"/>'], 'when "p" < 1'),
        ([arc("p", "t", inside=RESET)], '{ "p" = 0 }'),
        ([arc("p", "t", inside=RESET), arc("p", "t"), arc("t", "p", 4)], 'when "p" >= 1 { "p" = 4 }'),
    ],
)
def test_arcs_become_a_guard_and_a_body(arcs, action):
    expected = machine(f"var p: int = 0; var q: int = 0; action t {action}")
    assert read(pnml(*arcs, NODES).encode(), "n.pnml") == expected


def test_pages_and_references_make_one_net():
    text = pnml(
        marked(4),
        '<page id="h"><page id="i"><transition id="t"/><referencePlace id="r2" ref="r1"/></page>',
        '<referencePlace id="r1" ref="p"/><referenceTransition id="rt" ref="t"/></page>',
        arc("r2", "rt"),
        arc("p", "t"),
    )
    assert read(text.encode(), "n.pnml") == machine('var p: int = 4; action t when "p" >= 2 { "p" -= 2 }')


def test_what_other_tools_keep_in_a_net_is_no_part_of_it():
    text = pnml('<toolspecific tool="x"><place id="z"/></toolspecific>', marked(1), namespace="")
    text = text.replace(
        "</net>", '<finalmarkings><marking><place idref="p"/></marking></finalmarkings></net>'
    )
    assert read(text.encode(), "n.pnml") == machine("var p: int = 1")


def test_each_net_is_a_machine_and_each_declaration_knows_its_line():
    text = '<pnml><net id="A">\n<place id="p"/></net>\n<net id="B">\n\n  <transition id="p"/></net></pnml>'
    machines = read(text.encode(), "n.pnml")
    found = [
        (net.name, net.span.line, net.members[0].span.line, net.members[0].span.column) for net in machines
    ]
    assert found == [("A", 1, 2, 1), ("B", 3, 5, 3)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "windows-1252"])
def test_a_net_is_read_in_the_encoding_that_it_declares(encoding):
    text = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\n' + pnml('<place id="prêt"/>')
    assert read(text.replace("\n", "\r\n").encode(encoding), "n.pnml") == machine('var "prêt": int = 0')


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "not well-formed"),
        (pnml(NODES, "<arc>"), 4, "mismatched tag"),
        ("<scxml/>", 1, "no <net>"),
        ('<?xml version="1.0" encoding="klingon"?><pnml/>', 1, "encoding"),
        ('<!DOCTYPE pnml [<!ENTITY one "1">]>' + pnml(marked("&one;")), 1, "entity"),
        ('<!DOCTYPE pnml SYSTEM "absent.dtd">' + pnml(), 1, "another file"),
        (pnml("<page>" * 300), 2, "limit of 200"),
        (pnml("<place/>"), 2, "no `id`"),
        (pnml(NODES, '<transition id="p"/>'), 3, "already taken on line 2"),
        (pnml(NODES, arc("p", "q")), 3, "two places"),
        (pnml(NODES, arc("p", "tt")), 3, "no place or transition `tt`"),
        (pnml(NODES, arc("p", "t", 0)), 3, "whole number from 1"),
        (pnml(NODES, arc("t", "p", inside=INHIBITOR)), 3, "from the place"),
        (pnml(NODES, arc("p", "t", inside='<type value="transport"/>')), 3, "`transport`"),
        (pnml(NODES, '<referencePlace id="r" ref="t"/>'), 3, "not a place"),
        (pnml('<referencePlace id="r" ref="r"/>'), 2, "back to itself"),
        *(
            (pnml(marked(bad)), 2, "whole number from 0")
            for bad in ("-1", "1.5", "", "1,000", 2**62, "9" * 5000)
        ),
        (pnml('<place id="p">', "<capacity><text>1</text></capacity></place>"), 3, "<capacity>"),
        (pnml('<transition id="t" guard="x > 1"/>'), 2, "`guard`"),
        (pnml('<place id="p"><hlinitialMarking/></place>', kind="symmetricnet"), 1, "coloured"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_refusal_names_the_place_and_the_cause(text, line, cause):
    (finding,) = errors(text)
    assert finding.location.startswith(f"n.pnml:{line}:")
    assert cause in finding.message


def test_all_errors_come_at_once():
    found = errors(pnml(marked("many"), '<transition id="t"/>', arc("t", "pp"), "<inputArc/>"))
    assert [finding.location for finding in found] == ["n.pnml:2:15", "n.pnml:4:1", "n.pnml:5:1"]
    assert found[1].fix == "Did you mean `p`?"
