"""What happens by itself when the design changes: plans are checked again, alone and in pairs, and items
whose claims now pass are closed.

No process watches the files. Whoever next uses the board does what is due, and each result is stored with
a stamp of the files that it holds for. The checking is done outside any lock.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

from rebut import __version__
from rebut.board.items import close
from rebut.board.seats import changing, has_seats
from rebut.explore.limits import Limits
from rebut.model.design import Design
from rebut.plans.approval.ledger import conclude, offer, patch_of
from rebut.plans.approval.records import REBUT, Check, Holding, Item, Proposal, Touch
from rebut.plans.approval.store import Store, reading
from rebut.plans.patches import Patch
from rebut.project.files import Project
from rebut.report.findings import Finding
from rebut.report.refusals import Refusal
from rebut.report.reports import to_json

if TYPE_CHECKING:
    from rebut.plans.deriving import Derivation

ROUNDS = 3


class _Overtaken(Exception):
    """Time ran out, or the files changed, while something was being checked."""


class Files:
    """The project's designs, each as it was when first asked for."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._designs: dict[str, Design | None] = {}

    def design(self, path: str) -> Design | None:
        """None if it has errors."""
        from rebut.plans.deriving import design_at

        if path not in self._designs:
            self._designs[path] = None
            with suppress(Refusal):
                self._designs[path] = design_at(self._project, path) or Design(())
        return self._designs[path]

    def stamp(self, *paths: str) -> str:
        designs = {path: self.design(path) for path in paths}
        contents = {path: design and (design.digest, design.texts) for path, design in designs.items()}
        return hashlib.sha256(json.dumps([__version__, contents], sort_keys=True).encode()).hexdigest()


class Upkeep:
    def __init__(self, project: Project, limits: Limits) -> None:
        self.project, self.limits, self.files = project, limits, Files(project)
        self.derived: dict[str, Derivation] = {}
        """By the id of the plan, for the designs that `files` holds."""

    def catch_up(self) -> bool:
        """Says whether all that was due is done."""
        if not has_seats(self.project.root):
            return True
        for _ in range(ROUNDS):
            with suppress(_Overtaken):
                self._do_what_is_due()
                return True
            self.files, self.derived = Files(self.project), {}
        return False

    def is_checked(self, store: Store, plan: Proposal) -> bool:
        return bool(store.one(Check, plan=plan.id, other="", stamp=self._stamp_of(plan, _watched(store))))

    def _stamp_of(self, plan: Proposal, watched: list[str]) -> str:
        return f"{self.files.stamp(plan.path)} {self.files.stamp(*watched)}"

    def _do_what_is_due(self) -> None:
        with reading(self.project.root) as store:
            plans, watched = store.all(Proposal, status="waiting"), _watched(store)
            stamps, items = {one.plan: one.stamp for one in store.all(Check, other="")}, store.all(Item)
        for plan in plans:
            if stamps.get(plan.id) != self._stamp_of(plan, watched):
                self._check_again(plan, watched)
        due = [one for one in items if one.claim and one.stamp != self.files.stamp(one.path)]
        for path in dict.fromkeys(one.path for one in due):
            self._try_items(path, [one for one in due if one.path == path])
        with reading(self.project.root) as store:
            pairs = _untried_pairs(store)
        for pair in pairs:
            self._combine(*pair)

    @contextmanager
    def _keeping(self, *paths: str) -> Iterator[Store]:
        """The transaction that stores a result, if it is whole and the designs at `paths` have not moved."""
        self._require_time()
        with changing(self.project.root) as store:
            if Files(self.project).stamp(*paths) != self.files.stamp(*paths):
                raise _Overtaken
            yield store

    def _require_time(self) -> None:
        if self.limits.out_of_time:
            raise _Overtaken

    def _derive(self, project: Project, plan: Proposal, patch: Patch) -> "Derivation | Finding":
        """A derivation that passes, or what stops it."""
        from rebut.plans.deriving import derive

        self._require_time()
        try:
            derivation = derive(project, plan.path, patch, self.limits)
        except Refusal as refusal:
            return refusal.findings[0]
        judgement = derivation.judgement
        obstacles = [judgement.findings[key] for key in judgement.blocking]
        return min(obstacles, key=lambda one: one.witness is None) if obstacles else derivation

    def _check_again(self, plan: Proposal, watched: list[str]) -> None:
        from rebut.plans.footprints import footprint

        patch = patch_of(plan)
        if (design := self.files.design(plan.path)) and patch.ops and patch.base_digest:
            patch = replace(patch, base_digest=design.digest)
        outcome = self.derived.get(plan.id) or self._derive(self.project, plan, patch)
        touches: list[Touch] = []
        if not isinstance(outcome, Finding) and outcome.report.plan:
            self.derived[outcome.report.plan.id] = outcome
            touches = footprint(outcome, plan.path, watched, self.limits)
        with self._keeping(plan.path, *watched) as store:
            if store.one(Proposal, id=plan.id, status="waiting"):
                _settle(store, plan, patch, outcome, touches, self._stamp_of(plan, watched))

    def _try_items(self, path: str, items: list[Item]) -> None:
        self._require_time()
        outcomes = dict.fromkeys(items, ("unreadable", ""))
        with suppress(Refusal):
            if design := self.files.design(path):
                outcomes = _outcomes(items, design, self.project, self.limits)
        with self._keeping(path) as store:
            for item, (verdict, caveats) in outcomes.items():
                if not store.one(Item, number=item.number):
                    continue
                if verdict in ("pass", "covered"):
                    close(store, item, REBUT, "passed", caveats)
                else:
                    store.put(replace(item, stamp=self.files.stamp(path), verdict=verdict))

    def _combine(self, first: Proposal, second: Proposal) -> None:
        self.files.stamp(first.path, second.path)  # before they are checked, so that an edit in between shows
        obstacle = self._one_upon_another(first, second) or self._one_upon_another(second, first)
        with self._keeping(first.path, second.path) as store:
            still_wait = all(store.one(Proposal, id=one.id, status="waiting") for one in (first, second))
            if still_wait and not _is_tried(store, first, second):
                store.put(Check(first.id, second.id, "", _stored(obstacle)))
                if obstacle:
                    store.log(REBUT, "clash", f"{first.id} {second.id}")

    def _one_upon_another(self, first: Proposal, second: Proposal) -> Finding | None:
        """What `second` would meet once `first` was approved."""
        alone = self.derived.get(first.id) or self._derive(self.project, first, patch_of(first))
        if isinstance(alone, Finding):
            raise _Overtaken
        self.derived[first.id] = alone
        approved = replace(self.project, overlay=alone.files)
        together = self._derive(approved, second, replace(patch_of(second), base_digest=""))
        return together if isinstance(together, Finding) else None


