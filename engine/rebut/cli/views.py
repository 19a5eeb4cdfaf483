"""The further forms that the report of a check can take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from typer import BadParameter, Option, echo

from rebut.cli.output import settled, show
from rebut.project.files import Project
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.verdicts import Verdict
from rebut.tasks.showing import with_plans

if TYPE_CHECKING:
    from rebut.render.page import Shown
    from rebut.render.subjects import Subject

Form = Literal["text", "json", "sarif", "markdown"]
FormOption = Annotated[Form | None, Option("--format", help="What to print.", show_default=False)]
PageOption = Annotated[Path | None, Option("--html", metavar="FILE", help="Also draw it, in one page.")]


class Patched(NamedTuple):
    """A report that speaks of the design as `ops` would leave it."""

    report: Report
    ops: Sequence[Mapping[str, Any]]


def chosen_form(form: Form | None, as_json: bool | None) -> Form | None:
    flagged: Form | None = None if as_json is None else "json" if as_json else "text"
    if form and flagged and form != flagged:
        raise BadParameter(f"--format {form} and --{flagged} ask for different things.")
    return form or flagged


def _write_page(file: Path, shown: "Sequence[Shown]") -> None:
    """A slip such as `--html design.rebut` must not cost a file, so only a page is written over."""
    from rebut.render.page import as_page

    try:
        if file.is_file() and file.stat().st_size and file.suffix.lower() not in (".html", ".htm"):
            message = f"`{file}` exists, and is not an HTML file."
            raise Refusal.of("input.path", message, fix="Give `--html` the name of the page to write.")
        file.write_bytes(as_page(shown).encode())
    except OSError as error:
        raise Refusal.of("input.path", f"Cannot write `{file}`: {error.strerror}.") from None


def with_page(file: Path | None, report: Report, shown: "Callable[[], Sequence[Shown]]") -> Report:
    """The report, once its page is written. If that fails, it says so and keeps what was found."""
    failure = settled(lambda: _write_page(file, shown())) if file else None
    if failure is None:
        return report
    findings = (*failure.findings, *report.findings)
    return replace(report, verdict=Verdict.REFUSED, summary=failure.summary, findings=findings)


def with_review_page(file: Path | None, project: Project, ask: Callable[[Project], Report]) -> Report:
    report = settled(lambda: ask(project))
    return with_page(file, report, lambda: list(with_plans(report, project)))


def show_as(form: Form | None, report: Report, subject: "Subject") -> None:
    if form == "sarif":
        from rebut.render.sarif import as_sarif

        print(as_sarif(report, subject))
    elif form == "markdown":
        from rebut.render.markdown import as_markdown

        echo(as_markdown(report, subject).encode())  # UTF-8, whatever the terminal's encoding
    else:
        show(report, None if form is None else form == "json", subject.project)
