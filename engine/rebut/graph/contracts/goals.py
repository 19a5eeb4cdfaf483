"""What the clauses of a design give, and what must be proved from it.

Each call, from a port or a route to a port that provides, has quantities of its own. A caller's guarantees
stand by themselves. A provider's hold only once all that it and its node assume has been proved.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from rebut.graph.contracts.clauses import Clause, Reference, budgets, of_kind, subjects
from rebut.graph.contracts.sheets import Sheets, bases
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.marks import qualified
from rebut.model.programs import Memory
from rebut.model.values import Value


@dataclass(eq=False)
class Site:
    """A set of quantities, and the facts about them. `port` is the one that provides, if any does."""

    name: str
    port: Element | None = None
    values: dict[str, Value] = field(default_factory=dict)
    facts: list["Fact"] = field(default_factory=list)


@dataclass(eq=False)
class Fact:
    """It may be used once all that it `needs` is proved. One that nothing checks has a `trust` to state."""

    speaker: Element
    clause: Clause
    term: t.Term
    needs: list["Goal"] = field(default_factory=list)
    trust: str = ""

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
        return self.clause.quoted(self.other if self.is_owed else self.owner)

    @property
    def is_owed(self) -> bool:
        """Whether it is a guarantee that `other` made for it."""
        return self.is_a_promise and self.clause.holder is not self.owner

    @property
    def is_a_promise(self) -> bool:
        return self.clause.kind == "guarantee"

    def __str__(self) -> str:
        if self.is_a_promise:
            whose = f"{self.other.id}'s" if self.is_owed else "its"
            return f"{self.owner.id} keeps {whose} guarantee {self.text}"
        whose = "" if self.other is self.owner else f" of {self.other.id}"
        return f"{self.owner.id} may assume {self.text}{whose}"


class Agenda:
    """Every site and goal of a graph. `sites` holds those whose facts must be able to hold together."""

    def __init__(self, sheets: Sheets) -> None:
        self._sheets, self._memory = sheets, Memory()
        self._site_of: dict[t.Slot, Site] = {}
        self._places: dict[Element, Site] = {}
        self._callers: dict[Element, dict[Element, Site]] = {}
        self._goals_of: dict[Element, list[Goal]] = {}
        self._said_by: dict[Element, list[Fact]] = {}
        self._givers: dict[t.Slot, Element] = {}
        self.sites: dict[Element, list[Site]] = {}
        self.goals: list[Goal] = []
        graph = sheets.graph
        calls = [
            call
            for caller in (*graph.of_sort("Port"), *graph.of_sort("Route"))
            for call in self._calls(caller)
        ]
        for node in graph.of_sort("Node"):
            self._state_own(node, self._place(node), node)
        for caller, provider, site in calls:
            self._state_own(caller, site, provider if provider.sort == "Port" else caller)
        for party, facts in self._said_by.items():
            for fact in facts:  # nobody may meet an assumption by guaranteeing it to itself
                fact.needs = [goal for goal in self._goals_of[party] if _echoes(fact, goal)]
        for caller, provider, site in calls:
            self._state_provider(caller, provider, site)
        for port in graph.of_sort("Port"):
            if port.values["direction"] == "provides" and port not in self._callers:
                self._state_uncalled(port)
        guaranteed = {slot for fact in self.facts() for slot in t.slots_read(fact.term)}
        for caller, provider, site in calls:
            site.facts += self._taken_as_kept(caller, provider, site, guaranteed)
        for holder in (*graph.of_sort("Contract"), *graph.of_sort("Port")):
            if holder.values.get("direction") != "consumes":
                self._state_offer(holder)

    def facts_near(self, site: Site, term: t.Term = t.TRUE) -> list[Fact]:
        """Those at a site, at the sites whose quantities `term` or they read, and so on."""
        sites = [site, *self._sites_read(term)]
        seen, facts = set[Site](), dict[Fact, None]()
        for near in sites:
            if near not in seen:
                seen.add(near)
                facts |= dict.fromkeys(near.facts)
                sites += (other for fact in near.facts for other in self._sites_read(fact.term))
        return list(facts)

    def usurped(self, fact: Fact, goal: Goal) -> Element | None:
        """The provider for which a guarantee would speak. What a provider gives, only it can guarantee."""
        if fact.clause.kind != "guarantee":
            return None
        read, wanted = t.slots_read(fact.term), t.slots_read(goal.term)
        theirs = [slot for slot in read if self._givers.get(slot, fact.speaker) is not fact.speaker]
        if theirs != read:  # it may be about its own quantities, and then says nothing of theirs
            is_about_providers = all(slot in self._givers for slot in wanted)
            theirs = [slot for slot in theirs if is_about_providers and slot in wanted]
        return self._givers[theirs[0]] if theirs else None

    def quantities_read(self, term: t.Term) -> Iterator[tuple[Site, str]]:
        return ((self._site_of[slot], slot.variable) for slot in t.slots_read(term))

    def number_type(self, slot: t.Slot) -> ty.Type | None:
        """That of a cell which holds a whole number or a duration."""
        value = self._site_of[slot].values[slot.variable]
        while ty.components(value.type):
            value = next(part for part in value.parts if slot in part.cells)
        return value.type if isinstance(value.type, ty.Int | ty.Time) else None

    def facts(self) -> Iterator[Fact]:
        return (fact for sites in self.sites.values() for site in sites for fact in site.facts)

    def shape(self, term: t.Term) -> tuple[object, ...]:
        """Equal for terms that say the same of the same quantities, in any version of a design."""
        if isinstance(term, t.Slot):
            site = self._site_of[term]
            value = site.values[term.variable]
            return site.name, term.variable, value.type, value.cells.index(term), term.low, term.high
        details = (getattr(term, name, None) for name in ("operator", "value", "low", "high"))
        return type(term), *details, *map(self.shape, t.parts(term))

    def _sites_read(self, term: t.Term) -> Iterator[Site]:
        return (site for site, _ in self.quantities_read(term))

    def _site(self, holder: Element, name: str, port: Element | None = None) -> Site:
        self.sites.setdefault(holder, []).append(site := Site(name, port))
        return site

    def _place(self, element: Element) -> Site:
        """Seen from elsewhere, a port that provides has the quantities of any one call."""
        if element not in self._places:
            self._places[element] = self._site(element, element.id, element)
        return self._places[element]

    def _calls(self, caller: Element) -> Iterator[tuple[Element, Element, Site]]:
        if caller.values.get("direction") == "provides":
            return
        for provider in _providers(caller):
            is_direct = caller.sort == "Port" or caller.values["handler"] is provider
            site = self._site(caller, caller.id if is_direct else f"{caller.id}.{provider.name}", provider)
            self._places[caller] = self._callers.setdefault(provider, {})[caller] = site
            yield caller, provider, site

    def _term(self, clause: Clause, site: Site) -> t.Term:
        return clause.over(partial(self._value, site))

    def _value(self, here: Site, reference: Reference) -> Value:
        site = self._place(reference.place) if reference.place else here
        callers = self._callers.get(site.port) if site.port and site.port.sort == "Port" else None
        if reference.is_total and callers:
            part = self._sheets.quantities(reference.home)[reference.name].value
            parts = [self._variable(call, reference.name, part).term for call in callers.values()]
            return v.integer(_sum(parts))
        return self._variable(site, reference.text, reference.value)

    def _variable(self, site: Site, name: str, like: Value) -> Value:
        if name not in site.values:
            cells = tuple(self._memory.slot(name, *t.interval(cell)) for cell in like.cells)
            site.values[name] = Value(like.type, cells)
            self._site_of |= dict.fromkeys(cells, site)
        return site.values[name]

    def _goal(self, owner: Element, other: Element, clause: Clause, site: Site) -> Goal:
        self.goals.append(goal := Goal(owner, other, clause, self._term(clause, site), site))
        return goal

    def _state_own(self, holder: Element, site: Site, other: Element) -> None:
        """The clauses of a node, or of a caller."""
        own = self._sheets.own(holder)
        goals = [self._goal(holder, other, clause, site) for clause in of_kind("assume", own)]
        party = holder if holder.sort == "Route" else holder.values["node"]
        self._goals_of.setdefault(party, []).extend(goals)
        for clause in of_kind("guarantee", own):
            fact = Fact(holder, clause, self._term(clause, site))
            self._said_by.setdefault(party, []).append(fact)
            places = (one.place for one in clause.reads if one.place)
            inside = (self._place(one) for one in places if one.values.get("direction") != "provides")
            for about in dict.fromkeys([site, *inside]):
                about.facts.append(fact)

    def _state_provider(self, caller: Element, provider: Element, site: Site) -> None:
        clauses = self._sheets.in_force(provider)
        if provider.sort == "Contract":
            needs, trust = [], f"whatever serves {caller.id} keeps {provider.id}"
        else:
            needs = [self._demand(provider, caller, one, site) for one in of_kind("assume", clauses)]
            needs, trust = [*needs, *self._goals_of[provider.values["node"]]], ""
        asked = {one.name for clause in of_kind("assume", clauses) for one in clause.reads if not one.place}
        for clause in of_kind("guarantee", clauses):
            site.facts.append(fact := Fact(provider, clause, self._term(clause, site), needs, trust))
            for slot, _ in subjects(fact.term)[:1]:
                if self._site_of[slot] is site and slot.variable not in asked:
                    self._givers[slot] = provider

    def _state_uncalled(self, port: Element) -> None:
        """What it assumes of its own node is due even if nothing calls it."""
        for clause in of_kind("assume", self._sheets.in_force(port)):
            if all(one.place for one in clause.reads):
                self._demand(port, port, clause, Site(port.id, port))

    def _demand(self, provider: Element, caller: Element, clause: Clause, site: Site) -> Goal:
        """An assumption about all callers together is one goal."""
        made = self._goals_of.setdefault(provider, [])
        is_joint = all(one.place or one.is_total for one in clause.reads)
        if is_joint and (goal := next((goal for goal in made if goal.clause is clause), None)):
            return goal
        other, site = (provider, Site(provider.id, provider)) if is_joint else (caller, site)
        made.append(self._goal(provider, other, clause, site))
        return made[-1]

    def _taken_as_kept(
        self, caller: Element, provider: Element, site: Site, guaranteed: set[t.Slot]
    ) -> Iterator[Fact]:
        """To call by a contract is to promise what it assumes. That will do only where nothing says more."""
        promised = caller.values.get("contract") or provider
        for clause in of_kind("assume", self._sheets.in_force(promised)):
            term = self._term(clause, site)
            is_the_callers = clause.reads and not any(one.place for one in clause.reads)
            if is_the_callers and guaranteed.isdisjoint(t.slots_read(term)):
                yield Fact(promised, clause, term, trust=f"{caller.id} keeps to `{clause.text}`")

    def _state_offer(self, holder: Element) -> None:
        """What a contract or a port offers to any caller, and owes to the contracts that it inherits from."""
        clauses, site = self._sheets.in_force(holder), self._site(holder, holder.id, holder)
        site.facts += (self._offered(holder, clause, site) for clause in clauses)
        if seen := self._places.get(holder):
            seen.facts += (self._offered(holder, clause, seen) for clause in of_kind("assume", clauses))
        for base in bases(holder):
            theirs = self._sheets.in_force(base)
            if holder.sort == "Contract":
                allowed = self._given(holder, [(base, one) for one in of_kind("assume", theirs)])
                for clause in (one for one in of_kind("assume", clauses) if one not in theirs):
                    self._goal(holder, base, clause, allowed)
                promises = [(holder, one) for one in of_kind("guarantee", clauses)]
                site = self._given(
                    holder, [*((fact.speaker, fact.clause) for fact in allowed.facts), *promises]
                )
            elif due := budgets(self._sheets.own(holder)):
                site = Site(holder.id, holder)
                site.facts += (self._offered(holder, one, site) for one in clauses if one not in due)
                for clause in due:
                    self._goal(holder, base, clause, site)
            for clause in (one for one in of_kind("guarantee", theirs) if one not in clauses):
                self._goal(holder, base, clause, site)

    def _offered(self, holder: Element, clause: Clause, site: Site) -> Fact:
        fact = Fact(holder, clause, self._term(clause, site))
        if holder.sort == "Port" and clause.kind == "assume":
            fact.needs = [goal for goal in self._goals_of.get(holder, ()) if goal.clause is clause]
            fact.trust = "" if fact.needs else f"callers of {holder.id} keep to `{clause.text}`"
        return fact

    def _given(self, holder: Element, clauses: Iterable[tuple[Element, Clause]]) -> Site:
        site = Site(holder.id)
        site.facts += (Fact(speaker, clause, self._term(clause, site)) for speaker, clause in clauses)
        return site


def name_at(here: Site, site: Site, name: str) -> str:
    """What a quantity is called in the witness of a goal that stands `here`."""
    return name if site is here else qualified(site.name, name).removeprefix(f"{here.name}.")


def _providers(caller: Element) -> list[Element]:
    """A port that is not wired to one fitting provider can count only on its contract."""
    if caller.sort == "Route":
        handler = caller.values.get("handler")
        return [] if not handler else [handler] if handler.sort == "Port" else list(handler.all("provides"))
    wanted = caller.values["contract"]
    ends = [edge.values["provider"] for edge in caller.all("edges")]
    if len(ends) == 1 and ends[0].values["direction"] == "provides":
        offered = ends[0].values["contract"]
        return ends if wanted is offered or wanted in offered.all("extends") else [wanted]
    return [wanted]


def _echoes(guarantee: Fact, assumption: Goal) -> bool:
    """Whether it bounds the very quantities of a contract that the assumption does, from the same sides."""
    given, wanted = ({limit[1:] for limit in one.clause.limits} for one in (guarantee, assumption))
    is_shared = any(one.home.sort == "Contract" for one in assumption.clause.reads)
    is_alike = set(t.slots_read(guarantee.term)) == set(t.slots_read(assumption.term))
    return is_shared and is_alike and given >= wanted


def _sum(parts: list[t.Term]) -> t.Term:
    middle = len(parts) // 2
    return t.Apply("+", _sum(parts[:middle]), _sum(parts[middle:])) if middle else parts[0]
