"""What the readers of routes, services and modules declare, in the words of the `imports` module."""

from collections.abc import Iterable, Iterator

from rebut.model.declarations import Path
from rebut.model.expressions import Literal, Name, SetLiteral
from rebut.model.spelling import spell_name
from rebut.model.structure import Effect, Setting, Use
from rebut.report.findings import Span

ANY_METHOD = "*"
UNKNOWN_PATH = "..."


def rules(span: Span) -> Use:
    return Use("imports", span=span)


def settings(span: Span, **values: str | bool | Iterable[str] | None) -> Iterator[Setting]:
    """Text also stands for a word of an enumeration, or an element's name. What is empty is left unset."""
    for name, value in values.items():
        if isinstance(value, str | bool | None):
            if value:
                written = _name(value, span) if isinstance(value, str) else Literal(True, span=span)
                yield Setting(name, written, span=span)
        elif items := tuple(_name(item, span) for item in dict.fromkeys(value)):
            yield Setting(name, SetLiteral(items, span=span), span=span)


def _name(text: str, span: Span) -> Name:
    return Name(text, spell_name(text) != text, span=span)


def opaque(what: str, span: Span) -> Effect:
    return Effect("opaque", Path((what,), span=span), span=span)


def unread(what: str, span: Span) -> Effect:
    """A part that the reader had to pass over. Unlike other opaque effects, it is reported."""
    return Effect("opaque", Path((what,), span=span), tuple(settings(span, unread=True)), span=span)
