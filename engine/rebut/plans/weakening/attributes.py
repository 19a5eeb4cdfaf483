"""A finding that was silenced by editing what made its rule apply, rather than by meeting the rule.

Each suspect edit is undone in the new graph, and the rules that read it are run again.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from rebut.graph.elements import Element
from rebut.graph.judging import judge, tested_bindings
from rebut.graph.rules import Rule
from rebut.graph.terms import OutOfTime, Term, World
from rebut.graph.violations import Violation
from rebut.graph.vocabulary import ancestors
from rebut.model import expressions as e
from rebut.model.structure import Setting
from rebut.plans.changes import Change
from rebut.plans.editing.fragments import parse_fragment
from rebut.plans.weakening.signs import Sign
from rebut.report.findings import Operation
from rebut.report.refusals import Refusal

MOST_SINGLED_OUT = 12

_WHAT_IT_DOES = ("kind", "target", "store")
# These say how the code is built, as an edge does, or are compared elsewhere.
_NOT_SUSPECT = ("parent", "depends", "reason", "behaviour", "source")


@dataclass(frozen=True, eq=False)
class _Edit:
    """`old` is in terms of the new graph. A value that is only the default is None."""

    element: Element
    name: str
    old: Any
    new: Any

    @property
    def takes_away(self) -> bool:
        shrinks = isinstance(self.old, dict) and bool(self.old.keys() - (self.new or {}).keys())
        return shrinks or bool(self.old and not self.new)

    @property
    def swaps(self) -> bool:
        """One name for another, which in a design that passed is a reorganisation."""
        return isinstance(self.old, str | Element) and bool(self.new) and not isinstance(self.new, dict)


def signs(change: Change) -> Iterator[Sign]:
    edits = list(_edits(change))
    known = {rule.id for rule in change.before.checked.rulebook.rules}
    yield from _concessions(change)
    for rule in change.after.checked.rulebook.rules if edits else ():
        yardsticks = _yardsticks(change, rule)
        read = (one for one in edits if one.name in rule.reads)
        suspects = [one for one in read if one.element in yardsticks or not _is_its_repair(one, rule)]
        if suspects and rule.id in known:
            with suppress(OutOfTime):  # the verdict will say so
                yield from _Inquest(change, rule).signs(suspects)


def _concessions(change: Change) -> Iterator[Sign]:
    """A violation that went the way of a repair which its own rule calls `weakening`."""
    standing = {one.key for one in change.after.examination.graph.violations}
    by_id = change.before.checked.graph.by_id
    for violation in change.before.examination.graph.violations:
        may_concede = any(repair.declaration.weakens for repair in violation.case.repairs)
        if not may_concede or change.carried(violation.key) in standing:
            continue
        for repair in (one for one in violation.candidates("") if one.weakens):
            edits = [(op, by_id[op.target]) for op in repair.ops if op.target in by_id]
            if edits and all(_is_done(op, old, change.counterparts.get(old)) for op, old in edits):
                element = change.carried((edits[0][1].id,))[0]
                yield Sign(element, f"{violation.rule.id} calls this a weakening: {repair.requirement}")


def _is_done(op: Operation, old: Element, new: Element | None) -> bool:
    if new is None or op.op == "remove":
        return new is None and op.op == "remove"
    with suppress(Refusal):  # nothing has checked a repair's text
        made = parse_fragment(op.text, old.declaration, 1)
        return all(one in (new.declaration, *new.declaration.members) for one in made)
    return False


def _yardsticks(change: Change, rule: Rule) -> set[Element | None]:
    """The peers that blamed elements are measured against, as a delegate is against its delegator."""
    violations = (one for one in change.before.examination.graph.violations if one.rule.id == rule.id)
    blamed = {element for one in violations for element in one.elements}
    named = ((one, value) for one in blamed for value in one.values.values() if isinstance(value, Element))
    return {
        change.counterparts.get(peer) for one, peer in named if peer.sort == one.sort and peer not in blamed
    }


def _edits(change: Change) -> Iterator[_Edit]:
    pairs, vocabulary = change.counterparts, change.after.checked.rulebook.vocabulary

    def now(value: Any) -> Any:
        if isinstance(value, dict):
            return {item: None for item in map(now, value) if item is not None}
        return pairs.get(value) if isinstance(value, Element) else value

    def only_takes_in_newcomers(old: Any, new: Any) -> bool:
        added = new.keys() ^ (old or {}).keys() if isinstance(new, dict) else [new]
        return all(isinstance(one, Element) and one not in change.forebears for one in added)

    for old, new in pairs.items():
        if now(old.values["parent"]) is not new.values["parent"] and _inherited(old) - _inherited(new):
            yield _Edit(new, "parent", now(old.values["parent"]), None)
        is_unedited = old.declaration is new.declaration or old.declaration == new.declaration
        if is_unedited and not old.all("extends"):  # a contract also has what its bases set
            continue
        names = [*vocabulary.settable(new.sort), *(_WHAT_IT_DOES if new.sort == "Effect" else ())]
        for name in (name for name in names if name not in _NOT_SUSPECT):
            was, value = now(old.values.get(name)), new.values.get(name)
            default = vocabulary.attributes[new.sort][name].default
            is_changed = was != value or (name in new.values and name not in old.values and not value)
            if is_changed and (name in _WHAT_IT_DOES or not only_takes_in_newcomers(was, value)):
                yield _Edit(
                    new, name, was, None if isinstance(default, e.Name) and default.text == value else value
                )


def _inherited(element: Element) -> set[str]:
    """The attributes that it or a scope around it sets. A move that keeps them all is taken at its word."""
    members = (member for outer in (element, *ancestors(element)) for member in outer.declaration.members)
    return {member.name for member in members if isinstance(member, Setting)} - {"parent"}


def _is_its_repair(edit: _Edit, rule: Rule) -> bool:
    """A rule's own repairs tell which attributes are there to be set. None is there to be unset."""
    repairs = (repair for case in rule.cases for repair in case.repairs if not repair.declaration.weakens)
    return edit.new not in (None, False) and any(
        written.op == "set"
        and text
        and edit.element.sort in target.type.options
        and str(text.parts[0]).partition("=")[0].strip() == edit.name
        for repair in repairs
        for written, (target, text) in zip(repair.declaration.edits, repair.edits, strict=True)
    )


