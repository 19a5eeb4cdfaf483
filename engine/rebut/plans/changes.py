"""Two versions of a design, side by side."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from rebut.plans.counterparts import Pairs, counterparts
from rebut.plans.renames import aligned
from rebut.plans.versions import Key, Version
from rebut.report.refusals import Refusal


class Change:
    """`before` is the base with its machines' parts named as `after` names them, as `renames` tells."""

    def __init__(self, base: Version, after: Version) -> None:
        self.base, self.before, self.after = base, base, after
        self.renames: dict[str, str] = {}
        if base.behaviour != after.behaviour:
            declarations, renames = aligned(base.checked.design.declarations, after.behaviour)
            with suppress(Refusal):  # a name that was also a function's, say, cannot be followed
                if renames:
                    design = replace(base.checked.design, declarations=declarations)
                    self.before = base.revised(design, base.checked.project)
                    self.renames = renames

    @cached_property
    def touched(self) -> list[str]:
        """The machines that are new, gone or different."""
        names = dict.fromkeys([*self.before.checked.machines.names, *self.after.checked.machines.names])
        return [name for name in names if not self.after.shares(name, self.before)]

    @cached_property
    def counterparts(self) -> Pairs:
        return counterparts(self.before.checked.graph, self.after.checked.graph)

    @cached_property
    def forebears(self) -> Pairs:
        """Each element of `after` that is not new, with what it was."""
        return {new: old for old, new in self.counterparts.items()}

    @cached_property
    def _moved(self) -> dict[str, str]:
        return {old.id: new.id for old, new in self.counterparts.items() if old.id != new.id}

    def carried(self, key: Key) -> Key:
        """What a key of `before` is in `after`."""
        return tuple(self._moved.get(part, part) for part in key)

    def id_now(self, id_: str) -> str:
        return self._moved.get(id_, id_)
