"""Small pieces of English that messages share."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from heapq import nsmallest
from itertools import pairwise

_MOST_COMPARED = 50
_LONGEST_COMPARED = 200


def listing(items: Iterable[str], conjunction: str = "and", most: int = 8) -> str:
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def closest(name: str, candidates: Iterable[str]) -> str:
    """The nearest candidate as a question, if any is near."""
    by_lowercase = {candidate.lower(): candidate for candidate in sorted(candidates)}
    nearest = get_close_matches(name.lower(), _shortlist(name.lower(), by_lowercase), n=1)
    return f"Did you mean `{by_lowercase[nearest[0]]}`?" if nearest else ""


def _shortlist(name: str, candidates: Collection[str]) -> Collection[str]:
    """Those with the most pairs of letters in common, since to compare two names in full is slow."""
    if len(name) > _LONGEST_COMPARED:
        return ()
    if len(candidates) <= _MOST_COMPARED:
        return candidates
    pairs = set(pairwise(name))
    return nsmallest(_MOST_COMPARED, candidates, lambda one: len(pairs.symmetric_difference(pairwise(one))))


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """The nearest candidate as a question, or else the candidates themselves."""
    choices = sorted(set(candidates))
    return closest(name, choices) or (f"Choose from {listing(choices, 'or')}." if choices else "")
