"""The data model: which variables can be followed exactly, and what their types are."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

from rebut.formats.charts import phrases as p
from rebut.formats.charts.phrases import ANYWHERE, FALSE, NONE, TRUE
from rebut.formats.charts.tree import Node
from rebut.formats.names import Fresh
from rebut.formats.scxml import syntax
from rebut.formats.scxml.elements import descendants, is_custom
from rebut.formats.scxml.values import OPAQUE, UNDEFINED, Translator, Value
from rebut.formats.xml import Element
from rebut.model import declarations as d
from rebut.model import expressions as e

_WRITTEN = ("idlocation", "item", "index")


class Data:
    """A variable that anything unreadable could write is opaque throughout, and is not declared."""

    def __init__(self, document: Element, states: Mapping[str, Node], fresh: Fresh) -> None:
        self._states, self._elements = states, list(descendants(document))
        self._is_script = document.attributes.get("datamodel", "ecmascript").lower() == "ecmascript"
        self._late = document.attributes.get("binding") == "late"
        self._declared = {one.attributes["id"]: one for one in self._elements if one.tag == "data"}
        self._names = {variable: fresh(variable) for variable in self._declared}
        self._symbol = cache(lambda text: fresh(text or "''"))
        self._variables: dict[str, Value] = {}
        self._constants = dict(self._constant_starts(document))
        opaque = self._written_unseen() if self._is_script else self._declared
        for variable in self._declared:
            start = OPAQUE if variable in opaque else self._constants.get(variable, UNDEFINED)
            self._variables[variable] = self._holding(variable, start)
        self._infer()

    @property
    def opaque(self) -> list[Element]:
        return [self._declared[name] for name, value in self._variables.items() if value == OPAQUE]

    def declarations(self) -> Iterator[d.Variable]:
        for variable, value in self._variables.items():
            if value.kind not in ("opaque", "undefined"):
                start = self._constants[variable].expr if variable in self._constants else NONE
                span = self._declared[variable].span
                yield d.Variable(self._names[variable], self._type(value), start, span=span)

    def condition(self, text: str, has_event: bool) -> e.Expr:
        """A condition that throws is false."""
        doubt, script = p.unknown(text), syntax.parse(text)
        if not self._is_script and syntax.state_tested(script) is None:
            return doubt
        truth = self._translator(text).truth(script)
        needs = truth.operands if isinstance(truth, e.Logic) and truth.operator == "and" else (truth,)
        may_fail = doubt in needs or p.negate(doubt) in needs
        return p.all_of(truth, doubt) if self.may_throw(text, has_event) and not may_fail else truth

    def may_throw(self, text: str, has_event: bool) -> bool:
        return syntax.may_throw(syntax.parse(text), self._declared, has_event)

    def declares(self, location: str) -> bool:
        return location.strip() in self._declared

    def assignment(self, element: Element) -> list[d.Statement]:
        """What an `<assign>` or a `<data>` does to the variables that are followed."""
        variable = _location(element)
        if self._variables.get(variable, OPAQUE).kind in ("opaque", "undefined"):
            return []
        if element.tag == "data" and (variable in self._constants or _source(element) is None):
            return []
        value, name = self._assigned(element), self._names[variable]
        return p.when(value.absent, [p.assign(name, NONE)], [p.assign(name, value.expr)])

    def _translator(self, text: str) -> Translator:
        return Translator(self._variables, self._states, self._symbol, p.unknown(text))

    def _assigned(self, element: Element) -> Value:
        if "src" in element.attributes or element.children:
            return OPAQUE
        if (text := _source(element)) is None:
            return UNDEFINED
        script = syntax.parse(text)
        if "expr" not in element.attributes and script.data != "number":
            return OPAQUE  # content is JSON or plain text, and no expression
        return self._translator(text).value(script)

    def _constant_starts(self, document: Element) -> Iterator[tuple[str, Value]]:
        """The variables that have a constant value before anything could read them."""
        outermost = [data for model in document.all("datamodel") for data in model.children]
        for variable, element in self._declared.items():
            parts = list(syntax.parse(_source(element) or "").iter_subtrees())
            words = {part.children[0] for part in parts if part.data == "name"} - {"true", "false"}
            value = self._assigned(element)
            is_known = value.absent == FALSE and not any(isinstance(x, e.Call) for x in e.walk(value.expr))
            if not words and is_known and (element in outermost or not self._late):
                yield variable, value

    def _written_unseen(self) -> set[str]:
        variables, written = set(self._declared), set[str]()
        codes = [code for element in self._elements for code in _code(element)]
        defined = variables | {name for code in codes for name in syntax.defined_in(code)}
        for element in self._elements:
            if is_custom(element) or (element.tag == "script" and "src" in element.attributes):
                return variables
            if element.tag == "foreach":
                written.update(_location(one) for one in descendants(element) if one.tag == "assign")
            if element.tag == "data" and self._declared[_location(element)] is not element:
                written.add(_location(element))
            written.update(element.attributes.get(key, "").strip() for key in _WRITTEN)
        return written.union(*(syntax.may_change(code, variables, defined) for code in codes))

    def _infer(self) -> None:
        """Widens each variable until it holds whatever is assigned to it."""
        writes = [one for one in self._elements if one.tag in ("data", "assign")]
        before = None
        while before != self._variables:
            before = dict(self._variables)
            for element in writes:
                if (variable := _location(element)) in self._variables:
                    either = _either(self._variables[variable], self._assigned(element))
                    self._variables[variable] = self._holding(variable, either)

    def _holding(self, variable: str, value: Value) -> Value:
        """What it is to read a variable that holds such values."""
        if value.kind in ("opaque", "undefined"):
            return value
        name = p.name(self._names[variable])
        if value.absent == FALSE:
            return replace(value, expr=name)
        expr = p.compare(name, "==", TRUE) if value.kind == "boolean" else name
        return replace(value, expr=expr, absent=p.compare(name, "==", NONE))

    def _type(self, value: Value) -> e.Expr:
        plain = {"number": p.name("int"), "boolean": p.name("bool")}
        type_ = plain.get(value.kind) or p.enum(map(self._symbol, sorted(value.texts)))
        return type_ if value.absent == FALSE else e.TypeForm("optional", (type_,), span=ANYWHERE)


def _either(a: Value, b: Value) -> Value:
    kinds = {a.kind, b.kind} - {"undefined"}
    if "opaque" in kinds or len(kinds) > 1:
        return OPAQUE
    if not kinds:
        return UNDEFINED
    return Value(kinds.pop(), absent=p.any_of(a.absent, b.absent), texts=a.texts | b.texts)


def _location(element: Element) -> str:
    return element.attributes["id" if element.tag == "data" else "location"].strip()


def _source(element: Element) -> str | None:
    return element.attributes.get("expr", element.text.strip() or None)


def _code(element: Element) -> Iterator[str]:
    if element.tag == "script":
        yield element.text
    if element.tag == "assign" and syntax.parse(location := _location(element)).data != "name":
        yield location
    for key, text in element.attributes.items():
        if key in ("cond", "array") or key.endswith("expr"):
            yield text
