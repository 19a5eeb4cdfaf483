"""What each of the four operations requires of its target, and the splices that carry it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rebut.model import declarations as d
from rebut.model import structure as s
from rebut.model.expressions import Node
from rebut.plans.editing.addresses import Address, members_of, name_of
from rebut.plans.editing.fragments import parse_fragment, tidied
from rebut.plans.editing.sheets import Sheet
from rebut.plans.editing.splices import Extent, Layout, Listing, Splice
from rebut.report.findings import Operation
from rebut.report.refusals import Refusal

_HEADINGS: dict[type, str] = {
    d.State: r"((initial|final|idle)\s+)*(state|parallel)",
    d.Event: r"(sync\s+)?\w+",
    d.Assumption: r"assume\s+(strongly\s+)?\w+(\s+each\s+(?=[\w\"]))?",
    s.Grant: r'("(\\.|[^"\\])*"|[^:"])*:',
}
_REPEATABLE = s.Effect | s.Subscription | d.Extension | d.Hook | d.FinalWhen | d.Assumption | s.Use | d.Import


def fits(op: Operation, address: Address) -> bool:
    one = address.declaration
    if op.op == "set":
        return isinstance(one, s.ElementDeclaration) and not isinstance(one, s.Grant | s.Waiver)
    return op.op != "add" or (hasattr(one, "members") and not isinstance(one, s.Grant | s.Waiver))


def unmet(message: str, fix: str = "") -> Refusal:
    return Refusal.of("patch.precondition", message, fix=fix)


def require_free(added: Iterable[d.Declaration], present: Iterable[d.Declaration], where: str) -> None:
    taken = {(_namespace(one), name_of(one)): one for one in present}
    for one in added:
        name = name_of(one)
        other = taken.get((_namespace(one), name))
        if name and other and not isinstance(one, _REPEATABLE) and not (_is_scope(one) and _is_scope(other)):
            verb = "set" if isinstance(one, s.Setting) else "replace"
            raise unmet(f"{where} already has `{name}`.", f"To change it, use `{verb}`.")


def _namespace(one: d.Declaration) -> object:
    """The elements of a graph share one, whatever their sorts."""
    return s.ElementDeclaration if isinstance(one, s.ElementDeclaration) else type(one)


def _is_scope(one: d.Declaration) -> bool:
    return isinstance(one, s.Component) and one.sort == "Scope"


@dataclass(frozen=True)
class Site:
    """A declaration that an operation is aimed at, in the text as it now stands."""

    sheet: Sheet
    address: Address

    @property
    def layout(self) -> Layout:
        return Layout(self.sheet.text)

    @property
    def siblings(self) -> Sequence[d.Declaration]:
        outer = self.address.outer
        return members_of(outer) if outer else [entry.declaration for entry in self.sheet.entries]

    def extent(self, node: Node) -> Extent:
        shift = self.sheet.shift_of(self.address.top)
        return node.span.start + shift, node.span.end + shift

    def shared_line(self) -> tuple[Listing, int] | None:
        """The list that it is one item of, if it is, and which item."""
        one, source = self.address.declaration, self.address.source
        if isinstance(one, d.Transition):
            sources = Listing(self.extent(one), [self.extent(path) for path in one.sources])
            return (sources, source) if source is not None and len(one.sources) > 1 else None
        together = [other for other in self.siblings if other.span is one.span]
        if len(together) == 1:
            return None
        listing = self.layout.listing(self.extent(one), _HEADINGS.get(type(one), r"\w+"))
        return listing, next(index for index, other in enumerate(together) if other is one)

    def remove(self) -> list[Splice]:
        if shared := self.shared_line():
            return self.layout.remove_item(*shared)
        return self.layout.remove(self.extent(self.address.declaration))

    def replace(self, text: str, number: int) -> list[Splice]:
        one = self.address.declaration
        written = parse_fragment(text, self.address.outer, number)
        if len({new.span for new in written}) != 1:
            raise unmet("`replace` takes exactly one declaration.", "Use `add` and `remove` for the rest.")
        require_free(written, (other for other in self.siblings if other is not one), "Its container")
        return self.layout.replace(self.extent(one), tidied(text))

    def add(self, text: str, number: int) -> list[Splice]:
        one = self.address.declaration
        require_free(parse_fragment(text, one, number), members_of(one), f"`{self.address.id}`")
        return self._insert(text)

    def set(self, text: str, number: int) -> list[Splice]:
        one = self.address.declaration
        match parse_fragment(text, one, number):
            case [s.Setting(name)]:
                for member in members_of(one):
                    if isinstance(member, s.Setting) and member.name == name:
                        return self.layout.replace(self.extent(member), tidied(text))
                return self._insert(text)
        raise unmet("`set` takes exactly one `attribute = value`.", "Use one operation for each change.")

    def _insert(self, text: str) -> list[Splice]:
        one = self.address.declaration
        last = self.extent(members[-1]) if (members := members_of(one)) else None
        return self.layout.insert(self.extent(one), last, tidied(text))
