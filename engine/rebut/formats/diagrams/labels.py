"""Labels, read as `event [guard] / action`."""

import re
from dataclasses import dataclass
from fractions import Fraction

from rebut.model.spelling import MILLISECONDS

_UNITS = {
    "ms": "ms|msecs?|millis(?:econds?)?",
    "s": "s|secs?|seconds?",
    "m": "m|mins?|minutes?",
    "h": "h|hrs?|hours?",
    "d": "d|days?",
}
_AFTER = re.compile(r"after ?\(? ?(\d{1,12}(?:\.\d{1,6})?) ?([a-z]+) ?\)?", re.IGNORECASE)
_CONDITION = re.compile(r"(?:if|when)(?: |(?=\())(.+)")
_NUMBERING = re.compile(r"^\d+\. ")
_LIST = re.compile(r"\w+(?:\(\))?(?: ?, ?\w+(?:\(\))?)+")
_REQUEST = re.compile(r"(?:GET|POST|PUT|PATCH|DELETE) /[^\s\[]*")
_ELSE = ("else", "otherwise")


@dataclass(frozen=True)
class Label:
    """`action` is None where there is no slash. `is_change` marks UML's `when(…)`, which is a trigger."""

    trigger: str = ""
    guard: str = ""
    action: str | None = None
    is_change: bool = False

    @property
    def is_else(self) -> bool:
        return self.guard.lower() in _ELSE

    @property
    def after(self) -> int | None:
        found = _AFTER.fullmatch(self.trigger)
        return milliseconds(Fraction(found[1]), found[2]) if found else None

    @property
    def events(self) -> list[str]:
        if not self.trigger or self.after is not None:
            return []
        return re.split(" ?, ?", self.trigger) if _LIST.fullmatch(self.trigger) else [self.trigger]

    def as_branch(self) -> "Label":
        """No event is awaited at a choice, so all that stands before the action is a condition."""
        return Label("", " ".join(filter(None, (self.trigger, self.guard))), self.action)


def milliseconds(amount: Fraction, unit: str) -> int | None:
    sizes = (MILLISECONDS[name] for name, spellings in _UNITS.items() if re.fullmatch(spellings, unit))
    total = amount * next(sizes, 0)
    return int(total) if total > 0 and total.denominator == 1 else None


def read_label(text: str) -> Label:
    trigger, guards, action = _parts(_NUMBERING.sub("", " ".join(text.split())))
    is_change = bool(_CONDITION.fullmatch(trigger)) and trigger.startswith("when")
    if condition := _CONDITION.fullmatch(trigger):
        trigger, guards = "", [condition[1], *guards]
    elif trigger.lower() in _ELSE and not guards:
        trigger, guards = "", [trigger]
    return Label(trigger, " and ".join(filter(None, guards)), action, is_change)


def _parts(text: str) -> tuple[str, list[str], str | None]:
    """A slash in brackets, parentheses or a request's path divides nothing. A guard may lack its `]`."""
    trigger = request[0] if (request := _REQUEST.match(text)) else ""
    text, guards, action, brackets, parentheses = text[len(trigger) :], list[str](), None, 0, 0
    for position, character in enumerate(text):
        if brackets:
            brackets += (character == "[") - (character == "]")
            guards[-1] += character if brackets else ""
        elif character == "[":
            brackets = 1
            guards.append("")
        elif character == "/" and parentheses <= 0:
            action = text[position + 1 :].strip()
            break
        else:
            parentheses += (character == "(") - (character == ")")
            trigger += character
    return " ".join(trigger.split()), [guard.strip() for guard in guards], action
