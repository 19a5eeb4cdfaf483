"""Puts a question to a design: once, or for each combination of the values that a sweep gives."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path

from rebut.calls import Call, Constant, as_written, listed
from rebut.checking import CheckedDesign, compile_design
from rebut.explore.crew import spread
from rebut.explore.limits import Limits
from rebut.model.design import Design
from rebut.project.files import Project
from rebut.project.loading import with_constants
from rebut.report.refusals import Refusal
from rebut.report.reports import Report
from rebut.report.sweeps import SweepPoint, SweepReport
from rebut.report.verdicts import worst
from rebut.report.wording import counted

MOST_POINTS = 1000

Question = Callable[[CheckedDesign, Limits], Report]
"""It may be asked on another machine, so it must pickle, and read no file."""


def ask(
    call: Call, question: Question, finish: Callable[[CheckedDesign, Report], Report] | None = None
) -> Report:
    """`finish` completes an answer here, where the project's files are."""
    if not call.sweep:
        checked = call.compiled()
        report = replace(question(checked, call.limits), digest=checked.design.digest)
        return finish(checked, report) if finish else report
    points, design = _points(call.sweep, call.constants), call.design()
    designs = [with_constants(design, point) for point in points]
    reports = list(spread(partial(_answer, question), designs, call.limits))
    if finish:
        reports = [
            finish(compile_design(one, call.project), report) if report.digest else report
            for one, report in zip(designs, reports, strict=True)
        ]
    return _gathered(points, reports)


def of_machines(question: Callable[..., Report], *arguments: object) -> Question:
    """One of `behaviour.questions`, which take the machines first and the limits last."""
    return partial(_of_machines, question, arguments)


def _of_machines(
    question: Callable[..., Report], arguments: tuple[object, ...], checked: CheckedDesign, limits: Limits
) -> Report:
    return question(checked.machines, *arguments, limits)


def _answer(question: Question, design: Design, limits: Limits) -> Report:
    """One value that the design cannot take does not spoil the answers for the others."""
    try:
        return replace(question(compile_design(design, Project(Path())), limits), digest=design.digest)
    except Refusal as refusal:
        return Report.refused(refusal)


def _points(sweep: Mapping[str, str | Iterable[Constant]], fixed: Mapping[str, str]) -> list[dict[str, str]]:
    values = {name: list(islice(_values(given), MOST_POINTS + 1)) for name, given in sweep.items()}
    for name in values:
        if name in fixed or not values[name]:
            fault = "is both set and swept" if name in fixed else "is swept over no values"
            raise Refusal.of("input.argument", f"`{name}` {fault}.")
    points = list(islice(product(*values.values()), MOST_POINTS + 1))
    if len(points) > MOST_POINTS:
        raise Refusal.of("input.limit", f"The sweep is past the limit of {MOST_POINTS:,} combinations.")
    return [dict(zip(values, point, strict=True)) for point in points]


def _values(given: str | Iterable[Constant]) -> Iterable[str]:
    """Text is a list, whose items may be ranges: `1, 4..6`."""
    for item in listed(given) if isinstance(given, str) else given:
        if ends := re.fullmatch(r"(-?\d{1,18}) *\.\. *(-?\d{1,18})", str(item)):
            yield from map(str, range(int(ends[1]), int(ends[2]) + 1))
        else:
            yield as_written(item)


def _gathered(points: list[dict[str, str]], reports: list[Report]) -> SweepReport:
    sweep = tuple(
        SweepPoint(
            constants=point,
            verdict=report.verdict,
            states=sum(machine.states for machine in report.machines),
            summary=report.summary,
        )
        for point, report in zip(points, reports, strict=True)
    )
    verdicts = [report.verdict for report in reports]
    shown = verdicts.index(verdict := worst(verdicts))
    where = ", ".join(f"{name} = {value}" for name, value in points[shown].items())
    share = f"{verdicts.count(verdict)} of {counted(len(points), 'combination')}"
    summary = f"{share} gave `{verdict}`. For {where}: {reports[shown].summary}"
    return SweepReport(**vars(replace(reports[shown], summary=summary)), constants=points[shown], sweep=sweep)
