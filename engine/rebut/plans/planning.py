"""The plan that a person is shown, for a change that has passed."""

import difflib
import hashlib
import json
from collections.abc import Iterator, Mapping

from rebut import __version__
from rebut.plans.changes import Change
from rebut.plans.judging import Judgement
from rebut.plans.obligations import obligations
from rebut.plans.patches import Patch
from rebut.plans.staleness import stale_claims, stale_proofs
from rebut.report.manifest import Manifest
from rebut.report.patches import ManifestChange, Plan
from rebut.report.reports import to_json

ID_LENGTH = 10

Contents = Mapping[str, tuple[bytes, bytes]]
"""Each file that differs, before and after. One that is not there is empty."""


def make_plan(judgement: Judgement, patch: Patch, path: str, contents: Contents) -> Plan:
    change = judgement.change
    digests = [version.checked.design.digest for version in (change.base, change.after)]
    hashes = {name: [hashlib.sha256(data).hexdigest() for data in pair] for name, pair in contents.items()}
    grounds = json.dumps([__version__, path, to_json(patch), digests, hashes], sort_keys=True)
    fingerprint = hashlib.sha256(grounds.encode()).hexdigest()
    return Plan(
        id=fingerprint[:ID_LENGTH],
        fingerprint=f"sha256:{fingerprint}",
        class_="weakening" if judgement.weakenings else "ordinary",
        intent=patch.intent,
        weakenings=tuple(judgement.weakenings),
        obligations=obligations(change),
        manifest=tuple(_manifest_delta(change)),
        digest=digests[1],
        diff="".join(line for name in sorted(contents) for line in _diff(name, *contents[name])),
    )


def _diff(name: str, before: bytes, after: bytes) -> Iterator[str]:
    old, new = (_lines(data) for data in (before, after))
    sides = (f"a/{name}" if before else "/dev/null", f"b/{name}" if after else "/dev/null")
    for line in difflib.unified_diff(old, new, *sides, n=2):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(data: bytes) -> list[str]:
    *whole, last = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
    return [*(f"{line}\n" for line in whole), *filter(None, [last])]


def _manifest_delta(change: Change) -> Iterator[ManifestChange]:
    before, after = (_entries(version.examination.manifest) for version in (change.base, change.after))
    stale = stale_claims(change)
    for name in before | after:
        was, now = before.get(name, ""), after.get(name, "")
        if was != now or name in stale:
            yield ManifestChange(id=name, before=was, after=now, stale=stale.get(name, ""))
    yield from stale_proofs(change)


def _entries(manifest: Manifest) -> dict[str, str]:
    entries = {}
    for claim in manifest.claims:
        grounds = "; ".join([*claim.bounds, *claim.assumes])
        entries[claim.id] = f"{claim.level} ({grounds})" if grounds else str(claim.level)
    entries |= {one.element: "opaque" for one in manifest.opaque if one.block}
    return entries | {one.element: f"tied to {one.source}" for one in manifest.tied_to_code}
