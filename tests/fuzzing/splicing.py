"""Changes a `.rebut` text so that it still parses, which is what reaches the type checkers.

A phrase gives way to another of its kind: from the same text, from another, or made up from the grammar.
"""

import re
from collections import defaultdict
from contextlib import suppress
from functools import cache, lru_cache

from fuzzing.mutations import KEYWORDS, ODD_WORDS, spoil_text
from rebut.lang.syntax.driver import Rejected, run
from rebut.lang.syntax.generating import lark_parser
from rebut.report.refusals import Refusal

FUNCTIONS = ["all", "any", "sum", "min", "max", "len", "abs", "old", "fired", "received", "occurred", "leaf"]
FUNCTIONS += ["unknown", "done", "reaches", "pow", "range", "set", "int", "bool", "matches", "fresh"]
# Each `_` is an operand, `@` an operator and `f` a function.
_FORMS = [
    *["(_ @ _)"] * 5,
    *["f(_)", "f(_)", "f(_, _)", "f()", "f(_ for v in _)", "f(v for v in _ if _)", "(_ if _ else _)"],
    *["_[_]", "_.n", "_.pop()", "_(_)", "(not _)", "(-_)", "{_}", "{_, _}", "[_]", "[_, _]", "{n: _, ok: _}"],
    *["{v for v in _}", "[_ for v in _]", "{_ for v in _ if v @ _}"],
]
_OPERATORS = [
    "+",
    "-",
    "*",
    "//",
    "%",
    "|",
    "&",
    "..",
    "==",
    "==",
    "!=",
    "<",
    "in",
    "not in",
    "and",
    "implies",
]
_METHODS = ["add", "remove", "append", "discard", "clear", "pop", "popleft"]
_CONSTANTS = [
    "0",
    "1",
    "2",
    "-1",
    "true",
    "none",
    "{}",
    "[]",
    "1s",
    "0.5",
    '""',
    "bool",
    "int",
    str(2**62 - 1),
]
_LITERALS = {
    "INTEGER": ["0", "1", "2", "3", "64", "1000", str(2**62 - 1), "9" * 19],
    "DECIMAL": ["0.0", "0.5", "1.0", "2.5"],
    "DURATION": ["0s", "1ms", "0.5ms", "1.5s", "2m", "99999999999d"],
    "STRING": [f'"{word}"' for word in ODD_WORDS if word not in ('"', "\\", "\n", "\r") and len(word) < 30],
    "DASHED": ["A-1", "INV-AUTH-1"],
    "_SEP": ["\n"],
}
_QUOTED_KEYWORDS = [f'"{word}"' for word in KEYWORDS]
_WORD = re.compile(r"[^\W\d]\w*")


@cache
def _rules():
    rules = defaultdict(list)
    for rule in lark_parser().rules:
        rules[rule.origin.name].append(rule)
    return dict(rules)


@cache
def _kinds():
    """The rule of the grammar that each kind of phrase may be swapped within."""
    kinds = {rule.alias or origin: origin for origin, rules in _rules().items() for rule in rules}
    levels = "implication disjunction conjunction negation comparison range union intersection sum product"
    expressions = {*levels.split(), "factor", "postfix", "atom", "count"}
    return {str(name): "expr" if origin in expressions else str(origin) for name, origin in kinds.items()}


@cache
def _shortest():
    """For each rule, the expansion that ends soonest."""
    sizes, best = {}, {}
    while len(best) < len(_rules()):
        for origin, rules in _rules().items():
            for rule in rules:
                parts = [1 if symbol.is_term else sizes.get(symbol.name) for symbol in rule.expansion]
                if None not in parts and sum(parts) < sizes.get(origin, 1000):
                    sizes[origin], best[origin] = sum(parts), rule
    return best


def made_up(origin, names, random, daring=0.6):
    """A sentence of the grammar. Each choice that it makes lowers its `daring`, so that it ends."""
    if origin in ("name", "word") and random.random() < 0.95:
        return random.choice(names)
    rule = _shortest()[origin]
    # An expression passes through a dozen levels of precedence, and few should add an operator.
    is_level = len(rule.expansion) == 1 and _kinds().get(rule.expansion[0].name) == "expr"
    if origin == "atom" and random.random() < 0.6:
        return random.choice(names)
    if random.random() < (daring / 4 if is_level else daring * 1.6):
        rule, daring = random.choice(_rules()[origin]), daring * 0.8
    return " ".join(
        _terminal(symbol.name, names, random)
        if symbol.is_term
        else made_up(symbol.name, names, random, daring)
        for symbol in rule.expansion
    )


def _terminal(kind, names, random):
    choices = names if kind == "NAME" else _LITERALS.get(kind)
    return random.choice(choices) if choices else lark_parser().get_terminal(kind).pattern.value


