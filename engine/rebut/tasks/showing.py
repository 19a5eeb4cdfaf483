"""Finds the design that a report speaks of, so that its witnesses can be drawn."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rebut.calls import Call, Options
from rebut.project.files import DEFAULT_PATH, Project
from rebut.render.subjects import Subject
from rebut.report.patches import PatchReport, ReviewReport
from rebut.report.refusals import Refusal
from rebut.report.reports import Report, to_json

if TYPE_CHECKING:
    from rebut.checking import CheckedDesign


_ORIGINS = {"expr": "<expr>", "origin": "<from>", "claim": "<claim>"}


def subject_of(path: str | Path | None, options: Options, asked: Mapping[str, Any] | None = None) -> Subject:
    """The design of a call that `asked` these further arguments: with `ops`, as they would leave it."""
    asked = asked or {}
    ops = asked.get("ops") or ()
    texts = {name: text.encode(errors="replace") for name, text in _texts(options, asked) if text}
    project = Project(Path(options.get("root", ".")), texts)

    def compile() -> "CheckedDesign":
        call = Call(path, options)
        return _patched(call.project, call.path, ops) if ops else call.compiled()

    return Subject(project, str(path or DEFAULT_PATH), compile)


def _texts(options: Options, asked: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """What a location may point into that is no file."""
    if (source := options.get("source")) is not None:
        from rebut.project.loading import INLINE

        yield INLINE, source
    yield from ((place, str(asked.get(name) or "").strip()) for name, place in _ORIGINS.items())
    if isinstance(ops := asked.get("ops"), list):
        from rebut.plans.editing.fragments import origin

        numbered = ((number, op) for number, op in enumerate(ops, 1) if isinstance(op, dict))
        yield from ((origin(number), str(op.get("text") or "")) for number, op in numbered)


def _patched(project: Project, path: str, ops: Sequence[Mapping[str, Any]]) -> "CheckedDesign":
    from rebut.checking import compile_design
    from rebut.plans.editing.drafts import Draft
    from rebut.plans.patches import Patch
    from rebut.project.loading import load_files

    base = load_files(project, project.design_files(path))
    history = Draft.of(base, project, project.name(path)).history(Patch.read({"ops": ops}).ops)
    return compile_design(history[-1].design(exact=True), project)


def with_plans(report: Report, project: Project) -> Iterator[tuple[Report, Subject]]:
    """A report of `review`, and each plan that it lists, derived again from the files."""
    from rebut.plans.approval import deciding
    from rebut.plans.approval.ledger import Ledger

    def subject(plan: str) -> Subject:
        entry = Ledger(project.root).entry(plan)
        return subject_of(entry.status.path, {"root": project.root}, {"ops": to_json(entry.patch.ops)})

    shown = report.plan if isinstance(report, PatchReport) else None
    yield report, subject(shown.id) if shown else Subject(project)
    listed = report.plans if isinstance(report, ReviewReport) else ()
    for waiting in sorted(listed, key=lambda plan: not plan.weakens):
        try:
            yield deciding.show(project, waiting.id), subject(waiting.id)
        except Refusal as refusal:
            yield Report.refused(refusal), Subject(project)
