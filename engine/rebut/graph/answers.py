"""What a solver says to a question that a formula asks."""

from dataclasses import dataclass, field

from rebut.graph.proofs import Proof
from rebut.report.findings import Span
from rebut.report.reports import Why
from rebut.report.verdicts import Verdict
from rebut.report.witnesses import Model


@dataclass(frozen=True)
class Answer:
    """A formula sees only whether it is a `fail`, whose `reason` and `witness` then go into the finding.

    One that is `inconclusive` or `vacuous` gives its verdict to the rule, whatever the formula makes of it.
    Its `reason` is the message of a warning, and `missing` what would settle it.
    A `pass` hands on to the rule what it `assumes`, and `why` it holds. `proofs` are the attempts behind it.
    """

    verdict: Verdict
    reason: str = ""
    witness: Model | None = None
    missing: str = ""
    because: tuple[str, ...] = ()
    span: Span | None = None
    assumes: tuple[str, ...] = ()
    why: Why | None = None
    proofs: tuple[tuple[Proof, Verdict], ...] = field(default=(), compare=False)


HOLDS = Answer(Verdict.PASS)
