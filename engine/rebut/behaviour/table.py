"""For each kind of claim: the counterexamples that there could be, and the row that judges each."""

from rebut.behaviour.inquiry import Seeker
from rebut.behaviour.liveness import seek_unfinished
from rebut.behaviour.recovery import seek_leak, seek_stranded
from rebut.behaviour.rules import LIVENESS, POSSIBILITY, RECOVERY, SAFETY, Row
from rebut.behaviour.safety import seek_violation

Checks = tuple[tuple[Row, Seeker], ...]

SAFETY_ALONE: Checks = ((SAFETY, seek_violation),)

CHECKS: dict[str, Checks] = {
    "always": SAFETY_ALONE,
    "never": SAFETY_ALONE,
    "at most": SAFETY_ALONE,
    "precedes": SAFETY_ALONE,
    "cover": SAFETY_ALONE,  # covered where `never` would fail
    "recovery": ((RECOVERY, seek_stranded),),
    "eventually": (*SAFETY_ALONE, (LIVENESS, seek_unfinished)),
    "leadsto": (*SAFETY_ALONE, (LIVENESS, seek_unfinished)),
    "paired": (*SAFETY_ALONE, (POSSIBILITY, seek_leak)),
    "atomic": (*SAFETY_ALONE, (POSSIBILITY, seek_leak)),
}


def needs_edges(kind: str) -> bool:
    return CHECKS.get(kind) != SAFETY_ALONE
