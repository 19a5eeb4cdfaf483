"""Turns a parser's complaint into a cause and a likely fix."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from lark import Lark, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lexer import PatternStr

from rebut.report.findings import Span
from rebut.report.refusals import Refusal
from rebut.report.wording import listing

# Habits from other languages, and what each is here. The plain ones can mean nothing else.
_PLAIN_HABITS = [
    (r"\s*&&\s*", " and "),
    (r"\s*\|\|\s*", " or "),
    (r"===", "=="),
    (r"!==|<>|≠", "!="),
    (r"!(?!=)\s*", "not "),
    (r":=", "="),
    (r"≤|=<", "<="),
    (r"≥", ">="),
    (r"\+\+", " += 1"),
    (r"--(?!>)", " -= 1"),
    (r"[“”„‘’']", '"'),  # noqa: RUF001
    (r"\belif\b", "else if"),
    (r"\.\.\.|…", ".."),
]
_LONE_EQUALS = r"(?<![=!<>+*-])=(?!=)"
_HABITS = [
    *_PLAIN_HABITS,
    (r"\b(?:assumes|requires?|pre)\b:?|\bassume:", "assume"),
    (r"\b(?:guarantees|ensures?|post)\b:?|\bguarantee:", "guarantee"),
    (r"\s*(?:==?|-)>\s*", " implies "),
    (r"\s*(?:-->|=>|→)\s*", " -> "),
    (_LONE_EQUALS, "=="),
    (r"(?<!/)/(?!/)", "//"),
    (r"//", "#"),
    (r"\s*:\s*", " = "),
    (r"\s*,\s*", "; "),
    (r",\s*(?=\w+ in )", " for "),
    (r"\b(?:if|guard)\b", "when"),
    (r"\s*(?:<?:|\b(?:refines|implements|inherits)\b)\s*", " extends "),
    (r"\b(?:quantity|let|param)\b", "var"),
    (r"(?<=\d) ?(?=[KMG]i?B\b)", " * "),
]
# Lines whose intent is clear although no small change mends them.
_FORMS = [
    (r"\b(?:ghost )?var\b", "A variable has a type and a first value: `var n: 0..3 = 0`."),
    (r"->[^{]*(?::|\[)", "A transition reads `name: a -> b on event when guard { body }`."),
    (r"^\s*initial\b", "Write `initial state a`."),
    (r"\*\s*->", "List the sources, as in `a, b -> c`, or leave a state that holds them."),
    (r"^\s*(?:up|down)\b", "Give each field a line of its own: `up total = price * count`."),
    (r"^\s*migration\b", "Write `migration from 1 { … }`. It leads to the next version."),
    (
        r"^\s*field\b",
        "A field reads `field name: text? unique references store.field`, with `?` if it may be none.",
    ),
    (r"/\*", "A comment starts with `#`."),
]
_STRING_OR = r'"(?:[^"\\]|\\.)*"|'
_KINDS_OF_TOKEN = {
    "NAME": "a name",
    "STRING": "quoted text",
    "INTEGER": "a number",
    "_SEP": "the end of the line",
}
_MOST_EXPECTED = 16
LONGEST_ADVISED = 1000  # characters of a line, which some patterns search in quadratic time
# After any expression these may follow, so naming them would hide what is really wanted.
_CONTINUE_AN_EXPRESSION = {
    *["+", "-", "*", "//", "%", "|", "&", "..", ".", "(", "[", "==", "!=", "<", "<=", ">", ">="],
    *["and", "or", "implies", "not", "in", "is", "if"],
}


def explain(
    error: UnexpectedInput, parser: Lark, text: str, file: str, gets_past: Callable[[str], bool]
) -> Refusal:
    """`gets_past` tells whether the parser would accept the offending line, written another way."""
    position = error_position(error, text)
    start = text.rfind("\n", 0, position) + 1
    line = text[start:].partition("\n")[0].rstrip()
    span = Span(file, text.count("\n", 0, position) + 1, position - start + 1, position, position)
    found = _found(error, text, position)
    keywords = {t.name: t.pattern.value for t in parser.terminals if isinstance(t.pattern, PatternStr)}
    blocks = re.findall(r"\b(store|contract|node|provides|consumes)\b", text[:position])
    declarer = "field " if blocks[-1:] == ["store"] else "var "
    line = line if len(line) <= LONGEST_ADVISED else ""
    guesses = dict.fromkeys(_rewritings(line, position - start, keywords, declarer))
    rewritten = next((guess for guess in guesses if guess != line and gets_past(guess)), None)
    if rewritten is not None:
        fix = f"Write `{rewritten.strip()}`."
    elif found == "the end of the text" and text.count("{") > text.count("}"):
        fix = "A `{` is never closed."
    else:
        forms = (
            form for shape, form in _FORMS if re.search(shape, line) and "{" not in line[: position - start]
        )
        fix = next(forms, "") or _expectation(error, keywords)
    return Refusal.of("lang.syntax", f"Did not expect {found} here.", span, fix)


def error_position(error: UnexpectedInput, text: str) -> int:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    return len(text.rstrip()) if at_end else error.pos_in_stream or 0


def _found(error: UnexpectedInput, text: str, position: int) -> str:
    if position >= len(text.rstrip()):
        return "the end of the text"
    if text[position] == "\n":
        return "the end of the line"
    if not text[position].isprintable():
        return f"the character U+{ord(text[position]):04X}"
    word = re.compile(r'"[^"\n]*"?|\w+|[-=<>!&|+/:]+|.').match(text, position)
    return f"`{word[0] if word else error}`"


def _rewritings(line: str, column: int, keywords: dict[str, str], declarer: str) -> Iterator[str]:
    """Guesses at what was meant, the smallest first. `declarer` is what `name: type` lacks here."""
    yield re.sub(r'\b((?:assume|guarantee) +[\w-]+) +"[^"]*"', r"\1", line)
    yield re.sub(r"\b(\w+) *(?:\*\*|\^) *(\w+|\([^()]*\))", r"pow(\1, \2)", line)
    yield re.sub(r"\b(?=\w+ *: *(?:int|text|bool|duration|\w+\.\.\w+)\b)", declarer, line)
    for habit, spelling in _HABITS:
        for match in re.finditer(habit, line):
            if match.start() - 1 <= column <= match.end() + 1:
                yield line[: match.start()] + spelling + line[match.end() :]
                yield _replaced(line, habit, spelling)
    together = line
    for habit, spelling in _PLAIN_HABITS:
        together = _replaced(together, habit, spelling)
    yield together
    yield _replaced(together, _LONE_EQUALS + "(?![^{]*})", "==")  # but not in a body
    for word in re.finditer(r"[^\W\d]+", line):
        if word.start() <= column and word[0] not in keywords.values():
            for keyword in get_close_matches(word[0].lower(), sorted(keywords.values()), n=2, cutoff=0.7):
                yield line[: word.start()] + keyword + line[word.end() :]


def _replaced(line: str, habit: str, spelling: str) -> str:
    return re.sub(f"{_STRING_OR}({habit})", lambda match: spelling if match[1] else match[0], line)


def _expectation(error: UnexpectedInput, keywords: dict[str, str]) -> str:
    expected: set[str] = set()
    if isinstance(error, UnexpectedToken | UnexpectedCharacters) and error.interactive_parser:
        expected = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    if "NAME" in expected:
        return "Expected an expression." if "INTEGER" in expected else "Expected a name or a declaration."
    spellings = {keywords[name] for name in expected if name in keywords}
    if "+" in spellings:
        spellings -= _CONTINUE_AN_EXPRESSION
    words = [f"`{spelling}`" for spelling in sorted(spellings)]
    words += [kind for name, kind in _KINDS_OF_TOKEN.items() if name in expected]
    if len(words) > _MOST_EXPECTED:
        return "Expected a declaration, such as `machine Name { … }` or `node Name { … }`."
    return f"Expected {listing(words, 'or', _MOST_EXPECTED)}." if words else ""
