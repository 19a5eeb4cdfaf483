"""Builds mappings. Each public method is named for its rule in `grammar/mappings.lark`."""

from typing import Any

from rebut.lang.syntax.graph import GraphBuilder
from rebut.model import expressions as e
from rebut.model.mappings import Mapping, Shrinking
from rebut.model.spelling import spell
from rebut.report.findings import Span
from rebut.report.wording import did_you_mean

Rule = tuple[Span, str, tuple[str, ...], tuple[e.Expr, ...]]

FORMS = {
    "case": "case = field, …",
    "action": "action = field",
    "time": "time = field",
    "time_format": 'time_format = "%d/%m/%Y %H:%M"',
    "instance": "instance = field",
    "resolution": "resolution = 1s",
    "observe": "observe variable = field",
    "argument": "argument parameter = field",
    "rename": 'rename "logged", … = name',
    "ignore": 'ignore "logged*", …',
    "shrink": "shrink name, … = index(0), offset(0) or cap(3)",
}
_PAIRED = {"observe": "observed", "argument": "arguments", "rename": "renamed"}


class MappingBuilder(GraphBuilder):
    mapping_names = mapping_values = GraphBuilder.sequence

    def mapping_rule(
        self, span: Span, keyword: str, names: tuple[str, ...], values: tuple[e.Expr, ...] | None
    ) -> Rule:
        return span, keyword, names, values or ()

    def mapping(self, span: Span, machine: str | None, *rules: Rule) -> Mapping:
        fields: dict[str, Any] = {}
        said: set[tuple[str, str]] = set()
        for place, keyword, names, values in rules:
            if keyword not in FORMS:
                self.complain(f"A mapping has no `{keyword}`.", place, did_you_mean(keyword, FORMS))
            elif not (setting := _setting(place, keyword, names, values)):
                self.complain(f"This is not the form of `{keyword}`.", place, f"Write `{FORMS[keyword]}`.")
            elif repeated := [name for name in names or ("",) if (keyword, name) in said]:
                self.complain(f"This mapping has `{f'{keyword} {repeated[0]}'.strip()}` twice.", place)
            else:
                said.update((keyword, name) for name in names or ("",))
                field, value = setting
                fields[field] = fields[field] + value if field in fields else value
        return Mapping(machine or "", **fields, span=span)


def _setting(span: Span, keyword: str, names: tuple[str, ...], values: tuple[e.Expr, ...]) -> Any:
    """The field of `Mapping` that a rule adds to and what it adds, or None if the rule is misshapen."""
    match keyword, names, values:
        case "resolution", (), (e.Duration(milliseconds),) if milliseconds:
            return keyword, milliseconds
        case "shrink", (_, *_), (e.Call(e.Name("index" | "offset" | "cap" as how), (e.Literal(int(n)),)),):
            method: Any = how
            return "shrunk", (Shrinking(names, method, n, span=span),)
        case "ignore", (_, *_), ():
            return "ignored", names
    texts = tuple(map(_text, values))
    match keyword, names, texts:
        case _ if "" in texts:
            return None
        case "case", (), (_, *_):
            return keyword, texts
        case "action" | "time" | "time_format" | "instance", (), (text,):
            return keyword, text
        case "observe" | "argument" | "rename", (_, *_), (text,):
            return _PAIRED[keyword], tuple((name, text) for name in names)
    return None


def _text(value: e.Expr) -> str:
    if isinstance(value, e.Name):
        return value.text
    return spell(value) if isinstance(value, e.Attribute | e.Index | e.Literal) else ""
