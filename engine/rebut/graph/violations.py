"""A binding that fails its rule: the finding that reports it, and the repairs that its rule suggests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from rebut.graph.answers import Answer
from rebut.graph.elements import Element
from rebut.graph.explaining import false_part, path_ids, witness
from rebut.graph.rules import Rule, TypedCase, TypedRepair
from rebut.graph.terms import WORLD, Env, binder
from rebut.report.findings import Finding, Missing, Operation
from rebut.report.witnesses import Structural
from rebut.report.wording import listing

MOST_CANDIDATES = 5  # from one `repair`


@dataclass(frozen=True, eq=False)
class Violation:
    rule: Rule
    case: TypedCase
    env: Env
    refutation: Answer | None = None

    @cached_property
    def elements(self) -> tuple[Element, ...]:
        bound = (self.env[loop.key] for loop in self.case.loops)
        return tuple(dict.fromkeys(value for value in bound if isinstance(value, Element)))

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same for the same fault in another version of the design."""
        bound = [self.env[loop.key] for loop in self.case.loops]
        names = (one.id if isinstance(one, Element) else str(one) for one in bound)
        case = next(number for number, case in enumerate(self.rule.cases) if case is self.case)
        return (self.rule.id, *names, f"#{case + 1}")

    @cached_property
    def path(self) -> list[Element]:
        return witness(self.case.loops, self.case.requirement, dict(self.env))

    @cached_property
    def finding(self) -> Finding:
        case, env, path = self.case, dict(self.env), self.path
        blamed = self.elements or path[:1]
        missing = case.missing.prose(env) if case.missing else f"`{false_part(case.requirement, env)}`"
        finding = Finding(
            code=self.rule.code,
            severity=self.rule.severity,
            invariant=self.rule.id,
            message=case.message.prose(env) if case.message else self._plain_message(),
            elements=tuple(element.id for element in blamed),
            location=str(blamed[-1].span if blamed else self.rule.declaration.span),
            witness=Structural(path=path_ids(path)) if path else None,
            missing=(Missing(missing),),
        )
        if answer := self.refutation:
            message = f"{finding.message} {answer.reason}".rstrip()
            return replace(
                finding,
                message=message,
                location=str(answer.span or finding.location),
                because=answer.because,
                witness=answer.witness or finding.witness,
                missing=(Missing(answer.missing),) if answer.missing else finding.missing,
            )
        return finding

    def _plain_message(self) -> str:
        graph = self.env[WORLD].graph
        bound = (self.env[loop.key] for loop in self.case.loops)
        names = listing(graph.short_name(one) if isinstance(one, Element) else str(one) for one in bound)
        sentence = self.rule.declaration.sentence.rstrip(".")
        return f"{names or 'The design'} breaks {self.rule.id}{f': {sentence}' if sentence else ''}."

    def candidates(self, file: str) -> Iterator[Missing]:
        """Repairs that nothing has checked yet. What belongs to no element is added to `file`."""
        for repair in self.case.repairs:
            if repair.condition and not repair.condition.run(dict(self.env)):
                continue
            for env in islice(binder(repair.loops)(dict(self.env)), MOST_CANDIDATES):
                operations = tuple(_operations(repair, env, file))
                yield Missing(repair.requirement.prose(env), operations, repair.declaration.weakens or None)


def _operations(repair: TypedRepair, env: Env, file: str) -> Iterator[Operation]:
    for edit, (target, text) in zip(repair.declaration.edits, repair.edits, strict=True):
        element = target.run(env)
        yield Operation(edit.op, element.id if element else file, text.source(env) if text else "")
