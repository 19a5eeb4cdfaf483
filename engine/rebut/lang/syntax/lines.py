"""Decides which line ends end a declaration."""

_OPERATORS = {
    *["+", "-", "*", "//", "%", "|", "&", "..", "==", "!=", "<", "<=", ">", ">=", "=", "+=", "-=", "*="],
    *["and", "or", "not", "in", "implies", "leadsto", "precedes", "of", "->", ":", ",", "(", "["],
}


class Lines:
    """Drops a line end inside brackets and set literals, and after an operator or colon."""

    def __init__(self) -> None:
        self._joined = [False]  # for each open bracket, whether line ends inside it are dropped
        self._after_operator = False

    @property
    def is_in_brackets(self) -> bool:
        return self._joined[-1]

    @property
    def is_after_operator(self) -> bool:
        return self._after_operator

    def drops(self, text: str, kind: str) -> bool:
        """To be asked of each token in turn."""
        joined = self._joined
        if text == "\n" and (self._after_operator or joined[-1]):
            return True
        if text in {"(", "[", "{"}:
            joined.append(text != "{" or self._after_operator or joined[-1])
        elif text in {")", "]", "}"} and len(joined) > 1:
            joined.pop()
        self._after_operator = text in _OPERATORS and kind != "NAME"
        return False
