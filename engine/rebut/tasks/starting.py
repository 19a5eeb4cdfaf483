"""`rebut init`: a first design from what a repository already has, and the files of an agent's client."""

import shutil
from dataclasses import replace

from rebut.checking import check_design, compile_design
from rebut.explore.limits import Limits
from rebut.model.spelling import quote
from rebut.project.clients import SERVER, set_up
from rebut.project.files import DEFAULT_PATH, Project
from rebut.project.loading import load
from rebut.project.saving import save_all
from rebut.project.survey import survey
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.starts import InitReport
from rebut.report.verdicts import Severity, Verdict
from rebut.report.wording import counted, listing

HEADING = """\
# What is imported is read again at every `rebut check`. Add what it cannot show: layers, stores, effects,
# machines and claims. `rebut guide` gives the language, and `rebut snapshot` the graph so far.
"""
EXAMPLE = """\
# An example, to be replaced by a part of your own system.
machine Job {
  event submit
  initial state waiting
  state running
  final state done

  waiting -> running on submit
  running -> done

  claim FINISHES "A job that starts comes to an end": running leadsto done
}
"""


def start(project: Project, clients: tuple[str, ...]) -> InitReport:
    """Nothing is written until all of it is known to be possible."""
    if not project.root.is_dir():
        raise Refusal.of("input.path", f"`{project.root}` is not a folder.")
    setup = set_up(project, clients)
    if not (existing := project.design_files(DEFAULT_PATH)):
        report, files = _first_design(project)
    elif clients:
        summary = "The design was already there, and was not checked."
        report, files = InitReport(verdict=Verdict.PASS, summary=summary), {}
    else:
        fix = "Run `rebut check`, or add `--client` to set up an agent."
        raise Refusal.of("input.path", f"There is already a design in `{existing[0]}`.", fix=fix)
    files |= setup.files
    save_all(project, files)
    summary = f"{_set_up_for(clients)} {report.summary}" if clients else report.summary
    return replace(report, summary=summary, written=tuple(files), kept=tuple(setup.kept))


def _set_up_for(clients: tuple[str, ...]) -> str:
    command = SERVER["command"]
    warning = "" if shutil.which(command) else f", but `{command}` is not on this shell's PATH"
    return f"Rebut is set up for {listing(dict.fromkeys(clients))}{warning}."


def _first_design(project: Project) -> tuple[InitReport, dict[str, bytes]]:
    draft = _Draft(project)
    up = "../" * len(draft.file.split("/")[:-1])
    imported = [
        one.path
        for one in survey(project)
        if draft.offer(f"import {quote((up + one.path).removesuffix('/.'))} as {one.alias}", one.path)
    ]
    if imported:
        draft.adopt("use architecture")
    text = f"{HEADING}\n{''.join(draft.lines)}" + ("" if imported else EXAMPLE)
    report = draft.check(text)
    checked = f"{report.summary} Run `rebut check` for the details."
    started = InitReport(
        verdict=report.verdict,
        summary=f"Wrote {draft.file}, with {counted(len(imported), 'import')}. {checked}",
        digest=report.digest,
        imported=tuple(imported),
        left_out=tuple(draft.left_out),
    )
    return started, {project.name(draft.file): text.encode(errors="replace")}


class _Draft:
    """A line that would keep the design from passing goes in as a comment, under the reason."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.file = f"{project.name(DEFAULT_PATH)}/main.rebut".removeprefix("./")
        self.lines: list[str] = []
        self.left_out: list[str] = []

    def check(self, text: str) -> Report:
        project = replace(self._project, overlay={self.file: text.encode(errors="replace")})
        try:
            return check_design(compile_design(load(project, self.file), project), Limits())
        except Refusal as refusal:
            return Report.refused(refusal)

    def offer(self, line: str, subject: str) -> bool:
        """For a line that must pass by itself."""
        return self._add(line, subject, self.check(line))

    def adopt(self, line: str) -> None:
        """For a line that must pass with the others."""
        self._add(line, line, self.check("".join([*self.lines, line])))

    def _add(self, line: str, subject: str, report: Report) -> bool:
        if report.verdict.holds:
            self.lines.append(f"{line}\n")
            return True
        errors = (
            f"{one.message} ({one.location})" for one in report.findings if one.severity is Severity.ERROR
        )
        reason = " ".join(next(errors, report.summary).split())
        self.lines += [f"# Left out for now: {reason}\n", f"# {line}\n"]
        self.left_out.append(f"{subject}: {reason}")
        return False
