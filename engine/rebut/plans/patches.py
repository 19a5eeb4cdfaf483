"""A patch as it was asked for, once its arguments are known to be well formed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from rebut.report.findings import Finding, Operation
from rebut.report.refusals import Refusal
from rebut.report.wording import did_you_mean

MOST_OPERATIONS = 500
_OPS = ("add", "replace", "remove", "set")
_TEXTS = ("base", "base_digest", "intent")
_KEYS = ("op", "target", "text")


@dataclass(frozen=True, kw_only=True)
class Patch:
    """With `base`, a git revision, the change is what the files now say, and there are no `ops`."""

    ops: tuple[Operation, ...] = ()
    base: str = ""
    base_digest: str = ""
    fixes: tuple[str, ...] = ()
    intent: str = ""
    justifications: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """From JSON data that nothing has checked. None is an argument that was left out."""
        given = {name: value for name, value in given.items() if value is not None}
        if isinstance(given.get("fixes"), str):
            given["fixes"] = [name.strip() for name in given["fixes"].split(",") if name.strip()]
        if complaints := list(_complaints(given)):
            raise Refusal(*complaints)
        ops = tuple(Operation(op["op"], op["target"], op.get("text") or "") for op in given.get("ops", ()))
        fixes = tuple(dict.fromkeys(given.get("fixes", ())))
        justifications = dict(sorted(given.get("justifications", {}).items()))
        texts = {name: given.get(name, "") for name in _TEXTS}
        return cls(ops=ops, fixes=fixes, justifications=justifications, **texts)


def _wrong(message: str, fix: str = "") -> Finding:
    return Finding.of("input.argument", message, fix=fix)


def _is_text(value: object) -> bool:
    """JSON can hold half of a surrogate pair, which no file can."""
    return isinstance(value, str) and not re.search("[\ud800-\udfff]", value)


def _complaints(given: Mapping[str, Any]) -> Iterator[Finding]:
    ops, fixes, reasons = given.get("ops", ()), given.get("fixes", ()), given.get("justifications", {})
    if "base" in given and ops:
        yield _wrong("Give `ops` or `base`, not both.")
    elif not given.get("base") and "ops" not in given:
        yield _wrong("Give `ops`, or for files that are already edited the git revision `base`.")
    for name in _TEXTS:
        if not _is_text(given.get(name, "")):
            yield _wrong(f"`{name}` must be text.")
    if not isinstance(fixes, list | tuple) or not all(map(_is_text, fixes)):
        yield _wrong("`fixes` must be a list of the ids of claims or invariants.")
    if not isinstance(reasons, Mapping) or not all(_is_text(x) for pair in reasons.items() for x in pair):
        yield _wrong("`justifications` must map the ids of elements to text.")
    elif blank := [element for element, reason in reasons.items() if not reason.strip()]:
        yield _wrong(f"The justification of `{blank[0]}` is blank.")
    if not isinstance(ops, list | tuple):
        yield _wrong("`ops` must be a list of operations.")
    elif len(ops) > MOST_OPERATIONS:
        yield Finding.of("input.limit", f"The patch is over the limit of {MOST_OPERATIONS} operations.")
    else:
        for number, op in enumerate(ops, 1):
            yield from _operation_complaints(op, f"Operation {number}")


def _operation_complaints(op: object, subject: str) -> Iterator[Finding]:
    if not isinstance(op, Mapping):
        yield _wrong(f"{subject} is not an object.", 'Write {"op": …, "target": …, "text": …}.')
        return
    for key in op:
        if key not in _KEYS:
            yield _wrong(f"{subject} has the unknown key `{key}`.", did_you_mean(str(key), _KEYS))
    kind, target, text = op.get("op"), op.get("target"), op.get("text") or ""
    if not _is_text(target) or not str(target).strip():
        yield _wrong(f"{subject} needs a `target`: an element's id, or for `add` a file's path.")
    if kind not in _OPS:
        yield _wrong(f"{subject} has no valid `op`.", did_you_mean(str(kind or ""), _OPS))
    elif not _is_text(text):
        yield _wrong(f"{subject} has a `text` that is not text.")
    elif kind == "remove" and text.strip():
        yield _wrong(f"{subject} is a `remove`, which takes no `text`.", "To change it, use `replace`.")
    elif kind != "remove" and not text.strip():
        yield _wrong(f"{subject} needs a `text`.")
