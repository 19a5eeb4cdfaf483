"""What all readers of machines share: remarks, and the account of edges."""

import pytest

from accounting import account
from rebut import api
from rebut.model.declarations import Remark
from rebut.project import loading
from rebut.report.findings import Span

TEXT = """machine M {
  initial state a; final state b
  a -> b when unknown("ready")
  a -> b; a -> a
}"""


@pytest.mark.parametrize(
    "ask",
    [api.reach, api.check, api.graph_snapshot, lambda path, root: api.cover(path, "b", root=root)],
)
def test_a_tool_reports_a_remark_once_and_keeps_its_verdict(ask, tmp_path, monkeypatch):
    (tmp_path / "m.rebut").write_text(TEXT)
    (tmp_path / "m.drawn").write_text("")
    remark = Remark("import.assumed", "`a` was assumed.", span=Span("m.drawn", 3))
    monkeypatch.setattr(loading, "read_foreign", lambda *_: (*loading.parse(TEXT, "m.drawn"), remark))
    remarked, plain = ask("m.drawn", root=tmp_path), ask("m.rebut", root=tmp_path)
    assert [one.location for one in remarked.findings if one.code == remark.code] == ["m.drawn:3"]
    assert (remarked.verdict, len(remarked.findings)) == (plain.verdict, len(plain.findings) + 1)


def test_the_account_notices_an_edge_that_was_lost(tmp_path):
    (file := tmp_path / "m.rebut").write_text(TEXT)
    assert account(file, [3, 4, 4]) == {"doubtful": 1, "walked": 2}
    with pytest.raises(AssertionError, match="lost"):
        account(file, [2, 3, 4, 4])
    file.write_text(TEXT.replace("a -> a", "a -> c"))
    assert account(file, [3, 4, 4]) == {"refused": 3}
