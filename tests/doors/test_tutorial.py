"""Follows the tutorial in an empty folder: saves each file, and types each command."""

import doctest
import re
import shlex
from pathlib import Path

from rebut.cli import plans

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def test_each_command_prints_what_the_tutorial_shows(rebut, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plans, "_confirmation", lambda root: lambda report, phrase: phrase == "yes")
    page, exits = TUTORIAL.read_text(encoding="utf-8"), []
    for file, text in re.findall(r"^```\w+ ?(\S*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(text)
        for command, shown in re.findall(r"^\$ rebut (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
            outcome = rebut(*shlex.split(command), "--text")
            assert doctest.OutputChecker().check_output(shown, outcome.stdout, LOOSELY), outcome.stdout
            exits.append(outcome.exit)
    assert exits == [1, 1, 1, 0, 0, 0, 1]
