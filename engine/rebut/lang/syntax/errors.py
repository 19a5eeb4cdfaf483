"""Finds each syntax error in a text that was rejected."""

import re

from lark import UnexpectedInput

from rebut.lang.syntax.advice import LONGEST_ADVISED, error_position, explain
from rebut.lang.syntax.generating import lark_parser
from rebut.report.refusals import Errors

MOST_SYNTAX_ERRORS = 20
MOST_REREAD = 400_000  # characters, in search of advice and of further errors


def _first_error(text: str, start: str) -> UnexpectedInput | None:
    try:
        lark_parser().parse(text, start)
    except UnexpectedInput as error:
        return error
    return None


def syntax_errors(text: str, file: str, start: str) -> Errors:
    """Explains an error, blanks what it spoils, and parses again for the next."""
    errors = Errors()
    error, attempts = _first_error(text, start), iter(range(max(MOST_REREAD // (len(text) + 1), 1), 0, -1))
    for _ in range(MOST_SYNTAX_ERRORS):
        if error is None:
            break
        position = error_position(error, text)
        line_start = text.rfind("\n", 0, position) + 1
        before, (line, newline, after) = text[:line_start], text[line_start:].partition("\n")

        def gets_past(rewritten: str, before: str = before, after: str = newline + after) -> bool:
            if not next(attempts, 0):
                return False
            attempt = before + rewritten + after
            later = _first_error(attempt, start)
            return later is None or error_position(later, attempt) > len(before + rewritten)

        errors.add(explain(error, lark_parser(), text, file, gets_past))
        if len(line) > LONGEST_ADVISED:
            break
        text = before + _blanked(line + newline + after)
        goes_on = start == "file" and after.strip() and next(attempts, 0)
        error = _first_error(text, start) if goes_on else None
        if error and not line_start + len(line) < error_position(error, text) < len(text.rstrip()):
            break  # what is left is an echo of the blanking
    return errors


def _blanked(text: str) -> str:
    """`text` without its first line, nor the rest of any bracket which that line opens."""
    depth, kept = 0, ""
    for token in re.finditer(r'"(?:[^"\\\n]|\\.)*+"?|#.*|[{}\n]', text):
        if token[0] == "\n" and depth == 0:
            return kept + re.sub(r".", " ", text[len(kept) : token.start()]) + text[token.start() :]
        if token[0] == "}" and depth == 0:
            kept += "}"
        else:
            depth += {"{": 1, "}": -1}.get(token[0], 0)
    return ""
