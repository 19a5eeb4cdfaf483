"""The further forms that the report of a check can take."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from typer import BadParameter, Option, echo

from rebut.cli.output import show
from rebut.report.reports import Report

if TYPE_CHECKING:
    from rebut.render.subjects import Subject

Form = Literal["text", "json", "sarif", "markdown"]
FormOption = Annotated[Form | None, Option("--format", help="What to print.", show_default=False)]


class Patched(NamedTuple):
    """A report that speaks of the design as `ops` would leave it."""

    report: Report
    ops: Sequence[Mapping[str, Any]]


def chosen_form(form: Form | None, as_json: bool | None) -> Form | None:
    flagged: Form | None = None if as_json is None else "json" if as_json else "text"
    if form and flagged and form != flagged:
        raise BadParameter(f"--format {form} and --{flagged} ask for different things.")
    return form or flagged


def show_as(form: Form | None, report: Report, subject: "Subject") -> None:
    if form == "sarif":
        from rebut.render.sarif import as_sarif

        print(as_sarif(report, subject))
    elif form == "markdown":
        from rebut.render.markdown import as_markdown

        echo(as_markdown(report, subject).encode())  # UTF-8, whatever the terminal's encoding
    else:
        show(report, None if form is None else form == "json", subject.project.root)
