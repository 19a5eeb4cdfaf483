"""Gives the labels and descriptions of a drawn diagram their meaning.

A diagram declares no data, so no guard can be evaluated and no action is run.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rebut.formats.charts.phrases import unknown
from rebut.formats.diagrams.diagram import Arrow, Diagram, Vertex, all_of, refused
from rebut.formats.diagrams.labels import Label, read_label
from rebut.formats.names import Fresh
from rebut.model import expressions as e
from rebut.report.findings import Span
from rebut.report.refusals import each

_ACTIVITY = re.compile(r"[: ]*(?:on ?)?(?:entry|enter|exit|do) *[:/]", re.IGNORECASE)
_INTERNAL = re.compile(r"[: ]*internal *:", re.IGNORECASE)
_CODE = re.compile(r"\w\(|=|\+\+|--")
_CALL = re.compile(r"(\w+)\(.*\)")


@dataclass(eq=False)
class Caption:
    """The text on an arrow or, without a `target`, in a state."""

    source: Vertex
    target: Vertex | None
    text: str
    span: Span


Labelled = tuple[Caption, Label]


def add_arrows(diagram: Diagram, captions: list[Caption]) -> None:
    drawn = {caption: _label_of(caption) for caption in captions if caption.target}
    on_arrows = {event for label in drawn.values() for event in label.events}
    labelled = [
        (caption, label)
        for caption in captions
        if (label := drawn.get(caption) or _internal_label(caption, on_arrows))
    ]
    each(_check, labelled)
    events = _event_names(event for _, label in labelled for event in label.events)
    fallbacks = _fallbacks(labelled)
    rivals: defaultdict[Vertex, list[Label]] = defaultdict(list)
    for caption, label in labelled:
        if caption not in fallbacks:
            rivals[caption.source].append(label)
    fresh = Fresh(events.values())
    for caption, label in labelled:
        outranking = rivals[caption.source] if caption in fallbacks else None
        for arrow in _arrows(caption, label, outranking, events):
            if not arrow.targets:
                arrow.name = fresh("_".join((arrow.source.name, *arrow.events)))
            diagram.arrows.append(arrow)
    _remark_on_actions(diagram, captions, dict(labelled))


def _label_of(caption: Caption) -> Label:
    label = read_label(caption.text)
    return label.as_branch() if caption.source.kind == "choice" else label


def _internal_label(caption: Caption, on_arrows: set[str]) -> Label | None:
    """A description is prose, unless it is marked or can hardly be anything but `event / action`."""
    if marker := _INTERNAL.match(caption.text):
        label = read_label(caption.text[marker.end() :])
        return label if label.events else None
    label = read_label(caption.text)
    if _ACTIVITY.match(caption.text) or label.action is None or not label.events:
        return None
    is_code = all(event.removesuffix("()").isidentifier() for event in label.events) and (
        label.guard or _CODE.search(label.action)
    )
    return label if is_code or _defers(label) or on_arrows.intersection(label.events) else None


def _defers(label: Label) -> bool:
    return (label.action or "").rstrip("; ").lower() == "defer"


def _check(labelled: Labelled) -> None:
    caption, label = labelled
    if _defers(label):
        fix = "Draw a state that remembers the event."
        raise refused(f"Rebut does not read deferred events, such as `{label.trigger}`.", caption.span, fix)


def _event_names(spellings: Iterable[str]) -> dict[str, str]:
    """`pay(amount)` is the event `pay`, unless what is in the parentheses tells two events apart."""
    whole = {spelling: spelling.removesuffix("()") or spelling for spelling in spellings}
    variants: defaultdict[str, set[str]] = defaultdict(set)
    for name in whole.values():
        variants[call[1] if (call := _CALL.fullmatch(name)) else name].add(name)
    short = {name: stem for stem, names in variants.items() if len(names) == 1 for name in names}
    return {spelling: short.get(name, name) for spelling, name in whole.items()}


def _arrows(
    caption: Caption, label: Label, rivals: list[Label] | None, names: dict[str, str]
) -> Iterator[Arrow]:
    """Only a fallback has `rivals`."""
    span, events = caption.span, tuple(dict.fromkeys(names[event] for event in label.events))
    arrow = Arrow(caption.source, (caption.target,) if caption.target else (), span, events, label.after)
    arrow.on_completion = not arrow.is_triggered and not label.is_change
    if rivals is None:
        yield replace(arrow, guard=unknown(label.guard, span) if label.guard else None)
        return
    for event in events:
        takers = [one for one in rivals if event in map(names.get, one.events)]
        yield replace(arrow, events=(event,), guard=_none_of(takers, span))
    if not events:
        takers = [one for one in rivals if not one.events and one.after == label.after]
        # A bare `else` beside labels in prose, such as `valid`, has no guard to negate.
        alone = None if takers or not rivals else unknown(label.guard, span)
        yield replace(arrow, guard=alone or _none_of(takers, span))


def _fallbacks(labelled: list[Labelled]) -> set[Caption]:
    """A branch of a choice with no guard is its `else`, if it has no other."""
    marked = {caption for caption, label in labelled if label.is_else}
    served = {caption.source for caption in marked}
    bare = (caption for caption, label in labelled if caption.source.kind == "choice" and not label.guard)
    return marked | {caption for caption in bare if caption.source not in served}


def _none_of(rivals: list[Label], span: Span) -> e.Expr | None:
    if not all(rival.guard for rival in rivals):
        return e.Literal(False, span=span)
    return all_of((e.Unary("not", unknown(rival.guard, span), span=span) for rival in rivals), span)


def _remark_on_actions(diagram: Diagram, captions: list[Caption], labels: dict[Caption, Label]) -> None:
    acting = [
        caption
        for caption in captions
        if (labels[caption].action if caption in labels else _ACTIVITY.match(caption.text))
    ]
    diagram.remark_on_unread([caption.span for caption in acting], "action", "run")
