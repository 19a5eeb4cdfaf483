"""A solver's proof, in the terms in which two versions of a design can compare it."""

from collections.abc import Callable, Hashable
from typing import Protocol

Renamed = Callable[[str], str]
"""Gives the id that an element has in the later version."""
Grounds = dict[Hashable, str]
"""What some clauses mean, with their ranges and constants worked out, and the words of each."""


class Proof(Protocol):
    """One attempt, whatever came of it. `str` gives its subject, and `key` finds it in another version."""

    @property
    def key(self) -> tuple[str, ...]: ...

    @property
    def was_needed(self) -> bool:
        """Whether the solver proved it, be it vacuously."""

    @property
    def consistency(self) -> Hashable:
        """Whether the clauses around it can hold together."""

    def statement(self, renamed: Renamed) -> Hashable: ...

    def usable(self, renamed: Renamed) -> Grounds: ...

    def core(self, renamed: Renamed, minimal: bool) -> Grounds:
        """Grounds that suffice. Asking for a `minimal` set costs more work of the solver."""
