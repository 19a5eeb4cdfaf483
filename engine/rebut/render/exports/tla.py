"""A machine as a TLA+ module, with an action for each step."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from rebut.model import terms as t
from rebut.model.system import Rank
from rebut.model.terms import Local
from rebut.render.exports.effects import Choice, Effect, Let, Requirement
from rebut.render.exports.models import Model
from rebut.render.exports.notation import Notation, description, legend
from rebut.render.exports.words import comment, identifier

_RESERVED = """
    ACTION ASSUME ASSUMPTION AXIOM BOOLEAN BY CASE CHOOSE CONSTANT CONSTANTS COROLLARY DEF DEFINE DEFS DOMAIN
    ELSE ENABLED EXCEPT EXTENDS FALSE HAVE HIDE IF IN INSTANCE LAMBDA LEMMA LET LOCAL MODULE NEW OBVIOUS
    OMITTED ONLY OTHER PICK PROOF PROPOSITION PROVE QED RECURSIVE STATE STRING SUBSET SUFFICES TAKE TEMPORAL
    THEN THEOREM TRUE UNCHANGED UNION USE VARIABLE VARIABLES WITH WITNESS
    ALIAS CONSTRAINT CONSTRAINTS ACTION_CONSTRAINT ACTION_CONSTRAINTS CHECK_DEADLOCK INIT INVARIANT INVARIANTS
    NEXT POSTCONDITION PROPERTIES PROPERTY SPECIFICATION SYMMETRY VIEW
    Int Nat Any Assert JavaTime Permutations Print PrintT RandomElement SortSeq TLCEval TLCGet TLCSet ToString
    Init Next Spec vars Urgent Raised Ordinary
