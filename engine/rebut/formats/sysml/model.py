"""What a file declares, for looking up the names that its states use."""

from collections import defaultdict
from collections.abc import Iterator

from rebut.formats.diagrams.diagram import MAX_DEPTH, refused
from rebut.formats.sysml.elements import KEYWORDS, Element, split
from rebut.model.limits import too_deep

_LIBRARY_STATES = ("StateAction", "stateActions", "exhibitedStates", "ownedStates", "substates")


def is_state(element: Element) -> bool:
    return element.keyword == "state"


def is_attribute(element: Element) -> bool:
    """Without a keyword, `x : T = 1` and `:>> x = 1` are features too."""
    if element.is_definition or not element.name:
        return False
    is_bare = element.words[0].value == element.name and element.keyword not in KEYWORDS
    return is_bare or element.keyword in ("attribute", "enum", ":>>", "redefines")


def is_pattern(element: Element) -> bool:
    is_usage = element.keyword in ("@", "metadata") and not element.is_definition
    return is_usage and split(element.words, ["about"])[0][-1].value == "PropertyPattern"


def _written_by(element: Element) -> set[str]:
    """Every name that it might assign, bind or redefine, whatever the name stands for there."""
    if element.has("assign"):
        words = split(split(element.tokens, ["assign"])[1], [":="])[0]
    elif element.has("bind", "flow", "out", "inout"):
        words = element.tokens
    else:
        words = split(element.tokens, ["="])[0] if element.has(":>>", "redefines") else ()
    return {word.value for word in words if word.is_name}


class Model:
    def __init__(self, root: Element) -> None:
        self.elements = list(root.inwards())
        self.writes = [(one, names) for one in self.elements if (names := _written_by(one))]
        self._named: defaultdict[str, list[Element]] = defaultdict(list)
        self._members: dict[Element, list[Element]] = {}
        self._parallel: dict[Element, bool] = {}
        self.states_made = 0  # a definition counts at each use, in every machine of the file
        for element in self.elements:
            self._named[element.name].append(element)

    def is_unique(self, name: str) -> bool:
        return len(self._named[name]) == 1

    def find(self, name: tuple[str, ...], near: Element, *keywords: str) -> Element | None:
        """The element of one of these kinds that has this name: the nearest, or else the only one."""
        found = [one for one in self._named[name[-1]] if one is not near and one.keyword in keywords]
        qualified = [one for one in found if name[-2:-1] in ((), (one.parent.name if one.parent else "",))]
        for holder in near.outwards() if len(name) == 1 else ():
            if inside := [one for one in found if one.parent is holder]:
                return inside[0]
        return qualified[0] if len(qualified) == 1 else None

    def members(self, state: Element, through: tuple[Element, ...] = ()) -> list[Element]:
        """What a state inherits, and then what it declares."""
        if state in through:
            raise refused(f"`{state.name}` specialises itself.", state.span)
        if len(through) > MAX_DEPTH:
            raise too_deep(state.span, MAX_DEPTH)
        if state not in self._members:
            inherited = (one for base in self._bases(state) for one in self.members(base, (*through, state)))
            self._members[state] = list(dict.fromkeys([*inherited, *state.body]))
        return self._members[state]

    def is_parallel(self, state: Element) -> bool:
        if state not in self._parallel:
            self._parallel[state] = state.has("parallel") or any(map(self.is_parallel, self._bases(state)))
        return self._parallel[state]

    def known_bases(self, state: Element) -> list[Element]:
        return [base for name in state.generals if (base := self.find(name, state, "state"))]

    def _bases(self, state: Element) -> Iterator[Element]:
        for name in state.generals:
            if base := self.find(name, state, "state"):
                yield base
            elif name[-1] not in _LIBRARY_STATES:
                message = f"`{'::'.join(name)}` is not one state of this file, and may add transitions."
                raise refused(message, state.span, "Copy its definition into this file, or qualify its name.")

    def kinds_of(self, signal: str) -> set[str]:
        """A signal's name, and those of the definitions that it specialises."""
        kinds = [signal]
        for kind in kinds:
            generals = {name[-1] for one in self._named[kind] if one.is_definition for name in one.generals}
            kinds += generals.difference(kinds)
        return set(kinds)
