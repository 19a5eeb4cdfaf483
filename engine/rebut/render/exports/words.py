"""The ways from a user's text into an export. None lets it become syntax."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

MOST_LETTERS = 60

_NOT_FOR_COMMENTS = re.compile(r"[^\w ,.:;!'\"`=<>+\-*/()\[\]{}|&#%@$^~]|(?<=[/(])\*|\*(?=[/)])|(?<=%)%")


def identifier(text: str) -> str:
    """ASCII letters, digits and underscores, starting with a letter. Two texts may give the same."""
    spoken = re.sub(r"(?<!\w)-(?=\d)", "minus ", text.replace("->", " to "))
    letters = unicodedata.normalize("NFKD", spoken).encode("ascii", "ignore").decode()
    word = "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:MOST_LETTERS]
    return word if word[:1].isalpha() else f"x{word}"


def comment(text: str) -> str:
    """One line that neither opens nor closes a comment in any target, nor is a directive in one."""
    return _NOT_FOR_COMMENTS.sub("?", " ".join(text.split()))


class Identifiers:
    """Tells apart texts that would have the same identifier, or a reserved one, by a number."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def unused(self, wish: str) -> str:
        candidates = chain([wish], (f"{wish}_{number}" for number in count(2)))
        self._taken.add(name := next(one for one in candidates if one not in self._taken))
        return name
