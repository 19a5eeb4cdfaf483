import shutil

import pytest

from viewing import CASES, MAIL, with_odd_names


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = shutil.copytree(CASES, tmp_path / "my project")
    (folder / "mail.rebut").write_text(MAIL)
    (folder / "odd.rebut").write_text(with_odd_names())
    (folder / "broken.rebut").write_text("machine M {\n  initial state a\n  a -> bb\n}\n")
    monkeypatch.chdir(folder)
    return folder
