import json

import pytest

from graphs import compiled, examined
from rebut import api
from rebut.checking import approved_sources

CODE = """raise SystemExit("never run")
LIMIT: int = 3
try:
    class Repo:
        async def save(self, row):
            return row
except ImportError:
    pass
def other():
    return 1
"""


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "app.py").write_text(CODE)
    (folder / "schema.sql").write_bytes(b"create table a;\n")
    (folder / "broken.py").write_text("def (")
    (tmp_path / "outside.py").write_text(CODE)
    (folder / "link.py").symlink_to(tmp_path / "outside.py")
    return folder


def tied(source):
    return f'node A {{ source = "{source}" }}'


def approve(source, root):
    for name, content in approved_sources(compiled(tied(source), root)).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content)


def status(source, root):
    examination = examined(tied(source), root)
    (tie,) = examination.manifest.tied_to_code
    return tie.status, [finding.code for finding in examination.report.findings]


@pytest.mark.parametrize(
    "source", ["app.py", "app.py::Repo", "app.py::Repo.save", "app.py::LIMIT", "schema.sql"]
)
def test_a_source_is_approved_once_its_hash_is_recorded(source, root):
    assert status(source, root) == ("unapproved", [])
    approve(source, root)
    assert status(source, root) == ("approved", [])
    assert approved_sources(compiled(tied(source), root)) == {}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("gone.py::Repo", "There is no file `gone.py`."),
        ("app.py::Rep", "Did you mean `Repo`?"),
        ("app.py::save", "does not define `save`"),
        ("broken.py::f", "cannot be read as Python, at line 1"),
        ("schema.sql::a", "is not Python"),
        ("../outside.py", "not inside the project root"),
        ("link.py::Repo", "not inside the project root"),
    ],
)
def test_a_missing_source_says_why(source, said, root):
    report = examined(tied(source), root).report
    (finding,) = report.findings
    assert (report.verdict, finding.code, finding.elements) == ("fail", "source.missing", ("A",))
    assert said in f"{finding.message} {finding.fix}"


def test_only_a_change_to_the_symbol_counts(root):
    approve("app.py::Repo", root)
    harmless = CODE.replace("return 1", "return 2").replace("return row", "return (row)  # as it came")
    (root / "app.py").write_bytes(("\ufeff" + harmless.replace("\n", "\r\n")).encode())
    assert status("app.py::Repo", root) == ("approved", [])
    (root / "app.py").write_text(CODE.replace("return row", "return None"))
    assert status("app.py::Repo", root) == ("changed", ["source.changed"])


def test_line_ends_do_not_change_a_file(root):
    approve("schema.sql", root)
    (root / "schema.sql").write_bytes(b"create table a;\r\n")
    assert status("schema.sql", root) == ("approved", [])
    (root / "schema.sql").write_bytes(b"create table b;\n")
    assert status("schema.sql", root) == ("changed", ["source.changed"])


def test_an_approval_keeps_what_other_designs_recorded(root):
    approve("schema.sql", root)
    approve("app.py", root)
    record = json.loads((root / ".rebut" / "sources.json").read_text())
    assert (record["version"], list(record["sources"])) == (1, ["app.py", "schema.sql"])


@pytest.mark.parametrize("content", ["<<<<<<< HEAD", '{"version": 2, "sources": {}}', "[]"])
def test_a_record_that_cannot_be_read_is_refused(content, root):
    (root / ".rebut").mkdir()
    (root / ".rebut" / "sources.json").write_text(content)
    assert api.check(source=tied("app.py"), root=root).verdict == "refused"
