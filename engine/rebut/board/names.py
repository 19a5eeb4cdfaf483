"""What a seat can name in a design: the parts that it may claim, and the claims that it may ask for."""

from collections.abc import Collection

from rebut.checking import CheckedDesign
from rebut.model import declarations as d
from rebut.model.design import Design
from rebut.plans.editing.addresses import addresses
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean, listing


def parts_of(design: Design) -> set[str]:
    known = addresses(design.declarations)
    return {one.id for one in known if one.kind in ("scope", "machine", "system")}


def wordings(checked: CheckedDesign) -> dict[str, str]:
    """Each claim that can pass, and each invariant, with a digest of what it requires."""
    said: dict[str, tuple[d.Declaration, ...]] = {x.id: (x.declaration,) for x in checked.rulebook.rules}
    declared = [one.declaration for one in addresses(checked.design.declarations)]
    by_place = {one.span: one for one in declared if isinstance(one, d.Claim) and one.property}
    places = {x.element: x.span for machine in checked.machines.all for x in machine.claims if x.goals}
    places |= {one.element: one.span for one in checked.machines.comparisons}
    said |= {name: (by_place[place],) if place in by_place else () for name, place in places.items()}
    return {name: Design(declarations).digest for name, declarations in said.items()}


def meant(name: str, ids: Collection[str], kind: str) -> str:
    """As elsewhere, any unambiguous suffix of an id will do."""
    bare = name.replace('"', "")
    found = [bare] if bare in ids else sorted(one for one in ids if one.endswith(f".{bare}"))
    if len(found) == 1:
        return found[0]
    if found:
        raise Refusal.of("input.argument", f"`{name}` is ambiguous.", fix=f"Write {listing(found, 'or')}.")
    raise Refusal.of("input.argument", f"`{name}` is no {kind}.", fix=did_you_mean(name, ids))
