"""What one seat writes, made fit for another agent or a person to read."""

MOST_CHARACTERS = 1000

_JOINERS = "\u200c\u200d"  # some scripts need them


def one_line(text: str) -> str:
    """It cannot pose as another row of the board, or tell an agent anything that a person would not see."""
    words = " ".join(text.split())
    return "".join(one if one.isprintable() or one in _JOINERS else ascii(one)[1:-1] for one in words)
