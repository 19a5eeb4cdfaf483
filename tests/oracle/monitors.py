"""What a claim makes of a run, one configuration at a time.

A scope cuts segments out of the run: one from every `q` (for `after` alone, the first) up to the next `r`.
Segments may overlap. Each is followed separately, and the claim must hold in all of them.
"""

from typing import NamedTuple


class Segment(NamedTuple):
    broken: bool = False
    entries: int = 0
    inside: bool = False
    seen: bool = False
    waited: int | None = None
    """For how long a response has been owed."""
    premise: bool = False


class Monitor(NamedTuple):
    segments: frozenset[Segment] = frozenset()
    opened: bool = False
    broken: bool = False
    tested: bool = False
    """Whether a segment that counts has held the claim's premise."""
    owes: bool = False
    """Whether the claim is broken if this stays true for ever."""


def advance(claim, monitor, p, s, q, r, elapsed=0):
    if monitor.broken:
        return monitor
    segments, broken, tested = set(monitor.segments), False, monitor.tested
    closes = r and claim.scope in ("before", "between", "until")
    opens = {
        "globally": not monitor.opened,
        "before": not monitor.opened,
        "after": q and not monitor.opened,
        "between": q and not r,
        "until": q and not r,
    }[claim.scope]
    if opens:
        segments.add(Segment())
    if closes:
        broken = any(each.broken or _owes(claim, each) for each in segments)
        tested |= any(each.premise for each in segments)
        segments = set()
    segments = frozenset(_extend(claim, each, p, s, elapsed) for each in segments)
    # Under `before` and `between`, a segment that never closes does not count.
    counted = () if claim.scope in ("before", "between") else segments
    return Monitor(
        segments,
        monitor.opened or opens,
        broken or any(each.broken for each in counted),
        tested or any(each.premise for each in counted),
        any(_owes(claim, each) for each in counted),
    )


def _extend(claim, segment, p, s, elapsed):
    if segment.broken:
        return segment
    premise = segment.premise or p or claim.kind not in ("precedes", "leadsto", "within")
    if claim.kind == "always":
        return Segment(not p, premise=premise)
    if claim.kind in ("never", "cover"):
        return Segment(p, premise=premise)
    if claim.kind == "at most":
        entries = segment.entries + (p and not segment.inside)
        return Segment(entries > claim.n, entries, p, premise=premise)
    if claim.kind == "precedes":
        return Segment(p and not (s or segment.seen), seen=s or segment.seen, premise=premise)
    if claim.kind == "eventually":
        return Segment(seen=p or segment.seen, premise=premise)
    waited = segment.waited
    if claim.kind == "within" and waited is not None:
        waited += elapsed
        if waited > claim.n:
            return Segment(True, premise=premise)
    return Segment(waited=None if s else 0 if p and waited is None else waited, premise=premise)


def _owes(claim, segment):
    return not segment.seen if claim.kind == "eventually" else segment.waited is not None