def expression(operands, random, depth=2):
    """Far more of these are well typed than of the grammar's own sentences."""
    if not depth or random.random() < 0.2:
        return random.choice(random.choice([operands, operands, _CONSTANTS]))
    holes = {
        "_": lambda: expression(operands, random, random.randrange(depth)),
        "@": lambda: random.choice(_OPERATORS),
        "f": lambda: random.choice(FUNCTIONS),
    }
    return re.sub(r"_|@|f(?=\()", lambda hole: holes[hole[0]](), random.choice(_FORMS))


class _Recorder:
    """Stands in for the parser's builder."""

    def __init__(self):
        self.phrases = []

    def __getattr__(self, method):
        return lambda span, *_: span.end and self.phrases.append((_kinds()[method], span.start, span.end))


@lru_cache(4096)
def phrases_of(text):
    """The kind, start and end of each phrase. A text that does not parse has none."""
    with suppress(Rejected, Refusal):
        run("file", text, "", recorder := _Recorder())
        return recorder.phrases
    return []


def names_in(text):
    leaves = (text[start:end] for kind, start, end in phrases_of(text) if kind in ("expr", "path"))
    return sorted({leaf for leaf in leaves if leaf.isidentifier()}) or ["a"]


def spoil_values(text, _, random):
    """Adds lines that compute with the variables of the text's one machine."""
    names = re.findall(r"\b(?:var|const|type) (\w+)", text) or ["a"]
    target, value = random.choice(names), expression([*names, "red", "a"], random)
    call = f"{random.choice(_METHODS)}({random.choice(['v', 'v', ''])})"
    line = random.choice(
        [
            f"action x {{ {target} {random.choice(['=', '=', '+=', '-='])} {value} }}",
            f"action x {{ for v in {value} {{ {target} = v }} }}",
            f"action x {{ choose v in {value}; {target}.{call} }}",
            f"action x when {value} == {random.choice([value, target])}",
            f"claim X: always {value} == {value}",
            f"var x: {made_up('type', names, random)} = {random.choice([value, 'any'])}",
            f"const X = {value}",
        ]
    )
    return text.rstrip().removesuffix("}") + re.sub(r"\b[xX]\b", f"x{len(text)}", line) + "\n}\n"


def spoil_design(text, others, random):
    if phrases_of(text) and random.random() < 0.95:
        for _ in range(5):
            if phrases_of(spliced := splice(text, random.choice(others), random)):
                return spliced
    return spoil_text(text, others, random)


def splice(text, other, random, within=None):
    """Changes one phrase, of those that lie `within` a range."""
    phrases = [one for one in phrases_of(text) if within is None or one[1] in within]
    if not phrases:
        return text
    kind, start, end = random.choice(phrases)
    names, old = names_in(text), text[start:end]
    match random.randrange(12 if kind == "expr" else 9):
        case 0:
            new = ""
        case 1 | 2:
            new = _phrase(text, kind, random)
        case 3:
            new = _adapted(_phrase(other, kind, random), other, names, random)
        case 4:
            new = made_up(kind, names, random)
        case 5 | 8 | 9 | 10 if kind == "expr":
            new = expression([old, old, old, *(_phrase(text, kind, random) for _ in range(3))], random)
        case 6 if kind == "expr":
            new = _terminal(random.choice(["INTEGER", *_LITERALS]), names, random)
        case 7:
            word = random.choice(_WORD.findall(old) or ["a"])
            return _renamed(
                text, word, random.choice(random.choice([names, _LITERALS["STRING"], _QUOTED_KEYWORDS]))
            )
        case _:
            return _with_a_declaration(text, other, random, within)
    return text[:start] + new + text[end:]


def _with_a_declaration(text, other, random, within):
    ends = [
        found.start() for found in re.finditer(r"\n|\Z", text) if within is None or found.start() in within
    ]
    end, names = random.choice(ends or [len(text)]), names_in(text)
    if random.random() < 0.4:
        new = made_up(
            random.choice(["_member", "_content", "_declaration", "claim", "_statement"]), names, random
        )
    else:
        donor = random.choice([text, other])
        starts = [one for one in phrases_of(donor) if donor[: one[1]].rstrip(" ")[-1:] in "\n{;"]
        _, start, stop = random.choice(starts or [("", 0, 0)])
        new = _adapted(donor[start:stop], donor, names, random)
    return f"{text[:end]}\n{new}{text[end:]}"


def _phrase(text, kind, random):
    return random.choice([text[start:end] for its, start, end in phrases_of(text) if its == kind] or [""])


def _adapted(phrase, source, names, random):
    """With names of its new home in place of those that it brought along."""
    for stranger in sorted(set(names_in(source)).intersection(_WORD.findall(phrase)) - {*names, *FUNCTIONS}):
        phrase = _renamed(phrase, stranger, random.choice(names)) if random.random() < 0.8 else phrase
    return phrase


def _renamed(text, old, new):
    return re.sub(rf"\b{re.escape(old)}\b", lambda _: new, text)
