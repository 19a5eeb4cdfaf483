"""The elements of SCXML: where each may stand, and what it must say."""

from collections.abc import Iterator

from rebut.formats.xml import Element
from rebut.report.refusals import Errors, Refusal
from rebut.report.wording import closest, did_you_mean

NAMESPACE = "http://www.w3.org/2005/07/scxml"
STATES = ("state", "parallel", "final", "history")

_CONTENT = ("raise", "if", "foreach", "log", "assign", "script", "send", "cancel")
_IN_A_STATE = ("onentry", "onexit", "transition", "datamodel", *STATES)
_CHILDREN = {
    "scxml": ("state", "parallel", "final", "initial", "transition", "datamodel", "script"),
    "state": (*_IN_A_STATE, "initial"),
    "parallel": _IN_A_STATE,
    "final": ("onentry", "onexit", "donedata"),
    "initial": ("transition",),
    "history": ("transition",),
    "datamodel": ("data",),
    "donedata": ("content", "param"),
    "send": ("content", "param"),
    "if": (*_CONTENT, "elseif", "else"),
    **dict.fromkeys(("transition", "onentry", "onexit", "foreach"), _CONTENT),
}
_HOLD_VALUES = ("data", "assign", "content")
_REQUIRED = {"data": "id", "assign": "location", "raise": "event", "if": "cond", "elseif": "cond"}
_ATTRIBUTES = {
    "transition": ("event", "cond", "target", "type"),
    "state": ("id", "initial"),
    "parallel": ("id",),
    "history": ("id", "type"),
}
_CHOICES = {
    ("scxml", "binding"): ("early", "late"),
    ("transition", "type"): ("external", "internal"),
    ("history", "type"): ("shallow", "deep"),
}
_EDITORS_NOTES = ("editorinfo", "layout", "metadata")
_CUSTOM = "custom action"


def validate(document: Element) -> None:
    """Refuses what would be misread. Foreign elements are dropped, or marked where they would be run."""
    if document.tag != "scxml" or document.namespace not in (NAMESPACE, ""):
        raise Refusal.of(
            "input.format", f"The root element is not the `<scxml>` of {NAMESPACE}.", document.span
        )
    errors = Errors()
    _validate(document, document.namespace, errors)
    errors.raise_if_any()


def _validate(element: Element, namespace: str, errors: Errors) -> None:
    with errors.collect():
        _check_attributes(element)
    if element.tag in _HOLD_VALUES:
        return
    allowed, kept = _CHILDREN.get(element.tag, ()), []
    for child in element.children:
        if child.namespace not in (namespace, NAMESPACE, ""):
            if "script" in allowed and element.tag != "scxml" and child.tag not in _EDITORS_NOTES:
                kept.append(Element(_CUSTOM, child.namespace, {}, child.span, text=f"<{child.tag}>"))
        elif child.tag in allowed:
            kept.append(child)
            _validate(child, namespace, errors)
        else:
            errors.add(_misplaced(child, element))
    element.children = kept


def _misplaced(child: Element, parent: Element) -> Refusal:
    if child.tag == "invoke":
        message = "`<invoke>` is not supported: what the invoked session sends, and when, is not known."
        return Refusal.of("input.format", message, child.span, "Remove it, and its events come from outside.")
    message = f"`<{child.tag}>` cannot stand in `<{parent.tag}>`."
    return Refusal.of("input.format", message, child.span, closest(child.tag, _CHILDREN.get(parent.tag, ())))


def _check_attributes(element: Element) -> None:
    tag, span = element.tag, element.span
    if tag in _REQUIRED and not element.attributes.get(_REQUIRED[tag], "").strip():
        raise Refusal.of("input.format", f"`<{tag}>` needs `{_REQUIRED[tag]}`.", span)
    for key, value in element.attributes.items():
        if key not in _ATTRIBUTES.get(tag, [key]):
            fix = did_you_mean(key, _ATTRIBUTES[tag])
            raise Refusal.of("input.format", f"`<{tag}>` has no attribute `{key}`.", span, fix)
        if value not in _CHOICES.get((tag, key), [value]):
            fix = did_you_mean(value, _CHOICES[tag, key])
            raise Refusal.of("input.format", f"The `{key}` of `<{tag}>` cannot be `{value}`.", span, fix)


def is_custom(element: Element) -> bool:
    return element.tag == _CUSTOM


def descendants(element: Element) -> Iterator[Element]:
    """In document order, and without the XML that is somebody's data."""
    for child in () if element.tag in _HOLD_VALUES else element.children:
        yield child
        yield from descendants(child)
