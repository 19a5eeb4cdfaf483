"""What a step may note about itself as it runs. The marks of a run of a step label its edge."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from rebut.report.findings import Span


@dataclass(frozen=True, slots=True)
class Fired:
    """A transition or action was taken. `instance` is empty outside a system."""

    transition: str
    instance: str = ""
    arguments: tuple[str, ...] = ()
    cost: int = 0
    weight: Fraction | None = None

    def __str__(self) -> str:
        return call_name(qualified(self.instance, self.transition), self.arguments)


@dataclass(frozen=True, slots=True)
class Doubt:
    """The step depended on `unknown(text)`."""

    text: str
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Halt:
    """The step has no successor: it broke a `range`, met a declared `bound`, or met a `limit` of Rebut's."""

    kind: Literal["range", "bound", "limit"]
    message: str
    span: Span | None = None


Mark = Fired | Doubt | Halt

# On a step that can be taken only if every more urgent one, each doubtful, turns out to be disabled.
OUTRANKED = Doubt("")


def qualified(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner else name


def call_name(name: str, arguments: tuple[str, ...]) -> str:
    return f"{name}({', '.join(arguments)})" if arguments else name


def split_list(text: str) -> tuple[str, ...]:
    """The items of `a, place(1, 2)`. Commas in brackets or quotes do not divide it."""
    items, depth, start = [], 0, 0
    for token in re.finditer(r'"(?:[^"\\]|\\.)*+"?|[][(){},]', text, re.DOTALL):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and depth == 0:
            items.append(text[start : token.start()])
            start = token.end()
    items.append(text[start:])
    return tuple(filter(None, map(str.strip, items)))
