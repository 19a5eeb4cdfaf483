"""Where the graph does not know what the code does, and who calls that."""

from collections.abc import Iterable
from functools import cached_property

from rebut.graph.elements import Element
from rebut.graph.terms import World
from rebut.model.structure import Route

READS_EFFECTS = frozenset({"Effect", "effects", "reaches"})


class Opacity:
    """A block is an `opaque` effect, or a route of which nothing is known.

    Opacity spreads from a block to all that reach it, unless the block names the assumption that covers it.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        effects = (one for one in world.graph.of_sort("Effect") if one.values["kind"] == "opaque")
        self.blocks = [*effects, *filter(_is_blank, world.graph.of_sort("Route"))]
        self._spreading = [block for block in self.blocks if not block.values.get("assumption")]

    @cached_property
    def spread(self) -> list[Element]:
        """The nodes and routes that hold or reach a block that nothing covers."""
        reaching = self._world.calls.leading_to(self._spreading) if self._spreading else {}
        return [element for element in reaching if element.sort in ("Node", "Route")]

    def under(self, subjects: Iterable[Element], seen: Iterable[Element]) -> tuple[list[Element], bool]:
        """The blocks that a verdict about `subjects` leans on, and whether they make it opaque.

        A block among the effects that the rule has `seen` may hide one that it would have selected.
        """
        about = dict.fromkeys(subjects)
        about |= {node: None for one in about if one.sort == "Effect" and (node := one.values["node"])}
        reached = {*self._world.calls.onward(about), *seen}
        held = {block for block in self.blocks if block in about or block.values.get("node") in about}
        blocks = [block for block in self.blocks if block in held or block in reached]
        return blocks, bool(held) or any(not block.values.get("assumption") for block in blocks)


def _is_blank(route: Element) -> bool:
    is_named = isinstance(route.declaration, Route) and route.declaration.handler
    return not (is_named or route.values.get("handler") or route.all("effects"))


def assumption_of(block: Element) -> str:
    return block.values.get("assumption") or f"{block.id} does nothing that the rule forbids"
