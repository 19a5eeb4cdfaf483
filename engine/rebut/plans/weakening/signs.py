"""One way in which one element was weakened."""

from typing import NamedTuple

from rebut.report.findings import Missing, Span
from rebut.report.witnesses import Witness


class Sign(NamedTuple):
    """The place and the witness are the new design's."""

    element: str
    message: str
    span: Span | None = None
    witness: Witness | None = None
    remedy: Missing | None = None
