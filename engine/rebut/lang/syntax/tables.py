"""The parse tables as plain data, so that a text without errors is read without loading lark."""

import pickle
from contextlib import suppress
from functools import cache
from hashlib import sha256
from os import getpid
from pathlib import Path
from typing import NamedTuple

_LANGUAGE = Path(__file__).parents[1]
CACHE = _LANGUAGE / "__pycache__"


class Reduction(NamedTuple):
    """`picks` holds the position of each child and whether it is a list to splice in, or None for a gap.

    A rule without a `method` gives its children to the rule around it.
    """

    origin: str
    size: int
    method: str
    picks: tuple[tuple[int, bool] | None, ...]
    inlines_one: bool
    passes_through: bool
    wraps_one: bool


Row = dict[str, int | Reduction]
"""For each symbol that a state accepts, the state to go to or a reduction."""


class Terminal(NamedTuple):
    name: str
    pattern: str
    literal: str


class Tables(NamedTuple):
    """`ends` has the first and last state for each start, and `terminals` are in the order to try them."""

    rows: dict[int, Row]
    ends: dict[str, tuple[int, int]]
    terminals: list[Terminal]
    ignored: str
    always_accepted: tuple[str, ...]


@cache
def grammar() -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in sorted(_LANGUAGE.glob("grammar/*.lark")))


@cache
def tables() -> Tables:
    """They take a second to build, so they are kept beside the bytecode, if that can be written."""
    code = (Path(__file__).with_name(name).read_bytes() for name in ("tables.py", "generating.py"))
    kept = CACHE / f"tables.{sha256(b''.join([grammar().encode(), *code])).hexdigest()[:16]}.pickle"
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        return Tables(*pickle.loads(kept.read_bytes()))
    from rebut.lang.syntax.generating import generate

    made = generate()
    with suppress(OSError):
        (draft := kept.with_suffix(f".{getpid()}")).write_bytes(pickle.dumps(made))
        draft.replace(kept)
    return made
