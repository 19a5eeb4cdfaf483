"""What the clauses of a design give, and what must be proved from it.

Each call, from a port or a route to a port that provides, has quantities of its own. A caller's guarantees
stand by themselves. A provider's hold only once all that it and its node assume has been proved.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from rebut.graph.contracts.bounds import readings
from rebut.graph.contracts.budgets import due
from rebut.graph.contracts.clauses import Clause, Reference, of_kind, parameters
from rebut.graph.contracts.facts import Fact, Goal, Site, is_offering, party
from rebut.graph.contracts.sheets import Sheets, bases
from rebut.graph.contracts.subjects import Subjects
from rebut.graph.elements import Element
from rebut.model import terms as t
from rebut.model import types as ty
from rebut.model import values as v
from rebut.model.programs import Memory
from rebut.model.values import Value


class Agenda:
    """Every site and goal of a graph. `sites` holds those whose facts must be able to hold together."""

    def __init__(self, sheets: Sheets) -> None:
        self._sheets, self._memory = sheets, Memory()
        self._site_of: dict[t.Slot, Site] = {}
        self._places: dict[Element, Site] = {}
        self._callers: dict[Element, dict[Element, Site]] = {}
        self._goals_of: dict[Element, list[Goal]] = {}
        self._homes: dict[Fact, Site] = {}  # of each guarantee
        self._owed: list[tuple[Element, Element, Site]] = []  # where an heir's guarantees meet a base's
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
        for caller, provider, site in calls:
            self._state_provider(caller, provider, site)
        for port in graph.of_sort("Port"):
            if port.values["direction"] == "provides" and port not in self._callers:
                self._state_uncalled(port)
        guaranteed = {slot for fact in self._homes for slot in self._spoken_of(fact)}
        for caller, provider, site in calls:
            site.facts += self._taken_as_kept(caller, provider, site, guaranteed)
        for holder in (*graph.of_sort("Contract"), *graph.of_sort("Port")):
            if holder.values.get("direction") != "consumes":
                self._state_offer(holder)
        self._givers = Subjects(sheets, self._site_of, self._homes, self.goals).givers
        self._hold_back_echoes()
        self._state_budgets()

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

    def usurped(self, fact: Fact, goal: Goal) -> str:
        """The party for which a guarantee would speak, if it were used for this goal."""
        if fact.usurps or is_offering(fact.speaker):
            return fact.usurps
        wanted, read = t.slots_read(goal.term), t.slots_read(fact.term)
        if goal.is_a_promise or not all(slot in self._givers for slot in wanted):
            return ""
        # It is about quantities of its own, and so says nothing of those that only providers set.
        return next((self._givers[slot].id for slot in wanted if slot in read), "")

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

    def shape(self, term: t.Term, renamed: Callable[[str], str] = str) -> tuple[object, ...]:
        """Equal for terms that say the same of the same quantities, in any version of a design."""
        if isinstance(term, t.Slot):
            site = self._site_of[term]
            value = site.values[term.variable]
            return renamed(site.name), term.variable, value.type, value.cells.index(term), term.low, term.high
        details = (getattr(term, name, None) for name in ("operator", "value", "low", "high"))
        return type(term), *details, *(self.shape(part, renamed) for part in t.parts(term))

    def _sites_read(self, term: t.Term) -> Iterator[Site]:
        return (site for site, _ in self.quantities_read(term))

    def _site(self, holder: Element, name: str, port: Element, caller: Element | None = None) -> Site:
        self.sites.setdefault(holder, []).append(site := Site(name, port, caller))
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
            name = caller.id if is_direct else f"{caller.id}.{provider.name}"
            site = self._site(caller, name, provider, caller)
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

    def _fact(self, speaker: Element, clause: Clause, site: Site) -> Fact:
        fact = Fact(speaker, clause, self._term(clause, site))
        if clause.kind == "guarantee":
            self._homes[fact] = site
        return fact

    def _state_own(self, holder: Element, site: Site, other: Element) -> None:
        """The clauses of a node, or of a caller."""
        own = self._sheets.own(holder)
        goals = [self._goal(holder, other, clause, site) for clause in of_kind("assume", own)]
        self._goals_of.setdefault(party(holder), []).extend(goals)
        for clause in of_kind("guarantee", own):
            fact = self._fact(holder, clause, site)
            places = (one.place for one in clause.reads if one.place)
            inside = (self._place(one) for one in places if one.values.get("direction") != "provides")
            for about in dict.fromkeys([site, *inside]):
                about.facts.append(fact)

    def _state_provider(self, caller: Element, provider: Element, site: Site) -> None:
        clauses = self._sheets.in_force(provider)
        is_wired, settled = provider.sort == "Port", parameters(clauses)
        demands = [
            self._demand(provider, caller, one, site) for one in of_kind("assume", clauses) if is_wired
        ]
        for clause in of_kind("guarantee", clauses):
            site.facts.append(fact := self._fact(provider, clause, site))
            if is_wired:
                reads = {one.name for one in clause.reads}
                fact.needs += (one for one in demands if not reads or reads - settled[one.clause])
                fact.needs += self._goals_of[party(provider)]
            else:
                fact.trust = f"whatever serves {caller.id} keeps {provider.id}"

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

    def _spoken_of(self, fact: Fact) -> Iterator[t.Slot]:
        """All that it reads of the calls that its party makes, and whatever a provider puts first."""
        if is_offering(fact.speaker):
            yield from (reading.bounds[0].slot for reading in readings(fact.term))
        for slot in t.slots_read(fact.term):
            if (caller := self._site_of[slot].caller) and party(caller) is party(fact.speaker):
                yield slot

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
        call = self._place(holder) if holder.sort == "Port" else site  # the one that other ports speak of
        for clause in clauses:
            (call if clause.kind == "assume" else site).facts.append(self._offered(holder, clause, call))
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
            self._owed.append((holder, base, site))
            for clause in (one for one in of_kind("guarantee", theirs) if one not in clauses):
                home = call if holder.sort == "Port" else site
                self.goals.append(Goal(holder, base, clause, self._term(clause, home), site))

    def _offered(self, holder: Element, clause: Clause, site: Site) -> Fact:
        fact = self._fact(holder, clause, site)
        if holder.sort == "Port" and clause.kind == "assume":
            fact.needs = [goal for goal in self._goals_of.get(holder, ()) if goal.clause is clause]
            fact.trust = "" if fact.needs else f"callers of {holder.id} keep to `{clause.text}`"
        return fact

    def _given(self, holder: Element, clauses: Iterable[tuple[Element, Clause]]) -> Site:
        site = Site(holder.id)
        site.facts += (self._fact(speaker, clause, site) for speaker, clause in clauses)
        return site

    def _hold_back_echoes(self) -> None:
        """Where a provider says nothing of a quantity, a caller cannot meet an assumption by repeating it."""
        said = [fact.term for fact in self._homes if is_offering(fact.speaker)]
        said += (goal.term for goal in self.goals if is_offering(goal.owner))
        offered = {slot for term in said for slot in t.slots_read(term)}
        for fact in (one for one in self._homes if not is_offering(one.speaker)):
            if offered.isdisjoint(t.slots_read(fact.term)):
                fact.needs += (goal for goal in self._goals_of[party(fact.speaker)] if _echoes(fact, goal))

    def _state_budgets(self) -> None:
        said: dict[Element, list[Fact]] = {}
        for fact in self._homes:
            said.setdefault(fact.speaker, []).append(fact)
        for speaker in (one for one in said if not is_offering(one)):
            for fact in said[speaker]:
                self._state_budget(fact, speaker, self._homes[fact], [fact])
        for holder, base, site in self._owed:
            copies: dict[Clause, list[Fact]] = {}
            for fact in said.get(holder, ()):
                copies.setdefault(fact.clause, []).append(fact)
            for fact in (one for one in site.facts if one in self._homes):
                if not fact.is_inherited or fact.clause in self._sheets.in_force(base):
                    self._state_budget(fact, base if fact.is_inherited else holder, site, copies[fact.clause])

    def _state_budget(self, fact: Fact, other: Element, site: Site, copies: Iterable[Fact]) -> None:
        beside = [one for one in site.facts if party(one.speaker) is party(fact.speaker)]
        if (term := due(fact, beside)) != t.TRUE:
            self.goals.append(goal := Goal(fact.speaker, other, fact.clause, term, site))
            for copy in copies:
                copy.needs.append(goal)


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
    given, wanted = ({(x[1:], side) for _, x, side in one.clause.limits} for one in (guarantee, assumption))
    is_shared = any(one.home.sort == "Contract" for one in assumption.clause.reads)
    is_alike = set(t.slots_read(guarantee.term)) == set(t.slots_read(assumption.term))
    return is_shared and is_alike and given >= wanted


def _sum(parts: list[t.Term]) -> t.Term:
    middle = len(parts) // 2
    return t.Apply("+", _sum(parts[:middle]), _sum(parts[middle:])) if middle else parts[0]
