"""What the kernel, the compiled steps and Python share.

Steps are compiled in *parts*, a function each. A part appends a *record* to the batch for each edge from
`current`. It can stop before or in any run of a step, and starts that run again when it is next called.
"""

import ctypes
from enum import IntEnum

STEPS_IN_PART = 128

# A record is a packed configuration and then these words.
LABEL, HASH, RECORD_EXTRAS = 0, 1, 2

# A record's `LABEL` is a cell of the label trie, negated if the step halted, or else this:
END_OF_EDGES = 0


class Status(IntEnum):
    DONE = 0
    PAUSED = 1  # the batch is full, or the fuel is spent
    NARROW = 2  # slot `subject` has no room for the value `detail`
    UNLABELLED = 3  # trie node `subject` has no child in column `detail`
    FULL = 4  # one more configuration would be past `max_states`
    CROWDED = 5  # one more label would be past `label_room`


FIELDS = (
    # The addresses of arrays.
    "rows",  # the packed configurations in order, which are also the queue
    "parents",
    "table",  # finds a configuration's number from its hash
    "offsets",
    "targets",  # 0 where edges are not kept
    "edge_labels",
    "trie",
    "first_uses",  # for each label in use, its cell of the trie and the first configuration that it leaves
    "parts",
    "choices",
    "batch",
    # Bounds on one call.
    "table_bits",
    "part_count",
    "batch_end",
    "max_states",
    "last_source",
    "found_room",
    "edge_room",
    "label_room",
    "fuel",  # spent on each call of a part, each run of a step again, and each 64 bytes of records
    # Where the making of records has got to.
    "source",
    "current",  # the address of its row
    "part",
    "step",
    "chosen",  # how many `choices` the next run must follow
    "possible",  # the earliest rank with any step
    "certain",  # the earliest rank with a step that is free of doubt
    "record",  # the address of the next one
    "subject",
    "detail",
    # What has been stored.
    "found",
    "labels",
    "edges",
    "halts",
    "expanded",
    "expanded_edges",
    "expanded_halts",
)


class Registers(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in FIELDS)
