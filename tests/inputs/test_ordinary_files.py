"""However a file was saved, it gives the clean file's answer or a message that names the cause."""

import json
import unicodedata
from pathlib import Path

import pytest

from rebut import api

MACHINE = """machine M {
  var n: 0..2000 = 0
  event go
  initial state start
  final state payé
  start -> payé on go { n = 1500 }
}
"""
CLAIM = "never payé"


def dumped(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def as_design(rebut, file):
    report = rebut("check", file, "--claim", CLAIM).report
    return report, [one["state"] for one in report["findings"][0].get("witness", {}).get("steps", [])][-1:]


def as_graph(rebut, file):
    report = rebut("snapshot", file).report
    return report, "payé" in json.dumps(report.get("graph"), ensure_ascii=False)


def as_log(rebut, file):
    report = rebut("conform", "m.rebut", "--oracle", file).report
    return report, report.get("counts", {}).get("permitted")


def as_patch(rebut, file):
    report = rebut("propose", "m.rebut", "--patch", file).report
    return report, report["verdict"]


def as_report(rebut, file):
    report = rebut("diff", file, file).report
    return report, report["verdict"]


REACHED, STEP = [["payé"]], {"action": "go", "observations": {"state": "payé"}}
SPAN = {"traceId": "a", "spanId": "b", "name": "go"}
SPAN["attributes"] = [{"key": "state", "value": {"stringValue": "payé"}}]
FORMATS = {
    "a.rebut": (MACHINE, as_design, REACHED),
    "a.mmd": ("stateDiagram-v2\n  [*] --> start\n  start --> payé : go\n", as_design, REACHED),
    "a.md": ("# é\n```mermaid\nstateDiagram-v2\n  [*] --> a\n  a --> payé : go\n```\n", as_design, REACHED),
    "a.puml": ("@startuml\n  [*] --> start\n  start --> payé : go\n@enduml\n", as_design, REACHED),
    "a.sysml": (
        "state def M {\n  entry; then a;\n  state a;\n  state 'payé';\n"
        "  transition first a accept Go then 'payé';\n}\n",
        as_design,
        REACHED,
    ),
    "a.scxml": (
        '<scxml xmlns="http://www.w3.org/2005/07/scxml">\n'
        '  <state id="a"><transition event="go" target="payé"/></state>\n  <final id="payé"/>\n</scxml>\n',
        as_design,
        REACHED,
    ),
    "a.pnml": (
        '<pnml>\n  <net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">\n'
        '  <place id="payé"><initialMarking><text>1</text></initialMarking></place></page></net>\n</pnml>\n',
        lambda rebut, file: (report := rebut("cover", file, "payé == 1").report, report["verdict"]),
        "covered",
    ),
    "xstate.json": (
        dumped({"initial": "a", "states": {"a": {"on": {"go": "payé"}}, "payé": {"type": "final"}}}),
        as_design,
        REACHED,
    ),
    "asl.yaml": (
        "StartAt: a\nStates:\n  a: {Type: Pass, Next: payé}\n  payé: {Type: Pass, End: true}\n",
        as_design,
        REACHED,
    ),
    "openapi.json": (dumped({"openapi": "3.0.3", "paths": {"/payé": {"get": {}}}}), as_graph, True),
    "compose.yaml": ("services:\n  payé:\n    image: a\n", as_graph, True),
    "a.csv": ("case,action,state\na,go,payé\n", as_log, 1),
    "scenarios.jsonl": (json.dumps({"id": "a", "trace": [STEP]}, ensure_ascii=False) + "\n", as_log, 1),
    "events.json": (dumped([{"case": "a"} | STEP]), as_log, 1),
    "otlp.json": (dumped({"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}), as_log, 1),
    "itf.json": (dumped({"vars": [], "states": [{"state": "start"}, {"state": "payé"}]}), as_log, 1),
    "a.xes": (
        '<log>\n  <trace><event><string key="concept:name" value="go"/><string key="state" value="payé"/>'
        "</event></trace>\n</log>\n",
        as_log,
        1,
    ),
    "patch.json": (
        dumped({"ops": [{"op": "add", "target": "M", "text": "claim C: cover payé"}]}),
        as_patch,
        "pass",
    ),
    "report.json": (dumped({"schema": "rebut/1", "verdict": "pass", "summary": "payé"}), as_report, "pass"),
}
XML = (".scxml", ".pnml", ".xes")


def from_windows(text):
    """Habits that harm no format, all at once."""
    return ("\ufeff" + unicodedata.normalize("NFD", text).rstrip().replace("\n", "\r\n")).encode()


# How the file is saved, and for some suffixes the cause that is named in place of an answer.
SAVED = {
    "clean": (str.encode, {}),
    "byte-order mark, CRLF, decomposed accents, no last line end": (from_windows, {}),
    "tabs": (lambda text: text.replace("  ", "\t").encode(), {(".yaml",): "forbids tabs"}),
    "UTF-16": (lambda text: text.encode("utf-16"), {XML: None, ("",): "not UTF-8"}),
    "Windows-1252": (lambda text: text.encode("cp1252"), {XML: "not well-formed", ("",): "not UTF-8"}),
}


@pytest.fixture
def answer(rebut, tmp_path, monkeypatch):
    """The file lies in a folder with spaces and another script, and has a suffix in capitals."""
    monkeypatch.chdir(tmp_path)
    Path("m.rebut").write_bytes(MACHINE.encode())

    def ask(name, data):
        file = Path("my files 注文", name.upper())
        file.parent.mkdir()
        file.write_bytes(data)
        return FORMATS[name][1](rebut, file)

    return ask


def complaint(report):
    assert report["verdict"] == "refused"
    return " ".join(report["findings"][0].get(part, "") for part in ("message", "fix"))


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_however_it_is_saved(name, way, answer):
    (text, _, expected), (save, causes) = FORMATS[name], SAVED[way]
    report, found = answer(name, save(text))
    if cause := next((cause for suffixes, cause in causes.items() if name.endswith(suffixes)), None):
        assert cause in complaint(report)
    else:
        assert found == expected, report


@pytest.mark.parametrize("name", ["xstate.json", "scenarios.jsonl", "patch.json", "report.json"])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"', "\u201c", 'plain `"`'), (": ", ":\xa0", "no-break space"), ("{", "// a\n{", "no comments")],
    ids=["smart quotes", "no-break space", "comment"],
)
def test_json_that_was_typed_by_hand(name, old, new, cause, answer):
    assert cause in complaint(answer(name, FORMATS[name][0].replace(old, new, 1).encode())[0])


@pytest.mark.parametrize(
    ("cell", "permitted"),
    [("1.5E+03", 1), ("1,50e3", 1), ("\uff11\uff15\uff10\uff10", 1), ("1500,00", 1), ("1.5005E+03", 0)],
)
def test_a_number_as_a_spreadsheet_writes_it(cell, permitted, answer):
    assert answer("a.csv", f"case;action;n\na;go;{cell}\n".encode())[1] == permitted


def test_a_workbook_is_recognised(answer):
    assert "as CSV" in complaint(answer("a.csv", b"PK\x03\x04\xff")[0])


def test_an_import_that_differs_from_its_file_only_in_form(tmp_path):
    (tmp_path / "Paye\u0301.rebut").write_bytes(MACHINE.encode())
    if (tmp_path / "payé.rebut").exists():
        pytest.skip("This file system overlooks the difference.")
    (finding,) = api.check(source='import "payé.rebut"', root=tmp_path).findings
    assert "differs only in case, or in how its accents are saved" in finding.fix
