"""A plan on a terminal. What it weakens comes first."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from rebut.render.phrases import afterwards
from rebut.render.plain import indented, plain, table
from rebut.report.patches import PatchReport, Plan

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def patch_sections(report: PatchReport) -> Iterator[RenderableType]:
    if report.plan:
        yield from _plan(report.plan)
    if report.old_failures:
        yield _section("Already failing, and left alone", *map(plain, report.old_failures))


def _plan(plan: Plan) -> Iterator[RenderableType]:
    for one in plan.weakenings:
        title = plain(f"WEAKENS {one.element}", "bold red")
        yield Group(title, indented(Group(plain(one.message), plain(f"justification: {one.justification}"))))
    yield Text.assemble(plain(f"Plan {plan.id}", "bold"), plain(f": {plan.intent}" if plan.intent else ""))
    if plan.diff:
        yield Group(
            *(plain(line, _DIFF_STYLES.get(line[:1], "")) for line in plan.diff.rstrip("\n").split("\n"))
        )
    if plan.manifest:
        rows = [
            {"claim": plain(x.id), "before": plain(x.before), "after": plain(afterwards(x))}
            for x in plan.manifest
        ]
        yield _section("Manifest", table(rows))
    if plan.obligations:
        rows = [{"element": plain(x.element, "cyan"), "duty": plain(x.requirement)} for x in plan.obligations]
        yield _section("The code must now make this true", table(rows, header=False))


def _section(title: str, *parts: RenderableType) -> RenderableType:
    return Group(plain(title, "bold"), indented(Group(*parts)))