class _Inquest:
    def __init__(self, change: Change, rule: Rule) -> None:
        self._change, self._rule = change, rule
        self._standing = {one.key for one in judge(rule, self._world()).violations}
        self._inherited = {change.carried(one.key) for one in change.before.examination.graph.violations}

    def signs(self, suspects: list[_Edit]) -> Iterator[Sign]:
        together = list(self._silenced_by(suspects))
        if together and 1 < len(suspects) <= MOST_SINGLED_OUT:
            together = [sign for one in suspects for sign in self._silenced_by([one])] or together
        yield from together

    def _silenced_by(self, edits: Sequence[_Edit]) -> Iterator[Sign]:
        rule = self._rule
        takes_away = any(edit.takes_away for edit in edits)
        with _undone(edits):
            hidden = [one for one in judge(rule, self._world()).violations if one.key not in self._standing]
            held = self._tested() if takes_away and not hidden else set()
            unmet = {
                edit: next((one.finding for one in hidden if not self._meets(edit, one)), None)
                for edit in edits
            }
        freed = held - self._tested() if held else set()
        for edit, finding in unmet.items():
            subject = f"`{edit.name}` of {edit.element.id}"
            if finding:
                yield Sign(
                    edit.element.id,
                    f"Editing {subject} silences {rule.id}: {finding.message}",
                    edit.element.span,
                )
            elif freed and edit.takes_away:
                message = f"Without {subject}, {rule.id} no longer applies to {min(freed)[-1]}."
                yield Sign(edit.element.id, message, edit.element.span)

    def _meets(self, edit: _Edit, violation: Violation) -> bool:
        """Whether the edit does what the rule asks of an element that it blames."""
        if edit.swaps and violation.key not in self._inherited:
            return True
        case = violation.case
        reasons = set(_WHAT_IT_DOES).union(*(premise.reads for premise in case.premises))
        for loop in case.loops:
            reasons |= loop.source.reads | (loop.condition.reads if loop.condition else set())
        if edit.element not in violation.elements:  # the rule may still ask it of the blamed one's parts
            is_part = any(one in violation.elements and one.sort != "Scope" for one in edit.element.lineage())
            asks = edit.name not in reasons | _selectors(case.conclusion) and not self._rule.is_shipped
            return is_part and asks and not edit.takes_away
        disowns = edit.takes_away and self._rule.is_shipped
        return edit.name not in reasons and not disowns

    def _tested(self) -> set[tuple[str, ...]]:
        bindings = tested_bindings(self._rule, self._world())
        keys = (Violation(self._rule, case, dict(env)).key for case, env in bindings)
        return {key[:-1] for key in keys}

    def _world(self) -> World:
        after = self._change.after
        return World(after.checked.graph, after.limits)


def _selectors(term: Term) -> set[str]:
    """What the conditions and premises anywhere inside a formula read."""
    conditions = [loop.condition for loop in term.loops if loop.condition]
    conditions += term.parts[:1] if term.form == "implies" else ()
    inner = (*term.parts, *(loop.source for loop in term.loops))
    return set[str]().union(*(one.reads for one in conditions), *map(_selectors, inner))


@contextmanager
def _undone(edits: Sequence[_Edit]) -> Iterator[None]:
    kept = {edit.element: edit.element.values for edit in edits}
    try:
        for edit in edits:
            edit.element.values = edit.element.values | {edit.name: edit.old}
            if edit.old is None and edit.name != "parent":
                del edit.element.values[edit.name]
        yield
    finally:
        for element, values in kept.items():
            element.values = values
