"""For each kind of claim: the counterexamples that there could be, and the row that judges each."""

from collections.abc import Callable

from rebut.behaviour.inquiry import Inquiry, Seeker
from rebut.behaviour.liveness import seek_unfinished
from rebut.behaviour.probes import chance, cost, delivery, handling
from rebut.behaviour.recovery import seek_leak, seek_stranded
from rebut.behaviour.rules import DEADLINE, LIVENESS, POSSIBILITY, RECOVERY, SAFETY, Row
from rebut.behaviour.safety import seek_untimed_wait, seek_violation
from rebut.behaviour.views import View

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
    "leadsto": (*SAFETY_ALONE, (LIVENESS, seek_unfinished), (DEADLINE, seek_untimed_wait)),
    "paired": (*SAFETY_ALONE, (POSSIBILITY, seek_leak)),
    "atomic": (*SAFETY_ALONE, (POSSIBILITY, seek_leak)),
    "idempotent": ((SAFETY, delivery.seek_harmful_replay),),
    "commute": ((SAFETY, delivery.seek_race),),
    "handles": ((POSSIBILITY, handling.seek_ignored),),
    "cost": ((SAFETY, cost.seek_overspending),),
    "probability": ((LIVENESS, chance.seek_poor_odds),),
}

# Whether a probe had anything to try. For any other claim its observer tells.
PREMISES: dict[str, Callable[[Inquiry, View], bool]] = {
    "idempotent": delivery.is_ever_delivered,
    "commute": delivery.ever_race,
    "handles": handling.has_events,
    "cost": cost.has_costs,
}

MEASURES: dict[str, Callable[[Inquiry, View], str]] = {
    "cost": cost.worst_cost,
    "probability": chance.worst_chance,
}


def needs_edges(kind: str) -> bool:
    return CHECKS.get(kind) != SAFETY_ALONE
