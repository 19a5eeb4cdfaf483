"""A machine as one Promela process, each of whose atomic rounds is one step."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from rebut.model import terms as t
from rebut.model.terms import Local, Slot
from rebut.render.exports.cells import Cell
from rebut.render.exports.effects import Action, Choice, Effect, Let, Requirement
from rebut.render.exports.models import Model
from rebut.render.exports.monitors import Invariant
from rebut.render.exports.notation import Notation, description, legend
from rebut.render.exports.words import comment

_RESERVED = """
    active assert atomic bit bool break byte c_code c_decl c_expr c_state c_track chan D_proctype d_step do
    else empty enabled eval false fi for full get_priority goto hidden if in init inline int len local ltl
    mtype nempty never nfull notrace np_ od of pc_value pid print printf printm priority proctype provided
    return run select set_priority short show skip timeout trace true typedef unless unsigned xr xs STDIN
    defined linux unix i386 t i rank started require check otherwise condition over design ranked can turn
    offered served LIVENESS always eventually until weakuntil stronguntil release implies equivalent next U
    V W X
"""
_MACROS = (
    "#define require(condition, otherwise) if :: (condition) :: else -> goto otherwise fi",
    "#define check(condition) if :: (condition) :: else -> assert(condition); goto over fi",
)
_TYPES = (("bit", 0, 1), ("byte", 0, 255), ("short", -(2**15), 2**15 - 1))


def promela(model: Model, notes: Sequence[str]) -> Iterator[str]:
    return _Promela(model).lines(notes)


class _Promela(Notation):
    OPERATORS = {"and": "&&", "or": "||", "not": "!", "//": "/"}  # noqa: RUF012
    CONDITIONAL = "({} -> {} : {})"
    TRUTHS = ("false", "true")

    def __init__(self, model: Model) -> None:
        super().__init__(model, _RESERVED.split())
        self._model = model
        self._scratch, self._labels = 1, count(1)
        self._starts_itself = bool(model.start.actions)
        self._flags = {one.flag for one in model.fairness}  # cleared in every round
        self._ranks = sorted({effect.step.rank for effect in model.effects})

    def variable(self, name: str) -> str:
        return f"v {name}"  # variables end up in C, whose keywords and macros are too many to avoid

    def local(self, local: Local) -> str:
        self._scratch = max(self._scratch, local.index + 1)
        return f"t[{local.index}]"

    def as_number(self, condition: str) -> str:
        return f"({condition})"

    def lines(self, notes: Sequence[str]) -> Iterator[str]:
        process = list(self._process())  # which finds how much scratch it needs
        yield from ("/*", *(f" * {line}".rstrip() for line in (*notes, "", *self._manual())), " */", "")
        yield from (f"#define {name} {number}" for (number, _), name in self.constants.items())
        yield from ("", *map(self._declaration, self._model.cells), "")
        yield f"int t[{self._scratch}], i;  /* scratch, which is 0 between steps */"
        yield "byte rank;  /* scratch: the most urgent kind of step that can be taken */"
        yield from ["bit started;"] * self._starts_itself
        if self.liveness:
            size = len(self._model.fairness) + 1
            yield f"bit can[{size}];  /* scratch: for each obligation of fairness, whether it could be met */"
            yield f"bit offered[{size}], served[{size}];  /* for each strong one, in the last round */"
            yield "short turn;  /* the weak one that is waited for */"
        for invariant, name in self.claims.items():
            yield from ("", f"/* {description(invariant)} */")
            yield f"#define {name} ({self.condition(invariant.holds)})"
            yield from self._formula(invariant) if invariant.debts else ()
        yield from ("", *_MACROS, "", *process)

    def _manual(self) -> Iterator[str]:
        yield "Check it with:"
        yield "  spin -o2 -o3 -a FILE && cc -O2 -DSAFETY -DNOREDUCE -o pan pan.c && ./pan -m10000000"
        yield "A violated assertion is a claim that fails, or a range that is left."
        for invariant, name in self.claims.items():
            if invariant.is_cover:
                yield f"Give spin -DSEEK_{name} to seek that cover: it is met if `{name}` is violated."
        for invariant, name in self.liveness.items():
            yield comment(
                f"That leaves open whether {invariant.claim.id} holds on endless runs. To settle it,"
            )
            yield f"  give spin -DPROVE_{name}, give cc no -DSAFETY, and give pan -a."
        if self._starts_itself:
            yield "SPIN stores one more state than there are, from which it picks the start."

    def _declaration(self, cell: Cell) -> str:
        slot = cell.slot
        type_ = next((name for name, low, high in _TYPES if low <= slot.low and slot.high <= high), "int")
        first = t.FALSE if self._starts_itself else self._model.start.updates[slot]
        return f"{type_} {self.variables[slot]} = {self.number(first, slot)};  /* {legend(cell)} */"

    def _process(self) -> Iterator[str]:
        options = (line for effect in self._model.effects for line in self._option(effect))
        round_ = [
            *self._start(),
            *self._claims(),
            *self._ranking(),
            *_for_liveness(self._offers()),
            *("if", *options, ":: true  /* nothing happens */", "fi;"),
            "over: skip;",
            *_for_liveness(self._keep_score()),
            *(f"{self.variables[one.flag]} = 0;" for one in self._model.fairness),
            "d_step { for (i in t) { t[i] = 0 }; i = 0; rank = 0 }",
        ]
        yield from ("active proctype design() {", "  do", "  :: atomic {")
        yield from _indented(round_, 7)
        yield from ("     }", "  od", "}")

    def _start(self) -> Iterator[str]:
        if self._starts_itself:
            start = self._model.start
            body = [*map(self._action, start.actions), *self._commit(start), "started = 1; goto over"]
            yield from ("if", ":: !started ->", *_indented(body), ":: else", "fi;")

    def _claims(self) -> Iterator[str]:
        for invariant, name in self.claims.items():
            if invariant.is_cover:
                yield from (f"#ifdef SEEK_{name}", f"assert({name});", "#endif")
            else:
                yield f"assert({name});"

    def _ranking(self) -> Iterator[str]:
        if len(self._ranks) < 2:
            return
        for effect in self._model.effects:
            if effect.step.rank < self._ranks[-1]:
                yield from self._trial(effect, t.TRUE, f"rank = {effect.step.rank:d}; goto ranked")
        yield from (f"rank = {self._ranks[-1]:d};", "ranked: skip;")

    def _offers(self) -> Iterator[str]:
        for number, fairness in enumerate(self._model.fairness):
            settled = self._label()
            for effect in self._model.effects:
                if (serves := effect.updates[fairness.flag]) != t.FALSE:
                    found = (
                        f"can[{number}] = {self._has_rank(effect) or 1}; require(!can[{number}], {settled})"
                    )
                    yield from self._trial(effect, serves, found)
            yield f"{settled}: skip;"

    def _keep_score(self) -> Iterator[str]:
        """`turn` goes round for ever just if the run is weakly fair, which keeps the formula short."""
        if not self.liveness:
            return
        obligations = list(enumerate(self._model.fairness))
        yield f"turn = (turn == {len(obligations)} -> 0 : turn);"
        for number, one in obligations:
            took = self.variables[one.flag]
            yield from [f"offered[{number}] = can[{number}]; served[{number}] = {took};"] * one.strong
            is_content = "true" if one.strong else f"({took} || !can[{number}])"
            yield f"turn = turn + (turn == {number} && {is_content}); can[{number}] = 0;"

    def _formula(self, invariant: Invariant) -> Iterator[str]:
        name, fairness = self.liveness[invariant], self._model.fairness
        fair = [f"([]<> (turn == {len(fairness)}))", *["(<> (started == 1))"] * self._starts_itself]
        strong = (number for number, one in enumerate(fairness) if one.strong)
        fair += (f"(([]<> (offered[{n}] == 1)) -> ([]<> (served[{n}] == 1)))" for n in strong)
        paid = " && ".join(f"([]<> ({self.condition(t.negate(debt))}))" for debt in invariant.debts)
        yield from (f"#ifdef PROVE_{name}", "#define LIVENESS")
        yield from (f"ltl fair_{name} {{ ({' && '.join(fair)}) -> ({paid}) }}", "#endif")

    def _label(self) -> str:
        return self.fresh(f"tried {next(self._labels)}")

    def _has_rank(self, effect: Effect) -> str:
        return f"(rank == {effect.step.rank:d})" if len(self._ranks) > 1 else ""

    def _trial(self, effect: Effect, wanted: t.Term, found: str) -> Iterator[str]:
        """Tries a step in every way, but changes nothing. `found` runs if it halts, or ends as `wanted`."""
        yield f"/* Can {comment(effect.step.name)} be taken? */"
        actions = [*effect.actions, *[Requirement(wanted)] * (wanted != t.TRUE)]
        while actions and not _can_refuse(actions[-1]):
            actions.pop()
        labels = [self._label()]
        endings = [f"{labels[0]}: skip;"]
        for action in actions:
            match action:
                case Choice(target, reached):
                    name = self.local(target)
                    yield f"{name} = {target.low}; do :: {name} <= {self._last(target, reached)} ->"
                    labels.append(self._label())
                    endings.append(f"{labels[-1]}: {name}++ :: else -> break od;")
                case Requirement(term, None):
                    yield f"require({self.condition(term)}, {labels[-1]});"
                case Requirement(term):
                    yield f"if :: ({self.condition(term)}) :: else -> {found}; goto {labels[-1]} fi;"
                case Let():
                    yield self._action(action)
        yield f"{found};"
        yield from reversed(endings)

    def _option(self, effect: Effect) -> Iterator[str]:
        actions, guards = list(effect.actions), []
        while actions and _can_refuse(actions[0]):
            guards.append(actions.pop(0).term)
        ranked = [*filter(None, [self._has_rank(effect)])]
        guard = " && ".join([*ranked, self.condition(t.conjoin(guards), nested=bool(ranked))])
        yield f":: {guard} ->  /* {comment(effect.step.name)} */"
        yield from _indented([*map(self._action, actions), *self._commit(effect)] or ["skip"])

    def _action(self, action: Action) -> str:
        match action:
            case Let(target, term):
                return f"{self.local(target)} = {self.number(term)};"
            case Choice(target, reached):
                name, last = self.local(target), self._last(target, reached)
                return f"{name} = {target.low}; do :: {name} < {last} -> {name}++ :: break od; skip;"
            case Requirement(term, halt):
                why = f"  /* else: {comment(halt.message)} */" if halt else ""
                is_error = halt and halt.kind != "bound"
                condition = self.condition(term)
                return (f"check({condition});" if is_error else f"require({condition}, over);") + why

    def _last(self, target: Local, reached: t.Term) -> str:
        return self.number(t.ite(reached, t.Const(target.high), t.Const(target.low)))

    def _commit(self, effect: Effect) -> Iterator[str]:
        """A value that reads a cell which is written before it waits in scratch."""
        written: set[Slot] = set()
        writes, spare = [], sum(not isinstance(action, Requirement) for action in effect.actions)
        for slot, value in effect.updates.items():
            if value == t.FALSE and slot in self._flags:
                continue
            text = self.number(value, slot)
            if not written.isdisjoint(t.slots_read(value)):
                yield f"{self.local(Local(spare))} = {text};"
                text, spare = self.local(Local(spare)), spare + 1
            writes.append(f"{self.variables[slot]} = {text};")
            written.add(slot)
        yield from writes


def _for_liveness(lines: Iterable[str]) -> list[str]:
    return ["#ifdef LIVENESS", *held, "#endif"] if (held := list(lines)) else []


def _can_refuse(action: Action) -> bool:
    return isinstance(action, Requirement) and action.halt is None


def _indented(lines: Iterable[str], width: int = 3) -> Iterator[str]:
    return (line if line.startswith("#") else " " * width + line for line in lines)
