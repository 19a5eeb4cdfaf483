"""A store's fields, its earlier versions and its migrations, as they are written."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from rebut.model.declarations import Declaration, Path
from rebut.model.expressions import Expr
from rebut.model.spelling import spell

SCHEMA_SORTS = ("Field", "Constraint", "Version", "Migration")


@dataclass(frozen=True)
class Field(Declaration):
    sort: ClassVar[str] = "Field"
    name: str
    type: Expr
    unique: bool = False
    references: Path | None = None
    members: tuple[Declaration, ...] = ()


@dataclass(frozen=True)
class Check(Declaration):
    sort: ClassVar[str] = "Constraint"
    condition: Expr
    label: str = ""
    members: tuple[Declaration, ...] = ()

    @property
    def name(self) -> str:
        return self.label or f"check {spell(self.condition)}"


@dataclass(frozen=True)
class Unique(Declaration):
    sort: ClassVar[str] = "Constraint"
    fields: tuple[str, ...]
    members: tuple[Declaration, ...] = ()

    @property
    def name(self) -> str:
        return f"unique ({', '.join(self.fields)})"


@dataclass(frozen=True)
class Version(Declaration):
    """What a store held before. The fields that stand in the store itself come after every version."""

    sort: ClassVar[str] = "Version"
    number: int
    members: tuple[Declaration, ...] = ()

    @property
    def name(self) -> str:
        return f"version {self.number}"


@dataclass(frozen=True)
class Migration(Declaration):
    """It leads from the version with that `number` to the next."""

    sort: ClassVar[str] = "Migration"
    number: int
    members: tuple[Declaration, ...] = ()

    @property
    def name(self) -> str:
        return f"migration from {self.number}"


@dataclass(frozen=True)
class Fill(Declaration):
    """The `value` reads the row as it was before any field was filled."""

    direction: Literal["up", "down"]
    field: str
    value: Expr

    @property
    def name(self) -> str:
        return f"{self.direction} {self.field}"


@dataclass(frozen=True)
class Drop(Declaration):
    field: str

    @property
    def name(self) -> str:
        return f"drop {self.field}"


SchemaDeclaration = Field | Check | Unique | Version | Migration
