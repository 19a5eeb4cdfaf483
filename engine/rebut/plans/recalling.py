"""Keeps the last patch's base, since an agent proposes one patch after another to the same design.

Every file is still read at every call. A parse is kept only for the very text that gave it, and the
analysis only for the very declarations, so nothing here can go stale.
"""

import threading
from operator import is_

from rebut.checking import CheckedDesign, compile_design
from rebut.explore.limits import Limits
from rebut.graph.assessing import Assessment
from rebut.lang.machines import check_machines
from rebut.model.design import Design
from rebut.plans.versions import Version
from rebut.project.files import Project
from rebut.project.loading import load


class _Last(threading.local):
    """Machines and their searches are not kept: they may be large, and they depend on a call's limits."""

    design: Design = Design(())
    assessment: Assessment | None = None


_last = _Last()


def recall(project: Project, path: str, limits: Limits) -> Version:
    """The design at `path` as it is now."""
    known, earlier = _last.design, _last.assessment
    parsed = {name: (text, known.declared_in(name)) for name, text in known.texts.items()}
    design = load(project, path, parsed=parsed)
    if not (earlier and _is_same(design, known)):
        return Version(compile_design(design, project), limits)
    checked = CheckedDesign(known, project, check_machines(known), earlier.graph, earlier.rulebook)
    return Version(checked, limits, earlier=earlier)


def remember(base: Version) -> None:
    assessment = base.examination.graph
    _last.design, _last.assessment = base.checked.design, assessment if assessment.is_final else None


def _is_same(one: Design, other: Design) -> bool:
    """Equal declarations may stand on other lines. What is imported is read afresh, so is never the same."""
    mine, theirs = one.declarations, other.declarations
    return one.texts == other.texts and len(mine) == len(theirs) and all(map(is_, mine, theirs))
