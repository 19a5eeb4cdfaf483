"""`rebut diff`, which reads two saved reports and no design."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from rebut import api
from rebut.cli.named_files import read_json
from rebut.cli.output import Format, settled
from rebut.cli.views import chosen_form, show_as
from rebut.project.files import Project
from rebut.render.subjects import Subject
from rebut.report.refusals import each


def diff(
    before: Annotated[Path, Argument(metavar="A.json", help="The earlier report.")],
    after: Annotated[Path, Argument(metavar="B.json", help="The later one.")],
    as_json: Format = None,
    form: Annotated[
        Literal["text", "json", "markdown"] | None, Option("--format", help="What to print.")
    ] = None,
) -> None:
    """Which findings are new, mended or unchanged between two saved reports?"""
    chosen = chosen_form(form, as_json)
    report = settled(lambda: api.diff(*each(lambda file: read_json(file, "report"), (before, after))))
    show_as(chosen, report, Subject(Project(Path())))
    raise Exit(report.exit_code)
