"""What `extends` means for the graph: a contract's ancestors, and the attributes that it takes from them."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from rebut.graph.elements import Element
from rebut.report.refusals import Refusal

MOST_ANCESTORS = 50


def inherit(bases: Mapping[Element, Sequence[Element]], attributes: Iterable[str]) -> None:
    """Gives each contract its `bases`, all that it `extends`, and what they set and it does not."""
    inherited = [name for name in attributes if name != "source"]
    for contract in _bases_first(bases):
        for base in bases.get(contract, ()):
            contract.include("bases", base)
            for ancestor in (base, *base.all("extends")):
                contract.include("extends", ancestor)
            for name in (name for name in inherited if name in base.values):
                contract.values.setdefault(name, base.values[name])
        if len(contract.all("extends")) > MOST_ANCESTORS:
            message = f"`{contract.id}` extends more than the limit of {MOST_ANCESTORS} contracts."
            raise Refusal.of("input.limit", message, contract.span)


def _bases_first(bases: Mapping[Element, Sequence[Element]]) -> list[Element]:
    try:
        return list(TopologicalSorter(bases).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"`{cycle[0].id}` extends itself: {' -> '.join(one.id for one in cycle)}."
        raise Refusal.of(
            "lang.invalid", message, cycle[0].span, "Take one `extends` off the cycle."
        ) from None
