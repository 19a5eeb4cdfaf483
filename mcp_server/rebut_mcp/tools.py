"""The tools as an agent sees them.

Each is a function of `rebut.api`, which gives its name and its report, and a class here, which gives
its description (the docstring) and its arguments (the fields, named as the function's keywords are).
Every word is paid for in each conversation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from rebut import api
from rebut.explore.limits import Engine
from rebut.report.reports import Report
from rebut_mcp.arguments import Arguments, Constant, Names, Paged

DEFAULT_TIMEOUT = 40.0

INSTRUCTIONS = """\
Rebut checks a design instead of trusting it. It searches every run of a state machine (retries, crashes, \
races, timeouts) and checks the rules of an application graph (auth, data ownership, secrets), then gives a \
counterexample and what is missing. Call `guide` once before writing a design. Pass it inline as `source`, \
or keep it in design/*.rebut. Read `verdict`: only `pass` and `covered` are good news. Never restate \
`inconclusive` or `vacuous` as a pass.

Start with `check`. To change a stored design, call `propose_patch`; where a finding has `missing[].ops`, \
add one entry's to your ops and propose again. Do not weaken a claim or drop a fault to get a pass. \
Stop at a plan: a person applies it with `rebut approve`. A long reply has `page`: repeat the call \
with `cursor` for the rest. `constants` overrides `const` values, and `symmetry` shrinks a search over \
interchangeable instances.\
"""


class OnDesign(Paged):
    path: str | None = Field(None, description="Default: design/")
    source: str | None = Field(None, description="Design text, instead of path")
    constants: dict[str, Constant] | None = None
    max_states: int | None = None
    timeout: float = Field(DEFAULT_TIMEOUT, description=f"Seconds; default {DEFAULT_TIMEOUT:.0f}")


class OnMachine(OnDesign):
    machine: str | None = None


class Searching(OnMachine):
    engine: Engine = "auto"
    symmetry: bool = False


class Check(Searching):
    """Check every claim and invariant that a design declares, or one claim given now. A failure comes
    with a counterexample."""

    claim: str | None = Field(None, description="Such as `always n <= 1`, or an invariant's id")
    base: str | None = Field(None, description="Git revision: fail what breaks or weakens it, as CI would")
    why: bool = Field(False, description="List each proof's clauses, or how an invariant can fail")
    scope: int | None = Field(None, description="Elements of each sort, for why")


class Reach(Searching):
    """Find unreachable states, dead transitions, deadlocks, traps and livelocks. Needs no claims. These
    are warnings, so read `findings` even on a pass."""


class Cover(Searching):
    """Can this happen? Gives a shortest run that reaches it, or `not-covered` if none can."""

    expr: str = Field(description="Such as `done and charges == 2`")
    required: bool = Field(False, description="Make not-covered an error")


class Recovery(Searching):
    """From everywhere that it can get to, can the machine still get back to a condition?"""

    expr: str = Field(description="The condition to get back to")
    origin: str | None = Field(None, description="Only from where this holds")
    assume: Names = Field([], description='Events that come when needed, or ["all"]')


class Simulate(OnMachine):
    """Show what a machine does on a list of inputs, or generate runs to test an implementation with."""

    events: Names | None = Field(None, description="Inputs, in order")
    generate: int | None = Field(None, description="Number of runs, instead of events")
    seed: int = 0
    format: Literal["scenarios", "itf"] = "scenarios"


class Conform(OnMachine):
    """Did the real system do what the design says? Judges each recorded trace: permitted, forbidden,
    underspecified, unknown or unsupported."""

    oracle: str = Field(description="Path of scenarios, a log or spans; see guide(logs)")
    closed_world: bool = Field(False, description="Forbid what the design does not mention")
    complete: bool = Field(False, description="Traces must be able to end")
    min_permitted: str | None = Field(None, description="Fail below this share, such as 90%")


class GraphSnapshot(OnDesign):
    """The application graph with its element ids, digest, findings, waiting plans, and a manifest of how
    far each claim is established."""

    focus: str | None = Field(None, description="An element's id: only it and its neighbours")
    oracle: str | None = Field(None, description="Traces, as for conform")


class Operation(Arguments):
    op: Literal["add", "replace", "remove", "set"]
    target: str = Field(description="An element's id; for add, its container or a file")
    text: str = Field("", description="Declarations; for set, `attribute = value`")


class ProposePatch(OnDesign):
    """Try a change to the design in memory. Gives findings with what is `missing`, or a plan for a person
    to approve. Fails a change that weakens the design. Never edits files."""

    ops: list[Operation] | None = None
    base: str | None = Field(None, description="Instead of ops: judge the edits since this git revision")
    base_digest: str | None = Field(None, description="The digest that the ops were written against")
    fixes: Names = Field([], description="What must now pass: each finding's `invariant`")
    intent: str = Field("", description="Why, for the reviewer")
    justifications: dict[str, str] | None = Field(None, description="Element id to why it may be weakened")


class Guide(Paged):
    """The design language on one page: read it before writing a design. Topic `skill` says when and how
    to model code."""

    topic: str | None = Field(None, description="A keyword, code or invariant; or `topics`, `recipes`")


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Report]
    arguments: type[Arguments]
    read_only: bool = True


TOOLS = {
    tool.function.__name__: tool
    for tool in (
        Tool(api.guide, Guide),
        Tool(api.check, Check),
        Tool(api.reach, Reach),
        Tool(api.cover, Cover),
        Tool(api.recovery, Recovery),
        Tool(api.simulate, Simulate),
        Tool(api.conform, Conform),
        Tool(api.graph_snapshot, GraphSnapshot),
        Tool(api.propose_patch, ProposePatch, read_only=False),  # it records the attempt in the ledger
    )
}
