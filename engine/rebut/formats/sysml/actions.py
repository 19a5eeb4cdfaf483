"""Actions that only assign and send. What is sent changes nothing here: any signal may come at any time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from rebut.formats.sysml.elements import Element, Words, read_name, split

_BRANCHING = ("if", "while", "loop", "for", "else", "accept", "first", "until")
_BORDERS = (["first", "start"], ["then", "done"])


@dataclass(frozen=True, eq=False)
class Assign:
    """`assign target := value`. `hidden` is the name of the message that its transition accepted."""

    element: Element
    target: tuple[str, ...]
    value: Words
    hidden: str = ""

    def conflicts(self, other: "Assign") -> bool:
        """Whether it may matter which of the two runs first."""
        return self._affects(other) or other._affects(self)

    def _affects(self, other: "Assign") -> bool:
        return self.target[-1] in (other.target[-1], *(word.value for word in other.value))


def read_action(
    element: Element, words: Words, body: Sequence[Element], hidden: str = ""
) -> list[Assign] | None:
    """Its assignments in order, or None if it does anything else, or does them in no fixed order."""
    is_block = not words or (words[0].text == "action" and len(words) <= 2 and bool(body))
    steps = [(one, one.words) for one in body] if is_block else [(element, words)]
    steps = [(one, step) for one, step in steps if [word.text for word in step] not in _BORDERS]
    assigns = []
    for one, step in steps:
        heading, rest = split(step, ["assign", "send"])
        if not rest or split(heading, _BRANCHING)[1]:
            return None
        if rest[0].text == "assign":
            target, rest = read_name(rest[1:])
            if not (target and rest and rest[0].text == ":="):
                return None
            assigns.append(Assign(one, target, rest[1:], hidden))
    is_sequence = all(one.keyword == "then" for one, _ in steps[1:])
    return assigns if is_sequence or not any(a.conflicts(b) for a, b in combinations(assigns, 2)) else None
