"""From a patch to its report. Nothing is stored, so the same files always give the same plan."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

from rebut.checking import compile_design
from rebut.collector import collector_paused
from rebut.explore.limits import Limits
from rebut.model.design import Design
from rebut.plans.approval.receipts import SIGNERS
from rebut.plans.blame import culprits
from rebut.plans.editing.drafts import Draft
from rebut.plans.judging import Judgement
from rebut.plans.patches import Patch
from rebut.plans.planning import Contents, make_plan
from rebut.plans.recalling import recall, remember
from rebut.plans.repairs.search import Mender
from rebut.plans.revisions import Revision
from rebut.plans.versions import Key, Version
from rebut.plans.workbench import Workbench
from rebut.project.files import Project
from rebut.project.loading import load, load_files
from rebut.report.findings import Finding, worst_first
from rebut.report.patches import PatchReport
from rebut.report.refusals import Refusal
from rebut.report.verdicts import Verdict
from rebut.report.wording import counted, listing


@dataclass(frozen=True)
class Derivation:
    """`files` is what approving the plan would write into the design."""

    report: PatchReport
    judgement: Judgement
    files: dict[str, bytes] = field(default_factory=dict)


@collector_paused()
def derive(project: Project, path: str, patch: Patch, limits: Limits) -> Derivation:
    """If the patch has a `base`, that is a commit's full id."""
    return (_from_files if patch.base else _from_operations)(project, path, patch, limits)


def design_at(project: Project, path: str) -> Design | None:
    try:
        return load(project, path)
    except Refusal as refusal:
        if refusal.findings[0].code == "input.path" and not project.design_files(path):
            return None
        raise


def version_of(design: Design | None, project: Project, limits: Limits) -> Version:
    """A design that is not there yet, or no longer, is an empty one."""
    return Version(compile_design(design or Design(()), project), limits)


def _from_operations(project: Project, path: str, patch: Patch, limits: Limits) -> Derivation:
    is_first_file = patch.ops and not project.design_files(path)
    base = version_of(None, project, limits) if is_first_file else recall(project, path, limits)
    _require_current(base.checked.design, patch)
    history = Draft.of(base.checked.design, project, project.name(path)).history(patch.ops)
    draft, bench = history[-1], Workbench(base, patch)
    try:
        result = base.revised(draft.design(exact=True), project) if patch.ops else base
    except Refusal as refusal:
        raise Refusal(*map(draft.located, refusal.findings)) from None
    judgement = bench.judge(result)
    remember(base)
    blamed = _blamed(bench, judgement, history)
    inherited = {id(finding) for finding in base.examination.behaviour.findings}
    findings = [
        replace(
            one if id(judgement.findings[key]) in inherited else draft.located(one),
            introduced_by=blamed.get(key),
        )
        for key, one in _mended(bench, draft, judgement).items()
    ]
    contents = {name: (_read(project, name), data) for name, data in draft.files.items()}
    return Derivation(_report(judgement, findings, patch, path, contents), judgement, draft.files)


def _blamed(bench: Workbench, judgement: Judgement, history: list[Draft]) -> dict[Key, int]:
    new = {key: judgement.findings[key] for key in judgement.blocking if key in judgement.new}
    violations = {id(one.finding) for one in judgement.change.after.examination.graph.violations}
    rules = {one.invariant for one in new.values()} if violations >= set(map(id, new.values())) else set()
    blamed = culprits(new, history, partial(bench.faults, rules=rules))
    return {} if bench.base.limits.out_of_time else blamed


