import json
import math

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from rebut.formats.documents import Tagged, parse
from rebut.report.refusals import Refusal


def read(text, file="a.yaml"):
    return parse(text.encode(), file)


def place(span):
    return span.line, span.column


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((text, text) for text in ["on", "no", "Yes", "off", "22:22", "2024-01-02", "1_000", "3.0.1", "="]),
        ("true", True),
        ("FALSE", False),
        ("~", None),
        ("", None),
        ("010", 10),
        ("0o10", 8),
        ("0x1F", 31),
        ("1e3", 1000.0),
        ("-.inf", -math.inf),
        ("'true'", "true"),
        ("!!str 12", "12"),
        ("!!int '12'", 12),
        ("!Sub ${a}", Tagged("!Sub", "${a}")),
        ("!reset []", Tagged("!reset", [])),
        ("!!python/name:os.system ''", Tagged("tag:yaml.org,2002:python/name:os.system", "")),
    ],
)
def test_scalars_follow_yaml_1_2(written, value):
    found = read(f"a: {written}")["a"]
    assert (found, type(found)) == (value, type(value))


def test_keys_are_text_as_written():
    assert list(read("{on: 1, 200: 2, null: 3, 1.10: 4}")) == ["on", "200", "null", "1.10"]


def test_own_keys_win_a_merge_and_then_the_earlier_source():
    document = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\nd: {'<<': *a}")
    assert document["c"] == {"x": 3, "y": 1, "z": 2}
    assert place(document["c"].key_span("z")) == (2, 14)
    assert list(document["d"]) == ["<<"]


@pytest.mark.parametrize("file", ["a.json", "a.yaml"])
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_keys_and_values_know_their_places(file, start, end):
    document = read(start + end.join(['{"é\\"": [1,', '   {"b":', '  "[x"}], "c": null}']), file)
    assert place(document.value_span('é"')) == (1, 9)
    (_, first), (inner, second) = document['é"'].located()
    assert [place(first), place(second), place(inner.value_span("b"))] == [(1, 10), (2, 4), (3, 3)]
    assert place(document.key_span("c")) == (3, 11)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(VALUES)
def test_what_other_libraries_write_is_read_back(value):
    assert read(json.dumps(value, indent="\t"), "a.json") == value
    assert read(yaml.safe_dump(value, default_style='"')) == value


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(20))


@pytest.mark.parametrize(
    ("file", "text", "code", "line", "words"),
    [
        ("a.yaml", "a: 1\nb: 2\na: 3", "input.format", 3, "already on line 1"),
        ("a.json", '{"a": 1,\n"a": 2}', "input.format", 2, "already on line 1"),
        ("a.json", '{"a": 1\n"b": 2}', "input.format", 2, "not JSON"),
        ("a.json", '["\\ud800"]', "input.encoding", 1, "half of a character"),
        ("a.yaml", "a:\n\tb: 1", "input.format", 2, "Indent with spaces"),
        ("a.yaml", "a:\xa01\nb: 2", "input.format", 2, "no-break space"),
        ("a.yaml", "```yaml\na: 1\n```", "input.format", 1, "Markdown fence"),
        ("a.json", '{"a": 1, }', "input.format", 1, "last comma"),
        ("a.json", "// note\n{}", "input.format", 1, "no comments"),
        ("a.json", "\n", "input.format", 1, "is empty"),
        ("a.yaml", "a: 1\nb: \x00", "input.format", 2, "U+0000"),
        ("a.yaml", "a: 1\n---\nb: 2", "input.format", 3, "second document"),
        ("a.yaml", "a: &a [*a]", "input.format", 1, "`*a` names no value"),
        ("a.yaml", "a: {{name}}", "input.format", 1, "key is not text"),
        ("a.yaml", "a:\n  <<: 1", "input.format", 2, "takes a mapping"),
        ("a.yaml", BOMB, "input.limit", 7, "Aliases repeat"),
        ("a.yaml", "[" * 300 + "]" * 300, "input.limit", 1, "200 levels"),
        ("a.json", "[" * 300 + "]" * 300, "input.limit", 1, "200 levels"),
        ("a.json", "[" * 99999, "input.limit", 1, "200 levels"),
        ("a.json", "1" * 9999, "input.limit", 1, "digits"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_documents_are_refused_at_their_place(file, text, code, line, words):
    with pytest.raises(Refusal) as refusal:
        read(text, file)
    (finding,) = refusal.value.findings
    assert (finding.code, finding.location.split(":")[:2]) == (code, [file, str(line)])
    assert words in str(refusal.value)
