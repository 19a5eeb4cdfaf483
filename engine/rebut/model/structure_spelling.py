"""The elements of the application graph written back as text, each on one line."""

from rebut.model import schemas
from rebut.model import structure as s
from rebut.model.contracts import Stipulation, spell_stipulation
from rebut.model.declarations import Declaration, Path
from rebut.model.spelling import quote, spell, spell_id, spell_name, spell_path


def spell_element(declaration: Declaration) -> str:
    if isinstance(declaration, s.Setting):
        return f"{spell_name(declaration.name)} = {spell(declaration.value)}"
    if isinstance(declaration, schemas.Fill):
        return f"{declaration.name} = {spell(declaration.value)}"
    if isinstance(declaration, schemas.Drop):
        return declaration.name
    if isinstance(declaration, Stipulation):
        return spell_stipulation(declaration)
    assert isinstance(declaration, s.ElementDeclaration)
    return spell_heading(declaration) + spell_block(declaration.members)


def spell_block(members: s.Members) -> str:
    return f" {{ {'; '.join(map(spell_element, members))} }}" if members else ""


def spell_bases(declaration: s.Component) -> str:
    return f" extends {', '.join(map(_path, declaration.bases))}" if declaration.bases else ""


def spell_heading(declaration: s.ElementDeclaration) -> str:
    match declaration:
        case s.Component(sort, name):
            return f"{sort.lower()} {spell_name(name)}{spell_bases(declaration)}"
        case s.Port(direction, name, contract):
            return f"{direction} {spell_name(name)}: {_path(contract)}"
        case s.Effect("opaque", Path() as target, _, assumption):
            return f"opaque {_path(target)}" + (f" assumes {spell_name(assumption)}" if assumption else "")
        case s.Effect(kind, target):
            return f"effect {kind} {_path(target)}".rstrip()
        case s.Subscription(topic):
            return f"on {spell_name(topic)}"
        case s.Route(name, handler):
            return f"route {quote(name)}" + (f" -> {_path(handler)}" if handler else "")
        case s.Edge(provider, consumer):
            return f"edge {_path(provider)} -> {_path(consumer)}"
        case s.Grant(holder, kind, target):
            return f"grant {_path(holder)}: {kind} {_path(target)}".rstrip()
        case schemas.Field(name, type_, unique, target):
            traits = " unique" * unique + (f" references {_path(target)}" if target else "")
            return f"field {name}: {spell(type_)}{traits}"
        case schemas.Check(condition, label):
            return "check " + f"{spell_name(label)}: " * bool(label) + spell(condition)
        case schemas.Unique() | schemas.Version() | schemas.Migration():
            return declaration.name
        case s.Waiver(invariant, subject, reason):
            return f"waive {spell_id(invariant)} for {_path(subject)} {quote(reason)}"


def _path(path: Path | None) -> str:
    return spell_path(path.parts) if path else ""