"""
_STANDARD_MODULES = ("Integers", "Naturals", "TLC", "Sequences", "FiniteSets")


def tla(model: Model, notes: Sequence[str], module: str) -> Iterator[str]:
    return _Tla(model).lines(notes, module)


def module_name(wish: str) -> str:
    name = wish if re.fullmatch(r"\w*[A-Za-z]\w*", wish, re.ASCII) else identifier(wish)
    return f"The{name}" if name in (*_RESERVED.split(), *_STANDARD_MODULES) else _unfair(name)


def _unfair(name: str) -> str:
    """What starts like this is an operator of fairness."""
    return f"x{name}" if name.startswith(("WF_", "SF_")) else name


class _Tla(Notation):
    OPERATORS = {"and": "/\\", "or": "\\/", "not": "~", "//": "\\div", "==": "=", "!=": "#"}  # noqa: RUF012
    CONDITIONAL = "(IF {} THEN {} ELSE {})"
    TRUTHS = ("FALSE", "TRUE")

    def __init__(self, model: Model) -> None:
        super().__init__(model, _RESERVED.split())
        self._model = model
        self._actions = [(self.fresh(effect.step.name), effect) for effect in model.effects]
        # Fairness in TLA+ overlooks a step that changes nothing, and TLC needs at least one variable.
        self._beat = [self.fresh("beat")] if self.liveness or not model.cells else []

    def fresh(self, wish: str) -> str:
        name = identifier(wish)
        return super().fresh(f"x{name}" if name in ("WF", "SF") else _unfair(name))

    def local(self, local: Local) -> str:
        return f"_t{local.index}"

    def as_number(self, condition: str) -> str:
        return self.CONDITIONAL.format(condition, 1, 0)

    def lines(self, notes: Sequence[str], module: str) -> Iterator[str]:
        yield f"---- MODULE {module} ----"
        yield from (f"\\* {line}".rstrip() for line in (*notes, "", *self._manual(module)))
        yield from ("EXTENDS Integers, TLC", "")
        yield from (f"{name} == {number}" for (number, _), name in self.constants.items())
        yield ""
        for cell in self._model.cells:
            yield f"VARIABLE {self.variables[cell.slot]}  \\* {legend(cell)}"
        yield from (
            f"VARIABLE {name}  \\* turns with each step, where fairness needs that" for name in self._beat
        )
        yield from (f"vars == <<{', '.join([*self.variables.values(), *self._beat])}>>", "", "Init ==")
        yield from self._conjuncts(self._model.start, is_start=True)
        for name, effect in self._actions:
            yield from ("", f"\\* {comment(effect.step.name)}", f"{name} ==", *self._conjuncts(effect))
        yield from (*self._next(), "", "Spec ==", "  /\\ Init", "  /\\ [][Next]_vars")
        for one in self._model.fairness:
            yield f"  /\\ {'SF' if one.strong else 'WF'}_vars(Next /\\ {self.variables[one.flag]}' = 1)"
        for invariant, name in self.claims.items():
            yield from ("", f"\\* {description(invariant)}", f"{name} == {self.condition(invariant.holds)}")
            if invariant.debts:
                paid = (f"[]<>({self.condition(t.negate(debt))})" for debt in invariant.debts)
                yield f"{self.liveness[invariant]} == " + " /\\ ".join(paid)
        yield "===="

    def _manual(self, module: str) -> Iterator[str]:
        safety = [name for invariant, name in self.claims.items() if not invariant.is_cover]
        yield f"Save this as {module}.tla, and the next line as {module}.cfg:"
        sections = {"SPECIFICATION": ["Spec"], "INVARIANTS": safety, "PROPERTIES": [*self.liveness.values()]}
        yield "  " + " ".join(" ".join([keyword, *names]) for keyword, names in sections.items() if names)
        yield f"Check it with: java -cp tla2tools.jar tlc2.TLC -deadlock {module}"
        for invariant, name in self.claims.items():
            if invariant.is_cover:
                yield f"Make {name} an invariant to seek that cover: it is met if that is violated."

    def _next(self) -> Iterator[str]:
        """Steps of one rank are taken only where none of an earlier rank can be."""
        ranks = []
        for rank, actions in groupby(self._actions, lambda action: action[1].step.rank):
            ranks.append(Rank(rank).name.title())
            yield from ("", f"{ranks[-1]} ==", *(f"  \\/ {name}" for name, _ in actions))
        *earlier, last = ranks or ["UNCHANGED vars"]
        yield from ("", "Next == " + "".join(f"IF ENABLED {one} THEN {one} ELSE " for one in earlier) + last)

    def _conjuncts(self, effect: Effect, is_start: bool = False) -> Iterator[str]:
        """Each binder takes the rest into its scope. TLC would work a `LET` out anew at each use."""
        margin, binding = "  ", False
        for action in effect.actions:
            text, binds = self._action(action, is_start)
            if binding and binds:
                yield margin + text
                continue
            yield f"{margin}/\\ {text}"
            margin, binding = margin + "   " * binds, binds
        prime = "" if is_start else "'"
        for slot, value in effect.updates.items():
            yield f"{margin}/\\ {self.variables[slot]}{prime} = {self.number(value, slot)}"
        for beat in self._beat:
            yield f"{margin}/\\ {beat}{prime} = {f'1 - {beat}' if self.liveness and not is_start else 0}"
        if kept := [name for slot, name in self.variables.items() if slot not in effect.updates]:
            yield f"{margin}/\\ UNCHANGED <<{', '.join(kept)}>>"

    def _action(self, action: Let | Choice | Requirement, is_start: bool) -> tuple[str, bool]:
        """Its text, and whether what follows lies inside it."""
        match action:
            case Let(target, term):
                return f"\\E {self.local(target)} \\in {{{self.number(term)}}} :", True
            case Choice(target, reached):
                low = t.Const(target.low)
                values = f"{self.number(low)}..{self.number(t.ite(reached, t.Const(target.high), low))}"
                return f"\\E {self.local(target)} \\in {values} :", True
            case Requirement(term, halt) if halt and halt.kind != "bound":
                message = re.sub(r"[^\w .,^\[\]-]", "", halt.message, flags=re.ASCII)
                return f'Assert({self.condition(term)}, "{message}")', False
            case Requirement(term, halt) if halt and not is_start:
                # The step stutters, so that it still outranks others.
                return f"IF {self.condition(t.negate(term))} THEN UNCHANGED vars ELSE", True
        # TLC would take each side of a bare disjunction as a step, and read the second where it has no value.
        is_plain = not any(isinstance(part, t.Or) for part in t.subterms(action.term))
        return self.condition(action.term) if is_plain else f"({self.condition(action.term)}) = TRUE", False
