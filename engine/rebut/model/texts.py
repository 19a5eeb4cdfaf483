"""Text as two numbers: its length, and one that tells it from other texts of that length."""

import hashlib

from rebut.model import types as ty
from rebut.model.values import Value, constant

_DIGEST_BYTES = 7

TEXT = ty.Record((("identity", ty.Int(0, 256**_DIGEST_BYTES)), ("length", ty.Int(0, 2**31))))


def literal(text: str) -> Value:
    """The same in every design. The empty text is the resting value."""
    digest = hashlib.blake2b(text.encode(), digest_size=_DIGEST_BYTES).digest()
    return constant(TEXT, [int.from_bytes(digest) if text else 0, len(text)])


def length(text: Value) -> Value:
    return text.parts[1]
