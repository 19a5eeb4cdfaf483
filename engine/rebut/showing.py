"""Finds the design that a report speaks of, so that its witnesses can be drawn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rebut.calls import Call, Options
from rebut.project.files import DEFAULT_PATH, Project
from rebut.render.subjects import Subject

if TYPE_CHECKING:
    from rebut.checking import CheckedDesign


def subject_of(path: str | Path | None, options: Options, ops: Sequence[Mapping[str, Any]] = ()) -> Subject:
    """The design of a call with these arguments. With `ops`, it is the design as they would leave it."""
    project = Project(Path(options.get("root", ".")))
    if (source := options.get("source")) is not None:
        from rebut.project.loading import INLINE

        project = Project(project.root, {INLINE: source.encode(errors="replace")})

    def compile() -> "CheckedDesign":
        call = Call(path, options)
        return _patched(project, call.path, ops) if ops else call.compiled()

    return Subject(project, str(path or DEFAULT_PATH), compile)


def _patched(project: Project, path: str, ops: Sequence[Mapping[str, Any]]) -> "CheckedDesign":
    from rebut.checking import compile_design
    from rebut.plans.editing.drafts import Draft
    from rebut.plans.patches import Patch
    from rebut.project.loading import load_files

    base = load_files(project, project.design_files(path))
    history = Draft.of(base, project, project.name(path)).history(Patch.read({"ops": ops}).ops)
    return compile_design(history[-1].design(exact=True), project)
