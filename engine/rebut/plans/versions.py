"""One side of a change: a design, and all that checking it has shown."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from rebut.checking import CheckedDesign, Examination, compile_design
from rebut.explore.limits import Limits
from rebut.graph.assessing import Assessment
from rebut.graph.violations import Violation
from rebut.model import declarations as d
from rebut.model.design import Design
from rebut.project.files import Project
from rebut.report.findings import Finding
from rebut.report.reports import ClaimResult, Report

if TYPE_CHECKING:
    from rebut.plans.surveys import Survey

Key = tuple[str, ...]
"""The same for the same fault in another version."""

Declarations = tuple[d.Declaration, ...]
BEHAVIOUR = d.Machine | d.System | d.Extension | d.Claim | d.Constant | d.TypeAlias


def declarations_of(machine: str, behaviour: Declarations) -> Declarations:
    """A machine or system, and whatever outside it may bear on it."""
    holders = [one for one in behaviour if isinstance(one, d.Machine | d.System)]
    own = next(one for one in holders if one.name == machine)
    names = {machine, *(member.name for member in own.members if isinstance(member, d.Machine))}

    def bears_on_it(one: d.Declaration) -> bool:
        if isinstance(one, d.Extension):
            return str(one.target) == machine or one.target.parts[-1] in names
        return one is own or not isinstance(one, d.Machine | d.System)

    return tuple(filter(bears_on_it, behaviour))


class Version:
    """Nothing is searched again that is the same in the version which this one is `like`.

    `earlier` is an assessment of this very graph, from another call.
    """

    def __init__(
        self,
        checked: CheckedDesign,
        limits: Limits,
        like: "Version | None" = None,
        earlier: Assessment | None = None,
    ) -> None:
        self.checked, self.limits, self._like, self._earlier = checked, limits, like, earlier
        self._surveys: dict[str, Survey] = {}

    def revised(self, design: Design, project: Project, limits: Limits | None = None) -> "Version":
        return Version(compile_design(design, project), limits or self.limits, self)

    @cached_property
    def behaviour(self) -> Declarations:
        return tuple(one for one in self.checked.design.declarations if isinstance(one, BEHAVIOUR))

    @cached_property
    def examination(self) -> Examination:
        return Examination(self.checked, self.limits, self._searched, earlier=self._earlier)

    def violations_of(self, rule: str) -> set[Key]:
        """Without the cost of the other rules."""
        return set(
            map(_key_of, Examination(self.checked, self.limits, self._searched, rule).graph.violations)
        )

    @property
    def _searched(self) -> Report | None:
        like = self._like
        return like.examination.behaviour if like and like.behaviour == self.behaviour else None

    def shares(self, machine: str, other: "Version") -> bool:
        """Whether both have this machine, and say just the same of it."""
        if machine not in self.checked.machines.names or machine not in other.checked.machines.names:
            return False
        return declarations_of(machine, self.behaviour) == declarations_of(machine, other.behaviour)

    def survey(self, machine: str) -> "Survey":
        from rebut.plans.surveys import Survey

        if machine not in self._surveys:
            if self._like and self.shares(machine, self._like):
                return self._like.survey(machine)
            verdicts = {name: result.verdict for name, result in self.claims.items()}
            self._surveys[machine] = Survey(self.checked.machines.one(machine), verdicts, self.limits)
        return self._surveys[machine]

    @cached_property
    def _claim_elements(self) -> dict[str, str]:
        machines = self.checked.machines
        claims = (claim for machine in machines.all for claim in machine.claims)
        return {one.id: one.element for one in claims} | {one.id: one.element for one in machines.comparisons}

    def element_of(self, claim: str) -> str:
        """A claim's short id depends on what else there is, and its element does not."""
        return self._claim_elements.get(claim, claim)

    @cached_property
    def claims(self) -> dict[str, ClaimResult]:
        results = (*self.examination.behaviour.claims, *self.examination.graph.claims)
        return {self.element_of(result.id): result for result in results}

    def findings(self, surveyed: Iterable[str] = ()) -> dict[Key, Finding]:
        """Those of `check`, and those of `reach` for the machines that are `surveyed`."""
        checked, graph = self.checked, self.examination.graph
        keys = {id(one.finding): _key_of(one) for one in graph.violations}
        machines = (name for name in surveyed if name in checked.machines.names)
        warnings = (one for name in machines for one in self.survey(name).warnings)
        found = (
            *self.examination.behaviour.findings,
            *graph.findings,
            *checked.sources.findings(),
            *warnings,
        )
        remarks = {(one.code, one.message): one for one in checked.design.remarks}
        return {keys.get(id(one)) or self._key(one): one for one in found} | remarks

    def _key(self, finding: Finding) -> Key:
        if finding.invariant in self._claim_elements:
            return finding.code, self.element_of(finding.invariant)
        return finding.code, finding.invariant, *finding.elements


def _key_of(violation: Violation) -> Key:
    return violation.rule.code, *violation.key
