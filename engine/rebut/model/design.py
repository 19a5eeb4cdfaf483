"""A design: the declarations of its files, and of those that they import."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache, cached_property

from rebut.model.declarations import Declaration, Remark
from rebut.model.expressions import Node
from rebut.report.findings import Finding


@dataclass(frozen=True)
class Design:
    """`texts` holds its own `.rebut` files by path from the root: the only ones a patch may edit."""

    declarations: tuple[Declaration, ...]
    texts: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def digest(self) -> str:
        """Over what the design says, so that comments, layout and line ends do not move it."""
        return "sha256:" + hashlib.sha256(_structure(self.declarations).encode()).hexdigest()

    def declared_in(self, file: str) -> list[Declaration]:
        return [one for one in self.declarations if one.span.file == file]

    @property
    def remarks(self) -> list[Finding]:
        return [
            Finding.of(one.code, one.message, location=str(one.span), fix=one.fix)
            for one in self.declarations
            if isinstance(one, Remark)
        ]


@cache
def _defaults(kind: type) -> list[tuple[str, object]]:
    return [(part.name, part.default) for part in fields(kind) if part.compare]


def _structure(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(_structure, value))}]"
    if not isinstance(value, Node):
        return repr(value)
    # Defaults are left out, so that a field added in a later release moves no digest.
    kind: type = type(value)
    parts = (
        f"{name}={_structure(item)}"
        for name, default in _defaults(kind)
        if (item := getattr(value, name)) != default
    )
    return f"{kind.__name__}({','.join(parts)})"
