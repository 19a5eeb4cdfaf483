"""A whole design held against a log: one of its machines, or its application graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import BinaryIO

from rebut.checking import CheckedDesign
from rebut.conform.conformance import Terms, conform_machine
from rebut.conform.logs.source import Source
from rebut.explore.limits import Limits
from rebut.project.files import Project
from rebut.report.conformance import ConformReport
from rebut.report.refusals import Refusal

Oracle = str | Path | BinaryIO


def conform(
    checked: CheckedDesign, machine: str | None, oracle: Oracle, terms: Terms, limits: Limits
) -> ConformReport:
    with _opened(checked.project, oracle, limits) as source:
        return conform_machine(checked.design, checked.machines, machine, source, terms, limits)


@contextmanager
def _opened(project: Project, oracle: Oracle, limits: Limits) -> Iterator[Source]:
    """A log is known by its bare name, so that a report does not depend on where it lay."""
    if not isinstance(oracle, str | Path):
        yield Source(oracle, PurePath(str(getattr(oracle, "name", "<oracle>"))).name, limits.progress)
    elif oracle == "":
        raise Refusal.of("input.argument", "`oracle` is missing.", fix="Name a file of recorded traces.")
    else:
        with project.open(oracle) as file:
            yield Source(file, PurePath(oracle).name, limits.progress)
