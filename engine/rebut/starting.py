"""Writes a repository's first design, from what it already has."""

from dataclasses import replace

from rebut.checking import check_design, compile_design
from rebut.explore.limits import Limits
from rebut.model.spelling import quote
from rebut.project.files import DEFAULT_PATH, Project
from rebut.project.loading import load
from rebut.project.survey import survey
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.starts import InitReport
from rebut.report.verdicts import Severity
from rebut.report.wording import counted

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


def write_first_design(project: Project) -> InitReport:
    if existing := project.design_files(DEFAULT_PATH):
        raise Refusal.of(
            "input.path", f"There is already a design in `{existing[0]}`.", fix="Run `rebut check`."
        )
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
    _create(project, draft.file, text)
    checked = f"{report.summary} Run `rebut check` for the details."
    return InitReport(
        verdict=report.verdict,
        summary=f"Wrote {draft.file}, with {counted(len(imported), 'import')}. {checked}",
        digest=report.digest,
        written=(draft.file,),
        imported=tuple(imported),
        left_out=tuple(draft.left_out),
    )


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


def _create(project: Project, name: str, text: str) -> None:
    file = project.root / name
    try:
        file.parent.mkdir(exist_ok=True)
        with file.open("xb") as opened:
            opened.write(text.encode(errors="replace"))
    except OSError as error:
        raise Refusal.of("input.path", f"Cannot create `{name}`: {error.strerror}.") from None
