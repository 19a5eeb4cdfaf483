"""The clauses of a transition, in its long form and its short ones."""

from dataclasses import dataclass

from rebut.formats.diagrams.diagram import refused
from rebut.formats.sysml.elements import Element, Words, read_name, spelt, split
from rebut.report.refusals import Refusal

KEYWORDS = ("transition", "succession", "first", "accept", "if", "then")

_CLAUSES = ("first", "accept", "if", "do", "then")


@dataclass(frozen=True)
class Written:
    """`source` is empty where the transition leaves whatever was declared before it."""

    element: Element
    name: str
    source: tuple[str, ...]
    target: tuple[str, ...]
    trigger: Words
    guard: Words
    effect: Words
    effect_body: list[Element]

    @property
    def is_on_signal(self) -> bool:
        return bool(self.trigger) and self.trigger[0].text not in ("after", "at", "when")

    @property
    def payload(self) -> str:
        """The name that it gives to the message which it accepts."""
        return self.trigger[0].value if self.is_on_signal and split(self.trigger, [":"])[1] else ""

    @property
    def signal(self) -> tuple[str, str]:
        """The type that it accepts, and the port if it names one."""
        accepted, via = split(self.trigger, ["via"])
        name, rest = read_name(split(accepted, [":"])[1][1:] or accepted)
        if not name or (rest and (rest[0].text, rest[-1].text) != ("[", "]")):
            raise not_understood(self.element)
        return name[-1], ".".join(read_name(via[1:])[0])


def read_transition(element: Element, sequel: Element | None) -> Written:
    """`sequel` holds the `then`, where a `do` with a body has cut the transition in two."""
    words = [*element.words, *(sequel.words if sequel else ())]
    head, clauses = _clauses(element, words[element.keyword in ("transition", "succession") :])
    then = clauses["then"]
    target, rest = read_name(then[1:2] if then[0].text == "state" else then)
    source, surplus = read_name(clauses.get("first", head))
    if not target or rest or surplus or (sequel and sequel.keyword != "then"):
        raise not_understood(element)
    return Written(
        element,
        _name(element, head) if "first" in clauses else "",
        source,
        target,
        clauses.get("accept", ()),
        clauses.get("if", ()),
        clauses.get("do", ()),
        element.body if sequel else [],
    )


def _name(element: Element, head: Words) -> str:
    """A transition that has a type or a general would inherit clauses from it."""
    match [word.text for word in head]:
        case []:
            return ""
        case ["<", _, ">"]:
            return head[1].value
        case [_] | ["<", _, ">", _]:
            return head[-1].value
    raise not_understood(element)


def _clauses(element: Element, words: Words) -> tuple[Words, dict[str, Words]]:
    """What stands before the first clause, and the clauses, which come once each and in order."""
    head, rest = split(words if split(words, ["then"])[1] else _without_arrow(element, words), _CLAUSES)
    clauses: dict[str, Words] = {}
    while rest:
        keyword = rest[0].text
        clauses[keyword], rest = split(rest[1:], _CLAUSES[_CLAUSES.index(keyword) + 1 :])
        if not clauses[keyword] or split(clauses[keyword], ("first", "accept", "transition"))[1]:
            raise not_understood(element)
    if split(clauses.get("do", ()), ["if"])[1]:
        raise not_understood(element)
    return head, clauses


def _without_arrow(element: Element, words: Words) -> Words:
    """Some tools write `transition a -> b` or `transition t : a -> b`, and other clauses after it."""
    before, arrow = split(words, ["->"])
    if not arrow:
        raise not_understood(element)
    if len(before) > 2 and before[1].text == ":":
        before = [before[0], before[1]._replace(text="first"), *before[2:]]
    target, after = split(arrow[1:], _CLAUSES)
    return [*before, *after, arrow[0]._replace(text="then"), *target]


def not_understood(element: Element) -> Refusal:
    message = f"Rebut cannot read `{spelt(element.tokens)[:70]}`, and it may change what a machine does."
    return refused(message, element.span, "Is a `;` missing? If not, write it with states and transitions.")
