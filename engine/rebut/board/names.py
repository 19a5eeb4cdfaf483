"""What a seat can name in a design: the parts that it may claim, and the claims that it may ask for."""

from collections.abc import Collection
from dataclasses import replace

from rebut.checking import CheckedDesign
from rebut.model import declarations as d
from rebut.model import structure as s
from rebut.model.design import Design
from rebut.plans.approval.consent import lies_in
from rebut.plans.editing.addresses import addresses
from rebut.plans.trees import names_in
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing

_DEFINITION = d.Constant | d.TypeAlias | s.Relation | s.AttributeDeclaration


def parts_of(design: Design) -> set[str]:
    known = addresses(design.declarations)
    return {one.id for one in known if one.kind in ("scope", "machine", "system")}


class Wordings:
    """What each claim that can pass, and each invariant, requires."""

    def __init__(self, checked: CheckedDesign) -> None:
        self._known = addresses(checked.design.declarations)
        self._said: dict[str, d.Declaration | None] = {x.id: x.declaration for x in checked.rulebook.rules}
        claims = {
            x.declaration.span: x.declaration for x in self._known if isinstance(x.declaration, d.Claim)
        }
        places = {x.element: x.span for machine in checked.machines.all for x in machine.claims if x.goals}
        places |= {one.element: one.span for one in checked.machines.comparisons}
        self._said |= {name: claims.get(place) for name, place in places.items()}
        self.ids = self._said.keys()

    def of(self, claim: str) -> str:
        """A digest of the claim, of each definition that it leans on, and of each waiver of it."""
        said = self._said.get(claim)
        waivers = (x.declaration for x in self._known if isinstance(x.declaration, s.Waiver))
        parts = [*(one for one in waivers if one.invariant == claim), *self._with_definitions(claim, said)]
        return " ".join(Design((_without_prose(one),)).digest for one in parts)

    def is_as_asked(self, claim: str, wording: str) -> bool:
        """A waiver may have gone, which only makes it harder."""
        return set(self.of(claim).split()) <= set(wording.split())

    def _with_definitions(self, claim: str, said: d.Declaration | None) -> list[d.Declaration]:
        found = [said] if said else []
        visible = (one for one in self._known if not one.machine or lies_in(claim, one.machine[0]))
        definitions = [one.declaration for one in visible if isinstance(one.declaration, _DEFINITION)]
        for reader in found:
            names = names_in(_without_prose(reader))
            found += [one for one in definitions if one.name in names and one not in found]
        return found


def _without_prose(one: d.Declaration) -> d.Declaration:
    """Whoever mends a claim should also take its `known` away."""
    if isinstance(one, d.Claim):
        return replace(one, sentence="", known="")
    if isinstance(one, s.Invariant):
        return replace(one, sentence="", examples=())
    return replace(one, reason="") if isinstance(one, s.Waiver) else one


def meant(name: str, ids: Collection[str], kind: str) -> str:
    """As elsewhere, any unambiguous suffix of an id will do."""
    bare = name.replace('"', "")
    found = [bare] if bare in ids else sorted(one for one in ids if one.endswith(f".{bare}"))
    if len(found) == 1:
        return found[0]
    if found:
        raise Refusal.of("input.argument", f"`{name}` is ambiguous.", fix=f"Write {listing(found, 'or')}.")
    raise Refusal.of("input.argument", f"`{name}` is no {kind}.", fix=did_you_mean(name, ids))
