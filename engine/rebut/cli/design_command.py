"""Gives a command PATH and the flags that every command on a design has."""

import inspect
import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from rebut.calls import Options, SearchOptions
from rebut.cli.output import Format, progress_line, settled
from rebut.cli.views import FormOption, PageOption, Patched, chosen_form, show_as, with_page
from rebut.cli.workers import Jobs, Scheduler, workers
from rebut.explore.limits import Engine
from rebut.project.files import DEFAULT_PATH
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.sweeps import SweepReport
from rebut.tasks.showing import subject_of

SEARCH_FLAGS = ("engine", "symmetry", "sweeps")


def design_command(
    ask: Callable[..., Report | Patched], without: Collection[str] = ()
) -> Callable[..., None]:
    """Turns `ask(path, options, ...)` into a command. Its further parameters are that command's own.

    It goes `without` some of the shared parameters, and has the search's if it takes `SearchOptions`.
    """
    _, taken, *own = inspect.signature(ask).parameters.values()
    without = (*without, *(() if taken.annotation is SearchOptions else SEARCH_FLAGS))

    def command(
        path: Annotated[str, Argument(metavar="PATH", help="A design: a file or a folder.")] = DEFAULT_PATH,
        settings: Annotated[
            list[str] | None, Option("--set", metavar="NAME=VALUE", help="Give a const another value.")
        ] = None,
        sweeps: Annotated[
            list[str] | None, Option("--sweep", metavar="NAME=2..5", help="Ask for each value of a const.")
        ] = None,
        max_states: Annotated[int | None, Option(metavar="N", help="Stop a search at N states.")] = None,
        timeout: Annotated[float | None, Option(metavar="SECONDS", help="Stop searching after this.")] = None,
        engine: Annotated[
            Engine | None, Option(help="Enumerate states, or hold sets of them. The default is auto.")
        ] = None,
        symmetry: Annotated[
            bool, Option("--symmetry", help="Count interchangeable instances' states once.")
        ] = False,
        jobs: Jobs = None,
        scheduler: Scheduler = None,
        root: Annotated[
            Path | None, Option(metavar="DIR", help="The project root, which imports may not leave.")
        ] = None,
        as_json: Format = None,
        form: FormOption = None,
        html: PageOption = None,
        **own: Any,
    ) -> None:
        folder, inside = locate(path, root)
        form, options = chosen_form(form, as_json), Options(root=folder)

        def report() -> Report | Patched:
            options["constants"] = constants_of("--set", settings)
            search = {"engine": engine, "symmetry": symmetry, "sweep": constants_of("--sweep", sweeps)}
            asked = {name: value for name, value in search.items() if value}
            with workers(jobs, scheduler) as crew, progress_line() as progress:
                limits = Options(max_states=max_states, timeout=timeout, progress=progress)
                return ask(inside, {**options, **limits, **crew, **asked}, **own)

        given = settled(report)
        found, ops = given if isinstance(given, Patched) else (given, ())
        if isinstance(found, SweepReport):
            options["constants"] = {**(options["constants"] or {}), **found.constants}
        subject = subject_of(inside, options, own | {"ops": ops})
        shown = with_page(html, found, lambda: [(found, subject)])
        show_as(form, shown, subject)
        raise Exit(shown.exit_code)

    path, *shared, _ = inspect.signature(command).parameters.values()
    shared = [parameter for parameter in shared if parameter.name not in without]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (path, *own, *shared)]
    # Typer reads a command's flags from its signature.
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__name__, command.__doc__ = ask.__name__, ask.__doc__
    return command


def locate(path: str, root: Path | None = None) -> tuple[Path, str]:
    """The project root, and the way from it to `path`.

    The root is the working directory, or the folder of a design that a person names elsewhere.
    """
    target = Path(os.path.realpath(path))
    if root is not None:
        folder = Path(os.path.realpath(root))
    elif target.is_relative_to(Path.cwd()):
        folder = Path.cwd()
    else:
        folder = target if os.path.isdir(target) else target.parent  # noqa: PTH112
    written = Path.cwd() / path  # `--base` must see a link that is part of the change
    is_plain = written.is_relative_to(folder) and ".." not in written.parts
    return folder, os.path.relpath(written if is_plain else target, folder)


def constants_of(flag: str, settings: list[str] | None) -> dict[str, str]:
    constants: dict[str, str] = {}
    for setting in settings or ():
        name, _, value = map(str.strip, setting.partition("="))
        if not (name and value):
            raise Refusal.of("input.argument", f"`{flag} {setting}` is not of the form NAME=VALUE.")
        if constants.setdefault(name, value) != value:
            raise Refusal.of("input.argument", f"`{flag}` gives `{name}` two values.")
    return constants
