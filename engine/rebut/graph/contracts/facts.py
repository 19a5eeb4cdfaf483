"""What proofs are made of: the sites that hold quantities, the facts about them, and the goals."""

from dataclasses import dataclass, field

from rebut.graph.contracts.bounds import Bound
from rebut.graph.contracts.clauses import Clause
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model.marks import qualified
from rebut.model.values import Value


@dataclass(eq=False)
class Site:
    """A set of quantities, and the facts about them. One for a call has its `port` and its `caller`."""

    name: str
    port: Element | None = None
    caller: Element | None = None
    values: dict[str, Value] = field(default_factory=dict)
    facts: list["Fact"] = field(default_factory=list)


@dataclass(eq=False)
class Fact:
    """It may be used once all that it `needs` is proved. One that nothing checks has a `trust` to state.

    `subjects.py` works out the rest for a guarantee: the `bounds` that it puts on its speaker's quantities,
    the `foreign` cells that it works them out from, and whose quantity it `usurps` if it bounds none.
    """

    speaker: Element
    clause: Clause
    term: t.Term
    needs: list["Goal"] = field(default_factory=list)
    trust: str = ""
    bounds: list[Bound] = field(default_factory=list)
    foreign: set[t.Slot] = field(default_factory=set)
    usurps: str = ""

    @property
    def is_inherited(self) -> bool:
        return self.clause.holder is not self.speaker

    def __str__(self) -> str:
        return f"{self.speaker.id} {self.clause.kind}s {self.clause.quoted(self.speaker)}"


@dataclass(eq=False)
class Goal:
    """`owner` has it from `other`, or owes it to that contract. Without one such party, both are the same."""

    owner: Element
    other: Element
    clause: Clause
    term: t.Term
    site: Site

    @property
    def key(self) -> tuple[str, ...]:
        return self.owner.id, self.other.id, self.clause.kind, self.clause.text

    @property
    def text(self) -> str:
        return self.clause.quoted(self.other if self.is_a_promise else self.owner)

    @property
    def is_a_promise(self) -> bool:
        return self.clause.kind == "guarantee"

    def __str__(self) -> str:
        if self.is_a_promise:
            whose = "its" if self.other is self.owner else f"{self.other.id}'s"
            return f"{self.owner.id} keeps {whose} guarantee {self.text}"
        whose = "" if self.other is self.owner else f" of {self.other.id}"
        return f"{self.owner.id} may assume {self.text}{whose}"


def party(speaker: Element) -> Element:
    """A node answers for all its ports."""
    return speaker.values["node"] if speaker.sort == "Port" else speaker


def is_offering(speaker: Element) -> bool:
    return speaker.sort == "Contract" or speaker.values.get("direction") == "provides"


def name_at(here: Site, site: Site, name: str) -> str:
    """What a quantity is called in the witness of a goal that stands `here`."""
    return name if site is here else qualified(site.name, name).removeprefix(f"{here.name}.")
