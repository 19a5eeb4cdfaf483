"""Which errors a state can report, and which retriers and catchers take them.

Where the specification, the developer guide and the service disagree, a handler `MAY` take an error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from rebut.formats.asl.definition import State
from rebut.formats.asl.traits import has_heartbeat, is_computed, reads_data

ALL = "States.ALL"
TASK_FAILED = "States.TaskFailed"
BRANCH_FAILED = "States.BranchFailed"
TIMEOUT = "States.Timeout"
HEARTBEAT = "States.HeartbeatTimeout"
RUNTIME = "States.Runtime"
DATA_LIMIT = "States.DataLimitExceeded"
NO_CHOICE = "States.NoChoiceMatched"
THRESHOLD = "States.ExceedToleratedFailureThreshold"
OTHER = "any other error"

OF_ITEMS = {"ItemReader": "States.ItemReaderFailed", "ResultWriter": "States.ResultWriterFailed"}
OF_DATA = (
    DATA_LIMIT,
    "States.IntrinsicFailure",
    "States.ParameterPathFailure",
    "States.QueryEvaluationError",
    "States.ResultPathMatchFailure",
)
NOT_OF_TASKS = (ALL, TASK_FAILED, BRANCH_FAILED, HEARTBEAT, NO_CHOICE, THRESHOLD, *OF_ITEMS.values())


class Takes(IntEnum):
    NEVER = 0
    MAY = 1
    SURELY = 2


@dataclass(frozen=True)
class Error:
    """Its `name` is None if it is computed. One that is `disputed` may be reported as `States.Runtime`.

    A Map that counts failed items may report their error, the `cause`, or a name of its own.
    """

    name: str | None
    origin: State
    disputed: bool = False
    cause: "Error | None" = None


def faults(state: State) -> list[Error]:
    """One error for each name that a handler around `state` tells apart, and one for all the others."""
    named = dict.fromkeys(name for around in state.outwards() for name in around.error_names)
    if state.kind == "Task":
        own = [name for name in named if name not in NOT_OF_TASKS]
        names = [OTHER, *own, TIMEOUT, *[HEARTBEAT] * has_heartbeat(state), RUNTIME]
        return [Error(name, state) for name in dict.fromkeys(names)]
    if not reads_data(state):
        return []
    sure = [RUNTIME, *(name for key, name in OF_ITEMS.items() if key in state.fields)]
    disputed = [OTHER, *(name for name in named if name in OF_DATA)]
    return [Error(name, state, name in disputed) for name in sure + disputed]


def declared_by(fail: State) -> Error:
    name = fail.fields.get("Error", OTHER)
    if "ErrorPath" in fail.fields or is_computed(name):
        return Error(None, fail)
    return Error(str(name), fail, disputed=name == RUNTIME)


def takes(names: Sequence[str], error: Error, holder: State) -> Takes:
    """Whether a handler of `holder` with these `ErrorEquals` takes the error."""
    answer = max(_takes(name, error, holder) for name in names)
    if error.cause and takes(names, error.cause, holder) != answer:
        return Takes.MAY
    return min(answer, Takes.MAY) if error.disputed else answer


def _takes(wanted: str, error: Error, holder: State) -> Takes:
    name, is_own = error.name, error.origin is holder
    if name == RUNTIME and not error.disputed:
        return Takes.NEVER
    if wanted == ALL:
        return Takes.MAY if name == DATA_LIMIT else Takes.SURELY
    if wanted == name or (wanted, name) == (TIMEOUT, HEARTBEAT):
        return Takes.SURELY
    if wanted == TASK_FAILED and name != TIMEOUT:
        is_plain = is_own and holder.kind == "Task" and name not in (DATA_LIMIT, HEARTBEAT)
        return Takes.SURELY if is_plain else Takes.MAY
    return Takes.MAY if name is None or (wanted == BRANCH_FAILED and not is_own) else Takes.NEVER
