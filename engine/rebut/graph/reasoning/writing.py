"""One design of a bounded universe, as text."""

from itertools import count

from rebut.graph.reasoning.bounded import COMPONENTS, MODELLED, Atom, Bounded, atom_of
from rebut.graph.reasoning.values import BOOL, INT, TEXT, Option, Value
from rebut.model.logic import Assignment, Valuation
from rebut.model.spelling import quote, spell_name, spell_path


class Writer:
    def __init__(self, universe: Bounded, assignment: Assignment, like: "Writer | None" = None) -> None:
        """Text that the solver made up is spelt as in the writer that it is `like`."""
        self._universe, self._value = universe, Valuation(assignment)
        self._texts: dict[int, str] = like._texts if like else dict(universe.spellings)
        present = (one for sort in MODELLED for one in self.chosen(universe.atoms.get(sort, ())))
        self._members: dict[Atom | None, list[Atom]] = {}
        for atom in map(atom_of, present):
            self._members.setdefault(self.container(atom), []).append(atom)

    def design(self) -> str:
        """On one line, so that it can stand in an `example`."""
        return "; ".join(map(self.declaration, self._members.get(None, ())))

    def declaration(self, atom: Atom) -> str:
        members = [*self.settings(atom).values(), *map(self.declaration, self._members.get(atom, ()))]
        return self._heading(atom) + (f" {{ {'; '.join(members)} }}" if members else "")

    def settings(self, atom: Atom) -> dict[str, str]:
        found = {}
        for (holder, name), (is_set, value, type_) in self._universe.settings.items():
            if holder == atom and self._value(is_set):
                items = dict.fromkeys(map(self._spelt, self.chosen(value)))
                nothing = '""' if type_.kind == "text" and not type_.optional else "none"
                written = f"{{{', '.join(items)}}}" if type_.is_collection else next(iter(items), nothing)
                found[name] = f"{spell_name(name)} = {written}"
        return found

    def chosen(self, value: Value) -> list[Option]:
        return [one for one in value if self._value(one.guard)]

    def container(self, atom: Atom) -> Atom | None:
        return next(map(atom_of, self.chosen(self._universe.parts.get((atom, "parent"), ()))), None)

    def path(self, atom: Atom) -> list[str]:
        outer = self.container(atom)
        return [*(self.path(outer) if outer else ()), self.name(atom)]

    def address(self, atom: Atom) -> str:
        """The id by which a patch names it."""
        *outer, name = self.path(atom)
        return ".".join([*outer, self._heading(atom).removeprefix("edge ") if atom[0] == "Edge" else name])

    def name(self, atom: Atom) -> str:
        names = self.chosen(self._universe.parts.get((atom, "name"), ()))
        return self._text(names[0]) if names else self._universe.own_name(Option(True, *atom))

    def _heading(self, atom: Atom) -> str:
        sort, name = atom[0], spell_name(self.name(atom))

        def part(field: str, otherwise: str = "", before: str = "") -> str:
            chosen = self.chosen(self._universe.parts.get((atom, field), ()))
            return before + self._spelt(chosen[0]) if chosen else otherwise

        if sort in COMPONENTS:
            return f"{sort.lower()} {name}"
        action = part("kind") + part("target", before=" ")
        return {
            "Port": f"{part('direction', 'provides')} {name}: {part('contract')}",
            "Route": f"route {quote(self.name(atom))}{part('handler', before=' -> ')}",
            "Effect": f"{action} assumes {part('assumption')}" if part("assumption") else f"effect {action}",
            "Subscription": f"on {part('topic', name)}",
            "Edge": f"edge {part('provider')} -> {part('consumer')}",
            "Grant": f"grant {part('holder')}: {action}",
        }[sort]

    def _spelt(self, option: Option) -> str:
        if option.sort in (BOOL, INT):
            number = self._value(option.code)
            return str(bool(number)).lower() if option.sort == BOOL else str(number)
        parts = [self._text(option)] if option.sort == TEXT else self.path(atom_of(option))
        return spell_path(parts)

    def _text(self, option: Option) -> str:
        if (code := self._value(option.code)) not in self._texts:
            self._texts[code] = next(text for n in count(1) if (text := f"x{n}") not in self._texts.values())
        return self._texts[code]
