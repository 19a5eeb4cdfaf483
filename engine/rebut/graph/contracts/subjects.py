"""Which quantity each guarantee is about. Nobody can guarantee what another party decides."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rebut.graph.contracts.bounds import Bound, Reading, readings
from rebut.graph.contracts.clauses import asked
from rebut.graph.contracts.facts import Fact, Goal, Site, is_offering, party
from rebut.graph.contracts.sheets import Sheets
from rebut.graph.elements import Element
from rebut.model import terms as t


class Subjects:
    """Completes the guarantees in `homes`, each of which has the site that its bare names are read at.

    Providers choose first: `givers` has the cells that their guarantees are about.
    """

    def __init__(
        self,
        sheets: Sheets,
        site_of: Mapping[t.Slot, Site],
        homes: Mapping[Fact, Site],
        goals: Iterable[Goal],
    ) -> None:
        self._site_of, self._homes = site_of, homes
        self._asked = {one: asked(sheets.in_force(one)) for one in {fact.speaker for fact in homes}}
        self.givers: dict[t.Slot, Element] = {}
        claims = [(fact, reading) for fact in homes for reading in readings(fact.term)]
        self._spoken = {reading.bounds[0].slot for fact, reading in claims if not is_offering(fact.speaker)}
        self._readers: dict[t.Slot, set[Element]] = defaultdict(set)
        for reader, term in (*((x.speaker, x.term) for x in homes), *((x.owner, x.term) for x in goals)):
            for slot in t.slots_read(term):
                self._readers[slot].add(party(reader))
        for fact, reading in [one for one in claims if not self._is_given(*one)]:
            self._choose(fact, reading.bounds)
        by_party: dict[Element, list[Fact]] = defaultdict(list)
        for fact in homes:
            by_party[party(fact.speaker)].append(fact)
        for facts in by_party.values():
            self._trace(facts)

    def _is_given(self, fact: Fact, reading: Reading) -> bool:
        """Whether the claim is a provider's word on the call itself, which is then noted."""
        home = self._homes[fact]
        here = [one for one in (*reading.bounds, *reading.premise) if self._site_of[one.slot] is home]
        if not is_offering(fact.speaker) or not here:
            return False
        free = [one for one in here if one.slot.variable not in self._asked[fact.speaker]]
        if not free or free[0].slot in self._spoken:
            if here[0] is not reading.bounds[0]:
                return False
            free = [one for one in free if self._is_awaited(one.slot)] or free
        for one in free[:1]:
            fact.bounds.append(one)
            cells = (other.slot for other in free if other.slot.variable == one.slot.variable)
            self.givers |= dict.fromkeys([one.slot] if one.limit else cells, fact.speaker)
        return True

    def _is_awaited(self, slot: t.Slot) -> bool:
        """The caller reads it and does not set it, as `rows` in `limit >= rows`."""
        caller = self._site_of[slot].caller
        return caller is not None and slot not in self._spoken and party(caller) in self._readers[slot]

    def _choose(self, fact: Fact, bounds: list[Bound]) -> None:
        own = [one for one in bounds if not self._decider(one.slot, fact)]
        if not own:
            fact.usurps = self._decider(bounds[0].slot, fact)
            return
        alone = [one for one in own if one.limit and self._site_of[one.slot] is self._homes[fact]]
        fact.bounds.append((alone if alone and fact.speaker.sort != "Node" else own)[0])

    def _decider(self, slot: t.Slot, fact: Fact) -> str:
        """Who sets a cell, unless the speaker may."""
        site = self._site_of[slot]
        setter = self.givers.get(slot) or site.caller or site.port
        assert setter
        if not site.caller and setter.sort == "Port":
            return f"the callers of {setter.id}"
        is_own = party(setter) is party(fact.speaker) and (slot not in self.givers or setter is fact.speaker)
        return "" if is_own else setter.id

    def _trace(self, facts: Sequence[Fact]) -> None:
        """What a party works out from another's quantity is as little its own choice."""
        own = {bound.slot for fact in facts for bound in fact.bounds}
        inputs = {fact: set(t.slots_read(fact.term)) - {one.slot for one in fact.bounds} for fact in facts}
        for fact in facts:
            fact.foreign = {one for one in inputs[fact] if self._is_foreign(one, fact, own)}
        results: set[t.Slot] = set()
        while fresh := {one.slot for fact in facts if fact.foreign for one in fact.bounds} - results:
            results |= fresh
            for fact in facts:
                fact.foreign |= inputs[fact] & fresh

    def _is_foreign(self, slot: t.Slot, fact: Fact, own: set[t.Slot]) -> bool:
        """What nobody sets in a call to another port is taken to come from there."""
        site = self._site_of[slot]
        if site is self._homes[fact]:
            return not is_offering(fact.speaker) and slot in self.givers
        return bool(self._decider(slot, fact)) or (site.caller is not None and slot not in own)
