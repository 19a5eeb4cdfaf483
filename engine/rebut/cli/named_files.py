"""Files that a person names on the command line, which may therefore lie outside the root."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO

from rebut.calls import unknown_arguments
from rebut.formats.slips import JSON_SLIPS, advice
from rebut.formats.text import decode
from rebut.model.limits import MAX_DOCUMENT_DEPTH, too_deep
from rebut.project.files import MAX_FILE_BYTES, check_size, unreadable
from rebut.report.findings import Span
from rebut.report.refusals import Refusal

PATCH_KEYS = ("ops", "base", "base_digest", "fixes", "intent", "justifications")


def open_named(file: Path) -> BinaryIO:
    try:
        return file.open("rb")
    except OSError as error:
        raise unreadable(str(file), error) from None


def read_json(file: Path, what: str) -> Any:
    with open_named(file) as opened:
        data = opened.read(MAX_FILE_BYTES + 1)
    check_size(len(data), file.name)
    try:
        return json.loads(decode(data, file.name), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        span = Span(file.name, error.lineno, error.colno)
        fix = advice(error.doc, error.lineno, JSON_SLIPS)
        raise Refusal.of("input.format", f"The {what} is not JSON: {error.msg}.", span, fix) from None
    except RecursionError:
        raise too_deep(Span(file.name), MAX_DOCUMENT_DEPTH) from None
    except ValueError as error:
        raise Refusal.of("input.format", f"The {what} cannot be read: {error}.", Span(file.name)) from None


def read_patch(file: Path) -> dict[str, Any]:
    """The arguments of `propose_patch` that a patch file holds."""
    patch = read_json(file, "patch")
    if not isinstance(patch, dict):
        raise Refusal.of(
            "input.format", "A patch is a JSON object.", Span(file.name), 'Write {"ops": [...]}.'
        )
    if unknown := unknown_arguments(patch, PATCH_KEYS):
        raise Refusal(*unknown)
    return patch


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """`json` would keep a repeated key's last value, and lose operations in silence."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"an object has the key `{key}` twice")
    return dict(pairs)