def _from_files(project: Project, path: str, patch: Patch, limits: Limits) -> Derivation:
    revision = Revision.at(project.root, patch.base)
    try:
        earlier = design_at(revision, path) or _before_a_move(revision, project, path)
        base = version_of(earlier, revision, limits)
    except Refusal as refusal:
        then = (replace(one, message=f"In the base revision: {one.message}") for one in refusal.findings)
        raise Refusal(*then) from None
    _require_current(base.checked.design, patch)
    result = version_of(design_at(project, path) if earlier else load(project, path), project, limits)
    bench = Workbench(base, patch)
    judgement = bench.judge(result)
    draft = Draft.of(result.checked.design, project, project.name(path))
    findings = list(_mended(bench, draft, judgement).values())
    if not earlier:
        findings.append(Finding.of("patch.no_base", f"The base revision has no design at `{path}`."))
    designs = (version.checked.design for version in (base, result))
    names = {name for one in designs for name in (*one.texts, *(part.span.file for part in one.declarations))}
    pairs = {name: (_read(revision, name), _read(project, name)) for name in sorted({*names, SIGNERS})}
    contents = {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}
    return Derivation(_report(judgement, findings, patch, path, contents), judgement)


def _before_a_move(revision: Revision, project: Project, path: str) -> Design | None:
    """The designs of the same kind that have gone, so that renaming a file does not wipe its past."""
    kinds = {PurePosixPath(file).suffix for file in project.design_files(path)}
    gone = (
        file for file in revision.blobs if PurePosixPath(file).suffix in kinds and not project.is_file(file)
    )
    files = [file for file in sorted(gone) if file.endswith(".rebut") or _is_a_design(revision, file)]
    return load_files(revision, files) if files else None


def _is_a_design(project: Project, file: str) -> bool:
    try:
        return bool(load(project, file).declarations)
    except Refusal:
        return False


def _read(project: Project, name: str) -> bytes:
    """A checkout may change line ends, which changes nothing."""
    return project.read(name).replace(b"\r\n", b"\n") if project.is_file(name) else b""


def _require_current(base: Design, patch: Patch) -> None:
    if patch.base_digest and patch.base_digest != base.digest:
        message = f"The design has changed since `base_digest` was taken: it is now {base.digest}."
        raise Refusal.of("patch.conflict", message, fix="Read it again, and write the patch against that.")


def _mended(bench: Workbench, draft: Draft, judgement: Judgement) -> dict[Key, Finding]:
    blocking = {
        key: judgement.findings[key]
        for key in judgement.blocking
        if not key[0].startswith("patch.") or any(one.ops for one in judgement.findings[key].missing)
    }
    return judgement.findings | (Mender(bench, draft, judgement).mended(blocking) if blocking else {})


def _report(
    judgement: Judgement, findings: list[Finding], patch: Patch, path: str, contents: Contents
) -> PatchReport:
    change, verdict = judgement.change, judgement.verdict
    changes_something = bool(contents or judgement.weakenings)
    plan = (
        make_plan(judgement, patch, path, contents) if verdict is Verdict.PASS and changes_something else None
    )
    if plan:
        kind = " It weakens the design." if plan.weakenings else ""
        summary = f"Plan {plan.id} waits for a person: `rebut approve {plan.id}`.{kind}"
    elif judgement.blocking:
        first, *others = worst_first(judgement.findings[key] for key in judgement.blocking)
        summary = f"No plan: {first.message}" + (
            f" ({counted(len(others), 'more finding')})" if others else ""
        )
    else:
        summary = "Nothing changes, so there is nothing to approve."
    return PatchReport(
        verdict=verdict,
        summary=summary,
        digest=change.base.checked.design.digest,
        machines=tuple(
            one for one in change.after.examination.behaviour.machines if one.name in change.touched
        ),
        claims=judgement.claims,
        findings=worst_first(findings),
        old_failures=_listed(judgement.old_failures.values()),
        plan=plan,
    )


def _listed(failures: Collection[Finding]) -> tuple[str, ...]:
    blamed: dict[str, dict[str, None]] = {}
    for finding in failures:
        blamed.setdefault(finding.invariant, {}).update(dict.fromkeys(finding.elements[:1]))
    return tuple(f"{invariant}: {listing(elements, most=4)}" for invariant, elements in blamed.items())
