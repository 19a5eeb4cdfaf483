"""How many elements of each sort a small design may have."""

from rebut.report.refusals import Refusal

DEFAULT_SCOPE, LARGEST_SCOPE = 3, 12


def checked_scope(scope: int | None) -> int:
    if scope is not None and not 1 <= scope <= LARGEST_SCOPE:
        raise Refusal.of("input.argument", f"`scope` must be from 1 to {LARGEST_SCOPE}.")
    return scope or DEFAULT_SCOPE
