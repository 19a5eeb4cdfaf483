"""What the functions of `rebut.api` share: their options, and a refusal in place of an exception."""

import inspect
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypedDict, TypeVar, cast, get_args, get_type_hints

from rebut.explore.crew import crew_of
from rebut.explore.limits import Engine, GaveUp, Limits, Progress
from rebut.model.marks import split_list
from rebut.plans.approval.state import journal_of
from rebut.project.files import DEFAULT_PATH, Project
from rebut.report.findings import Finding, worst_first
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.unfinished import abandoned
from rebut.report.wording import did_you_mean

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from rebut.checking import CheckedDesign, Examination
    from rebut.model.design import Design

P = ParamSpec("P")
R = TypeVar("R", bound=Report)
Constant = str | int | bool

_REMARKS: ContextVar[list[Finding]] = ContextVar("remarks")
"""What the readers said of the design that the running tool loaded."""


class Options(TypedDict, total=False):
    """The keywords of every tool that reads a design."""

    source: str | None
    """The design's text, in place of `path`."""
    constants: Mapping[str, Constant] | None
    """Other values for some of its constants."""
    max_states: int | None
    timeout: float | None
    """In seconds, over the whole call."""
    root: str | Path
    """Paths start here and may not leave it. By default the working directory."""
    progress: Progress | None
    executor: "Executor | None"
    """Does parts of the work, which is cut into `jobs` shares. The report does not depend on either."""
    jobs: int | None


class SearchOptions(Options, total=False):
    """The keywords of `check`, `reach`, `cover` and `recovery`."""

    engine: Engine
    symmetry: bool
    """Whether configurations that differ only in the naming of instances count as one."""
    sweep: Mapping[str, str | Iterable[Constant]] | None
    """Several values for some constants, such as `{"N": "2..5"}`: the question is asked for each."""


class Call:
    """One call of a tool. Its clock starts here."""

    def __init__(self, path: str | Path | None, options: Options) -> None:
        self._path, self._options = path, options
        self.project = opened(Path(options.get("root", ".")))
        search = cast(SearchOptions, options)
        self.sweep = search.get("sweep") or {}
        limits = Limits.starting_now(
            options.get("max_states"),
            options.get("timeout"),
            options.get("progress"),
            search.get("engine", "auto"),
            search.get("symmetry", False),
        )
        self.limits = replace(limits, crew=crew_of(options.get("executor"), options.get("jobs")))

    @property
    def constants(self) -> dict[str, str]:
        given = self._options.get("constants") or {}
        return {name: as_written(value) for name, value in given.items()}

    @property
    def has_design(self) -> bool:
        """Whether one was named, or is in the usual place."""
        named = self._path not in (None, DEFAULT_PATH) or self._options.get("source") is not None
        return named or bool(self.project.design_files(DEFAULT_PATH))

    @property
    def path(self) -> str:
        """From the root, with no link followed: a link may itself be part of a change."""
        from rebut.project.loading import INLINE

        if self._options.get("source") is not None:
            return INLINE
        path = DEFAULT_PATH if self._path is None else self._path
        root, name = os.path.realpath(self.project.root), self.project.name(path)
        written = Path(os.path.relpath(Path(root, path), root))
        return name if ".." in (*written.parts, *Path(path).parts) else written.as_posix()

    def design(self) -> "Design":
        from rebut.project.loading import load, with_constants

        design = load(self.project, self._path, self._options.get("source"))
        _REMARKS.get([]).extend(design.remarks)
        return with_constants(design, self.constants)

    def compiled(self) -> "CheckedDesign":
        from rebut.checking import compile_design

        return compile_design(self.design(), self.project)

    def with_repairs(self, report: R, examination: "Examination") -> R:
        if not examination.graph.violations or self.constants or self.sweep:
            return report
        from rebut.plans.advising import with_repairs

        return with_repairs(report, examination, self.limits, self.path)


def as_written(value: Constant) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def opened(root: Path) -> Project:
    """The project, once any approval that was killed half way has been finished or undone."""
    if os.path.exists(journal_of(root)):  # noqa: PTH110
        from rebut.plans.approval.writing import sole_writer

        with sole_writer(root):
            pass
    return Project(root)


def tool(function: Callable[P, R]) -> Callable[P, R]:
    """Makes a function answer bad input with a refused report of the type that it returns."""

    @wraps(function)
    def answer(*arguments: P.args, **keywords: P.kwargs) -> R:
        try:
            if unknown := unknown_arguments(keywords, keywords_of(function)):
                raise Refusal(*unknown)
            return _with_remarks(lambda: function(*arguments, **keywords))
        except Refusal as refusal:
            return report_type(function).refused(refusal)
        except RecursionError:
            too_deep = Refusal.of("input.limit", "The input is nested too deeply to read.")
            return report_type(function).refused(too_deep)
        except GaveUp as reason:
            return abandoned(report_type(function), reason)

    return answer


def _with_remarks(answer: Callable[[], R]) -> R:
    token = _REMARKS.set([])
    try:
        report, remarks = answer(), dict.fromkeys(_REMARKS.get())
    finally:
        _REMARKS.reset(token)
    return replace(report, findings=worst_first([*report.findings, *remarks])) if remarks else report


def report_type(function: Callable[..., R]) -> type[R]:
    returned: type[R] = get_type_hints(function)["return"]
    return returned


def keywords_of(function: Callable[..., Report]) -> list[str]:
    *named, last = inspect.signature(function).parameters.values()
    shared = get_args(last.annotation)[0].__annotations__ if last.kind is last.VAR_KEYWORD else [last.name]
    return [*(parameter.name for parameter in named), *shared]


def unknown_arguments(given: Iterable[str], known: Collection[str]) -> list[Finding]:
    """Ignoring a misspelt argument would answer another question than the one that was asked."""
    return [
        Finding.of("input.argument", f"There is no argument `{name}`.", fix=did_you_mean(name, known))
        for name in given
        if name not in known
    ]


def listed(names: str | Iterable[str]) -> tuple[str, ...]:
    return split_list(names) if isinstance(names, str) else tuple(names)
