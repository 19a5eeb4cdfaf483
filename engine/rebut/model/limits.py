"""The limits that hold in every format. `docs/limits.md` lists them with those of each reader."""

import sys

from rebut.report.findings import Span
from rebut.report.refusals import Refusal

MAX_DEPTH = 100
MAX_DOCUMENT_DEPTH = 200
MAX_CHAIN = 50


def too_deep(span: Span, limit: int = MAX_DEPTH) -> Refusal:
    return Refusal.of("input.limit", f"This is nested past the limit of {limit} levels.", span)


def too_many_digits(span: Span) -> Refusal:
    """For a number in JSON, which Python will not convert."""
    message = f"A number is past the limit of {sys.get_int_max_str_digits():,} digits."
    return Refusal.of("input.limit", message, span)


def check_chain(length: int, links: str, span: Span | None, fix: str = "") -> None:
    """For `links` of which each cannot be read before the next."""
    if length > MAX_CHAIN:
        raise Refusal.of("input.limit", f"This chain of {links} is past the limit of {MAX_CHAIN}.", span, fix)