def _outcomes(
    items: list[Item], design: Design, project: Project, limits: Limits
) -> dict[Item, tuple[str, str]]:
    """How each one's claim fares, with the bounds and assumptions that this leans on."""
    from rebut.board.names import Wordings
    from rebut.plans.deriving import version_of

    version = version_of(design, project, limits)
    wordings = Wordings(version.checked)
    entries = {version.element_of(one.id): one for one in version.examination.manifest.claims}

    def outcome(item: Item) -> tuple[str, str]:
        if not (result := version.claims.get(item.claim)):
            return "gone", ""
        if not wordings.is_as_asked(item.claim, item.wording):
            return "reworded", ""
        entry = entries.get(item.claim)
        return str(result.verdict), "; ".join(dict.fromkeys([*entry.bounds, *entry.assumes] if entry else []))

    return {item: outcome(item) for item in items}


def _watched(store: Store) -> list[str]:
    return sorted({one.path for one in store.all(Holding)})


def _settle(
    store: Store,
    plan: Proposal,
    patch: Patch,
    outcome: "Derivation | Finding",
    touches: list[Touch],
    stamp: str,
) -> None:
    """The plan stands, gives way to the one that its patch now makes, or is stale until the files change."""
    was_stale = any(one.finding for one in store.all(Check, plan=plan.id, other=""))
    obstacle = outcome if isinstance(outcome, Finding) else _bar_to_offering(store, plan, patch, outcome)
    if obstacle:
        store.put(Check(plan.id, "", stamp, _stored(obstacle)))
        if not was_stale:
            store.log(REBUT, "stale", plan.id)
        return
    assert not isinstance(outcome, Finding) and outcome.report.plan
    fresh = outcome.report.plan
    if fresh.id != plan.id:
        conclude(store, replace(plan, status="replaced", why=fresh.id))
        offer(store, plan.path, patch, fresh, plan.author)
        store.log(REBUT, "rebase", f"{plan.id} {fresh.id}")
    elif was_stale:
        store.log(REBUT, "revive", plan.id)
    store.put(Check(fresh.id, "", stamp, ""))
    store.drop(Touch, plan=fresh.id)
    for touch in touches:
        store.put(touch)


def _bar_to_offering(store: Store, plan: Proposal, patch: Patch, derivation: "Derivation") -> Finding | None:
    fresh = derivation.report.plan
    if not fresh:
        return Finding.of("patch.conflict", "The design already says all that it does.")
    if patch.base and fresh.id != plan.id:  # whoever made the later edits must not do so in its author's name
        return Finding.of("patch.conflict", "The files have been edited again since it was proposed.")
    if store.one(Proposal, id=fresh.id, status="rejected"):
        return Finding.of("patch.rejected", f"It would now be plan {fresh.id}, which a person rejected.")
    return None


def _untried_pairs(store: Store) -> list[tuple[Proposal, Proposal]]:
    """One author's plans are most often drafts of one change. Edited files are the base of all the others."""
    sound = {one.plan for one in store.all(Check, other="", finding="")}
    plans = [one for one in store.all(Proposal, status="waiting") if one.id in sound and patch_of(one).ops]
    pairs = (pair for pair in combinations(plans, 2) if pair[0].author != pair[1].author)
    return [pair for pair in pairs if not _is_tried(store, *pair)]


def _is_tried(store: Store, first: Proposal, second: Proposal) -> bool:
    return any(store.one(Check, plan=x.id, other=y.id) for x, y in ((first, second), (second, first)))


def _stored(finding: Finding | None) -> str:
    """Its place and its repairs belong to a text that no file has."""
    return json.dumps(to_json(replace(finding, location="", fix="", missing=()))) if finding else ""
